package addons

import (
	"cmp"
	"fmt"
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// A kind is all that differs between the kinds of add-on.
type kind struct {
	apiVersion, kind string
	// resource is how kubectl names the kind, without doubt.
	resource string
	// spec returns the resource's, for one set of values.
	spec func(*rendering) object.Object
	// limit adds the entry's timeout and retries to a run that begins.
	limit func(*run, *v1beta1.Addon)
	// complete finishes the resource for the try that is recorded.
	complete func(a *addon, o object.Object)
	// outcome reads a resource that has been sent that try.
	outcome func(a *addon, observed object.Object) outcome
}

var kinds = map[string]*kind{v1beta1.AddonJob: &jobKind, v1beta1.AddonHelm: &helmKind, v1beta1.AddonKustomize: &kustomizeKind, v1beta1.AddonTerraform: &terraformKind}

// An outcome is how a try has ended. It is zero until then.
type outcome struct {
	succeeded bool
	failure   string
}

func timeout(entry *v1beta1.Addon) time.Duration {
	limit, _ := time.ParseDuration(cmp.Or(entry.Timeout, "10m")) // The schema has checked it.
	return limit
}

// key and identity are those of the resource that does a run's work.
func (a *addon) key(kind string, r *run) string {
	if kind == v1beta1.AddonJob {
		return compose.AddonKeys + a.name + "." + r.id()
	}
	return compose.AddonKeys + a.name
}

func (a *addon) identity(kind string, r *run) object.Object {
	name := a.stem()
	if kind == v1beta1.AddonJob {
		name += "-" + r.id()
	}
	return object.Object{"apiVersion": kinds[kind].apiVersion, "kind": kinds[kind].kind, "metadata": map[string]any{"name": name}}
}

// observed returns the resource of the recorded run, or nil.
func (a *addon) observed() object.Object {
	if a.was.Spec == nil {
		return nil
	}
	return a.b.Observed[a.key(a.was.Kind, &a.was.run)].Object
}

// composes reports whether the record calls for that resource.
func (a *addon) composes() bool {
	r := &a.was
	switch {
	case r.Spec == nil || r.Leaving == dropped:
		return false
	case r.Kind != v1beta1.AddonJob:
		return true
	case r.Job == "":
		return r.underWay()
	}
	// A Job stays for its log, and is never made again.
	return a.observed().Text("metadata.uid") == r.Job
}

func (a *addon) addResources() {
	a.addClocks()
	if !a.composes() {
		return
	}
	r := &a.was
	o := a.identity(r.Kind, &r.run)
	o["spec"] = map[string]any(object.Object(r.Spec).Clone())
	o.SetAnnotation(annotationRun, r.annotation())
	kinds[r.Kind].complete(a, o)

	lifecycle := v1alpha1.LifecycleReplaceable
	switch {
	case r.Kind == v1beta1.AddonJob:
		lifecycle = v1alpha1.LifecycleRunOnce
	case r.HoldsData || a.observed().Annotation(v1alpha1.AnnotationLifecycle) == string(v1alpha1.LifecycleData):
		lifecycle = v1alpha1.LifecycleData
	}
	if r.Leaving == marked {
		o.SetAnnotation(v1alpha1.AnnotationDropped, r.Approved)
	}
	a.b.Add(compose.Resource{Key: a.key(r.Kind, &r.run), Lifecycle: lifecycle, Object: o})
}

// manage completes the resource of a Crossplane provider.
func (a *addon) manage(o object.Object) {
	o.SetAnnotation(object.AnnotationExternalName, a.stem())
	o.Set("spec.providerConfigRef", map[string]any{"kind": "ClusterProviderConfig", "name": providerConfigs + a.b.Env.Namespace})
	if a.b.Env.Released {
		o.Set("spec.managementPolicies", []any{"Observe"})
	}
}

// currentCondition returns a condition only if it describes the resource's present spec.
func currentCondition(o object.Object, conditionType string) object.Condition {
	for _, item := range o.List("status.conditions") {
		if c := object.From(item); c.Text("type") == conditionType && c.Int("observedGeneration") == o.Int("metadata.generation") {
			return o.Condition(conditionType)
		}
	}
	return object.Condition{}
}

func seconds(n int) string {
	if n%60 == 0 {
		return fmt.Sprintf("%dm", n/60)
	}
	return fmt.Sprintf("%ds", n)
}
