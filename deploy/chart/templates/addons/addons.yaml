{{- $kinds := include "appenv.addonKinds" . | fromJsonArray }}
{{- if $kinds }}
{{- $apis := dict
  "helm" (list "helm.m.crossplane.io/v1beta1" "provider-helm")
  "kustomize" (list "kustomize.toolkit.fluxcd.io/v1" "Flux")
  "terraform" (list "opentofu.m.upbound.io/v1beta1" "provider-opentofu") }}
{{- $providers := list }}
{{- range $kind := without $kinds "job" }}
{{- $api := get $apis $kind }}
{{- if and (lookup "v1" "Namespace" "" "kube-system") (not ($.Capabilities.APIVersions.Has (first $api))) }}
{{- fail (printf "%s add-ons need %s, and this cluster does not serve %s: install it first" $kind (last $api) (first $api)) }}
{{- end }}
{{- if and (ne $kind "terraform") (not $.Values.membersMayDeploy) }}
{{- fail (printf "%s add-ons deploy workloads, and may do no more than a team's members: set membersMayDeploy to true, after reading docs/addons.md" $kind) }}
{{- end }}
{{- if ne $kind "kustomize" }}{{ $providers = append $providers $kind }}{{ end }}
{{- end }}
{{- $deploys := and .Values.membersMayDeploy (without $kinds "job") }}

{{- include "appenv.addons.rights" (list . $kinds) }}
{{- if $deploys }}
{{- include "appenv.addons.deployer" . }}
{{- end }}

{{- range $team := .Values.teams }}
{{- $namespace := include "appenv.teamNamespace" $team }}
{{- $members := include "appenv.subjects" $team | fromYamlArray }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "appenv.metadata" (list $ "appenv-addons" $namespace) }}
automountServiceAccountToken: false
{{- with ($.Values.addons).pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- if $members }}
---
{{ include "appenv.roleBinding" (list $ "appenv-addons-reader" $namespace "ClusterRole" $members) }}
{{- end }}
{{- if $deploys }}
---
{{ include "appenv.roleBinding" (list $ "appenv-deployer" $namespace "ClusterRole" (append $members (dict "kind" "ServiceAccount" "namespace" $namespace "name" "appenv-addons"))) }}
{{- end }}
{{- if $providers }}
{{- include "appenv.addons.providers" (list $ $namespace $providers) }}
{{- end }}
{{- end }}
{{- end }}
