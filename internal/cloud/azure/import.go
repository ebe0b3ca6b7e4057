package azure

import (
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/imports"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// The provider keeps the fields that are not mirrored. A test holds the lists to the CRDs.
var (
	importedServer = managed.Importable{
		Service: v1alpha1.ServiceDatabase, Key: keyServer, Identity: []string{"location", "resourceGroupName"}, Tags: "tags",
		Mirrored: strings.Fields(`administratorLogin authentication autoGrowEnabled backupRetentionDays cluster customerManagedKey delegatedSubnetId
			geoRedundantBackupEnabled highAvailability identity maintenanceWindow privateDnsZoneId publicNetworkAccessEnabled skuName storageMb
			storageTier version zone`),
		Computed: []string{"identity.principalId", "identity.tenantId"}, Password: "administratorPasswordSecretRef",
		Changes: managed.DatabaseChanges("skuName", "version", "storageMb storageTier", "highAvailability", "backupRetentionDays", ""),
	}
	importedCache = managed.Importable{
		Service: v1alpha1.ServiceCache, Key: keyCache, Identity: []string{"location", "resourceGroupName"}, Tags: "tags",
		Mirrored: strings.Fields("customerManagedKey defaultDatabase highAvailabilityEnabled identity publicNetworkAccess skuName"),
		Computed: strings.Fields("defaultDatabase.id defaultDatabase.module.version defaultDatabase.port identity.principalId identity.tenantId"),
		Objection: func(cache object.Object) string {
			if !cache.Bool("defaultDatabase.accessKeysAuthenticationEnabled") {
				return "has no access keys; switch them on, or leave it out of importFrom"
			}
			return ""
		},
	}
)

func (b *builder) importComponent() compose.Component {
	for _, service := range []v1alpha1.Service{v1alpha1.ServiceDatabase, v1alpha1.ServiceCache} {
		if name := b.Env.Parameters.Imports(service); name != "" && !strings.Contains(name, "/") {
			imports.Object(b.Builder.Builder, service, "lacks its resource group; write resource-group/"+name)
		}
	}
	return b.Import(importedServer, importedCache)
}

// importedAs returns the resource group and the name of what the resource with that
// key imports, or nothing.
func (b *builder) importedAs(key string) (group, name string) {
	switch key {
	case keyServer:
		group, name, _ = strings.Cut(b.Imported(postgres.Name), "/")
	case keyCache:
		group, name, _ = strings.Cut(b.Imported(redis.Name), "/")
	}
	return group, name
}

// addImportedCache leaves the rest to the import.
func (b *builder) addImportedCache() {
	r := b.inGroup(cacheAPI, "ManagedRedis", keyCache, redis.Suffix, v1alpha1.LifecycleData, object.Object{})
	b.PublishDetails(&r, redis.Suffix)
	b.Add(r)
}
