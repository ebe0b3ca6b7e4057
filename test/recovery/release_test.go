//go:build e2e

package recovery_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
)

func (r *rig) annotate(t *testing.T, name, key string) {
	t.Helper()
	must(t, r.kube.Patch(t.Context(), named(v1alpha1.APIVersion, v1alpha1.Kind, name), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"`+key+`":"true"}}}`))))
}

// beginRelease creates an environment whose data is in the cluster, where the garbage collector can reach it.
func (r *rig) beginRelease(t *testing.T, name string) secret {
	t.Helper()
	r.member.run(t, "create "+name+" --provider onprem --services database --wait")
	application := r.member.secret(t, name)
	must(t, r.sql(t.Context(), application, firstOrder))
	if name != "shop" {
		r.annotate(t, name, v1alpha1.AnnotationRelease)
		r.member.await(t, name, func(s v1alpha1.Status) bool { return s.Management == v1alpha1.ManagementReleased })
	}
	return application
}

// release ends three environments: by the how-to, from half-way through that, and while
// Crossplane waits for the function, so that it applies every part after the command has begun.
func (r *rig) release(t *testing.T) {
	t.Helper()
	names := []string{"shop", "half", "busy"}
	applications := make([]secret, len(names))
	together(t, "beginning", names, func(t *testing.T, name string) {
		t.Helper()
		applications[slices.Index(names, name)] = r.beginRelease(t, name)
	})

	follow(t, "import.md", "Release with kubectl", t.TempDir(), r.admin)

	orphan := func() error {
		return r.kube.Delete(t.Context(), named(v1alpha1.APIVersion, v1alpha1.Kind, "half"), client.PropagationPolicy("Orphan"))
	}
	if err := orphan(); err == nil || !strings.Contains(err.Error(), "pause it") {
		t.Fatalf("deleting one that is not paused gave %v", err)
	}
	r.annotate(t, "half", object.AnnotationPaused)
	eventually(t, orphan)
	r.admin.run(t, "release half --yes", "Released half")

	r.KillFunction()
	r.annotate(t, "busy", "nudged")
	time.Sleep(time.Second)
	r.admin.refused(t, "release busy --yes --timeout 2s", "run this again")
	must(t, r.StartFunction(t.Context()))
	r.admin.run(t, "release busy --yes", "Released busy")

	for i, name := range names {
		r.member.refused(t, "get "+name, "no environment")
		for _, suffix := range []string{"-connection", "-passwords"} {
			left := named("v1", "Secret", name+suffix)
			if must(t, r.kube.Get(t.Context(), client.ObjectKeyFromObject(left), left)); len(left.GetOwnerReferences()) > 0 {
				t.Errorf("%s still has an owner", left.GetName())
			}
		}
		r.expectRows(t, applications[i], "first")
	}
}
