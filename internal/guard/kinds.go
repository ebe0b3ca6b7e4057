package guard

import (
	"slices"
	"strings"

	"github.com/acme/function-appenv/internal/object"
)

// rules are what the guard knows of a kind. One that is not listed is kept as
// its recorded lifecycle says.
type rules struct {
	// holdsData is true whoever composed it, and whatever it records.
	holdsData bool
	// cache is true if that data is a cache's, which its user may give up.
	cache bool
	// replica, if set, reports whether one is a read replica, which holds none.
	replica func(object.Object) bool
	// spare is true if it may go, unless it records otherwise.
	spare bool
	// named is true if we choose the external name. Left out, that would fall back
	// to the object's own, and the provider would create another.
	named bool
	// pinned paths keep their observed value. pinnedIfSent ones may be left out.
	pinned, pinnedIfSent []string
}

const (
	account = "spec.providerConfigRef.name"
	details = "spec.writeConnectionSecretToRef.name"
)

// replicates returns a test for a read replica by the parameter that names its
// source. Once the cloud reports the field seen it must report that too, since a
// replica that was promoted holds data of its own.
func replicates(parameter, seen string) func(object.Object) bool {
	asked, reported, seen := "spec.forProvider."+parameter, "status.atProvider."+parameter, "status.atProvider."+seen
	return func(o object.Object) bool {
		return o.Text(asked) != "" && (o.Text(seen) == "" || o.Text(reported) != "")
	}
}

// azureReplica sees only a promotion that was made through the resource. The
// provider never reads a server's role.
func azureReplica(o object.Object) bool {
	return o.Text("spec.forProvider.createMode") == "Replica" &&
		o.Text("spec.forProvider.replicationRole") != "None" && o.Text("status.atProvider.replicationRole") != "None"
}

// parameters returns the paths of a managed resource's parameters.
func parameters(names ...string) []string {
	for i, name := range names {
		names[i] = "spec.forProvider." + name
	}
	return names
}

func part(names ...string) []string    { return slices.Concat([]string{account}, parameters(names...)) }
func service(names ...string) []string { return append(part(names...), details) }

type groupKind struct{ group, kind string }

// kinds leaves out the .upbound.io or .m.upbound.io that ends a group.
var kinds = map[groupKind]rules{
	{"rds.aws", "Instance"}: {
		holdsData: true, replica: replicates("replicateSourceDb", "status"),
		pinned:       service("region", "identifier", "engine", "storageEncrypted", "passwordSecretRef.name"),
		pinnedIfSent: parameters("dbName", "username", "kmsKeyId", "snapshotIdentifier", "restoreToPointInTime"),
	},
	{"elasticache.aws", "ReplicationGroup"}: {
		holdsData: true, cache: true, named: true,
		pinned:       service("region", "engine", "atRestEncryptionEnabled", "transitEncryptionEnabled", "authTokenSecretRef.name"),
		pinnedIfSent: parameters("kmsKeyId"),
	},
	{"rds.aws", "SubnetGroup"}:              {named: true, pinned: part("region")},
	{"elasticache.aws", "SubnetGroup"}:      {named: true, pinned: part("region")},
	{"ec2.aws", "SecurityGroup"}:            {pinned: part("region", "name", "description", "vpcId")},
	{"ec2.aws", "SecurityGroupIngressRule"}: {spare: true},

	{"sql.gcp", "DatabaseInstance"}: {
		holdsData: true, named: true, replica: replicates("masterInstanceName", "databaseVersion"),
		pinned: service("region", "settings.diskType", "settings.ipConfiguration.privateNetwork"), pinnedIfSent: parameters("clone", "encryptionKeyName"),
	},
	{"sql.gcp", "Database"}: {holdsData: true, named: true, pinned: part()},
	{"sql.gcp", "User"}:     {named: true, pinned: service()},
	{"redis.gcp", "Instance"}: {
		holdsData: true, cache: true, named: true, pinned: service("region", "authorizedNetwork", "connectMode", "transitEncryptionMode"),
		pinnedIfSent: parameters("customerManagedKey"),
	},

	{"azure", "ResourceGroup"}: {named: true, pinned: part("location")},
	{"dbforpostgresql.azure", "FlexibleServer"}: {
		holdsData: true, named: true, replica: azureReplica,
		pinned:       service("location", "resourceGroupName", "administratorLogin", "delegatedSubnetId", "privateDnsZoneId"),
		pinnedIfSent: parameters("createMode", "sourceServerId", "pointInTimeRestoreTimeInUtc", "customerManagedKey.keyVaultKeyId"),
	},
	{"dbforpostgresql.azure", "FlexibleServerDatabase"}: {holdsData: true, named: true, pinned: part()},
	{"cache.azure", "ManagedRedis"}: {
		holdsData: true, cache: true, named: true, pinned: service("location", "resourceGroupName", "defaultDatabase.clusteringPolicy"),
		pinnedIfSent: parameters("customerManagedKey.keyVaultKeyId"),
	},
	{"network.azure", "PrivateEndpoint"}: {named: true, pinned: part("location", "resourceGroupName", "subnetId")},

	{"postgresql.cnpg.io", "Cluster"}: {holdsData: true, pinned: []string{"spec.storage.storageClass"}},

	// Under another name or configuration, each would start again from nothing.
	{"opentofu", "Workspace"}:           {named: true, pinned: part()},
	{"helm.m.crossplane.io", "Release"}: {named: true, pinned: part("namespace")},

	// An earlier Composition may have held the environment's data in these.
	{"rds.aws", "Cluster"}:                          {holdsData: true},
	{"elasticache.aws", "Cluster"}:                  {holdsData: true},
	{"memorydb.aws", "Cluster"}:                     {holdsData: true},
	{"database.aws.crossplane.io", "RDSInstance"}:   {holdsData: true},
	{"cache.aws.crossplane.io", "ReplicationGroup"}: {holdsData: true},
	{"alloydb.gcp", "Cluster"}:                      {holdsData: true},
	{"redis.gcp", "Cluster"}:                        {holdsData: true},
	{"dbforpostgresql.azure", "Database"}:           {holdsData: true},
	{"cache.azure", "RedisCache"}:                   {holdsData: true},
	{"postgresql.cnpg.io", "Database"}:              {holdsData: true},
	{"postgresql.sql.crossplane.io", "Database"}:    {holdsData: true},
	{"", "PersistentVolumeClaim"}:                   {holdsData: true},
}

func rulesFor(o object.Object) rules {
	group := strings.TrimSuffix(strings.TrimSuffix(o.Group(), ".upbound.io"), ".m")
	if group == "apps" && o.Kind() == "StatefulSet" {
		// Otherwise its volumes outlive it.
		return rules{holdsData: o.Text("spec.persistentVolumeClaimRetentionPolicy.whenDeleted") == "Delete", cache: true}
	}
	found := kinds[groupKind{group, o.Kind()}]
	if found.replica != nil && found.replica(o) {
		found.holdsData = false
	}
	return found
}
