{{/* Names are fixed, not derived from the release: a cluster holds one appenv. */}}

{{- define "appenv.labels" -}}
app.kubernetes.io/name: appenv
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service | quote }}
{{- end }}

{{/* The enabled clouds in alphabetical order, as a JSON list. */}}
{{- define "appenv.clouds" -}}
{{- $enabled := list }}
{{- range $name, $cloud := .Values.clouds }}
{{- if $cloud.enabled }}{{ $enabled = append $enabled $name }}{{ end }}
{{- end }}
{{- toJson $enabled }}
{{- end }}

{{/* Takes (list $ file). The enabled clouds' kinds in that file, as a JSON object by API group. */}}
{{- define "appenv.kinds" -}}
{{- $byCloud := (first .).Files.Get (last .) | fromYaml }}
{{- $kinds := dict }}
{{- range $cloud := include "appenv.clouds" (first .) | fromJsonArray }}
{{- range $group, $resources := get $byCloud $cloud | default dict }}
{{- $_ := set $kinds $group (concat (get $kinds $group | default list) $resources | uniq) }}
{{- end }}
{{- end }}
{{- toJson $kinds }}
{{- end }}

{{/* The namespace of the team passed in. */}}
{{- define "appenv.teamNamespace" -}}
{{ .namespace | default (lower .name) }}
{{- end }}

{{/* Where cluster-scoped environments keep their own Secrets. */}}
{{- define "appenv.secretNamespace" -}}
{{ .Values.settings.secretNamespace | default .Values.crossplane.namespace }}
{{- end }}

{{/* The resource that team members work with. */}}
{{- define "appenv.memberResource" -}}
{{ eq .Values.scope "claims" | ternary "appenvs" "applicationenvironments" }}
{{- end }}

{{/*
Not empty where members read only their environments' Secrets. CloudNativePG
keeps private keys beside those.
*/}}
{{- define "appenv.narrowsSecrets" -}}
{{ if and .Values.clouds.onprem.enabled (not .Values.membersReadAnySecret) }}true{{ end }}
{{- end }}

{{/* The members of the team passed in, as RBAC subjects. */}}
{{- define "appenv.subjects" -}}
{{- $subjects := list }}
{{- range .members }}
{{- $subject := pick . "kind" "name" }}
{{- if eq .kind "ServiceAccount" }}
{{- $_ := set $subject "namespace" (.namespace | default (include "appenv.teamNamespace" $)) }}
{{- else }}
{{- $_ := set $subject "apiGroup" "rbac.authorization.k8s.io" }}
{{- end }}
{{- $subjects = append $subjects $subject }}
{{- end }}
{{- range .serviceAccounts }}
{{- $subjects = append $subjects (dict "kind" "ServiceAccount" "name" .name "namespace" (include "appenv.teamNamespace" $)) }}
{{- end }}
{{- toYaml $subjects }}
{{- end }}

{{/*
The tiers that protect an environment, as a JSON list. The defaults repeat the
function's; a test holds the two together.
*/}}
{{- define "appenv.protectedTiers" -}}
{{- $protected := list }}
{{- range $tier := include "appenv.tiers" . | fromJsonArray }}
{{- if dig "tiers" $tier "deletionProtection" (eq $tier "prod") $.Values.settings }}
{{- $protected = append $protected $tier }}
{{- end }}
{{- end }}
{{- toJson $protected }}
{{- end }}

{{/* The cloud of an environment that chooses none. */}}
{{- define "appenv.defaultCloud" -}}
{{- $clouds := include "appenv.clouds" . | fromJsonArray }}
{{- has "aws" $clouds | ternary "aws" (first $clouds) }}
{{- end }}

{{/* Where the member resource has Crossplane's own fields. */}}
{{- define "appenv.machinery" -}}
{{ eq .Values.scope "claims" | ternary "spec" "spec.crossplane" }}
{{- end }}
