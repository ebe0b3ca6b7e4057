//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sandbox"
	"github.com/acme/function-appenv/test/rigs/sim"
)

const row = "the first order"

type status = v1alpha1.Status

// One environment lives through everything, and after each step the row that
// was written first is read back through an unchanged Secret.
func TestAnEnvironmentSurvivesEverything(t *testing.T) {
	r := start(t, sandbox.Options{Servers: true})
	shop := r.apply(t, example(t, "xr.yaml"))
	shop.awaitReady(t)
	shop.write(t, row)
	secret, parts := shop.secret(t), shop.parts(t)

	for _, s := range []struct {
		name string
		run  func(*testing.T, *environment)
	}{
		{"settled, it causes no writes or events", func(t *testing.T, e *environment) { t.Helper(); expectQuiet(t, e, 3) }},
		{"resizing up and down", resize},
		{"storage that only grows", growStorage},
		{"cache scaling", scaleCache},
		{"invalid edits and a mistyped version", makeInvalidEdits},
		{"changed defaults", changeDefaults},
		{"a major upgrade", upgrade},
		{"broken settings", breakSettings},
		{"a switch of Composition", switchComposition},
		{"a failing update", failUpdate},
		{"the function killed", killFunction},
		{"Crossplane restarted", restartCrossplane},
		{"the chart uninstalled", reinstallChart},
		{"prod and its maintenance window", moveToProd},
		{"attempts to delete it", attemptDeletions},
		{"clones", clone},
		{"leaving prod", leaveProd},
	} {
		step(t, t.Run(s.name, func(t *testing.T) {
			s.run(t, shop)
			shop.awaitReady(t)
			shop.expectWritten(t)
			if !maps.Equal(secret, shop.secret(t)) {
				t.Error("the connection Secret changed")
			}
			for key, part := range shop.parts(t) {
				if part.GetUID() != parts[key].GetUID() || part.GetDeletionTimestamp() != nil {
					t.Errorf("%s was replaced or deleted", key)
				}
			}
		}))
	}

	step(t, t.Run("deleted, it returns from its final snapshot", func(t *testing.T) {
		snapshot := shop.awaitReady(t).Database.FinalSnapshot
		shop.delete(t)
		shop = r.create(t, "shop", fields{"restoreFrom": fields{"environment": "shop", "snapshot": snapshot}})
		shop.awaitReady(t)
		shop.expectRows(t, row)
	}))
	step(t, t.Run("its clone outlives it", func(t *testing.T) {
		outliving := &environment{rig: r, kind: v1alpha1.Kind, name: "latest"}
		outliving.edit(t, fields{"dbSize": "medium"})
		outliving.awaitReady(t, func(s status) bool { return s.Database.Class == "db.t3.medium" })
		outliving.expectRows(t, "a mistake", row)
	}))
	step(t, t.Run("a vanished database is owned up to", func(t *testing.T) { loseDatabase(t, shop) }))

	r.expectNoMistakes(t)
}

func databaseOf(t *testing.T, e *environment) sim.Target {
	t.Helper()
	return sim.Managed(sim.RefOf(e.parts(t)["rds-database"].Object))
}

func resize(t *testing.T, e *environment) {
	t.Helper()
	e.edit(t, fields{"dbSize": "large", "cacheSize": "medium"})
	e.awaitReady(t, func(s status) bool {
		return s.Database.Class == "db.m5.large" && s.Database.StorageGiB == 100 && s.Cache.Class == "cache.t3.medium"
	})
	e.edit(t, fields{"dbSize": "small"})
	e.awaitReady(t, func(s status) bool { return s.Database.Class == "db.t3.micro" && s.Database.StorageGiB == 100 })
}

func growStorage(t *testing.T, e *environment) {
	t.Helper()
	must(t, e.Provider.Trigger(databaseOf(t, e), sim.GrowStorage, "150"))
	e.awaitReady(t, func(s status) bool { return s.Database.StorageGiB == 150 })
	for _, gib := range []int{500, 30} {
		e.edit(t, fields{"dbStorageGiB": gib})
		e.awaitReady(t, func(s status) bool { return s.Database.StorageGiB == 500 })
	}
}

func scaleCache(t *testing.T, e *environment) {
	t.Helper()
	for _, nodes := range []int{3, 1} {
		e.edit(t, fields{"cacheNodes": nodes})
		e.awaitReady(t, func(s status) bool { return s.Cache.Nodes == nodes && s.Cache.Failover == (nodes > 1) })
	}
}

func makeInvalidEdits(t *testing.T, e *environment) {
	t.Helper()
	expectRefused(t, e.tryEdit(t.Context(), fields{"dbSize": "huge"}), `"small", "medium", "large"`)
	expectRefused(t, e.tryEdit(t.Context(), fields{"restoreFrom": fields{"environment": "other"}}), "only be set when the environment is created")
	for version, message := range map[string]string{"71": `"71" is not offered`, "15": `"15" is below the running version`} {
		e.edit(t, fields{"dbVersion": version})
		e.await(t, v1alpha1.PhaseDegraded, message)
		e.expectWritten(t)
	}
	e.edit(t, fields{"dbVersion": nil})
}

func useSettings(t *testing.T, e *environment, settings fields) {
	t.Helper()
	e.useValues(t, fields{"settings": settings})
}

func changeDefaults(t *testing.T, e *environment) {
	t.Helper()
	e.awaitReady(t)
	before := e.parts(t)
	useSettings(t, e, fields{
		"namePrefix": "eu", "dbVersions": []string{"18", "17"}, "providerConfigRef": fields{"name": "another-account"},
		"aws": fields{"region": "eu-central-1", "cacheEngine": fields{"name": "valkey"}, "network": fields{"vpcId": "vpc-0fedcba9876543210"}},
	})
	e.awaitReady(t)
	for key, part := range e.parts(t) {
		if part.GetGeneration() != before[key].GetGeneration() {
			t.Errorf("the spec of %s changed", key)
		}
	}
}

func upgrade(t *testing.T, e *environment) {
	t.Helper()
	e.edit(t, fields{"dbVersion": "18"})
	e.awaitReady(t, func(s status) bool { return strings.HasPrefix(s.Database.Version, "18.") })
	useSettings(t, e, fields{}) // Which no longer offer the running version.
}

// composition creates one from the example, by hand, as the chart's schema
// would refuse its settings.
func composition(t *testing.T, e *environment, name string, input fields) {
	t.Helper()
	c := example(t, "composition.yaml")
	c["metadata"] = fields{"name": name}
	pipelineStep := object.From(c.List("spec.pipeline")[0])
	pipelineStep["input"] = sim.Merge(pipelineStep.Child("input"), input)
	must(t, e.admin.Create(t.Context(), &unstructured.Unstructured{Object: c}))
}

func useComposition(t *testing.T, e *environment, name string) {
	t.Helper()
	must(t, patch(t.Context(), e.admin, e.ref(), fields{"spec": fields{"crossplane": fields{"compositionRef": fields{"name": name}}}}))
}

func breakSettings(t *testing.T, e *environment) {
	t.Helper()
	for _, broken := range []struct {
		name, message string
		aws           fields
	}{
		{"mistyped", "input.aws.regoin: unknown field (did you mean region?)", fields{"regoin": "eu-west-1"}},
		{"no-network", "input.aws.network: is missing", fields{"network": nil}},
	} {
		composition(t, e, broken.name, fields{"aws": broken.aws})
		useComposition(t, e, broken.name)
		e.await(t, v1alpha1.PhaseDegraded, broken.message)
		e.expectWritten(t)
	}
	useComposition(t, e, "aws.standard.environment")
}

func switchComposition(t *testing.T, e *environment) {
	t.Helper()
	useComposition(t, e, "gcp.standard.environment")
	e.await(t, v1alpha1.PhaseDegraded, "This environment runs on aws")
	useComposition(t, e, "absent")
	e.await(t, v1alpha1.PhaseDegraded, `"absent" not found`)
	e.expectWritten(t)
	useComposition(t, e, "aws.standard.environment")
}

func failUpdate(t *testing.T, e *environment) {
	t.Helper()
	e.Provider.Inject(databaseOf(t, e), sim.FailUpdate, "InsufficientDBInstanceCapacity")
	e.edit(t, fields{"dbSize": "medium"})
	e.await(t, v1alpha1.PhaseDegraded, "InsufficientDBInstanceCapacity", func(s status) bool { return s.DBEndpoint != "" })
	e.expectWritten(t)
	e.Provider.LiftAll()
}

func killFunction(t *testing.T, e *environment) {
	t.Helper()
	e.KillFunction()
	e.edit(t, fields{"dbSize": "small"})
	time.Sleep(4 * time.Second) // Long enough for Crossplane to delete a resource that was left out.
	e.expectWritten(t)
	must(t, e.StartFunction(t.Context()))
	e.awaitReady(t, func(s status) bool { return s.Database.Class == "db.t3.micro" })
}

func restartCrossplane(t *testing.T, e *environment) {
	t.Helper()
	e.edit(t, fields{"cacheNodes": 2})
	must(t, e.RestartCrossplane(t.Context()))
	e.awaitReady(t, func(s status) bool { return s.Cache.Nodes == 2 && s.Cache.Failover })
}

func reinstallChart(t *testing.T, e *environment) {
	t.Helper()
	// Helm removes this first, and the function may or may not see that before it goes too.
	must(t, e.admin.Delete(t.Context(), named("rbac.authorization.k8s.io/v1", "RoleBinding", e.ref().GetNamespace(), "appenv-members")))
	eventually(t, func(context.Context) error {
		if left := e.parts(t)["secrets-binding"].Object["subjects"]; left != nil {
			return fmt.Errorf("%v can still read the Secrets", left)
		}
		return nil
	})
	must(t, e.UninstallChart(t.Context()))
	e.parts(t) // They all still exist.
	must(t, e.UpgradeChart(t.Context(), nil))
	// The member's rights went with the chart, and take a moment to return.
	eventually(t, func(ctx context.Context) error { return e.tryEdit(ctx, fields{"cacheSize": "small"}) })
	e.awaitReady(t, func(s status) bool { return s.Cache.Class == "cache.t3.small" })
}

// throughWindows opens maintenance windows until nothing is pending.
func throughWindows(t *testing.T, e *environment) {
	t.Helper()
	within(t, patience, time.Second, func(ctx context.Context) error {
		must(t, e.Provider.OpenMaintenanceWindow(sim.Target{}))
		if env, err := e.get(ctx); err != nil || len(env.Status.PendingChanges) > 0 {
			return fmt.Errorf("changes are still pending: %+v (%w)", env, err)
		}
		return nil
	})
}

func moveToProd(t *testing.T, e *environment) {
	t.Helper()
	e.edit(t, fields{"tier": "prod", "dbSize": "large"})
	waiting := e.await(t, v1alpha1.PhaseUpdating, "in the maintenance window", func(s status) bool { return len(s.PendingChanges) == 2 })
	if c := waiting.PendingChanges[0]; c.Field != "class" || c.From != "db.t3.micro" || c.To != "db.m5.large" || c.Window == "" {
		t.Errorf("the pending changes are %+v", waiting.PendingChanges)
	}
	throughWindows(t, e)
	e.awaitReady(t, func(s status) bool {
		return s.Database.Class == "db.m5.large" && s.Database.HighAvailability && s.Protected
	})
}

func attemptDeletions(t *testing.T, e *environment) {
	t.Helper()
	ctx, parts := t.Context(), e.parts(t)
	expectRefused(t, e.member.Delete(ctx, e.ref()), "is protected from deletion")
	expectRefused(t, e.member.Delete(ctx, parts["rds-database"]), "forbidden")
	override := fields{"metadata": fields{"annotations": fields{v1alpha1.AnnotationAllowDelete: "true"}}}
	expectRefused(t, patch(ctx, e.member, e.ref(), override), "Only an administrator")

	const definition = "applicationenvironments.platform.acme.io"
	password := object.Object(parts["rds-database"].Object).Text("spec.forProvider.passwordSecretRef.name")
	for _, target := range []*unstructured.Unstructured{
		e.ref(), parts["rds-database"], parts["redis-cache"], parts["connection-secret"],
		named("v1", "Secret", team, password),
		named("v1", "Namespace", "", team),
		named("apiextensions.crossplane.io/v2", "CompositeResourceDefinition", "", definition),
		named("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", definition),
	} {
		expectRefused(t, e.admin.Delete(ctx, target), "ValidatingAdmissionPolicy")
	}
}

func clone(t *testing.T, e *environment) {
	t.Helper()
	// Restore times are whole seconds.
	time.Sleep(1100 * time.Millisecond)
	moment := time.Now().UTC().Format(time.RFC3339)
	time.Sleep(1100 * time.Millisecond)
	e.write(t, "a mistake")

	earlier := e.create(t, "earlier", fields{"restoreFrom": fields{"environment": e.name, "time": moment}})
	latest := e.create(t, "latest", fields{"restoreFrom": fields{"environment": e.name}})
	earlier.awaitReady(t)
	earlier.expectRows(t, row)
	latest.awaitReady(t)
	latest.expectRows(t, "a mistake", row)
	if latest.secret(t)["PGPASSWORD"] == e.secret(t)["PGPASSWORD"] {
		t.Error("the clone has its source's password")
	}

	_, err := e.database(t).Exec(t.Context(), "DELETE FROM orders WHERE item = 'a mistake'")
	must(t, err)
}

func leaveProd(t *testing.T, e *environment) {
	t.Helper()
	expectRefused(t, e.tryEdit(t.Context(), fields{"tier": "dev"}), "set deletionProtection")

	// While the cloud has yet to lift its own protection, deleting stays refused.
	e.Provider.Inject(databaseOf(t, e), sim.FailUpdate, "Throttling")
	e.edit(t, fields{"tier": "dev", "deletionProtection": false})
	e.await(t, v1alpha1.PhaseDegraded, "Throttling")
	expectRefused(t, e.member.Delete(t.Context(), e.ref()), "the cloud has not yet reported protection off")

	e.Provider.LiftAll()
	e.awaitReady(t, func(s status) bool { return !s.Protected && !s.Database.HighAvailability })
}

func loseDatabase(t *testing.T, e *environment) {
	t.Helper()
	accept := func(id string) {
		e.await(t, v1alpha1.PhaseDegraded, v1alpha1.AnnotationAcceptDataLoss+"="+id)
		must(t, patch(t.Context(), e.member, e.ref(), fields{"metadata": fields{"annotations": fields{v1alpha1.AnnotationAcceptDataLoss: id}}}))
		e.awaitReady(t, func(s status) bool { return s.Database.ID != id })
		// Either way the database is created as it first was: from the snapshot.
		e.expectRows(t, row)
	}

	id := e.awaitReady(t).Database.ID
	must(t, e.Provider.Trigger(databaseOf(t, e), sim.Destroy, ""))
	accept(id)

	// Unless it is paused, Crossplane's last apply may bring the resource
	// straight back, which would be the first case again.
	id = e.awaitReady(t).Database.ID
	database := e.parts(t)["rds-database"]
	pause := func(value any) {
		must(t, patch(t.Context(), e.admin, e.ref(), fields{"metadata": fields{"annotations": fields{"crossplane.io/paused": value}}}))
	}
	pause("true")
	e.await(t, v1alpha1.PhaseDegraded, "paused")
	must(t, e.admin.Delete(t.Context(), database))
	eventually(t, func(ctx context.Context) error {
		if err := e.admin.Get(ctx, client.ObjectKeyFromObject(database), database); !apierrors.IsNotFound(err) {
			return fmt.Errorf("the database is still there (%w)", err)
		}
		return nil
	})
	pause(nil)
	e.await(t, v1alpha1.PhaseDegraded, "has disappeared")
	accept(id)
}
