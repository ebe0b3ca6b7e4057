package onprem

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// A Pod is a member of a StatefulSet, or an instance of a Cluster. Its maps are read-only.
type Pod struct {
	// Owner is the StatefulSet or Cluster, and gives the namespace.
	Owner sim.Ref
	Name  string
	// Subdomain is the Service under which the pod has a name of its own.
	Subdomain string
	Labels    sim.Object
	// Spec is a Kubernetes PodSpec with at least one container.
	Spec sim.Object
	// Secrets has the value of each variable with a secretKeyRef, as it was when
	// the pod started.
	Secrets map[string]string
	// Volumes has the UID of the claim made from each volumeClaimTemplate.
	Volumes map[string]string
	Ready   bool
	// Server is where a Cluster's real PostgreSQL listens, if it has one.
	Server sim.Endpoint
}

// Container returns the pod's first container.
func (p Pod) Container() sim.Object { return objects(p.Spec, "containers")[0] }

// A Runtime runs the pods of StatefulSets. Its methods are called with the
// simulator locked, and must not block.
type Runtime interface {
	// Start runs a pod, once any earlier one of the same name has ended.
	Start(p Pod)
	// Ready reports whether the pod runs and passes its readiness probe.
	Ready(p Pod) bool
	Stop(p Pod)
	// Run runs a Job's container to its end.
	Run(t sim.Try) sim.Job
}

// SetRuntime makes pods run for real. Call it before the first reconcile.
func (s *Simulator) SetRuntime(runtime Runtime) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runtime = runtime
}

// Pods returns the pods in a namespace.
func (s *Simulator) Pods(namespace string) []Pod {
	s.mu.Lock()
	defer s.mu.Unlock()
	var out []Pod
	for _, t := range s.order {
		if t.ref.Namespace != namespace {
			continue
		}
		for _, p := range t.pods {
			out = append(out, p.Pod)
		}
		if t.resource != nil && t.resource.Type == TypeDatabase {
			container := sim.Object{"ports": []any{sim.Object{"name": "postgresql", "containerPort": postgresPort}}}
			instance := Pod{
				Owner: t.ref, Name: t.ref.Name + "-1", Labels: t.primaryLabels(), Spec: sim.Object{"containers": []any{container}},
				Ready: t.serving(), Server: t.resource.Endpoint,
			}
			// One stands for all the standbys, and leads to the primary's server.
			if out = append(out, instance); t.instances > 1 {
				instance.Name, instance.Labels = t.ref.Name+"-2", t.standbyLabels()
				out = append(out, instance)
			}
		}
	}
	return out
}

type pod struct {
	Pod
	ordinal     int
	revision    string
	annotations sim.Object
	// blocker is the fault that keeps this pod from starting.
	blocker sim.Fault
	started bool
	// passwords are those that its server accepts, newest last.
	passwords []string
	// goneAt is set once the pod is being scaled away.
	readyAt, goneAt time.Time
}

func (r *run) podName(ordinal int) string { return fmt.Sprintf("%s-%d", r.ref.Name, ordinal) }

func (r *run) newPod(ordinal int) *pod {
	name, template := r.podName(ordinal), sim.Map(r.spec(), "template")
	p := &pod{ordinal: ordinal, revision: r.update, annotations: sim.Map(template, "metadata", "annotations"), blocker: sim.FailCreate, Pod: Pod{
		Owner: r.ref, Name: name, Subdomain: sim.Str(r.spec(), "serviceName"), Spec: sim.Map(template, "spec"),
		Labels: sim.Merge(sim.Map(template, "metadata", "labels"), sim.Object{
			"statefulset.kubernetes.io/pod-name": name, "apps.kubernetes.io/pod-index": strconv.Itoa(ordinal), "controller-revision-hash": r.update,
		}),
	}}
	if r.established {
		p.blocker = sim.FailUpdate
	}
	return p
}

func (s *Simulator) stopPod(p *pod) {
	if p.started && s.runtime != nil {
		s.runtime.Stop(p.Pod)
	}
	p.started, p.Ready = false, false
}

// tend does a kubelet's work for one pod.
func (r *run) tend(p *pod) error {
	if !p.goneAt.IsZero() && p.ordinal >= r.wantedPods() {
		return nil
	}
	p.goneAt = time.Time{}
	volumes, err := r.ensurePodVolumes(p.ordinal)
	if err != nil {
		return err
	}
	if !maps.Equal(volumes, p.Volumes) {
		r.stopPod(p)
		p.Volumes = volumes
	}
	if !p.started {
		if err := r.startPod(p); err != nil || !p.started {
			return err
		}
	}
	p.Ready = r.reached(p.readyAt) && (r.runtime == nil || r.runtime.Ready(p.Pod))
	return nil
}

// startPod starts a pod unless a fault or a missing Secret holds it back.
func (r *run) startPod(p *pod) error {
	if _, on := r.fault(p.blocker); on {
		return nil
	}
	secrets, first := map[string]string{}, ""
	for _, variable := range objects(p.Container(), "env") {
		link := sim.Map(variable, "valueFrom", "secretKeyRef")
		if link == nil {
			continue
		}
		secret, err := r.lookUp(r.sibling("Secret", sim.Str(link, "name")))
		if err != nil {
			return err
		}
		if key := sim.Str(link, "key"); sim.At(secret, "data", key) != nil {
			secrets[sim.Str(variable, "name")], first = sim.SecretValue(secret, key), cmp.Or(first, sim.SecretValue(secret, key))
		} else if !sim.Bool(link, "optional") {
			r.result.Retry = true
			return nil
		}
	}
	older := cmp.Or(secrets["OLDER_PASSWORD"], first)
	p.passwords = slices.DeleteFunc(slices.Compact([]string{older, secrets["NEWER_PASSWORD"]}), func(password string) bool { return password == "" })
	p.Secrets, p.started, p.readyAt = secrets, true, r.now.Add(r.delay)
	if r.runtime != nil {
		r.runtime.Start(p.Pod)
	}
	return nil
}

func (r *run) claimName(template sim.Object, ordinal int) string {
	return sim.Str(template, "metadata", "name") + "-" + r.podName(ordinal)
}

func (r *run) ensurePodVolumes(ordinal int) (map[string]string, error) {
	volumes := map[string]string{}
	for _, template := range objects(r.spec(), "volumeClaimTemplates") {
		claim, err := r.ensure(r.sibling(claimKind, r.claimName(template, ordinal)), func() sim.Object {
			return sim.Object{"spec": template["spec"], "metadata": sim.Object{
				"labels":          sim.Merge(sim.Map(template, "metadata", "labels"), sim.Map(r.spec(), "selector", "matchLabels")),
				"annotations":     sim.At(template, "metadata", "annotations"),
				"ownerReferences": r.claimOwners(nil),
			}}
		})
		if err == nil {
			claim, err = r.amend(claim, sim.Object{"metadata": sim.Object{"ownerReferences": r.claimOwners(claim)}})
		}
		if err == nil {
			_, err = r.provision(claim)
		}
		if err != nil {
			return nil, err
		}
		volumes[sim.Str(template, "metadata", "name")] = sim.Str(claim, "metadata", "uid")
	}
	return volumes, nil
}

// claimOwners returns the owners that the retention policy gives a claim, or nil.
func (r *run) claimOwners(claim sim.Object) any {
	owners := slices.DeleteFunc(slices.Clone(sim.List(claim, "metadata", "ownerReferences")), func(item any) bool {
		owner, _ := item.(sim.Object)
		return owner["uid"] == r.uid
	})
	if sim.Str(r.spec(), "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete" {
		owners = append(owners, r.owners()...)
	}
	if len(owners) == 0 {
		return nil
	}
	return owners
}

func (r *run) deletePodVolumes(ordinal int) error {
	for _, template := range objects(r.spec(), "volumeClaimTemplates") {
		if err := r.deleteClaim(r.claimName(template, ordinal)); err != nil {
			return err
		}
	}
	return nil
}
