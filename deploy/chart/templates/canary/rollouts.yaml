{{- $crd := .Files.Get "xrds/rollout.yaml" | required "the chart lacks xrds/rollout.yaml: run `go generate ./...`" | fromYaml }}
{{ mergeOverwrite $crd (dict "metadata" (dict "labels" (include "appenv.labels" . | fromYaml))) | toYaml }}
---
{{- $path := include "appenv.machinery" . }}
# The canary's Compositions lack every label that chooses a cloud, so only a
# selector without one could match them. Helm adds a label of its own.
{{ include "appenv.policy" (list . "appenv-restrict-canary") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [platform.acme.io]
        apiVersions: ["*"]
        resources: [{{ include "appenv.memberResource" . }}]
        operations: [CREATE]
  variables:
    {{- include "appenv.cel.machineryVariables" . | nindent 4 }}
  validations:
    - expression: >-
        !variables.machinery.?compositionRef.?name.orValue('').endsWith('.appenv-canary.environment') ||
        {{ include "appenv.cel.administrator" . }}
      reason: Forbidden
      message: >-
        {{ $path }}.compositionRef names the canary, to which only a rollout moves environments: leave it out.
    {{- if or (.Values.canary).package (.Values.canary).settings }}
    - expression: >-
        has(variables.machinery.compositionRef) || !has(variables.machinery.compositionSelector) ||
        variables.machinery.compositionSelector.matchLabels.exists(key, !(key in ['platform.acme.io/channel', 'app.kubernetes.io/managed-by']))
      reason: Invalid
      message: >-
        {{ $path }}.compositionSelector could match the canary, and Crossplane would pick at random:
        choose with the label provider.
    {{- end }}
---
{{ include "appenv.binding" (list . "appenv-restrict-canary") }}
