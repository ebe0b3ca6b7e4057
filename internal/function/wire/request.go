// Package wire translates between Crossplane's protobuf messages and the core.
// It does without the SDK's request and response packages, which would link a
// Kubernetes client into the function.
package wire

import (
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/password"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/function/fastpath"
	"github.com/acme/function-appenv/internal/object"
)

// Read returns the core's view of a request.
func Read(req *fnv1.RunFunctionRequest) *compose.Request {
	call := &compose.Request{
		Composite:   fastpath.Object(req.GetObserved().GetComposite().GetResource()),
		Input:       readInput(req),
		Observed:    make(compose.Observed, len(req.GetObserved().GetResources())),
		Required:    make(map[string]object.Object, len(req.GetRequiredResources())),
		CanRequire:  slices.Contains(req.GetMeta().GetCapabilities(), fnv1.Capability_CAPABILITY_REQUIRED_RESOURCES),
		NewPassword: password.Generate,
		Earlier:     slices.Collect(maps.Keys(req.GetDesired().GetResources())),
	}
	for key, r := range req.GetObserved().GetResources() {
		details := make(map[string]string, len(r.GetConnectionDetails()))
		for name, value := range r.GetConnectionDetails() {
			details[name] = string(value)
		}
		call.Observed[key] = compose.ObservedResource{Object: fastpath.Object(r.GetResource()), Details: details}
	}
	for name, found := range req.GetRequiredResources() {
		if strings.HasPrefix(name, compose.SearchPrefix) {
			addFound(call, name, found.GetItems())
			continue
		}
		call.Required[name] = nil
		if items := found.GetItems(); len(items) > 0 {
			call.Required[name] = fastpath.Object(items[0].GetResource())
		}
	}
	return call
}

// readInput leaves the catalogue undecoded, since most environments never read it.
func readInput(req *fnv1.RunFunctionRequest) object.Object {
	input := fastpath.Object(req.GetInput())
	for name, value := range input {
		if deferred, ok := value.(object.Deferred); ok && name != compose.SettingAddons {
			input[name] = deferred.Value()
		}
	}
	return input
}

func addFound(call *compose.Request, name string, items []*fnv1.Resource) {
	if call.Found == nil {
		call.Found = map[string][]object.Object{}
	}
	call.Found[name] = make([]object.Object, len(items))
	for i, item := range items {
		call.Found[name][i] = fastpath.Object(item.GetResource())
	}
}
