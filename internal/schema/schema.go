// Package schema checks values against the OpenAPI schemas generated from the
// API types. Kubernetes' own validator stops at "should match" and would
// double the function's size; this one names the value and the likely fix.
package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/acme/function-appenv/internal/object"
)

// A Schema is the part of OpenAPI that the API types use. One with no type takes
// anything, and the type scalar takes text, a number or a boolean.
type Schema struct {
	Type                 string             `json:"type"`
	Description          string             `json:"description"`
	Default              any                `json:"default"`
	Properties           map[string]*Schema `json:"properties"`
	Required             []string           `json:"required"`
	AdditionalProperties *Schema            `json:"additionalProperties"`
	PropertyNames        *Schema            `json:"propertyNames"`
	MaxProperties        int                `json:"maxProperties"`
	MaxItems             int                `json:"maxItems"`
	UniqueItems          bool               `json:"uniqueItems"`
	Items                *Schema            `json:"items"`
	MinItems             int                `json:"minItems"`
	Enum                 []string           `json:"enum"`
	Pattern              *regexp.Regexp     `json:"pattern"`
	Format               string             `json:"format"`
	MinLength            int                `json:"minLength"`
	MaxLength            int                `json:"maxLength"`
	Minimum              *float64           `json:"minimum"`
	Maximum              *float64           `json:"maximum"`
}

// MustParse reads a generated schema. It panics on a keyword that Decode would
// not enforce, so that no rule can hold in the API server alone.
func MustParse(generated []byte) *Schema {
	decoder := json.NewDecoder(bytes.NewReader(generated))
	decoder.DisallowUnknownFields()
	s := &Schema{}
	if err := decoder.Decode(s); err != nil {
		panic(fmt.Errorf("cannot parse a generated schema: %w", err))
	}
	s.shareDescriptions()
	return s
}

// shareDescriptions lets list items use the advice written for their list.
func (s *Schema) shareDescriptions() {
	if s.Items != nil {
		if s.Items.Description == "" {
			s.Items.Description = s.Description
		}
		s.Items.shareDescriptions()
	}
	for _, property := range s.Properties {
		property.shareDescriptions()
	}
	if s.AdditionalProperties != nil {
		s.AdditionalProperties.shareDescriptions()
	}
}

// WithChoices returns a copy of s in which a property takes other values.
func (s *Schema) WithChoices(name string, choices []string) *Schema {
	whole, property := *s, *s.Properties[name]
	whole.Properties, property.Enum = maps.Clone(s.Properties), choices
	whole.Properties[name] = &property
	return &whole
}

// Decode checks raw, which sits at path, and sets its valid fields and the
// schema's defaults on the struct that into points to. Other fields keep their
// value.
func (s *Schema) Decode(path string, raw, into any) Problems {
	var problems Problems
	if raw == nil {
		raw = map[string]any{}
	}
	valid := s.check(path, raw, &problems)
	if valid == nil {
		valid = s.check(path, map[string]any{}, &Problems{})
	}
	if err := object.Fill(into, valid); err != nil {
		problems.Addf(path, "cannot be read: %v", err)
	}
	return problems
}

// check returns the valid part of value, or nil.
func (s *Schema) check(path string, value any, problems *Problems) any {
	if s.Type == "" {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		if s.Type == "object" {
			return s.checkObject(path, v, problems)
		}
	case []any:
		if s.Type == "array" {
			return s.checkList(path, v, problems)
		}
	case Unknown:
		return v
	case bool:
		if s.Type == "boolean" || s.Type == "scalar" {
			return v
		}
	case string:
		if (s.Type == "string" || s.Type == "scalar") && s.allowsText(v) {
			return v
		}
	default:
		if n, ok := number(value); ok && s.allowsNumber(n) {
			return n
		}
	}
	problems.Addf(path, "%s", s.complaint(value))
	return nil
}

func (s *Schema) checkObject(path string, fields map[string]any, problems *Problems) map[string]any {
	if s.MaxProperties > 0 && len(fields) > s.MaxProperties {
		problems.Addf(path, "has %d entries; keep at most %d", len(fields), s.MaxProperties)
		fields = nil
	}
	valid := make(map[string]any, len(fields))
	for name, property := range s.Properties {
		if property.Default != nil {
			valid[name] = property.Default
		}
	}
	names := slices.AppendSeq(make([]string, 0, len(fields)), maps.Keys(fields))
	slices.Sort(names)
	for _, name := range names {
		property, known := s.Properties[name]
		if !known {
			property = s.AdditionalProperties
		}
		switch {
		case property == nil:
			problems.Addf(path+"."+name, "%s", UnknownField(name, slices.Sorted(maps.Keys(s.Properties))))
		case !known && s.PropertyNames != nil && !s.PropertyNames.allowsText(name):
			problems.Addf(path+"."+name, "%s is not allowed as a name; use %s", show(name), s.PropertyNames.allowed())
		case property.Type == "": // In a patch, null means something.
			valid[name] = fields[name]
		case fields[name] == nil && property.Default != nil:
			valid[name] = property.Default
		case fields[name] != nil: // Kubernetes, too, reads null as absent.
			if value := property.check(path+"."+name, fields[name], problems); value != nil {
				valid[name] = value
			}
		}
	}
	for _, name := range s.Required {
		if fields[name] == nil {
			problems.Addf(path+"."+name, "is required; use %s", s.Properties[name].allowed())
		}
	}
	return valid
}

func (s *Schema) checkList(path string, items []any, problems *Problems) any {
	before := len(*problems)
	if len(items) < s.MinItems {
		problems.Addf(path, "%s is too short; list at least %d", show(items), s.MinItems)
	}
	if s.MaxItems > 0 && len(items) > s.MaxItems {
		problems.Addf(path, "%s is too long; list at most %d", show(items), s.MaxItems)
		return nil
	}
	valid := make([]any, len(items))
	for i, item := range items {
		valid[i] = s.Items.check(path+"["+strconv.Itoa(i)+"]", item, problems)
		if s.UniqueItems && valid[i] != nil && slices.ContainsFunc(valid[:i], func(other any) bool { return object.Equal(other, valid[i]) }) {
			problems.Addf(path, "has %s twice; list each once", show(item))
		}
	}
	if len(*problems) > before {
		return nil
	}
	return valid
}

func (s *Schema) allowsText(text string) bool {
	if s.Format == "date-time" {
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			return false
		}
	}
	return (s.Enum == nil || slices.Contains(s.Enum, text)) &&
		(s.MaxLength == 0 || len(text) <= s.MaxLength || utf8.RuneCountInString(text) <= s.MaxLength) &&
		(s.MinLength == 0 || utf8.RuneCountInString(text) >= s.MinLength) &&
		(s.Pattern == nil || s.Pattern.MatchString(text))
}

func (s *Schema) allowsNumber(n float64) bool {
	return (s.Type == "number" || s.Type == "scalar" || (s.Type == "integer" && n == math.Trunc(n))) &&
		(s.Minimum == nil || n >= *s.Minimum) &&
		(s.Enum == nil || slices.Contains(s.Enum, show(n))) &&
		(s.Maximum == nil || n <= *s.Maximum)
}

func number(value any) (float64, bool) {
	switch n := value.(type) {
	case float64:
		return n, true
	case int64:
		return float64(n), true
	case int:
		return float64(n), true
	}
	return 0, false
}
