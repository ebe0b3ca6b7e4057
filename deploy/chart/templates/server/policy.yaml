{{- if (.Values.server).image }}
{{- $account := printf "system:serviceaccount:%s:appenv-server" (include "appenv.server.namespace" .) }}
{{ include "appenv.policy" (list . "appenv-restrict-server") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [platform.acme.io]
        apiVersions: ["*"]
        resources: [{{ include "appenv.memberResource" . }}]
        operations: [UPDATE]
  matchConditions:
    - name: the-server
      expression: request.userInfo.username == {{ toJson $account }}
  validations:
    - expression: >-
        object.spec == oldObject.spec && object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?annotations[?'platform.acme.io/rotate'].orValue('').startsWith('due-') &&
        [object, oldObject].all(o, o.metadata.?annotations.orValue({}).all(key,
        key == 'platform.acme.io/rotate' || object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key]))
      reason: Forbidden
      message: The server may change nothing but the annotation platform.acme.io/rotate, when a rotation is due.
---
{{ include "appenv.binding" (list . "appenv-restrict-server") }}
{{- end }}
