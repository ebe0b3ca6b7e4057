package aws

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

var defaultCacheVersions = map[string]string{"redis": "7.1", "valkey": "8.0"}

func (b *builder) addCache() {
	if name := b.Imported(redis.Name); name != "" {
		b.addImportedCache(name)
		return
	}
	env, settings := b.Env, b.Env.Settings.AWS
	size := settings.CacheSizes.Get(env.Parameters.CacheSize)
	name := b.cloudName(keyCache, redis.Suffix)
	next := b.nextCacheShape(size.NodeType)

	parameters := object.Object{
		"description":              "Cache " + name,
		"engine":                   settings.CacheEngine.Name,
		"engineVersion":            cmp.Or(settings.CacheEngine.Version, defaultCacheVersions[settings.CacheEngine.Name]),
		"nodeType":                 next.nodeType,
		"port":                     cachePort,
		"numCacheClusters":         next.nodes,
		"automaticFailoverEnabled": next.failover,
		"multiAzEnabled":           next.failover,
		"transitEncryptionEnabled": true,
		"atRestEncryptionEnabled":  "true", // A string in the provider's schema.
		"applyImmediately":         env.Tier.ApplyImmediately,
		"maintenanceWindow":        managed.ScheduleFor(b.stem + postgres.Suffix).Maintenance(),
	}
	r := b.resource(kindReplicationGroup, keyCache, redis.Suffix, v1alpha1.LifecycleData, parameters)
	r.Object.SetAnnotation(object.AnnotationExternalName, name)
	// It would copy the replica count, and then undo every change of numCacheClusters.
	managed.SkipLateInitialize(&r)
	b.AddCredential(&r, cacheToken, redis.Suffix, redis.Service)
	b.PublishDetails(&r, redis.Suffix)
	b.linkNetwork(parameters, cacheSide)
	b.Keep(&r, "atRestEncryptionEnabled", "transitEncryptionEnabled")
	b.keepEngine(&r)
	b.encrypt(&r, redis.Name)
	groups := b.setEviction(&r)

	b.Add(r)
	b.Add(groups...)
	b.compareCache(parameters, size.NodeType)
}

// keepEngine ignores the settings once there is a cache, and follows an upgrade
// made in AWS: to the provider, going back is a replacement.
func (b *builder) keepEngine(r *compose.Resource) {
	observed := b.Observed[keyCache].Object
	running, err := version.ParseMajorMinor(runningVersion(observed))
	asked, _ := version.ParseMajorMinor(observed.Text("spec.forProvider.engineVersion"))
	if err != nil || asked == nil || !asked.LessThan(running) {
		b.Keep(r, "engine", "engineVersion")
		return
	}
	b.Follow(r, "engine")
	r.Object.Set("spec.forProvider.engineVersion", running.String())
}

// A cacheShape is what can be changed about a cache, though not all at once.
type cacheShape struct {
	nodeType string
	nodes    int
	failover bool
}

// nextCacheShape returns the next safe step towards what is requested. Failover
// needs two nodes, so it goes on after a second one is observed, and the count
// drops to one after failover is observed off. ElastiCache refuses a new type
// together with a new count, so the count goes first, unless a resize has begun.
func (b *builder) nextCacheShape(nodeType string) cacheShape {
	observed, nodes := b.Observed[keyCache].Object, b.Env.Parameters.CacheNodes
	spec, running := observed.At("spec.forProvider"), cacheStatus(observed)
	asked := cacheShape{cmp.Or(spec.Text("nodeType"), running.Class, nodeType), cmp.Or(spec.Int("numCacheClusters"), running.Nodes), spec.Bool("automaticFailoverEnabled")}
	failing := managed.Health(observed).State == v1alpha1.ResourceError
	if running.Nodes == 0 {
		return firstCacheShape(asked, cacheShape{nodeType, nodes, nodes > 1}, managed.Committed(observed), failing)
	}

	next := cacheShape{nodeType, nodes, nodes > 1 && running.Nodes > 1}
	if nodes == 1 && (running.Failover || observed.Bool("status.atProvider.multiAzEnabled")) {
		next.nodes = running.Nodes
	}
	switch runs := cmp.Or(running.Class, asked.nodeType); {
	case next.nodes == running.Nodes && asked.nodes == running.Nodes:
	case asked.nodeType != runs && !failing:
		next.nodes, next.failover = asked.nodes, next.failover && asked.nodes > 1
	default:
		next.nodeType = runs
	}
	return next
}

// firstCacheShape is for a cache that reports nothing yet. The provider may have
// begun on what was asked even before it says so, and would then send any
// difference as one update.
func firstCacheShape(asked, wanted cacheShape, committed, failing bool) cacheShape {
	switch {
	case asked.nodes == 0:
		return wanted
	case committed, asked.failover && !wanted.failover && !failing:
		return asked
	case asked.nodes != wanted.nodes:
		wanted.nodeType = asked.nodeType
	}
	wanted.failover = wanted.failover && asked.failover
	return wanted
}

func (b *builder) compareCache(next object.Object, nodeType string) {
	running, reported := b.Cache.Running, b.Observed[keyCache].At("status.atProvider")
	window := window(next, reported)
	nodes := b.Env.Parameters.CacheNodes

	// Nodes are added and removed at once, unless another change must come first.
	nodesWindow := ""
	if next.Int("numCacheClusters") != nodes {
		nodesWindow = window
	}
	asked := b.Observed[keyCache].At("spec.forProvider")
	b.NoticeEdit(compose.Class, running.Class, asked.Text("nodeType"), next.Text("nodeType"))
	b.Cache.NoticeNodes(asked.Int("numCacheClusters"))
	b.Compare(compose.Class, running.Class, nodeType, window)
	b.Cache.CompareNodes(nodesWindow)
	b.Compare(compose.Property{Name: "failover"}, managed.Show(reported.Get("automaticFailoverEnabled")), strconv.FormatBool(nodes > 1), window)

	// The provider reads the token's Secret itself, so no rotation can be held back.
	if slices.ContainsFunc(b.Changes, func(c compose.Change) bool { return c.Service == redis.Name && c.Window != "" }) {
		b.Cautions = append(b.Cautions, "Rotating the cache's token before then would apply its change at once.")
	}
}
