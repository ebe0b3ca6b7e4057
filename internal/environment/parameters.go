package environment

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// mergePatch lays a patch over parameters, as the API server will. The patch's
// nulls stay: validation reads them as absent, and can still name an unknown field.
func mergePatch(parameters map[string]any, patch restapi.Patch) (map[string]any, error) {
	var problems schema.Problems
	for _, name := range slices.Sorted(maps.Keys(patch)) {
		if depth(patch[name]) > maxDepth {
			problems.Addf("spec.parameters."+name, "is nested more than %d deep", maxDepth)
		}
	}
	if len(patch) == 0 || len(problems) > 0 {
		return parameters, problems.Err()
	}
	merged, err := combine(jsonpatch.MergeMergePatches, parameters, patch)
	// But in a whole set of parameters, an add-on with a null is one with no values.
	maps.DeleteFunc(object.From(merged["addons"]), func(_ string, addon any) bool { return addon == nil })
	return merged, err
}

// maxDepth is there because a merge's work grows with the square of the depth.
const maxDepth = 32

func depth(value any) (deepest int) {
	children, _ := value.([]any)
	if fields, isMap := value.(map[string]any); isMap {
		children = slices.Collect(maps.Values(fields))
	}
	for _, child := range children {
		deepest = max(deepest, 1+depth(child))
	}
	return deepest
}

// createMergePatch returns the patch that turns one set of parameters into another.
func createMergePatch(from, to any) (restapi.Patch, error) {
	return combine(jsonpatch.CreateMergePatch, from, to)
}

func combine(operation func(a, b []byte) ([]byte, error), a, b any) (map[string]any, error) {
	first, errFirst := json.Marshal(a)
	second, errSecond := json.Marshal(b)
	combined, err := operation(first, second)
	if err = errors.Join(errFirst, errSecond, err); err != nil {
		return nil, fmt.Errorf("cannot combine the parameters: %w", err)
	}
	var result map[string]any
	err = kjson.Unmarshal(combined, &result)
	return result, err
}
