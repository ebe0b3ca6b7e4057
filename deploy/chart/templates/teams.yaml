{{- range $team := .Values.teams }}
{{- $namespace := include "appenv.teamNamespace" $team }}
{{- $limits := include "appenv.guardrails" (list $ $team) | fromJson }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $namespace }}
  labels:
    platform.acme.io/team: {{ quote $team.name }}
    {{- include "appenv.labels" $ | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
    {{- /* Clients read these limits here. Admission reads none of them. */}}
    {{- if hasKey $limits "maxMonthlyCost" }}
    platform.acme.io/max-monthly-cost: {{ toJson $limits.maxMonthlyCost | quote }}
    {{- end }}
    {{- with $limits.maxTtl }}
    platform.acme.io/max-ttl: {{ quote . }}
    {{- end }}
    {{- with $limits.targets }}
    platform.acme.io/targets: {{ join "," . | quote }}
    {{- end }}
    {{- if hasKey $limits "addons" }}
    platform.acme.io/addons: {{ join "," $limits.addons | quote }}
    {{- end }}
{{- range $team.serviceAccounts }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "appenv.metadata" (list $ .name $namespace) }}
automountServiceAccountToken: false
{{- if .token }}
---
apiVersion: v1
kind: Secret
{{ include "appenv.metadata" (list $ (print .name "-token") $namespace) }}
  annotations:
    kubernetes.io/service-account.name: {{ quote .name }}
type: kubernetes.io/service-account-token
{{- end }}
{{- end }}
{{- if or $team.members $team.serviceAccounts }}
{{- range $team.extraRoles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "appenv.metadata" (list $ (print "appenv-extra-" .) $namespace) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ quote . }}
subjects:
  {{- include "appenv.subjects" $team | nindent 2 }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: appenv-members
  namespace: {{ quote $namespace }}
  labels:
    {{- include "appenv.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: appenv-member
subjects:
  {{- include "appenv.subjects" $team | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: appenv-catalog-reader-{{ $namespace }}
  labels:
    {{- include "appenv.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: appenv-catalog-reader
subjects:
  {{- include "appenv.subjects" $team | nindent 2 }}
{{- end }}
{{- end }}
