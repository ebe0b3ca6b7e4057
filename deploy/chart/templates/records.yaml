{{- $crd := .Files.Get "xrds/deleted.yaml" | required "the chart lacks xrds/deleted.yaml: run `go generate ./...`" | fromYaml }}
{{- /* Kept on uninstall, since the records are the way back to the final snapshots. */}}
{{- $metadata := dict "labels" (include "appenv.labels" . | fromYaml) "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{ mergeOverwrite $crd (dict "metadata" $metadata) | toYaml }}
---
{{ include "appenv.policy" (list . "appenv-restrict-records") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [platform.acme.io]
        apiVersions: ["*"]
        resources: [deletedenvironments]
        operations: [CREATE, UPDATE]
  validations:
    - expression: >-
        object.spec.?deletedBy.orValue('') in ['', request.userInfo.username] ||
        {{ include "appenv.cel.administrator" . }}
      reason: Forbidden
      message: Only an administrator may put somebody else's name in spec.deletedBy.
---
{{ include "appenv.binding" (list . "appenv-restrict-records") }}
