package contract_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/test/rigs/crdtest"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

// cloneOf returns a restoreFrom that the cloud offers, of the data as it is now.
func cloneOf(p *testplane.Plane, environment string) parameters {
	from := parameters{"environment": environment}
	if p.Step(); !p.Cloud.CloneLatest {
		from["time"] = p.Now.Format(time.RFC3339)
	}
	return parameters{"restoreFrom": from}
}

func TestACloneHasTheDataAndItsOwnPasswordAndOutlivesItsSource(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		source := p.Running(parameters{"dbSize": "large", "dbVersion": "15"})
		source.Write("orders")
		original := source.Status().Database

		// The source's cloud name must be read from it: the prefix has changed.
		p.Settings.Set("namePrefix", "new")
		plain, upgraded := p.Create("payments", "plain", cloneOf(p, "shop")), p.Create("payments", "upgraded", cloneOf(p, "shop"))
		upgraded.Edit(parameters{"dbVersion": "17", "dbStorageGiB": 200})
		p.RunUntil(func() bool {
			if plain.Result.Usable {
				plain.ExpectData("orders") // Never Ready with a password that does not work yet.
			}
			return false
		})
		if plain.Secret()["PGPASSWORD"] == source.Secret()["PGPASSWORD"] {
			t.Error("the clone shares its source's password")
		}

		source.Delete()
		plain.Edit(parameters{"restoreFrom": nil, "dbSize": "medium"})
		p.Settle()
		for _, clone := range []*testplane.Environment{plain, upgraded} {
			clone.Expect("Ready")
			clone.ExpectData("orders")
		}
		if db := plain.Status().Database; db.Version != original.Version || db.StorageGiB != original.StorageGiB {
			t.Errorf("the plain clone is %+v, want the version and storage of %+v", db, original)
		}
		if db := upgraded.Status().Database; compose.Major(db.Version) != "17" || db.StorageGiB < 200 {
			t.Errorf("the other is %+v, want it upgraded and grown", db)
		}
		p.ExpectNoMistakes()
	})
}

func TestEachKindOfRestoreWorksOrIsRefused(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		p.Archive()
		source := p.Running(nil)
		source.Write("before")
		p.Step()
		moment := p.Now.In(time.FixedZone("", 2*60*60)).Format(time.RFC3339)
		p.Step()
		source.Write("after")
		p.Step()

		expect := func(name string, from parameters, offered bool, data string) {
			t.Helper()
			from["environment"] = "shop"
			env := p.Create("payments", name, parameters{"restoreFrom": from})
			if p.Settle(); !offered {
				env.ExpectRefusal(v1alpha1.ReasonInvalidParameters, postgres.PathRestoreFrom, "on "+p.Cloud.Name)
				return
			}
			env.Expect("Ready")
			env.ExpectData(data)
		}
		expect("latest", parameters{}, p.Cloud.CloneLatest, "after")
		expect("earlier", parameters{"time": moment}, p.Cloud.CloneAtTime, "before")

		// The same name, at once, while the snapshot is still being taken.
		snapshot := source.Status().Database.FinalSnapshot
		if (snapshot != "") != p.Cloud.Snapshots {
			t.Fatalf("the final snapshot is %q", snapshot)
		}
		source.Delete()
		name := "shop"
		if !p.Cloud.Snapshots {
			name = "later"
		}
		expect(name, parameters{"snapshot": cmp.Or(snapshot, "any")}, p.Cloud.Snapshots, "after")
		p.ExpectNoMistakes()
	})
}

func TestAnotherNamespacesDatabaseCannotBeCloned(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		victim := p.Running(nil)
		victim.Write("secret orders")
		db, _ := victim.Database()
		for name, source := range map[string]string{"a": "shop", "b": db.Name, "c": "payments/shop"} {
			thief := p.Create("search", name, cloneOf(p, source))
			p.Settle()
			if _, exists := thief.Database(); exists || (thief.Refusal == nil && thief.Status().Phase != "Failed") {
				t.Errorf("cloning %q gave %+v", source, thief.Status())
			}
		}
	})
}

func TestClonesThatCannotWorkAreRefused(t *testing.T) {
	onEveryCloud(t, func(_ *testing.T, p *testplane.Plane) {
		source := p.Running(nil)
		self, older := p.Create("payments", "self", cloneOf(p, "self")), p.Create("payments", "older", cloneOf(p, "shop"))
		older.Edit(parameters{"dbVersion": "15"})
		source.Edit(cloneOf(p, "older"))
		p.Round()
		self.ExpectRefusal(v1alpha1.ReasonInvalidParameters, "is this environment")
		older.ExpectRefusal(v1alpha1.ReasonInvalidParameters, `"15" is below version 17 of "shop"`)
		source.ExpectRefusal(v1alpha1.ReasonInvalidParameters, "a database that already exists")
	})
}

func TestChangesAndClonesPassTheRealCRDs(t *testing.T) {
	providers := crdtest.RealProviders(t)
	onEveryCloud(t, func(_ *testing.T, p *testplane.Plane) {
		env := p.Running(parameters{"dbVersion": "16", "cacheNodes": 2})
		env.Edit(parameters{"dbVersion": "17", "dbStorageGiB": 500})
		if more := (parameters{"cacheNodes": 4}); p.Cloud.Refusal(more) == "" {
			env.Edit(more)
		}
		p.SettleChecking(env, providers.Check)
		p.SettleChecking(p.Create("payments", "copy", cloneOf(p, "shop")), providers.Check)
	})
}

func TestACloneNeverPassesOffANamesakeAsItsSource(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		source := p.Running(nil)
		source.Write("orders")
		clone := p.Create("payments", "copy", cloneOf(p, "shop"))
		clone.Reconcile()
		// The provider gets no turn before the source is gone.
		source.Trigger(p.Cloud.Database.Key, sim.Destroy, "")
		source.Delete()
		p.Settle()
		p.Running(nil)
		p.Settle()
		if clone.Expect(v1alpha1.PhaseFailed, `"shop" was replaced while it was being copied`); clone.Result.Usable {
			t.Error("it is usable")
		}

		clone.Edit(parameters{"restoreFrom": nil})
		planned, err := plan.Make(clone.Inputs(), p.Clouds, p.Now)
		if err != nil || !slices.ContainsFunc(planned.Consequences, func(c restapi.Consequence) bool { return strings.Contains(c.Message, "may start empty") }) {
			t.Errorf("giving the restore up is planned as %+v, %v", planned, err)
		}
		p.Settle()
		clone.Expect(v1alpha1.PhaseReady)
	})
}

func TestACloneNeverPassesOffItsSourcesSuccessor(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		source := p.Running(nil)
		clone := p.Create("payments", "copy", cloneOf(p, "shop"))
		clone.Reconcile()
		p.Sim.Inject(clone.Target(p.Cloud.Database.Key), sim.FailCreate, "quota")
		p.Settle()
		source.Annotate(v1alpha1.AnnotationAcceptDataLoss, source.Status().Database.ID)
		if err := p.Store.Delete(source.Refs[p.Cloud.Database.Key]); err != nil {
			t.Fatal(err)
		}
		p.Settle()
		p.Sim.LiftAll()
		p.Settle()
		clone.Expect(v1alpha1.PhaseFailed, `"shop" was replaced while it was being copied`)
	})
}

func TestARestoreThatIsBoundToFailCreatesNothing(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		p.Archive()
		source := p.Running(nil)
		expect := func(from parameters, want string) {
			t.Helper()
			env := p.Create("payments", "copy", from)
			p.Settle()
			if env.ExpectRefusal(v1alpha1.ReasonInvalidParameters, want); len(env.Refs) > 0 {
				t.Errorf("it has %v", env.Refs)
			}
			env.Delete()
		}
		at := func(offset time.Duration) parameters {
			return parameters{"restoreFrom": parameters{"environment": "shop", "time": p.Now.Add(offset).Format(time.RFC3339)}}
		}
		expect(cloneOf(p, "shpo"), `"shpo" has no database`)
		if p.Cloud.CloneAtTime {
			expect(at(time.Hour), "is in the future")
			expect(at(-time.Hour), "is before the oldest backup")
		}
		if p.Cloud.CloneAtTime && p.Cloud.Archiving == nil { // An archive's retention is its own.
			p.Now = p.Now.AddDate(0, 0, 60)
			expect(at(-40*24*time.Hour), "is before the oldest backup")
		}
		if p.Cloud.Recreates {
			source.Trigger(p.Cloud.Database.Key, sim.Destroy, "")
			p.Settle()
			expect(cloneOf(p, "shop"), `"shop" has lost its database`)
		}
	})
}

func TestACloneIsPricedWithItsSourcesStorage(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		status := p.Running(parameters{"dbStorageGiB": 256}).Status()
		p.Settings["prices"] = map[string]any{
			"currency": "EUR", "databases": map[string]any{status.Database.Class: 0}, "caches": map[string]any{status.Cache.Class: 0},
			"storageGiB": map[string]any{p.Cloud.Name: 1},
		}
		planned, err := plan.Make(p.Create("payments", "copy", cloneOf(p, "shop")).Inputs(), p.Clouds, p.Now)
		if err != nil || planned.Cost.Change != "+256.00" {
			t.Errorf("got %+v, %v", planned.Cost, err)
		}
	})
}
