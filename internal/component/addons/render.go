package addons

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// Whether a rendering leaves addresses and outputs unknown, or fills in those that there are.
const foreseen, actual = false, true

// A rendering is an add-on's entry with an environment's values in it.
type rendering struct {
	a      *addon
	entry  *v1beta1.Addon
	filled bool
	// values are the environment's, resolved, checked and with their defaults.
	values map[string]any

	// spec is that of the resource, without the limits on a run.
	spec object.Object
	// revision changes when the add-on must run again.
	revision string
	// missing are the references that have no value yet.
	missing []string
	// sources are the add-ons whose outputs it uses.
	sources  []string
	problems schema.Problems
}

func (a *addon) render(filled bool) *rendering {
	r := &rendering{a: a, entry: a.choice.entry, filled: filled}
	given := object.From(resolve(r.valuesPath(), a.choice.values, r.find, &r.problems))
	if r.values = a.choice.schema.Check(r.valuesPath(), given, &r.problems); r.problems != nil {
		return r
	}
	r.spec = kinds[r.entry.Kind()].spec(r)
	// An edit of the catalogue must not start every environment's migration.
	if r.revision = digest(r.spec); r.entry.Job != nil {
		r.revision = digest(given)
	}
	return r
}

func (r *rendering) valuesPath() string { return parameterPath + r.a.name + ".values" }

// find is the lookup for an environment's values, whose references Order has checked.
func (r *rendering) find(path, reference string) any {
	b := r.a.b
	switch reference {
	case "connectionSecret":
		return r.a.connectionSecret()
	case "environment.name":
		return b.Env.Name
	case "environment.namespace":
		return b.Env.Namespace
	case "environment.team":
		return b.Env.Parameters.Team
	case "environment.tier":
		return string(b.Env.Parameters.Tier)
	}
	if parts := addonReference.FindStringSubmatch(reference); parts != nil {
		return r.findOutput(path, reference, r.a.byName[parts[1]], parts[2])
	}
	value := b.Connection[published[reference]]
	if !r.filled || value == "" {
		return r.lack(reference)
	}
	if port, err := strconv.Atoi(value); err == nil && strings.HasSuffix(reference, ".port") {
		return float64(port)
	}
	return value
}

func (s *set) connectionSecret() string {
	return s.b.ObjectName(compose.KeyConnectionSecret, "-connection")
}

func (r *rendering) lack(reference string) any {
	r.missing = append(r.missing, reference)
	return unknown(reference)
}

// findOutput returns the name of the source's Secret if key is "".
func (r *rendering) findOutput(path, reference string, source *addon, key string) any {
	switch kind := source.kind(); {
	case source.choice.skipped && !r.a.choice.skipped:
		r.problems.Addf(path, "refers to %s, which tier %s does not get; remove the reference", source.name, r.a.b.Env.Parameters.Tier)
	case kind != "" && kind != v1beta1.AddonTerraform:
		r.problems.Addf(path, "refers to %s, which is a %s add-on and has no outputs; to come after it, use after", source.name, kind)
	case key == "":
		return source.outputSecret()
	}
	r.sources = append(r.sources, source.name)
	if value := source.outputs()[key]; r.filled && value != nil {
		return value
	}
	return r.lack(reference)
}

func (a *addon) checkService(path, reference string, problems *schema.Problems) {
	service, _, _ := strings.Cut(reference, ".")
	parameters := &a.b.Env.Parameters
	borrows := service == string(v1alpha1.ServiceDatabase) && parameters.Lender() != ""
	if published[reference] != "" && !parameters.Has(v1alpha1.Service(service)) && !borrows {
		problems.Addf(path, "refers to the %s, and services has none; remove the reference, or add %[1]s to services", service)
	}
}

// fromEntry resolves a part of the entry. It is nil if it refers to a value that is not given.
func (r *rendering) fromEntry(field string, value any) any {
	return resolve("input.addons."+r.a.name+"."+r.entry.Kind()+"."+field, value, func(path, reference string) any {
		if name, isValue := strings.CutPrefix(reference, "values."); isValue {
			return object.Object(r.values).Get(name)
		}
		if !slices.Contains(environmentReferences, reference) {
			r.problems.Addf(path, "%s", notAReference(reference, "values.NAME"))
			return unknown(reference)
		}
		r.a.checkService(parameterPath+r.a.name, reference, &r.problems)
		return r.find(path, reference)
	}, &r.problems)
}

// text resolves a part of the entry that must come out as text.
func (r *rendering) text(field, written string) string {
	value := r.fromEntry(field, written)
	text, isScalar := scalarText(value)
	switch {
	case value == nil:
		r.problems.Addf(r.blame(field, written), "is required; give it a value")
	case !isScalar:
		r.problems.Addf(r.blame(field, written), "is a list or a block; use text, a number or a boolean")
	}
	return text
}

// blame returns the path of whatever gave a part of the entry its value.
func (r *rendering) blame(field, written string) string {
	if reference, whole := referenceIn(written); whole && strings.HasPrefix(reference, "values.") {
		return parameterPath + r.a.name + "." + reference
	}
	return "input.addons." + r.a.name + "." + r.entry.Kind() + "." + field
}

func scalarText(value any) (text string, isScalar bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case schema.Unknown:
		return string(v), true
	case bool:
		return strconv.FormatBool(v), true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	}
	return "", false
}

// merged returns the environment's values with the entry's laid over them.
func (r *rendering) merged(fixed map[string]any) map[string]any {
	return overlay(r.values, object.From(r.fromEntry("values", fixed)))
}

func overlay(below, above map[string]any) map[string]any {
	merged := make(map[string]any, len(below)+len(above))
	maps.Copy(merged, below)
	for name, value := range above {
		if merged[name] = value; object.From(value) != nil {
			merged[name] = overlay(object.From(below[name]), object.From(value))
		}
	}
	return merged
}

// kind is "" for an add-on that is held and has never run.
func (a *addon) kind() string {
	if a.choice != nil && a.choice.entry != nil {
		return cmp.Or(a.was.Kind, a.choice.entry.Kind())
	}
	return a.was.Kind
}
