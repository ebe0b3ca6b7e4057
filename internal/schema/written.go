package schema

import (
	"maps"
	"regexp"
	"slices"

	"github.com/acme/function-appenv/internal/object"
)

// An Unknown stands for a value that is not known yet. It passes every check.
type Unknown string

// keywords is the schema of one level of a schema that a person has written.
var keywords = MustParse([]byte(`{"type": "object", "properties": {
	"type": {"type": "string", "enum": ["object", "array", "string", "integer", "number", "boolean"]},
	"title": {"type": "string"}, "description": {"type": "string"}, "default": {}, "examples": {}, "$schema": {},
	"properties": {"type": "object", "additionalProperties": {}}, "additionalProperties": {},
	"required": {"type": "array", "items": {"type": "string"}},
	"items": {}, "minItems": {"type": "integer"}, "maxItems": {"type": "integer"}, "uniqueItems": {"type": "boolean"},
	"enum": {"type": "array", "minItems": 1, "items": {"type": "scalar"}},
	"pattern": {"type": "string"}, "minLength": {"type": "integer"}, "maxLength": {"type": "integer"},
	"minimum": {"type": "number"}, "maximum": {"type": "number"}}}`))

// Written reads a JSON Schema that a person has written for a block of values. It refuses a
// keyword that Check would not enforce. A block that lists its properties takes no
// others, unless additionalProperties says so.
func Written(path string, raw map[string]any) (*Schema, Problems) {
	var problems Problems
	top := map[string]any{"type": "object"}
	maps.Copy(top, raw)
	s := written(path, top, &problems)
	if problems == nil && s.Type != "object" {
		problems.Addf(path+".type", "%q is not allowed, since values are a block of fields; use object", s.Type)
	}
	return s, problems
}

func written(path string, raw any, problems *Problems) *Schema {
	o := object.From(keywords.check(path, raw, problems))
	s := &Schema{
		Type: o.Text("type"), Default: o["default"], Required: o.Texts("required"), Properties: map[string]*Schema{},
		MinItems: o.Int("minItems"), MaxItems: o.Int("maxItems"), UniqueItems: o.Bool("uniqueItems"), MinLength: o.Int("minLength"), MaxLength: o.Int("maxLength"),
		Minimum: bound(o["minimum"]), Maximum: bound(o["maximum"]), Items: &Schema{},
	}
	for _, choice := range o.List("enum") {
		text, isText := choice.(string)
		if !isText {
			text = show(choice)
		}
		s.Enum = append(s.Enum, text)
	}
	if pattern := o.Text("pattern"); pattern != "" {
		var err error
		if s.Pattern, err = regexp.Compile(pattern); err != nil {
			problems.Addf(path+".pattern", "cannot be read: %v", err)
		}
	}
	if o["items"] != nil {
		s.Items = written(path+".items", o["items"], problems)
	}
	s.readFields(path, o, problems)

	constrains := func(keyword string) bool {
		return !slices.Contains([]string{"title", "description", "default", "examples"}, keyword)
	}
	if s.Type == "" && !problems.Concern(path+".type") && slices.ContainsFunc(slices.Collect(maps.Keys(o)), constrains) {
		problems.Addf(path+".type", "is required for the other keywords to hold; use %s", keywords.Properties["type"].allowed())
	}
	if s.Default != nil && !problems.Concern(path) {
		s.check(path+".default", s.Default, problems)
	}
	return s
}

func (s *Schema) readFields(path string, o object.Object, problems *Problems) {
	properties := o.Child("properties")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		s.Properties[name] = written(path+".properties."+name, properties[name], problems)
	}
	switch others := o["additionalProperties"]; {
	case others == true, others == nil && len(properties) == 0:
		s.AdditionalProperties = &Schema{}
	case others != nil && others != false:
		s.AdditionalProperties = written(path+".additionalProperties", others, problems)
	}
	for _, name := range s.Required {
		if s.Properties[name] == nil {
			s.Properties[name] = &Schema{}
		}
	}
	// A field with a default is never missing.
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return s.Properties[name].Default != nil })
}

func bound(value any) *float64 {
	if n, isNumber := number(value); isNumber {
		return &n
	}
	return nil
}

// Check returns the valid part of a block of values, with the schema's defaults.
func (s *Schema) Check(path string, values map[string]any, problems *Problems) map[string]any {
	return s.checkObject(path, values, problems)
}
