//go:build e2e

package packaging

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"testing"
)

const module = "github.com/acme/function-appenv"

// outside returns a shell in an empty folder, which is also where Go installs.
// It builds with the image's flags and the caller's, so the dependencies are
// already compiled.
func outside(t *testing.T) shell {
	t.Helper()
	dir := t.TempDir()
	flags := os.Getenv("GOFLAGS") + " -trimpath -buildvcs=false -modcacherw"
	return shell{dir: dir, env: []string{"GOBIN=" + dir, "CGO_ENABLED=0", "GOFLAGS=" + flags, "GOWORK=off"}}
}

func checkInstalled(t *testing.T, sh shell, version string) {
	t.Helper()
	appenv := filepath.Join(sh.dir, "appenv")
	rendered := sh.run(t, appenv, "render", filepath.Join(checkout(t), "example", "xr.yaml"))
	wantAll(t, "appenv render", rendered, "kind: ApplicationEnvironment", "kind: Instance", "kind: ReplicationGroup")
	if portal := read(t, filepath.Join(checkout(t), "web", "dist", "index.html")); !bytes.Contains(read(t, appenv), portal) {
		t.Error("the portal is not in it")
	}
	wantAll(t, "appenv --version", sh.run(t, appenv, "--version"), version)
	wantAll(t, "function-appenv --version", sh.run(t, filepath.Join(sh.dir, "function-appenv"), "--version"), version)
}

func TestGoInstallFromACheckout(t *testing.T) {
	sh := outside(t)
	sh.run(t, "go", "-C", checkout(t), "install", ".", "./cmd/appenv")
	checkInstalled(t, sh, "(devel)")
}

func TestGoInstallFromAGitURL(t *testing.T) {
	const version = "v0.99.0"
	root, private := checkout(t), t.TempDir()
	fileURL := func(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

	sh := outside(t)
	sh.run(t, "go", "-C", root, "mod", "download")
	downloads := filepath.Join(sh.run(t, "go", "env", "GOMODCACHE"), "cache", "download")

	// The release is made up, so it stays out of the user's module cache and git
	// configuration. Dependencies come from that cache, and nothing from a network.
	sh.env = append(sh.env,
		"GOMODCACHE="+filepath.Join(private, "modules"), "GOPROXY="+fileURL(downloads), "GONOPROXY="+module, "GOSUMDB=off",
		"GIT_CONFIG_GLOBAL="+filepath.Join(private, "gitconfig"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file")
	// A toolchain that go downloaded could not be verified again without the network.
	sh.env = append(sh.env, "GOTOOLCHAIN=local")
	goCommand := filepath.Join(shell{dir: root}.run(t, "go", "env", "GOROOT"), "bin", "go")

	repo := filepath.Join(private, "repo.git")
	sh.run(t, "git", "config", "--global", "url."+fileURL(repo)+".insteadOf", "https://"+module)
	sh.run(t, "git", "config", "--global", "user.name", "Test")
	sh.run(t, "git", "config", "--global", "user.email", "test@example.com")
	sh.run(t, "git", "init", "--bare", repo)
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--message", "Release"}, {"tag", version}} {
		sh.run(t, "git", append([]string{"-C", root, "--git-dir", repo, "--work-tree", root}, args...)...)
	}

	sh.run(t, goCommand, "install", module+"@"+version, module+"/cmd/appenv@"+version)
	checkInstalled(t, sh, version)
}
