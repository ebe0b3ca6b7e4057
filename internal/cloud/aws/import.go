package aws

import (
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// The provider keeps the fields that are not mirrored. A test holds the lists to the CRDs.
var (
	importedInstance = managed.Importable{
		Service: v1alpha1.ServiceDatabase, Key: keyDatabase, Identity: []string{"region", "identifier"}, Tags: "tags",
		Mirrored: strings.Fields(`allocatedStorage autoMinorVersionUpgrade backupRetentionPeriod copyTagsToSnapshot customIamInstanceProfile
			customerOwnedIpEnabled dedicatedLogVolume deletionProtection domain domainAuthSecretArn domainDnsIps domainIamRoleName domainOu
			enabledCloudwatchLogsExports engine iamDatabaseAuthenticationEnabled instanceClass maxAllocatedStorage monitoringInterval multiAz
			performanceInsightsEnabled publiclyAccessible storageEncrypted`),
		Own: []string{"applyImmediately", "skipFinalSnapshot", "finalSnapshotIdentifier", "deleteAutomatedBackups"},
		Changes: managed.DatabaseChanges("instanceClass", "engineVersion allowMajorVersionUpgrade parameterGroupName",
			"allocatedStorage maxAllocatedStorage iops storageThroughput", "multiAz", "backupRetentionPeriod", "deletionProtection"),
		Objection: func(db object.Object) string {
			switch {
			case db.Text("engine") != "postgres":
				return "runs " + db.Text("engine") + ", and only RDS for PostgreSQL can be imported"
			case db.Text("replicateSourceDb") != "":
				return "is a read replica; import its source"
			case len(db.List("masterUserSecret")) > 0:
				return "has its password kept by Secrets Manager, which would change it unnoticed; switch that off first"
			}
			return ""
		},
	}
	// Without nodeType, one that vanishes is not created again with no token.
	importedCache = managed.Importable{
		Service: v1alpha1.ServiceCache, Key: keyCache, Identity: []string{"region"}, Tags: "tags",
		Mirrored: strings.Fields(`atRestEncryptionEnabled automaticFailoverEnabled description engine kmsKeyId logDeliveryConfiguration multiAzEnabled
			notificationTopicArn port snapshotRetentionLimit transitEncryptionEnabled userGroupIds`),
		Own: []string{"applyImmediately"},
		Objection: func(cache object.Object) string {
			switch {
			case cache.Bool("clusterEnabled"):
				return "is in cluster mode, and has no one address to publish"
			case !cache.Bool("transitEncryptionEnabled"):
				return "has no encryption in transit, and so no token; leave it out of importFrom"
			}
			return ""
		},
	}
)

func (b *builder) importComponent() compose.Component {
	b.RefusePaths("is not a name on aws; give its identifier alone")
	return b.Import(importedInstance, importedCache)
}

// addImportedCache leaves the rest to the import.
func (b *builder) addImportedCache(name string) {
	r := b.resource(kindReplicationGroup, keyCache, cacheSide.suffix, v1alpha1.LifecycleData, object.Object{"applyImmediately": b.Env.Tier.ApplyImmediately})
	b.Name(&r, name)
	b.PublishDetails(&r, cacheSide.suffix)
	b.Add(r)
}

// ownSides are those whose service appenv has made, and gives a network.
func (b *builder) ownSides() []side {
	if b.Env.Parameters.ImportFrom == nil {
		return sides
	}
	var own []side
	for _, s := range sides {
		if b.Imported(s.service) == "" {
			own = append(own, s)
		}
	}
	return own
}
