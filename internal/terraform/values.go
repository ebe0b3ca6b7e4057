package terraform

import (
	"encoding/json"
	"errors"
	"maps"
	"math/big"
	"reflect"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/export"
	"github.com/acme/function-appenv/internal/object"
)

// A model holds an environment's attributes by name. No struct repeats the parameters,
// so a new one needs no change here.
type model map[string]tftypes.Value

// Terraform has checked each value against the schema, so converting one cannot fail.
func as[T any](value tftypes.Value) (converted T) {
	_ = value.As(&converted)
	return converted
}

func modelOf(value tftypes.Value) model { return maps.Clone(as[map[string]tftypes.Value](value)) }

func (m model) value(of tftypes.Type) tftypes.Value {
	return tftypes.NewValue(of, map[string]tftypes.Value(m))
}

// text is empty for a value that is null or not known.
func (m model) text(name string) string { return as[string](m[name]) }

func (m model) setText(name, text string) { m[name] = tftypes.NewValue(tftypes.String, text) }

// parameters returns them as the server would give them back: sets in order, and no zero that means unset.
func (m model) parameters() (v1alpha1.Parameters, error) {
	problem := &restapi.Problem{Reason: restapi.ReasonInvalid}
	var p v1alpha1.Parameters
	if err := convert(parameters.decodeFields("", m, problem), &p); err != nil || problem.Errors == nil {
		return p, err
	}
	return p, problem
}

func convert(from, to any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, to)
}

func fieldsOf(p v1alpha1.Parameters) (fields object.Object) {
	_ = convert(p, &fields) // They came from JSON.
	parameters.order(map[string]any(fields))
	return fields
}

// order sorts the sets within a value.
func (f *field) order(value any) {
	if list, isList := value.([]any); isList && f.Items != nil {
		texts := object.Object{"list": list}.Texts("list")
		slices.Sort(texts)
		copy(list, object.ListOf(texts...))
	}
	for name, child := range object.From(value) {
		if inner := f.child(name); inner != nil {
			inner.order(child)
		}
	}
}

func (f *field) child(name string) *field {
	if f.Each != nil && !f.isJSON() {
		return f.Each
	}
	return f.Properties[name]
}

func (f *field) decodeFields(prefix string, attributes map[string]tftypes.Value, problem *restapi.Problem) map[string]any {
	fields := map[string]any{}
	for name, property := range f.Properties {
		if value := attributes[export.Attribute(name)]; !value.IsNull() {
			fields[name] = property.decode(prefix+name, value, problem)
		}
	}
	return fields
}

func (f *field) decode(name string, value tftypes.Value, problem *restapi.Problem) any {
	switch {
	case f.isJSON():
		var block map[string]any
		if json.Unmarshal([]byte(as[string](value)), &block) != nil {
			problem.Errors = append(problem.Errors, restapi.FieldProblem{Field: name, Message: `is not a JSON object; use jsonencode({image = "shop:1"})`})
		}
		return block
	case f.Type == "string":
		return as[string](value)
	case f.Type == "boolean":
		return as[bool](value)
	case f.Type == "integer":
		number, _ := new(as[big.Float](value)).Int64()
		return number
	case f.Type == "array":
		items := []any{}
		for _, item := range as[[]tftypes.Value](value) {
			items = append(items, f.Items.decode(name, item, problem))
		}
		f.order(items)
		return items
	case f.Each != nil:
		entries := map[string]any{}
		for key, entry := range modelOf(value) {
			entries[key] = f.Each.decode(name+"."+key, entry, problem)
		}
		return entries
	}
	return f.decodeFields(name+".", modelOf(value), problem)
}

// encode keeps the way in which was is written wherever it means the same as value, such as a
// zero or the spacing of JSON. meant is what was means.
func (f *field) encode(of tftypes.Type, value any, was tftypes.Value, meant any) tftypes.Value {
	switch {
	case was.Type() != nil && was.IsFullyKnown() && reflect.DeepEqual(value, meant):
		return was
	case value == nil:
		return tftypes.NewValue(of, nil)
	case f.isJSON():
		encoded, _ := json.Marshal(value) // It came from JSON.
		return tftypes.NewValue(of, string(encoded))
	}
	children, before := model{}, model{}
	if f.Type == "object" && was.Type() != nil {
		before = modelOf(was)
	}
	switch t := of.(type) {
	case tftypes.Set:
		items := []tftypes.Value{}
		for _, item := range (object.Object{"list": value}).Texts("list") {
			items = append(items, tftypes.NewValue(t.ElementType, item))
		}
		return tftypes.NewValue(of, items)
	case tftypes.Map:
		for key, entry := range object.From(value) {
			children[key] = f.Each.encode(t.ElementType, entry, before[key], object.From(meant)[key])
		}
	case tftypes.Object:
		maps.Copy(children, before)
		f.encodeFields(t, children, object.From(value), object.From(meant))
	default:
		return tftypes.NewValue(of, value)
	}
	return children.value(of)
}

func (f *field) encodeFields(of tftypes.Object, into model, fields, meant map[string]any) {
	for name, property := range f.Properties {
		attribute := export.Attribute(name)
		into[attribute] = property.encode(of.AttributeTypes[attribute], fields[name], into[attribute], meant[name])
	}
}

// observe puts what the server has in m.
func (m model) observe(of tftypes.Type, env *restapi.Environment) {
	meant, _ := m.parameters() // What cannot be read differs, and is replaced.
	attributes, _ := of.(tftypes.Object)
	parameters.encodeFields(attributes, m, fieldsOf(env.Parameters), fieldsOf(meant))
	for name, text := range factsOf(env) {
		m.setText(name, text)
	}
}

// complete fills in only what a plan left open, since Terraform holds a provider to the rest.
func (m model) complete(env *restapi.Environment) {
	for name, text := range factsOf(env) {
		if !m[name].IsKnown() {
			m.setText(name, text)
		}
	}
}

func factsOf(env *restapi.Environment) map[string]string {
	outputs := map[string]v1alpha1.Values{}
	for _, addon := range env.Addons {
		if addon.Outputs != nil {
			outputs[addon.Name] = addon.Outputs
		}
	}
	encoded, _ := json.Marshal(outputs) // They came from JSON.
	return map[string]string{
		"id": idOf(env.Key), "uid": env.UID, "name": env.Name, "namespace": env.Namespace, "cloud": env.Provider, "phase": string(env.Phase),
		"db_endpoint": env.DBEndpoint, "cache_endpoint": env.CacheEndpoint, "connection_secret": env.ConnectionSecret, "addon_outputs": string(encoded),
	}
}

// patchBetween is empty if both mean the same.
func patchBetween(from, to v1alpha1.Parameters) (patch restapi.Patch, err error) {
	before, errBefore := json.Marshal(fieldsOf(from))
	after, errAfter := json.Marshal(fieldsOf(to))
	encoded, err := jsonpatch.CreateMergePatch(before, after)
	if err = errors.Join(errBefore, errAfter, err); err == nil {
		err = json.Unmarshal(encoded, &patch)
	}
	return patch, err
}
