# An import reaches whatever the provider's account can, and a release leaves
# parts running outside every quota and ttl.
{{ include "appenv.policy" (list . "appenv-restrict-management") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [platform.acme.io]
        apiVersions: ["*"]
        resources: [{{ include "appenv.memberResource" . }}]
        operations: [CREATE, UPDATE]
  variables:
    - name: administrator
      expression: {{ include "appenv.cel.administrator" . }}
    - name: changed
      expression: >-
        ['release', 'approve-changes'].filter(name, object.metadata.?annotations[?('platform.acme.io/' + name)].orValue('') !=
        (oldObject == null ? '' : oldObject.metadata.?annotations[?('platform.acme.io/' + name)].orValue('')))
  validations:
    {{- if eq .Values.scope "claims" }}
    - expression: "!('release' in variables.changed) || !object.metadata.?annotations[?'platform.acme.io/release'].hasValue()"
      reason: Forbidden
      message: Releasing an environment is not offered with claims.
    {{- else }}
    - expression: oldObject != null || !has(object.spec.parameters.importFrom) || variables.administrator
      reason: Forbidden
      message: spec.parameters.importFrom is for administrators. Ask your platform team to create this environment.
    - expression: >-
        !('approve-changes' in variables.changed) || !has(object.spec.parameters.importFrom) || variables.administrator ||
        (oldObject != null && oldObject.?status.?phase.hasValue() && !oldObject.?status.?management.hasValue())
      reason: Forbidden
      message: Only an administrator may approve an import.
    - expression: "!('release' in variables.changed) || variables.administrator"
      reason: Forbidden
      message: Only an administrator may release an environment, or take that back.
    {{- end }}
---
{{ include "appenv.binding" (list . "appenv-restrict-management") }}
