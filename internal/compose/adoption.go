package compose

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
)

// existing holds the objects that have the name of a resource which is not yet
// observed. Applying that resource would take such an object over.
type existing struct {
	requirements map[string]Selector
	// adopted are this environment's own, from before a restore.
	adopted Observed
	// leaving is one that belongs to a deleted environment of the same name.
	leaving object.Object
	// leavingAddon is the same for an add-on, which must not hold up the services.
	leavingAddon object.Object
	// foreign is one that somebody else made.
	foreign object.Object
}

func existingAs(key string) string { return "namesake-" + key }

// Searching reports whether Crossplane has yet to look, by name, for a resource
// that is not observed. A Fatal result would stop it from ever doing so.
func (b *Builder) Searching(key string) bool {
	_, answered := b.Env.Required[existingAs(key)]
	return !answered && b.Env.canRequire && !b.Observed.Has(key)
}

// Adopted reports whether an observed resource was found by name in this call,
// and is not yet the environment's.
func (b *Builder) Adopted(key string) bool {
	found := b.Env.Required[existingAs(key)]
	return found != nil && b.Observed.Has(key) && (b.Env.uid == "" || found.ControllerUID() != b.Env.uid)
}

func (g *graph) findExisting() *existing {
	x := &existing{requirements: map[string]Selector{}, adopted: Observed{}}
	x.find(g)
	return x
}

// adopt builds the graph again, with what was found.
func (x *existing) adopt(req *Request, cloud Cloud) (*graph, error) {
	build := func() (*graph, error) {
		maps.Copy(x.adopted, req.Observed)
		// What was adopted may tell of another target.
		return buildWanted(readEnvironment(req, x.adopted), cloud, x.adopted)
	}
	hasRecord := x.adopted.Has(KeyAddonRecord)
	g, err := build()
	if err != nil || !hasRecord {
		return g, err
	}
	x.find(g) // The record names more.
	return build()
}

func (x *existing) find(g *graph) {
	env := g.Env
	for _, r := range g.parts {
		if g.Observed.Has(r.Key) {
			continue
		}
		selector := Selector{APIVersion: r.Object.APIVersion(), Kind: r.Object.Kind(), Namespace: r.Object.Namespace(), Name: r.Object.Name()}
		if !env.ClusterScoped {
			selector.Namespace = env.Namespace
		}
		x.requirements[existingAs(r.Key)] = selector

		switch found := env.Required[existingAs(r.Key)]; {
		case found == nil:
		case !found.Terminating() && !env.composed(found, r.Key):
			x.foreign = found
		case found.Terminating() || env.awaitsCollection(found):
			if r.follows() {
				x.leavingAddon = found
			} else if x.leaving == nil {
				x.leaving = found
			}
		default:
			x.adopted[r.Key] = ObservedResource{Object: found}
		}
	}
}

// composed reports whether o was composed for an environment of this name.
func (e *Environment) composed(o object.Object, key string) bool {
	if identity := o.Annotation(v1alpha1.AnnotationEnvironment); identity != "" {
		return identity == e.identity()
	}
	return o.Annotation(object.AnnotationKey) == key
}

// awaitsCollection reports whether o's owner was a predecessor, so that the
// garbage collector is about to delete o. Admission stops it from deleting a
// protected object, which is therefore safe to adopt.
func (e *Environment) awaitsCollection(o object.Object) bool {
	owner := cmp.Or(o.ControllerUID(), e.uid)
	return owner != e.uid && o.Label(v1alpha1.LabelProtected) != "true"
}

func (x *existing) check(env *Environment) error {
	if x.foreign == nil {
		return nil
	}
	return Refuse(v1alpha1.ReasonNameTaken,
		"%s %q already exists and is not part of this environment. Give the environment another name, or have an administrator annotate that with %s=%s to take it over.",
		x.foreign.Kind(), x.foreign.Name(), v1alpha1.AnnotationEnvironment, env.identity())
}

// holdBack creates nothing while a predecessor is being torn down: even a
// resource whose own name is free could be linked to one that is about to go.
func (x *existing) holdBack(g *graph) {
	leaving := x.leaving
	if leaving == nil {
		leaving = x.leavingAddon
	}
	if leaving == nil {
		return
	}
	reason := fmt.Sprintf("%s %q of an earlier environment is still being deleted", leaving.Kind(), leaving.Name())
	for _, p := range g.parts {
		if x.leaving != nil || p.follows() {
			p.Wait = reason
		}
	}
}
