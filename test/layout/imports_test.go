// Package layout_test checks who imports what.
package layout_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/acme/function-appenv/tools/toolchain"
)

const module = "github.com/acme/function-appenv"

// shipped are the commands that users run.
var shipped = []string{".", "./cmd/appenv"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// checkout returns the repository's root. It lists the source's folders, since
// go test would otherwise reuse a result whatever a go command had read.
func checkout(t *testing.T) string {
	t.Helper()
	root, err := toolchain.Root()
	must(t, err)
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return err
	}))
	return root
}

// goIn runs the go command in dir, and returns the words that it prints.
func goIn(t *testing.T, dir string, args ...string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
	out, err := toolchain.Output(cmd)
	must(t, err)
	return strings.Fields(string(out))
}

func under(pkg string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(pkg+"/", module+"/"+folder+"/") })
}

func TestTheFunctionStaysLean(t *testing.T) {
	packages := goIn(t, checkout(t), "list", "-tags", "grpcnotrace", "-deps", ".")
	if !slices.Contains(packages, module+"/internal/compose") {
		t.Fatalf("these are not the function's packages: %v", packages)
	}
	for _, pkg := range packages {
		banned := under(pkg, "internal/kube", "internal/environment", "internal/server", "internal/cli", "client", "test", "tools", "web")
		// The last two call methods by name, so the linker could drop none.
		for _, library := range []string{"k8s.io/client-go", "sigs.k8s.io/controller-runtime", "github.com/google/cel-go", "github.com/alecthomas/kong", "html/template"} {
			banned = banned || strings.HasPrefix(pkg, library)
		}
		if banned {
			t.Errorf("the function imports %s", pkg)
		}
	}
}

func TestInternalHoldsOnlyWhatShips(t *testing.T) {
	root := checkout(t)
	linked := goIn(t, root, append([]string{"list", "-deps"}, shipped...)...)
	// HashiCorp's plugin library imports testing itself.
	linked = append(linked, slices.DeleteFunc(goIn(t, root, "list", "-deps", "./cmd/terraform-provider-appenv"), func(pkg string) bool { return pkg == "testing" })...)
	for _, pkg := range goIn(t, root, "list", "./internal/...") {
		if !slices.Contains(linked, pkg) {
			t.Errorf("no shipped command imports %s; move it to test/ or tools/", pkg)
		}
	}
	for _, pkg := range linked {
		if pkg == "testing" || under(pkg, "test", "tools", "bench") {
			t.Errorf("a shipped command imports %s", pkg)
		}
	}
}
