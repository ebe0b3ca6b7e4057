//go:build node

package node_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cli"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sandbox"
)

func (c *cluster) appenv(args string) {
	c.t.Helper()
	var out strings.Builder
	if status := cli.Run(append(strings.Fields(args), "--kubeconfig", c.kubeconfig, "-n", namespace), strings.NewReader(""), &out, &out); status != 0 {
		c.t.Fatalf("appenv %s:\n%s", args, out.String())
	}
}

// archived returns an environment with a first backup.
func (c *cluster) archived() *environment {
	c.t.Helper()
	if usersKubeconfig != "" && !strings.Contains(c.kubectl("get", "composition", "onprem.standard.environment", "--output=jsonpath={.spec.pipeline[0].input.targets}"), sandbox.ArchivedTarget) {
		c.t.Skipf("the cluster has no target named %s", sandbox.ArchivedTarget)
	}
	e := c.running(fields{"services": []any{"database"}, "target": sandbox.ArchivedTarget}, nil)
	e.eventually(func() error {
		if status := e.status(); status.Database.RestorableSince == "" {
			return fmt.Errorf("there is no backup: %s", status.Message)
		}
		return nil
	})
	return e
}

// follow returns an environment that the command line makes, and that goes with the test.
func (e *environment) follow(name string) *environment {
	e.t.Cleanup(func() { _, _ = e.try("delete", "appenv", name, "--ignore-not-found") })
	return &environment{cluster: e.cluster, name: name}
}

// hurryArchive spares the wait for archive_timeout, until the test ends.
func (e *environment) hurryArchive() {
	ctx, primary := e.t.Context(), e.primary()
	go func() {
		for tick := time.Tick(5 * time.Second); ctx.Err() == nil; <-tick {
			_, _ = e.try("exec", primary, "--container=postgres", "--", "psql", "--command", "select pg_switch_wal()")
		}
	}()
}

const (
	waiting = " --timeout 6m"
	orders  = "select string_agg(item, ',' order by item) from orders"
)

func TestADroppedTableComesBackUnderTheSameSecret(t *testing.T) {
	long(t)
	e := shared(t).archived()
	image := e.imageOf(e.primary())
	e.rotate(v1alpha1.AnnotationRotate, func() {})
	own := e.startShell(image)
	// This row is only in the archived log.
	own.expect("DATABASE_URL", "create table orders as select 'first' as item", "")
	time.Sleep(time.Second)
	moment := time.Now().UTC().Format(time.RFC3339)
	time.Sleep(time.Second)
	own.expect("DATABASE_URL", "drop table orders; create table orders as select 'after the drop' as item", "")

	restored := e.follow(e.name + "-restored")
	e.hurryArchive()
	e.appenv("restore " + e.name + " --yes --time " + moment + waiting)
	e.startShell(image).expect("DATABASE_URL", orders, "first")
	if _, err := own.attempt(`psql --host "$0" --command select`, restored.status().Database.Host); err == nil || !strings.Contains(err.Error(), "pg_hba.conf rejects") {
		t.Errorf("the source's login gave %v at the copy", err)
	}
	if _, err := e.try("delete", "appenv", restored.name, "--dry-run=server"); err == nil || !strings.Contains(err.Error(), "uses the database of") {
		t.Errorf("deleting the copy gave %v", err)
	}
	restored.rotate(v1alpha1.AnnotationRevoke, func() {})
	e.eventually(func() error {
		if user := e.secret()["PGPASSWORD"]; user != restored.secret()["PGPASSWORD"] {
			return fmt.Errorf("%s has not followed the rotation", e.name)
		}
		return nil
	})
	e.startShell(image).expect("DATABASE_URL", "alter table orders add note text", "")

	e.appenv("restore " + e.name + " --yes --back" + waiting)
	e.startShell(image).expect("DATABASE_URL", orders, "after the drop")
	if got := e.sql(restored.primary(), orders); got != "first" {
		t.Errorf("the copy holds %q", got)
	}
}

func TestADeletedEnvironmentComesBackWithItsLastRow(t *testing.T) {
	long(t)
	e := shared(t).archived()
	e.sql(e.primary(), "set role app; create table orders as select 'first' as item")
	e.appenv("snapshot " + e.name + " early --wait" + waiting)
	e.sql(e.primary(), "insert into orders values ('last')")
	e.appenv("delete " + e.name + " --yes --wait" + waiting)
	e.eventually(func() error {
		if left := e.kubectl("get", "pods,pvc", "--output=name"); strings.Contains(left, e.name) {
			return fmt.Errorf("these are left:\n%s", left)
		}
		return nil
	})

	e.appenv("undelete " + e.name + " --wait" + waiting)
	e.startShell(e.imageOf(e.primary())).expect("DATABASE_URL", orders, "first,last")
	early := e.follow(e.name + "-early")
	e.appenv("undelete " + e.name + " --snapshot early --into " + early.name + " --wait" + waiting)
	if got := e.sql(early.primary(), orders); got != "first" {
		t.Errorf("the snapshot holds %q", got)
	}
}

func TestAClusterMadeByHandIsImportedAndReleasedWithoutARestart(t *testing.T) {
	long(t)
	c := shared(t)
	other := c.running(fields{"services": []any{"database"}}, nil)
	image, name := other.imageOf(other.primary()), unique("legacy")
	c.create(object.Object{"apiVersion": postgresAPI, "kind": "Cluster", "metadata": fields{"namespace": namespace, "name": name}, "spec": fields{
		"instances": int64(1), "imageName": image, "storage": fields{"size": "120Gi"}, "resources": fields{"requests": fields{"cpu": "30m", "memory": "300Mi"}},
		"bootstrap":  fields{"initdb": fields{"database": "shop", "owner": "Shop Keeper", "postInitApplicationSQL": []any{`create table orders as select 'first' as item; alter table orders owner to "Shop Keeper"`}}},
		"postgresql": fields{"parameters": fields{"work_mem": "7MB"}},
	}})
	c.kubectl("wait", "cluster.postgresql.cnpg.io", name, "--for=condition=Ready", "--timeout="+patience.String())
	started := func() string {
		return c.kubectl("exec", name+"-1", "--container=postgres", "--", "psql", "-At", "--command", "select pg_postmaster_start_time(), current_setting('work_mem')")
	}
	before, since := c.get(postgresAPI, "Cluster", name), started()
	observe := func() *environment {
		e := c.request(fields{"services": []any{"database"}, "dbStorageGiB": nil, "importFrom": fields{"database": name}}, nil)
		e.await(v1alpha1.PhaseUpdating, "only observed")
		return e
	}

	c.appenv("delete " + observe().name + " --yes --wait" + waiting)
	e := observe()
	if now := c.get(postgresAPI, "Cluster", name); now.Int("metadata.generation") != before.Int("metadata.generation") || now.ControllerUID() != "" {
		t.Fatalf("before approval it became %v", now)
	}
	for range 2 {
		e.approve()
		e.await(v1alpha1.PhaseReady)
		first := e.startShell(image)
		e.rotate(v1alpha1.AnnotationRotate, func() {})
		rotated := e.startShell(image)
		rotated.expect("DATABASE_URL", "comment on table orders is 'ours'", "")
		c.appenv("release " + e.name + " --yes")
		first.expect("DATABASE_URL", orders, "first")
		rotated.expect("DATABASE_URL", orders, "first")
		e = observe()
	}
	if now := started(); now != since || c.get(postgresAPI, "Cluster", name).Text("spec.storage.size") != "120Gi" {
		t.Errorf("it went from %s to %s, or its storage changed", since, now)
	}
}
