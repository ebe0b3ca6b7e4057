//go:build node

package addons_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/test/rigs/sandbox"
)

func (r *rig) versions(t *testing.T) string {
	t.Helper()
	const kinds = "appenv,configmaps,jobs,usages.protection.crossplane.io,releases.helm.m.crossplane.io,workspaces.opentofu.m.upbound.io,kustomizations,deployments"
	return r.kubectl(t, "get", kinds, "--no-headers", "--output=custom-columns=KIND:.kind,NAME:.metadata.name,VERSION:.metadata.resourceVersion")
}

// reconciles counts applies of a status, which end a reconcile whether or not they change anything.
func (r *rig) reconciles(t *testing.T) (count int) {
	t.Helper()
	for line := range strings.Lines(r.kubectl(t, "get", "--raw=/metrics")) {
		if strings.HasPrefix(line, "apiserver_request_total{") && strings.Contains(line, `resource="applicationenvironments"`) && strings.Contains(line, `subresource="status",verb="APPLY"`) {
			n, err := strconv.Atoi(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]))
			must(t, err)
			count += n
		}
	}
	return count
}

func (r *rig) restartCrossplane(t *testing.T) {
	t.Helper()
	must(t, r.RestartPods(t.Context(), sandbox.Crossplane))
	before := r.reconciles(t)
	r.kubectl(t, "annotate", "--overwrite", "secret/shop-connection", "nudge="+strconv.Itoa(before))
	eventually(t, func() error {
		if r.reconciles(t) == before {
			return fmt.Errorf("no reconcile has followed the first %d", before)
		}
		return nil
	})
	time.Sleep(3 * time.Second)
}

func (r *rig) leaveItAlone(t *testing.T) {
	t.Helper()
	t.Run("a finished migration never runs again", func(t *testing.T) {
		jobs, before := r.journal.objects("Job", "shop-migrate"), r.addons(t, "shop")
		r.kubectl(t, "delete", before["migrate"].Resource)
		r.restartCrossplane(t)
		if now := r.journal.all(has("Job", "shop-migrate", "spec.suspend", false)); len(now) == 0 || r.journal.objects("Job", "shop-migrate") != jobs {
			t.Errorf("there were %d Jobs, and now have been %d", jobs, r.journal.objects("Job", "shop-migrate"))
		}
		if diff := cmp.Diff(before, r.addons(t, "shop")); diff != "" {
			t.Errorf("-before +after:\n%s", diff)
		}
	})
	t.Run("nothing is written", func(t *testing.T) {
		settled := r.versions(t)
		r.restartCrossplane(t)
		if diff := cmp.Diff(settled, r.versions(t)); diff != "" {
			t.Errorf("-settled +after:\n%s", diff)
		}
	})
	t.Run("its exports change nothing", r.applyExports)
	t.Run("a catalogue that vanishes removes nothing", func(t *testing.T) {
		values := r.values.Clone()
		delete(values.Child("settings"), "addons")
		must(t, r.UpgradeChart(t.Context(), values))
		const held = "Ready: the catalogue no longer has it"
		r.await(t, "shop", map[string]string{"migrate": held, "uploads": held, "web": held, "dashboards": held})
		r.appenv(t, "update shop --db-extensions citext"+waiting)
		r.expectAnswer(t, `"version":2`)
		for _, kind := range []string{"Release", "Workspace", "Kustomization"} {
			if len(r.journal.all(deleted(kind, "shop-"))) > 0 {
				t.Errorf("the %s was deleted", kind)
			}
		}
	})
}

func (r *rig) applyExports(t *testing.T) {
	t.Helper()
	dir, member := t.TempDir(), r.Members[team]
	generation := r.environment(t, "shop").Generation
	r.appenv(t, "export shop --format kustomize -o "+filepath.Join(dir, "kustomize"))
	_, err := r.run(t.Context(), member, "kubectl", "apply", "--kustomize", filepath.Join(dir, "kustomize", "overlays", "staging"))
	must(t, err)
	r.appenv(t, "export shop --format helm -o "+filepath.Join(dir, "chart"))
	_, err = r.run(t.Context(), member, "helm", "install", "exported", filepath.Join(dir, "chart"), "--take-ownership")
	must(t, err)
	_, err = r.run(t.Context(), member, "helm", "uninstall", "exported")
	must(t, err)
	if env := r.environment(t, "shop"); env.Generation != generation || env.DeletionTimestamp != nil {
		t.Errorf("its spec went from generation %d to %d, or it was deleted", generation, env.Generation)
	}
}

// takeItDown does so with the catalogue still gone, and after the provider has lost its files.
func (r *rig) takeItDown(t *testing.T) {
	t.Helper()
	must(t, r.RestartPods(t.Context(), sandbox.TofuStandIn))
	expectText(t, r.appenv(t, "delete shop"+waiting), "Erases the data of the add-on uploads")
	database := "shop-" + strings.Split(r.journal.all(created("Cluster", "shop-"))[0].Name(), "-")[1]
	r.journal.expectOrder(t, gone("Release", "shop-web"), deleted("Workspace", "shop-uploads"), gone("PersistentVolumeClaim", "shop-uploads"),
		gone("Secret", "tfstate-shop-uploads"), gone("Workspace", "shop-uploads"), deleted("Cluster", database))
	r.journal.expectOrder(t, gone("Kustomization", "shop-dashboards"), deleted("Secret", "shop-connection"))
	if r.get(t, v1alpha1.APIVersion, v1alpha1.Kind, team, "shop") != nil || r.get(t, "apps/v1", "Deployment", team, "shop") != nil {
		t.Error("the environment or its Deployment is left")
	}
}
