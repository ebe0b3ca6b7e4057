package compose

import (
	"slices"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/schema"
)

const (
	database     = string(v1alpha1.ServiceDatabase)
	cache        = string(v1alpha1.ServiceCache)
	bothServices = database + "," + cache
)

// ReasonNotRequested is that of the condition of a service that was dropped.
const ReasonNotRequested = "NotRequested"

// lacking returns the service that the parameters leave out, or "".
func lacking(p *v1alpha1.Parameters) string {
	switch {
	case !p.Has(v1alpha1.ServiceCache):
		return cache
	case !p.Has(v1alpha1.ServiceDatabase):
		return database
	}
	return ""
}

func otherThan(service string) string {
	if service == cache {
		return database
	}
	return cache
}

// leaveOut removes a service's components, and those that need them.
func leaveOut(components []Component, service string) []Component {
	for gone := []string{service}; ; {
		i := slices.IndexFunc(components, func(c Component) bool {
			return c.Name == service || c.PartOf == service || slices.ContainsFunc(c.DependsOn, func(name string) bool { return slices.Contains(gone, name) })
		})
		if i < 0 {
			return components
		}
		gone, components = append(gone, components[i].Name), slices.Delete(components, i, i+1)
	}
}

// buildWanted builds the services that the parameters ask for. One that exists
// and is no longer asked for stays in the graph until it may go.
func buildWanted(env *Environment, cloud Cloud, observed Observed) (*graph, error) {
	without := lacking(&env.Parameters)
	wanted, err := buildGraph(env, cloud, observed, without)
	if without == "" || err != nil || !wanted.leavesBehind() {
		return wanted, err
	}
	whole, err := buildGraph(env, cloud, observed, "")
	if err != nil {
		return nil, err
	}
	whole.unwanted = without
	existing := whole.partsWhere(func(p part) bool { return p.node.service() == without && observed.Has(p.Key) })
	if !slices.ContainsFunc(existing, func(p part) bool { return !p.disposable() && !whole.marked(p) }) {
		return wanted, nil
	}
	return whole, nil
}

// leavesBehind reports whether one of the environment's resources is not built.
func (g *graph) leavesBehind() bool {
	for key, r := range g.Observed {
		if !IsAddonKey(key) && r.Label(v1alpha1.LabelProvider) != "" && !slices.ContainsFunc(g.Resources, func(built Resource) bool { return built.Key == key }) {
			return true
		}
	}
	return false
}

// marked reports whether a part was marked to go, under the approval given now.
func (g *graph) marked(p part) bool {
	return g.Env.approval != "" && g.Observed[p.Key].Annotation(v1alpha1.AnnotationDropped) == g.Env.approval
}

// checkKeepsDatabase repeats the XRD's rule, also for a database that is missing.
func (g *graph) checkKeepsDatabase(problems *schema.Problems) {
	if g.Env.Parameters.Has(v1alpha1.ServiceDatabase) {
		return
	}
	if last := g.Env.LastParameters(); g.unwanted == database || (last != nil && last.Has(v1alpha1.ServiceDatabase)) {
		problems.Addf("spec.parameters.services", "[cache] would drop the database, which is never done; put database back, and to be rid of it, delete the environment")
	}
}

// adds reports whether a service is being added to an environment in use.
func (e *Environment) adds(service string) bool {
	if !e.Previous.Phase.WasUsable() {
		return false
	}
	for _, c := range e.Previous.PendingChanges {
		if c.Field == v1alpha1.FieldServices && c.Service == service {
			return c.To == bothServices
		}
	}
	last := e.LastParameters()
	return last != nil && lacking(last) == service
}

// HasServed reports whether the environment has been usable with that service.
func (e *Environment) HasServed(service string) bool {
	return e.Previous.Phase.WasUsable() && !e.adds(service)
}

var (
	addition = Property{Name: v1alpha1.FieldServices, Noun: "addition", Effects: func(c v1alpha1.PendingChange) []Effect {
		return []Effect{Has(v1alpha1.ImpactNone, "Adds a %s. Applications see its keys in the connection Secret once they restart.", c.Service)}
	}}
	removal = Property{Name: v1alpha1.FieldServices, Noun: "removal", Effects: func(c v1alpha1.PendingChange) []Effect {
		return []Effect{Has(v1alpha1.ImpactLosesData, "Deletes the %s and all that it holds, and takes its keys out of the connection Secret.", c.Service)}
	}}
)

// compareServices records the service that comes or goes.
func (g *graph) compareServices() {
	for _, n := range g.services {
		switch g.service = n.Name; {
		case n.Name == g.unwanted:
			g.retire(n)
		case n.joining && !g.serves(n):
			g.Compare(addition, otherThan(n.Name), bothServices, "")
		}
	}
}

// retire marks a service's parts to go, once that is approved. They go in a later
// call: admission must first see them without their protection.
func (g *graph) retire(n *node) {
	own := g.partsWhere(func(p part) bool { return p.node.service() == n.Name })
	// The code stands for this very cache, and so not for one that is added later.
	identity := []string{"drop", n.Name}
	for _, p := range own {
		if p.Lifecycle == v1alpha1.LifecycleData {
			identity = append(identity, g.Observed[p.Key].Text("metadata.uid"))
		}
	}
	g.Changes = slices.DeleteFunc(g.Changes, func(c Change) bool { return c.Service == n.Name && c.Approval != "" })
	change := g.Compare(removal, bothServices, otherThan(n.Name), "")
	if approval := g.Env.MissingApproval(identity...); approval != "" && !slices.ContainsFunc(own, g.marked) {
		change.Approval = approval
		return
	}
	for _, p := range own {
		p.Wait = "the " + n.Name + " is being dropped"
		p.Object.SetAnnotation(v1alpha1.AnnotationDropped, g.Env.approval)
	}
}

// formerConditions corrects the condition of a cache that was dropped, or of a
// database that is no longer borrowed, since Crossplane never removes one.
func (g *graph) formerConditions() []Condition {
	former := v1alpha1.ConditionCacheReady
	if g.without == database {
		former = v1alpha1.ConditionDatabaseReady
	}
	if g.without == "" || g.Env.composite.Condition(former).Status == "" || slices.ContainsFunc(g.services, func(n *node) bool { return n.Service.Condition == former }) {
		return nil
	}
	return []Condition{{Type: former, Reason: ReasonNotRequested, Message: "The environment has no " + g.without + "."}}
}
