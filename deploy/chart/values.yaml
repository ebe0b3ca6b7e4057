# namespaced: teams create ApplicationEnvironments in their namespaces.
# claims: teams create AppEnv claims for cluster-scoped environments (AWS only).
# It cannot be changed once installed.
scope: namespaced

function:
  # Required: the package that `make push` published, with its registry and tag.
  package: ""
  # Names of Secrets in Crossplane's namespace that can pull the package.
  pullSecrets: []
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 64Mi}
    limits: {cpu: "1", memory: 256Mi}
  # Environment variables, as in a container. The OTEL_ ones turn traces on.
  env: []
  nodeSelector: {}
  tolerations: []

# A second channel, for a new function or new settings. It reaches no environment
# until `appenv rollout start` moves them to it in waves: see docs/rollouts.md.
#
#   canary:
#     # From another repository than function.package. Stable's unless set.
#     package: registry.example.com/acme/function-appenv-canary:v1.3.0
#     settings: {}   # merged over settings
canary: {}

# `appenv serve`: the portal, the REST API and expiry. See docs/install.md.
server:
  # The image that `make push` published. Without one there is no server, and
  # NOTHING EXPIRES: an environment outlives its ttl until someone deletes it.
  image: ""
  # Crossplane's unless set. Another must exist, and must not be a team's. Every
  # Secret and ConfigMap named below is in this namespace.
  namespace: ""
  pullSecrets: []
  replicas: 2
  # The memory limit leaves room for the default limits.maxStreams.
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: "2", memory: 1536Mi}
  # Environment variables, as in a container. The OTEL_ ones turn traces on.
  env: []
  nodeSelector: {}
  tolerations: []

  # What browsers type, such as https://appenv.example.com. Required with oidc
  # or an ingress.
  publicUrl: ""
  # Where a team's new environments go, such as team-{team}. Unset, the
  # namespace that `teams` gives it, or else its lower-case name.
  namespaceTemplate: ""
  # With false, the server deletes nothing and has no right to.
  expiry: true
  # A Secret's {name, key}: 32 or more random bytes that seal the browsers'
  # cookies. Unset, Helm makes them once and keeps them. Set it with Argo CD or
  # `helm template`, which would make new ones every time.
  sessionKeyFrom: {}
  # A kubernetes.io/tls Secret, with which the pods themselves serve HTTPS.
  tlsSecret: ""

  # Sign-in through a provider whose tokens the cluster accepts. Without it,
  # people paste a token.
  #
  #   oidc:
  #     issuer: https://login.example.com
  #     clientId: kubernetes
  #     clientSecretFrom: {name: appenv-oidc, key: client-secret}   # a Secret
  #     scopes: [openid, email, profile]
  #     caFrom: {name: company-ca, key: ca.crt}                     # a ConfigMap
  oidc: {}

  # For each replica. These are the server's defaults:
  #
  #   limits:
  #     requestsPerSecond: 20   # for each user
  #     maxConnections: 2000
  #     maxStreams: 20000
  #     maxStreamsPerUser: 100
  limits: {}

  service:
    type: ClusterIP
    annotations: {}
  # Routes the host of publicUrl to the server.
  ingress:
    enabled: false
    className: ""
    # Its certificate. Unset, the ingress controller's own.
    tlsSecret: ""
    annotations: {}

# Metrics of the function and the server: see docs/observability.md.
monitoring:
  # prometheus.io/scrape annotations on the pods.
  scrapeAnnotations: false
  # PodMonitors, for the Prometheus Operator.
  podMonitors: false
  # Between their scrapes, such as 30s. Prometheus' own unless set.
  interval: ""
  # On the PodMonitors and the PrometheusRule, for your Prometheus to select.
  labels: {}
  # A PrometheusRule. The alerts about environments need the server.
  alerts:
    enabled: false
    # On every alert, for routing.
    labels: {}
    # How long an environment may take to become usable, or to be deleted.
    stuckAfter: 1h
    # How long one may stay Failed, Degraded or refused.
    failedFor: 15m
    degradedFor: 15m
    refusedFor: 30m

# The function's input, without apiVersion, kind and provider: see
# docs/settings.md. Each enabled cloud but onprem needs a network, here or in
# each of its targets. The XRD offers the sizes and tiers that are named here.
#
#   settings:
#     aws:
#       network:
#         vpcId: vpc-0abc
#         subnetIds: [subnet-0a, subnet-0b]
#         allowedCidrs: [10.0.0.0/16]
settings: {}

# Each enabled cloud gets a Composition. A cloud's providerConfigRef, such as
# {kind: ClusterProviderConfig, name: production}, replaces the one in settings.
clouds:
  aws:
    enabled: true
  gcp:
    enabled: false
  azure:
    enabled: false
  onprem:
    enabled: false

# Your own steps in each Composition, around appenv's: see docs/install.md.
#
#   pipeline:
#     after:
#       - step: dashboards
#         functionRef: {name: function-go-templating}
#         clouds: [aws]   # all unless set
#         input: {...}
pipeline: {}

# Limits for every team: see docs/guardrails.md. Nothing is limited unless set.
#
#   guardrails:
#     maxEnvironments: 10
#     tiers: [dev, staging]
#     clouds: [aws]
#     targets: [dev-us]     # "" allows the top-level settings
#     addons: [migrate]     # [] allows none
#     maxSize: medium       # of dbSize and cacheSize
#     maxTtl: 7d            # also makes ttl required
#     ownTeamOnly: true     # team must name the namespace's team
#     maxMonthlyCost: 500   # reported, not enforced
#     rules:
#       - name: few-nodes
#         expression: object.spec.parameters.cacheNodes <= 3
#         message: Use at most 3 cacheNodes
guardrails: {}

# Each team gets a namespace, in which its members manage environments.
#
#   teams:
#     - name: payments
#       namespace: payments   # the lower-case name unless set
#       members:
#         - {kind: Group, name: payments-developers}
#       serviceAccounts:      # for pipelines; they are members too
#         - {name: pipeline, token: true}   # with the Secret pipeline-token
#       extraRoles: [view]    # ClusterRoles, in that namespace only
#       guardrails:           # replaces the above key by key; null lifts a limit
#         maxTtl: null
teams: []

# With onprem, members read only their environments' Secrets. This lets them get
# any Secret in their namespace by name, the databases' private keys included.
membersReadAnySecret: false

# Required for helm and kustomize add-ons, which may do no more than a team's
# members. It lets both deploy workloads in the team's namespace, and so read
# every Secret there.
membersMayDeploy: false

# How the add-ons in settings.addons are run: see docs/addons.md.
#
#   addons:
#     pullSecrets: []       # in each team's namespace, for the Jobs' images
#     extraRules: []        # more RBAC rules for deploying
#     helm:
#       serviceAccount: provider-helm       # in Crossplane's namespace
#     terraform:
#       serviceAccount: provider-opentofu
#       configuration: ""   # HCL for every module, such as provider blocks
#       credentials: []     # as in the provider's configuration
#     apiServer: https://kubernetes.default.svc
#     # With Argo CD or `helm template`, which cannot read the cluster:
#     clusterCA: ""         # the API server's authority, as PEM
#     keep: []              # kinds that environments have, and the catalogue no longer
addons: {}

# Where Crossplane runs, and as whom. The admission policies leave its own
# bookkeeping to this service account.
crossplane:
  namespace: crossplane-system
  serviceAccount: crossplane

# Who the CloudNativePG operator runs as, for onprem. The admission policies let
# it remove the volumes of instances that it no longer needs.
cloudNativePG:
  namespace: cnpg-system
  serviceAccount: cnpg-manager
