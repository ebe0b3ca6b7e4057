package cli

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/acme/function-appenv/api/v1alpha1"
)

func TestEveryParameterHasAFlag(t *testing.T) {
	var check func(prefix string, block reflect.Type)
	check = func(prefix string, block reflect.Type) {
		for field := range block.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.Type.Kind() == reflect.Pointer && field.Type.Elem().Kind() == reflect.Struct {
				check(prefix+name+".", field.Type.Elem())
			} else if name != "addons" && !slices.ContainsFunc(parameters, func(p parameter) bool { return p.path == prefix+name }) { // TestAddonFlags has those.
				t.Errorf("%s%s has no flag", prefix, name)
			}
		}
	}
	check("", reflect.TypeFor[v1alpha1.Parameters]())
}
