# Not the roles that Crossplane derives from the XRD: those can write status,
# which holds protection, and come bundled with Secrets and managed resources.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appenv-member
  labels:
    {{- include "appenv.labels" . | nindent 4 }}
rules:
  - apiGroups: [platform.acme.io]
    resources: [{{ include "appenv.memberResource" . }}]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [platform.acme.io]
    resources: [deletedenvironments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [get, list, watch]
  # Bound in a namespace, this reaches only that one. It holds the team's budget.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  {{- if include "appenv.narrowsSecrets" . }}
  # Each environment has a Role for its own Secrets, and a plan reads that.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [get]
  {{- else }}
  # By name only. RBAC cannot match the suffix -connection.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  {{- end }}
  {{- if eq .Values.scope "namespaced" }}
  {{- range $file, $verbs := dict "composed-kinds.yaml" "get, list" "looked-up-kinds.yaml" "get" }}
  {{- range $group, $resources := include "appenv.kinds" (list $ $file) | fromJson }}
  - apiGroups: [{{ quote $group }}]
    resources: {{ toJson $resources }}
    verbs: [{{ $verbs }}]
  {{- end }}
  {{- end }}
  {{- end }}
---
# What a plan reads outside the namespace: the settings, the schema, and
# whether a volume can grow.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appenv-catalog-reader
  labels:
    {{- include "appenv.labels" . | nindent 4 }}
rules:
  - apiGroups: [apiextensions.crossplane.io]
    resources: [compositions, compositionrevisions]
    verbs: [get, list]
  - apiGroups: [apiextensions.crossplane.io]
    resources: [compositeresourcedefinitions]
    resourceNames: [applicationenvironments.platform.acme.io]
    verbs: [get]
  {{- if .Values.clouds.onprem.enabled }}
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get]
  {{- end }}
---
# Makes an administrator of someone who is not cluster-admin. The resource does
# not exist: the admission policies only ask whether the caller has this right.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appenv-override-protection
  labels:
    {{- include "appenv.labels" . | nindent 4 }}
rules:
  - apiGroups: [platform.acme.io]
    resources: [protection]
    verbs: [override]
  # To see a rollout, and to pause it.
  - apiGroups: [platform.acme.io]
    resources: [environmentrollouts]
    verbs: [get, patch]
