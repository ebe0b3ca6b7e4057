package sim

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"
)

// FieldManager is the manager of the fields that the provider writes.
const FieldManager = "sim.acme.io/provider"

// Memory is a Store that behaves like a small API server, with finalizers,
// garbage collection and server-side apply. It validates no schema.
type Memory struct {
	mu          sync.Mutex
	entries     map[Ref]*entry
	terminating map[string]bool
	defaults    func(Object) Object
	now         time.Time
	writes      int
}

type entry struct {
	obj Object
	// owned has, for each manager, the fields it owns with their values.
	owned map[string]Object
}

// NewMemory returns an empty store that applies no defaults.
// Simulator.NewStore returns one that is ready for managed resources.
func NewMemory() *Memory {
	return &Memory{
		entries:     map[Ref]*entry{},
		terminating: map[string]bool{},
		defaults:    func(obj Object) Object { return obj },
		now:         time.Unix(0, 0),
	}
}

// SetTime sets the time stamped on objects created and deleted from here on.
func (m *Memory) SetTime(now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now = now
}

// Writes counts the writes that changed something.
func (m *Memory) Writes() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.writes
}

// Get implements Store.
func (m *Memory) Get(ref Ref) (Object, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.entries[ref]; e != nil {
		return e.obj, nil
	}
	return nil, notFoundError(ref)
}

// List implements Store.
func (m *Memory) List(apiVersion, kind, namespace string) ([]Object, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var out []Object
	for _, ref := range m.refs(func(r Ref, _ Object) bool {
		return r.Kind == kind && r.APIVersion == apiVersion && (namespace == "" || r.Namespace == namespace)
	}) {
		out = append(out, m.entries[ref].obj)
	}
	return out, nil
}

// Refs returns the names of all objects, sorted.
func (m *Memory) Refs() []Ref {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.refs(func(Ref, Object) bool { return true })
}

// Create implements Store.
func (m *Memory) Create(obj Object) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	ref := RefOf(obj)
	if m.entries[ref] != nil {
		return fmt.Errorf("%s already exists: %w", ref, ErrConflict)
	}
	_, err := m.create(ref, FieldManager, configuration(obj))
	return err
}

// Apply is a forced server-side apply: it creates or updates obj, and removes
// the fields that only this manager owned and now omits. Lists are replaced
// whole and status is ignored.
func (m *Memory) Apply(manager string, obj Object) (Object, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	ref, config := RefOf(obj), configuration(obj)
	e := m.entries[ref]
	if uid := Str(obj, "spec", "selector", "matchLabels", "batch.kubernetes.io/controller-uid"); IsJob(ref) && uid != "" && (e == nil || uid != Str(e.obj, "metadata", "uid")) {
		return nil, fmt.Errorf("%s is invalid: spec.selector: `selector` not auto-generated", ref)
	}
	if e == nil {
		return m.create(ref, manager, config)
	}
	if Equal(config, e.owned[manager]) {
		return e.obj, nil
	}
	var others []Object
	for name, fields := range e.owned {
		if name != manager {
			others = append(others, fields)
		}
	}
	next := Merge(prune(e.obj, e.owned[manager], append(others, config)), config)
	return m.update(ref, e, next, manager, config)
}

// Patch implements Store.
func (m *Memory) Patch(obj, patch Object) (Object, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e, err := m.current(obj)
	if err != nil {
		return nil, err
	}
	return m.update(RefOf(obj), e, Merge(e.obj, patch), FieldManager, Merge(e.owned[FieldManager], patch))
}

// SetStatus implements Store.
func (m *Memory) SetStatus(obj, status Object) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	e, err := m.current(obj)
	if err != nil || Equal(Map(e.obj, "status"), status) {
		return err
	}
	next := maps.Clone(e.obj)
	next["status"] = Clone(status)
	m.save(e, next, Object{})
	return nil
}

// Delete removes an object once it has no finalizers, and then the objects it
// owns, as background deletion does.
func (m *Memory) Delete(ref Ref) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries[ref] == nil {
		return notFoundError(ref)
	}
	m.delete(ref)
	return nil
}

// DeleteOwnedBy collects the dependents of an owner that is kept elsewhere.
func (m *Memory) DeleteOwnedBy(uid string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.collect(uid)
}

// DeleteNamespace deletes everything in a namespace, which refuses new objects
// until it is empty.
func (m *Memory) DeleteNamespace(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, ref := range m.inNamespace(name) {
		m.delete(ref)
	}
	m.terminating[name] = len(m.inNamespace(name)) > 0
}

func (m *Memory) inNamespace(name string) []Ref {
	return m.refs(func(r Ref, _ Object) bool { return r.Namespace == name })
}

func (m *Memory) refs(keep func(Ref, Object) bool) []Ref {
	var out []Ref
	for ref, e := range m.entries {
		if keep(ref, e.obj) {
			out = append(out, ref)
		}
	}
	slices.SortFunc(out, compareRefs)
	return out
}

func (m *Memory) current(obj Object) (*entry, error) {
	ref := RefOf(obj)
	e := m.entries[ref]
	if e == nil {
		return nil, notFoundError(ref)
	}
	if v := Str(obj, "metadata", "resourceVersion"); v != "" && v != Str(e.obj, "metadata", "resourceVersion") {
		return nil, fmt.Errorf("cannot write %s: %w", ref, ErrConflict)
	}
	return e, nil
}

func (m *Memory) create(ref Ref, manager string, config Object) (Object, error) {
	if ref.APIVersion == "" || ref.Kind == "" || ref.Name == "" {
		return nil, fmt.Errorf("cannot create %q: apiVersion, kind and metadata.name are required", ref)
	}
	if m.terminating[ref.Namespace] {
		return nil, fmt.Errorf("%s is forbidden: unable to create new content in namespace %s because it is being terminated", ref, ref.Namespace)
	}
	e := &entry{owned: map[string]Object{manager: config}}
	m.entries[ref] = e
	m.save(e, m.defaults(config), Object{
		"uid":               fmt.Sprintf("%08x-0000-4000-8000-000000000000", m.writes+1),
		"creationTimestamp": timestamp(m.now),
		"generation":        1,
	})
	return e.obj, nil
}

func (m *Memory) update(ref Ref, e *entry, next Object, manager string, owned Object) (Object, error) {
	next = m.defaults(next)
	if Bool(e.obj, "immutable") && (!Bool(next, "immutable") || !Equal(next["data"], e.obj["data"])) {
		return nil, fmt.Errorf("%s is invalid: data: Forbidden: field is immutable when `immutable` is set", ref)
	}
	for name, fields := range e.owned {
		if name != manager {
			e.owned[name] = unchanged(fields, next)
		}
	}
	e.owned[manager] = owned
	if Equal(next, e.obj) {
		return e.obj, nil
	}
	meta := Object{}
	if !Equal(next["spec"], e.obj["spec"]) {
		meta["generation"] = Int(e.obj, "metadata", "generation") + 1
	}
	m.save(e, next, meta)
	if isDeleting(e.obj) {
		m.delete(ref)
	}
	return e.obj, nil
}

func (m *Memory) save(e *entry, obj, meta Object) {
	m.writes++
	meta["resourceVersion"] = strconv.Itoa(m.writes)
	e.obj = Merge(obj, Object{"metadata": meta})
}

func (m *Memory) delete(ref Ref) {
	switch e := m.entries[ref]; {
	case e == nil:
	case len(List(e.obj, "metadata", "finalizers")) == 0:
		m.writes++
		delete(m.entries, ref)
		m.collect(Str(e.obj, "metadata", "uid"))
		if m.terminating[ref.Namespace] && len(m.inNamespace(ref.Namespace)) == 0 {
			delete(m.terminating, ref.Namespace)
		}
	case !isDeleting(e.obj):
		m.save(e, e.obj, Object{"deletionTimestamp": timestamp(m.now), "generation": Int(e.obj, "metadata", "generation") + 1})
	}
}

// collect deletes the dependents of uid, or only unlinks those with another owner.
func (m *Memory) collect(uid string) {
	gone := func(item any) bool {
		owner, _ := item.(Object)
		return owner["uid"] == uid
	}
	for _, ref := range m.refs(func(_ Ref, obj Object) bool {
		return slices.ContainsFunc(List(obj, "metadata", "ownerReferences"), gone)
	}) {
		e := m.entries[ref]
		if e == nil {
			continue
		}
		if left := slices.DeleteFunc(slices.Clone(List(e.obj, "metadata", "ownerReferences")), gone); len(left) > 0 {
			m.save(e, e.obj, Object{"ownerReferences": left})
			continue
		}
		m.delete(ref)
	}
}

type notFoundError Ref

func (e notFoundError) Error() string { return fmt.Sprintf("%s %q not found", e.Kind, e.Name) }
func (notFoundError) Unwrap() error   { return ErrNotFound }

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
