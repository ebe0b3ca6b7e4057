package onprem

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// maxSetName leaves room for the hash in the label controller-revision-hash,
// without which no pod can be created.
const maxSetName = 52

// A statefulSet is the state of a StatefulSet.
type statefulSet struct {
	// pods is indexed by ordinal.
	pods []*pod
	// ordinals is the most pods that there ever were, and so may have volumes.
	ordinals int
	// update is the revision of the accepted template, as of generation hashed.
	current, update string
	hashed          int64
	// established means that all pods were ready once.
	established bool
}

func validateStatefulSet(old, set sim.Object) error {
	spec := sim.Map(set, "spec")
	if name := sim.RefOf(set).Name; len(name) > maxSetName {
		return fmt.Errorf("metadata.name: %q is longer than %d characters, so its pods' labels are invalid", name, maxSetName)
	}
	if len(objects(spec, "template", "spec", "containers")) == 0 {
		return errors.New("spec.template.spec.containers: required")
	}
	if labels := sim.Map(spec, "template", "metadata", "labels"); len(sim.Map(spec, "selector")) == 0 ||
		!sim.Equal(sim.Merge(labels, sim.Map(spec, "selector", "matchLabels")), labels) {
		return errors.New("spec.selector: does not match the template's labels")
	}
	if old == nil {
		return nil
	}
	for _, field := range []string{"selector", "serviceName", "volumeClaimTemplates"} {
		if !sim.Equal(spec[field], sim.At(old, "spec", field)) {
			return fmt.Errorf("spec.%s: immutable", field)
		}
	}
	if ordered(spec) != ordered(sim.Map(old, "spec")) {
		return errors.New("spec.podManagementPolicy: immutable")
	}
	return nil
}

func ordered(spec sim.Object) bool { return spec["podManagementPolicy"] != "Parallel" }

func (r *run) wantedPods() int {
	if r.spec()["replicas"] == nil {
		return 1
	}
	return int(max(0, sim.Int(r.spec(), "replicas")))
}

func (r *run) reconcileStatefulSet() error {
	if generation := sim.Int(r.accepted, "metadata", "generation"); r.update == "" || generation != r.hashed {
		hash := fnv.New32a()
		if err := json.NewEncoder(hash).Encode(r.spec()["template"]); err != nil {
			return fmt.Errorf("cannot hash the template of %s: %w", r.ref, err)
		}
		r.update, r.hashed = fmt.Sprintf("%s-%08x", r.ref.Name, hash.Sum32()), generation
		r.current = cmp.Or(r.current, r.update)
	}
	if err := r.advanceStatefulSet(); stale(err) {
		return err
	} else if err != nil {
		r.refuse(err, true)
	}
	r.describeCache()
	if len(r.pods) > 0 {
		if err := r.publishPod(r.pods[0].Name, r.pods[0].Ready, r.pods[0].annotations); err != nil {
			return err
		}
	}
	return r.report(r.statefulSetStatus())
}

func (r *run) advanceStatefulSet() error {
	if r.wipe {
		for ordinal := range r.ordinals {
			if err := r.deletePodVolumes(ordinal); err != nil {
				return err
			}
		}
		r.wipe = false
	}
	for _, p := range r.pods {
		if err := r.tend(p); err != nil {
			return err
		}
	}
	for len(r.pods) < r.wantedPods() && r.mayProceed() {
		r.pods = append(r.pods, r.newPod(len(r.pods)))
		r.ordinals = max(r.ordinals, len(r.pods))
		if err := r.tend(r.pods[len(r.pods)-1]); err != nil {
			return err
		}
	}
	if err := r.scaleDown(); err != nil {
		return err
	}
	return r.roll()
}

// mayProceed reports whether the pods that are to stay allow the next step.
// As in Kubernetes, an ordered set never gets past one that is not ready.
func (r *run) mayProceed() bool {
	staying := r.pods[:min(len(r.pods), r.wantedPods())]
	return !ordered(r.spec()) || !slices.ContainsFunc(staying, func(p *pod) bool { return !p.Ready })
}

// scaleDown removes spare pods from the top, each after a delay.
func (r *run) scaleDown() error {
	for len(r.pods) > r.wantedPods() && r.mayProceed() {
		last := r.pods[len(r.pods)-1]
		if last.goneAt.IsZero() {
			r.stopPod(last)
			last.goneAt = r.now.Add(r.delay)
		}
		if !r.reached(last.goneAt) {
			return nil
		}
		if sim.Str(r.spec(), "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete" {
			if err := r.deletePodVolumes(last.ordinal); err != nil {
				return err
			}
		}
		r.pods = r.pods[:last.ordinal]
	}
	return nil
}

// roll replaces outdated pods from the top, one at a time.
func (r *run) roll() error {
	if len(r.pods) != r.wantedPods() || !r.mayProceed() {
		return nil
	}
	for ordinal, p := range slices.Backward(r.pods) {
		switch {
		case p.revision != r.update && sim.Str(r.spec(), "updateStrategy", "type") == "OnDelete":
			return nil
		case p.revision != r.update:
			r.stopPod(p)
			r.pods[ordinal] = r.newPod(ordinal)
			return r.tend(r.pods[ordinal])
		case !p.Ready:
			return nil
		}
	}
	r.current, r.established = r.update, true
	return nil
}

// describeCache shows the first pod, which is the primary and changes last.
func (r *run) describeCache() {
	if len(r.pods) == 0 || !r.pods[0].started {
		return
	}
	if r.resource == nil {
		r.resource = &sim.Resource{Type: TypeCache, ID: r.uid, Name: r.ref.Name, Created: r.now}
	}
	first := r.pods[0]
	container := first.Container()
	r.resource.Fields = sim.Object{
		"memory": cmp.Or(sim.Str(container, "resources", "requests", "memory"), sim.Str(container, "resources", "limits", "memory")),
		"image":  container["image"], "nodes": int64(len(r.pods)),
	}
	if policy := evictionPolicy.FindStringSubmatch(fmt.Sprint(container["command"])); policy != nil {
		r.resource.Fields["eviction"] = policy[1]
	}
	r.resource.Passwords = first.passwords
}

func (r *run) statefulSetStatus() sim.Object {
	var ready, current, updated int
	for _, p := range r.pods {
		if p.Ready {
			ready++
		}
		if p.revision == r.current && p.goneAt.IsZero() {
			current++
		}
		if p.revision == r.update && p.goneAt.IsZero() {
			updated++
		}
	}
	status := omitEmpty(sim.Object{
		"observedGeneration": r.hashed, "currentRevision": r.current, "updateRevision": r.update,
		"readyReplicas": ready, "currentReplicas": current, "updatedReplicas": updated,
	})
	status["replicas"], status["availableReplicas"] = len(r.pods), ready
	return status
}

var evictionPolicy = regexp.MustCompile(`maxmemory-policy (\S+)`)
