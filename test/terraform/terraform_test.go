//go:build e2e

package terraform_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/client"
	"github.com/acme/function-appenv/internal/cli"
	"github.com/acme/function-appenv/test/rigs/sim"
)

func TestTheProvider(t *testing.T) {
	r := start(t)
	t.Run("one life", r.live)
	t.Run("add-ons, import and export", r.importAndExport)
	t.Run("a creation that is cut short", r.interrupt)
	t.Run("two applies at once", r.race)
}

func (r *rig) live(t *testing.T) {
	t.Helper()
	example, err := os.ReadFile("../../example/terraform/main.tf")
	must(t, err)
	w := r.workspace(t, string(example))
	w.run(t, "plan -out first.plan", 0, "Monthly cost:", "42.40 USD")
	w.run(t, "apply first.plan", 0, "2 added")
	w.run(t, plan+" -out second.plan", 0, "No changes.")
	born := r.get(t, "shop")

	values, err := r.api.Connection(t.Context(), key("shop"))
	must(t, err)
	db, err := pgx.Connect(t.Context(), values["DATABASE_URL"])
	must(t, err)
	_, err = db.Exec(t.Context(), "insert into products values ('the provisioner made this table')")
	must(t, errors.Join(err, db.Close(t.Context())))

	w.replace(t, `db_size = "small"`, `db_size = "large"`)
	w.run(t, plan+" -out resize.plan", 2, "0 to add, 1 to change, 0 to destroy", "Restarts the database", "cannot be undone", "(change: +124.60)")
	w.run(t, "apply resize.plan", 0)
	if class := r.get(t, "shop").Database.Class; class != "db.m5.large" {
		t.Errorf("the apply ended with the class at %s", class)
	}

	stored := w.stored(t)
	if !strings.Contains(stored, born.DBEndpoint) || !strings.Contains(stored, `db_size = "small"`) {
		t.Error("the search does not reach the state, or the configuration within the first plan")
	}
	for _, secret := range []string{values["PGPASSWORD"], values["REDIS_PASSWORD"], r.Members[team].Config.BearerToken} {
		if strings.Contains(stored, secret) {
			t.Errorf("%q is in the state or a plan", secret)
		}
	}

	t.Run("refusals come with the plan", func(t *testing.T) { w.refuse(t) })
	t.Run("drift", func(t *testing.T) { w.drift(t) })
	t.Run("a token that has expired, and a wrong URL", func(t *testing.T) {
		expired, err := r.ExpiredToken()
		must(t, err)
		before := w.read(t, "terraform.tfstate")
		workspace{r, w.dir, []string{"APPENV_TOKEN=" + expired}}.run(t, apply, 1, "may have expired")
		workspace{r, w.dir, []string{"APPENV_URL=" + r.ServerURL(0) + "/api/v1"}}.run(t, apply, 1, "Check the URL")
		if w.read(t, "terraform.tfstate") != before {
			t.Error("the state has changed")
		}
	})

	w.replace(t, `db_size = "large"`, "db_size = \"large\"\n deletion_protection = true")
	w.run(t, apply, 0)
	w.run(t, destroy, 1, "first apply deletion_protection = false")
	if now := r.get(t, "shop"); now.UID != born.UID || now.Phase != v1alpha1.PhaseReady {
		t.Fatalf("it is now %+v", now)
	}
	w.replace(t, "= true", "= false")
	w.run(t, apply, 0)
	w.run(t, destroy, 0, "snapshot", "2 destroyed")
	if left, err := r.api.Get(t.Context(), key("shop")); client.ReasonOf(err) != restapi.ReasonNotFound {
		t.Errorf("the destroy ended with %+v, %v", left, err)
	}
}

func (w workspace) refuse(t *testing.T) {
	t.Helper()
	const size = `db_size = "large"`
	for _, c := range []struct{ old, replacement, want string }{
		{size, size + "\n db_version = \"16\"", `db_version = "16" dbVersion:`},
		{size, `db_size = "Large"`, `db_size = "Large" dbSize: "Large" is not allowed`},
		{size, size + "\n ttl = \"1h\"", `ttl = "1h" ttl:`},
		{size, size + "\n cloud = \"gcp\"", "add a second appenv_environment"},
		{`name    = "shop"`, `name = "store"`, "would delete its database"},
	} {
		w.replace(t, c.old, c.replacement)
		w.run(t, plan, 1, c.want)
		w.replace(t, c.replacement, c.old)
	}
	w.run(t, plan+" -replace appenv_environment.shop", 1, "It is never replaced")
}

func (w workspace) drift(t *testing.T) {
	t.Helper()
	edit := func(patch restapi.Patch) {
		_, err := w.api.Update(t.Context(), key("shop"), restapi.UpdateRequest{Parameters: patch})
		must(t, err)
	}
	edit(restapi.Patch{"cacheNodes": 2, "rotateEvery": "30d"})
	w.run(t, plan+" -out stale.plan", 2, "cache_nodes = 2 -> 1", `rotate_every = "30d" -> null`)
	edit(restapi.Patch{"rotateEvery": "60d"})
	w.run(t, "apply stale.plan", 1, "has been edited since the plan was made")
	w.run(t, apply, 0, "1 changed")
	if now := w.get(t, "shop"); now.Cache.Nodes != 1 || now.Parameters.RotateEvery != "" {
		t.Errorf("it is left with %+v", now.Parameters)
	}
}

func (r *rig) importAndExport(t *testing.T) {
	t.Helper()
	w := r.workspace(t, resource("blog", `
		tier = "staging"
		services = ["database"]
		db_replicas = 0
		db_extensions = ["pg_trgm", "citext"]
		addons = {
			migrate = { values = jsonencode({ image = 42, host = "$${database.host}" }) }
			seed = { after = ["migrate"] }
		}`))
	w.run(t, plan, 1, "addons = {", "addons.migrate.values.image: 42 is a number")
	w.replace(t, "42", `"blog:1"`)
	w.run(t, apply, 0, "Runs the add-on seed, after migrate.", "set approve =")
	w.replace(t, `tier = "staging"`, fmt.Sprintf("tier = \"staging\"\n approve = %q", r.get(t, "blog").Addons[1].Approval))
	w.run(t, apply, 0)
	if addons := r.get(t, "blog").Addons; addons[0].State != v1alpha1.AddonReady || addons[1].State != v1alpha1.AddonReady {
		t.Errorf("the add-ons are %+v", addons)
	}
	w.run(t, plan, 0)

	other := r.workspace(t, resource("blog", ""))
	other.run(t, plan, 1, `import it with the id "payments/blog"`)
	other.write(t, "main.tf", header+"import {\n to = appenv_environment.blog\n id = \"payments/blog\"\n}\n")
	other.run(t, "plan -generate-config-out generated.tf", 0, "1 to import, 0 to add, 0 to change")
	other.run(t, apply, 0, "1 imported")
	other.run(t, plan, 0)

	exported := workspace{rig: r, dir: t.TempDir()}
	var said strings.Builder
	if cli.Run([]string{"export", "blog", "--format", "terraform", "-o", exported.dir, "--kubeconfig", r.Members[team].Kubeconfig}, nil, &said, &said) != 0 {
		t.Fatal(said.String())
	}
	exported.run(t, "init", 0)
	exported.run(t, "validate", 0)
	exported.run(t, plan, 2, "1 to import, 0 to add, 0 to change")

	reader := r.workspace(t, header+`
		data "appenv_catalog" "all" {}
		data "appenv_environment" "blog" { id = "payments/blog" }
		output "read" {
			value = join(" ", [data.appenv_environment.blog.tier, one(data.appenv_environment.blog.addons.seed.after), data.appenv_environment.blog.db_endpoint,
				data.appenv_catalog.all.clouds.aws.db_sizes[0], data.appenv_catalog.all.clouds.aws.addons.seed.kind, data.appenv_catalog.all.namespaces.payments])
		}`)
	reader.run(t, apply, 0, "staging migrate "+r.get(t, "blog").DBEndpoint+" small job payments")

	w.run(t, destroy, 0)
	other.run(t, plan, 2, "has been deleted", "appenv undelete", "1 to add")
}

// begun returns once an apply has made the environment.
func (r *rig) begun(t *testing.T, name string) (env *restapi.Environment) {
	t.Helper()
	eventually(t, func() (err error) {
		env, err = r.api.Get(t.Context(), key(name))
		return err
	})
	return env
}

func (r *rig) interrupt(t *testing.T) {
	t.Helper()
	r.Provider.Inject(sim.Target{}, sim.FailCreate, "no capacity")
	w := r.workspace(t, resource("cut", `services = ["cache"]`))
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	killed := w.command(ctx, apply)
	must(t, killed.Start())
	first := r.begun(t, "cut")
	if kill(); killed.Wait() == nil {
		t.Fatal("the apply ended before it was killed")
	}

	w.replace(t, `services`, "wait_timeout = \"2s\"\n services")
	w.run(t, apply, 1, "outlasted wait_timeout", "The next apply carries on")
	r.Provider.LiftAll()
	w.replace(t, `wait_timeout = "2s"`, "cache_nodes = 2")
	w.run(t, apply, 0, "1 added, 0 changed, 0 destroyed")
	w.run(t, plan, 0)
	if now := r.get(t, "cut"); now.UID != first.UID || now.Cache.Nodes != 2 {
		t.Errorf("it began as %s, and is now %+v", first.UID, now)
	}
}

func (r *rig) race(t *testing.T) {
	t.Helper()
	r.Provider.Inject(sim.Target{}, sim.FailCreate, "no capacity")
	var applies sync.WaitGroup
	outputs, statuses := make([]string, 2), make([]int, 2)
	rivals := []workspace{r.workspace(t, resource("twice", `services = ["cache"]`)), r.workspace(t, resource("twice", `services = ["cache"]`))}
	// Both plan first, so both go on to create.
	for _, w := range rivals {
		w.run(t, "plan -out both.plan", 0)
	}
	for i, w := range rivals {
		applies.Go(func() { outputs[i], statuses[i] = w.try(t.Context(), "apply both.plan") })
	}
	first := r.begun(t, "twice")
	r.Provider.LiftAll()
	applies.Wait()

	winner := statuses[0] // The index of the one that exited with 0, if the other did with 1.
	if statuses[0]+statuses[1] != 1 || !strings.Contains(outputs[1-winner], `import it with the id "payments/twice"`) {
		t.Fatalf("want one to win, got %v:\n%s", statuses, strings.Join(outputs, "\n\n"))
	}
	rivals[winner].run(t, plan, 0)
	rivals[1-winner].run(t, destroy, 0, "0 destroyed")
	if now := r.get(t, "twice"); now.UID != first.UID || now.Phase != v1alpha1.PhaseReady {
		t.Errorf("it began as %s, and is now %+v", first.UID, now)
	}
}
