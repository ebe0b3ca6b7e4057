package terraform

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"sigs.k8s.io/randfill"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
)

func empty(t *testing.T) (model, tftypes.Object) {
	t.Helper()
	var rsp resource.SchemaResponse
	environment{}.Schema(t.Context(), resource.SchemaRequest{}, &rsp)
	if problems := rsp.Schema.ValidateImplementation(t.Context()); problems.HasError() {
		t.Fatal(problems)
	}
	of, _ := rsp.Schema.Type().TerraformType(t.Context()).(tftypes.Object)
	m := model{}
	for name, attribute := range of.AttributeTypes {
		m[name] = tftypes.NewValue(attribute, nil)
	}
	return m, of
}

// The Go type is filled by reflection, so a new parameter is tried without being named here.
func TestEveryParameterComesBackFromItsAttribute(t *testing.T) {
	filled := map[string]bool{}
	m, of := empty(t)
	for seed := range int64(200) {
		var want v1alpha1.Parameters
		randfill.NewWithSeed(seed).NilChance(0.2).NumElements(0, 3).Funcs(
			func(n *int, c randfill.Continue) { *n = c.Intn(3) },
			func(v *v1alpha1.Values, c randfill.Continue) {
				*v = v1alpha1.Values{"text": c.String(0), "list": []any{"b", "a", c.Float64()}}
			}).Fill(&want)
		for field, value := range reflect.ValueOf(want).Fields() {
			filled[field.Name] = filled[field.Name] || !value.IsZero()
		}

		m.observe(of, &restapi.Environment{Parameters: want})
		got, err := modelOf(m.value(of)).parameters()
		var stored v1alpha1.Parameters // A pointer to no list is stored as none.
		if err := convert(want, &stored); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(fieldsOf(stored), fieldsOf(got)); diff != "" || err != nil {
			t.Fatalf("seed %d: %v, -want +got:\n%s", seed, err, diff)
		}
	}
	for name, tried := range filled {
		if !tried {
			t.Errorf("%s was never tried", name)
		}
	}
}

func TestWhatMeansTheSameIsNoDrift(t *testing.T) {
	m, of := empty(t)
	env := &restapi.Environment{Parameters: v1alpha1.Parameters{
		Team: "a", DBExtensions: &[]string{"b", "a"}, Addons: &map[string]v1alpha1.Addon{"web": {Values: v1alpha1.Values{"n": 1.0}}, "other": {}},
	}}
	m.observe(of, env)
	addons := modelOf(m["addons"])
	web := modelOf(addons["web"])
	web.setText("values", `{ "n": 1.0, "unset": null }`)
	addons["web"] = web.value(addons["web"].Type())
	m["addons"], m["db_replicas"] = addons.value(m["addons"].Type()), tftypes.NewValue(tftypes.Number, 0)

	written := m.value(of)
	m = modelOf(written)
	env.Parameters.DBExtensions = &[]string{"a", "b"}
	if m.observe(of, env); !m.value(of).Equal(written) {
		t.Errorf("%v became %v", written, m)
	}
	(*env.Parameters.Addons)["other"] = v1alpha1.Addon{After: []string{"web"}}
	if m.observe(of, env); m.value(of).Equal(written) || !modelOf(m["addons"])["web"].Equal(addons["web"]) {
		t.Errorf("after a change of the other add-on, they are %v", m["addons"])
	}
}

func TestAProblemIsShownAtItsAttribute(t *testing.T) {
	for field, want := range map[string]string{
		"dbStorageGiB": "db_storage_gib", "provider": "cloud", "dbExtensions[1]": "db_extensions", "restoreFrom.time": "restore_from",
		"addons.web.values.image.tag": "addons", "input.tiers": "",
	} {
		if at, known := pathOf(field); known != (want != "") || (known && at.String() != want) {
			t.Errorf("%s is at %q", field, at)
		}
	}
}
