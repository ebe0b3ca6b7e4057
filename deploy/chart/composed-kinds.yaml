# What each cloud composes or looks up in an environment's namespace, besides
# Secrets, by API group. Members may get these, because a plan reads them, and
# list them, to see what is left of a deleted environment.
aws:
  batch: [jobs]
  ec2.aws.m.upbound.io: [securitygroupingressrules, securitygroups]
  elasticache.aws.m.upbound.io: [parametergroups, replicationgroups, subnetgroups]
  rds.aws.m.upbound.io: [instances, parametergroups, snapshots, subnetgroups]
azure:
  azure.m.upbound.io: [resourcegroups]
  batch: [jobs]
  cache.azure.m.upbound.io: [managedredis]
  dbforpostgresql.azure.m.upbound.io: [flexibleserverbackups, flexibleserverconfigurations, flexibleserverdatabases, flexibleservers]
  network.azure.m.upbound.io: [privateendpoints]
gcp:
  batch: [jobs]
  redis.gcp.m.upbound.io: [instances]
  sql.gcp.m.upbound.io: [databaseinstances, databases, users]
onprem:
  "": [persistentvolumeclaims, services]
  apps: [statefulsets]
  batch: [jobs]
  networking.k8s.io: [networkpolicies]
  policy: [poddisruptionbudgets]
  postgresql.cnpg.io: [backups, clusters, databaseroles, databases, scheduledbackups]
