# What a cloud reads in an environment's namespace and does not own, by API
# group. Crossplane may watch these, and members may get them for a plan.
onprem:
  "": [pods]
