{{/*
CEL variables that say where an environment lives, or will:

  cloud     the cloud whose Composition from this chart it follows, or '' if
            only the function can know its settings
  offered   that cloud's targets, each with the tiers that it takes
  defaults  that cloud's default target for each tier
  settled   whether the function has chosen its target, for good
  target    its target, or '' for the top-level settings
*/}}
{{- define "appenv.cel.targetVariables" -}}
{{- $tiers := include "appenv.tiers" . | fromJsonArray }}
{{- $compositions := dict }}
{{- $offered := dict "" dict }}
{{- $defaults := dict "" dict }}
{{- range $cloud := include "appenv.clouds" . | fromJsonArray }}
{{- $_ := set $compositions (printf "%s.standard.environment" $cloud) $cloud }}
{{- $_ := set $compositions (printf "%s.appenv-canary.environment" $cloud) $cloud }}
{{- $_ := set $offered $cloud dict }}
{{- $_ := set $defaults $cloud dict }}
{{- range $name, $target := include "appenv.targets" (list $ $cloud) | fromJson }}
{{- $_ := set (get $offered $cloud) $name ($target.tiers | default $tiers) }}
{{- range $target.defaultFor }}{{ $_ := set (get $defaults $cloud) . $name }}{{ end }}
{{- end }}
{{- end -}}
{{ include "appenv.cel.machineryVariables" . }}
- name: now
  expression: object.spec.parameters
- name: before
  expression: "oldObject == null ? {} : oldObject.spec.parameters"
# A reference overrides the selector, and other labels may select another Composition.
- name: composition
  expression: >-
    has(variables.machinery.compositionRef) ? string(variables.machinery.compositionRef.name) :
    !has(variables.machinery.compositionSelector) ? '{{ include "appenv.defaultCloud" . }}.standard.environment' :
    size(variables.machinery.compositionSelector.matchLabels) != 1 ? '' :
    string(variables.machinery.compositionSelector.matchLabels.?provider.orValue('')) + '.standard.environment'
# An older revision may have other targets.
- name: cloud
  expression: >-
    has(variables.machinery.compositionRevisionSelector) ||
    variables.machinery.?compositionUpdatePolicy.orValue('') == 'Manual' ? '' :
    {{ toJson $compositions }}[?variables.composition].orValue('')
{{- range $name, $byCloud := dict "offered" $offered "defaults" $defaults }}
- name: {{ $name }}
  expression: {{ printf "dyn(%s[variables.cloud])" (include "appenv.cel.mapOfMaps" $byCloud) | toJson }}
{{- end }}
- name: settled
  expression: oldObject != null && (oldObject.?status.?phase.hasValue() || oldObject.?status.?target.hasValue())
- name: target
  expression: >-
    string(variables.settled ? oldObject.status.?target.orValue('') :
    variables.now.?target.orValue(variables.defaults[?variables.now.tier].orValue('')))
{{- end }}

{{/* Takes a map of maps. A CEL literal's values must have one type, which an empty map lacks. */}}
{{- define "appenv.cel.mapOfMaps" -}}
{{- $entries := list }}
{{- range $key, $map := . }}{{ $entries = append $entries (printf "%s: dyn(%s)" (toJson $key) (toJson $map)) }}{{ end }}
{{- printf "{%s}" (join ", " $entries) }}
{{- end }}

{{/* True if the request changes anything from which the target is chosen. */}}
{{- define "appenv.cel.choosesTarget" -}}
(oldObject == null || variables.now.?tier != variables.before.?tier || variables.now.?target != variables.before.?target ||
 variables.machinery.?compositionRef != variables.oldMachinery.?compositionRef)
{{- end }}
