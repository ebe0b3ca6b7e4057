{{/*
Takes (list $ namespace providers). The configurations with which provider-helm
and provider-opentofu act as a team's add-ons. They hold no credential: each
provider shows its own token, and impersonates. They are kept out of the team's
namespace, where a member could point them at another server.
*/}}
{{- define "appenv.addons.providers" -}}
{{- $root := first . }}
{{- $namespace := index . 1 }}
{{- $providers := last . }}
{{- $values := $root.Values.addons | default dict }}
{{- $system := $root.Values.crossplane.namespace }}
{{- $authority := $values.clusterCA | default (dig "data" "ca.crt" "" (lookup "v1" "ConfigMap" $system "kube-root-ca.crt")) }}
{{- if not $authority }}
{{- fail (printf "addons.clusterCA is required for %s add-ons when the chart cannot read the cluster: set it to the ca.crt of the ConfigMap kube-root-ca.crt" (first $providers)) }}
{{- end }}
{{- $name := print "appenv-" $namespace }}
{{- $kubeconfig := dict "source" "Secret" "secretRef" (dict "namespace" $system "name" (print "appenv-addons-" $namespace) "key" "kubeconfig") }}
{{- $accounts := list }}
{{- range $providers }}
{{- $account := dig . "serviceAccount" (eq . "helm" | ternary "provider-helm" "provider-opentofu") $values }}
{{- $accounts = append $accounts (dict "kind" "ServiceAccount" "namespace" $system "name" $account) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "appenv.metadata" (list $root "appenv-act-as-addons" $namespace) }}
rules:
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [appenv-addons]
    verbs: [impersonate]
---
{{ include "appenv.roleBinding" (list $root "appenv-act-as-addons" $namespace "Role" $accounts) }}
---
apiVersion: v1
kind: Secret
{{ include "appenv.metadata" (list $root $kubeconfig.secretRef.name $system) }}
stringData:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: addons
    contexts:
      - name: addons
        context: {cluster: this, user: addons, namespace: {{ quote $namespace }}}
    clusters:
      - name: this
        cluster:
          server: {{ $values.apiServer | default "https://kubernetes.default.svc" | quote }}
          certificate-authority-data: {{ b64enc $authority }}
    users:
      - name: addons
        user:
          tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
          as: system:serviceaccount:{{ $namespace }}:appenv-addons
{{- if has "helm" $providers }}
---
apiVersion: helm.m.crossplane.io/v1beta1
kind: ClusterProviderConfig
{{ include "appenv.metadata" (list $root $name) }}
spec:
  credentials:
    {{- toYaml $kubeconfig | nindent 4 }}
{{- end }}
{{- if has "terraform" $providers }}
---
apiVersion: opentofu.m.upbound.io/v1beta1
kind: ClusterProviderConfig
{{ include "appenv.metadata" (list $root $name) }}
spec:
  credentials:
    {{- append (dig "terraform" "credentials" list $values) (set (deepCopy $kubeconfig) "filename" "kubeconfig") | toYaml | nindent 4 }}
  # The provider keeps no state of its own. Here, nothing that a team does can reach it.
  configuration: |
    terraform {
      backend "kubernetes" {
        namespace         = {{ quote $system }}
        secret_suffix     = "appenv"
        in_cluster_config = true
      }
    }
    {{- with dig "terraform" "configuration" "" $values }}
    {{- nindent 4 . }}
    {{- end }}
{{- end }}
{{- end }}
