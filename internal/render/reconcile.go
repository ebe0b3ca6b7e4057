// Package render runs the function in process, playing Crossplane's part.
package render

import (
	"errors"
	"maps"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/password"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/guard"
	"github.com/acme/function-appenv/internal/object"
)

// maxCalls is Crossplane's own limit on calls within one reconcile.
const maxCalls = 6

// A Getter returns the object that a selector names, or nil.
type Getter func(compose.Selector) object.Object

// Inputs are what Crossplane knows of one environment.
type Inputs struct {
	Composite object.Object
	// Input is the Composition's settings; nil means the defaults.
	Input object.Object
	// Observed are the composed resources that exist.
	Observed []object.Object
	// Get finds connection Secrets, and whatever else the function asks for.
	Get Getter
	// Search, if set, answers the function's searches. Otherwise they find nothing.
	Search func(compose.Search) []object.Object
	// Partial is true if Get has only what someone has put into files. A pod, Secret or
	// storage class that is not among them is then unknown, and not missing.
	Partial bool
	// OtherSteps is true if the pipeline has steps that cannot run here.
	OtherSteps bool
	// Function, if set, answers in place of the core in this program.
	Function func(*compose.Request) (*compose.Result, error)
	// Unguarded is for a Function from an earlier release, which today's guard would misjudge.
	Unguarded bool
}

// Reconcile calls the core until its requirements are answered, and guards every
// result, as Crossplane and the function do between them.
func Reconcile(inputs Inputs, clouds map[string]compose.Cloud) (*compose.Result, error) {
	req := &compose.Request{Composite: inputs.Composite, Input: inputs.Input, Observed: inputs.observe(), CanRequire: true, NewPassword: password.Generate}
	var answered map[string]compose.Selector
	var searched map[string]compose.Search
	if inputs.Function == nil {
		inputs.Function = func(req *compose.Request) (*compose.Result, error) { return compose.Compose(req, clouds) }
	}
	for range maxCalls {
		result, err := inputs.Function(req)
		if err != nil {
			return nil, err
		}
		if inputs.OtherSteps {
			req.Earlier = foreignKeys(req.Observed, result)
		}
		if !inputs.Unguarded {
			if err := guard.Check(req, result); err != nil {
				return nil, err
			}
		}
		if maps.Equal(result.Requirements, answered) && maps.Equal(result.Searches, searched) {
			return result, nil
		}
		searched, req.Found = result.Searches, inputs.answer(result.Searches)
		answered, req.Required = result.Requirements, map[string]object.Object{}
		for name, selector := range answered {
			if found := inputs.Get(selector); found != nil || !inputs.Partial || !slices.Contains([]string{"Pod", "Secret", "StorageClass"}, selector.Kind) {
				req.Required[name] = found
			}
		}
	}
	return nil, errors.New("the function's requirements do not settle")
}

func (s Inputs) answer(searches map[string]compose.Search) map[string][]object.Object {
	found := make(map[string][]object.Object, len(searches))
	for name, search := range searches {
		if found[name] = nil; s.Search != nil {
			found[name] = s.Search(search)
		}
	}
	return found
}

// foreignKeys are what other steps must have composed. The guard would
// otherwise take their databases for dropped.
func foreignKeys(observed compose.Observed, result *compose.Result) []string {
	var keys []string
	for key, r := range observed {
		desired := slices.ContainsFunc(result.Desired, func(d compose.Desired) bool { return d.Key == key })
		if !desired && r.Annotation(v1alpha1.AnnotationEnvironment) == "" {
			keys = append(keys, key)
		}
	}
	return keys
}

func (s Inputs) observe() compose.Observed {
	observed := make(compose.Observed, len(s.Observed))
	for _, o := range s.Observed {
		r := compose.ObservedResource{Object: o}
		if ref := o.Child("spec.writeConnectionSecretToRef"); ref != nil {
			selector := compose.Selector{APIVersion: "v1", Kind: "Secret", Namespace: o.Namespace(), Name: ref.Text("name")}
			if selector.Namespace == "" {
				selector.Namespace = ref.Text("namespace")
			}
			r.Details = s.Get(selector).SecretData()
		}
		observed[o.Annotation(object.AnnotationKey)] = r
	}
	return observed
}
