// Package addons is the component behind the parameter addons. It decides what may be
// composed now; Kubernetes, Flux, provider-helm and provider-opentofu do the work.
//
// Each decision is first written to a record, and resources are built only from the record
// as it is observed. So a call can be lost or repeated at any point, and no run is.
package addons

import (
	"maps"
	"slices"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// The chart makes these for each team.
const (
	serviceAccount = "appenv-addons"
	// providerConfigs is followed by the team's namespace.
	providerConfigs = "appenv-"
)

// A set is an environment's add-ons, during one call.
type set struct {
	b *compose.Builder
	// chosen are in the order in which they run. leaving are only in the record.
	chosen, leaving []*addon
	byName          map[string]*addon
	// recordObject is composed, and gets its data last.
	recordObject object.Object
	outlook      compose.Outlook
	// usages are the keys of those that are observed, once a removal needs them.
	usages []string
}

// An addon is one that is chosen or recorded.
type addon struct {
	*set
	name string
	// choice is nil if the parameters do not name it.
	choice *choice
	// was is the record as it is observed, and now what is to be written. Both are zero
	// for an add-on that has yet to begin.
	was, now record
	progress
}

// Component is zero for an environment that has never had add-ons.
func Component(b *compose.Builder) compose.Component {
	if b.Env.ClusterScoped || (b.Env.Parameters.Addons == nil && !b.Observed.Has(compose.KeyAddonRecord) && !b.Env.HasCondition(v1alpha1.ConditionAddonsReady)) {
		return compose.Component{}
	}
	s := &set{b: b, byName: map[string]*addon{}}
	return compose.Component{Name: v1alpha1.ServiceAddons, Build: s.build, Follow: s.follow}
}

func (s *set) build() {
	records := s.readRecords()
	nodes, problems := Order(s.b.Env.Parameters.ChosenAddons())
	s.b.Problems = append(s.b.Problems, problems...)
	for _, node := range nodes {
		s.chosen = append(s.chosen, s.add(node.Name, records[node.Name]))
	}
	for _, name := range slices.Sorted(maps.Keys(records)) {
		if s.byName[name] == nil {
			s.leaving = append(s.leaving, s.add(name, records[name]))
		}
	}
	if len(s.byName) == 0 || problems != nil {
		return
	}

	catalogue := s.b.Env.Catalogue()
	for i, a := range s.chosen {
		a.choose(nodes[i], catalogue)
	}
	s.addRecord()
	for _, a := range s.all() {
		a.addResources()
	}
	s.addUsages()
}

func (s *set) add(name string, r record) *addon {
	s.byName[name] = &addon{set: s, name: name, was: r, now: r}
	return s.byName[name]
}

func (s *set) all() []*addon { return slices.Concat(s.chosen, s.leaving) }

func (s *set) follow(outlook compose.Outlook) compose.Verdict {
	s.outlook = outlook
	for _, a := range s.all() {
		a.readOutcome()
	}
	for _, a := range s.chosen {
		a.advance()
	}
	s.remove()
	s.writeRecords()
	return s.report()
}

// stem is the add-on's name in Kubernetes, Helm and OpenTofu. Its hash keeps it from
// taking over a release that someone has installed by hand.
func (a *addon) stem() string { return a.objectName(a.name) }

func (s *set) objectName(ending string) string {
	return compose.CloudStem("", s.b.Env.Namespace, s.b.Env.Name+"."+ending)
}
