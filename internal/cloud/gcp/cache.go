package gcp

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const (
	tierBasic, tierReplicated = "BASIC", "STANDARD_HA"
	readReplicasOn            = "READ_REPLICAS_ENABLED"
	// A third node is a read replica, and those need this much memory.
	readReplicaGiB = 5

	pathPolicy    = "redisConfigs.maxmemory-policy"
	defaultPolicy = "volatile-lru"
)

func cacheClass(gib int) string {
	if gib == 0 {
		return ""
	}
	return fmt.Sprintf("%dGiB", gib)
}

// cacheMemory returns the memory to run with. Read replicas cannot be switched
// off, so their minimum stays with a cache that goes back to two nodes.
func (b *builder) cacheMemory() int {
	gib := b.Env.Settings.GCP.CacheSizes.Get(b.Env.Parameters.CacheSize).MemoryGiB
	cache := b.Observed[keyCache]
	if b.Env.Parameters.CacheNodes > 2 || cache.Text("spec.forProvider.readReplicasMode") == readReplicasOn || cache.Text("status.atProvider.readReplicasMode") == readReplicasOn {
		return max(gib, readReplicaGiB)
	}
	return gib
}

func (b *builder) addCache() {
	if name := b.Imported(redis.Name); name != "" {
		b.addImportedCache(name)
		return
	}
	env, observed, memory := b.Env, b.Observed[keyCache].Object, b.cacheMemory()
	asked, nodes := observed.Child("spec.forProvider"), env.Parameters.CacheNodes

	parameters := object.Object{
		"region":                b.region,
		"authorizedNetwork":     b.network,
		"connectMode":           "PRIVATE_SERVICE_ACCESS",
		"redisVersion":          env.Settings.GCP.CacheVersion,
		"authEnabled":           true,
		"transitEncryptionMode": "SERVER_AUTHENTICATION",
		"deletionProtection":    false,
		"labels":                b.labels(),
		"tier":                  tierBasic,
	}
	r := b.Resource(redisAPI, "Instance", keyCache, redis.Suffix, v1alpha1.LifecycleData, parameters)
	schedule := managed.ScheduleFor(b.Name(&r, env.CloudStem()+redis.Suffix))
	parameters.Set("maintenancePolicy.weeklyMaintenanceWindow", []any{map[string]any{
		"day": strings.ToUpper(schedule.Day.String()), "startTime": map[string]any{"hours": schedule.Hour},
	}})
	managed.SkipLateInitialize(&r)
	b.PublishDetails(&r, redis.Suffix)
	b.Keep(&r, "region", "authorizedNetwork", "connectMode", "transitEncryptionMode")
	b.encrypt(&r, cacheKeyName, b.key)
	b.setEviction(parameters, asked)
	// An upgrade made in Google Cloud cannot be undone. Versions compare as text.
	if observed.Text("status.atProvider.redisVersion") > asked.Text("redisVersion") {
		b.Follow(&r, "redisVersion")
	} else {
		b.Keep(&r, "redisVersion")
	}

	parameters["memorySizeGb"] = memory
	if class := b.gate().Pass(compose.Class, b.Cache.Running.Class, cacheClass(asked.Int("memorySizeGb")), cacheClass(memory)); class != cacheClass(memory) {
		parameters["memorySizeGb"] = asked.Int("memorySizeGb")
	}
	b.Cache.CompareNodes("")
	if nodes > 1 {
		parameters["tier"] = tierReplicated
		b.setReplicas(parameters, observed)
	}
	if tier := asked.Text("tier"); tier != "" && b.CacheExists(keyCache) {
		b.RefuseReplicationChange(tier == tierReplicated, "Memorystore cannot change between its basic and replicated tiers", "2 to 5")
	}
	b.Add(r)
}

// setEviction leaves the policy out to go back to Memorystore's own. One that an
// administrator put in the spec is not ours to take away.
func (b *builder) setEviction(parameters, asked object.Object) {
	running, policy := b.Cache.Running, b.Cache.Policy()
	if policy != "" {
		parameters.Set(pathPolicy, policy)
	} else if running.Eviction == "" || (asked.Text(pathPolicy) != "" && !b.hadEviction()) {
		return
	}
	if running.Class != "" {
		b.Compare(redis.Eviction, cmp.Or(running.Eviction, defaultPolicy), cmp.Or(policy, defaultPolicy), "")
	}
}

func (b *builder) hadEviction() bool {
	record := b.Env.Previous.History
	return len(record) > 0 && record[len(record)-1].Parameters.CacheEviction != ""
}

// setReplicas takes the next step towards the requested node count. Memorystore
// switches read replicas on only in an update of its own, with the memory they
// need already there.
func (b *builder) setReplicas(parameters, observed object.Object) {
	asked, reported := observed.Child("spec.forProvider"), observed.Child("status.atProvider")
	replicas := b.Env.Parameters.CacheNodes - 1
	parameters["replicaCount"] = replicas
	// An edit that crossed the start of creation asks for them without the range
	// that an existing cache needs.
	tooLate := asked["secondaryIpRange"] == nil && reported.Text("tier") != "" && reported.Text("readReplicasMode") != readReplicasOn
	switch switchedOn := asked.Text("readReplicasMode") == readReplicasOn && !tooLate; {
	case !b.CacheExists(keyCache):
		if replicas > 1 {
			parameters["readReplicasMode"] = readReplicasOn
		}
	case switchedOn:
		parameters["readReplicasMode"] = readReplicasOn
		// One that was created again, with read replicas from the start, has no range.
		if ipRange := asked["secondaryIpRange"]; ipRange != nil && (reported.Text("readReplicasMode") != readReplicasOn || reported.Text("secondaryIpRange") != "") {
			parameters["secondaryIpRange"] = ipRange
		}
		if reported.Text("readReplicasMode") != readReplicasOn {
			holdStill(parameters, asked, reported)
		}
	default:
		parameters["replicaCount"] = 1
		memory := reported.Int("memorySizeGb")
		if replicas > 1 && memory >= readReplicaGiB && memory == parameters.Int("memorySizeGb") && memory == asked.Int("memorySizeGb") {
			parameters["readReplicasMode"], parameters["secondaryIpRange"] = readReplicasOn, "auto"
			holdStill(parameters, asked, reported)
		}
	}
}

// holdStill asks for what is running, in everything else that can change.
func holdStill(parameters, asked, reported object.Object) {
	for _, name := range []string{"replicaCount", "memorySizeGb", "labels"} {
		if parameters[name] = reported[name]; reported[name] == nil {
			parameters[name] = asked[name]
		}
	}
	if reported.Text("tier") == "" {
		reported = asked
	}
	if delete(parameters, "redisConfigs"); reported.Text(pathPolicy) != "" {
		parameters.Set(pathPolicy, reported.Text(pathPolicy))
	}
}
