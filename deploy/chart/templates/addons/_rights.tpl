{{/* Takes (list $ kinds). What Crossplane, the members and the server need to follow add-ons. */}}
{{- define "appenv.addons.rights" -}}
{{- $root := first . }}
{{- $kinds := last . }}
{{- $composed := dict }}
{{- range $kinds }}{{ $composed = get ($root.Files.Get "addon-kinds.yaml" | fromYaml) . | default dict | merge $composed }}{{ end }}
{{- if or $composed (has "job" $kinds) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "appenv.metadata" (list $root "appenv-compose-addons") }}
    rbac.crossplane.io/aggregate-to-crossplane: "true"
rules:
  {{- range $group, $resources := $composed }}
  - apiGroups: [{{ $group }}]
    resources: {{ toJson $resources }}
    verbs: [get, list, watch, create, update, patch, delete]
  {{- end }}
  {{- if has "job" $kinds }}
  # Only a Job's pod says why it failed.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  {{- end }}
{{- end }}
---
# What a plan reads.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "appenv.metadata" (list $root "appenv-addons-reader") }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
  - apiGroups: [protection.crossplane.io]
    resources: [usages]
    verbs: [get]
  {{- range $group, $resources := $composed }}
  - apiGroups: [{{ $group }}]
    resources: {{ toJson $resources }}
    verbs: [get, list]
  {{- end }}
{{- if and $composed ($root.Values.server).image }}
---
# An environment is Deleting until the last of these is gone.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "appenv.metadata" (list $root "appenv-server-addons") }}
rules:
  {{- range $group, $resources := $composed }}
  - apiGroups: [{{ $group }}]
    resources: {{ toJson $resources }}
    verbs: [list, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "appenv.metadata" (list $root "appenv-server-addons") }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: appenv-server-addons
subjects:
  - kind: ServiceAccount
    name: appenv-server
    namespace: {{ include "appenv.server.namespace" $root | quote }}
{{- end }}
{{- end }}

{{/* What a team's add-ons may do in its namespace, and so its members too. */}}
{{- define "appenv.addons.deployer" -}}
{{- $all := "get, list, watch, create, update, patch, delete" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "appenv.metadata" (list . "appenv-deployer") }}
rules:
  {{- range $group, $resources := dict
    "" (list "configmaps" "persistentvolumeclaims" "secrets" "serviceaccounts" "services")
    "apps" (list "deployments" "statefulsets")
    "autoscaling" (list "horizontalpodautoscalers")
    "batch" (list "cronjobs" "jobs")
    "networking.k8s.io" (list "ingresses" "networkpolicies")
    "policy" (list "poddisruptionbudgets") }}
  - apiGroups: [{{ quote $group }}]
    resources: {{ toJson $resources }}
    verbs: [{{ $all }}]
  {{- end }}
  # Helm and Flux read these to tell whether a workload is healthy.
  - apiGroups: [""]
    resources: [pods, pods/log]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get, list, watch]
  # This resource does not exist. The policy below knows a deployer by it.
  - apiGroups: [platform.acme.io]
    resources: [addons]
    verbs: [deploy]
  {{- with (.Values.addons).extraRules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
# A chart or a manifest that has the name of an environment's part would take
# it over, and later delete it.
{{ include "appenv.policy" (list . "appenv-restrict-deployers") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["*"]
        apiVersions: ["*"]
        resources: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        scope: Namespaced
  matchConditions:
    - name: not-crossplane
      expression: >-
        !({{ include "appenv.cel.crossplane" . }}) && request.resource.group != 'platform.acme.io'
  validations:
    - expression: >-
        !authorizer.group('platform.acme.io').resource('addons').namespace(request.namespace).check('deploy').allowed() ||
        {{ include "appenv.cel.administrator" . }}
      reason: Forbidden
      messageExpression: >-
        request.kind.kind + ' ' + (oldObject == null ? object : oldObject).metadata.?name.orValue('') +
        ' is labelled as part of an environment, and only appenv may change it. Edit the environment instead.'
{{- range $label := list "provider" "data-of" }}
---
{{ include "appenv.binding" (list $ "appenv-restrict-deployers" $label) }}
  matchResources:
    objectSelector:
      matchExpressions:
        - {key: platform.acme.io/{{ $label }}, operator: Exists}
{{- end }}
{{- end }}
