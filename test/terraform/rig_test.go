//go:build e2e

// Package terraform_test runs the real OpenTofu with the built provider, against the sandbox.
// Its clouds are simulated, and its databases are real.
package terraform_test

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/client"
	"github.com/acme/function-appenv/test/rigs/sandbox"
	"github.com/acme/function-appenv/test/rigs/sandbox/sandboxtest"
	"github.com/acme/function-appenv/tools/toolchain"
)

const (
	team     = "payments"
	patience = 3 * time.Minute
	header   = "terraform {\n required_providers {\n appenv = { source = \"acme/appenv\" }\n }\n}\n"
)

type rig struct {
	*sandbox.Sandbox
	api  *client.Client
	tofu string
	env  []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) *rig {
	t.Helper()
	programs, err := toolchain.Find(t.Context(), t.Output(), toolchain.OpenTofu, "initdb")
	must(t, err)
	var values map[string]any
	must(t, yaml.Unmarshal([]byte(`settings: {addons: {
		migrate: {job: {image: "${values.image}"}, schema: {required: [image], properties: {image: {type: string}, host: {}}}},
		seed: {job: {image: "seed:1"}, approval: [staging]}}}`), &values))
	s := sandboxtest.Start(t, sandboxtest.Hurried(sandbox.Options{Servers: true, Replicas: 1, Values: values}))

	home, token := t.TempDir(), s.Members[team].Config.BearerToken
	r := &rig{Sandbox: s, tofu: programs[toolchain.OpenTofu], env: []string{
		"HOME=" + home, "PATH=" + filepath.Dir(programs["initdb"]) + ":/usr/bin:/bin", "APPENV_URL=" + s.ServerURL(0), "APPENV_TOKEN=" + token, "TF_CLI_ARGS=-no-color",
	}}
	r.api, err = client.New(s.ServerURL(0), token, nil)
	must(t, err)

	// The documented command, with a home of its own. The other variables keep Go's caches where they are.
	caches, err := toolchain.Output(exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOPATH", "GOENV"))
	must(t, err)
	install, kept := exec.CommandContext(t.Context(), "go", "run", "../../cmd/terraform-provider-appenv", "install"), strings.Split(string(caches), "\n")
	install.Env = append(os.Environ(), "HOME="+home, "GOCACHE="+kept[0], "GOPATH="+kept[1], "GOENV="+kept[2], "XDG_CONFIG_HOME="+t.TempDir()+"/none")
	_, err = toolchain.Output(install)
	must(t, err)
	return r
}

func key(name string) restapi.Key { return restapi.Key{Namespace: team, Name: name} }

func (r *rig) get(t *testing.T, name string) *restapi.Environment {
	t.Helper()
	env, err := r.api.Get(t.Context(), key(name))
	must(t, err)
	return env
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", patience, err)
		}
	}
}

// A workspace is a folder with a configuration and its state.
type workspace struct {
	*rig
	dir  string
	more []string
}

func (r *rig) workspace(t *testing.T, configuration string) workspace {
	t.Helper()
	w := workspace{rig: r, dir: t.TempDir()}
	w.write(t, "main.tf", configuration)
	w.run(t, "init", 0)
	return w
}

func resource(name, arguments string) string {
	return fmt.Sprintf("%sresource \"appenv_environment\" \"it\" {\n name = %q\n team = %q\n%s\n}\n", header, name, team, arguments)
}

func (w workspace) write(t *testing.T, name, content string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(w.dir, name), []byte(content), 0o600))
}

func (w workspace) read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(w.dir, name))
	must(t, err)
	return string(content)
}

func (w workspace) replace(t *testing.T, old, replacement string) {
	t.Helper()
	before := w.read(t, "main.tf")
	if !strings.Contains(before, old) {
		t.Fatalf("there is no %s in:\n%s", old, before)
	}
	w.write(t, "main.tf", strings.Replace(before, old, replacement, 1))
}

func (w workspace) command(ctx context.Context, args string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, w.tofu, strings.Fields(args)...)
	// A group of its own, so that a kill also reaches the provider, as a lost machine's would.
	cmd.Dir, cmd.Env, cmd.SysProcAttr = w.dir, slices.Concat(w.env, w.more), &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// try undoes the wrapping of lines.
func (w workspace) try(ctx context.Context, args string) (output string, status int) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := w.command(ctx, args)
	printed, _ := cmd.CombinedOutput()
	return strings.Join(strings.Fields(string(printed)), " "), cmd.ProcessState.ExitCode()
}

func (w workspace) run(t *testing.T, args string, want int, texts ...string) string {
	t.Helper()
	output, status := w.try(t.Context(), args)
	if status != want {
		t.Fatalf("tofu %s exited with %d, want %d:\n%s", args, status, want, output)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("tofu %s did not say %q:\n%s", args, text, output)
		}
	}
	return output
}

const apply, plan, destroy = "apply -auto-approve", "plan -detailed-exitcode", "destroy -auto-approve"

// stored returns all that is in the workspace's files, with each plan unpacked.
func (w workspace) stored(t *testing.T) string {
	t.Helper()
	var all strings.Builder
	var collect func(files fs.FS)
	collect = func(files fs.FS) {
		must(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || strings.HasPrefix(name, ".terraform/") {
				return err
			}
			content, err := fs.ReadFile(files, name)
			if packed, errZip := zip.NewReader(bytes.NewReader(content), int64(len(content))); errZip == nil {
				collect(packed)
			}
			all.Write(content)
			return err
		}))
	}
	collect(os.DirFS(w.dir))
	return all.String()
}
