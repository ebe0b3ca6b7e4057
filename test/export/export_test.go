//go:build e2e

// Package export_test gives what `appenv export` writes to the real helm, kustomize and tofu.
package export_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/acme/function-appenv/internal/cli"
	"github.com/acme/function-appenv/internal/export"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/tools/toolchain"
)

const everything = "testdata/everything.yaml"

var files = []string{everything, "../../example/xr.yaml", "../../example/addons/environment.yaml", "../../example/claims/claim.yaml"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func parse(t *testing.T, document string) (o object.Object) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(document), &o))
	return o
}

func exported(t *testing.T, file, format string) (dir string) {
	t.Helper()
	var out strings.Builder
	if dir = t.TempDir(); cli.Run([]string{"export", file, "--format", format, "-o", dir}, nil, &out, &out) != 0 {
		t.Fatal(out.String())
	}
	return dir
}

func try(t *testing.T, stdin, program string, args ...string) (string, error) {
	t.Helper()
	programs, err := toolchain.Find(t.Context(), t.Output(), program)
	must(t, err)
	cmd := exec.CommandContext(t.Context(), programs[program], args...)
	cmd.Stdin, cmd.Env = strings.NewReader(stdin), []string{"HOME=" + t.TempDir(), "CHECKPOINT_DISABLE=1"}
	out, err := toolchain.Output(cmd)
	return string(out), err
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := try(t, "", program, args...)
	must(t, err)
	return out
}

func TestAChartGivesBackTheEnvironment(t *testing.T) {
	for _, file := range files {
		dir, want := exported(t, file, "helm"), parse(t, read(t, file))
		run(t, "helm", "lint", "--strict", dir)
		want.SetAnnotation("helm.sh/resource-policy", "keep")
		if diff := cmp.Diff(want, parse(t, run(t, "helm", "template", dir))); diff != "" {
			t.Errorf("%s: -want +got:\n%s", file, diff)
		}
	}

	dir := exported(t, everything, "helm")
	for _, slip := range []string{"parameters.cacheNodes=9", "parameters.dbsize=large", "parameters.addons.bucket.value=1", "parameter.tier=dev"} {
		if _, err := try(t, "", "helm", "template", dir, "--set", slip); err == nil || !strings.Contains(err.Error(), "schema") {
			t.Errorf("%s gave %v", slip, err)
		}
	}
}

func TestItsOwnOverlayGivesBackTheEnvironment(t *testing.T) {
	for _, file := range files {
		dir, want := exported(t, file, "kustomize"), parse(t, read(t, file))
		tier := want.Text("spec.parameters.tier")
		if tier == "" {
			tier = "dev"
		}
		if diff := cmp.Diff(want, parse(t, run(t, "kustomize", "build", filepath.Join(dir, "overlays", tier)))); diff != "" {
			t.Errorf("%s: -want +got:\n%s", file, diff)
		}
	}
}

func TestAnotherTiersOverlayIsAnotherEnvironment(t *testing.T) {
	dir := exported(t, everything, "kustomize")
	for _, tier := range []string{"dev", "staging", "prod"} {
		want := parse(t, read(t, everything))
		want.Set("metadata.name", "1st.shop-"+tier)
		want.Set("spec.parameters.tier", tier)
		for _, own := range []string{"restoreFrom", "target", "deletionProtection"} {
			delete(want.Child("spec.parameters"), own)
		}
		if diff := cmp.Diff(want, parse(t, run(t, "kustomize", "build", filepath.Join(dir, "overlays", tier)))); diff != "" {
			t.Errorf("%s: -want +got:\n%s", tier, diff)
		}
	}
}

// OpenTofu evaluates the resource's arguments as locals, which needs no provider.
func TestTheConfigurationGivesBackTheParameters(t *testing.T) {
	dir := exported(t, everything, "terraform")
	run(t, toolchain.OpenTofu, "fmt", "-check", dir)
	if imports := read(t, filepath.Join(dir, "imports.tf")); !strings.Contains(imports, "to = appenv_environment.env_1st_shop\n  id = \"payments/1st.shop\"") {
		t.Errorf("it imports:\n%s", imports)
	}
	_, arguments, _ := strings.Cut(read(t, filepath.Join(dir, "main.tf")), `resource "appenv_environment" "env_1st_shop"`)
	locals := t.TempDir()
	must(t, os.WriteFile(filepath.Join(locals, "main.tf"), []byte("locals {\nall ="+arguments+"}"), 0o600))
	out, err := try(t, "base64encode(jsonencode(local.all))", toolchain.OpenTofu, "-chdir="+locals, "console")
	must(t, err)
	var encoded []byte
	must(t, json.Unmarshal([]byte(out), &encoded))

	got := parse(t, string(encoded))
	got.Set("addons.for.values", map[string]any(parse(t, got.Text("addons.for.values"))))
	want := object.Object{"name": "1st.shop", "namespace": "payments", "cloud": "gcp"}
	for name, value := range parse(t, read(t, everything)).Child("spec.parameters") {
		want[export.Attribute(name)] = value
	}
	if diff := cmp.Diff(want, got); diff != "" || got["db_storage_gib"] == nil {
		t.Errorf("-want +got:\n%s", diff)
	}
}
