// Package onprem simulates what runs an on-premises environment: the
// CloudNativePG operator, the StatefulSet controller, the kubelet and a volume
// provisioner. Like package sim it is a model for tests and the sandbox:
// deterministic, with time passed in and no I/O but through a store.
package onprem

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// The types of resource that Each visits.
const (
	// TypeDatabase has the fields memory, version, storageGiB and instances, and
	// where they apply parameters, extensions and neverFailsOver.
	TypeDatabase = "cnpg.Cluster"
	// TypeCache has the fields memory, image, nodes and eviction.
	TypeCache = "apps.StatefulSet"
)

// The simulated kinds, as references without a name.
var (
	Clusters         = sim.Ref{APIVersion: "postgresql.cnpg.io/v1", Kind: "Cluster"}
	Databases        = sim.Ref{APIVersion: "postgresql.cnpg.io/v1", Kind: "Database"}
	ScheduledBackups = sim.Ref{APIVersion: "postgresql.cnpg.io/v1", Kind: "ScheduledBackup"}
	Backups          = sim.Ref{APIVersion: "postgresql.cnpg.io/v1", Kind: "Backup"}
	Roles            = sim.Ref{APIVersion: "postgresql.cnpg.io/v1", Kind: "DatabaseRole"}
	StatefulSets     = sim.Ref{APIVersion: "apps/v1", Kind: "StatefulSet"}
)

// Dependents are the kinds whose spec names a Cluster.
var Dependents = []sim.Ref{Databases, ScheduledBackups, Backups, Roles}

// A Deleter is a sim.Store that can delete, as *sim.Memory can. Removing a
// volume needs one.
type Deleter interface {
	Delete(ref sim.Ref) error
}

// A Simulator is the controllers of one Kubernetes cluster. It is safe for
// concurrent use.
type Simulator struct {
	delay   time.Duration
	servers sim.Servers

	mu       sync.Mutex
	random   *rand.Rand
	runtime  Runtime
	caPEM    string
	trackers map[sim.Ref]*tracker
	// order has the trackers oldest first, which keeps every walk repeatable.
	order    []*tracker
	faults   map[sim.Target]map[sim.Fault]string
	refusals []sim.Refusal
	stepped  *sim.Memory
	jobs     sim.Jobs
	// saved has what outlives a Cluster, by namespace and name.
	saved map[[2]string]*backup
}

// A tracker is what is known of one object, for as long as its UID lives.
type tracker struct {
	ref sim.Ref
	uid string
	// accepted is the newest version that admission would have let in, and
	// judged the newest generation that it saw.
	accepted sim.Object
	judged   int64
	// resource is nil until there is data, and once that is lost.
	resource *sim.Resource
	// wipe means that the volumes are to be deleted.
	wipe bool
	// expansions has the time at which each growing volume is done.
	expansions map[string]time.Time
	// creations has the real server's work on each extension.
	creations map[string]sim.Job
	refused   string
	// work is that of a Backup or a DatabaseRole, for the generation workFor.
	work    sim.Job
	workFor int64

	database
	statefulSet
}

// New returns a simulator. Options.MaintenanceAfter means nothing to it, and
// Options.Servers backs only the databases: see SetRuntime.
func New(o sim.Options) *Simulator {
	if o.Random == nil {
		o.Random = rand.NewPCG(3, 4)
	}
	s := &Simulator{
		delay:    cmp.Or(o.Delay, 2*time.Second),
		servers:  o.Servers,
		random:   rand.New(o.Random), //nolint:gosec // Tests need repeatable values; the sandbox passes a strong source.
		caPEM:    placeholder("CERTIFICATE"),
		trackers: map[sim.Ref]*tracker{},
		faults:   map[sim.Target]map[sim.Fault]string{},
		saved:    map[[2]string]*backup{},
	}
	s.jobs = sim.Jobs{Delay: s.delay, OnPrem: true, Fails: s.failsJob, Start: s.startTry}
	return s
}

// SetCACertificate sets the ca.crt of the clusters to come, which is otherwise
// a placeholder.
func (s *Simulator) SetCACertificate(pem string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.caPEM = pem
}

// NewStore returns an empty store: these controllers need no configuration.
func (s *Simulator) NewStore() *sim.Memory { return sim.NewMemory() }

// Manages reports whether ref is of a simulated kind.
func (s *Simulator) Manages(ref sim.Ref) bool {
	kind := kindOf(ref)
	return kind == Clusters || kind == StatefulSets || kind == sim.JobKind || slices.Contains(Dependents, kind)
}

func kindOf(ref sim.Ref) sim.Ref { return sim.Ref{APIVersion: ref.APIVersion, Kind: ref.Kind} }

// Each visits the resources of a type, oldest object first, with the simulator
// locked. The visitor may append to History, and must keep nothing.
func (s *Simulator) Each(typ string, visit func(*sim.Resource)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.order {
		if t.resource != nil && t.resource.Type == typ {
			visit(t.resource)
		}
	}
}

// Refusals returns every refusal so far, oldest first.
func (s *Simulator) Refusals() []sim.Refusal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

// Step reconciles every object of a simulated kind once. It returns the
// shortest wait that any of them asked for, or zero.
func (s *Simulator) Step(store *sim.Memory, now time.Time) (time.Duration, error) {
	store.SetTime(now)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stepped = store
	refs := slices.DeleteFunc(store.Refs(), func(ref sim.Ref) bool { return !s.Manages(ref) })
	for _, t := range slices.Clone(s.order) {
		if !slices.Contains(refs, t.ref) {
			s.forget(t)
		}
	}
	var soonest sim.Result
	for _, ref := range refs {
		var result sim.Result
		var err error
		if sim.IsJob(ref) {
			result, err = s.jobs.Step(store, ref, now)
		} else {
			result, err = s.reconcile(store, ref, now)
		}
		if err != nil {
			return 0, err
		}
		wakeAfter(&soonest, result.After)
	}
	return soonest.After, nil
}

// Settle steps, letting time pass, until nothing changes any more, and returns
// the time then.
func (s *Simulator) Settle(store *sim.Memory, now time.Time) (time.Time, error) {
	const limit = 200
	for range limit {
		writes := store.Writes()
		wait, err := s.Step(store, now)
		if err != nil || (wait == 0 && store.Writes() == writes) {
			return now, err
		}
		now = now.Add(wait)
	}
	return now, fmt.Errorf("cannot settle within %d steps", limit)
}

// Reconcile takes one object one step towards its spec. The error is the
// store's, and sim.ErrConflict only asks for another try.
func (s *Simulator) Reconcile(store sim.Store, ref sim.Ref, now time.Time) (sim.Result, error) {
	if !s.Manages(ref) {
		return sim.Result{}, fmt.Errorf("cannot reconcile %s: its kind is not simulated", ref)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reconcile(store, ref, now)
}

func (s *Simulator) reconcile(store sim.Store, ref sim.Ref, now time.Time) (sim.Result, error) {
	if sim.IsJob(ref) {
		return s.jobs.Reconcile(store, ref, now)
	}
	obj, err := store.Get(ref)
	if err != nil && !errors.Is(err, sim.ErrNotFound) {
		return sim.Result{}, err
	}
	uid, t := sim.Str(obj, "metadata", "uid"), s.trackers[ref]
	if t != nil && (obj == nil || t.uid != uid) {
		s.forget(t)
		t = nil
	}
	if obj == nil {
		return sim.Result{}, nil
	}
	if t == nil {
		t = &tracker{ref: ref, uid: uid, judged: -1, expansions: map[string]time.Time{}, creations: map[string]sim.Job{}}
		s.trackers[ref], s.order = t, append(s.order, t)
	}
	r := &run{Simulator: s, tracker: t, store: store, obj: obj, now: now}
	err = r.do()
	return r.result, err
}

func (s *Simulator) forget(t *tracker) {
	s.destroy(t)
	delete(s.trackers, t.ref)
	s.order = slices.DeleteFunc(s.order, func(other *tracker) bool { return other == t })
}

// destroy ends whatever runs for an object, and with it the data.
func (s *Simulator) destroy(t *tracker) {
	s.keepArchive(t)
	if t.resource != nil && t.resource.ServerID != "" {
		s.servers.Remove(t.resource.ServerID)
	}
	for _, p := range t.pods {
		s.stopPod(p)
	}
	t.resource, t.pods, t.wipe = nil, nil, true
}

func wakeAfter(result *sim.Result, wait time.Duration) {
	if wait > 0 && (result.After == 0 || wait < result.After) {
		result.After = wait
	}
}
