package contract_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/test/rigs/crdtest"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

// wholeCloud returns the fields of every database and cache.
func wholeCloud(p *testplane.Plane) (all []object.Object) {
	for _, s := range []testplane.Service{p.Cloud.Database, p.Cloud.Cache} {
		p.Sim.Each(s.Type, func(r *sim.Resource) {
			all = append(all, object.Object{"fields": r.Fields, "pending": r.Pending, "passwords": slices.Clone(r.Passwords), "data": r.Data()})
		})
	}
	return all
}

// expectPlanned fails the test unless the plan tells of the import, and of no restart.
func expectPlanned(t *testing.T, p *testplane.Plane, env *testplane.Environment) {
	t.Helper()
	planned, err := plan.Make(env.Inputs(), p.Clouds, p.Now)
	if err != nil || planned.Refusal != nil || planned.Has(restapi.Restart, restapi.Irreversible) || !slices.ContainsFunc(planned.Consequences, func(c restapi.Consequence) bool {
		return strings.Contains(c.Message, "only observed at first") || strings.Contains(c.Message, "takes charge")
	}) {
		t.Fatalf("the plan is %+v, %+v: %v", planned.Refusal, planned.Consequences, err)
	}
}

func TestAnImportChangesNothingUntilApprovedAndThenLowersNothing(t *testing.T) {
	providers := crdtest.RealProviders(t)
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		old := p.Running(parameters{"dbSize": "large", "tier": "prod", "dbStorageGiB": 900, "dbVersion": "16", "cacheNodes": 2})
		old.Write("orders")
		wanted, application := old.Importing(), old.Secret()
		was, _ := old.Database()
		if p.Cloud.Name == "onprem" { // There the Cluster's own label says that it was prod.
			wanted["deletionProtection"] = false
		}

		rival := p.Create("payments", "rival", wanted)
		p.Settle()
		rival.ExpectRefusal(v1alpha1.ReasonInvalidParameters, "is managed by payments/shop already")
		rival.Delete()

		old.Release()
		before := wholeCloud(p)
		for _, approve := range []bool{false, true} {
			env := p.Create("payments", "taken", wanted)
			expectPlanned(t, p, env)
			p.SettleChecking(env, providers.Check)
			if status := env.Status(); env.Refusal != nil || status.Management != v1alpha1.ManagementObserved || len(status.PendingChanges) == 0 || status.PendingChanges[0].Approval == "" {
				t.Fatalf("it does not wait for approval: %+v, %v", status, env.Refusal)
			}
			if !approve {
				env.Delete()
				p.Settle()
			}
			if diff := cmp.Diff(before, wholeCloud(p)); diff != "" {
				t.Fatalf("the cloud changed before approval (-before +after):\n%s", diff)
			}
			if !approve {
				continue
			}
			env.Annotate(v1alpha1.AnnotationApproveChanges, env.Status().PendingChanges[0].Approval)
			expectPlanned(t, p, env)
			p.SettleChecking(env, providers.Check)
			env.Expect("Ready")
			env.ExpectData("orders")
			now, _ := env.Database()
			if now.Shape != was.Shape || !now.Opens(application) || env.Status().Management != "" {
				t.Errorf("it went from %+v to %+v", was, now)
			}
			if days := env.Status().Database.RestorableDays; days != old.Status().Database.RestorableDays {
				t.Errorf("its backups now reach %d days back", days)
			}
		}
		p.ExpectNoMistakes()
	})
}

func TestWhatWasRotatedIsReleasedImportedAndRotatedAgain(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		env := p.Running(nil)
		env.Write("orders")
		for _, name := range []string{"second", "second", "shop"} {
			for _, annotation := range []string{v1alpha1.AnnotationRotate, v1alpha1.AnnotationRevoke} {
				env.Annotate(annotation, "1")
				p.Settle()
				env.Expect("Ready")
				env.ExpectData("orders")
			}
			wanted, application := env.Importing(), env.Secret()
			env.Release()
			env = p.Create("payments", name, wanted)
			if p.Settle(); env.Status().Management != v1alpha1.ManagementObserved {
				t.Fatalf("%s does not wait for approval: %+v, %v", name, env.Status(), env.Refusal)
			}
			p.LetChangesThrough()
			env.Expect("Ready")
			env.ExpectData("orders")
			if db, _ := env.Database(); !db.Opens(application) {
				t.Fatalf("importing it as %s cut its applications off", name)
			}
		}
		p.ExpectNoMistakes()
	})
}

func TestAWrongImportedPasswordIsNeitherPublishedNorSent(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		if p.Cloud.Name == "onprem" {
			t.Skip("the operator has the password")
		}
		old := p.Running(nil)
		wanted, application := old.Importing(), old.Secret()
		old.Release()
		right := old.Resource("passwords")
		wrong := right.Clone()
		wrong.SetSecretData(map[string]string{"PGPASSWORD": "a-guess", "REDIS_PASSWORD": "a-guess"})
		patchByHand(t, p, right, sim.Object{"data": wrong["data"]})

		env := p.Create("payments", "taken", wanted)
		for range 3 {
			p.LetChangesThrough()
		}
		env.Expect("Failed", "Correct the Secret")
		if database, cache := opens(env, application); !database || !cache || env.Secret()["PGPASSWORD"] != "" {
			t.Fatalf("the Secret has %v", env.Secret())
		}
		patchByHand(t, p, old.Resource("passwords"), sim.Object{"data": right["data"]})
		p.LetChangesThrough()
		env.Expect("Ready")
	})
}
