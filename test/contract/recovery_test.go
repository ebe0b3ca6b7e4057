package contract_test

import (
	"testing"
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/test/rigs/crdtest"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

func lender(name string) parameters {
	return parameters{"databaseFrom": parameters{"environment": name}}
}

var onlyDatabase = []any{"database"}

func TestARestoredDatabaseIsSwappedInAndOutUnderOneSecret(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		p.Archive()
		env := p.Running(nil)
		env.Write("orders")
		p.Step()
		moment := p.Now.Format(time.RFC3339)
		p.Step()
		env.Write("dropped")
		own := env.Secret()

		restored := p.Create("payments", "restored", parameters{"services": onlyDatabase, "restoreFrom": parameters{"environment": "shop", "time": moment}})
		env.Edit(lender("restored"))
		p.RunUntil(func() bool {
			if db, _ := env.Reached(); !db.Opens(env.Secret()) || env.Secret()["REDIS_URL"] != own["REDIS_URL"] {
				t.Fatalf("the Secret is of no use while: %s", env.Status().Message)
			}
			return false
		})
		env.Expect("Ready")
		env.ExpectData("orders")
		if status := env.Status(); status.DatabaseFrom != "restored" || status.DBEndpoint != restored.Status().DBEndpoint {
			t.Errorf("the status has %q at %s", status.DatabaseFrom, status.DBEndpoint)
		}

		// Each is rotated where it belongs, and the Secret follows.
		restored.Annotate(v1alpha1.AnnotationRevoke, "1")
		env.Annotate(v1alpha1.AnnotationRevoke, "1")
		p.Settle()
		env.ExpectData("orders")
		expectRefused(t, p, env, own)

		env.Edit(parameters{"databaseFrom": nil})
		p.Settle()
		env.Expect("Ready")
		env.ExpectData("dropped")
		restored.ExpectData("orders")
		p.ExpectNoMistakes()
	})
}

func TestPreviewsShareADatabaseAndCannotBorrowOneThatIsBorrowed(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		shop := p.Running(nil)
		shop.Write("orders")
		borrow := func(namespace, name, from string) *testplane.Environment {
			env := p.Create(namespace, name, sim.Merge(lender(from), parameters{"services": []any{"cache"}}))
			p.Settle()
			return env
		}
		preview := borrow("payments", "preview", "shop")
		preview.Expect("Ready")
		if preview.ExpectData("orders"); preview.Secret()["REDIS_URL"] == shop.Secret()["REDIS_URL"] {
			t.Error("the preview shares the cache too")
		}
		borrow("payments", "second", "preview").ExpectRefusal(v1alpha1.ReasonInvalidParameters, "has no database of its own")
		borrow("search", "thief", "shop").ExpectRefusal(v1alpha1.ReasonInvalidParameters, `is not an environment in namespace "search"`)
		shop.Edit(lender("shop"))
		p.Settle()
		shop.ExpectRefusal(v1alpha1.ReasonInvalidParameters, "is this environment")
	})
}

func TestASnapshotIsTakenOnceRestoredByItsLabelAndRemovedOnlyWithApproval(t *testing.T) {
	providers := crdtest.RealProviders(t)
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		env := p.Running(parameters{"dbSize": "large"})
		env.Write("v1")
		env.Edit(parameters{"snapshots": []any{"before-v2", "spare"}})
		if !p.Cloud.Labelled {
			p.Settle()
			env.ExpectRefusal(v1alpha1.ReasonInvalidParameters, "spec.parameters.snapshots", p.Cloud.Name)
			return
		}
		p.SettleChecking(env, providers.Check)
		env.Expect("Ready")
		if taken := env.Status().Snapshots; len(taken) != 2 || taken[0].State != v1alpha1.SnapshotAvailable || taken[0].TakenAt == "" {
			t.Fatalf("the status has %+v", taken)
		}
		env.Write("v2")
		restored := p.Create("payments", "restored", parameters{"dbSize": "large", "restoreFrom": parameters{"environment": "shop", "snapshot": "before-v2"}})
		p.Settle()
		restored.Expect("Ready")
		restored.ExpectData("v1")

		env.Edit(parameters{"snapshots": []any{"before-v2"}})
		p.Settle()
		if pending := env.Status().PendingChanges; len(env.Status().Snapshots) != 2 || len(pending) != 1 || pending[0].Approval == "" || pending[0].Impact != v1alpha1.ImpactLosesData {
			t.Fatalf("the removal does not wait: %+v", env.Status())
		}
		p.LetChangesThrough()
		if env.Expect("Ready"); len(env.Status().Snapshots) != 1 {
			t.Errorf("the status has %+v", env.Status().Snapshots)
		}
		p.ExpectNoMistakes()
	})
}

func TestSnapshotsOutliveTheirEnvironment(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		if !p.Cloud.Snapshots {
			t.Skip("this cloud restores nothing of a deleted environment")
		}
		p.Archive()
		env := p.Running(nil)
		env.Write("v1")
		env.Edit(parameters{"snapshots": []any{"before-v2"}})
		p.Settle()
		env.Write("v2")
		status := env.Status()
		env.Delete()
		p.Settle()
		for name, want := range map[string][2]string{"shop": {status.Database.FinalSnapshot, "v2"}, "older": {status.Snapshots[0].Name, "v1"}} {
			again := p.Create("payments", name, parameters{"restoreFrom": parameters{"environment": "shop", "snapshot": want[0]}})
			thief := p.Create("search", name, parameters{"restoreFrom": parameters{"environment": "shop", "snapshot": want[0]}})
			p.Settle()
			again.Expect("Ready")
			again.ExpectData(want[1])
			thief.ExpectRefusal(v1alpha1.ReasonInvalidParameters, "is not a snapshot of")
		}
		p.ExpectNoMistakes()
	})
}

func TestOnlyAnUnprotectedArchivedDatabaseStopsBeforeItsDeletion(t *testing.T) {
	p := testplane.New(t, testplane.OnPrem())
	p.Archive()
	env := p.Running(parameters{"deletionProtection": true})
	uid := env.XR.Text("metadata.uid")
	expect := func(phase v1alpha1.Phase, closed bool) {
		t.Helper()
		if p.Settle(); env.Status().Phase != phase || env.Status().Database.Closed != closed || env.Status().Database.FinalSnapshot == "" {
			t.Fatalf("want %s, closed: %t; got %+v", phase, closed, env.Status())
		}
	}
	env.Annotate(v1alpha1.AnnotationClosing, uid)
	expect(v1alpha1.PhaseReady, false)
	env.Edit(parameters{"deletionProtection": false})
	expect(v1alpha1.PhaseDegraded, true)
	env.Annotate(v1alpha1.AnnotationClosing, "a namesake's")
	expect(v1alpha1.PhaseReady, false)
}
