package object

import (
	"strconv"
	"strings"
)

// A Deferred is a map or list that is decoded only as far as it is read. The
// function's observed objects hold them, at their top level alone, so read those
// with the methods here and not by indexing. No method returns a Deferred.
type Deferred interface {
	// Field returns a map's field, which may be deferred in turn, or nil.
	Field(name string) any
	// Text returns a map's field if that is a string.
	Text(name string) string
	// Find returns a list's first map whose field has that text, or nil.
	Find(name, text string) any
	// Value returns the whole, with nothing deferred.
	Value() any
}

// A View is a part of an Object that is only read. Unlike Child, it leaves the
// fields that are not asked for undecoded.
type View struct{ value any }

// At returns the value at path.
func (v View) At(path string) View {
	parent, name := v.parentOf(path)
	return View{field(parent, name)}
}

// Get returns the whole value at path, or nil.
func (v View) Get(path string) any { return whole(v.At(path).value) }

// Text returns the string at path.
func (v View) Text(path string) string { return textOf(v.parentOf(path)) }

// Bool returns the boolean at path.
func (v View) Bool(path string) bool {
	b, _ := v.At(path).value.(bool)
	return b
}

// Int returns the number at path, even if a hand-written file quoted it.
func (v View) Int(path string) int {
	switch n := v.At(path).value.(type) {
	case float64:
		return int(n)
	case int64:
		return int(n)
	case int:
		return n
	case string:
		parsed, _ := strconv.Atoi(n)
		return parsed
	}
	return 0
}

// Find returns a list's first map whose field has that text, which must not be empty.
func (v View) Find(name, text string) View {
	switch list := v.value.(type) {
	case []any:
		for _, item := range list {
			if textOf(item, name) == text {
				return View{item}
			}
		}
	case Deferred:
		return View{list.Find(name, text)}
	}
	return View{}
}

// parentOf follows all of a path but its last name.
func (v View) parentOf(path string) (parent any, name string) {
	for parent = v.value; parent != nil; {
		dot := strings.IndexByte(path, '.')
		if dot < 0 {
			break
		}
		parent, path = field(parent, path[:dot]), path[dot+1:]
	}
	return parent, path
}

func field(parent any, name string) any {
	switch parent := parent.(type) {
	case map[string]any:
		return parent[name]
	case Deferred:
		return parent.Field(name)
	}
	return nil
}

func textOf(parent any, name string) string {
	if deferred, ok := parent.(Deferred); ok {
		return deferred.Text(name)
	}
	return asText(field(parent, name))
}

func asText(value any) string {
	text, _ := value.(string)
	return text
}

func whole(value any) any {
	if deferred, ok := value.(Deferred); ok {
		return deferred.Value()
	}
	return value
}
