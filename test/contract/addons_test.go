package contract_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/test/rigs/crdtest"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

const catalogue = `
migrate:
  job: {image: "${values.image}", command: [migrate, up], env: {NOTE: "${values.note}"}}
  schema: {required: [image], properties: {image: {type: string}, note: {}}}
  snapshotBefore: true
  timeout: 8s
bucket: {terraform: {module: "git::https://git.example.com/modules//bucket?ref=v3"}, holdsData: true}
web: {helm: {chart: {repository: "oci://registry.example.com/charts", name: web, version: 1.4.0}}, onFailure: rollback}
dashboards: {kustomize: {source: {kind: GitRepository, name: platform}, path: ./dashboards}, tiers: [dev, staging]}
`

const application = `
migrate: {values: {image: "shop:1"}}
bucket: {values: {name: uploads}}
web: {values: {image: "shop:1", bucketName: "${addons.bucket.outputs.name}", secretName: "${connectionSecret}"}, after: [migrate]}
dashboards: {values: {host: "${database.host}"}}
`

func fromYAML(tb testing.TB, text string) (block map[string]any) {
	tb.Helper()
	if err := yaml.Unmarshal([]byte(text), &block); err != nil {
		tb.Fatal(err)
	}
	return block
}

// A delivery is an environment with add-ons.
type delivery struct {
	*testplane.Environment
	t *testing.T
	p *testplane.Plane
}

func deliver(t *testing.T, p *testplane.Plane, more parameters) delivery {
	t.Helper()
	p.Archive()
	p.Settings["addons"] = fromYAML(t, catalogue)
	d := delivery{p.Create("payments", "shop", more), t, p}
	d.set(application)
	d.Expect("Ready")
	return d
}

func deliverOnAWS(t *testing.T, more parameters) delivery {
	t.Helper()
	return deliver(t, testplane.New(t, testplane.AWS()), more)
}

func (d delivery) edit(addons string) { d.Edit(parameters{"addons": fromYAML(d.t, addons)}) }

func (d delivery) set(addons string) {
	d.t.Helper()
	d.edit(addons)
	d.p.Settle()
}

func (d delivery) release(tag string) {
	d.t.Helper()
	d.set(fmt.Sprintf(`{migrate: {values: {image: "shop:%s"}}, web: {values: {image: "shop-%[1]s"}}}`, tag))
}

func (d delivery) changeCatalogue(patch string) {
	d.t.Helper()
	d.p.Settings["addons"] = sim.Merge(d.p.Settings.Child("addons"), fromYAML(d.t, patch))
	d.p.Settle()
}

func (d delivery) addon(name string) (status v1alpha1.AddonStatus) {
	for _, a := range d.Status().Addons {
		if a.Name == name {
			return a
		}
	}
	return status
}

func (d delivery) expectAddon(name string, state v1alpha1.AddonState, text string) {
	d.t.Helper()
	if a := d.addon(name); d.Refusal != nil || a.State != state || !strings.Contains(a.Message, text) {
		d.t.Fatalf("want %s to be %s with %q, got %+v and the refusal %v", name, state, text, a, d.Refusal)
	}
}

func (d delivery) approve(name string) {
	d.t.Helper()
	d.Annotate(v1alpha1.AnnotationApproveChanges, d.addon(name).Approval)
	d.p.Settle()
}

func (d delivery) chartValue(name string) any {
	return d.Resource("addon-web").Get("spec.forProvider.values." + name)
}

func (d delivery) keysFrom(prefix string) (keys []string) {
	for key := range d.Refs {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (d delivery) plan() *restapi.Plan {
	d.t.Helper()
	planned, err := plan.Make(d.Inputs(), d.p.Clouds, d.p.Now)
	if err != nil {
		d.t.Fatal(err)
	}
	return planned
}

func (d delivery) expectPlan(texts ...string) {
	d.t.Helper()
	var out strings.Builder
	_ = plan.Write(&out, d.plan(), false)
	for _, text := range texts {
		if !strings.Contains(out.String(), text) {
			d.t.Errorf("want %q in the plan:\n%s", text, &out)
		}
	}
}

func TestAddonsAreDeliveredAndThenRest(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		d := deliver(t, p, nil)
		// What a cloud makes later must not take an add-on's account for its own.
		d.Edit(parameters{"dbReplicas": 1, "dbSize": "large"})
		p.LetChangesThrough()
		d.Expect("Ready")
		p.ExpectRest()
		p.ExpectNoMistakes()
		if got := []any{d.chartValue("bucketName"), d.chartValue("secretName")}; !cmp.Equal(got, []any{"uploads", "shop-connection"}) {
			t.Errorf("the chart got %v", got)
		}
		if host := d.Resource("addon-dashboards").Text("spec.postBuild.substitute.host"); host != d.Secret()["PGHOST"] {
			t.Errorf("the manifests got the host %q", host)
		}
		if planned := d.plan(); planned.Action != restapi.Unchanged || !d.XR.Condition(v1alpha1.ConditionAddonsReady).IsTrue() {
			t.Errorf("the plan is %+v, and the conditions are %v", planned, d.Result.Conditions)
		}

		// Where a snapshot cannot be had, or is no better than a moment, the moment stands in.
		migrate := d.addon("migrate")
		_, err := time.Parse(time.RFC3339, migrate.RestoreTime)
		if byTime := p.Cloud.Name == "gcp" || p.Cloud.Name == "azure"; byTime != (err == nil) || byTime == (migrate.Snapshot == "before-migrate-1") {
			t.Errorf("the way back is %+v", migrate)
		}
	})
}

func TestAddonsHaveFrozenKeysAndFitTheRealCRDs(t *testing.T) {
	d := deliverOnAWS(t, nil)
	got := map[string]string{}
	for _, r := range d.Result.Desired {
		if compose.IsAddonKey(r.Key) {
			got[r.Key] = r.Object.Kind() + " " + r.Object.Name()
		}
	}
	want := map[string]string{
		"addon-bucket":                    "Workspace shop-bucket-rsx4nt4xcy4",
		"addon-dashboards":                "Kustomization shop-dashboards-kbf4q7qahpm",
		"addon-migrate.1-66b1c2":          "Job shop-migrate-bp4j3hwbqkz-1-66b1c2",
		"addon-web":                       "Release shop-web-jn7g4abxgh6",
		"addons-record":                   "ConfigMap shop-addons",
		"addons-usage..connection-secret": "Usage shop-connection-secret-xajx47yikpc",
		"addons-usage..rds-database":      "Usage shop-rds-database-rr32rbpvl4f",
		"addons-usage.bucket":             "Usage shop-bucket-rsx4nt4xcy4",
		"addons-usage.dashboards":         "Usage shop-dashboards-kbf4q7qahpm",
		"addons-usage.web.bucket":         "Usage shop-web-bucket-5c6mss6ym53",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("a changed key or name deletes users' resources (-frozen +now):\n%s", diff)
	}

	providers := crdtest.RealProviders(t)
	for _, key := range d.keysFrom(compose.AddonKeys) {
		i := slices.IndexFunc(d.Result.Desired, func(r compose.Desired) bool { return r.Key == key })
		o := d.Result.Desired[i].Object.Clone()
		o.Set("metadata.namespace", "payments")
		if err := providers.Check(o); err != nil {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestAPlanSaysWhatWillRun(t *testing.T) {
	p := testplane.New(t, testplane.AWS())
	p.Settings["addons"] = fromYAML(t, catalogue)
	d := delivery{p.Create("payments", "shop", nil), t, p}
	d.edit(application)
	d.expectPlan("1. bucket runs; dashboards runs; migrate runs\n    2. web runs", "+ addon-web (Release", `bucketName: "${addons.bucket.outputs.name}"`)
	p.Settle()

	d.edit(`{migrate: {values: {image: "shop:2"}}, bucket: {values: {size: 2}}}`)
	d.expectPlan("1. bucket runs; dashboards stays as it is; migrate runs\n    2. web may run", "Runs the add-on migrate again. A snapshot of the database is taken first.",
		"spec.forProvider.varmap.size: (unset) -> 2", "! The add-on bucket holds data")
	if p.Settle(); d.addon("web").Runs != 1 {
		t.Errorf("no output changed, and the chart has had %d runs", d.addon("web").Runs)
	}

	p.Settings.Set("addons.web.helm.chart.version", "1.5.0")
	d.expectPlan(`spec.forProvider.chart.version: "1.4.0" -> "1.5.0"`, "Runs the add-on web again, after bucket and migrate.")
	p.Settle()
	d.edit(`{web: null, bucket: null}`)
	d.expectPlan("Once nothing uses it: bucket is removed; web is removed", "! Removes the add-on bucket, and erases the data", "The removal of the add-on bucket waits for your approval")
}

func TestAPlanSaysWhatASwapRunsAndWhatAFailureStops(t *testing.T) {
	p := testplane.New(t, testplane.AWS())
	d := deliver(t, p, nil)
	p.Create("payments", "copy", nil)
	d.release("broken")
	p.Settle()
	d.Edit(parameters{"databaseFrom": map[string]any{"environment": "copy"}})
	d.expectPlan("dashboards runs", "Runs the add-on dashboards again.", "It waits until migrate, which has failed, succeeds.")
	if p.Settle(); d.addon("dashboards").Runs != 2 {
		t.Errorf("the manifests have had %d runs", d.addon("dashboards").Runs)
	}
}

func TestAFailedMigrationHoldsUpOnlyWhatComesAfterIt(t *testing.T) {
	for tag, reason := range map[string]string{"broken": "its pod failed; see `kubectl logs job/", "slow": "it did not finish within 8s"} {
		d := deliverOnAWS(t, nil)
		secret := d.Secret()
		d.release(tag)
		d.Expect("Degraded", "The add-on migrate failed: "+reason)
		d.expectAddon("web", v1alpha1.AddonWaiting, "migrate has failed")
		d.p.ExpectRest()

		d.Edit(parameters{"dbSize": "medium"})
		d.set(`{dashboards: {values: {title: Shop}}}`)
		d.expectAddon("dashboards", v1alpha1.AddonReady, "")
		if class := d.Status().Database.Class; class != "db.t3.medium" || d.chartValue("image") != "shop:1" || !d.Result.Usable || !cmp.Equal(secret, d.Secret()) {
			t.Errorf("the database is %s, the chart has %v, or the Secret has changed", class, d.chartValue("image"))
		}
		d.release("2")
		if d.Expect("Ready"); d.chartValue("image") != "shop-2" {
			t.Errorf("the chart has %v", d.chartValue("image"))
		}
	}
}

func TestAFailuresReasonHoldsNoPassword(t *testing.T) {
	d := deliverOnAWS(t, nil)
	d.edit(`{migrate: {values: {image: "shop:broken"}}}`)
	d.p.RunUntil(func() bool { return d.addon("migrate").Runs == 2 && d.runningJob() != nil })
	pod := object.Object{"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"namespace": "payments", "name": "pod"}}
	pod.SetLabel("batch.kubernetes.io/controller-uid", d.runningJob().Text("metadata.uid"))
	stored, _ := d.p.Store.Apply("kubelet", pod)
	ended := sim.Object{"exitCode": 3, "reason": "Error", "message": "cannot reach " + d.Secret()["DATABASE_URL"]}
	_ = d.p.Store.SetStatus(stored, sim.Object{"containerStatuses": []any{sim.Object{"state": sim.Object{"terminated": ended}}}})
	d.p.Settle()
	d.expectAddon("migrate", v1alpha1.AddonFailed, "it exited with status 3: cannot reach postgresql://app:[redacted]@")
}

func (d delivery) runningJob() object.Object {
	for _, key := range d.keysFrom("addon-migrate.") {
		if job := d.Resource(key); job.Get("spec.suspend") == false && job.List("status.conditions") == nil {
			return job
		}
	}
	return nil
}

func TestAJobRunsOnlyWhenItsValuesChange(t *testing.T) {
	d := deliverOnAWS(t, nil)
	for reason, act := range map[string]func(){
		"it is cleaned up":           func() { _ = d.p.Store.Delete(d.Refs[d.keysFrom("addon-migrate.")[0]]) },
		"the status is lost":         func() { delete(d.XR, "status") },
		"its entry changes":          func() { d.changeCatalogue(`{migrate: {job: {command: [migrate]}, retries: 3}}`) },
		"the passwords are replaced": func() { d.Annotate(v1alpha1.AnnotationRotate, "1") },
		"its order changes":          func() { d.edit(`{migrate: {after: [bucket]}}`) },
	} {
		act()
		if d.p.Settle(); d.addon("migrate").Runs != 1 || d.addon("migrate").State != v1alpha1.AddonReady {
			t.Fatalf("once %s, it is %+v", reason, d.addon("migrate"))
		}
	}
}

func TestAJobWhoseEndWasNotSeenWaitsForItsUser(t *testing.T) {
	d := deliverOnAWS(t, nil)
	d.edit(`{migrate: {values: {image: "shop:2"}}}`)
	d.p.RunUntil(func() bool { return d.runningJob() != nil })
	_ = d.p.Store.Delete(sim.RefOf(d.runningJob()))
	d.p.Settle()
	d.expectAddon("migrate", v1alpha1.AddonFailed, "may or may not have done its work")
	if d.approve("migrate"); d.addon("migrate").Runs != 3 {
		t.Errorf("the retry gave %+v", d.addon("migrate"))
	}
	d.Expect("Ready")
}

func TestARunningJobIsNeverCutOff(t *testing.T) {
	for _, edit := range []string{`{migrate: {values: {image: "shop:3"}}}`, `{migrate: null, web: {after: null}}`} {
		d := deliverOnAWS(t, nil)
		d.edit(`{migrate: {values: {image: "shop:slow"}}}`)
		d.p.RunUntil(func() bool { return d.runningJob() != nil })
		job := sim.RefOf(d.runningJob())
		d.edit(edit)
		var last object.Object
		d.p.RunUntil(func() bool {
			if now, _ := d.p.Store.Get(job); now != nil {
				last = now
			}
			return false
		})
		if _, err := d.p.Store.Get(job); err == nil || !last.Condition("Failed").IsTrue() {
			t.Errorf("after %s, the Job was last %v", edit, last["status"])
		}
	}
}
