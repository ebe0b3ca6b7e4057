package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
)

// A graph is an environment's components, observed and built.
type graph struct {
	Builder
	cloud Cloud
	// Each node comes after those that it depends on.
	nodes    []*node
	services []*node
	// unwanted names a service that exists, and that the parameters leave out.
	unwanted string
	// passwords are gathered when a message first needs them.
	passwords []string
}

type node struct {
	Component
	State
	// joining is true of a service that was added to a usable environment, until
	// it serves.
	joining bool
	// replaced is true of a service for which another stands in.
	replaced bool
}

// A part is a resource with its health.
type part struct {
	*Resource
	Health
	node *node
}

// service returns the name of the service that n is or belongs to, or "".
func (n *node) service() string {
	if n.Service != nil {
		return n.Name
	}
	return n.PartOf
}

// usualResources spares most environments a list that grows.
const usualResources = 12

// buildGraph builds every component but those of the service named without.
func buildGraph(env *Environment, cloud Cloud, observed Observed, without string) (*graph, error) {
	g := &graph{cloud: cloud, Builder: Builder{
		// A copy, since a component may suspend its expiry.
		Env: new(*env), Observed: observed, without: without, Resources: make([]Resource, 0, usualResources), Requirements: map[string]Selector{},
		compared: make([]v1alpha1.PendingChange, 0, usualResources), parts: make([]part, 0, usualResources),
		published: observed[KeyConnectionSecret].SecretData(),
	}}
	components := cloud.Components(&g.Builder)
	if without != "" {
		components = leaveOut(components, without)
	}
	for _, c := range components {
		if err := g.add(c, components, nil); err != nil {
			return nil, err
		}
	}
	for _, n := range g.nodes {
		if n.Replaces != "" {
			g.node(n.Replaces).replaced = true
		}
		if n.Observe != nil {
			n.State = n.Observe()
		}
	}
	if g.unsupported {
		return g, nil
	}

	g.keepPublished()
	for _, n := range g.nodes {
		g.service = n.service()
		n.Build()
		for len(g.parts) < len(g.Resources) {
			g.parts = append(g.parts, part{node: n})
		}
	}
	for i := range g.parts {
		g.parts[i].Resource = &g.Resources[i]
		g.keepName(&g.Resources[i])
	}
	return g, nil
}

// add puts c into the graph, after its dependencies. path is what led to it.
func (g *graph) add(c Component, all []Component, path []string) error {
	if g.node(c.Name) != nil {
		return nil
	}
	if slices.Contains(path, c.Name) {
		return Refuse(v1alpha1.ReasonInternalError, "Components depend on each other: %s.", strings.Join(append(path, c.Name), " -> "))
	}
	for _, name := range c.DependsOn {
		i := slices.IndexFunc(all, func(other Component) bool { return other.Name == name })
		if i < 0 {
			return Refuse(v1alpha1.ReasonInternalError, "Component %s depends on %s, which the environment does not have.", c.Name, name)
		}
		if err := g.add(all[i], all, append(path, c.Name)); err != nil {
			return err
		}
	}
	n := &node{Component: c, joining: c.Service != nil && g.Env.adds(c.Name)}
	if g.nodes = append(g.nodes, n); c.Service != nil {
		g.services = append(g.services, n)
	}
	return nil
}

func (g *graph) node(name string) *node {
	for _, n := range g.nodes {
		if n.Name == name {
			return n
		}
	}
	return nil
}

// keepName follows Crossplane, which keeps an observed resource's name whatever
// is asked.
func (g *graph) keepName(r *Resource) {
	observed := g.Observed[r.Key]
	if name := observed.Name(); name != "" {
		r.Object.Set("metadata.name", name)
	}
	if namespace := observed.Namespace(); namespace != "" {
		r.Object.Set("metadata.namespace", namespace)
	}
}

// awaitDependencies puts off creating what would come too early. A service's
// own parts wait only until it stops blocking them, since it cannot serve
// without them. Its users wait until it serves.
func (g *graph) awaitDependencies() {
	for _, p := range g.parts {
		if p.Lifecycle == v1alpha1.LifecycleCredential {
			continue
		}
		for _, name := range p.node.DependsOn {
			upstream := g.node(name)
			reason := upstream.Blocking
			if reason == "" && name != p.node.PartOf && !g.available(upstream) {
				reason = fmt.Sprintf("the %s is not ready yet", name)
			}
			p.Wait = cmp.Or(reason, p.Wait)
		}
	}
}

// available reports whether a service serves, or another component exists whole.
func (g *graph) available(n *node) bool {
	if n.Service != nil {
		return g.serves(n)
	}
	return !slices.ContainsFunc(g.parts, func(p part) bool { return p.node == n && !p.Exists })
}
