package contract_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

func TestRollbackReturnsToWhatWorked(t *testing.T) {
	d := deliverOnAWS(t, nil)
	d.changeCatalogue(`{web: {retries: 2}}`)
	d.edit(`{web: {values: {image: broken}}, dashboards: {values: {title: New}, after: [web]}}`)
	attempts := map[any]bool{}
	d.p.RunUntil(func() bool {
		if d.chartValue("image") == "broken" {
			attempts[d.Resource("addon-web").Int("spec.forProvider.values.global.appenvAttempt")] = true
		}
		return false
	})
	d.expectAddon("web", v1alpha1.AddonRolledBack, "it is back on the last values that worked, after: it is broken")
	d.expectAddon("dashboards", v1alpha1.AddonWaiting, "web has failed")
	if d.p.ExpectRest(); d.chartValue("image") != "shop:1" || len(attempts) != 3 {
		t.Errorf("the chart has %v, after the attempts %v", d.chartValue("image"), attempts)
	}
	d.set(`{web: {values: {image: "shop:1"}}}`)
	d.Expect("Ready")
}

func TestContinueLetsTheRestGoAhead(t *testing.T) {
	d := deliverOnAWS(t, nil)
	d.changeCatalogue(`{migrate: {onFailure: continue}}`)
	d.release("broken")
	if d.Expect("Degraded", "migrate failed"); d.chartValue("image") != "shop-broken" {
		t.Errorf("the chart has %v", d.chartValue("image"))
	}
}

func TestAModuleThatTakesTooLongFailsUntilItEnds(t *testing.T) {
	d := deliverOnAWS(t, nil)
	d.changeCatalogue(`{bucket: {timeout: 5s}}`)
	d.set(`{bucket: {values: {pace: slow}}}`)
	d.expectAddon("bucket", v1alpha1.AddonFailed, "it did not finish within 5s")
	if keys := d.keysFrom("addon-bucket"); len(keys) != 1 {
		t.Errorf("its timer is left: %v", keys)
	}
}

func TestAMissingOutputIsNamed(t *testing.T) {
	d := deliverOnAWS(t, nil)
	d.set(`{web: {values: {bucketName: "${addons.bucket.outputs.nmae}"}}}`)
	if d.expectAddon("web", v1alpha1.AddonFailed, "has no value"); d.chartValue("bucketName") != "uploads" {
		t.Errorf("the chart has %v", d.chartValue("bucketName"))
	}
	d.set(`{web: {values: {bucketName: "${addons.bucket.outputs.name}"}}, bucket: {values: {name: "{{ lookup }}"}}}`)
	d.expectAddon("web", v1alpha1.AddonFailed, "a chart may run as a template")
}

func TestAnApprovalIsForOneRun(t *testing.T) {
	d := deliverOnAWS(t, nil)
	d.changeCatalogue(`{migrate: {approval: [dev]}, web: {approval: [dev]}}`)
	d.Expect("Ready")
	for _, tag := range []string{"2", "3", "2"} {
		before, snapshots := d.chartValue("image"), d.keysFrom("db-snapshot-")
		d.release(tag)
		d.Expect("Updating", "The add-on migrate waits until you annotate the environment with")
		for _, c := range d.Status().PendingChanges {
			if c.Approval == "" {
				t.Errorf("%+v would keep a client waiting", c)
			}
		}
		// The later one can be approved first.
		if d.approve("web"); d.chartValue("image") != before || !cmp.Equal(snapshots, d.keysFrom("db-snapshot-")) {
			t.Fatalf("before its migration was approved, the chart has %v and the snapshots are %v", d.chartValue("image"), d.keysFrom("db-snapshot-"))
		}
		d.approve("migrate")
		d.Expect("Ready")
	}
}

func TestTheSnapshotFromBeforeTheFailuresIsKept(t *testing.T) {
	d := deliverOnAWS(t, nil)
	d.changeCatalogue(`{migrate: {keepSnapshots: 2}}`)
	d.Edit(parameters{"snapshots": []any{"before-migrate-1"}})
	d.release("broken")
	d.approve("migrate")
	d.approve("migrate")
	want := []string{"db-snapshot-before-migrate-1", "db-snapshot-before-migrate-2", "db-snapshot-before-migrate-4"}
	if diff := cmp.Diff(want, d.keysFrom("db-snapshot-")); diff != "" {
		t.Errorf("the user's own, the sound one and the newest (-want +got):\n%s", diff)
	}

	d.set(`{migrate: null, web: {after: null}}`)
	if d.Expect("Updating", "cannot be brought back"); !cmp.Equal(want, d.keysFrom("db-snapshot-")) {
		t.Errorf("its removal left %v", d.keysFrom("db-snapshot-"))
	}
}

func TestWithNoBackupsAMigrationAsksFirst(t *testing.T) {
	p := testplane.New(t, testplane.OnPrem())
	p.Settings["addons"] = fromYAML(t, catalogue)
	p.Settings.Set("onprem.backup", map[string]any{})
	d := delivery{p.Create("payments", "shop", nil), t, p}
	d.set(application)
	d.expectAddon("migrate", v1alpha1.AddonWaiting, "can have no snapshot")
	d.approve("migrate")
	d.Expect("Ready")
}

func TestNoSnapshotIsTakenOfADatabaseThatIsNotInUse(t *testing.T) {
	d := deliverOnAWS(t, nil)
	d.p.Create("payments", "copy", parameters{"services": []any{"database"}})
	d.Edit(parameters{"databaseFrom": map[string]any{"environment": "copy"}})
	d.release("2")
	if a := d.addon("migrate"); a.State != v1alpha1.AddonReady || a.Snapshot != "" || a.RestoreTime == "" {
		t.Errorf("got %+v", a)
	}
}

func TestRemovalGoesInReverseAndAsksBeforeLosingData(t *testing.T) {
	d := deliverOnAWS(t, parameters{"deletionProtection": true})
	bucket, web := d.Refs["addon-bucket"], d.Refs["addon-web"]
	exists := func(ref sim.Ref) bool { _, err := d.p.Store.Get(ref); return err == nil }
	if d.Resource("addon-bucket").Label(v1alpha1.LabelProtected) != "true" {
		t.Error("the bucket is not protected")
	}

	d.edit(`{bucket: null, web: {values: {bucketName: slow}}}`)
	d.p.Settle()
	d.expectAddon("bucket", v1alpha1.AddonRemoving, "it holds data")
	d.approve("bucket")
	d.expectAddon("bucket", v1alpha1.AddonRemoving, "web still uses it")

	d.edit(`{web: null, dashboards: null}`)
	d.p.RunUntil(func() bool {
		if o, _ := d.p.Store.Get(bucket); sim.Str(o, "metadata", "deletionTimestamp") != "" && (exists(web) || sim.Str(o, "metadata", "labels", v1alpha1.LabelProtected) != "") {
			t.Error("the bucket was deleted before the chart was gone, or while it was protected")
		}
		return false
	})
	if d.Expect("Ready"); exists(bucket) || d.keysFrom(compose.AddonUsageKeys) != nil {
		t.Errorf("these are left: %v", d.keysFrom("addon"))
	}
}

func TestATierThatSkipsAnAddonRemovesIt(t *testing.T) {
	d := deliverOnAWS(t, nil)
	d.edit(`{web: {after: [dashboards]}, dashboards: {after: [migrate]}}`)
	d.Edit(parameters{"tier": "prod"})
	d.p.LetChangesThrough()
	if d.expectAddon("dashboards", v1alpha1.AddonSkipped, "only for dev and staging"); d.keysFrom("addon-dashboards") != nil {
		t.Error("its manifests are left")
	}
	d.release("broken")
	d.expectAddon("web", v1alpha1.AddonWaiting, "dashboards")
}

func TestNoChangeOfTheCatalogueRemovesAnythingOrStopsTheDatabase(t *testing.T) {
	for patch, why := range map[string]string{
		`{bucket: null, web: null, migrate: null, dashboards: null}`:         "the catalogue no longer has it",
		`{bucket: {terraform: null, job: {image: a}, holdsData: false}}`:     "ran as terraform, and the catalogue now has it as job",
		`{bucket: {schema: {required: [region]}}}`:                           "values.region: is required",
		`{bucket: {timeout: soon}}`:                                          "input.addons.bucket.timeout",
		`{bucket: {terraform: {values: {a: "${addons.web.outputs.name}"}}}}`: "input.addons.bucket.terraform.values.a",
	} {
		d := deliverOnAWS(t, nil)
		expectUntouched(t, d.Environment, func() { d.changeCatalogue(patch) })
		d.expectAddon("bucket", v1alpha1.AddonReady, why)
		d.Edit(parameters{"dbSize": "medium"})
		d.p.Settle()
		d.Expect("Ready", "is kept as it is")

		other := d.p.Create("payments", "plain", nil)
		d.set(`{bucket: {values: {name: other}}}`)
		if other.Expect("Ready"); d.Refusal == nil {
			t.Errorf("after %s, new values were taken", patch)
		}
	}
}

func TestALostRecordRemovesAndRepeatsNothing(t *testing.T) {
	for reason, lose := range map[string]func(d delivery){
		"deleted": func(d delivery) { _ = d.p.Store.Delete(d.Refs[compose.KeyAddonRecord]) },
		"spoilt": func(d delivery) {
			_, _ = d.p.Store.Patch(d.Resource(compose.KeyAddonRecord), sim.Object{"data": sim.Object{"bucket": "{", "migrate": `{"kind":"other","spec":{}}`}})
		},
		"of a restored control plane": func(d delivery) { delete(d.XR, "status"); d.Refs = nil },
	} {
		d := deliverOnAWS(t, nil)
		uids := func() (all []string) {
			for _, ref := range d.p.Store.Refs() {
				if o, _ := d.p.Store.Get(ref); ref.Kind != "ConfigMap" && ref.Kind != "Usage" {
					all = append(all, ref.String()+" "+sim.Str(o, "metadata", "uid")+sim.Str(o, "metadata", "deletionTimestamp"))
				}
			}
			return all
		}
		before := uids()
		lose(d)
		d.p.Settle()
		if diff := cmp.Diff(before, uids()); diff != "" || d.Refusal != nil || !d.addon("bucket").HoldsData || d.addon("migrate").State != v1alpha1.AddonReady {
			t.Errorf("with a record that is %s: %v, %+v\n%s", reason, d.Refusal, d.Status().Addons, diff)
		}
	}
}

func TestAReleaseLeavesTheAddonsRunning(t *testing.T) {
	d := deliverOnAWS(t, nil)
	d.Annotate(v1alpha1.AnnotationRelease, "true")
	d.p.Settle()
	policies := strings.Join(append(d.Resource("addon-web").Texts("spec.managementPolicies"), d.Resource("addon-bucket").Texts("spec.managementPolicies")...), " ")
	if d.Status().Management != v1alpha1.ManagementReleased || policies != "Observe Observe" || d.Resource("addon-dashboards").Text("spec.deletionPolicy") != "Orphan" {
		t.Errorf("it is %q, with the policies %s", d.Status().Management, policies)
	}
}
