{{- /* That the limits name what exists. Renders nothing. */ -}}

{{- $clouds := include "appenv.clouds" . | fromJsonArray }}
{{- $tiers := include "appenv.tiers" . | fromJsonArray }}
{{- $targets := include "appenv.targetNames" . | fromJsonArray }}
{{- $sizeOrder := include "appenv.sizeOrder" . | fromJsonArray }}
{{- $priced := .Values.settings.prices }}
{{- range .Values.settings.targets }}{{ $priced = or $priced .prices }}{{ end }}

{{- $guardrails := dict "guardrails" .Values.guardrails }}
{{- range $i, $team := .Values.teams }}
{{- $_ := set $guardrails (printf "teams[%d].guardrails" $i) $team.guardrails }}
{{- end }}
{{- range $path, $limits := $guardrails }}
{{- range ($limits).clouds }}
{{- if not (has . $clouds) }}
{{- fail (printf "%s.clouds has %q, which is not enabled: use any of %s" $path . (join ", " $clouds)) }}
{{- end }}
{{- end }}
{{- range ($limits).tiers }}
{{- include "appenv.checkName" (list (print $path ".tiers") . $tiers "a tier") }}
{{- end }}
{{- range ($limits).targets | default list | compact }}
{{- include "appenv.checkName" (list (print $path ".targets") . $targets "a target of an enabled cloud") }}
{{- end }}
{{- range ($limits).addons }}
{{- include "appenv.checkName" (list (print $path ".addons") . ($.Values.settings.addons | default dict | keys | sortAlpha) "an add-on in settings.addons") }}
{{- end }}
{{- with ($limits).maxSize }}
{{- include "appenv.checkName" (list (print $path ".maxSize") . $sizeOrder "a size in settings.sizeOrder") }}
{{- end }}
{{- if not (or $priced (kindIs "invalid" ($limits).maxMonthlyCost)) }}
{{- fail (printf "%s.maxMonthlyCost is %s, but without prices nothing has a cost: set settings.prices, or remove it" $path (toJson $limits.maxMonthlyCost)) }}
{{- end }}
{{- $names := list }}
{{- range ($limits).rules }}
{{- if has .name $names }}
{{- fail (printf "%s.rules has two rules named %q: give each its own name" $path .name) }}
{{- end }}
{{- $names = append $names .name }}
{{- end }}
{{- end }}
