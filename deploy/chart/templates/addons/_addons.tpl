{{/*
The kinds of add-on that need their rights, as a JSON list: those in the
catalogue, and those that environments still have. Without its rights, one whose
entry has gone would stop its whole environment.
*/}}
{{- define "appenv.addonKinds" -}}
{{- $kinds := (.Values.addons).keep | default list }}
{{- range .Values.settings.addons }}
{{- $kinds = pick . "job" "helm" "kustomize" "terraform" | keys | concat $kinds }}
{{- end }}
{{- range .Values.teams }}
{{- range (lookup "v1" "ConfigMap" (include "appenv.teamNamespace" .) "").items }}
{{- if eq (dig "metadata" "annotations" "crossplane.io/composition-resource-name" "" .) "addons-record" }}
{{- range .data }}{{ $kinds = append $kinds ((fromJson .).kind | default "job") }}{{ end }}
{{- end }}
{{- end }}
{{- end }}
{{- $kinds | default list | uniq | sortAlpha | toJson }}
{{- end }}

{{/* Takes (list $ name) or (list $ name namespace). */}}
{{- define "appenv.metadata" -}}
metadata:
  name: {{ index . 1 | quote }}
  {{- if gt (len .) 2 }}
  namespace: {{ last . | quote }}
  {{- end }}
  labels:
    {{- include "appenv.labels" (first .) | nindent 4 }}
{{- end }}

{{/* Takes (list $ name namespace roleKind subjects). The role has the binding's name. */}}
{{- define "appenv.roleBinding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "appenv.metadata" (slice . 0 3) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ index . 3 }}
  name: {{ index . 1 }}
subjects:
  {{- last . | toYaml | nindent 2 }}
{{- end }}
