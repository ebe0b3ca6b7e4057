package compose

import (
	"cmp"
	"slices"

	"github.com/acme/function-appenv/api/v1alpha1"
)

const releasedNotice = "It is released, so what it has created is left to run by itself once it is deleted."

// holdUnmanaged creates nothing for an environment that only observes, apart from
// what stays within the cluster and holds no data.
func (g *graph) holdUnmanaged() {
	reason := g.unmanaged()
	if reason == "" {
		return
	}
	for _, p := range g.parts {
		kind := p.Object.Kind()
		observes := slices.Equal(p.Object.Texts("spec.managementPolicies"), onlyObserve) && !g.Env.Released
		if !observes && kind != "Secret" && kind != "Job" && p.Object.Group() != "rbac.authorization.k8s.io" {
			p.Wait = cmp.Or(p.Wait, reason)
		}
	}
}

func (g *graph) unmanaged() string {
	if g.Env.Released {
		return "the environment is released"
	}
	return g.Unmanaged
}

var onlyObserve = []string{"Observe"}

// management says Released only once deleting the environment's parts is seen to
// harm nothing in the cloud.
func (g *graph) management() v1alpha1.Management {
	held := func(p part) bool {
		observed := g.Observed[p.Key].Object
		if observed == nil {
			return p.Wait == "" // It is about to be created.
		}
		managed := observed.Get("spec.forProvider") != nil && !slices.Equal(observed.Texts("spec.managementPolicies"), onlyObserve)
		return managed || observed.Label(v1alpha1.LabelProtected) != ""
	}
	switch {
	case g.Env.Released && !slices.ContainsFunc(g.parts, held):
		return v1alpha1.ManagementReleased
	case g.Unmanaged != "":
		return v1alpha1.ManagementObserved
	}
	return ""
}
