package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A program says how to recognise a usable copy, and where the pinned one
// comes from: conda, source or a Debian package.
type program struct {
	probe   []string // Arguments that print the version. Without them PATH is not searched.
	atLeast version
	prints  string   // What the probe must print, where a version would not tell.
	aliases []string // Programs that serve as well.
	beside  string   // A program that must come from the same installation.
	// unprivileged marks a server that the sandbox never runs as root.
	unprivileged bool
	// onRequest marks what only one suite or benchmark runs, and is slow to install.
	onRequest bool

	conda  condaPackage
	source *source
	debian []string // The packages that hold it, in one release or another.
}

// OpenTofu is the name of its program.
const OpenTofu = "tofu"

type version [2]int

func (v version) String() string { return fmt.Sprintf("%d.%d", v[0], v[1]) }

var (
	kubernetesServer = condaPackage{"kubernetes-server", "1.34.3"}
	postgreSQL       = condaPackage{"postgresql", "18.6"}
	versionFlag      = []string{"--version"}
)

var programs = map[string]program{
	// The server is called crossplane too, and has no render command. Older
	// CLIs have one that needs Docker.
	"crossplane":        {probe: []string{"render", "--help"}, prints: "--crossplane-binary", source: &crossplaneCLI},
	"crossplane-core":   {source: &crossplaneCore},
	PatchAndTransform:   {source: peer(PatchAndTransform), onRequest: true},
	GoTemplating:        {source: peer(GoTemplating), onRequest: true},
	CloudNativePG:       {source: &cloudNativePG, onRequest: true},
	BarmanPlugin:        {source: &barmanPlugin, onRequest: true},
	SourceController:    {source: flux(SourceController), onRequest: true},
	KustomizeController: {source: flux(KustomizeController), onRequest: true},
	GoAPIDiff:           {source: &goAPIDiff, onRequest: true},
	OASDiff:             {source: &oasDiff, onRequest: true},

	"etcd":                    {probe: versionFlag, atLeast: version{3, 4}, conda: condaPackage{"etcd", "3.4.16"}},
	"kube-apiserver":          {probe: versionFlag, atLeast: version{1, 32}, conda: kubernetesServer},
	"kube-controller-manager": {probe: versionFlag, atLeast: version{1, 32}, conda: kubernetesServer},
	"kube-scheduler":          {probe: versionFlag, atLeast: version{1, 32}, conda: kubernetesServer},
	"kubectl":                 {probe: []string{"version", "--client"}, atLeast: version{1, 33}, conda: condaPackage{"kubernetes-client", "1.34.3"}},
	"helm":                    {probe: []string{"version", "--short"}, atLeast: version{3, 17}, conda: condaPackage{"kubernetes-helm", "4.2.0"}},
	OpenTofu:                  {probe: []string{"version"}, atLeast: version{1, 11}, conda: condaPackage{"opentofu", "1.11.5"}},
	"kustomize":               {probe: []string{"version"}, atLeast: version{5, 0}, conda: condaPackage{"kustomize", "5.8.1"}},
	"golangci-lint":           {probe: []string{"version", "--short"}, atLeast: version{2, 12}, conda: condaPackage{"golangci-lint", "2.12.2"}},
	"shellcheck":              {probe: versionFlag, atLeast: version{0, 9}, conda: condaPackage{"shellcheck", "0.11.0"}},
	"initdb":                  {probe: versionFlag, atLeast: version{15, 0}, beside: "postgres", unprivileged: true, conda: postgreSQL},
	"postgres":                {probe: versionFlag, atLeast: version{15, 0}, beside: "initdb", unprivileged: true, conda: postgreSQL},
	"valkey-server":           {probe: versionFlag, atLeast: version{7, 0}, aliases: []string{"redis-server"}, unprivileged: true, conda: condaPackage{"valkey-server", "9.1.0"}},

	// The prometheus package on conda-forge leaves it out.
	"promtool": {probe: versionFlag, atLeast: version{2, 31}, debian: []string{"promtool", "prometheus"}},
}

// debianPostgreSQL matches the folders where Debian and Ubuntu keep
// PostgreSQL's server programs, off PATH.
var debianPostgreSQL = "/usr/lib/postgresql/[1-9][0-9]/bin"

// onPath returns the first usable copy on PATH, or else why each was refused.
func (p program) onPath(ctx context.Context, name string, forOthers bool) (path string, rejected []string) {
	if p.probe == nil {
		return "", nil
	}
	dirs := filepath.SplitList(os.Getenv("PATH"))
	if p.conda == postgreSQL {
		debian, _ := filepath.Glob(debianPostgreSQL)
		slices.Reverse(debian)
		dirs = append(dirs, debian...)
	}
	seen := map[string]bool{}
	for _, file := range append([]string{name}, p.aliases...) {
		for _, dir := range dirs {
			path := filepath.Join(dir, file)
			target, err := filepath.EvalSymlinks(path)
			if err != nil || !filepath.IsAbs(dir) || seen[target] || !executable(target) {
				continue
			}
			seen[target] = true
			// Other links stay as they are: redis-server acts on the name it is called by.
			if p.beside != "" {
				path = target
			}
			if closed := ClosedToOthers(path); forOthers && closed != "" {
				rejected = append(rejected, fmt.Sprintf("%s: under root it runs as another user, who may not enter %s", path, closed))
				continue
			}
			if err := p.usable(ctx, path); err != nil {
				rejected = append(rejected, fmt.Sprintf("%s: %v", path, err))
				continue
			}
			return path, nil
		}
	}
	return "", rejected
}

var versionNumber = regexp.MustCompile(`(\d+)\.(\d+)`)

func (p program) usable(ctx context.Context, path string) error {
	if p.beside != "" && !executable(filepath.Join(filepath.Dir(path), p.beside)) {
		return fmt.Errorf("there is no %s beside it", p.beside)
	}
	out, err := p.ask(ctx, path)
	if err != nil {
		return err
	}
	if p.prints != "" {
		if !strings.Contains(out, p.prints) {
			return fmt.Errorf("it is too old to have %s", p.prints)
		}
		return nil
	}
	m := versionNumber.FindStringSubmatch(out)
	if m == nil {
		return fmt.Errorf("it reports no version, and %s or later is needed", p.atLeast)
	}
	var v version
	v[0], _ = strconv.Atoi(m[1])
	v[1], _ = strconv.Atoi(m[2])
	if slices.Compare(v[:], p.atLeast[:]) < 0 {
		return fmt.Errorf("it is version %s, and %s or later is needed", v, p.atLeast)
	}
	return nil
}

// EtcdOnArm is the environment variable without which etcd 3.4 refuses to run
// on Arm. It does nothing elsewhere.
const EtcdOnArm = "ETCD_UNSUPPORTED_ARCH=arm64"

// ask runs the program's probe.
func (p program) ask(ctx context.Context, path string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, p.probe...) //nolint:gosec // Running what the user has on PATH is the point.
	cmd.Env = append(os.Environ(), EtcdOnArm)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("it fails when run with %q (%w)", strings.Join(p.probe, " "), err)
	}
	return string(out), nil
}

func executable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}
