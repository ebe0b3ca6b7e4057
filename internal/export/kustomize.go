package export

import (
	"cmp"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
)

// ownParameters tie an environment to its own data or its own life, and pass to no other.
var ownParameters = []string{"importFrom", "restoreFrom", "databaseFrom", "snapshots", "target", "deletionProtection", "ttl"}

// Kustomize returns the environment as a base. Its own tier's overlay leaves that as it is,
// and each other's makes a separate environment, so that applying one never changes this one.
func Kustomize(s Source) (Files, error) {
	kustomization := func(resource string) object.Object {
		return object.Object{"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": []string{resource}}
	}
	m := s.Manifest
	files := map[string]any{"base/environment.yaml": m, "base/kustomization.yaml": kustomization("environment.yaml")}
	for _, tier := range s.Offer.Tiers {
		overlay := kustomization("../../base")
		files["overlays/"+tier+"/kustomization.yaml"] = overlay
		if tier == cmp.Or(m.Text("spec.parameters.tier"), string(v1alpha1.TierDev)) {
			continue
		}
		patch := object.Object{"apiVersion": m.APIVersion(), "kind": m.Kind(), "metadata": map[string]any{"name": m.Name()}}
		patch.Set("spec.parameters.tier", tier)
		for _, name := range ownParameters {
			if m.Get("spec.parameters."+name) != nil {
				patch.Set("spec.parameters."+name, nil)
			}
		}
		overlay["nameSuffix"], overlay["patches"] = "-"+tier, []any{map[string]any{"path": "parameters.yaml", "target": map[string]any{"kind": m.Kind()}}}
		files["overlays/"+tier+"/parameters.yaml"] = patch
	}
	return yamlFiles(files)
}
