package fastpath

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/structpb"
)

// scratch holds encoders whose buffers have grown already.
var scratch = sync.Pool{New: func() any { return &encoder{} }}

// Seal is structpb.NewStruct for a Struct that will only be marshalled. More
// fields may be added to it under other names, though its map starts as nil.
func Seal(fields map[string]any) (*structpb.Struct, error) {
	e, _ := scratch.Get().(*encoder)
	defer scratch.Put(e)
	*e = encoder{out: e.out[:0]}
	if e.fields(fields); e.unusual {
		return structpb.NewStruct(fields)
	}
	s := &structpb.Struct{}
	s.ProtoReflect().SetUnknown(slices.Clone(e.out))
	return s, nil
}

type encoder struct {
	out []byte
	// unusual is set by a value that is left to the library to encode or refuse.
	unusual bool
}

func (e *encoder) fields(fields map[string]any) {
	for name, value := range fields {
		entry := e.begin(tagItem)
		e.text(tagKey, name)
		e.value(tagValue, value)
		e.end(entry)
	}
}

func (e *encoder) value(tag byte, value any) {
	start := e.begin(tag)
	switch v := value.(type) {
	case nil:
		e.out = append(e.out, tagNull, 0)
	case bool:
		if e.out = append(e.out, tagBool, 0); v {
			e.out[len(e.out)-1] = 1
		}
	case int:
		e.number(float64(v))
	case int64:
		e.number(float64(v))
	case float64:
		e.number(v)
	case string:
		e.text(tagString, v)
	case map[string]any:
		fields := e.begin(tagStruct)
		e.fields(v)
		e.end(fields)
	case []any:
		list := e.begin(tagList)
		for _, item := range v {
			e.value(tagItem, item)
		}
		e.end(list)
	default:
		e.unusual = true
	}
	e.end(start)
}

func (e *encoder) number(n float64) {
	e.out = binary.LittleEndian.AppendUint64(append(e.out, tagNumber), math.Float64bits(n))
}

func (e *encoder) text(tag byte, s string) {
	e.unusual = e.unusual || !utf8.ValidString(s)
	e.out = append(binary.AppendUvarint(append(e.out, tag), uint64(len(s))), s...)
}

// begin starts a field, with one byte for its length, and returns where its
// content starts.
func (e *encoder) begin(tag byte) int {
	e.out = append(e.out, tag, 0)
	return len(e.out)
}

// end fills in the length, moving the content up if that takes more bytes.
func (e *encoder) end(start int) {
	size := len(e.out[start:])
	if size < 0x80 {
		e.out[start-1] = byte(size)
		return
	}
	var length [binary.MaxVarintLen64]byte
	e.out = slices.Replace(e.out, start-1, start, binary.AppendUvarint(length[:0], uint64(size))...)
}
