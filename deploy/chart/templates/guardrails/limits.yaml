{{- $path := include "appenv.machinery" . }}
{{- $order := include "appenv.sizeOrder" . | fromJsonArray }}
{{- $protectedTiers := include "appenv.protectedTiers" . }}
{{- range $team := .Values.teams }}
{{- $limits := include "appenv.guardrails" (list $ $team) | fromJson }}
{{- if or $limits.tiers $limits.clouds $limits.maxSize $limits.maxTtl $limits.ownTeamOnly (hasKey $limits "addons") }}
---
# Each limit judges only a change of its own field, so that tightening it
# strands no environment.
{{ include "appenv.guardrails.policy" (list $ "appenv-limits" (include "appenv.teamNamespace" $team)) }}
  variables:
    - name: now
      expression: object.spec.parameters
    - name: before
      expression: "oldObject == null ? {} : oldObject.spec.parameters"
    {{- if $limits.clouds }}
    {{- include "appenv.cel.machineryVariables" $ | nindent 4 }}
    {{- end }}
  validations:
    {{- with $limits.tiers }}
    - expression: variables.now.tier in {{ toJson . }} || variables.now.?tier == variables.before.?tier
      reason: Forbidden
      messageExpression: >-
        'spec.parameters.tier is ' + variables.now.tier + ', but team {{ $team.name }} may only use {{ include "appenv.oneOf" . }}.'
    {{- end }}

    {{- if hasKey $limits "addons" }}
    {{- $added := printf "variables.now.?addons.orValue({}).filter(name, !(name in %s) && !(name in variables.before.?addons.orValue({})))" (toJson $limits.addons) }}
    - expression: size({{ $added }}) == 0
      reason: Forbidden
      messageExpression: >-
        'spec.parameters.addons has ' + strings.quote({{ $added }}[0]) +
        ', but team {{ $team.name }} may {{ with $limits.addons }}only use {{ include "appenv.oneOf" . }}{{ else }}use no add-on{{ end }}.'
    {{- end }}

    {{- if $limits.ownTeamOnly }}
    - expression: variables.now.team == '{{ $team.name }}' || variables.now.?team == variables.before.?team
      reason: Forbidden
      messageExpression: >-
        'spec.parameters.team is ' + variables.now.team + ', but this namespace belongs to team {{ $team.name }}: use {{ $team.name }}.'
    {{- end }}

    {{- with $max := $limits.maxSize }}
    {{- $within := list }}
    {{- range $order }}
    {{- if not (has $max $within) }}{{ $within = append $within . }}{{ end }}
    {{- end }}
    {{- range $field := list "dbSize" "cacheSize" }}
    {{- $allowed := list }}
    {{- range include "appenv.sizes" (list $ (print $field "s")) | fromJsonArray }}
    {{- if has . $within }}{{ $allowed = append $allowed . }}{{ end }}
    {{- end }}
    # A size with no place in the order is above every limit, and nothing is a step down from it.
    - expression: >-
        variables.now.{{ . }} in {{ toJson $within }} || variables.now.?{{ . }} == variables.before.?{{ . }} ||
        (oldObject != null && variables.now.{{ . }} in {{ toJson $order }} &&
        {{ toJson $order }}.indexOf(string(variables.now.{{ . }})) <= {{ toJson $order }}.indexOf(string(variables.before.{{ . }})))
      reason: Forbidden
      messageExpression: >-
        'spec.parameters.{{ . }} is ' + variables.now.{{ . }} +
        ', but the limit for team {{ $team.name }} is {{ $max }}{{ with $allowed }}: use {{ include "appenv.oneOf" . }}{{ end }}.'
    {{- end }}
    {{- end }}

    {{- with $limits.clouds }}
    {{- $compositions := list }}
    {{- range . }}{{ $compositions = append $compositions (printf "%s.standard.environment" .) }}{{ end }}
    {{- $clouds := include "appenv.oneOf" . }}
    # A reference overrides the selector. Crossplane fills it in from a choice
    # that was judged already, and appenv-restrict-compositions then freezes both.
    - expression: >-
        !has(variables.machinery.compositionRef) || has(variables.oldMachinery.compositionRef) ||
        variables.machinery.compositionRef.name in {{ toJson $compositions }} ||
        (oldObject != null && ({{ include "appenv.cel.crossplane" $ }} || {{ include "appenv.cel.administrator" $ }}))
      reason: Forbidden
      messageExpression: >-
        '{{ $path }}.compositionRef.name is ' + strings.quote(variables.machinery.compositionRef.name) +
        ', but team {{ $team.name }} may only use {{ include "appenv.oneOf" $compositions }}.'
    # Other labels only narrow the match, but alone they could match any cloud.
    - expression: >-
        oldObject != null || has(variables.machinery.compositionRef) || !has(variables.machinery.compositionSelector) ||
        variables.machinery.compositionSelector.matchLabels.?provider.orValue('') in {{ toJson . }}
      reason: Forbidden
      messageExpression: >-
        '{{ $path }}.compositionSelector.matchLabels.provider is ' +
        variables.machinery.compositionSelector.matchLabels.?provider.optMap(name, strings.quote(name)).orValue('unset') +
        ', but team {{ $team.name }} may only use {{ $clouds }}.'
    {{- $default := include "appenv.defaultCloud" $ }}
    {{- if not (has $default .) }}
    - expression: oldObject != null || has(variables.machinery.compositionRef) || has(variables.machinery.compositionSelector)
      reason: Forbidden
      message: >-
        The default cloud is {{ $default }}, but team {{ $team.name }} may only use {{ $clouds }}:
        choose with {{ $path }}.compositionSelector.matchLabels.provider.
    {{- end }}
    {{- end }}

    {{- with $limits.maxTtl }}
    {{- $rule := printf "environments of team %s must expire within %s" $team.name . }}
    {{- $minutes := include "appenv.cel.minutes" "variables.now.ttl" }}
    - expression: has(variables.now.ttl) || (oldObject != null && !has(variables.before.ttl))
      reason: Forbidden
      messageExpression: >-
        'spec.parameters.ttl ' + (oldObject == null ? 'is required' : 'cannot be removed') +
        ', because {{ $rule }}: set it to {{ . }} or less.'
    - expression: >-
        !has(variables.now.ttl) || variables.now.?ttl == variables.before.?ttl ||
        {{ $minutes }} <= {{ include "appenv.cel.minutes" (squote .) }}
      reason: Forbidden
      messageExpression: >-
        'spec.parameters.ttl is ' + variables.now.ttl + ', but {{ $rule }}: set it to {{ . }} or less.'
    - expression: >-
        !has(variables.now.ttl) || !variables.now.?deletionProtection.orValue(variables.now.tier in {{ $protectedTiers }}) ||
        (oldObject != null && variables.before.?deletionProtection.orValue(variables.before.tier in {{ $protectedTiers }}))
      reason: Forbidden
      messageExpression: >-
        'Deletion protection on tier ' + variables.now.tier +
        ' would suspend the ttl, but {{ $rule }}: set spec.parameters.deletionProtection to false.'
    # appenv-protect-parts keeps anything with this label, even an environment.
    - expression: >-
        !has(variables.now.ttl) || object.metadata.?labels[?'platform.acme.io/protected'].orValue('') != 'true' ||
        (oldObject != null && oldObject.metadata.?labels[?'platform.acme.io/protected'].orValue('') == 'true')
      reason: Forbidden
      message: >-
        The label platform.acme.io/protected would prevent deletion, but {{ $rule }}: leave it out.
    {{- end }}
{{- end }}
{{- end }}
