{{/*
Takes (list $ channels), and adds each channel to that dict by its name. A channel
stands in for $, with its own settings and package in Values, and the name of its
Function.
*/}}
{{- define "appenv.channels" -}}
{{- $root := first . }}
{{- $stable := dict "Values" $root.Values "Release" $root.Release "Capabilities" $root.Capabilities "Files" $root.Files "Function" "function-appenv" }}
{{- $_ := set (last .) "stable" $stable }}
{{- $given := $root.Values.canary | default dict }}
{{- if or $given.package $given.settings }}
{{- $values := deepCopy $root.Values }}
{{- $_ := mergeOverwrite $values.settings (deepCopy ($given.settings | default dict)) }}
{{- $canary := set (omit $stable "Values") "Values" $values }}
{{- with $given.package }}
{{- $_ := set $values.function "package" . }}
{{- $_ := set $canary "Function" "function-appenv-canary" }}
{{- end }}
{{- $_ := set (last $) "canary" $canary }}
{{- end }}
{{- end }}

{{/* The package passed in, without its tag and digest. */}}
{{- define "appenv.repository" -}}
{{ regexReplaceAll "(:[^/@]*)?(@.*)?$" . "" }}
{{- end }}
