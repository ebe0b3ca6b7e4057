package plan

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	smd "sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/render"
)

// leaves returns the paths of o's values that say something to the user, by the
// name that Crossplane gives them. A list counts as one value.
func leaves(o map[string]any) map[string][]string {
	return pathsIn(smd.SetFromValue(value.NewValueInterface(o)))
}

func pathsIn(fields *smd.Set) map[string][]string {
	all := map[string][]string{}
	for field := range fields.Leaves().All() {
		var path []string
		var name fieldpath.Segments
		for _, element := range field {
			if element.FieldName == nil {
				break // The rest is within a list.
			}
			path, name = append(path, *element.FieldName), append(name, fieldpath.Field(*element.FieldName))
		}
		if len(path) > 0 && !bookkeeping(path) {
			all[name.String()] = path
		}
	}
	return all
}

// bookkeeping is a resource's identity and lifecycle, and what Crossplane adds.
func bookkeeping(path []string) bool {
	if path[0] != "metadata" {
		return path[0] == "apiVersion" || path[0] == "kind"
	}
	return len(path) < 3 || slices.Contains(
		[]string{v1alpha1.AnnotationLifecycle, v1alpha1.AnnotationSentVersion, v1alpha1.LabelCloudName, object.AnnotationKey, object.LabelComposite, object.LabelClaimName, object.LabelClaimNamespace}, path[2])
}

func valueAt(o map[string]any, path []string) any {
	found, _, _ := unstructured.NestedFieldNoCopy(o, path...)
	return found
}

// set replaces whatever is in the way, as an apply does.
func set(o map[string]any, path []string, value any) {
	if unstructured.SetNestedField(o, value, path...) != nil {
		set(o, path[:len(path)-1], map[string]any{path[len(path)-1]: value})
	}
}

// remove also removes any block that it leaves empty.
func remove(o map[string]any, path []string) {
	unstructured.RemoveNestedField(o, path...)
	if parent := path[:len(path)-1]; len(parent) > 0 && len(object.From(valueAt(o, parent))) == 0 {
		remove(o, parent)
	}
}

// asJSON prints a value on one line.
func asJSON(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It came from JSON.
	return strings.TrimSpace(out.String())
}

// findOwnedFields works out which fields an apply would remove by leaving them
// out. managedFields says so. Files often lack it, and then the function says
// what it asked for under the last accepted parameters.
func (run *dryRun) findOwnedFields(clouds map[string]compose.Cloud) {
	unknown := false
	for _, r := range run.resources {
		applied := &smd.Set{}
		if fields := r.original.AppliedFields(); fields != nil && applied.FromJSON(strings.NewReader(asJSON(fields))) == nil {
			r.owned = pathsIn(applied)
		}
		unknown = unknown || r.owned == nil
	}
	history := run.inputs.Composite.List("status.history")
	if !unknown || len(history) == 0 {
		return
	}
	before := run.inputs
	before.Composite = clone(before.Composite)
	before.Composite.Set("spec.parameters", object.From(history[len(history)-1])["parameters"])
	// If those are refused now, removed fields simply go unmentioned.
	if result, err := render.Reconcile(before, clouds); err == nil {
		for _, desired := range result.Desired {
			if r := run.resources[desired.Key]; r != nil && r.owned == nil {
				r.owned = leaves(clone(desired.Object))
			}
		}
	}
}

// ParameterChanges lists the parameters that differ, by name.
func ParameterChanges(before, after v1alpha1.Parameters) []restapi.FieldChange {
	return differences(before, after)
}

// lastAccepted returns the newest parameters in the XR's history.
func lastAccepted(xr object.Object) (v1alpha1.Parameters, bool) {
	history := xr.List("status.history")
	if len(history) == 0 {
		return v1alpha1.Parameters{}, false
	}
	// They are not validated again: the settings may since have lost their size or tier.
	var parameters v1alpha1.Parameters
	err := json.Unmarshal([]byte(asJSON(object.From(history[len(history)-1])["parameters"])), &parameters)
	return parameters, err == nil && parameters.Team != ""
}
