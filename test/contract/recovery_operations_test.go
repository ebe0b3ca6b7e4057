package contract_test

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sim"
)

// The operations of a life. Each reports whether it applied.

func (l *life) write() bool {
	owner := l.ownerOf(l.shop)
	if owner == nil || owner.possible != nil {
		return false
	}
	l.plane.Step() // No two rows share a second.
	owner.rows = "row " + l.next()
	owner.Write(owner.rows)
	for label := range owner.snapshots {
		if !slices.ContainsFunc(owner.Status().Snapshots, func(s v1alpha1.Snapshot) bool { return s.Label == label && s.State == v1alpha1.SnapshotAvailable }) {
			owner.snapshots[label] = append(owner.snapshots[label], owner.rows)
		}
	}
	return true
}

func (l *life) rotate() bool {
	l.any().Annotate(v1alpha1.AnnotationRotate, l.next())
	return true
}

func (l *life) revoke() bool {
	h := l.any()
	if l.ownerOf(h) == h && h.possible == nil {
		h.leaked = append(h.leaked, h.Secret())
	}
	h.Annotate(v1alpha1.AnnotationRevoke, l.next())
	return true
}

func (h *holder) listSnapshots() {
	h.Edit(parameters{"snapshots": object.ListOf(slices.Sorted(maps.Keys(h.snapshots))...)})
}

func (h *holder) importsCluster() bool {
	return h.XR.Get("spec.parameters.importFrom") != nil && h.Refs["postgres-cluster"].Name != ""
}

func (l *life) snapshot() bool {
	h := l.shop
	if !l.plane.Cloud.Labelled || len(h.snapshots) == 3 || h.importsCluster() {
		return false
	}
	h.snapshots["s"+l.next()] = []string{h.rows}
	h.listSnapshots()
	return true
}

func (l *life) dropSnapshot() bool {
	labels := slices.Sorted(maps.Keys(l.shop.snapshots))
	if len(labels) == 0 || (l.copied != nil && l.copied.possible != nil) {
		return false
	}
	delete(l.shop.snapshots, labels[0])
	l.shop.listSnapshots()
	return true
}

func (l *life) restore() bool {
	if l.copied != nil || (l.shop.Status().Database.RestorableSince == "" && l.plane.Cloud.Archiving != nil) {
		return false
	}
	l.plane.Step()
	from, possible := parameters{"environment": l.shop.XR.Name(), "time": l.plane.Now.Format(time.RFC3339)}, []string{l.shop.rows}
	for _, s := range l.shop.Status().Snapshots {
		if s.State == v1alpha1.SnapshotAvailable && l.shop.snapshots[s.Label] != nil && l.random.IntN(2) == 0 {
			from, possible = parameters{"environment": l.shop.XR.Name(), "snapshot": s.Label}, l.shop.snapshots[s.Label]
		}
	}
	l.plane.Step()
	l.copied = l.hold(l.plane.Create("payments", "copy-"+l.next(), parameters{"dbSize": "large", "services": onlyDatabase, "restoreFrom": from}), possible...)
	return true
}

func (l *life) swap() bool {
	switch {
	case l.copied == nil:
		return false
	case l.shop.XR.Get("spec.parameters.databaseFrom") == nil:
		l.shop.Edit(lender(l.copied.XR.Name()))
	default:
		l.shop.Edit(parameters{"databaseFrom": nil})
	}
	return true
}

// deleteCopy keeps to what admission allows, once Crossplane's view has caught up.
func (l *life) deleteCopy() bool {
	if l.copied == nil || l.shop.XR.Get("spec.parameters.databaseFrom") != nil || l.shop.Lagging != nil || l.shop.Killed != nil {
		return false
	}
	if l.reconcile(l.shop); l.shop.XR.Text("status.databaseFrom") != "" {
		return false
	}
	l.copied.Delete()
	l.copied = nil
	return true
}

// alone brings the environment to rest with its own database.
func (l *life) alone() {
	l.shop.Edit(parameters{"databaseFrom": nil})
	l.calmDown()
	l.deleteCopy()
}

// succeed follows an environment that takes the place of the last, until it is Ready.
func (l *life) succeed(name string, with parameters) {
	l.shop = l.hold(l.plane.Create("payments", name, with), l.shop.rows)
	l.calmDown()
}

func (l *life) undelete() bool {
	if !l.plane.Cloud.Snapshots || l.shop.importsCluster() {
		return false
	}
	l.alone()
	name, snapshot := l.shop.XR.Name(), l.shop.Status().Database.FinalSnapshot
	l.shop.Delete()
	l.plane.Settle()
	l.succeed(name, parameters{"dbSize": "large", "restoreFrom": parameters{"environment": name, "snapshot": snapshot}})
	return true
}

func (l *life) reimport() bool {
	l.alone()
	wanted, application, name := l.shop.Importing(), l.shop.Secret(), "shop-"+l.next()
	l.shop.Release()
	wanted["dbSize"] = "large"
	l.succeed(name, wanted)
	if db, _ := l.shop.Database(); !db.Opens(application) {
		l.t.Fatal("the import cut the applications off")
	}
	return true
}

// loseControlPlane restores the objects from a backup, perhaps one without Secrets.
func (l *life) loseControlPlane() bool {
	if l.plane.Cloud.Archiving != nil { // There the data would be lost with it.
		return false
	}
	l.alone()
	l.plane.Settle()
	old, before := l.shop, l.shop.Secret()
	withSecrets := l.random.IntN(2) == 0 || old.XR.Get("spec.parameters.importFrom") != nil
	l.story = append(l.story, map[bool]string{true: "with Secrets", false: "without Secrets"}[withSecrets])
	env := restoreBackup(l.t, l.plane, old.Environment, func(ref sim.Ref) bool {
		return (withSecrets || ref.Kind != "Secret") && ref.Kind != "ProviderConfigUsage" && !sim.IsJob(ref) // As the how-to page says.
	})
	// A manifest from Git lacks the references, and then the passwords are rotated.
	referenced := l.random.IntN(2) == 0 || old.XR.Get("spec.parameters.importFrom") != nil
	if referenced {
		env.Refs = old.Refs
	}
	l.story = append(l.story, fmt.Sprint("with references: ", referenced))
	l.shop = l.hold(env, old.rows)
	l.shop.snapshots = old.snapshots
	l.calmDown()
	if withSecrets && referenced && !maps.Equal(env.Secret(), before) {
		l.t.Fatal("a restore with Secrets changed the password")
	}
	return true
}

func (l *life) fault() bool {
	h := l.any()
	keys := slices.Sorted(maps.Keys(h.Refs))
	if len(keys) == 0 {
		return false
	}
	target := h.Target([]string{l.plane.Cloud.Database.Key, keys[l.random.IntN(len(keys))]}[l.random.IntN(2)])
	fault := []sim.Fault{sim.FailJob, sim.FailJob, sim.FailUpdate, sim.FailObserve, sim.BlankStatus}[l.random.IntN(5)]
	if fault == sim.FailJob {
		target = sim.Target{}
	}
	l.story = append(l.story, string(fault)+" on "+target.Ref.Name)
	l.plane.Sim.Inject(target, fault, "injected")
	return true
}

func (l *life) killJob() bool {
	jobs := slices.DeleteFunc(l.plane.Store.Refs(), func(ref sim.Ref) bool { return !sim.IsJob(ref) })
	return len(jobs) > 0 && l.plane.Store.Delete(jobs[l.random.IntN(len(jobs))]) == nil
}

// restartProvider spares a creation, whose loss has tests of its own.
func (l *life) restartProvider() bool {
	provider, restarts := l.plane.Sim.(interface{ Restart() })
	if !restarts || slices.ContainsFunc(l.holders(), func(h *holder) bool {
		return h.possible != nil || slices.ContainsFunc(h.Status().Resources, func(r v1alpha1.ResourceStatus) bool { return r.Kind == "FlexibleServerBackup" })
	}) {
		return false
	}
	provider.Restart()
	return true
}

// unsettle has Crossplane's cache lag, or Crossplane die in the middle of applying.
func (l *life) unsettle() bool {
	if h := l.any(); l.random.IntN(2) == 0 {
		h.Lagging = func() bool { return l.random.IntN(3) == 0 }
	} else {
		h.Killed = func() bool { return l.random.IntN(20) == 0 }
	}
	return true
}

func (l *life) lift() bool {
	l.plane.Sim.LiftAll()
	for _, h := range l.holders() {
		h.Lagging, h.Killed = nil, nil
	}
	return true
}
