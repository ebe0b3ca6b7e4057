//go:build node

package addons_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/test/rigs/gitops"
)

// manageWithFlux has the real Flux apply an environment, and judge it by the shipped health check.
func (r *rig) manageWithFlux(t *testing.T) {
	t.Helper()
	must(t, r.PublishManifests(t.Context(), "testdata/by-flux"))
	k := gitops.Patch(t, "flux.yaml")
	k["apiVersion"], k["kind"], k["metadata"] = "kustomize.toolkit.fluxcd.io/v1", "Kustomization", fields{"namespace": "flux-system", "name": "by-flux"}
	k.Set("spec.sourceRef", fields{"kind": "OCIRepository", "name": "by-flux"})
	k.Set("spec.postBuild.substitute.addon", "flaky")
	k.Set("spec.interval", "2s")
	k.Set("spec.timeout", "4m")
	k.Set("spec.prune", true)
	must(t, r.admin.Create(t.Context(), &unstructured.Unstructured{Object: k}))
	flux := func(verb string, args ...string) {
		r.kubectl(t, append([]string{verb, "kustomization/by-flux", "--namespace=flux-system"}, args...)...)
	}

	flux("wait", "--for=condition=Ready", "--timeout=4m")
	settled := r.environment(t, "by-flux")
	if settled.Status.Phase != v1alpha1.PhaseReady {
		t.Errorf("Flux is Ready, and the environment is %s", settled.Status.Phase)
	}
	flux("annotate", "reconcile.fluxcd.io/requestedAt=again")
	flux("wait", "--for=jsonpath={.status.lastHandledReconcileAt}=again", "--timeout=1m")
	if now := r.environment(t, "by-flux"); now.Generation != settled.Generation {
		t.Errorf("applying it again changed %v to %v", settled.Spec, now.Spec)
	}

	flux("patch", "--type=merge", `--patch={"spec":{"postBuild":{"substitute":{"addon":"unheard-of"}}}}`)
	eventually(t, func() error {
		if healthy := r.get(t, k.APIVersion(), k.Kind(), "flux-system", "by-flux").Condition("Ready"); !healthy.IsFalse() || !strings.Contains(healthy.Message, "by-flux status: 'Failed'") {
			return fmt.Errorf("after a refused edit, Flux reports %+v", healthy)
		}
		return nil
	})
	flux("delete")
}
