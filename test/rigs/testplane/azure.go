package testplane

import (
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/sim/azure"
)

// Azure returns the flexible server and Managed Redis.
func Azure() *Cloud {
	return &Cloud{
		Name:     "azure",
		Simulate: providerWith(azure.Install),
		Settings: func() object.Object {
			return object.Object{"provider": "azure", "azure": map[string]any{"network": azureNetwork("main")}}
		},
		Move: func(settings object.Object) {
			settings["azure"] = map[string]any{"network": azureNetwork("other"), "location": "swedencentral"}
		},
		Essential:        "azure.network",
		FixedReplication: true, CloneAtTime: true, Recreates: true, Labelled: true,
		Refuses: func(parameters Parameters) string {
			if object.Object(parameters).Int("cacheNodes") > 2 {
				return "one replica at most; use 2"
			}
			if parameters["tier"] == "prod" && parameters["dbSize"] != "large" {
				return "cannot have the high availability of tier prod; use dbSize large"
			}
			if size := parameters["dbSize"]; object.Object(parameters).Int("dbReplicas") > 0 && (size == nil || size == "small" || size == "medium") {
				return "cannot have replicas; use dbSize large"
			}
			return ""
		},
		Kinds: map[string]string{
			"resource-group":    "ResourceGroup.azure.m.upbound.io",
			"postgres-server":   "FlexibleServer.dbforpostgresql.azure.m.upbound.io",
			"postgres-database": "FlexibleServerDatabase.dbforpostgresql.azure.m.upbound.io",
			"db-password":       "Secret.",
			"redis-cache":       "ManagedRedis.cache.azure.m.upbound.io",
			"cache-endpoint":    "PrivateEndpoint.network.azure.m.upbound.io",
			"connection-secret": "Secret.",
		},
		Database: Service{
			Key: "postgres-server", Type: azure.TypeFlexibleServer, CloudName: externalName,
			Shape: func(r *sim.Resource) Shape {
				fields := object.Object(r.Fields)
				return Shape{
					Class: fields.Text("skuName"), Version: fields.Text("version"), StorageGiB: fields.Int("storageMb") / 1024,
					Redundant: fields.Text("highAvailability.mode") == "ZoneRedundant",
				}
			},
		},
		Cache: Service{
			Key: "redis-cache", Type: azure.TypeManagedRedis, CloudName: externalName,
			Shape: func(r *sim.Resource) Shape {
				shape := Shape{Class: sim.Str(r.Fields, "skuName"), Nodes: 1, Redundant: sim.Bool(r.Fields, "highAvailabilityEnabled")}
				if shape.Redundant {
					shape.Nodes = 2
				}
				return shape
			},
		},
	}
}

func azureNetwork(group string) map[string]any {
	network := "/subscriptions/00000000-0000-4000-8000-000000000000/resourceGroups/" + group + "/providers/Microsoft.Network/"
	return map[string]any{
		"dbSubnetId":     network + "virtualNetworks/apps/subnets/databases",
		"dbDnsZoneId":    network + "privateDnsZones/apps.postgres.database.azure.com",
		"cacheSubnetId":  network + "virtualNetworks/apps/subnets/caches",
		"cacheDnsZoneId": network + "privateDnsZones/privatelink.redis.azure.net",
	}
}
