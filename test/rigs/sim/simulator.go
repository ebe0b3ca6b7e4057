// Package sim simulates a Crossplane provider built with upjet, and the cloud
// behind it. It is a model for tests and the sandbox: deterministic, with time
// passed in and no I/O but through a Store. The rules of each cloud plug in as
// Kinds; see packages aws, gcp and azure.
package sim

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// Options configure a Simulator.
type Options struct {
	// Delay is how long an operation takes. The default is 2s.
	Delay time.Duration
	// MaintenanceAfter opens a resource's maintenance window this long after a
	// change starts to wait for it. Zero leaves that to Trigger.
	MaintenanceAfter time.Duration
	// Random is the source of IDs and passwords. The default has a fixed seed.
	Random rand.Source
	// Servers, if set, backs each database and cache with a real server.
	Servers Servers
	// Connect, if set, gives each managed resource a Client. Of the Kinds, only
	// their schemas' names, passwords, tags and references are then used.
	Connect func(*Schema) Client
}

// A Simulator is a provider and its cloud. It is safe for concurrent use once
// its kinds are registered.
type Simulator struct {
	options Options
	kinds   []*registered
	byType  map[string]*registered
	byGVK   map[[2]string]*registered
	jobs    Jobs

	mu       sync.Mutex
	world    World
	trackers map[Ref]*tracker
	running  []*operation
	faults   map[faultKey]string
	refusals []Refusal
}

type registered struct {
	Kind
	schema Schema
	typ    string
}

// New returns a simulator with no kinds.
func New(o Options) *Simulator {
	o.Delay = cmp.Or(o.Delay, 2*time.Second)
	if o.Random == nil {
		o.Random = rand.NewPCG(1, 2)
	}
	s := &Simulator{
		options:  o,
		byType:   map[string]*registered{},
		byGVK:    map[[2]string]*registered{},
		trackers: map[Ref]*tracker{},
		faults:   map[faultKey]string{},
		world: World{
			Servers: o.Servers,
			random:  rand.New(o.Random), //nolint:gosec // Tests need repeatable values; the sandbox passes a strong source.
			byID:    map[resourceKey]*Resource{},
			byType:  map[string][]*Resource{},
		},
	}
	s.jobs = Jobs{Delay: o.Delay, Fails: s.failsJob, Start: s.startTry}
	return s
}

// Register adds kinds. Call it before anything else.
func (s *Simulator) Register(kinds ...Kind) {
	for _, kind := range kinds {
		k := &registered{Kind: kind, schema: kind.Schema()}
		k.typ = k.schema.Type()
		s.kinds = append(s.kinds, k)
		s.byType[k.typ] = k
		for _, namespaced := range k.schema.Scopes() {
			s.byGVK[[2]string{k.schema.APIVersion(namespaced), k.schema.Kind}] = k
		}
	}
}

// Schemas describes the registered kinds.
func (s *Simulator) Schemas() []Schema {
	out := make([]Schema, len(s.kinds))
	for i, k := range s.kinds {
		out[i] = k.schema
	}
	return out
}

// Manages reports whether ref is of a simulated kind.
func (s *Simulator) Manages(ref Ref) bool { return s.kindOf(ref) != nil }

func (s *Simulator) kindOf(ref Ref) *registered {
	return s.byGVK[[2]string{ref.APIVersion, ref.Kind}]
}

// Inspect calls f with the world locked. Nothing may be kept from it.
func (s *Simulator) Inspect(f func(w *World)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f(&s.world)
}

// DefaultConfigs returns the provider configs that managed resources use when
// they name none.
func (s *Simulator) DefaultConfigs() []Object {
	var out []Object
	seen := map[string]bool{}
	for _, k := range s.kinds {
		if seen[k.schema.Family] {
			continue
		}
		seen[k.schema.Family] = true
		for _, namespaced := range k.schema.Scopes() {
			out = append(out, Object{
				"apiVersion": k.schema.ConfigAPIVersion(namespaced),
				"kind":       defaultConfigKind(namespaced),
				"metadata":   Object{"name": "default"},
			})
		}
	}
	return out
}

// SpecDefaults returns what the providers' CRDs fill into a spec.
func SpecDefaults(namespaced bool) Object {
	if namespaced {
		return Object{"managementPolicies": []any{"*"}, "providerConfigRef": Object{"kind": defaultConfigKind(true), "name": "default"}}
	}
	return Object{"managementPolicies": []any{"*"}, "providerConfigRef": Object{"name": "default"}, "deletionPolicy": "Delete"}
}

// NewStore returns a store that has the default provider configs, and that
// gives managed resources their CRDs' defaults.
func (s *Simulator) NewStore() *Memory {
	m := NewMemory()
	m.defaults = func(obj Object) Object {
		ref := RefOf(obj)
		if !s.Manages(ref) {
			return obj
		}
		for name, v := range SpecDefaults(ref.Namespace != "") {
			if At(obj, "spec", name) == nil {
				obj = Merge(obj, nest(v, "spec", name))
			}
		}
		return obj
	}
	for _, config := range s.DefaultConfigs() {
		_ = m.Create(config) // A new store refuses nothing.
	}
	return m
}

// Step reconciles every managed resource and Job in the store once. It returns the
// shortest wait that any of them asked for, or zero.
func (s *Simulator) Step(store *Memory, now time.Time) (time.Duration, error) {
	store.SetTime(now)
	var wait time.Duration
	for _, ref := range store.Refs() {
		var result Result
		var err error
		switch {
		case IsJob(ref):
			result, err = s.jobs.Step(store, ref, now)
		case s.Manages(ref):
			result, err = s.Reconcile(store, ref, now)
		}
		if err != nil {
			return 0, err
		}
		if result.After > 0 && (wait == 0 || result.After < wait) {
			wait = result.After
		}
	}
	return wait, nil
}

// Settle steps, letting time pass, until nothing changes any more, and returns
// the time then. A resource that keeps failing in the same way is settled.
func (s *Simulator) Settle(store *Memory, now time.Time) (time.Time, error) {
	const limit = 200
	quiet := 0
	for range limit {
		before := store.Writes()
		wait, err := s.Step(store, now)
		if err != nil {
			return now, err
		}
		now = now.Add(wait)
		if wait > 0 || store.Writes() != before {
			quiet = 0
		} else if quiet++; quiet == 2 { // A refusal only shows on the step after it.
			return now, nil
		}
	}
	return now, fmt.Errorf("cannot settle: still changing after %d steps", limit)
}

// Restart makes the provider forget what it holds in memory. The cloud goes on
// with the operations it has accepted.
func (s *Simulator) Restart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.trackers)
}

// Bereaved returns, once, the managed resources whose cloud resources vanished
// with their parent. No Kubernetes object shows that they need reconciling.
func (s *Simulator) Bereaved() []Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.world.vanished) == 0 {
		return nil
	}
	var out []Ref
	for ref, t := range s.trackers {
		if slices.Contains(s.world.vanished, t.resource) {
			out = append(out, ref)
		}
	}
	s.world.vanished = nil
	slices.SortFunc(out, compareRefs)
	return out
}

// A Refusal is a request that the provider or the cloud turned down. Injected
// faults are not refusals.
type Refusal struct {
	Ref Ref
	// Operation is observe, create, update or delete.
	Operation string
	Message   string
	// Transient means that the same request may succeed later.
	Transient bool
	// Time is when it was first refused. Repeats are not logged.
	Time time.Time
}

// Refusals returns every refusal so far, oldest first.
func (s *Simulator) Refusals() []Refusal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

func (r *run) logRefusal(operation string, err error) {
	if r.tracker.refused == err.Error() {
		return
	}
	r.tracker.refused = err.Error()
	r.refusals = append(r.refusals, Refusal{r.ref, operation, err.Error(), errors.As(err, &transientError{}), r.now})
}
