package contract_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

// A witness watches the cluster, and never the status.
type witness struct {
	delivery
	// started counts the Jobs that have begun, by image, and migrated has the images that succeeded.
	started  map[string]map[string]bool
	migrated map[string]bool
	bucket   string
}

func (w *witness) look() {
	w.t.Helper()
	running := 0
	jobs, _ := w.p.Store.List("batch/v1", "Job", "payments")
	for _, job := range jobs {
		o := object.Object(job)
		image := object.From(o.List("spec.template.spec.containers")[0]).Text("image")
		if !strings.HasPrefix(image, "shop") || o.Text("status.startTime") == "" {
			continue
		}
		if w.started[image] == nil {
			w.started[image] = map[string]bool{}
		}
		if w.started[image][o.Text("metadata.uid")] = true; len(w.started[image]) > 1 {
			w.t.Fatalf("%s has run twice", image)
		}
		if w.migrated[image] = o.Condition("Complete").IsTrue(); o.List("status.conditions") == nil {
			running++
		}
	}
	if running > 1 {
		w.t.Fatal("two migrations run at once")
	}
	releases, _ := w.p.Store.List("helm.m.crossplane.io/v1beta1", "Release", "payments")
	for _, release := range releases {
		if image := object.Object(release).Text("spec.forProvider.values.image"); !w.migrated[strings.Replace(image, "/", ":", 1)] {
			w.t.Fatalf("the chart has %s, whose migration has not succeeded", image)
		}
	}
	workspaces, _ := w.p.Store.List("opentofu.m.upbound.io/v1beta1", "Workspace", "payments")
	if len(workspaces) != 1 || sim.Str(workspaces[0], "metadata", "uid") != w.bucket || object.Object(workspaces[0]).Terminating() {
		w.t.Fatalf("nobody approved the bucket's removal, and there is %v", workspaces)
	}
}

func TestAddonsKeepTheirPromisesUnderLagAndCrashes(t *testing.T) {
	for seed := range uint64(max(1, *sequences/25)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 15))
			d := deliverOnAWS(t, parameters{"services": []any{"database"}})
			w := &witness{d, map[string]map[string]bool{}, map[string]bool{}, d.Resource("addon-bucket").Text("metadata.uid")}
			w.look()
			d.Lagging, d.Killed = func() bool { return random.IntN(3) == 0 }, func() bool { return random.IntN(60) == 0 }
			release := func(version int, tag string) {
				d.edit(fmt.Sprintf(`{migrate: {values: {image: "shop%d:%s"}}, web: {values: {image: "shop%[1]d/%[2]s"}, after: [migrate]}}`, version, tag))
			}
			for version := range 150 {
				switch random.IntN(30) {
				case 0, 1:
					release(version, []string{"good", "good", "broken", "slow"}[random.IntN(4)])
				case 2:
					d.edit(`{bucket: null, web: {values: {bucketName: null}}}`)
				case 3:
					d.edit(fmt.Sprintf(`{bucket: {values: {name: b%d}}}`, version))
				case 4:
					d.edit([]string{`{dashboards: null}`, `{dashboards: {after: [web]}}`}[random.IntN(2)])
				case 5:
					for _, key := range d.keysFrom("addon-migrate.") {
						if d.Resource(key).List("status.conditions") != nil {
							_ = d.p.Store.Delete(d.Refs[key])
						}
					}
				}
				d.p.Round()
				w.look()
			}

			d.Lagging, d.Killed = nil, nil
			release(1000, "good")
			d.edit(`{bucket: {values: {name: last}}}`)
			d.p.RunUntil(func() bool { w.look(); return false })
			if d.Expect("Ready"); d.chartValue("image") != "shop1000/good" || len(d.keysFrom("db-snapshot-")) > 3 {
				t.Errorf("the chart has %v, and the snapshots are %v", d.chartValue("image"), d.keysFrom("db-snapshot-"))
			}
		})
	}
}

func TestAHundredAddonsComeAndGo(t *testing.T) {
	p := testplane.New(t, testplane.AWS())
	p.OfferAddons(v1alpha1.MaxAddons)
	env := p.Running(testplane.WithAddons(v1alpha1.MaxAddons))
	p.ExpectRest()
	if size := len(asJSON(env.XR)); len(env.Status().Addons) != v1alpha1.MaxAddons || size > 100<<10 {
		t.Errorf("%d add-ons take %d bytes", len(env.Status().Addons), size)
	}
	env.Edit(parameters{"addons": nil})
	for p.Settle(); env.Status().PendingChanges != nil; p.Settle() {
		d := delivery{env, t, p}
		for _, a := range env.Status().Addons {
			if a.Approval != "" {
				d.Annotate(v1alpha1.AnnotationApproveChanges, a.Approval)
				p.Round()
			}
		}
	}
	if env.Expect("Ready"); len(env.Refs) != len(p.Cloud.Kinds) {
		t.Errorf("these are left: %v", env.Refs)
	}
}
