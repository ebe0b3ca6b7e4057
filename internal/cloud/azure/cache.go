package azure

import (
	"cmp"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

func (b *builder) addCache() {
	if b.Cache.Imported() {
		b.addImportedCache()
		return
	}
	nodes, asked := b.Env.Parameters.CacheNodes, b.Observed[keyCache].Child("spec.forProvider")
	if replicated, known := asked["highAvailabilityEnabled"].(bool); known && b.CacheExists(keyCache) {
		b.RefuseReplicationChange(replicated, "Managed Redis cannot add or remove its replica", "2")
	}
	if nodes > 2 && !b.Problems.Concern(managed.PathCacheNodes) {
		b.Problems.Addf(managed.PathCacheNodes, "%d is not possible on azure, where a cache has one replica at most; use 2, with a larger cacheSize for more capacity", nodes)
	}

	r := b.inGroup(cacheAPI, "ManagedRedis", keyCache, redis.Suffix, v1alpha1.LifecycleData, map[string]any{
		"skuName":                 b.cacheSKU(b.cacheSize().SKU),
		"highAvailabilityEnabled": nodes > 1,
		"publicNetworkAccess":     "Disabled",
		"defaultDatabase": map[string]any{
			"accessKeysAuthenticationEnabled": true,
			"clientProtocol":                  "Encrypted",
			// The default would need a cluster-aware client.
			"clusteringPolicy": "NoCluster",
		},
	})
	managed.SkipLateInitialize(&r)
	if b.Cache.Running.Class == "" {
		managed.Withhold(&r, managed.Update) // The provider may find one, and a resize may erase it.
	}
	b.PublishDetails(&r, redis.Suffix)
	b.setEviction(&r)
	b.encrypt(&r, cacheIdentity)
	// The provider would apply a change of policy by deleting the data.
	b.Keep(&r, "defaultDatabase.clusteringPolicy")
	subnet, zone := b.cacheNetwork()
	r.Object.SetAnnotation(annotationSubnet, subnet)
	r.Object.SetAnnotation(annotationDNSZone, zone)
	b.Add(r)
}

// evictionPolicies has Azure's names for Redis's.
var evictionPolicies = map[string]string{"noeviction": "NoEviction", "volatile-lru": "VolatileLRU", "allkeys-lru": "AllKeysLRU"}

// usualEviction is what the provider asks for when it is told nothing.
const usualEviction = "volatile-lru"

// setEviction needs no gate: the provider changes the policy in place.
func (b *builder) setEviction(r *compose.Resource) {
	wanted, running := b.Cache.Policy(), b.Cache.Running.Eviction
	if wanted != "" {
		r.Object.Set("spec.forProvider.defaultDatabase.evictionPolicy", evictionPolicies[wanted])
	}
	if running != "" {
		b.Compare(redis.Eviction, running, cmp.Or(wanted, usualEviction), "")
	}
}

// runningEviction leaves the usual policy unsaid, unless it was asked for.
func (b *builder) runningEviction() string {
	running := cmp.Or(b.Observed[keyCache].Text("status.atProvider.defaultDatabase.evictionPolicy"), b.Env.Previous.Cache.Eviction)
	for policy, name := range evictionPolicies {
		if name == running {
			running = policy
		}
	}
	if running == usualEviction && b.Cache.Policy() == "" {
		return ""
	}
	return running
}

// Where the cache remembers its network until its endpoint can be created.
const (
	annotationSubnet  = "platform.acme.io/endpoint-subnet"
	annotationDNSZone = "platform.acme.io/endpoint-dns-zone"
)

func (b *builder) cacheNetwork() (subnet, zone string) {
	cache := b.Observed[keyCache]
	return cmp.Or(cache.Annotation(annotationSubnet), b.network.CacheSubnetID), cmp.Or(cache.Annotation(annotationDNSZone), b.network.CacheDNSZoneID)
}

func (b *builder) addEndpoint() {
	if b.Cache.Imported() {
		return
	}
	cache, asked := b.Observed[keyCache], b.Observed[keyEndpoint].Child("spec.forProvider")
	subnet, zone := b.cacheNetwork()
	cacheID := cmp.Or(asked.Text("privateServiceConnection.privateConnectionResourceId"), cache.Text("status.atProvider.id"))
	r := b.inGroup(networkAPI, "PrivateEndpoint", keyEndpoint, redis.Suffix, v1alpha1.LifecyclePermanent, map[string]any{
		"subnetId":            subnet,
		"privateDnsZoneGroup": map[string]any{"name": "default", "privateDnsZoneIds": object.ListOf(zone)},
		"privateServiceConnection": map[string]any{
			"name":                        "cache",
			"isManualConnection":          false,
			"privateConnectionResourceId": cacheID,
			"subresourceNames":            object.ListOf("redisEnterprise"),
		},
	})
	b.Keep(&r, "subnetId", "privateDnsZoneGroup.privateDnsZoneIds")
	b.Add(r)
}
