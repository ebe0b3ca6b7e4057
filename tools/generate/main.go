// Command generate writes everything that derives from the API types: deep
// copies, both XRDs, the input's CRD, the schemas that the function validates
// with, and the schema of the chart's values.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/deepcopy"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/yaml"
)

const yamlHeader = "# Code generated from the Go types by `make generate`. DO NOT EDIT.\n"

type object = map[string]any

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: generate CHECKOUT")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func run(checkout string) error {
	if err := os.Chdir(checkout); err != nil {
		return fmt.Errorf("cannot enter the checkout: %w", err)
	}
	scratch, err := os.MkdirTemp("", "appenv-generate-")
	if err != nil {
		return fmt.Errorf("cannot make a scratch folder: %w", err)
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // A leftover scratch folder does no harm.

	if err := runControllerTools(scratch); err != nil {
		return err
	}
	environment, errEnvironment := read(filepath.Join(scratch, "platform.acme.io_applicationenvironments.yaml"))
	input, errInput := read(filepath.Join(scratch, "appenv.fn.acme.io_inputs.yaml"))
	deleted, errDeleted := read(filepath.Join(scratch, "platform.acme.io_deletedenvironments.yaml"))
	rollout, errRollout := read(filepath.Join(scratch, "platform.acme.io_environmentrollouts.yaml"))
	values, errValues := read("tools/generate/values.schema.base.json")
	if err := errors.Join(errEnvironment, errInput, errDeleted, errRollout, errValues); err != nil {
		return err
	}
	// This names the generator's version, which differs from build to build.
	delete(at(input, "metadata"), "annotations")
	delete(at(deleted, "metadata"), "annotations")
	delete(at(rollout, "metadata"), "annotations")
	// An add-on that is named with nothing after its colon would otherwise be pruned.
	at(parametersOf(environment), "properties", "addons", "additionalProperties")["default"] = object{}

	return errors.Join(
		writeYAML("package/input/appenv.fn.acme.io_inputs.yaml", input),
		writeYAML("deploy/chart/xrds/namespaced.yaml", namespacedXRD(environment)),
		writeYAML("deploy/chart/xrds/claims.yaml", claimsXRD(environment)),
		writeYAML("deploy/chart/xrds/deleted.yaml", deleted),
		writeYAML("deploy/chart/xrds/rollout.yaml", rollout),
		writeJSON("api/v1alpha1/zz_generated.parameters.json", parametersSchema(environment)),
		writeJSON("input/v1beta1/zz_generated.input.json", inputSchema(input)),
		writeJSON("deploy/chart/values.schema.json", valuesSchema(values, input)),
	)
}

// runControllerTools writes deep copies beside the types, and CRDs into dir.
func runControllerTools(dir string) error {
	// The "dangerous" type is float64, for prices.
	var crds, copies genall.Generator = crd.Generator{AllowDangerousTypes: new(true)}, deepcopy.Generator{}
	generators, err := genall.Generators{&crds, &copies}.ForRootsWithConfig(
		&packages.Config{}, "./api/...", "./input/...")
	if err != nil {
		return fmt.Errorf("cannot load the API types: %w", err)
	}
	generators.OutputRules.Default = genall.OutputArtifacts{Config: genall.OutputToDirectory(dir)}
	if failed := generators.Run(); failed {
		return errors.New("cannot generate from the API types; see the errors above")
	}
	return nil
}

func read(path string) (object, error) {
	content, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	var o object
	if err := yaml.Unmarshal(content, &o); err != nil {
		return nil, fmt.Errorf("cannot parse %s: %w", path, err)
	}
	return o, nil
}

func writeYAML(path string, o object) error {
	content, err := yaml.Marshal(o)
	if err != nil {
		return fmt.Errorf("cannot encode %s: %w", path, err)
	}
	return write(path, append([]byte(yamlHeader), content...))
}

func writeJSON(path string, o object) error {
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(o); err != nil {
		return fmt.Errorf("cannot encode %s: %w", path, err)
	}
	return write(path, content.Bytes())
}

func write(path string, content []byte) error {
	return os.WriteFile(path, content, 0o644) //nolint:gosec // Source files are readable by all.
}
