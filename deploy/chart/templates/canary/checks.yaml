{{- /* What would make the canary unsafe. Renders nothing. */ -}}

{{- $channels := dict }}
{{- include "appenv.channels" (list . $channels) }}
{{- $package := (.Values.canary).package | default "" }}

{{- with $canary := $channels.canary }}
{{- if and $package (eq (include "appenv.repository" $package) (include "appenv.repository" $.Values.function.package)) }}
{{- fail (printf "canary.package is in the repository of function.package, and Crossplane takes one Function from each: publish it to another, such as %s-canary" (include "appenv.repository" $package)) }}
{{- end }}
{{- /* An environment that chose one could not move back, and admission and the rights follow stable. */}}
{{- range $block := list "addons" "targets" "tiers" }}
{{- $known := get $.Values.settings $block | default dict | keys }}
{{- if eq $block "tiers" }}{{ $known = include "appenv.tiers" $ | fromJsonArray }}{{ end }}
{{- range get $canary.Values.settings $block | default dict | keys | sortAlpha }}
{{- if not (has . $known) }}
{{- fail (printf "canary.settings.%s has %q, which stable lacks: add it under settings.%[1]s, where it reaches no environment until one chooses it" $block .) }}
{{- end }}
{{- end }}
{{- end }}
{{- if ne (include "appenv.protectedTiers" $) (include "appenv.protectedTiers" $canary) }}
{{- fail "canary.settings.tiers changes a deletionProtection, which admission enforces for every environment at once: change it under settings.tiers" }}
{{- end }}
{{- range list "settings/checks.yaml" "settings/entries.yaml" "addons/checks.yaml" }}
{{- $_ := include (printf "%s/%s" $.Template.BasePath .) $canary }}
{{- end }}
{{- end }}

{{- /* lookup finds nothing without a cluster, as in `helm template`. */}}
{{- if .Capabilities.APIVersions.Has "platform.acme.io/v1alpha1/EnvironmentRollout" }}
{{- $hasCanary := lookup "apiextensions.crossplane.io/v1" "Composition" "" (print (include "appenv.defaultCloud" .) ".appenv-canary.environment") }}
{{- $installed := dig "spec" "package" "" (lookup "pkg.crossplane.io/v1" "Function" "" "function-appenv-canary") }}
{{- if and $hasCanary (or (not $channels.canary) (ne $package $installed)) }}
{{- range (lookup "platform.acme.io/v1alpha1" "ApplicationEnvironment" "" "").items }}
{{- $machinery := .spec.crossplane | default .spec }}
{{- $pinned := eq ($machinery.compositionUpdatePolicy | default "") "Manual" }}
{{- if and (not .metadata.deletionTimestamp) (dig ($pinned | ternary "compositionRevisionRef" "compositionRef") "name" "" $machinery | contains ".appenv-canary.environment") }}
{{- fail (printf "canary cannot be removed or get another package while environments are on it, such as %s: first run `appenv rollout abort`, or after the promotion `appenv rollout resume`" .metadata.name) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
