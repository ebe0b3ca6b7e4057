package cluster

import (
	"fmt"
	"os"
	"path/filepath"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/sim/onprem"
)

// CRDs returns the CRDs to install before Start: CloudNativePG's own from the
// folder cnpg in dir or, when dir is empty, stand-ins that accept any field.
func CRDs(dir string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, kind := range append([]sim.Ref{onprem.Clusters}, onprem.Dependents...) {
		if dir == "" {
			crds = append(crds, standIn(kind))
			continue
		}
		resource, crd := resourceOf(kind), &apiextensionsv1.CustomResourceDefinition{}
		data, err := os.ReadFile(filepath.Join(dir, "cnpg", resource.Group+"_"+resource.Resource+".yaml"))
		if err == nil {
			err = yaml.Unmarshal(data, crd)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot load the CRD of %s: %w", resource.GroupResource(), err)
		}
		crds = append(crds, crd)
	}
	return crds, nil
}

func standIn(kind sim.Ref) *apiextensionsv1.CustomResourceDefinition {
	resource := resourceOf(kind)
	version := apiextensionsv1.CustomResourceDefinitionVersion{
		Name: resource.Version, Served: true, Storage: true,
		Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
		Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{
			Type: "object", XPreserveUnknownFields: new(true), Description: "A stand-in for CloudNativePG's " + kind.Kind + ", served by a simulated operator.",
		}},
	}
	if kind == onprem.Clusters {
		version.AdditionalPrinterColumns = []apiextensionsv1.CustomResourceColumnDefinition{
			{Name: "Instances", Type: "integer", JSONPath: ".status.instances"},
			{Name: "Ready", Type: "integer", JSONPath: ".status.readyInstances"},
			{Name: "Status", Type: "string", JSONPath: ".status.phase"},
		}
	}
	return &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: resource.GroupResource().String()},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: resource.Group, Scope: apiextensionsv1.NamespaceScoped,
			Names:    apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: resource.Resource},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{version},
		},
	}
}

// Rules returns what the account given to Start needs, in every namespace.
func Rules() []rbacv1.PolicyRule {
	rule := func(group string, resources []string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: verbs}
	}
	return []rbacv1.PolicyRule{
		rule("postgresql.cnpg.io", []string{"clusters", "databases", "scheduledbackups", "backups", "databaseroles"}, "get", "list", "watch", "patch"),
		rule("postgresql.cnpg.io", []string{"clusters/status", "databases/status", "scheduledbackups/status", "backups/status", "databaseroles/status"}, "update"),
		rule("batch", []string{"jobs"}, "get", "list", "watch"),
		rule("batch", []string{"jobs/status"}, "update"),
		rule("apps", []string{"statefulsets"}, "get", "list", "watch", "patch"),
		rule("apps", []string{"statefulsets/status"}, "update"),
		rule("", []string{"secrets", "services", "pods"}, "get", "list", "watch", "create", "patch"),
		rule("", []string{"persistentvolumeclaims"}, "get", "list", "watch", "create", "patch", "delete"),
		rule("", []string{"persistentvolumeclaims/status", "pods/status"}, "update"),
		rule("storage.k8s.io", []string{"storageclasses"}, "get", "create"),
	}
}
