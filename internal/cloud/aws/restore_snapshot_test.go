package aws_test

import (
	"strings"
	"testing"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/crdtest"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/sim/aws"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

// snapshotsOf takes one of each kind, and returns their names.
func snapshotsOf(env *testplane.Environment) []string {
	db, _ := env.Database()
	names := []string{"rds:" + db.Name + "-2026-01-15-06-10", db.Name + "-by-hand", "before-migration"}
	for _, name := range names {
		env.Trigger(database, sim.Snapshot, name)
	}
	return names
}

func TestALongWordInASnapshotsNameIsNotTakenForAHash(t *testing.T) {
	p := newPlane(t)
	source := p.Running(nil)
	source.Write("orders")
	source.Trigger(database, sim.Snapshot, "pre-maintenance-db-backup")
	restored := p.Create("payments", "copy", from("environment", "shop", "snapshot", "pre-maintenance-db-backup"))
	p.Settle()
	restored.Expect("Ready")
	restored.ExpectData("orders")
}

func TestAnySnapshotOfTheSourceRestoresAndNobodyElses(t *testing.T) {
	for i := range 3 {
		p := newPlane(t)
		source := p.Running(nil)
		source.Write("orders")
		snapshot := snapshotsOf(source)[i]
		source.Delete()
		p.Settle()

		own := p.Create("payments", "copy", from("environment", "shop", "snapshot", snapshot))
		others := []*testplane.Environment{
			p.Create("search", "a", from("environment", "shop", "snapshot", snapshot)),
			p.Create("payments", "b", from("environment", "sho", "snapshot", snapshot)),
		}
		p.Settle()
		own.Expect("Ready")
		own.ExpectData("orders")
		if len(own.Refs) != len(p.Cloud.Kinds) {
			t.Errorf("%s: the look-up is left behind: %v", snapshot, own.Refs)
		}
		for _, other := range others {
			if other.ExpectRefusal(v1alpha1.ReasonInvalidParameters, "is not a snapshot of"); other.Resource(database) != nil {
				t.Errorf("%s is being restored for %s", snapshot, other.XR.Name())
			}
		}
		p.ExpectNoMistakes()
	}
}

func TestAMisspeltSnapshotIsNamed(t *testing.T) {
	p := newPlane(t)
	env := p.Create("payments", "copy", from("environment", "shop", "snapshot", "before-migartion"))
	p.Settle()
	env.ExpectRefusal(v1alpha1.ReasonInvalidParameters, `"before-migartion" does not exist in us-west-2`)
}

func TestTheLookUpOfASnapshotPassesTheRealCRDs(t *testing.T) {
	providers := crdtest.RealProviders(t)
	p := newPlane(t)
	p.SettleChecking(p.Create("payments", "copy", from("environment", "shop", "snapshot", "by-hand")), providers.Check)
}

// takeOverLegacy has an administrator hand an environment an instance that was
// made without it, under that name.
func takeOverLegacy(t *testing.T, p *testplane.Plane, name string) *testplane.Environment {
	t.Helper()
	mr := object.Object{"apiVersion": "rds.aws.m.upbound.io/v1beta1", "kind": "Instance"}
	mr.Set("metadata", map[string]any{"name": "old-db", "namespace": "payments"})
	mr.SetAnnotation(v1alpha1.AnnotationEnvironment, "payments/old")
	mr.Set("spec.forProvider", map[string]any{
		"region": "us-west-2", "identifier": name, "engine": "postgres", "engineVersion": "16", "username": "owner", "dbName": "orders",
		"instanceClass": "db.r6g.xlarge", "allocatedStorage": 300, "storageType": "gp2", "storageEncrypted": false, "backupRetentionPeriod": 30,
		"finalSnapshotIdentifier": name + "-last", "autoGeneratePassword": true, "passwordSecretRef": map[string]any{"name": "old", "key": "password"},
	})
	if _, err := p.Store.Apply("administrator", mr); err != nil {
		t.Fatal(err)
	}
	p.Settle()
	env := p.Create("payments", "old", nil)
	p.Settle()
	return env
}

func TestADatabaseOfAnotherNameIsTakenOverAndItsFinalSnapshotRestores(t *testing.T) {
	p := newPlane(t)
	env := takeOverLegacy(t, p, "legacy")
	env.Expect("Updating", "class from db.r6g.xlarge to db.t3.micro", "backupDays from 30 to 1")
	if db := inRDS(p); db["identifier"] != "legacy" || db["instanceClass"] != "db.r6g.xlarge" || db["storageType"] != "gp2" || db.Int("backupRetentionPeriod") != 30 {
		t.Errorf("it now is %v", db)
	}
	env.Write("orders")
	env.ExpectData("orders")

	env.Delete()
	p.Settle()
	restored := p.Create("payments", "new", from("environment", "old", "snapshot", env.Status().Database.FinalSnapshot))
	p.Settle()
	restored.Expect("Ready")
	restored.ExpectData("orders")
}

func TestANameThatWasTakenOverOpensNoOtherTeamsSnapshots(t *testing.T) {
	p := newPlane(t)
	victim := p.Create("search", "shop", nil)
	p.Settle()
	names := snapshotsOf(victim)
	takeOverLegacy(t, p, "shop")
	for _, snapshot := range names {
		thief := p.Create("payments", "copy", from("environment", "old", "snapshot", snapshot))
		p.Settle()
		thief.ExpectRefusal(v1alpha1.ReasonInvalidParameters, "is not a snapshot of")
		thief.Delete()
		p.Settle()
	}
	p.Sim.Each(aws.TypeInstance, func(r *sim.Resource) {
		if strings.HasPrefix(r.Name, "copy") {
			t.Errorf("%s was restored", r.Name)
		}
	})
}
