package onprem

import (
	"errors"
	"fmt"
	"time"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// A run is one reconcile of one object, with the simulator locked.
type run struct {
	*Simulator
	*tracker
	store  sim.Store
	obj    sim.Object
	now    time.Time
	result sim.Result
}

func (r *run) do() error {
	if err := r.holdDeletion(); err != nil || terminating(r.obj) {
		return err
	}
	if err := r.fireAnnotatedEvents(); err != nil {
		return err
	}
	validate, reconcile := validateStatefulSet, r.reconcileStatefulSet
	switch kindOf(r.ref) {
	case Clusters:
		validate, reconcile = r.validateCluster, r.reconcileCluster
	case Databases:
		validate, reconcile = validateDatabase, r.reconcileDatabase
	case Backups:
		validate, reconcile = validateScheduledBackup, r.reconcileBackup
	case Roles:
		validate, reconcile = validateRole, r.reconcileRole
	case ScheduledBackups:
		validate, reconcile = validateScheduledBackup, r.reconcileScheduledBackup
	}
	if r.admit(validate); r.accepted == nil {
		return nil
	}
	return reconcile()
}

// admit stands in for admission. The store has already taken the write, so a
// refused spec is logged and then ignored.
func (r *run) admit(validate func(old, obj sim.Object) error) {
	generation := sim.Int(r.obj, "metadata", "generation")
	if generation == r.judged {
		return
	}
	r.judged = generation
	if err := validate(r.accepted, r.obj); err != nil {
		r.refuse(err, false)
		return
	}
	r.accepted, r.refused = r.obj, ""
}

func (r *run) spec() sim.Object { return sim.Map(r.accepted, "spec") }

func (r *run) refuse(err error, transient bool) {
	r.result.Retry = r.result.Retry || transient
	if r.refused == err.Error() {
		return
	}
	r.refused = err.Error()
	operation := "update"
	if r.resource == nil {
		operation = "create"
	}
	r.refusals = append(r.refusals, sim.Refusal{Ref: r.ref, Operation: operation, Message: r.refused, Transient: transient, Time: r.now})
}

// cluster returns the Cluster that the spec names, if that is serving.
func (r *run) cluster() *tracker {
	return r.servingCluster(r.ref.Namespace, sim.Str(r.spec(), "cluster", "name"))
}

func (s *Simulator) servingCluster(namespace, name string) *tracker {
	ref := Clusters
	ref.Namespace, ref.Name = namespace, name
	if t := s.trackers[ref]; t != nil && t.serving() {
		return t
	}
	return nil
}

// once starts work for the spec's generation, and returns its outcome, or nil until then.
func (r *run) once(start func() sim.Job) *sim.Outcome {
	if generation := sim.Int(r.accepted, "metadata", "generation"); r.workFor != generation {
		r.workFor, r.work = generation, start()
	}
	outcome := r.work()
	if outcome == nil {
		wakeAfter(&r.result, serverPoll)
	}
	return outcome
}

// stale reports whether err only means that another try is needed.
func stale(err error) bool { return errors.Is(err, sim.ErrConflict) || errors.Is(err, sim.ErrNotFound) }

// reached reports whether a moment has come, and otherwise asks to be woken then.
func (r *run) reached(moment time.Time) bool {
	wakeAfter(&r.result, moment.Sub(r.now))
	return !r.now.Before(moment)
}

// report writes the object's status if it changed.
func (r *run) report(status sim.Object) error {
	if _, blank := r.fault(sim.BlankStatus); blank {
		status = sim.Object{}
		// The API server always fills this in.
		if kindOf(r.ref) == StatefulSets {
			status["replicas"], status["availableReplicas"] = 0, 0
		}
	}
	return r.setStatus(r.obj, status)
}

func (r *run) setStatus(obj, status sim.Object) error {
	if sim.Equal(sim.Map(obj, "status"), status) {
		return nil
	}
	return r.store.SetStatus(obj, status)
}

// sibling names a core object in the same namespace.
func (r *run) sibling(kind, name string) sim.Ref {
	return sim.Ref{APIVersion: "v1", Kind: kind, Namespace: r.ref.Namespace, Name: name}
}

// lookUp returns nil for an object that does not exist.
func (r *run) lookUp(ref sim.Ref) (sim.Object, error) {
	obj, err := r.store.Get(ref)
	if err != nil && !errors.Is(err, sim.ErrNotFound) {
		return nil, err
	}
	return obj, nil
}

// ensure returns an object, which it first creates from content if need be.
func (r *run) ensure(ref sim.Ref, content func() sim.Object) (sim.Object, error) {
	obj, err := r.lookUp(ref)
	if err != nil {
		return nil, err
	}
	if obj == nil {
		identity := sim.Object{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": sim.Object{"name": ref.Name, "namespace": ref.Namespace}}
		if err := r.store.Create(sim.Merge(content(), identity)); err != nil {
			return nil, fmt.Errorf("cannot create %s: %w", ref, err)
		}
		return r.store.Get(ref)
	}
	if terminating(obj) {
		return nil, fmt.Errorf("cannot use %s: it is being deleted", ref)
	}
	if owner := controllerOf(obj); owner != "" && owner != r.uid && ref.Kind != "Secret" {
		return nil, fmt.Errorf("cannot use %s: it belongs to another object", ref)
	}
	return obj, nil
}

// amend patches obj unless it already has what the patch would set.
func (r *run) amend(obj, patch sim.Object) (sim.Object, error) {
	if sim.Equal(sim.Merge(obj, patch), obj) {
		return obj, nil
	}
	next, err := r.store.Patch(obj, patch)
	if err != nil {
		return nil, fmt.Errorf("cannot update %s: %w", sim.RefOf(obj), err)
	}
	return next, nil
}

// owners returns the ownerReferences of an object that this one controls.
func (r *run) owners() []any {
	return []any{sim.Object{"apiVersion": r.ref.APIVersion, "kind": r.ref.Kind, "name": r.ref.Name, "uid": r.uid, "controller": true}}
}

func controllerOf(obj sim.Object) string {
	for _, owner := range objects(obj, "metadata", "ownerReferences") {
		if owner["controller"] == true {
			return sim.Str(owner, "uid")
		}
	}
	return ""
}

func terminating(obj sim.Object) bool { return sim.Str(obj, "metadata", "deletionTimestamp") != "" }

// objects returns the objects in the list at path.
func objects(obj sim.Object, path ...string) []sim.Object {
	var out []sim.Object
	for _, item := range sim.List(obj, path...) {
		if o, ok := item.(sim.Object); ok {
			out = append(out, o)
		}
	}
	return out
}

// named returns the entry with a name from the list at path, or nil.
func named(name string, obj sim.Object, path ...string) sim.Object {
	for _, o := range objects(obj, path...) {
		if o["name"] == name {
			return o
		}
	}
	return nil
}

// omitEmpty drops what the API's Go types leave out of their JSON.
func omitEmpty(obj sim.Object) sim.Object {
	for key, v := range obj {
		if list, isList := v.([]any); (isList && len(list) == 0) || v == "" || sim.Equal(v, 0) {
			delete(obj, key)
		}
	}
	return obj
}

func (r *run) timestamp() string { return r.now.UTC().Format(time.RFC3339) }
