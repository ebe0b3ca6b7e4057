package azure_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

const (
	burstable = "B_Standard_B1ms"
	general   = "GP_Standard_D2s_v3"
)

var prod = parameters{"tier": "prod", "dbSize": "large"}

func zones(env *testplane.Environment) string {
	running := env.Resource(server).Child("status.atProvider")
	return running.Text("zone") + " and " + running.Text("highAvailability.standbyAvailabilityZone")
}

func TestAServerThatFailedOverTakesUpdatesAndStaysWhereItIs(t *testing.T) {
	p := testplane.New(t, testplane.Azure())
	env := p.Running(prod)
	for i, want := range []string{"2 and 1", "1 and 2"} {
		env.Trigger(server, sim.Failover, "")
		p.RunUntil(func() bool {
			if status := env.Status(); status.Phase == v1alpha1.PhaseDegraded {
				t.Fatalf("a failover is shown as a failure: %s", status.Message)
			}
			return false
		})
		env.Expect("Ready")
		p.ExcuseMistakes() // The provider sees the failover before the function can.

		env.Edit(parameters{"dbStorageGiB": 256 << i})
		p.Settle()
		if env.Expect("Ready"); zones(env) != want || env.Status().Database.StorageGiB != 256<<i {
			t.Errorf("it has %d GiB in zones %s, want %d in %s", env.Status().Database.StorageGiB, zones(env), 256<<i, want)
		}
		p.ExpectNoMistakes()
	}
}

func TestAFailoverHidesNoLaterError(t *testing.T) {
	p := testplane.New(t, testplane.Azure())
	env := p.Running(prod)
	env.Trigger(server, sim.Failover, "")
	p.Step()
	p.Sim.Inject(env.Target(server), sim.FailObserve, "access denied")
	p.Settle()
	env.Expect("Degraded", "access denied")
}

func TestAServerThatIsLostAfterAFailoverCanBeCreatedAgain(t *testing.T) {
	p := testplane.New(t, testplane.Azure())
	env := p.Running(prod)
	env.Trigger(server, sim.Failover, "")
	p.Settle()
	p.ExcuseMistakes()
	env.Annotate(v1alpha1.AnnotationAcceptDataLoss, env.Status().Database.ID)
	env.Trigger(server, sim.Destroy, "")
	p.Settle()
	env.Expect("Ready")
	p.ExpectNoMistakes()
}

// shapes runs until the environment settles, and returns each shape that its
// database had on the way.
func shapes(p *testplane.Plane, env *testplane.Environment) []string {
	var seen []string
	p.RunUntil(func() bool {
		if db, exists := env.Database(); exists {
			seen = append(seen, fmt.Sprint(db.Class, " ", db.Version, " ", db.Redundant))
		}
		return false
	})
	return slices.Compact(seen)
}

func TestSizeVersionAndAvailabilityChangeOneAtATime(t *testing.T) {
	p := testplane.New(t, testplane.Azure())
	p.Settings.Set("tiers.prod.applyImmediately", true)
	env := p.Running(parameters{"dbVersion": "15"})
	for _, step := range []struct {
		edit parameters
		want []string
	}{
		{
			parameters{"tier": "prod", "dbSize": "large", "dbVersion": "16"},
			[]string{burstable + " 15 false", general + " 15 false", general + " 16 false", general + " 16 true"},
		},
		{
			parameters{"tier": "dev", "deletionProtection": false, "dbSize": "small", "dbVersion": "17"},
			[]string{general + " 16 true", general + " 16 false", burstable + " 16 false", burstable + " 17 false"},
		},
	} {
		env.Edit(step.edit)
		if diff := cmp.Diff(step.want, shapes(p, env)); diff != "" {
			t.Errorf("after %v (-want +got):\n%s", step.edit, diff)
		}
		env.Expect("Ready")
	}
	p.ExpectNoMistakes()
}

func TestThePlanNamesTheSteps(t *testing.T) {
	env := testplane.New(t, testplane.Azure()).Running(nil)
	env.Edit(prod)
	predicted, err := plan.Make(env.Inputs(), cloud.All(), time.Now())
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(predicted.Consequences, func(c restapi.Consequence) bool {
		return c.Kind == restapi.Staged && strings.HasSuffix(c.Message, "then skuName; then mode, standbyAvailabilityZone.")
	}) {
		t.Errorf("the plan says %v", predicted.Consequences)
	}
}

func TestOneApprovalCoversEveryStep(t *testing.T) {
	p := testplane.New(t, testplane.Azure())
	env := p.Running(nil)
	env.Edit(prod)
	if held := shapes(p, env); len(held) != 1 {
		t.Fatalf("it went through %q unasked", held)
	}
	env.Annotate(v1alpha1.AnnotationApproveChanges, env.Status().PendingChanges[0].Approval)
	p.Settle()
	if env.Expect("Ready"); zones(env) != "1 and 2" {
		t.Errorf("it runs in zones %s", zones(env))
	}
	p.ExpectNoMistakes()
}

func TestAnEditDuringCreationIsMadeInStepsToo(t *testing.T) {
	for _, tc := range []struct{ first, then parameters }{
		{nil, prod},
		{prod, parameters{"tier": "dev", "deletionProtection": false, "dbSize": "small"}},
	} {
		p := testplane.New(t, testplane.Azure())
		env := p.Create("payments", "shop", tc.first)
		p.RunUntil(func() bool { _, begun := env.Database(); return begun })
		env.Edit(tc.then)
		p.Settle()
		env.Expect("Ready")
		p.ExpectNoMistakes()
	}
}

func TestAProdCloneOfASmallServerGetsItsStandbyWithoutApproval(t *testing.T) {
	p := testplane.New(t, testplane.Azure())
	p.Running(nil).Write("orders")
	p.Step()
	clone := p.Create("payments", "copy", parameters{"restoreFrom": parameters{"environment": "shop", "time": p.Now.Format(time.RFC3339)}})
	clone.Edit(prod)
	if got := shapes(p, clone); !slices.Equal(got, []string{burstable + " 17 false", general + " 17 false", general + " 17 true"}) {
		t.Errorf("it went through %q", got)
	}
	clone.Expect("Ready")
	clone.ExpectData("orders")
	p.ExpectNoMistakes()
}

// askAsFirstReleased gives the server the spec that it had while the standby's
// zone was in initProvider, with the approval of that time.
func askAsFirstReleased(t *testing.T, p *testplane.Plane, env *testplane.Environment, sku string) {
	t.Helper()
	i := slices.IndexFunc(env.Result.Desired, func(r compose.Desired) bool { return r.Key == server })
	old := object.Object(sim.Merge(env.Result.Desired[i].Object, sim.Object{
		"metadata": sim.Object{"namespace": "payments", "ownerReferences": env.Resource(server).Get("metadata.ownerReferences")},
		"spec": sim.Object{
			"forProvider":  sim.Object{"skuName": sku, "highAvailability": sim.Object{"mode": "ZoneRedundant", "standbyAvailabilityZone": nil}},
			"initProvider": sim.Object{"highAvailability": sim.Object{"standbyAvailabilityZone": "2"}},
		},
	}))
	old.SetAnnotation(object.AnnotationKey, server)
	if _, err := p.Store.Apply(env.Manager(), old); err != nil {
		t.Fatal(err)
	}
	env.Annotate(v1alpha1.AnnotationApproveChanges, compose.ShortHash(sku+"\x0017\x00true\x00Balanced_B1"))
	for range 5 {
		p.Step()
	}
}

func TestWhatAnOldSpecCouldNotApplyWaitsForANewApproval(t *testing.T) {
	const larger = "GP_Standard_D4s_v3"
	for name, tc := range map[string]struct {
		start   parameters
		sku     string
		waiting string
	}{
		"the standby that was never added": {parameters{"dbSize": "large"}, general, "highAvailability from false to true once you annotate"},
		"the resize after a failover":      {prod, larger, "to " + larger + " once you annotate"},
	} {
		t.Run(name, func(t *testing.T) {
			p := testplane.New(t, testplane.Azure())
			env := p.Running(tc.start)
			_ = p.Sim.Trigger(env.Target(server), sim.Failover, "") // An error means that it has no standby.
			env.Edit(prod)
			p.Settings.Set("azure.dbSizes.large.sku", tc.sku)
			askAsFirstReleased(t, p, env, tc.sku)

			if held := shapes(p, env); len(held) != 1 {
				t.Fatalf("it went through %q unasked", held)
			}
			env.Expect("Updating", tc.waiting)
			p.LetChangesThrough()
			if env.Expect("Ready"); env.Status().Database.Class != tc.sku || !env.Status().Database.HighAvailability {
				t.Errorf("it runs as %+v", env.Status().Database)
			}
		})
	}
}

func TestAFullRegionKeepsItsEnvironmentsAndOffersAStandbyInTheSameZone(t *testing.T) {
	p := testplane.New(t, testplane.Azure())
	p.Settings.Set("azure.location", "westus2")
	old := p.Running(parameters{"dbSize": "large"})
	p.Settings = p.Cloud.Settings()
	fresh := p.Create("payments", "fresh", prod)
	old.Edit(prod)
	p.LetChangesThrough()
	fresh.Expect("Ready")
	old.Expect("Degraded", "blocked in westus2")

	p.Settings.Set("azure.highAvailabilityMode", "SameZone")
	p.LetChangesThrough()
	for env, want := range map[*testplane.Environment]string{old: "westus2, 1 and 1", fresh: "centralus, 1 and 2"} {
		env.Expect("Ready")
		if got := env.Resource(server).Text("status.atProvider.location") + ", " + zones(env); got != want {
			t.Errorf("it runs in %s, want %s", got, want)
		}
	}
}

func TestAStoppedServerIsNotReady(t *testing.T) {
	p := testplane.New(t, testplane.Azure())
	env := p.Running(nil)
	p.Sim.Inject(env.Target(server), sim.CloudStatus, "stopped")
	p.Settle()
	if env.Expect("Degraded", "postgres-server: Azure reports it stopped"); env.Result.Usable {
		t.Error("it is usable")
	}
	p.Sim.LiftAll()
	p.Settle()
	env.Expect("Ready")
}
