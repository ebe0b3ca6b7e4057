package toolchain

import (
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// goToolchain is the Go release that Crossplane needs. The peers too need a
// newer one than this module does. The go command downloads it.
const goToolchain = "go1.27.3"

// A source is a program built from a Go module, which a folder of tools/ pins.
type source struct {
	folder  string
	module  string
	command string // The main package's path in the module.
	edits   []edit
}

// An edit replaces text that occurs exactly once in a file of the module.
type edit struct{ file, old, new string }

var crossplaneCLI = source{folder: "crossplane-cli", module: "github.com/crossplane/cli/v2", command: "/cmd/crossplane"}

// Crossplane serves metrics and health on every interface, and has no flag for
// the address. These edits move them to loopback and change nothing else.
var crossplaneCore = source{folder: "crossplane", module: "github.com/crossplane/crossplane/v2", command: "/cmd/crossplane", edits: []edit{
	{"cmd/crossplane/core/core.go", `":%d", c.MetricsPort`, `"127.0.0.1:%d", c.MetricsPort`},
	{"cmd/crossplane/core/core.go", `":%d", c.HealthProbePort`, `"127.0.0.1:%d", c.HealthProbePort`},
	{"cmd/crossplane/rbac/rbac.go", "import (\n", "import (\n" + `metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"` + "\n"},
	{"cmd/crossplane/rbac/rbac.go", "ctrl.Options{\n", "ctrl.Options{\n" + `Metrics: metricsserver.Options{BindAddress: "127.0.0.1:0"},` + "\n"},
}}

// The functions that the benchmarks compare this one with.
const (
	PatchAndTransform = "function-patch-and-transform"
	GoTemplating      = "function-go-templating"
)

// The peers serve metrics on port 8080 of every interface, and have no flag for
// it either. The edit moves them to a free port on loopback.
func peer(name string) *source {
	const listen = "function.Listen(c.Network, c.Address),"
	return &source{folder: "peers", module: "github.com/crossplane-contrib/" + name, edits: []edit{
		{"main.go", listen, listen + ` function.WithMetricsServer("127.0.0.1:0"),`},
	}}
}

// The operator and its backup plugin, which only the node runs.
const (
	CloudNativePG = "cloudnative-pg"
	BarmanPlugin  = "plugin-barman-cloud"
)

var (
	cloudNativePG = source{folder: CloudNativePG, module: "github.com/cloudnative-pg/" + CloudNativePG, command: "/cmd/manager"}
	barmanPlugin  = source{folder: CloudNativePG, module: "github.com/cloudnative-pg/" + BarmanPlugin, command: "/cmd/manager"}
)

// Flux's controllers, which only the add-ons' rig runs.
const (
	SourceController    = "source-controller"
	KustomizeController = "kustomize-controller"
)

func flux(name string) *source { return &source{folder: "flux", module: "github.com/fluxcd/" + name} }

// The programs that compare this tree with the last release.
const (
	GoAPIDiff = "go-apidiff"
	OASDiff   = "oasdiff"
)

var (
	goAPIDiff = source{folder: "compat", module: "github.com/joelanford/" + GoAPIDiff}
	oasDiff   = source{folder: "compat", module: "github.com/oasdiff/" + OASDiff}
)

// Module returns the folder and version of the Go module that a program is
// built from. A project's released manifests are in there too.
func Module(ctx context.Context, name string) (dir, version string, err error) {
	box, err := openToolbox(nil)
	if err != nil {
		return "", "", err
	}
	return box.download(ctx, programs[name].source)
}

func (t toolbox) download(ctx context.Context, s *source) (dir, version string, err error) {
	out, err := t.run(t.goCommand(ctx, s, "mod", "download", "-json", s.module))
	if err != nil {
		return "", "", err
	}
	var module struct{ Dir, Version string }
	if err := json.Unmarshal(out, &module); err != nil {
		return "", "", fmt.Errorf("cannot locate %s: %w", s.module, err)
	}
	return module.Dir, module.Version, nil
}

// CrossplaneManifests returns the folder with the crds and charts of the
// crossplane-core that Find installs in the checkout root.
func CrossplaneManifests(root string) string {
	return newToolbox(root).path("share", "crossplane")
}

// pinned returns the module's version, and the linker flags that mark a build
// as edited, so that an unedited one is never mistaken for it.
func (s *source) pinned(root string) (version, ldflags string, err error) {
	file := filepath.Join(root, "tools", s.folder, "go.mod")
	mod, err := os.ReadFile(file)
	if err != nil {
		return "", "", err
	}
	m := regexp.MustCompile(`(?m)^\s+` + regexp.QuoteMeta(s.module) + ` (v\S+)`).FindSubmatch(mod)
	if m == nil {
		return "", "", fmt.Errorf("%s does not require %s", file, s.module)
	}
	version = string(m[1])
	if s.edits != nil {
		sum := sha256.Sum256(fmt.Append(nil, s.edits))
		ldflags = fmt.Sprintf("-X github.com/crossplane/crossplane-runtime/v2/pkg/version.version=%s+loopback.%x", version, sum[:4])
	}
	return version, ldflags, nil
}

// built returns the program's path if it was built from the pinned source, or
// else "".
func (t toolbox) built(name string) string {
	s, path := programs[name].source, t.path("bin", name)
	version, ldflags, err := s.pinned(t.root)
	if err != nil {
		return ""
	}
	info, err := buildinfo.ReadFile(path)
	if err != nil || info.Main.Path != s.module || info.Main.Version != version {
		return ""
	}
	if s.edits == nil {
		return path
	}
	if _, err := os.Stat(CrossplaneManifests(t.root)); err != nil && s == &crossplaneCore {
		return ""
	}
	for _, setting := range info.Settings {
		if setting.Key == "-ldflags" && setting.Value == ldflags {
			return path
		}
	}
	return ""
}

func (t toolbox) build(ctx context.Context, w wanted) error {
	unlock, err := t.lock(ctx, w.name)
	if err != nil {
		return err
	}
	defer unlock()
	if t.built(w.name) != "" {
		return nil
	}

	s := programs[w.name].source
	version, ldflags, err := s.pinned(t.root)
	if err != nil {
		return err
	}
	t.reportRejected(w)
	t.report("Building %s %s from source into %s. This takes a few minutes, once.", w.name, version, t.path("bin"))

	// The folder's name is part of Go's cache key, so it is not a random one.
	work := t.path("build", w.name)
	if err := os.RemoveAll(work); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()

	binary := filepath.Join(work, w.name)
	// Nobody debugs these, and they compile faster without the data for it.
	args := []string{"build", "-o", binary, "-gcflags", "all=-dwarf=false"}
	if s.edits != nil {
		modfile, err := t.editedCopy(ctx, s, work)
		if err != nil {
			return err
		}
		args = append(args, "-modfile", modfile, "-ldflags", ldflags)
	}
	if _, err := t.run(t.goCommand(ctx, s, append(args, s.module+s.command)...)); err != nil {
		return err
	}
	if s == &crossplaneCore {
		if err := replace(filepath.Join(work, "source", "cluster"), CrossplaneManifests(t.root)); err != nil {
			return err
		}
	}
	if err := makeDir(t.path("bin")); err != nil {
		return err
	}
	return os.Rename(binary, t.path("bin", w.name))
}

// editedCopy copies the module into work, edits it, and returns a go.mod that
// uses the copy.
func (t toolbox) editedCopy(ctx context.Context, s *source, work string) (modfile string, err error) {
	original, _, err := t.download(ctx, s)
	if err != nil {
		return "", err
	}
	copied := filepath.Join(work, "source")
	if err := os.CopyFS(copied, os.DirFS(original)); err != nil {
		return "", fmt.Errorf("cannot copy %s: %w", s.module, err)
	}
	for _, e := range s.edits {
		if err := e.apply(copied); err != nil {
			return "", fmt.Errorf("cannot keep it on loopback: %w", err)
		}
	}

	if err := os.CopyFS(work, os.DirFS(filepath.Join(t.root, "tools", s.folder))); err != nil {
		return "", fmt.Errorf("cannot copy tools/%s: %w", s.folder, err)
	}
	modfile = filepath.Join(work, "go.mod")
	_, err = Output(t.goCommand(ctx, s, "mod", "edit", "-replace", s.module+"="+copied, modfile))
	return modfile, err
}

func (e edit) apply(dir string) error {
	path := filepath.Join(dir, e.file)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if n := strings.Count(string(text), e.old); n != 1 {
		return fmt.Errorf("%s has %q %d times instead of once; update the edits in tools/toolchain", e.file, e.old, n)
	}
	return os.WriteFile(path, []byte(strings.Replace(string(text), e.old, e.new, 1)), 0o600) //nolint:gosec // The path is one of ours.
}

func (t toolbox) goCommand(ctx context.Context, s *source, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = filepath.Join(t.root, "tools", s.folder)
	// The caller's flags would start a second build cache, and -trimpath would
	// hide the linker flags that built reads.
	cmd.Env = slices.Concat(os.Environ(), []string{
		"GOTOOLCHAIN=" + goToolchain, "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false", "GOWORK=off", "GOOS=", "GOARCH=",
	})
	return cmd
}

// replace moves the folder from to the place of the folder to.
func replace(from, to string) error {
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	if err := makeDir(filepath.Dir(to)); err != nil {
		return err
	}
	return os.Rename(from, to)
}
