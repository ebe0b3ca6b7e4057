package fastpath_test

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/acme/function-appenv/internal/function/fastpath"
	"github.com/acme/function-appenv/internal/object"
)

func field(number protowire.Number, parts ...string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), strings.Join(parts, "")))
}

// The encodings of a Struct's entry, and of values.
func entry(key string, value ...string) string { return field(1, field(1, key), field(2, value...)) }
func text(s string) string                     { return field(3, s) }
func fields(entries ...string) string          { return field(5, entries...) }
func list(value string) string                 { return field(6, field(1, value)) }
func number(n float64) string {
	return string(protowire.AppendFixed64([]byte{0x11}, math.Float64bits(n)))
}

func nested(depth int, wrap func(string) string) string {
	value := text("bottom")
	for range depth {
		value = wrap(value)
	}
	return value
}

func inMap(value string) string { return fields(entry("a", value)) }

// observed returns a request whose XR has those entries.
func observed(entries ...string) []byte { return []byte(field(2, field(1, field(1, entries...)))) }

// unread returns a request with the value where the function never looks.
func unread(value string) []byte {
	return observed(entry("metadata", fields(entry("managedFields", list(value)), entry("name", text("shop")))))
}

// The ways in which a request can go.
const (
	sealed    = "sealed"
	plain     = "decoded plainly"
	malformed = "refused"
)

// compare fails the test unless the fast path agrees with the library.
func compare(t *testing.T, encoded []byte) (went string) {
	t.Helper()
	want, got, original := &fnv1.RunFunctionRequest{}, &fnv1.RunFunctionRequest{}, bytes.Clone(encoded)
	wantErr, gotErr := proto.Unmarshal(encoded, want), fastpath.Unmarshal(encoded, got)
	if (wantErr == nil) != (gotErr == nil) {
		t.Fatalf("got error %v, want %v", gotErr, wantErr)
	}
	if wantErr != nil {
		return malformed
	}
	if !proto.Equal(want, reopen(t, got)) {
		t.Fatalf("got %v, want %v", reopen(t, got), want)
	}

	xr, wantXR := got.GetObserved().GetComposite().GetResource(), want.GetObserved().GetComposite().GetResource().AsMap()
	if gotXR := fastpath.Map(xr); !reflect.DeepEqual(gotXR, wantXR) {
		t.Fatalf("got map %v, want %v", gotXR, wantXR)
	}
	// Inside out and outside in, since a read can depend on those before it.
	all := paths("", wantXR, 4)
	for range 2 {
		deferred, unopened := fastpath.Object(xr), fastpath.Object(xr)
		for _, path := range all {
			if got, want := unopened.Text(path), object.Object(wantXR).Text(path); got != want {
				t.Errorf("the text at %s is %q, want %q", path, got, want)
			}
			if got, want := unopened.At(path).Find("a", "x").Text("b"), object.Object(wantXR).At(path).Find("a", "x").Text("b"); got != want {
				t.Errorf("the item found at %s has %q, want %q", path, got, want)
			}
			if got, want := deferred.Get(path), object.Object(wantXR).Get(path); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s is %v, want %v", path, got, want)
			}
		}
		slices.Reverse(all)
	}
	compareSeal(t, wantXR)

	if !bytes.Equal(encoded, original) {
		t.Fatal("the request's bytes were changed")
	}
	if len(xr.GetFields()) == 0 {
		return sealed
	}
	return plain
}

func paths(prefix string, fields map[string]any, depth int) []string {
	all := []string{prefix + "absent"}
	for name, value := range fields {
		if depth > 0 {
			all = append(append(all, prefix+name), paths(prefix+name+".", object.From(value), depth-1)...)
		}
	}
	return all
}

func reopen[M proto.Message](t *testing.T, message M) proto.Message {
	t.Helper()
	opened := message.ProtoReflect().New().Interface()
	encoded, err := proto.Marshal(message)
	if err == nil {
		err = proto.Unmarshal(encoded, opened)
	}
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

func compareSeal(t *testing.T, fields map[string]any) {
	t.Helper()
	want, wantErr := structpb.NewStruct(fields)
	got, gotErr := fastpath.Seal(fields)
	if (wantErr == nil) != (gotErr == nil) || (wantErr == nil && !proto.Equal(want, reopen(t, got))) {
		t.Fatalf("sealed %v as %v, %v; want %v, %v", fields, got, gotErr, want, wantErr)
	}
}

type example struct {
	request []byte
	want    string
}

func examples() map[string]example {
	name := entry("kind", text("A"))
	everyKind := observed(name, entry("spec", fields(
		entry("null", "\x08\x00"), entry("yes", "\x20\x01"), entry("no", "\x20\x00"), entry("n", number(-2.5)), entry("", text("")),
		entry("größe", text("日本語")), entry("long", text(strings.Repeat("x", 130))), entry("none", field(6)), entry("list", list(fields())))))
	return map[string]example{
		"every kind of value":     {everyKind, sealed},
		"a repeated key":          {observed(entry("a", inMap(text("1"))), entry("a", fields(entry("b", inMap(text("2"))), entry("b", text("3"))))), sealed},
		"a list to search":        {observed(entry("l", field(6, field(1, text("x")), field(1, inMap(text("y"))), field(1, fields(entry("a", text("x")), entry("b", text("found"))))))), sealed},
		"a large map":             {observed(entry("m", fields(entry("a", text(strings.Repeat("x", 400))), entry("b", text("1")), entry("b", text("2"))))), sealed},
		"a new field of requests": {append(observed(name), field(99, "new")...), sealed},
		"a required resource":     {append(observed(name), field(8, field(1, "key"), field(2, field(1, field(1, name), field(2, field(1, "k"), field(2, "\xff")))))...), sealed},
		"a padded length":         {unread("\x1a\x81\x00x"), sealed},

		"a second observed state":   {append(observed(name), observed(entry("b", text("B")))...), plain},
		"a padded tag":              {append(observed(name), "\x92\x00\x00"...), plain},
		"a value before its key":    {observed(field(1, field(2, text("A")), field(1, "kind"))), plain},
		"an entry with no value":    {observed(field(1, field(1, "kind"))), plain},
		"an unknown field":          {observed(field(7, "new"), name), plain},
		"a field of the wrong type": {observed("\x08\x01", name), plain},
		"a value of no kind":        {unread(""), plain},
		"a value of two kinds":      {observed(entry("a", text("1"), number(2))), plain},
		"a map in two halves":       {observed(entry("a", inMap(text("1")), fields(name))), plain},
		"an odd boolean":            {observed(entry("a", "\x20\x02")), plain},
		"not a number":              {observed(entry("a", number(math.NaN()))), plain},
		"infinity":                  {observed(entry("a", number(math.Inf(-1)))), plain},

		"bad UTF-8 in unread text":      {unread(text("eight by\xfftes, and more")), malformed},
		"bad UTF-8 in unread key":       {unread(fields(entry("\xc3", text("")))), malformed},
		"a rune split over strings":     {unread(fields(entry("a\xc3", text("\xa4")))), malformed},
		"bad UTF-8 in a resource's key": {[]byte(field(2, field(2, field(1, "\xff"), field(2)))), malformed},
		"unread text that overruns":     {unread("\x1a\x05x"), malformed},
		"an unread short number":        {unread("\x11\x00\x00"), malformed},
		"an unread endless length":      {unread("\x2a" + strings.Repeat("\xff", 11)), malformed},
		"an unread field zero":          {unread(fields("\x02\x00")), malformed},
		"a bad context":                 {append(observed(name), field(5, "\x0a")...), malformed},
	}
}

func TestUnmarshalAgreesWithTheLibrary(t *testing.T) {
	for name, c := range examples() {
		t.Run(name, func(t *testing.T) {
			if got := compare(t, c.request); got != c.want {
				t.Errorf("it was %s, and should be %s", got, c.want)
			}
		})
	}
}

func TestEverySmallDamageIsJudgedAsTheLibraryDoes(t *testing.T) {
	for _, name := range []string{"every kind of value", "a required resource"} {
		request := examples()[name].request
		for i := range request {
			compare(t, request[:i])
			for bit := range 8 {
				damaged := bytes.Clone(request)
				damaged[i] ^= 1 << bit
				compare(t, damaged)
			}
		}
	}
}

func TestDepthIsBounded(t *testing.T) {
	for _, wrap := range []func(string) string{inMap, list} {
		for depth, want := range map[int]string{90: sealed, 150: plain, 5100: malformed} {
			if got := compare(t, unread(nested(depth, wrap))); got != want {
				t.Errorf("at depth %d it was %s, and should be %s", depth, got, want)
			}
		}
	}
}

func TestSealAgreesWithTheLibrary(t *testing.T) {
	for _, value := range []any{
		7, int64(-1 << 60), int32(7), math.NaN(), []byte("bytes"), map[string]any(nil), []any(nil),
		"\xff", map[string]any{"\xff": 1}, []string{"not JSON's"}, object.Object{},
	} {
		compareSeal(t, map[string]any{"spec": []any{value}})
	}
	// Each length takes another byte somewhere in these ranges.
	for _, from := range []int{100, 1<<14 - 30} {
		for size := from; size < from+35; size++ {
			compareSeal(t, map[string]any{"a": map[string]any{"b": []any{strings.Repeat("x", size)}}})
		}
	}
}

func TestWhatIsNotReadIsNotDecoded(t *testing.T) {
	allocations := func(entries int) float64 {
		request := unread(fields(strings.Repeat(entry("f:spec", inMap(text("x"))), entries)))
		return testing.AllocsPerRun(10, func() {
			req := &fnv1.RunFunctionRequest{}
			if err := fastpath.Unmarshal(request, req); err != nil || fastpath.Object(req.GetObserved().GetComposite().GetResource()).Name() != "shop" {
				t.Fatalf("cannot read the name: %v", err)
			}
		})
	}
	if few, many := allocations(1), allocations(1000); many > few {
		t.Errorf("unread fields raise the allocations from %v to %v", few, many)
	}
}

func TestWhatIsNotReadIsStillWrittenAsJSON(t *testing.T) {
	req := &fnv1.RunFunctionRequest{}
	if err := fastpath.Unmarshal(unread(text("x")), req); err != nil {
		t.Fatal(err)
	}
	got, err := json.Marshal(fastpath.Object(req.GetObserved().GetComposite().GetResource()))
	if want := `{"metadata":{"managedFields":["x"],"name":"shop"}}`; err != nil || string(got) != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func TestTheCodecSealsAndKeepsNoneOfTheBuffersThatGRPCReuses(t *testing.T) {
	fastpath.Register()
	buffer, req := unread(text("x")), &fnv1.RunFunctionRequest{}
	if err := encoding.GetCodecV2("proto").Unmarshal(mem.BufferSlice{mem.SliceBuffer(buffer)}, req); err != nil {
		t.Fatal(err)
	}
	clear(buffer)
	xr := req.GetObserved().GetComposite().GetResource()
	if name := fastpath.Object(xr).Name(); name != "shop" || len(xr.GetFields()) > 0 {
		t.Errorf("got the name %q, and %d decoded fields", name, len(xr.GetFields()))
	}
}

func FuzzUnmarshal(f *testing.F) {
	for _, c := range examples() {
		f.Add(c.request)
	}
	f.Fuzz(func(t *testing.T, encoded []byte) { compare(t, encoded) })
}
