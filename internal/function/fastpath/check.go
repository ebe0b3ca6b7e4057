package fastpath

import (
	"encoding/binary"
	"math"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
)

// The tags of google/protobuf/struct.proto.
const (
	varint, fixed64, delimited = byte(protowire.VarintType), byte(protowire.Fixed64Type), byte(protowire.BytesType)

	tagItem = 1<<3 | delimited // One of a Struct's fields, or of a list's values.

	tagKey   = 1<<3 | delimited
	tagValue = 2<<3 | delimited

	tagNull   = 1<<3 | varint
	tagNumber = 2<<3 | fixed64
	tagString = 3<<3 | delimited
	tagBool   = 4<<3 | varint
	tagStruct = 5<<3 | delimited
	tagList   = 6<<3 | delimited
)

// maxDepth is far beyond any real object, and far within the library's limit.
const maxDepth = 100

// content returns the bounds of the content of the field whose tag is b[at].
// They lie beyond b if its length is cut off, or is 256 MiB or more.
func content(b []byte, at int) (from, to int) {
	size := 0
	for shift := 0; shift < 28 && at+1 < len(b); shift += 7 {
		at++
		size |= int(b[at]&0x7f) << shift
		if b[at] < 0x80 {
			return at + 1, at + 1 + size
		}
	}
	return len(b) + 1, len(b) + 1
}

// isStruct reports whether b is a Struct in the usual encoding: each entry a key
// and then a value, each value of exactly one kind. It looks at all of b, even
// at what will never be decoded.
func isStruct(b []byte) bool {
	c := checker{b: b}
	return c.fields(0, len(b), maxDepth)
}

// A checker goes through b from left to right. Its methods take bounds in b.
type checker struct {
	b []byte
	// ascii is how far b is known to be plain ASCII, from the last text onwards.
	ascii int
}

func (c *checker) fields(at, end, depth int) bool {
	for b := c.b; at < end; {
		if next := plainEntry(b[at:end]); next > 0 && at+next <= c.ascii && depth > 0 {
			at += next
			continue
		}
		key, next := content(b, at)
		name, value := content(b, key)
		from, to := content(b, value)
		if next > end || to != next || b[at] != tagItem || b[key] != tagKey || b[value] != tagValue ||
			!c.text(name, value) || !c.value(from, to, depth) {
			return false
		}
		at = next
	}
	return true
}

// plainEntry returns the size of the entry that b starts with, if it is a short key with a short
// string or an empty map, and otherwise 0. Most are, and all the leaves of managedFields.
func plainEntry(b []byte) int {
	if len(b) < 4 || b[0] != tagItem || b[2] != tagKey {
		return 0
	}
	size, key := int(b[1]), int(b[3])
	if size >= 0x80 || 2+size > len(b) || key+6 > size {
		return 0
	}
	v, inner := b[4+key:][:4], byte(size-key-6) //nolint:gosec // It is below 0x80.
	if v[0] != tagValue || v[1] != inner+2 || v[3] != inner || (v[2] != tagString && (v[2] != tagStruct || inner != 0)) {
		return 0
	}
	return 2 + size
}

func (c *checker) list(at, end, depth int) bool {
	for at < end {
		from, to := content(c.b, at)
		if to > end || c.b[at] != tagItem || !c.value(from, to, depth) {
			return false
		}
		at = to
	}
	return true
}

func (c *checker) value(at, end, depth int) bool {
	if at == end || depth == 0 {
		return false
	}
	from, to := content(c.b, at)
	switch b := c.b[at:end]; b[0] {
	case tagStruct:
		return to == end && (from == to || c.fields(from, to, depth-1))
	case tagString:
		return to == end && c.text(from, to)
	case tagList:
		return to == end && c.list(from, to, depth-1)
	case tagNumber:
		// The library turns NaN and the infinities into text.
		return len(b) == 9 && math.Abs(number(b)) <= math.MaxFloat64
	case tagBool:
		return len(b) == 2 && b[1] <= 1
	default:
		return len(b) == 2 && b[0] == tagNull && b[1] == 0
	}
}

// text reports whether a string is UTF-8. Tags and short lengths are ASCII too,
// so one look ahead vouches for many strings.
func (c *checker) text(from, to int) bool { return to <= c.ascii || c.lookAhead(from, to) }

func (c *checker) lookAhead(from, to int) bool {
	const highBits = 0x8080808080808080
	rest, word := c.b[from:], binary.LittleEndian
	for len(rest) >= 32 && (word.Uint64(rest)|word.Uint64(rest[8:])|word.Uint64(rest[16:])|word.Uint64(rest[24:]))&highBits == 0 {
		rest = rest[32:]
	}
	for len(rest) >= 8 && word.Uint64(rest)&highBits == 0 {
		rest = rest[8:]
	}
	for len(rest) > 0 && rest[0] < utf8.RuneSelf {
		rest = rest[1:]
	}
	at := len(c.b) - len(rest)
	c.ascii = at
	return to <= at || utf8.Valid(c.b[at:to])
}

func number(value []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(value[1:])) }
