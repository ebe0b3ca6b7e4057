// Package deploy gives Go code the chart's own list of composed kinds.
package deploy

import (
	_ "embed"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

//go:embed chart/composed-kinds.yaml
var composedKinds []byte

//go:embed chart/addon-kinds.yaml
var addonKinds []byte

// AddonResources returns those that add-ons compose besides, and that take time to delete.
func AddonResources() ([]schema.GroupResource, error) { return resourcesIn(addonKinds) }

// ComposedResources returns the namespaced resources that the clouds compose,
// apart from Secrets.
func ComposedResources() ([]schema.GroupResource, error) { return resourcesIn(composedKinds) }

func resourcesIn(file []byte) ([]schema.GroupResource, error) {
	var clouds map[string]map[string][]string
	if err := yaml.Unmarshal(file, &clouds); err != nil {
		return nil, fmt.Errorf("cannot read the chart's composed kinds: %w", err)
	}
	var all []schema.GroupResource
	for _, groups := range clouds {
		for group, resources := range groups {
			for _, resource := range resources {
				// Several clouds compose Jobs.
				if r := (schema.GroupResource{Group: group, Resource: resource}); !slices.Contains(all, r) {
					all = append(all, r)
				}
			}
		}
	}
	return all, nil
}
