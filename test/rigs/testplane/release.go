package testplane

import (
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/imports"
	"github.com/acme/function-appenv/test/rigs/sim"
)

// Importing returns the parameters that import what e has, once it is released.
func (e *Environment) Importing() Parameters {
	cloud := e.plane.Cloud
	name := func(s Service) string {
		o := e.Resource(s.Key)
		if group := o.Text("spec.forProvider.resourceGroupName"); group != "" {
			return group + "/" + s.CloudName(o)
		}
		return s.CloudName(o)
	}
	if cloud.Name == "onprem" {
		return Parameters{"services": []any{"database"}, "importFrom": Parameters{"database": name(cloud.Database)}}
	}
	return Parameters{"importFrom": Parameters{"database": name(cloud.Database), "cache": name(cloud.Cache), "passwordSecret": e.XR.Name() + "-passwords"}}
}

// Release does what `appenv release` does.
func (e *Environment) Release() {
	p := e.plane
	p.t.Helper()
	e.Annotate(v1alpha1.AnnotationRelease, "true")
	if !p.RunUntil(func() bool { return e.Status().Management == v1alpha1.ManagementReleased }) {
		p.t.Fatalf("it is never released: %+v, %v", e.Status(), e.Refusal)
	}
	for key, ref := range e.Refs {
		part := e.Resource(key)
		// Both fail only for a part that does not exist.
		if _, _ = p.Store.Patch(part, sim.Object{"metadata": sim.Object{"ownerReferences": nil}}); imports.OnlyRefers(part) {
			_ = p.Store.Delete(ref)
		}
	}
	e.Delete()
	p.Settle()
}
