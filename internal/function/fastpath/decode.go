package fastpath

import (
	"unsafe"

	"google.golang.org/protobuf/types/known/structpb"
)

// Map is s.AsMap for a Struct that may be sealed. Its strings share the
// request's bytes: clone one that outlives the call.
func Map(s *structpb.Struct) map[string]any { return open(s, decodeValue) }

func open(s *structpb.Struct, decode func([]byte) any) map[string]any {
	// The library never leaves a field with this tag unknown, so only this
	// package can have put it there.
	if b := s.ProtoReflect().GetUnknown(); len(b) > 0 && b[0] == tagItem {
		return decodeFields(b, decode)
	}
	return s.AsMap()
}

// The rest trusts its bytes, which isStruct has passed.

// entry returns the field of a Struct that starts at b[at], and where it ends.
func entry(b []byte, at int) (name string, value []byte, end int) {
	start, tag, from, end := bounds(b, at)
	return text(b[start:tag]), b[from:end], end
}

// bounds returns where that field's name and value start and end.
func bounds(b []byte, at int) (name, nameEnd, value, end int) {
	if size := b[at+1]; size < 0x80 { // Then the lengths within take one byte too, unless they are padded.
		if nameEnd = at + 4 + int(b[at+3]); b[at+3] < 0x80 && b[nameEnd+1] < 0x80 {
			return at + 4, nameEnd, nameEnd + 2, at + 2 + int(size)
		}
	}
	key, _ := content(b, at)
	name, nameEnd = content(b, key)
	value, end = content(b, nameEnd)
	return name, nameEnd, value, end
}

func decodeFields(b []byte, decode func([]byte) any) map[string]any {
	fields := make(map[string]any, count(b))
	for at := 0; at < len(b); {
		name, value, end := entry(b, at)
		fields[name], at = decode(value), end
	}
	return fields
}

func decodeList(b []byte) []any {
	list := make([]any, 0, count(b))
	for at := 0; at < len(b); {
		from, to := content(b, at)
		list, at = append(list, decodeValue(b[from:to])), to
	}
	return list
}

func decodeValue(b []byte) any {
	from, _ := content(b, 0)
	switch b[0] {
	case tagString:
		return text(b[from:])
	case tagStruct:
		return decodeFields(b[from:], decodeValue)
	case tagList:
		return decodeList(b[from:])
	case tagNumber:
		return number(b)
	case tagBool:
		return b[1] == 1
	default:
		return nil
	}
}

func count(b []byte) (items int) {
	for at := 0; at < len(b); items++ {
		_, at = content(b, at)
	}
	return items
}

func text(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b)) //nolint:gosec // Sealed bytes never change.
}
