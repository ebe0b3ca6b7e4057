// Package object reads and writes Kubernetes objects held as plain maps.
package object

import (
	"encoding/base64"
	"strings"
)

// An Object is a Kubernetes object, or a part of one, as decoded from JSON.
// Paths are dotted, like spec.forProvider.region. Reading what is absent, or
// of another type, gives the zero value; a nil Object reads as empty.
type Object map[string]any

// At returns the value at path, to read a few of its fields.
func (o Object) At(path string) View { return View{map[string]any(o)}.At(path) }

// Get returns the value at path, or nil.
func (o Object) Get(path string) any { return View{map[string]any(o)}.Get(path) }

// From returns value as an Object, or nil if it is not a map.
func From(value any) Object {
	m, _ := whole(value).(map[string]any)
	return m
}

// Child returns the map at path.
func (o Object) Child(path string) Object { return From(o.Get(path)) }

// Text returns the string at path.
func (o Object) Text(path string) string { return View{map[string]any(o)}.Text(path) }

// Bool returns the boolean at path.
func (o Object) Bool(path string) bool { return View{map[string]any(o)}.Bool(path) }

// Int returns the number at path, even if a hand-written file quoted it.
func (o Object) Int(path string) int { return View{map[string]any(o)}.Int(path) }

// List returns the list at path.
func (o Object) List(path string) []any {
	list, _ := o.Get(path).([]any)
	return list
}

// Texts returns the strings in the list at path.
func (o Object) Texts(path string) []string {
	var texts []string
	for _, item := range o.List(path) {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// Ensure returns the map at path, adding it and its parents if need be.
func (o Object) Ensure(path string) Object {
	for name := range strings.SplitSeq(path, ".") {
		child := From(o[name])
		if child == nil {
			child = Object{}
			o[name] = map[string]any(child)
		}
		o = child
	}
	return o
}

// Set stores value at path.
func (o Object) Set(path string, value any) {
	if i := strings.LastIndexByte(path, '.'); i >= 0 {
		o, path = o.Ensure(path[:i]), path[i+1:]
	}
	o[path] = value
}

// ListOf converts strings to the kind of list that an Object holds.
func ListOf(texts ...string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

// APIVersion returns the object's group and version.
func (o Object) APIVersion() string { return asText(o["apiVersion"]) }

// Group returns the object's API group, which is empty for the core group.
func (o Object) Group() string {
	if group, _, found := strings.Cut(o.APIVersion(), "/"); found {
		return group
	}
	return ""
}

// Kind returns the object's kind.
func (o Object) Kind() string { return asText(o["kind"]) }

// Name returns the object's name.
func (o Object) Name() string { return textOf(o.metadata(), "name") }

// Namespace returns the object's namespace.
func (o Object) Namespace() string { return textOf(o.metadata(), "namespace") }

// Label returns the value of a label.
func (o Object) Label(key string) string { return textOf(field(o.metadata(), "labels"), key) }

// Annotation returns the value of an annotation.
func (o Object) Annotation(key string) string { return textOf(field(o.metadata(), "annotations"), key) }

func (o Object) metadata() any { return field(map[string]any(o), "metadata") }

// SetLabel sets a label.
func (o Object) SetLabel(key, value string) { o.Ensure("metadata.labels")[key] = value }

// SetAnnotation sets an annotation.
func (o Object) SetAnnotation(key, value string) { o.Ensure("metadata.annotations")[key] = value }

// Terminating reports whether the object is being deleted.
func (o Object) Terminating() bool { return textOf(o.metadata(), "deletionTimestamp") != "" }

// ControllerUID returns the UID of the object's controlling owner.
func (o Object) ControllerUID() string {
	for _, item := range o.List("metadata.ownerReferences") {
		if owner := From(item); owner.Bool("controller") {
			return owner.Text("uid")
		}
	}
	return ""
}

// A Condition is one entry of status.conditions.
type Condition struct {
	Status, Reason, Message string
	// Since is when Status last changed.
	Since string
}

// Condition returns the condition of that type, or a zero one.
func (o Object) Condition(conditionType string) Condition {
	c := o.At("status.conditions").Find("type", conditionType)
	return Condition{Status: c.Text("status"), Reason: c.Text("reason"), Message: c.Text("message"), Since: c.Text("lastTransitionTime")}
}

// IsTrue reports whether the condition is known to hold.
func (c Condition) IsTrue() bool { return c.Status == "True" }

// IsFalse reports whether the condition is known not to hold.
func (c Condition) IsFalse() bool { return c.Status == "False" }

// SecretData returns the decoded, non-empty values of a Secret.
func (o Object) SecretData() map[string]string {
	stored := o.Child("data")
	data := make(map[string]string, len(stored))
	for key, value := range stored {
		encoded, _ := value.(string)
		if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(decoded) > 0 {
			data[key] = string(decoded)
		}
	}
	return data
}

// SecretValue returns one decoded value of a Secret, whose key has no dot.
func (o Object) SecretValue(key string) string {
	decoded, _ := base64.StdEncoding.DecodeString(o.Text("data." + key))
	return string(decoded)
}

// SetSecretData sets the values of a Secret. It writes data, because a key
// applied through stringData is never tracked, nor removed.
func (o Object) SetSecretData(data map[string]string) {
	encoded := make(map[string]any, len(data))
	for key, value := range data {
		encoded[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	o["data"] = encoded
}

// CrossplaneField returns one of Crossplane's own fields of an XR or a claim,
// in either scope.
func (o Object) CrossplaneField(path string) any {
	if value := o.Get("spec.crossplane." + path); value != nil {
		return value
	}
	return o.Get("spec." + path)
}
