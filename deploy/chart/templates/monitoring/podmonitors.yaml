{{- if (.Values.monitoring).podMonitors }}
{{- $targets := list (list "function-appenv" .Values.crossplane.namespace "pkg.crossplane.io/function: function-appenv") }}
{{- if (.Values.canary).package }}
{{- $targets = append $targets (list "function-appenv-canary" .Values.crossplane.namespace "pkg.crossplane.io/function: function-appenv-canary") }}
{{- end }}
{{- if (.Values.server).image }}
{{- $targets = append $targets (list "appenv-server" (include "appenv.server.namespace" .) (include "appenv.server.selector" .)) }}
{{- end }}
{{- range $targets }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ index . 0 }}
  namespace: {{ index . 1 | quote }}
  labels:
    {{- include "appenv.monitoring.labels" $ | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- index . 2 | nindent 6 }}
  podMetricsEndpoints:
    # Crossplane gives a function's port the same name.
    - port: metrics
      path: /metrics
      {{- if eq (index . 0) "appenv-server" }}
      # A team's cost is labelled with the team's namespace, not the pod's.
      honorLabels: true
      {{- end }}
      {{- with $.Values.monitoring.interval }}
      interval: {{ quote . }}
      {{- end }}
{{- end }}
{{- end }}
