//go:build node

package node_test

import (
	"fmt"
	"strings"
	"testing"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
)

func TestACloneHasEveryRowAndDisturbsNoWrite(t *testing.T) {
	long(t)
	app := shared(t).running(nil, nil).startApplication()
	before := app.record().rows
	app.sql(app.primary(), "create role reports login password 'made-up'")
	var clone *environment
	app.through("clone", noOutage, func() { clone = app.running(fields{"restoreFrom": fields{"environment": app.name}}, nil) })
	app.expectRows(clone.primary(), before)

	passwordOf := func(e *environment) string {
		return e.get("v1", "Secret", e.status().ConnectionSecret).SecretData()["PGPASSWORD"]
	}
	if passwordOf(clone) == passwordOf(app.environment) {
		t.Error("the clone has its source's password")
	}
	logIn := func(e *environment) error {
		_, err := app.try("exec", app.name, "--container=database", "--",
			"psql", "user=reports password=made-up host="+e.status().Database.Host, "--command", "select 1")
		return err
	}
	must(t, logIn(app.environment))
	if err := logIn(clone); err == nil || !strings.Contains(err.Error(), "pg_hba.conf rejects") {
		t.Errorf("logging in to the clone as another of its source's roles gave %v", err)
	}
	app.sql(clone.primary(), "truncate written")
	clone.startApplication()
}

// storageClass copies the cluster's default one.
func (c *cluster) storageClass(expands bool) string {
	c.t.Helper()
	classes := &storagev1.StorageClassList{}
	must(c.t, c.kube.List(c.t.Context(), classes))
	for _, class := range classes.Items {
		if class.Annotations["storageclass.kubernetes.io/is-default-class"] != "true" {
			continue
		}
		if expands && (class.AllowVolumeExpansion == nil || !*class.AllowVolumeExpansion) {
			c.t.Skip("the default storage class cannot expand volumes")
		}
		copied := c.get("storage.k8s.io/v1", "StorageClass", class.Name)
		copied["metadata"], copied["allowVolumeExpansion"] = fields{"name": unique("test")}, expands
		c.create(copied)
		return copied.Name()
	}
	c.t.Fatal("the cluster has no default storage class")
	return ""
}

func TestStorageGrowsWithoutAnOutage(t *testing.T) {
	long(t)
	c := shared(t)
	app := c.running(nil, fields{"onprem.storageClass": c.storageClass(true)}).startApplication()
	app.through("more storage", noOutage, func() { app.edit(fields{"dbStorageGiB": 2}) })
	if got := app.status().Database.StorageGiB; got != 2 {
		t.Errorf("it has %d GiB, want 2", got)
	}
}

func TestStorageThatCannotGrowIsRefusedAndWedgesNothing(t *testing.T) {
	long(t)
	c := shared(t)
	env := c.running(nil, fields{"onprem.storageClass": c.storageClass(false)})
	env.edit(fields{"dbStorageGiB": 2})
	env.eventually(func() error {
		if valid := env.object().Condition(v1alpha1.ConditionValid); !valid.IsFalse() || !strings.Contains(valid.Message, "cannot expand") {
			return fmt.Errorf("Valid is %v", valid)
		}
		return nil
	})
	if size := env.database().Text("spec.storage.size"); size != "1Gi" {
		t.Fatalf("the operator was asked for %s", size)
	}
	env.edit(fields{"dbStorageGiB": 1})
	env.await(v1alpha1.PhaseReady)

	// Where the request has reached the operator already, it must go on working.
	env.kubectl("patch", "cluster.postgresql.cnpg.io", env.databaseName(), "--type=merge", `--patch={"spec":{"storage":{"size":"2Gi","resizeInUseVolumes":true}}}`)
	env.edit(fields{"dbStorageGiB": 2})
	env.await(v1alpha1.PhaseReady, "has 1 GiB of the 2")
	env.resize(false)
}

func TestSnapshotBackupsThatCannotRunSayWhy(t *testing.T) {
	long(t)
	c := shared(t)
	if c.get("apiregistration.k8s.io/v1", "APIService", "v1.snapshot.storage.k8s.io") != nil {
		t.Skip("this cluster can take snapshots")
	}
	c.request(nil, fields{"onprem.backup": fields{"method": "volumeSnapshot"}}).await(v1alpha1.PhaseFailed, "postgres-backup", "VolumeSnapshot CRDs")
}

func TestTheOperatorsKeysAreKeptFromMembersAndFromDeletion(t *testing.T) {
	env := shared(t).running(nil, nil)
	subject := object.From(env.get("rbac.authorization.k8s.io/v1", "RoleBinding", "appenv-members").List("subjects")[0])
	member := map[string][]string{
		"Group":          {"--as=member", "--as-group=" + subject.Text("name")},
		"User":           {"--as=" + subject.Text("name")},
		"ServiceAccount": {"--as=system:serviceaccount:" + subject.Text("namespace") + ":" + subject.Text("name")},
	}[subject.Kind()]
	env.kubectl(append(member, "get", "secret", env.status().ConnectionSecret)...)

	for _, suffix := range []string{"-ca", "-replication", "-server"} {
		secret := env.databaseName() + suffix
		if _, err := env.try(append(member, "get", "secret", secret)...); err == nil || !strings.Contains(err.Error(), "Forbidden") {
			t.Errorf("a member reading %s got %v", secret, err)
		}
		if _, err := env.try("delete", "secret", secret, "--dry-run=server"); err == nil || !strings.Contains(err.Error(), "is deleted with it") {
			t.Errorf("an administrator deleting %s got %v", secret, err)
		}
	}

	env.kubectl("delete", "appenv", env.name)
	env.eventually(func() error {
		if left := env.kubectl("get", "secrets,pvc,pods,roles", "--output=name"); strings.Contains(left, env.name) {
			return fmt.Errorf("these are left:\n%s", left)
		}
		return nil
	})
}
