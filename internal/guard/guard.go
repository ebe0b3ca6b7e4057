// Package guard is the last check on every response: it refuses one that would
// drop, rename or replace anything that must be kept. It shares no logic with
// the components, and goes by what is observed and by its own table of kinds, so
// that one mistake cannot pass both.
package guard

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// Check returns a *compose.Refusal if result would do harm.
func Check(req *compose.Request, result *compose.Result) error {
	if err := checkOverrides(result.Overrides); err != nil {
		return err
	}
	desired := make(map[string]compose.Desired, len(result.Desired))
	for _, r := range result.Desired {
		if _, taken := desired[r.Key]; taken || slices.Contains(req.Earlier, r.Key) {
			return compose.Refuse(v1alpha1.ReasonUnsafeChange,
				"Two resources in this Composition have the key %q, and one would replace the other. Give the earlier step's resource another key.", r.Key)
		}
		if err := checkDeclared(r.Key, r.Object); err != nil {
			return err
		}
		desired[r.Key] = r
	}

	cacheless := goesWithoutCache(req.Composite, result)
	for _, key := range slices.Sorted(maps.Keys(req.Observed)) {
		observed := req.Observed[key].Object
		var harm string
		if r, stays := desired[key]; stays {
			harm = harmTo(key, observed, r, cacheless, req)
		} else if kept(lifecycleOf(key, observed, rulesFor(observed))) && !slices.Contains(req.Earlier, key) &&
			(!cacheless || !released(req.Composite, observed)) && !spent(key, req, result) {
			harm = "delete"
		}
		if harm != "" {
			return compose.Refuse(v1alpha1.ReasonUnsafeChange,
				"Refusing to %s %s %q (key %s), which could lose data. Go back to the Composition and settings that created it.",
				harm, observed.Kind(), observed.Name(), key)
		}
	}
	return nil
}

// checkDeclared refuses a resource that is not what its lifecycle says.
func checkDeclared(key string, desired object.Object) error {
	var fault string
	switch lifecycle := recorded(desired); {
	case lifecycle == "":
		fault = "declares no lifecycle"
	case !kept(lifecycle) && rulesFor(desired).holdsData:
		fault = "holds data, and is declared " + string(lifecycle)
	case lifecycle == v1alpha1.LifecycleAdopted && !slices.Equal(desired.Texts("spec.managementPolicies"), []string{"Observe"}):
		fault = "is adopted, and would be more than observed"
	default:
		return nil
	}
	return compose.Refuse(v1alpha1.ReasonUnsafeChange, "%s %q (key %s) %s. This is a bug in function-appenv; go back to its previous version.", desired.Kind(), desired.Name(), key, fault)
}

func recorded(o object.Object) v1alpha1.Lifecycle {
	return v1alpha1.Lifecycle(o.Annotation(v1alpha1.AnnotationLifecycle))
}

// lifecycleOf returns an observed resource's lifecycle. What is neither ours nor
// known to hold data may be wanted by a later pipeline step, which the function
// cannot see.
func lifecycleOf(key string, observed object.Object, rules rules) v1alpha1.Lifecycle {
	switch lifecycle := recorded(observed); {
	case key == compose.KeyConnectionSecret:
		return v1alpha1.LifecycleCredential
	case rules.holdsData:
		return v1alpha1.LifecycleData
	case lifecycle != "":
		return lifecycle
	// The first release recorded none, and marked only what may go.
	case rules.spare, observed.Annotation(v1alpha1.AnnotationEnvironment) == "", observed.Annotation(v1alpha1.AnnotationDisposable) == "true":
		return v1alpha1.LifecycleReplaceable
	case observed.Kind() == "Secret":
		return v1alpha1.LifecycleCredential
	}
	return v1alpha1.LifecyclePermanent
}

// kept is also true of a lifecycle that only a later release knows.
func kept(lifecycle v1alpha1.Lifecycle) bool {
	return lifecycle != v1alpha1.LifecycleReplaceable && lifecycle != v1alpha1.LifecycleRunOnce
}

// harmTo says what applying r would do to the observed resource, or "".
func harmTo(key string, observed object.Object, r compose.Desired, cacheless bool, req *compose.Request) string {
	desired := r.Object
	if observed.Kind() != desired.Kind() || observed.Group() != desired.Group() {
		return "replace"
	}
	rules := rulesFor(observed)
	was, now := observed.Annotation(object.AnnotationExternalName), desired.Annotation(object.AnnotationExternalName)
	if (was != "" && was != now && (now != "" || rules.named)) || (observed.Name() != "" && observed.Name() != desired.Name()) {
		return "rename"
	}
	if path := movedField(observed, r, rules, req); path != "" {
		return "change " + path + " of"
	}

	switch lifecycle, declared := lifecycleOf(key, observed, rules), recorded(desired); {
	case kept(lifecycle) && !kept(declared):
		return "stop keeping"
	case lifecycle == v1alpha1.LifecycleRunOnce && !object.Covers(observed.Get("spec"), workOf(desired.Child("spec"))):
		return "run again"
	case lifecycle == v1alpha1.LifecycleCredential, declared == v1alpha1.LifecycleCredential:
		return harmToCredentials(key, observed, desired, cacheless)
	}
	return ""
}

// workOf leaves out what only says which Job it is, and whether it may go on.
func workOf(spec object.Object) map[string]any {
	spec = maps.Clone(spec)
	delete(spec, "selector")
	delete(spec, "suspend")
	return spec
}

// movedField returns a path that says where the data lives and would change.
func movedField(observed object.Object, r compose.Desired, rules rules, req *compose.Request) string {
	differs := func(path string) bool {
		before := observed.Get(path)
		if before == nil || reflect.DeepEqual(before, r.Object.Get(path)) || rotates(path, r.Object, req) {
			return false
		}
		// A resource that turns out to be other than its spec says may stay so.
		parameter, managed := strings.CutPrefix(path, "spec.forProvider.")
		reported := observed.Get("status.atProvider." + parameter)
		return !managed || reported == nil || !reflect.DeepEqual(reported, r.Object.Get(path))
	}
	for _, path := range rules.pinned {
		if differs(path) {
			return path
		}
	}
	for _, path := range rules.pinnedIfSent {
		if r.Object.Get(path) != nil && differs(path) {
			return path
		}
	}
	for _, path := range r.Fixed {
		if !slices.Contains(rules.pinned, path) && differs(path) {
			return path
		}
	}
	return ""
}
