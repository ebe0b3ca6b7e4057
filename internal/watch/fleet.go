package watch

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
)

// A Fleet joins environments with their composed resources, and publishes the result on its
// Hub. Run feeds it.
type Fleet struct {
	*Hub
	log *slog.Logger
	// onReady is told of each environment that becomes usable for the first time.
	onReady func(*Environment)
	// OnDeleted, if set before Run, is told of each environment whose deletion is first seen. It must not block.
	OnDeleted func(*kube.Environment)

	mu sync.Mutex
	// synced is true once every informer has had its first list.
	synced       bool
	connected    bool
	wasConnected bool
	environments map[restapi.Key]*Environment
	composed     map[restapi.Key]map[string]environment.Part
	owners       map[string]restapi.Key
	// borrowers counts those that use each environment's database.
	borrowers  map[restapi.Key]int
	teams      map[string]string
	guardrails map[string]kube.Guardrails
}

// NewFleet returns an empty fleet that is not yet live.
func NewFleet(log *slog.Logger, onReady func(*Environment)) *Fleet {
	return &Fleet{
		Hub: NewHub(), log: log, onReady: onReady,
		environments: map[restapi.Key]*Environment{}, composed: map[restapi.Key]map[string]environment.Part{}, owners: map[string]restapi.Key{},
		borrowers: map[restapi.Key]int{}, teams: map[string]string{}, guardrails: map[string]kube.Guardrails{},
	}
}

// Teams returns the team of each namespace that is labelled with one.
func (f *Fleet) Teams() map[string]string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.teams)
}

// Guardrails returns those of a team's namespace.
func (f *Fleet) Guardrails(namespace string) kube.Guardrails {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.guardrails[namespace]
}

// Budgets returns the budget of each namespace in a view that has one.
func (f *Fleet) Budgets(view View) map[string]string {
	f.mu.Lock()
	defer f.mu.Unlock()
	budgets := map[string]string{}
	for namespace, g := range f.guardrails {
		if g.Budget != "" && view.Has(namespace) {
			budgets[namespace] = g.Budget
		}
	}
	return budgets
}

// Namespaces returns those that have a team or an environment.
func (f *Fleet) Namespaces() []string {
	all := slices.AppendSeq(f.occupied(), maps.Keys(f.Teams()))
	slices.Sort(all)
	return slices.Compact(all)
}

// Deleting returns what is left of an environment that the cluster no longer
// has, or nil once its last resource is gone.
func (f *Fleet) Deleting(key restapi.Key) *Environment {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.remains(key)
}

func (f *Fleet) remains(key restapi.Key) *Environment {
	last, left := f.Get(key), slices.Collect(maps.Values(f.composed[key]))
	// The resources of an environment never seen may be those of one with no claim.
	begun := last != nil || slices.ContainsFunc(left, environment.Part.Leaving)
	if len(left) == 0 || !begun {
		return nil
	}
	return deleting(last, left)
}

// Postpone records when an overdue environment will be deleted.
func (f *Fleet) Postpone(overdue *Environment, until time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if e := f.environments[overdue.Key]; e.SharesExpiry(&overdue.Environment) {
		postponed := *e
		postponed.DeletesAt, f.environments[e.Key] = until, &postponed
		f.refresh(e.Key)
	}
}

// setEnvironment returns what it replaces.
func (f *Fleet) setEnvironment(key restapi.Key, e *Environment) (before *Environment) {
	f.mu.Lock()
	defer f.mu.Unlock()
	before = f.environments[key]
	f.countBorrower(e, 1)
	f.countBorrower(before, -1)
	if e == nil {
		delete(f.environments, key)
	} else {
		if before.SharesExpiry(&e.Environment) {
			e.DeletesAt = before.DeletesAt
		}
		f.environments[key] = e
	}
	if e != nil && before != nil && before.UID == e.UID && e.Phase == v1alpha1.PhaseReady && !before.Phase.WasUsable() {
		f.onReady(e)
	}
	f.refresh(key)
	return before
}

func (f *Fleet) countBorrower(e *Environment, change int) {
	if e == nil {
		return
	}
	for _, name := range environment.Lenders(&e.Environment) {
		lender := restapi.Key{Namespace: e.Namespace, Name: name}
		if f.borrowers[lender] += change; f.borrowers[lender] == 0 {
			delete(f.borrowers, lender)
		}
		f.refresh(lender)
	}
}

func (f *Fleet) setComposed(src kube.Source, o metav1.Object, exists bool, obstacle managed.Obstacle) {
	f.mu.Lock()
	defer f.mu.Unlock()
	id := src.Resource + "/" + o.GetNamespace() + "/" + o.GetName()
	owner, known := f.owners[id]
	if known {
		delete(f.owners, id)
		if delete(f.composed[owner], id); len(f.composed[owner]) == 0 {
			delete(f.composed, owner)
		}
	}
	if p, counts := environment.PartFrom(src.Kind, o, obstacle); exists && counts {
		if f.composed[p.Of] == nil {
			f.composed[p.Of] = map[string]environment.Part{}
		}
		f.composed[p.Of][id], f.owners[id] = p, p.Of
		f.refreshIfDeleting(p.Of)
	}
	if known {
		f.refreshIfDeleting(owner)
	}
}

func (f *Fleet) setTeam(namespace metav1.Object, exists bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	name := namespace.GetName()
	delete(f.teams, name)
	delete(f.guardrails, name)
	if exists {
		f.teams[name], f.guardrails[name] = kube.TeamOf(namespace), kube.GuardrailsOf(namespace)
	}
}

func (f *Fleet) setSynced() { f.changeState(func() { f.synced = true }) }

func (f *Fleet) setConnected(connected bool) {
	f.changeState(func() {
		if !connected {
			f.log.Warn("Lost the watch on the cluster")
		} else if f.wasConnected {
			f.log.Info("Watching the cluster again")
		}
		f.connected, f.wasConnected = connected, true
	})
}

func (f *Fleet) changeState(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	for key := range f.environments {
		f.refresh(key)
	}
	for key := range f.composed {
		f.refreshIfDeleting(key)
	}
	f.setLive(f.synced && f.connected)
}

func (f *Fleet) refreshIfDeleting(key restapi.Key) {
	if e := f.environments[key]; e == nil || e.Phase == v1alpha1.PhaseDeleting {
		f.refresh(key)
	}
}

func (f *Fleet) refresh(key restapi.Key) {
	switch e := f.environments[key]; {
	case !f.synced:
	case e != nil && e.Phase == v1alpha1.PhaseDeleting:
		f.Publish(key, deleting(e, slices.Collect(maps.Values(f.composed[key]))))
	case e != nil && f.borrowers[key] > 0 && !e.ExpiresAt.IsZero() && e.ExpiryHeld == "":
		held := *e
		held.ExpiryHeld, held.DeletesAt = environment.HoldForBorrower, time.Time{}
		f.Publish(key, &held)
	case e != nil:
		f.Publish(key, e)
	// While cut off, resources with no environment may be those of one not yet seen.
	case f.connected || f.Get(key) != nil:
		f.Publish(key, f.remains(key))
	}
}
