package onprem

import (
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
)

const (
	cachePort           = 6379
	requireCachePrimary = "cache-primary"
)

// addCache composes Valkey with a fixed primary: node 0.
func (b *builder) addCache() {
	env, name := b.Env, b.name(keyCache, redis.Suffix)
	primary, headless := b.name(keyCachePrimary, redis.Suffix), b.name(keyCacheNodes, redis.Suffix+"-nodes")
	size := b.pass(b.Cache.Running.Class, sizeOf(containerOf(b.Observed[keyCache].Object).Child("resources")), b.cacheSize())
	b.Cache.NoticeNodes(b.Observed[keyCache].Int("spec.replicas"))
	b.Cache.CompareNodes("")
	if env.Parameters.CacheNodes > 1 {
		b.Caveats = append(b.Caveats, "The cache does not fail over by itself.")
	}

	if b.Observed.Has(keyCache) {
		b.Require(requireCachePrimary, "v1", "Pod", name+"-0")
	}

	add := func(apiVersion, kind, key, name string, spec map[string]any) {
		b.Add(b.resource(apiVersion, kind, key, name, v1alpha1.LifecyclePermanent, spec))
	}
	pods := map[string]any{"app.kubernetes.io/name": "valkey", "app.kubernetes.io/instance": name}
	ports := []any{map[string]any{"name": "redis", "protocol": "TCP", "port": cachePort, "targetPort": cachePort}}

	password, _ := b.AddPassword(compose.Password{Key: keyCachePassword, Suffix: redis.Suffix, Copy: b.Connection[redis.Service.PasswordKey], InUse: b.Observed.Has(keyCache)})
	pod := b.valkeyPod(pods, size, password, serviceHost(primary, env.Namespace))
	nodes := b.restartForPassword(pod)
	b.Add(b.resource("apps/v1", "StatefulSet", keyCache, name, v1alpha1.LifecycleData, map[string]any{
		"replicas":    nodes,
		"serviceName": headless,
		"selector":    map[string]any{"matchLabels": pods},
		// A replica is not ready without the primary, and must not hold it up.
		"podManagementPolicy":                  "Parallel",
		"persistentVolumeClaimRetentionPolicy": map[string]any{"whenDeleted": "Delete", "whenScaled": "Delete"},
		"template":                             pod,
		"volumeClaimTemplates":                 []any{b.valkeyVolume()},
	}))
	add("v1", "Service", keyCachePrimary, primary, map[string]any{
		"selector": map[string]any{"statefulset.kubernetes.io/pod-name": name + "-0"}, "ports": ports,
	})
	add("v1", "Service", keyCacheNodes, headless, map[string]any{"clusterIP": "None", "selector": pods, "ports": ports})
	add("policy/v1", "PodDisruptionBudget", keyCacheBudget, b.name(keyCacheBudget, redis.Suffix), map[string]any{
		"selector": map[string]any{"matchLabels": pods}, "maxUnavailable": 1,
	})
	// The cache speaks no TLS, so only its own namespace may reach it.
	add("networking.k8s.io/v1", "NetworkPolicy", keyCachePolicy, b.name(keyCachePolicy, redis.Suffix), map[string]any{
		"podSelector": map[string]any{"matchLabels": pods},
		"policyTypes": []any{"Ingress"},
		"ingress": []any{map[string]any{
			"from":  []any{map[string]any{"podSelector": map[string]any{}}},
			"ports": []any{map[string]any{"protocol": "TCP", "port": cachePort}},
		}},
	})
}
