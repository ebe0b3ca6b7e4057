{{- if lt (dig "global" "appenvAttempt" 0 .Values.AsMap | int) (.Values.failures | default 0 | int) }}
{{- fail "not this time" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ quote .Values.name }}
  namespace: {{ .Values.namespace | default .Release.Namespace | quote }}
data:
  text: {{ .Values.text | default "" | toJson }}
