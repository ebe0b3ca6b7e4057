{{- if eq .Values.scope "namespaced" }}
# The API server runs this once for each environment in the namespace, as params.
{{ include "appenv.policy" (list . "appenv-protect-lenders") }}
spec:
  failurePolicy: Fail
  paramKind:
    apiVersion: platform.acme.io/v1alpha1
    kind: ApplicationEnvironment
  matchConstraints:
    resourceRules:
      - apiGroups: [platform.acme.io]
        apiVersions: ["*"]
        resources: [applicationenvironments]
        operations: [DELETE]
  validations:
    - expression: >-
        params.metadata.name == oldObject.metadata.name || has(params.metadata.deletionTimestamp) ||
        !(oldObject.metadata.name in [params.?spec.?parameters.?databaseFrom.?environment.orValue(''), params.?status.?databaseFrom.orValue('')]) ||
        {{ include "appenv.cel.overridden" . }}
      reason: Forbidden
      messageExpression: >-
        'Environment ' + params.metadata.name + ' uses the database of ' + oldObject.metadata.name +
        '. Remove its databaseFrom and wait for the swap, or delete it first.'
---
{{ include "appenv.binding" (list . "appenv-protect-lenders") }}
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
{{- end }}
