{{- if (.Values.server).image }}
{{- $claims := eq .Values.scope "claims" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "appenv.server.metadata" . | nindent 2 }}
---
# A caller's request goes to the cluster with the caller's own token. These
# rights are for the watcher, the catalog, expiry, rotation and the records of
# deletions. The policy appenv-restrict-server narrows patch to one annotation.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appenv-server
  labels:
    {{- include "appenv.server.labels" . | nindent 4 }}
rules:
  - apiGroups: [platform.acme.io]
    resources: [{{ include "appenv.memberResource" . }}]
    verbs: [get, list, watch, patch{{ if .Values.server.expiry }}, delete{{ end }}]
  - apiGroups: [platform.acme.io]
    resources: [deletedenvironments]
    verbs: [list, create, patch, delete]
  {{- if .Values.server.expiry }}
  - apiGroups: [""]
    resources: [events]
    verbs: [create, list]
  {{- end }}
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [apiextensions.crossplane.io]
    resources: [compositions]
    verbs: [list]
  - apiGroups: [apiextensions.crossplane.io]
    resources: [compositeresourcedefinitions]
    resourceNames: [applicationenvironments.platform.acme.io]
    verbs: [get]
  # An environment is Deleting until the last of these is gone.
  {{- range $group, $resources := include "appenv.kinds" (list . "composed-kinds.yaml") | fromJson }}
  - apiGroups: [{{ $claims | ternary (replace ".m." "." $group) $group | quote }}]
    resources: {{ toJson $resources }}
    verbs: [{{ if $claims }}get, {{ end }}list, watch]
  {{- end }}
  {{- if $claims }}
  # A claim's plan reads what members may not, so the server makes it for them.
  - apiGroups: [platform.acme.io]
    resources: [applicationenvironments]
    verbs: [get]
  - apiGroups: [apiextensions.crossplane.io]
    resources: [compositions]
    verbs: [get]
  - apiGroups: [apiextensions.crossplane.io]
    resources: [compositionrevisions]
    verbs: [get, list]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: appenv-server
  labels:
    {{- include "appenv.server.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: appenv-server
subjects:
  - kind: ServiceAccount
    name: appenv-server
    namespace: {{ include "appenv.server.namespace" . | quote }}
{{- end }}
