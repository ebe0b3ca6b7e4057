package testplane

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/render"
	"github.com/acme/function-appenv/test/rigs/sim"
)

// An Environment is one XR on a Plane.
type Environment struct {
	XR object.Object
	// Refs are the XR's references to its composed resources, by key.
	Refs map[string]sim.Ref
	// Result is the last one that was applied.
	Result *compose.Result
	// Refusal is why the last reconcile was Fatal, or nil.
	Refusal *compose.Refusal
	// Lagging, if set, says whether Crossplane's cache has yet to hear of the
	// latest change to an object.
	Lagging func() bool
	// Killed, if set, says whether Crossplane dies before its next write.
	Killed func() bool

	plane    *Plane
	cached   map[sim.Ref]object.Object
	lastView view
}

// A view is the XR as Crossplane read it.
type view struct {
	xr   object.Object
	refs map[string]sim.Ref
}

// Edit sets parameters; nil removes one.
func (e *Environment) Edit(parameters Parameters) {
	e.XR = sim.Merge(e.XR, sim.Object{"spec": sim.Object{"parameters": parameters}})
}

// Annotate sets an annotation on the XR.
func (e *Environment) Annotate(key, value string) {
	e.XR = sim.Merge(e.XR, sim.Object{"metadata": sim.Object{"annotations": sim.Object{key: value}}})
}

// Delete removes the XR, with no admission, and collects what it owns.
func (e *Environment) Delete() {
	e.plane.environments = slices.DeleteFunc(e.plane.environments, func(other *Environment) bool { return other == e })
	e.plane.Store.DeleteOwnedBy(e.XR.Text("metadata.uid"))
}

// Manager is the name under which Crossplane applies, which namesakes share.
func (e *Environment) Manager() string { return "crossplane/" + e.XR.Name() }

// Inputs returns what Crossplane would observe now.
func (e *Environment) Inputs() render.Inputs {
	if e.lastView.xr == nil || !e.lags() {
		e.lastView = view{xr: e.XR, refs: e.Refs}
	}
	inputs := render.Inputs{
		Composite: e.lastView.xr, Input: e.plane.Settings,
		Get: func(l compose.Selector) object.Object { return e.read(sim.Ref(l)) }, Search: e.plane.search,
	}
	for _, key := range slices.Sorted(maps.Keys(e.lastView.refs)) {
		ref := e.lastView.refs[key]
		o := e.read(ref)
		if o == nil {
			o, _ = e.plane.Store.Get(ref) // Crossplane confirms an absence with the API server.
		}
		if uid := e.XR.Text("metadata.uid"); o != nil && cmp.Or(o.ControllerUID(), uid) == uid {
			inputs.Observed = append(inputs.Observed, o)
		}
	}
	return inputs
}

func (e *Environment) lags() bool { return e.Lagging != nil && e.Lagging() }

// read returns an object from the cache, which may lag but never goes back.
func (e *Environment) read(ref sim.Ref) object.Object {
	for _, other := range e.plane.environments {
		if ref == sim.RefOf(other.XR) {
			return other.XR
		}
	}
	if e.cached == nil {
		e.cached = map[sim.Ref]object.Object{}
	}
	if _, watched := e.cached[ref]; !watched || !e.lags() {
		e.cached[ref], _ = e.plane.Store.Get(ref)
	}
	return e.cached[ref]
}

// Reconcile does what Crossplane does with one response: it deletes what is no
// longer desired, applies the rest and writes the status.
func (e *Environment) Reconcile() (statusChanged bool) {
	t := e.plane.t
	t.Helper()
	inputs := e.Inputs()
	result, err := render.Reconcile(inputs, e.plane.Clouds)
	if e.Refusal, _ = errors.AsType[*compose.Refusal](err); e.Refusal != nil {
		return false
	}
	var objects []object.Object
	if err == nil {
		objects, err = render.Objects(e.XR, result)
	}
	if err != nil {
		t.Fatalf("cannot reconcile: %v", err)
	}

	e.Result, e.Refs = result, map[string]sim.Ref{}
	for _, o := range objects[1:] {
		e.Refs[o.Annotation(object.AnnotationKey)] = sim.RefOf(o)
	}
	for _, o := range inputs.Observed {
		if _, desired := e.Refs[o.Annotation(object.AnnotationKey)]; !desired {
			_ = e.plane.Store.Delete(sim.RefOf(o)) // It may be gone already.
		}
	}
	if e.Killed != nil { // Crossplane applies in no order.
		e.plane.random.Shuffle(len(objects)-1, func(i, j int) { objects[i+1], objects[j+1] = objects[j+1], objects[i+1] })
	}
	for _, o := range objects[1:] {
		if e.Killed != nil && e.Killed() {
			return true
		}
		// Crossplane carries on past an object that the API server finds invalid.
		if _, err := e.plane.Store.Apply(e.Manager(), o); err != nil && !strings.Contains(err.Error(), "is invalid") {
			t.Fatalf("cannot apply %s: %v", sim.RefOf(o), err)
		}
	}

	statusChanged = !sim.Equal(e.XR["status"], objects[0]["status"])
	e.XR = maps.Clone(e.XR)
	e.XR["status"] = objects[0]["status"]
	return statusChanged
}

// Status returns the status that was last written.
func (e *Environment) Status() v1alpha1.Status {
	if e.Result == nil {
		return v1alpha1.Status{}
	}
	return e.Result.Status
}

// Resource returns the composed resource with that key, or nil.
func (e *Environment) Resource(key string) object.Object {
	o, _ := e.plane.Store.Get(e.Refs[key])
	return o
}

// Secret returns the values of the connection Secret.
func (e *Environment) Secret() map[string]string {
	return e.Resource(compose.KeyConnectionSecret).SecretData()
}

// Expect fails the test unless the last reconcile gave that phase, with a
// message that holds each of the texts.
func (e *Environment) Expect(phase v1alpha1.Phase, texts ...string) {
	t := e.plane.t
	t.Helper()
	if e.Refusal != nil {
		t.Fatalf("want phase %s, got Fatal: %v", phase, e.Refusal)
	}
	if status := e.Status(); status.Phase != phase || !containsAll(status.Message, texts) {
		t.Fatalf("want phase %s with %q, got %s: %s", phase, texts, status.Phase, status.Message)
	}
}

// ExpectRefusal fails the test unless the last reconcile was Fatal for that
// reason, with a message that holds each of the texts.
func (e *Environment) ExpectRefusal(reason string, texts ...string) {
	t := e.plane.t
	t.Helper()
	if e.Refusal == nil {
		t.Fatalf("want Fatal %s, got %s: %s", reason, e.Status().Phase, e.Status().Message)
	}
	if e.Refusal.Reason != reason || !containsAll(e.Refusal.Message, texts) {
		t.Fatalf("want Fatal %s with %q, got %s: %s", reason, texts, e.Refusal.Reason, e.Refusal.Message)
	}
}

func containsAll(message string, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(message, text) })
}
