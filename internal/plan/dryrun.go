package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/render"
)

// maxSteps is far more than any change takes.
const maxSteps = 12

// A dryRun is an environment followed until nothing more would change.
type dryRun struct {
	// first is the function's answer now, and last its answer in the end.
	first, last *compose.Result
	// expiredAt and the rest are from the status before.
	expiredAt               string
	wasProtected, wasUsable bool
	wasPending              []v1alpha1.PendingChange
	// pending gathers the changes of every step, each as it first appeared.
	pending []compose.Change
	steps   int

	inputs    render.Inputs
	resources map[string]*resource
	// addons are the add-ons' resources, which stay as they are.
	addons []object.Object
	// others are required resources that the changes affect.
	others map[compose.Selector]object.Object
}

// A resource is one composed resource on its way.
type resource struct {
	// original is nil for a new resource, and current for a deleted one.
	original, current object.Object
	// owned are the fields that Crossplane last applied.
	owned map[string][]string
	// changed gives the last step in which each field changed.
	changed map[string]change
}

type change struct {
	path []string
	step int
}

func runDry(inputs render.Inputs, clouds map[string]compose.Cloud) (*dryRun, error) {
	run := &dryRun{inputs: inputs, resources: map[string]*resource{}, others: map[compose.Selector]object.Object{}}
	run.expiredAt, run.wasProtected = inputs.Composite.Text("status.expiresAt"), inputs.Composite.Bool("status.protected")
	run.wasUsable = v1alpha1.Phase(inputs.Composite.Text("status.phase")).WasUsable()
	// A list that cannot be read makes every change look new, which is the safe side.
	_ = json.Unmarshal([]byte(asJSON(inputs.Composite.Get("status.pendingChanges"))), &run.wasPending)
	run.inputs.Composite = clone(inputs.Composite)
	run.inputs.Get = func(l compose.Selector) object.Object {
		if o := run.others[l]; o != nil {
			return o
		}
		return inputs.Get(l)
	}
	for _, o := range inputs.Observed {
		if key := o.Annotation(object.AnnotationKey); compose.IsAddonKey(key) {
			run.addons = append(run.addons, o)
		} else {
			run.resources[key] = &resource{original: o, current: clone(o), changed: map[string]change{}}
		}
	}
	run.findOwnedFields(clouds)

	for step := 1; step <= maxSteps; step++ {
		result, err := render.Reconcile(run.inputs, clouds)
		if err != nil {
			return nil, err
		}
		changed, err := run.apply(result, run.steps+1)
		if err != nil {
			return nil, err
		}
		if changed {
			run.steps++
		}
		// The first answer may change nothing only because a step is in flight.
		if approved := run.approve(result); !changed && !approved && step > 1 {
			return run, nil
		}
		run.settle(clouds[result.Provider])
	}
	return nil, errors.New("the plan does not come to an end")
}

// apply does to the resources what Crossplane would with result.
func (run *dryRun) apply(result *compose.Result, step int) (changed bool, err error) {
	run.first, run.last = cmp.Or(run.first, result), result
	for _, c := range result.Changes {
		if !slices.ContainsFunc(run.pending, func(known compose.Change) bool { return known.Service == c.Service && known.Field == c.Field }) {
			run.pending = append(run.pending, c)
		}
	}
	objects, err := render.Objects(run.inputs.Composite, result)
	if err != nil {
		return false, err
	}
	run.inputs.Composite["status"] = objects[0]["status"]

	desired := map[string]bool{}
	for _, o := range objects[1:] {
		key := o.Annotation(object.AnnotationKey)
		if compose.IsAddonKey(key) {
			continue
		}
		if desired[key] = true; run.resources[key] == nil {
			run.resources[key] = &resource{changed: map[string]change{}}
		}
		changed = run.resources[key].apply(clone(o), step) || changed
	}
	for key, r := range run.resources {
		// Anything else that is not desired here belongs to another pipeline step.
		if !desired[key] && r.current.Annotation(v1alpha1.AnnotationEnvironment) != "" {
			r.current, changed = nil, true
		}
	}
	return changed, nil
}

// apply is a server-side apply: it leaves other managers' fields alone.
func (r *resource) apply(desired object.Object, step int) (changed bool) {
	if r.current == nil {
		r.current = object.Object{"apiVersion": desired.APIVersion(), "kind": desired.Kind()}
		r.current["metadata"] = map[string]any{"name": desired.Name(), "namespace": desired.Namespace()}
	}
	// Bookkeeping: needed by the function, and no news to the user.
	for _, annotation := range []string{object.AnnotationKey, v1alpha1.AnnotationLifecycle} {
		r.current.SetAnnotation(annotation, desired.Annotation(annotation))
	}

	wanted := leaves(desired)
	for name, path := range r.owned {
		if _, kept := wanted[name]; !kept && valueAt(r.current, path) != nil {
			remove(r.current, path)
			r.changed[name], changed = change{path, step}, true
		}
	}
	for name, path := range wanted {
		if value := valueAt(desired, path); !object.Covers(valueAt(r.current, path), value) {
			set(r.current, path, value)
			r.changed[name], changed = change{path, step}, true
		}
	}
	r.owned = wanted
	return changed
}

// approve supposes that the user lets held changes go ahead.
func (run *dryRun) approve(result *compose.Result) bool {
	for _, c := range result.Status.PendingChanges {
		if c.Approval != "" && c.Service != v1alpha1.ServiceAddons {
			run.inputs.Composite.SetAnnotation(v1alpha1.AnnotationApproveChanges, c.Approval)
			return true
		}
	}
	return false
}

// settle supposes that the cloud has done what each resource now asks.
func (run *dryRun) settle(cloud compose.Cloud) {
	run.inputs.Observed = slices.Clone(run.addons)
	for _, key := range slices.Sorted(maps.Keys(run.resources)) {
		r := run.resources[key]
		if r.current == nil {
			continue
		}
		settled := clone(r.current)
		if r.original == nil { // Otherwise it would seem to have been found in the cloud, and in use.
			settled.SetAnnotation(object.AnnotationCreateSucceeded, time.Time{}.Format(time.RFC3339))
		}
		for _, o := range cloud.AssumeSynced(settled) {
			run.others[compose.Selector{APIVersion: o.APIVersion(), Kind: o.Kind(), Namespace: o.Namespace(), Name: o.Name()}] = o
		}
		run.inputs.Observed = append(run.inputs.Observed, settled)
	}
	// A new database has no id to remember, only a stand-in for one.
	delete(run.inputs.Composite.Child("status.database"), "id")
}

// changes compares each resource as it is with how it ends up.
func (run *dryRun) changes() []restapi.ResourceChange {
	changes := []restapi.ResourceChange{}
	for _, key := range slices.Sorted(maps.Keys(run.resources)) {
		r := run.resources[key]
		c := restapi.ResourceChange{
			Key: key, Action: restapi.Update,
			Kind: cmp.Or(r.current.Kind(), r.original.Kind()), Name: cmp.Or(r.current.Name(), r.original.Name()),
		}
		switch {
		case r.current == nil && r.original == nil: // It comes and goes on the way.
			continue
		case r.current == nil:
			c.Action = restapi.Delete
		case r.original == nil && r.current.Annotation(v1alpha1.AnnotationLifecycle) == string(v1alpha1.LifecycleRunOnce):
			c.Action = restapi.Create // The consequences say what a Job does better than its pod's fields.
		case r.original == nil:
			c.Action, c.Fields = restapi.Create, r.fieldChanges()
		default:
			if c.Fields = r.fieldChanges(); len(c.Fields) == 0 {
				continue
			}
		}
		changes = append(changes, c)
	}
	return append(append(changes, run.withheld()...), addonResources(run.addonSteps())...)
}

// withheld returns the resources that follow from credentials, which only the cloud can give.
func (run *dryRun) withheld() (changes []restapi.ResourceChange) {
	status := run.last.Status
	if status.Phase == v1alpha1.PhaseFailed {
		return nil
	}
	for _, r := range status.Resources {
		if r.State == v1alpha1.ResourceWaiting && run.resources[r.Key] == nil && r.Key != compose.KeyConnectionSecret {
			changes = append(changes, restapi.ResourceChange{Key: r.Key, Kind: r.Kind, Action: restapi.Create})
		}
	}
	if run.resources[compose.KeyConnectionSecret] == nil {
		changes = append(changes, restapi.ResourceChange{Key: compose.KeyConnectionSecret, Kind: "Secret", Name: status.ConnectionSecret, Action: restapi.Create})
	}
	return changes
}

// hidden stands for every value of a Secret.
const hidden = "(hidden)"

func (r *resource) fieldChanges() []restapi.FieldChange {
	var fields []restapi.FieldChange
	for _, name := range slices.Sorted(maps.Keys(r.changed)) {
		c := r.changed[name]
		field := restapi.FieldChange{Path: name, Before: valueAt(r.original, c.path), After: valueAt(r.current, c.path), Step: c.step}
		if (field.Before == nil) == (field.After == nil) && object.Covers(field.Before, field.After) {
			continue // It changes on the way, and comes back.
		}
		if r.current.Kind() == "Secret" && c.path[0] == "data" {
			field.Before, field.After = hide(field.Before), hide(field.After)
		}
		fields = append(fields, field)
	}
	return fields
}

func hide(value any) any {
	if value == nil {
		return nil
	}
	return hidden
}

// clone copies o deeply, with every number a float64.
func clone(o object.Object) object.Object {
	var copied object.Object
	encoded, err := json.Marshal(o)
	if err == nil {
		err = json.Unmarshal(encoded, &copied)
	}
	if err != nil {
		panic(fmt.Errorf("an object that came from JSON cannot go back: %w", err))
	}
	return copied
}
