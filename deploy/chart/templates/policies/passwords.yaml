{{- $owners := list }}
{{- range (.Files.Get "stateful-kinds.yaml" | fromYaml).kinds }}
{{- $owners = append $owners (printf "%s.%s" .kind .group) }}
{{- end }}
# A password's Secret, the provider's or the function's, is kept for as long as
# its database or cache exists, whether that is protected or not.
{{ include "appenv.policy" (list . "appenv-protect-passwords") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [secrets]
        operations: [DELETE]
  matchConditions:
    - name: generated-password
      expression: >-
        oldObject.metadata.?ownerReferences.orValue([]).exists(o,
          o.kind + '.' + o.apiVersion.split('/')[0] in {{ toJson $owners }} ?
            oldObject.metadata.name.matches('-(db-password|cache-token)-[0-9a-f]{8}$') :
            o.apiVersion.startsWith('platform.acme.io/') &&
            oldObject.metadata.?annotations[?'crossplane.io/composition-resource-name'].orValue('').matches('-password(-reissued)?$|^(db-login|db-owner|cache-login)-[0-9a-f]+$|^cache-access$'))
  variables:
    # The function marks a cache's password so once dropping the cache is approved,
    # and a rotation's once nothing uses it.
    - name: released
      expression: >-
        oldObject.metadata.?annotations[?'crossplane.io/composition-resource-name'].orValue('').matches('^(cache-|db-login-|db-owner-)') &&
        oldObject.metadata.?annotations[?'platform.acme.io/dropped'].orValue('') != ''
  validations:
    - expression: >-
        (variables.released && {{ include "appenv.cel.crossplane" . }}) ||
        {{ include "appenv.cel.garbageCollector" . }} ||
        {{ include "appenv.cel.overridden" . }}
      reason: Forbidden
      messageExpression: >-
        'Secret ' + oldObject.metadata.name + ' holds the password of a database or cache, and is deleted with it. ' +
        'Delete the environment instead. {{ include "appenv.howToOverride" . }}'
---
{{ include "appenv.binding" (list . "appenv-protect-passwords") }}
