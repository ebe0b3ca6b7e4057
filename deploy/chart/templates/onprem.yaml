{{- if .Values.clouds.onprem.enabled }}
# A provider's package grants Crossplane its kinds. Nothing does that for these.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: appenv-compose-onprem
  labels:
    rbac.crossplane.io/aggregate-to-crossplane: "true"
    {{- include "appenv.labels" . | nindent 4 }}
rules:
  {{- range $group, $resources := dict
    "postgresql.cnpg.io" (list "backups" "clusters" "databaseroles" "databases" "scheduledbackups")
    "apps" (list "statefulsets")
    "policy" (list "poddisruptionbudgets")
    "networking.k8s.io" (list "networkpolicies") }}
  - apiGroups: [{{ $group }}]
    resources: {{ toJson $resources }}
    verbs: [get, list, watch, create, update, patch, delete]
  {{- end }}
  {{- if include "appenv.narrowsSecrets" . }}
  # Without bind or escalate, it can grant no more than it has.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [get, list, watch, create, update, patch, delete]
  {{- end }}
  # The function reads the database's real capacity, and whether that can grow.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get, list, watch]
  {{- range $group, $resources := (.Files.Get "looked-up-kinds.yaml" | fromYaml).onprem }}
  - apiGroups: [{{ quote $group }}]
    resources: {{ toJson $resources }}
    verbs: [get, list, watch]
  {{- end }}
{{- end }}
