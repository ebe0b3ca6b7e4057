package main

import "k8s.io/apimachinery/pkg/runtime"

func namespacedXRD(crd object) object {
	xrd := xrdFrom(runtime.DeepCopyJSON(crd), "apiextensions.crossplane.io/v2")
	at(xrd, "spec")["scope"] = "Namespaced"
	return xrd
}

func claimsXRD(crd object) object {
	crd = runtime.DeepCopyJSON(crd)
	parameters := parametersOf(crd)
	// Declared and refused, because an undeclared field may be pruned silently,
	// which would hand over an empty database in place of a copy.
	rules, _ := parameters["x-kubernetes-validations"].([]any)
	for _, name := range []string{"restoreFrom", "databaseFrom", "importFrom", "addons"} {
		rules = append(rules, object{"rule": "!has(self." + name + ")", "message": name + " is not offered with claims", "fieldPath": "." + name})
		at(parameters, "properties", name)["description"] = "Not offered with claims."
	}
	parameters["x-kubernetes-validations"] = rules

	xrd := xrdFrom(crd, "apiextensions.crossplane.io/v1")
	spec := at(xrd, "spec")
	spec["scope"] = "LegacyCluster"
	spec["claimNames"] = object{"kind": "AppEnv", "plural": "appenvs"}
	// Here `kubectl get appenv` means the claim.
	delete(at(spec, "names"), "shortNames")
	return xrd
}

// xrdFrom takes crd apart to build an XRD.
func xrdFrom(crd object, apiVersion string) object {
	version := versionOf(crd)
	properties := at(schemaOf(crd), "properties")
	// Crossplane declares these itself.
	delete(properties, "apiVersion")
	delete(properties, "kind")
	delete(properties, "metadata")
	delete(at(properties, "status", "properties"), "conditions")
	// History only records parameters. Their rules and defaults are for the spec.
	walk(at(properties, "status"), func(s object) {
		delete(s, "x-kubernetes-validations")
		delete(s, "default")
	})

	return object{
		"apiVersion": apiVersion,
		"kind":       "CompositeResourceDefinition",
		"metadata":   object{"name": at(crd, "metadata")["name"]},
		"spec": object{
			"group":                 at(crd, "spec")["group"],
			"names":                 at(crd, "spec", "names"),
			"defaultCompositionRef": object{"name": "aws.standard.environment"},
			"versions": []any{object{
				"name":                     version["name"],
				"served":                   true,
				"referenceable":            true,
				"additionalPrinterColumns": version["additionalPrinterColumns"],
				"schema":                   version["schema"],
			}},
		},
	}
}
