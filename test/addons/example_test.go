//go:build node

package addons_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
)

const example = "../../example/addons/"

// ask sends a request to the shop's Service.
func (r *rig) ask(ctx context.Context, address string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address, nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{DialContext: r.DialNode, DisableKeepAlives: true}}).Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

func (r *rig) shopAddress(t *testing.T) string {
	t.Helper()
	return r.get(t, "v1", "Service", team, "shop").Text("spec.clusterIP")
}

func (r *rig) expectAnswer(t *testing.T, texts ...string) {
	t.Helper()
	address := r.shopAddress(t)
	eventually(t, func() error {
		answer, err := r.ask(t.Context(), address)
		for _, text := range texts {
			if err == nil && !strings.Contains(answer, text) {
				err = fmt.Errorf("want %s in %s", text, answer)
			}
		}
		return err
	})
}

// keepAsking fails the test if any request does, until stop is called.
func (r *rig) keepAsking(t *testing.T) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	address := r.shopAddress(t)
	var asking sync.WaitGroup
	asking.Go(func() {
		asked := 0
		for tick := time.Tick(500 * time.Millisecond); ctx.Err() == nil; <-tick {
			if _, err := r.ask(ctx, address); err != nil && ctx.Err() == nil {
				t.Errorf("the shop did not answer: %v", err)
			}
			asked++
		}
		t.Logf("The shop was asked %d times.", asked)
	})
	stop = func() { cancel(); asking.Wait() }
	t.Cleanup(stop)
	return stop
}

func (r *rig) sql(t *testing.T, environment, statement string) string {
	t.Helper()
	pod := r.kubectl(t, "get", "pods", "--output=name", "--selector=cnpg.io/instanceRole=primary,platform.acme.io/data-of="+environment)
	return r.kubectl(t, "exec", pod, "--container=postgres", "--", "psql", "app", "--no-align", "--tuples-only", "--command", statement)
}

func version(tag string) string {
	image := "registry.example.com/shop:" + tag
	return "update shop --addon-value migrate.image=" + image + " --addon-value web.image=" + image
}

func (r *rig) deliverTheExample(t *testing.T) {
	t.Helper()
	step := func(name string, test func(*testing.T)) {
		if !t.Run(name, test) {
			t.FailNow()
		}
	}
	step("one apply gives the whole application", r.applyTheExample)
	stop := r.keepAsking(t)
	step("a new version is migrated first", r.upgrade)
	step("a chart that fails is rolled back", r.rollBack)
	step("a migration that times out leaves the old version", r.timeOut)
	step("a migration that fails leaves the old version, and a snapshot", r.failAndRestore)
	stop()
}

func (r *rig) applyTheExample(t *testing.T) {
	t.Helper()
	planned, _ := r.try("plan " + example + "environment.yaml")
	expectText(t, planned, "1. dashboards runs; migrate runs; uploads runs", "2. web runs", "Runs the add-on web, after migrate and uploads.")
	_, err := r.run(t.Context(), r.Members[team], "kubectl", "apply", "--filename", example+"environment.yaml")
	must(t, err)
	all := r.await(t, "shop", map[string]string{"migrate": "Ready", "uploads": "Ready", "web": "Ready", "dashboards": "Ready"})
	r.kubectl(t, "wait", "appenv/shop", "--for=condition="+v1alpha1.ConditionAddonsReady)
	r.expectAnswer(t, `"version":1`, `[{"name":"teapot"}]`)

	mounted := r.kubectl(t, "get", "deployment/shop", "--output=jsonpath={..claimName}")
	if all["uploads"].Outputs["claim"] != mounted || r.get(t, "v1", "PersistentVolumeClaim", team, mounted).Text("status.phase") != "Bound" {
		t.Errorf("the chart mounts %q, and the module made %v", mounted, all["uploads"].Outputs)
	}
	expectText(t, r.kubectl(t, "get", "configmap/shop-dashboard", "--output=jsonpath={.data}"), `\"Shop\"`, r.environment(t, "shop").Status.Database.Host)
	expectText(t, r.appenv(t, "graph shop -o mermaid"), "addon_migrate & addon_uploads --> addon_web", `"web<br>helm, Ready"`)

	// The module, the manifests and the snapshot are all under way before any of them ends.
	begun := []event{created("Workspace", "shop-uploads"), created("Kustomization", "shop-dashboards"), created("Backup", "shop-")}
	for _, first := range begun[:2] {
		r.journal.expectOrder(t, first, reports("Workspace", "shop-uploads", "Ready"))
		r.journal.expectOrder(t, first, reports("Job", "shop-migrate", "Complete"), created("Release", "shop-web"))
	}
	r.journal.expectOrder(t, begun[2], reports("Workspace", "shop-uploads", "Ready"), created("Release", "shop-web"))
}

func (r *rig) upgrade(t *testing.T) {
	t.Helper()
	const greeting = `$(id) and ${HOME}, "quoted"`
	expectText(t, r.appenv(t, version("2")+waiting, "--addon-value", "web.greeting="+greeting),
		"1. dashboards stays as it is; migrate runs; uploads stays as it is", "Runs the add-on migrate again. A snapshot of the database is taken first.")
	r.expectAnswer(t, `"version":2`, `"cents":1200`, fmt.Sprintf("%q", greeting))

	migrate := r.addons(t, "shop")["migrate"]
	job := strings.TrimPrefix(migrate.Resource, "job/")
	r.journal.expectOrder(t,
		event{"Backup", "shop-", "is completed", func(e entry) bool {
			return strings.HasSuffix(e.Annotation("crossplane.io/composition-resource-name"), migrate.Snapshot) && e.Text("status.phase") == "completed"
		}},
		created("Job", job), reports("Job", job, "Complete"), has("Release", "shop-web", "spec.forProvider.values.image", "registry.example.com/shop:2"))
}

func (r *rig) rollBack(t *testing.T) {
	t.Helper()
	expectText(t, r.appenvFails(t, "update shop --addon-value web.image=registry.example.com/shop:missing"+waiting), "it is back on the last values that worked")
	r.await(t, "shop", map[string]string{"web": "RolledBack"})
	if image := r.kubectl(t, "get", "deployment/shop", "--output=jsonpath={..image}"); image != "registry.example.com/shop:2" {
		t.Errorf("the Deployment is left with %s", image)
	}
	r.appenv(t, version("2")+waiting)
}

// publish makes a version with the example's migrations and more.
func (r *rig) publish(t *testing.T, tag string, migrations map[string]string) {
	t.Helper()
	for _, name := range []string{"1-products.sql", "2-prices.sql"} {
		statements, err := os.ReadFile(example + "shop/migrations/" + name)
		must(t, err)
		migrations[name] = string(statements)
	}
	must(t, r.PublishShop(t.Context(), tag, migrations))
}

func (r *rig) expectNeverDeployed(t *testing.T, tag string) {
	t.Helper()
	r.await(t, "shop", map[string]string{"migrate": "Failed", "web": "Waiting: migrate has failed"})
	r.expectAnswer(t, `"version":2`)
	if sent := r.journal.all(has("Release", "shop-web", "spec.forProvider.values.image", "registry.example.com/shop:"+tag)); len(sent) > 0 {
		t.Errorf("the chart was given version %s", tag)
	}
	if phase := r.environment(t, "shop").Status.Phase; phase != v1alpha1.PhaseDegraded {
		t.Errorf("the phase is %s", phase)
	}
}

func (r *rig) timeOut(t *testing.T) {
	t.Helper()
	r.publish(t, "slow", map[string]string{"3-slow.sql": "SELECT pg_sleep(90)"})
	expectText(t, r.appenvFails(t, version("slow")+waiting), "the add-on migrate", "it did not finish within 1m")
	r.expectNeverDeployed(t, "slow")
}

func (r *rig) failAndRestore(t *testing.T) {
	t.Helper()
	r.publish(t, "broken", map[string]string{"3-free.sql": "UPDATE products SET cents = 0", "4-slip.sql": "ALTER TABLE prodcuts ADD colour text"}) //nolint:misspell // That is the slip.
	expectText(t, r.appenvFails(t, version("broken")+waiting), `cannot apply 4-slip.sql: ERROR: relation "prodcuts" does not exist`)               //nolint:misspell // Likewise.
	r.expectNeverDeployed(t, "broken")
	r.expectAnswer(t, `"cents":0`)

	r.sql(t, "shop", "select pg_switch_wal()")
	expectText(t, r.appenv(t, "restore shop --yes --timeout 5m --snapshot "+r.addons(t, "shop")["migrate"].Snapshot), "The change is made, but the add-on migrate")
	if cents, from := r.sql(t, "shop-restored", "select cents from products"), r.environment(t, "shop").Status.DatabaseFrom; cents != "1200" || from != "shop-restored" {
		t.Errorf("the snapshot has a price of %q, and the Secret leads to %q", cents, from)
	}
	if copied := r.environment(t, "shop-restored"); copied.Spec.Parameters.Addons != nil {
		t.Errorf("the copy would run %v", *copied.Spec.Parameters.Addons)
	}
	r.appenv(t, version("2")+" --unset database-from"+waiting)
	r.appenv(t, "delete shop-restored"+waiting)

	// Of five, the newest two stay, with the one from before the failures began.
	eventually(t, func() error {
		var labels []string
		for _, s := range r.environment(t, "shop").Status.Snapshots {
			labels = append(labels, s.Label)
		}
		if got := strings.Join(labels, " "); got != "before-migrate-3 before-migrate-4 before-migrate-5" {
			return fmt.Errorf("the snapshots are %s", got)
		}
		return nil
	})
}
