package azure_test

import (
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/sim/internal/simtest"
)

type obj = sim.Object

const (
	networks = "/subscriptions/0/resourceGroups/network/providers/Microsoft.Network/"
	subnets  = networks + "virtualNetworks/main/subnets/"
	general  = "GP_Standard_D2s_v3"
)

var (
	with    = simtest.With
	refuses = simtest.Refuses
	accepts = simtest.Accepts

	providers = "/subscriptions/00000000-0000-4000-8000-" +
		sim.Account(sim.Ref{APIVersion: "azure.m.upbound.io/v1beta1", Kind: "ClusterProviderConfig", Name: "default"}) + "/resourceGroups/group/providers/"

	group = simtest.Managed("azure", "ResourceGroup", "group", obj{"location": "swedencentral"})
	db    = server("shop")
	cache = inGroup("cache", "ManagedRedis", "cache", obj{
		"skuName": "Balanced_B1", "publicNetworkAccess": "Disabled",
		"defaultDatabase": obj{"accessKeysAuthenticationEnabled": true, "clusteringPolicy": "NoCluster"},
	})
	endpoint = inGroup("network", "PrivateEndpoint", "endpoint", obj{
		"subnetId": subnets + "endpoints",
		"privateServiceConnection": obj{
			"name": "cache", "isManualConnection": false, "subresourceNames": []any{"redisEnterprise"},
			"privateConnectionResourceId": providers + "Microsoft.Cache/redisEnterprise/cache",
		},
		"privateDnsZoneGroup": obj{"name": "cache", "privateDnsZoneIds": []any{networks + "privateDnsZones/privatelink.redis.azure.net"}},
	})
	backup = simtest.LateInitialized(simtest.Managed("dbforpostgresql.azure", "FlexibleServerBackup", "backup", obj{
		"name": "before", "serverId": providers + "Microsoft.DBforPostgreSQL/flexibleServers/shop",
	}))
	single    = with(db, obj{"skuName": general})
	redundant = standbyIn("2")
	// initialStandby has the standby's zone where upjet should ignore it.
	initialStandby = initially(standbyIn(nil), obj{"highAvailability": obj{"standbyAvailabilityZone": "2"}})
)

func inGroup(service, kind, name string, f obj) obj {
	return with(simtest.Managed(service+".azure", kind, name, f), obj{"location": "swedencentral", "resourceGroupNameRef": obj{"name": "group"}})
}

func standbyIn(zone any) obj {
	return with(single, obj{"highAvailability": obj{"mode": "ZoneRedundant", "standbyAvailabilityZone": zone}})
}

func initially(o, f obj) obj { return sim.Merge(o, obj{"spec": obj{"initProvider": f}}) }

func server(name string) obj {
	return initially(inGroup("dbforpostgresql", "FlexibleServer", name, obj{
		"skuName": "B_Standard_B1ms", "version": "17", "storageMb": 65536, "autoGrowEnabled": true, "administratorLogin": "app",
		"autoGeneratePassword": true, "administratorPasswordSecretRef": obj{"name": name + "-password", "key": "password"},
		"delegatedSubnetId": subnets + "postgres", "publicNetworkAccessEnabled": false,
		"privateDnsZoneId": networks + "privateDnsZones/acme.postgres.database.azure.com",
	}), obj{"zone": "1"})
}

func database(of string) obj {
	return simtest.Named(simtest.Managed("dbforpostgresql.azure", "FlexibleServerDatabase", of+"-database", obj{"serverIdRef": obj{"name": of}}), "app")
}

func restored(moment string) obj {
	return with(server("copy"), obj{
		"createMode": "PointInTimeRestore", "pointInTimeRestoreTimeInUtc": moment,
		"sourceServerId": providers + "Microsoft.DBforPostgreSQL/flexibleServers/shop",
	})
}

func replicaOf(primary string) obj {
	return with(server("replica"), obj{
		"createMode": "Replica", "sourceServerId": providers + "Microsoft.DBforPostgreSQL/flexibleServers/" + primary, "skuName": general,
		"version": nil, "administratorLogin": nil, "autoGeneratePassword": nil, "administratorPasswordSecretRef": nil,
	})
}

func parameter(name, value string) obj {
	return simtest.LateInitialized(simtest.Managed("dbforpostgresql.azure", "FlexibleServerConfiguration", "parameter", obj{"serverIdRef": obj{"name": "shop"}, "name": name, "value": value}))
}

func keyed(o obj, key, identityField string) obj {
	const identity = "/subscriptions/0/resourceGroups/keys/providers/Microsoft.ManagedIdentity/userAssignedIdentities/opener"
	return with(o, obj{
		"customerManagedKey": obj{"keyVaultKeyId": "https://acme.vault.azure.invalid/keys/" + key, identityField: identity},
		"identity":           obj{"type": "UserAssigned", "identityIds": []any{identity}},
	})
}

func environment() []obj { return []obj{group, db, database("shop"), cache, endpoint} }
