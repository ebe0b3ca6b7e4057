{{- /* What the function would refuse in the catalogue, or could not know. Renders nothing. */ -}}

{{- $tiers := include "appenv.tiers" . | fromJsonArray }}
{{- $catalogue := .Values.settings.addons | default dict }}
{{- if and $catalogue (eq .Values.scope "claims") }}
{{- fail "settings.addons is not offered with scope \"claims\": remove it" }}
{{- end }}
{{- include "appenv.checkSortable" (list "settings.addons" (keys $catalogue)) }}
{{- range $name, $entry := $catalogue }}
{{- $path := print "settings.addons." $name }}
{{- if ne (len (pick $entry "job" "helm" "kustomize" "terraform")) 1 }}
{{- fail (printf "%s needs exactly one of job, helm, kustomize or terraform" $path) }}
{{- end }}
{{- if and $entry.holdsData (hasKey $entry "job") }}
{{- fail (printf "%s.holdsData does not apply to a job, whose removal undoes nothing: remove it" $path) }}
{{- end }}
{{- range $field := list "tiers" "approval" }}
{{- range get $entry $field | default list }}
{{- include "appenv.checkName" (list (printf "%s.%s" $path $field) . $tiers "a tier") }}
{{- end }}
{{- end }}
{{- end }}
