package addons

import (
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// addUsages orders the deletion of a whole environment, for which the function is not called.
// The first add-ons use the record, and the record uses the database and the connection Secret.
func (s *set) addUsages() {
	hub := s.b.Observed[compose.KeyAddonRecord].Object
	_, after := s.recordedOrder(func(a *addon) *record { return &a.was })
	used := false
	for _, a := range s.all() {
		if !a.lasts() {
			continue
		}
		used = true
		first := true
		a.walk(after[a.name], func(upstream *addon) []string {
			if !upstream.lasts() {
				return after[upstream.name]
			}
			first = false
			s.addUsage(a.name+"."+upstream.name, a.observed(), upstream.observed())
			return nil
		})
		if first {
			s.addUsage(a.name, a.observed(), hub)
		}
	}
	if used {
		for _, key := range append(s.b.DataOf(postgres.Name), compose.KeyConnectionSecret) {
			s.addUsage("."+key, hub, s.b.Observed[key].Object)
		}
	}
}

// lasts reports whether the add-on has something to take down. A Job has not, and a Usage
// would keep it from making way for the next.
func (a *addon) lasts() bool {
	return a.was.Kind != v1beta1.AddonJob && a.composes() && a.observed() != nil
}

func (s *set) addUsage(pair string, by, of object.Object) {
	if by == nil || of == nil {
		return
	}
	end := func(o object.Object) map[string]any {
		return map[string]any{"apiVersion": o.APIVersion(), "kind": o.Kind(), "resourceRef": map[string]any{"name": o.Name()}}
	}
	s.b.Add(compose.Resource{Key: compose.AddonUsageKeys + pair, Lifecycle: v1alpha1.LifecycleReplaceable, Object: object.Object{
		"apiVersion": "protection.crossplane.io/v1beta1", "kind": "Usage", "metadata": map[string]any{"name": s.objectName(pair)},
		"spec": map[string]any{"by": end(by), "of": end(of), "replayDeletion": true},
	}})
}

// isInUse reports whether a Usage would still refuse the deletion of the add-on's resource.
func (a *addon) isInUse() bool {
	if a.usages == nil {
		a.usages = a.b.Observed.KeysFrom(compose.AddonUsageKeys)
	}
	return slices.ContainsFunc(a.usages, func(key string) bool {
		by, of, _ := strings.Cut(strings.TrimPrefix(key, compose.AddonUsageKeys), ".")
		return by != "" && of == a.name
	})
}
