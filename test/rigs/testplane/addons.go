package testplane

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sim"
)

// stepAddons plays Flux and the two providers, in one step each. A resource fails if its spec
// has the text "broken", and never ends with "slow". A module's outputs are its variables.
func (p *Plane) stepAddons() {
	p.t.Helper()
	for _, ref := range p.Store.Refs() {
		if ref.Kind != "Release" && ref.Kind != "Workspace" && ref.Kind != "Kustomization" {
			continue
		}
		o, err := p.Store.Get(ref)
		switch resource := object.Object(o); {
		case err != nil:
			continue
		case resource.Terminating():
			_, err = p.Store.Patch(o, sim.Object{"metadata": sim.Object{"finalizers": nil}})
		case resource.List("metadata.finalizers") == nil:
			_, err = p.Store.Patch(o, sim.Object{"metadata": sim.Object{"finalizers": []any{"sim.acme.io/addon"}}})
		default:
			err = p.Store.SetStatus(o, addonStatus(resource))
		}
		if err != nil {
			p.t.Fatalf("cannot reconcile %s: %v", ref, err)
		}
	}
}

func addonStatus(o object.Object) sim.Object {
	spec, _ := json.Marshal(o["spec"])
	if strings.Contains(string(spec), `"slow"`) {
		return o.Child("status")
	}
	holds, message, outputs := "True", "", o.Get("spec.forProvider.varmap")
	if strings.Contains(string(spec), `"broken"`) {
		holds, message, outputs = "False", "it is broken", o.Get("status.atProvider.outputs")
	}
	condition := func(name string) any {
		return sim.Object{"type": name, "status": holds, "message": message, "observedGeneration": o.Int("metadata.generation")}
	}
	status := object.Object{"conditions": []any{condition("Synced"), condition("Ready")}}
	switch o.Kind() {
	case "Release":
		status.Set("atProvider.state", cmp.Or(map[string]string{"False": "failed"}[holds], "deployed"))
	case "Workspace":
		status.Set("atProvider.outputs", outputs)
	default:
		status["lastHandledReconcileAt"] = o.Annotation("reconcile.fluxcd.io/requestedAt")
	}
	return status
}

// OfferAddons gives the catalogue n entries, of the four kinds in turn.
func (p *Plane) OfferAddons(n int) {
	schema := sim.Object{"type": "object", "properties": sim.Object{"image": sim.Object{"type": "string", "pattern": "^[a-z]+:[0-9]+$"}}}
	for i := range n {
		entry := []sim.Object{
			{"job": sim.Object{"image": "${values.image}"}},
			{"terraform": sim.Object{"module": "https://modules.example.com/bucket.tgz"}, "holdsData": true},
			{"helm": sim.Object{"chart": sim.Object{"repository": "oci://registry.example.com/charts", "name": "web", "version": "1.4.0"}}, "onFailure": "rollback"},
			{"kustomize": sim.Object{"source": sim.Object{"kind": "GitRepository", "name": "platform"}}},
		}[i%4]
		entry["schema"] = schema
		p.Settings.Set("addons.a"+strconv.Itoa(i), entry)
	}
}

// WithAddons returns parameters that choose the first n of those, in chains of ten.
func WithAddons(n int) Parameters {
	parameters := object.Object{}
	for i := range n {
		addon := parameters.Ensure("addons.a" + strconv.Itoa(i))
		if addon.Set("values.image", "shop:1"); i%10 > 0 {
			addon["after"] = []any{"a" + strconv.Itoa(i-1)}
		}
	}
	return parameters
}
