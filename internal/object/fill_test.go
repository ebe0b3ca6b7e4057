package object_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/randfill"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/object"
)

func roundTrip(into, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

// spoil drops some of a value's fields, and with odd gives some another type.
func spoil(r *rand.Rand, value any, odd bool) any {
	if odd && r.IntN(40) == 0 {
		others := []any{nil, true, "text", "\xff", 1.5, 1e30, 7, []any{}, []any{nil}, map[string]any{}, map[string]any{"HOST": "h", "other": 1.0}}
		return others[r.IntN(len(others))]
	}
	switch v := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if v[name] = spoil(r, v[name], odd); r.IntN(4) == 0 {
				delete(v, name)
			}
		}
	case []any:
		for i := range v {
			v[i] = spoil(r, v[i], odd)
		}
	}
	return value
}

var inValues = regexp.MustCompile(`addons\.(values|outputs) of type`)

func TestFillIsARoundTripThroughJSON(t *testing.T) {
	targets := []func() any{
		func() any { return v1beta1.Default() },
		func() any { return &v1alpha1.Parameters{} },
		func() any { return &v1alpha1.Status{History: []v1alpha1.Revision{{Revision: 1, SHA256: "old"}}} },
		func() any { return &v1alpha1.Status{} },
	}
	for seed := range 800 {
		target, r := targets[seed%len(targets)], rand.New(rand.NewPCG(uint64(seed), 0))
		random := reflect.New(reflect.TypeOf(target()).Elem()).Interface()
		// Times and metadata would send every value through JSON.
		randfill.NewWithSeed(int64(seed)).NumElements(0, 3).
			SkipFieldsWithPattern(regexp.MustCompile("ObjectMeta|Conditions|ExpiresAt")).
			Funcs(func(n *int, c randfill.Continue) { *n = c.Intn(100) }, func(raw *json.RawMessage, _ randfill.Continue) { *raw = []byte(`{"a":null}`) },
				func(v *v1alpha1.Values, c randfill.Continue) {
					*v = v1alpha1.Values{"text": c.String(0), "list": []any{c.Float64(), nil}, "block": map[string]any{"on": c.Bool()}}
				}).Fill(random)
		var value any
		if err := roundTrip(&value, random); err != nil {
			t.Fatal(err)
		}
		value = spoil(r, value, r.IntN(2) == 0)

		want, got := target(), target()
		wantErr, gotErr := roundTrip(want, value), object.Fill(got, value)
		// The settings and add-ons' values have types that decode themselves, at whose error JSON stops midway.
		if _, settings := want.(*v1beta1.Input); (settings || inValues.MatchString(fmt.Sprint(wantErr))) && wantErr != nil && gotErr != nil {
			continue
		}
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(v1beta1.Target{})); diff != "" || (wantErr == nil) != (gotErr == nil) {
			t.Fatalf("seed %d: error %v, want %v (-want +got):\n%s", seed, gotErr, wantErr, diff)
		}
	}
}
