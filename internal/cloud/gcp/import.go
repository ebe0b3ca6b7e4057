package gcp

import (
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// The provider keeps the fields that are not mirrored. A test holds the lists to the CRDs.
var (
	importedInstance = managed.Importable{
		Service: v1alpha1.ServiceDatabase, Key: keyInstance, Tags: "settings.userLabels",
		Mirrored: []string{"databaseVersion", "encryptionKeyName", "region", "settings"},
		Computed: strings.Fields(`settings.version settings.effectiveAvailabilityType settings.readPoolAutoScaleConfig settings.backupConfiguration.backupTier
			settings.ipConfiguration.pscConfig.pscAutoConnections.consumerNetworkStatus settings.ipConfiguration.pscConfig.pscAutoConnections.ipAddress
			settings.ipConfiguration.pscConfig.pscAutoConnections.status`),
		Own: []string{"deletionProtection", "settings.finalBackupConfig"},
		Changes: managed.DatabaseChanges("settings.tier", "databaseVersion", "settings.diskSize", "settings.availabilityType",
			"settings.backupConfiguration.backupRetentionSettings", "settings.deletionProtectionEnabled"),
		Objection: func(instance object.Object) string {
			switch version := instance.Text("databaseVersion"); {
			case !strings.HasPrefix(version, versionPrefix):
				return "runs " + version + ", and only PostgreSQL can be imported"
			case instance.Text("masterInstanceName") != "":
				return "is a read replica; import its source"
			}
			return ""
		},
	}
	importedCache = managed.Importable{
		Service: v1alpha1.ServiceCache, Key: keyCache, Identity: []string{"region"}, Tags: "labels",
		Mirrored: strings.Fields(`authEnabled authorizedNetwork connectMode customerManagedKey displayName maintenancePolicy memorySizeGb
			persistenceConfig readReplicasMode redisConfigs redisVersion replicaCount tier transitEncryptionMode`),
		Computed: strings.Fields(`maintenancePolicy.createTime maintenancePolicy.updateTime maintenancePolicy.weeklyMaintenanceWindow.duration
			persistenceConfig.rdbNextSnapshotTime`),
		Own: []string{"deletionProtection"},
		Objection: func(cache object.Object) string {
			if !cache.Bool("authEnabled") {
				return "has no password; switch AUTH on, or leave it out of importFrom"
			}
			return ""
		},
	}
)

func (b *builder) importComponent() compose.Component {
	b.RefusePaths("is not a name on gcp; give the instance's name alone")
	return b.Import(importedInstance, importedCache)
}

// addImportedCache leaves the rest to the import.
func (b *builder) addImportedCache(name string) {
	r := b.Resource(redisAPI, "Instance", keyCache, redis.Suffix, v1alpha1.LifecycleData, object.Object{"region": b.region, "labels": b.labels(), "deletionProtection": false})
	b.Name(&r, name)
	b.PublishDetails(&r, redis.Suffix)
	b.Add(r)
}
