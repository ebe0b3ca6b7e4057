package addons

import (
	"maps"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/schema"
)

const parameterPath = "spec.parameters.addons."

// maxAfter is as many as the parameter after takes.
const maxAfter = 16

// A Node is an add-on's place in the graph.
type Node struct {
	Name string
	// After are the add-ons that it names, and those that its values refer to.
	After []string
	// Stage counts from 1. Add-ons of one stage do not depend on each other.
	Stage int
}

// Order returns add-ons by stage and name. It needs no catalogue.
func Order(chosen map[string]v1alpha1.Addon) ([]Node, schema.Problems) {
	var problems schema.Problems
	names, nodes := slices.Sorted(maps.Keys(chosen)), make(map[string]*Node, len(chosen))
	for _, name := range names {
		nodes[name] = &Node{Name: name, After: dependencies(name, chosen, names, &problems)}
	}
	ordered := make([]Node, len(names))
	for i, name := range names {
		nodes[name].place(nodes, nil, &problems)
		ordered[i] = *nodes[name]
	}
	slices.SortStableFunc(ordered, func(a, b Node) int { return a.Stage - b.Stage })
	return ordered, problems
}

func dependencies(name string, chosen map[string]v1alpha1.Addon, names []string, problems *schema.Problems) (after []string) {
	add := func(path, other string) {
		if _, known := chosen[other]; known {
			after = append(after, other)
			return
		}
		advice := "add it to addons"
		if guess := schema.Nearest(other, names); guess != "" {
			advice += " (did you mean " + guess + "?)"
		}
		problems.Addf(path, "%.80q is not one of this environment's add-ons; %s", other, advice)
	}
	for _, other := range chosen[name].After {
		add(parameterPath+name+".after", other)
	}
	resolve(parameterPath+name+".values", map[string]any(chosen[name].Values), func(path, reference string) any {
		if parts := addonReference.FindStringSubmatch(reference); parts != nil {
			add(path, parts[1])
		} else if !slices.Contains(environmentReferences, reference) {
			problems.Addf(path, "%s", notAReference(reference, "addons.NAME.outputs.KEY", "addons.NAME.secret"))
		}
		return nil
	}, problems)

	slices.Sort(after)
	if after = slices.Compact(after); len(after) > maxAfter {
		problems.Addf(parameterPath+name, "depends on %d add-ons; keep it to %d", len(after), maxAfter)
	}
	return after
}

// placing is the stage of a node that is on the path.
const placing = -1

func (n *Node) place(nodes map[string]*Node, path []string, problems *schema.Problems) {
	if n.Stage == placing {
		cycle := append(slices.Clone(path[slices.Index(path, n.Name):]), n.Name)
		problems.Addf(parameterPath+n.Name, "is in a cycle, %s; remove one of these dependencies", strings.Join(cycle, " -> "))
	}
	if n.Stage != 0 {
		return
	}
	n.Stage, path = placing, append(path, n.Name)
	stage := 1
	for _, name := range n.After {
		nodes[name].place(nodes, path, problems)
		stage = max(stage, nodes[name].Stage+1)
	}
	n.Stage = stage
}
