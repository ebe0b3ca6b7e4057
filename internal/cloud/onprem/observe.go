package onprem

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// observeCache reports a size once it has been rolled out: a StatefulSet does
// not say what size it runs at.
func (b *builder) observeCache() redis.Report {
	env, observed := b.Env, b.Observed
	report := redis.Report{Plaintext: true, State: compose.State{Password: b.cachePassword()}}
	if !observed.Has(keyCache) {
		return report
	}
	set, container := observed[keyCache].Object, containerOf(observed[keyCache].Object)
	wanted, ready := set.Int("spec.replicas"), set.Int("status.readyReplicas")
	size := class(sizeOf(container.Child("resources")))
	rolledOut := set.Int("status.observedGeneration") >= set.Int("metadata.generation") &&
		set.Text("status.currentRevision") == set.Text("status.updateRevision") && set.Int("status.replicas") == wanted

	if ready > 0 && observed.Has(keyCachePrimary) {
		report.Status.Host, report.Status.Port = serviceHost(observed[keyCachePrimary].Name(), env.Namespace), cachePort
	}
	// A replica is ready only while it follows the primary.
	serving := report.Status.Host != "" && takesConnections(env, requireCachePrimary, ready > 0)
	report.Serving = serving && !set.Terminating()

	previous := env.Previous.Cache
	health := compose.Health{Exists: previous.Nodes > 0, Message: fmt.Sprintf("%d of %d nodes are ready", ready, wanted)}
	if ready > 0 && !serving {
		health.Message = "its primary is not ready"
	}
	switch {
	case rolledOut && ready == wanted && serving:
		health = compose.Health{State: v1alpha1.ResourceReady, Exists: true}
		b.cacheIsCurrent = runsCurrentScripts(container)
		image, _, _ := strings.Cut(container.Text("image"), "@")
		report.Status.Class, report.Status.Nodes, report.Status.Version = size, ready, image[strings.LastIndexByte(image, ':')+1:]
		if report.Status.Eviction = policyOf(container); report.Status.Eviction == usualPolicy && b.Cache.Policy() == "" {
			report.Status.Eviction = ""
		}
	case !health.Exists:
		health.State = v1alpha1.ResourceCreating
	case previous.Nodes == wanted && previous.Class == size && cmp.Or(previous.Eviction, usualPolicy) == policyOf(container) && rolledOut:
		health.State = v1alpha1.ResourceUnavailable
	default:
		health.State = v1alpha1.ResourceUpdating
	}
	if health.State != v1alpha1.ResourceReady {
		report.Status.Eviction = previous.Eviction
	}
	report.Health = map[string]compose.Health{keyCache: health}
	return report
}

// AssumeSynced gives a resource the status of a finished rollout, and returns its
// primary's pod and volume as they then are.
func (Cloud) AssumeSynced(o object.Object) []object.Object {
	sibling := func(kind, name string) object.Object {
		return object.Object{"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": name, "namespace": o.Namespace()}}
	}
	readyPod := func(name string) object.Object {
		pod := sibling("Pod", name)
		pod.Set("status.conditions", []any{map[string]any{"type": "Ready", "status": "True"}})
		return pod
	}
	switch o.Kind() {
	case "StatefulSet":
		nodes := o.Int("spec.replicas")
		o["status"] = map[string]any{"replicas": nodes, "readyReplicas": nodes, "observedGeneration": o.Int("metadata.generation")}
		pod := readyPod(o.Name() + "-0")
		pod.SetAnnotation(annotationPassword, passwordAsked(o))
		return []object.Object{pod}
	case "Database":
		assumeExtensions(o)
	case "Cluster":
		primary := cmp.Or(o.Text("status.currentPrimary"), o.Name()+"-1")
		maps.Copy(o.Ensure("status"), map[string]any{
			"phase": phaseHealthy, "readyInstances": o.Int("spec.instances"), "currentPrimary": primary, "targetPrimary": primary,
		})
		o.Set("status.pgDataImageInfo.majorVersion", majorOf(o.Text("spec.imageName")))

		pod, volume := readyPod(primary), sibling("PersistentVolumeClaim", primary)
		// It was decoded from JSON.
		spec, _ := json.Marshal(map[string]any{"containers": []any{map[string]any{"resources": o.Get("spec.resources"), "env": o.Get("spec.env")}}})
		pod.SetAnnotation(annotationPodSpec, string(spec))
		volume.Set("status.capacity.storage", o.Text("spec.storage.size"))
		return []object.Object{pod, volume}
	}
	return nil
}
