//go:build e2e

// Package pipelines_test uses appenv as a pipeline does, with a URL and a token and no kubeconfig,
// and as a GitOps tool does. The clouds are simulated, and the databases are real.
package pipelines_test

import (
	"context"
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sandbox"
	"github.com/acme/function-appenv/test/rigs/sandbox/sandboxtest"
	"github.com/acme/function-appenv/tools/toolchain"
)

const patience = 2 * time.Minute

func TestPipelines(t *testing.T) {
	r := start(t)
	t.Run("GitHub Actions", r.runGitHub)
	t.Run("GitLab", r.runGitLab)
	t.Run("apply", r.apply)
	t.Run("failures can be told apart", r.fail)
	t.Run("every command works through the server", r.useEveryCommand)
	t.Run("GitOps", r.reapply)
}

// A shell runs scripts in one folder.
type shell struct {
	dir string
	env []string
}

type rig struct {
	*sandbox.Sandbox
	// pipeline has the chart's service account, and the others a kubeconfig.
	pipeline, member, admin shell
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, document string) (o object.Object) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(document), &o))
	return o
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

func start(t *testing.T) *rig {
	t.Helper()
	programs, err := toolchain.Find(t.Context(), t.Output(), "kubectl", "initdb")
	must(t, err)
	bin := t.TempDir()
	_, err = toolchain.Output(exec.CommandContext(t.Context(), "go", "build", "-o", bin, "../../cmd/appenv"))
	must(t, err)
	// No GitHub is in reach, so this takes the place of its command.
	must(t, os.WriteFile(filepath.Join(bin, "gh"), []byte("#!/bin/sh\ncp \"$5\" comment.md\n"), 0o700))

	s := sandboxtest.Start(t, sandboxtest.Hurried(sandbox.Options{Servers: true, Replicas: 1, Appenv: filepath.Join(bin, "appenv"), Values: parse(t, `
teams:
  - name: payments
    members: [{kind: Group, name: payments-developers}]
    serviceAccounts: [{name: pipeline, token: true}]
    extraRoles: ["system:aggregate-to-view"]
  - name: search
    members: [{kind: Group, name: search-developers}]
    guardrails: {maxTtl: 2d}`)}))
	plain := shell{t.TempDir(), []string{"HOME=" + t.TempDir(), "PATH=" + strings.Join([]string{bin, filepath.Dir(programs["kubectl"]), filepath.Dir(programs["initdb"]), "/usr/bin:/bin"}, ":")}}
	r := &rig{Sandbox: s, member: plain.with("KUBECONFIG=" + s.Members["payments"].Kubeconfig), admin: plain.with("KUBECONFIG=" + s.Admin.Kubeconfig)}
	token, err := base64.StdEncoding.DecodeString(r.admin.run(t, 0,
		"kubectl wait -n payments secret/pipeline-token --for 'jsonpath={.data.token}' >/dev/null; kubectl get -n payments secret/pipeline-token -o 'jsonpath={.data.token}'"))
	must(t, err)
	r.pipeline = plain.with("APPENV_URL="+s.ServerURL(0), "APPENV_TOKEN="+string(token))
	plain.write(t, "preview.yaml", read(t, examples, "preview.yaml"))
	return r
}

func (s shell) with(env ...string) shell { return shell{s.dir, slices.Concat(s.env, env)} }

func (s shell) write(t *testing.T, name, content string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600))
}

// run ends the test unless the script has that status and prints each text.
func (s shell) run(t *testing.T, status int, script string, texts ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-e", "-c", script)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, s.env, time.Second
	printed, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != status {
		t.Fatalf("%s\nexited with %d, want %d:\n%s", script, got, status, printed)
	}
	for _, text := range texts {
		if !strings.Contains(string(printed), text) {
			t.Errorf("%s\ndid not say %q:\n%s", script, text, printed)
		}
	}
	return string(printed)
}

func (r *rig) get(t *testing.T, name string) object.Object {
	t.Helper()
	return parse(t, r.pipeline.run(t, 0, "appenv get -o json "+name))
}
