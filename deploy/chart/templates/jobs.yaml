{{- with (include "appenv.kinds" (list . "composed-kinds.yaml") | fromJson).batch }}
# Jobs do what needs a connection, such as proving a new password.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appenv-compose-jobs
  labels:
    rbac.crossplane.io/aggregate-to-crossplane: "true"
    {{- include "appenv.labels" $ | nindent 4 }}
rules:
  - apiGroups: [batch]
    resources: {{ toJson . }}
    verbs: [get, list, watch, create, update, patch, delete]
{{- end }}
