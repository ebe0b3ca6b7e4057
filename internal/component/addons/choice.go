package addons

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// A choice is an add-on as the parameters and the catalogue ask for it.
type choice struct {
	Node
	values map[string]any
	// entry is nil while the add-on is held.
	entry  *v1beta1.Addon
	schema *schema.Schema
	// held says why the add-on stays as it is: the catalogue has changed under it.
	held string
	// skipped is true if the environment's tier does not get it.
	skipped bool
	// given is the digest of values, and asked that of what they make with the entry,
	// before any address or output is filled in.
	given, asked string
}

func (a *addon) choose(node Node, catalogue object.Object) {
	env := a.b.Env
	parameters := env.Parameters.ChosenAddons()[a.name]
	a.choice = &choice{Node: node, values: parameters.Values, given: digest(map[string]any(parameters.Values))}
	a.checkServices()
	problems := a.readEntry(catalogue)
	if problems == nil {
		return
	}
	// Refusing what was accepted before would stop the database's changes too.
	a.choice.entry, a.choice.skipped = nil, false
	if last := env.LastParameters(); a.was.Given == a.choice.given || (last != nil && isAmong(a.name, parameters, last.ChosenAddons())) {
		if a.choice.held = "it is kept as it is: " + problems[0].String(); catalogue[a.name] == nil {
			a.choice.held = "it is kept as it is, since the catalogue no longer has it"
		}
		return
	}
	a.b.Problems = append(a.b.Problems, problems...)
}

func isAmong(name string, parameters v1alpha1.Addon, others map[string]v1alpha1.Addon) bool {
	other, found := others[name]
	return found && reflect.DeepEqual(other.Values, parameters.Values)
}

// checkServices refuses a reference to a service that the environment lacks.
func (a *addon) checkServices() {
	resolve(parameterPath+a.name+".values", a.choice.values, func(path, reference string) any {
		a.checkService(path, reference, &a.b.Problems)
		return nil
	}, &schema.Problems{})
}

func (a *addon) readEntry(catalogue object.Object) (problems schema.Problems) {
	path, c := parameterPath+a.name, a.choice
	switch raw := catalogue[a.name]; {
	case raw == nil && len(catalogue) == 0:
		problems.Addf(path, "is not offered, since the platform's catalogue is empty; remove it")
	case raw == nil:
		problems.Addf(path, "the add-on %s", schema.NotOneOf(a.name, slices.Sorted(maps.Keys(catalogue))))
	default:
		var err error
		c.entry, err = a.b.Env.Settings.ParseAddon(a.name, raw)
		problems = schema.ProblemsIn(err)
	}
	if problems != nil {
		return problems
	}
	if c.schema, problems = schema.Written("input.addons."+a.name+".schema", c.entry.Schema); problems != nil {
		return problems
	}
	if a.was.Spec != nil && a.was.Kind != c.entry.Kind() {
		problems.Addf(path, "ran as %s, and the catalogue now has it as %s; remove it, and add it again once it is gone", a.was.Kind, c.entry.Kind())
	}
	c.skipped = !c.entry.Serves(a.b.Env.Parameters.Tier)
	r := a.render(foreseen)
	c.asked = r.revision
	return append(problems, r.problems...)
}

// digest stands for a value as decoded from JSON. An empty block is the same as none.
func digest(value map[string]any) string {
	if len(value) == 0 {
		value = nil
	}
	encoded, _ := json.Marshal(value)
	return compose.ShortHash(string(encoded)) + compose.ShortHash("/"+string(encoded))
}
