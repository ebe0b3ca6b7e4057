package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
)

func (g *graph) readHealth() {
	for i := range g.parts {
		g.parts[i].Health = g.health(g.parts[i].Resource)
	}
}

func (g *graph) health(r *Resource) Health {
	observed, health := g.Observed[r.Key].Object, g.reportedHealth(r)
	switch {
	case r.Key == KeyConnectionSecret:
		// It is applied before the status that says so.
		if slices.ContainsFunc(g.services, func(n *node) bool { return !n.replaced && !g.hasPassword(n) }) {
			return Health{State: v1alpha1.ResourceCreating, Message: "some credentials have not been published yet"}
		}
		return Health{State: v1alpha1.ResourceReady, Exists: true}
	// A second password is meant to be refused; see AddPassword.
	case slices.Contains(g.Env.refused, r.Key) && r.Lifecycle != v1alpha1.LifecycleCredential:
		return Health{State: v1alpha1.ResourceError, Exists: health.Exists, Message: "Kubernetes refused it. " + cmp.Or(r.IfRefused, "The environment's events say why") + "."}
	case observed != nil && observed.Terminating() && !r.disposable():
		return Health{State: v1alpha1.ResourceError, Message: strings.TrimSuffix("it is being deleted; "+health.Message, "; ")}
	}
	health.State = cmp.Or(health.State, v1alpha1.ResourceCreating)
	return health
}

// reportedHealth is what the components say of a resource.
func (g *graph) reportedHealth(r *Resource) Health {
	if !g.Observed.Has(r.Key) {
		return Health{}
	}
	for _, n := range g.nodes {
		if health, reported := n.Health[r.Key]; reported {
			return health
		}
	}
	if r.Health != nil {
		return r.Health(g.Observed[r.Key].Object)
	}
	return Health{State: v1alpha1.ResourceReady, Exists: true}
}

func (g *graph) awaitsPassword(n *node) bool { return n.Serving && !g.hasPassword(n) }

// hasPassword trusts a published password that its source no longer confirms
// only while the service stays up. One that comes back may be a replacement.
func (g *graph) hasPassword(n *node) bool {
	return g.Connection[n.Service.URLKey] != "" &&
		(n.Password != "" || n.Service.PasswordKey == "" || !g.Env.composite.Condition(n.Service.Condition).IsFalse())
}

// serves reports whether an application can use the service.
func (g *graph) serves(n *node) bool {
	// Nothing can connect before the firewall rules exist. Later, a missing
	// part is one being added beside those that already serve.
	incomplete := (n.joining || !g.Env.Previous.Phase.WasUsable()) &&
		slices.ContainsFunc(g.parts, func(p part) bool { return p.node.service() == n.Name && !p.Exists })
	return n.Serving && n.DataLoss == "" && g.hasPassword(n) && !incomplete
}

func (g *graph) serviceCondition(n *node) Condition {
	if g.serves(n) {
		return Condition{Type: n.Service.Condition, Holds: true, Reason: "Available"}
	}
	c := Condition{Type: n.Service.Condition, Reason: "Creating"}
	if g.Env.Previous.Phase.WasUsable() && !n.joining {
		c.Reason = "Unavailable"
	}
	switch failing := firstFailing(g.partsWhere(func(p part) bool { return p.node.service() == n.Name })); {
	case n.DataLoss != "":
		c.Reason, c.Message = "DataLost", n.DataLoss
	case failing != "":
		c.Reason, c.Message = "Error", failing
	case g.awaitsPassword(n):
		c.Message = fmt.Sprintf("Waiting for the %s's credentials.", n.Name)
	default:
		// No detail: each change of a condition costs Crossplane a second write.
		c.Message = fmt.Sprintf("Waiting for the %s.", n.Name)
	}
	return c
}

func (g *graph) partsWhere(keep func(part) bool) []part {
	var parts []part
	for _, p := range g.parts {
		if keep(p) {
			parts = append(parts, p)
		}
	}
	return parts
}
