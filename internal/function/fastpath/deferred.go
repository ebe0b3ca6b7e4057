package fastpath

import (
	"bytes"
	"encoding/json"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/acme/function-appenv/internal/object"
)

// Object is Map, but decodes only what is read, when it is read. Most of a
// request never is, managedFields above all. It is for one goroutine.
func Object(s *structpb.Struct) object.Object { return open(s, deferValue) }

func deferValue(b []byte) any {
	if b[0] == tagStruct || b[0] == tagList {
		return &deferred{encoded: b}
	}
	return decodeValue(b)
}

// deferred is an object.Deferred.
type deferred struct {
	encoded []byte
	decoded any
	// A map remembers the maps and lists that were read from it, in a chain.
	name           string
	child, sibling *deferred
	// index is made at a map's first reading, since most are read many times.
	index []place
	// marks has a byte for each place. Searching these is what makes a large map quick.
	marks []byte
}

// A place is where a field's name and value lie in its map's bytes.
type place struct{ name, nameEnd, value, valueEnd int32 }

func textIn(value []byte) string {
	if len(value) == 0 || value[0] != tagString {
		return ""
	}
	from, _ := content(value, 0)
	return text(value[from:])
}

func (d *deferred) find(name string) []byte {
	if d.index == nil {
		d.makeIndex()
	}
	for i, wanted := 0, mark(name); ; i++ {
		skipped := bytes.IndexByte(d.marks[i:], wanted)
		if skipped < 0 {
			return nil
		}
		i += skipped
		if p := &d.index[i]; string(d.encoded[p.name:p.nameEnd]) == name {
			return d.encoded[p.value:p.valueEnd]
		}
	}
}

// makeIndex puts the last field first, since of those with the same name it is the one that counts.
func (d *deferred) makeIndex() {
	at, _ := content(d.encoded, 0)
	n := count(d.encoded[at:])
	d.index, d.marks = make([]place, n), make([]byte, n)
	for i := n - 1; i >= 0; i-- {
		start, tag, from, end := bounds(d.encoded, at)
		d.index[i] = place{int32(start), int32(tag), int32(from), int32(end)} //nolint:gosec // gRPC takes no message of 2 GiB.
		d.marks[i], at = mark(text(d.encoded[start:tag])), end
	}
}

// mark differs for most names.
func mark(name string) byte {
	if name == "" {
		return 0
	}
	return byte(len(name)&0x0f)<<4 + name[0] + 3*name[len(name)-1]
}

func (d *deferred) Value() any {
	if d.decoded == nil {
		d.decoded = decodeValue(d.encoded)
	}
	return d.decoded
}

// MarshalJSON keeps what has not been read from passing for an empty object.
func (d *deferred) MarshalJSON() ([]byte, error) { return json.Marshal(d.Value()) }

func (d *deferred) Text(name string) string {
	if d.decoded != nil || d.encoded[0] != tagStruct {
		text, _ := d.Field(name).(string)
		return text
	}
	return textIn(d.find(name))
}

func (d *deferred) Find(name, text string) any {
	if d.encoded[0] != tagList {
		return nil
	}
	// The items are chained as they are reached.
	link := &d.child
	for at, _ := content(d.encoded, 0); at < len(d.encoded); link = &(*link).sibling {
		from, to := content(d.encoded, at)
		if at = to; *link == nil {
			*link = &deferred{encoded: d.encoded[from:to]}
		}
		if (*link).Text(name) == text {
			return *link
		}
	}
	return nil
}

func (d *deferred) Field(name string) any {
	if d.decoded != nil || d.encoded[0] != tagStruct {
		return object.From(d.decoded)[name]
	}
	for child := d.child; child != nil; child = child.sibling {
		if child.name == name {
			return child
		}
	}

	found := d.find(name)
	if found == nil {
		return nil
	}
	value := deferValue(found)
	if child, ok := value.(*deferred); ok {
		child.name, child.sibling, d.child = name, d.child, child
	}
	return value
}
