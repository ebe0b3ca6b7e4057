{{- $channels := dict }}
{{- include "appenv.channels" (list . $channels) }}
{{- range $channel, $root := $channels }}
{{- if or (eq $channel "stable") $.Values.canary.package }}
{{- $function := .Values.function }}
---
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: {{ .Function }}
  labels:
    {{- include "appenv.labels" . | nindent 4 }}
spec:
  package: {{ quote $function.package }}
  {{- with $function.pullSecrets }}
  packagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  runtimeConfigRef:
    name: {{ .Function }}
---
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: {{ .Function }}
  labels:
    {{- include "appenv.labels" . | nindent 4 }}
spec:
  deploymentTemplate:
    spec:
      replicas: {{ int $function.replicas }}
      # Crossplane fills in the selector and labels the pods.
      selector: {}
      template:
        {{- if (.Values.monitoring).scrapeAnnotations }}
        metadata:
          annotations:
            {{- include "appenv.scrapeAnnotations" 8080 | nindent 12 }}
        {{- end }}
        spec:
          # The function never calls the Kubernetes API.
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            seccompProfile:
              type: RuntimeDefault
          topologySpreadConstraints:
            - topologyKey: kubernetes.io/hostname
              maxSkew: 1
              whenUnsatisfiable: ScheduleAnyway
              labelSelector:
                matchLabels:
                  pkg.crossplane.io/function: {{ .Function }}
              matchLabelKeys: [pod-template-hash]
          {{- with $function.nodeSelector }}
          nodeSelector:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with $function.tolerations }}
          tolerations:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          containers:
            - name: package-runtime
              {{- with $function.env }}
              env:
                {{- toYaml . | nindent 16 }}
              {{- end }}
              resources:
                {{- toYaml $function.resources | nindent 16 }}
              # The kubelet's gRPC probe cannot present a client certificate.
              readinessProbe:
                tcpSocket:
                  port: 9443
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
{{- if gt (int $function.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Function }}
  namespace: {{ quote .Values.crossplane.namespace }}
  labels:
    {{- include "appenv.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      pkg.crossplane.io/function: {{ .Function }}
{{- end }}
{{- end }}
{{- end }}
