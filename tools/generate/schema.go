package main

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

func at(o object, path ...string) object {
	for _, name := range path {
		o, _ = o[name].(object)
	}
	return o
}

func versionOf(crd object) object {
	versions, _ := at(crd, "spec")["versions"].([]any)
	version, _ := versions[0].(object)
	return version
}

func schemaOf(crd object) object {
	return at(versionOf(crd), "schema", "openAPIV3Schema")
}

func parametersOf(crd object) object {
	return at(schemaOf(crd), "properties", "spec", "properties", "parameters")
}

// walk visits a schema and every schema within it.
func walk(schema object, visit func(object)) {
	if schema == nil {
		return
	}
	visit(schema)
	for name := range at(schema, "properties") {
		walk(at(schema, "properties", name), visit)
	}
	walk(at(schema, "items"), visit)
	walk(at(schema, "additionalProperties"), visit)
}

// plainSchema returns a copy without Kubernetes' extensions. The function has
// no CEL engine; it repeats those rules in Go.
func plainSchema(schema object) object {
	schema = runtime.DeepCopyJSON(schema)
	walk(schema, func(s object) {
		if s["x-kubernetes-list-type"] == "set" {
			s["uniqueItems"] = true
		}
		if s["x-kubernetes-preserve-unknown-fields"] == true {
			open(s)
		}
		for keyword := range s {
			if strings.HasPrefix(keyword, "x-kubernetes-") {
				delete(s, keyword)
			}
		}
	})
	return schema
}

// open says what a CRD cannot: which fields may stand beside the listed ones.
func open(s object) {
	entry := at(s, "properties", "small")
	if entry == nil {
		entry = at(s, "properties", "dev")
	}
	switch {
	case entry != nil:
		s["additionalProperties"] = runtime.DeepCopyJSON(entry)
		delete(at(s, "additionalProperties"), "description")
		s["propertyNames"] = names(20)
	case s["type"] == "object":
		s["additionalProperties"] = object{}
	default:
		s["type"] = "scalar"
	}
}

func names(maxLength int64) object {
	return object{
		"description": fmt.Sprintf("Use 1 to %d lower-case letters, digits and inner hyphens.", maxLength),
		"maxLength":   maxLength, "pattern": "^[a-z0-9]([a-z0-9-]*[a-z0-9])?$",
	}
}

// addonNames start with a letter, since they go into the labels of snapshots.
func addonNames() object {
	return object{
		"description": "Use up to 24 lower-case letters, digits and single inner hyphens, starting with a letter.",
		"maxLength":   int64(24), "pattern": "^[a-z](-?[a-z0-9])*$",
	}
}

func parametersSchema(crd object) object {
	schema := plainSchema(parametersOf(crd))
	at(schema, "properties", "addons")["propertyNames"] = addonNames()
	return schema
}

func inputSchema(crd object) object {
	schema := plainSchema(schemaOf(crd))
	delete(at(schema, "properties"), "metadata")
	at(schema, "properties", "targets")["propertyNames"] = names(63)
	at(schema, "properties", "addons")["propertyNames"] = addonNames()
	return schema
}

// valuesSchema completes the chart's schema with the settings.
func valuesSchema(base, inputCRD object) object {
	settings := inputSchema(inputCRD)
	// The chart writes these into each Composition.
	for _, name := range []string{"apiVersion", "kind", "provider"} {
		delete(at(settings, "properties"), name)
	}
	walk(settings, func(s object) {
		if s["properties"] != nil && s["additionalProperties"] == nil {
			s["additionalProperties"] = false
		}
		if s["type"] == "scalar" {
			s["type"] = []any{"string", "number", "boolean"}
		}
	})
	describeTargets(settings)
	if base["definitions"] == nil {
		base["definitions"] = object{}
	}
	at(base, "definitions")["settings"] = settings
	return base
}

// describeTargets lets a target have the settings that the function lets it.
func describeTargets(settings object) {
	target := at(settings, "properties", "targets", "additionalProperties")
	target["additionalProperties"] = false
	for name := range at(settings, "properties") {
		if !slices.Contains([]string{"tiers", "targets", "sizeOrder", "secretNamespace", "membersFrom", "addons"}, name) {
			at(target, "properties")[name] = object{"$ref": "#/definitions/settings/properties/" + name}
		}
	}
	// It may take the currency from the top level.
	prices := runtime.DeepCopyJSON(at(settings, "properties", "prices"))
	delete(prices, "required")
	at(target, "properties")["prices"] = prices
}
