{{- $channels := dict }}
{{- include "appenv.channels" (list . $channels) }}
{{- range $channel, $root := $channels }}
{{- range $cloud := include "appenv.clouds" . | fromJsonArray }}
{{- $input := deepCopy $root.Values.settings }}
{{- /* Without the other clouds' blocks and targets, a change to one cloud makes no new revision for the rest. */}}
{{- range $other := without (keys $root.Values.clouds) $cloud }}
{{- $_ := unset $input $other }}
{{- end }}
{{- $_ := unset $input "targets" }}
{{- with include "appenv.targets" (list $root $cloud) | fromJson }}
{{- $_ := set $input "targets" . }}
{{- end }}
{{- range append ($input.targets | default dict | values) $input }}
{{- include "appenv.spacePrices" . }}
{{- end }}
{{- with (get $root.Values.clouds $cloud).providerConfigRef }}
{{- $_ := set $input "providerConfigRef" . }}
{{- end }}
{{- /* The region must be the network's, so an upgrade keeps it. A Composition that names none is from when the default was westus2. */}}
{{- if and (eq $cloud "azure") (not ($input.azure).location) }}
{{- $location := "centralus" }}
{{- with and ($.Capabilities.APIVersions.Has "apiextensions.crossplane.io/v1") (lookup "apiextensions.crossplane.io/v1" "Composition" "" "azure.standard.environment") }}
{{- range .spec.pipeline }}
{{- if eq .step "appenv" }}{{ $location = dig "input" "azure" "location" "westus2" . }}{{ end }}
{{- end }}
{{- end }}
{{- $_ := set $input "azure" (set ($input.azure | default dict) "location" $location) }}
{{- end }}
{{- if include "appenv.narrowsSecrets" $root }}
{{- $_ := set $input "membersFrom" ($input.membersFrom | default "appenv-members") }}
{{- end }}
{{- if eq $root.Values.scope "claims" }}
{{- $_ := set $input "secretNamespace" (include "appenv.secretNamespace" $root) }}
{{- end }}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  {{- if eq $channel "stable" }}
  name: {{ printf "%s.standard.environment" $cloud | quote }}
  labels:
    provider: {{ quote $cloud }}
    {{- include "appenv.labels" $ | nindent 4 }}
  {{- else }}
  name: {{ printf "%s.appenv-canary.environment" $cloud | quote }}
  # None of stable's labels, so that no selector matches both.
  labels:
    platform.acme.io/channel: canary
  annotations:
    platform.acme.io/crossplane-namespace: {{ quote $.Values.crossplane.namespace }}
  {{- end }}
spec:
  compositeTypeRef:
    apiVersion: platform.acme.io/v1alpha1
    kind: ApplicationEnvironment
  {{- if eq $root.Values.scope "claims" }}
  # Makes a claim's own writeConnectionSecretToRef work.
  writeConnectionSecretsToNamespace: {{ quote $input.secretNamespace }}
  {{- end }}
  mode: Pipeline
  pipeline:
    {{- with include "appenv.steps" (list $root $cloud "before") | fromJsonArray }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
    - step: appenv
      functionRef:
        name: {{ $root.Function }}
      input:
        apiVersion: appenv.fn.acme.io/v1beta1
        kind: Input
        provider: {{ quote $cloud }}
        {{- with $input }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    {{- with include "appenv.steps" (list $root $cloud "after") | fromJsonArray }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
