# What each kind of add-on composes and takes down again, by API group. Its Jobs
# are among the clouds' kinds.
helm:
  helm.m.crossplane.io: [releases]
kustomize:
  kustomize.toolkit.fluxcd.io: [kustomizations]
terraform:
  opentofu.m.upbound.io: [workspaces]
