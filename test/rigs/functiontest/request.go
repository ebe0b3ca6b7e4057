package functiontest

import (
	"cmp"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/render"
)

// Request returns the first request that Crossplane would send for inputs.
func Request(tb testing.TB, inputs render.Inputs) *fnv1.RunFunctionRequest {
	tb.Helper()
	req := &fnv1.RunFunctionRequest{}
	req.Meta = &fnv1.RequestMeta{Tag: "tag", Capabilities: []fnv1.Capability{fnv1.Capability_CAPABILITY_REQUIRED_RESOURCES}}
	req.Input = NewStruct(tb, inputs.Input)
	req.Observed = &fnv1.State{Composite: resource(tb, inputs.Composite), Resources: map[string]*fnv1.Resource{}}
	for _, o := range inputs.Observed {
		observed := resource(tb, o)
		observed.ConnectionDetails = map[string][]byte{}
		if ref := o.Child("spec.writeConnectionSecretToRef"); ref != nil {
			secret := inputs.Get(compose.Selector{APIVersion: "v1", Kind: "Secret", Namespace: cmp.Or(o.Namespace(), ref.Text("namespace")), Name: ref.Text("name")})
			for key, value := range secret.SecretData() {
				observed.ConnectionDetails[key] = []byte(value)
			}
		}
		req.Observed.Resources[o.Annotation(object.AnnotationKey)] = observed
	}
	return req
}

// Supply adds to req the resources that rsp requires, as Crossplane does before
// it calls again.
func Supply(t *testing.T, req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse, inputs render.Inputs) {
	t.Helper()
	req.RequiredResources = map[string]*fnv1.Resources{}
	for name, s := range rsp.GetRequirements().GetResources() {
		req.RequiredResources[name] = &fnv1.Resources{}
		if found := inputs.Get(compose.Selector{APIVersion: s.GetApiVersion(), Kind: s.GetKind(), Namespace: s.GetNamespace(), Name: s.GetMatchName()}); found != nil {
			req.RequiredResources[name].Items = []*fnv1.Resource{resource(t, found)}
		}
	}
}

func resource(tb testing.TB, o object.Object) *fnv1.Resource {
	tb.Helper()
	o = o.Clone()
	o.Set("metadata.managedFields", []any{map[string]any{"manager": "crossplane", "fieldsV1": map[string]any{"f:spec": map[string]any{".": map[string]any{}}}}})
	return &fnv1.Resource{Resource: NewStruct(tb, o)}
}
