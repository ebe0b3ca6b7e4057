//go:build e2e

package recovery_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/acme/function-appenv/test/rigs/sandbox"
	"github.com/acme/function-appenv/tools/toolchain"
)

const recoveryPage = "recover-a-control-plane.md"

// follow runs a how-to's commands under a heading, in dir.
func follow(t *testing.T, file, heading, dir string, as user) {
	t.Helper()
	page, err := os.ReadFile("../../docs/how-to/" + file)
	must(t, err)
	block := regexp.MustCompile("(?s)\n## " + heading + "\n.*?```sh\n(.*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatalf("the page has no commands under %q", heading)
	}
	programs, err := toolchain.Find(t.Context(), t.Output(), "kubectl")
	must(t, err)
	cmd := exec.CommandContext(t.Context(), "timeout", "180", "bash", "-euo", "pipefail", "-c", string(block[1]))
	cmd.Dir, cmd.Env = dir, []string{"KUBECONFIG=" + as.kubeconfig, "NAMESPACE=" + as.namespace, "HOME=" + dir, "PATH=" + filepath.Dir(programs["kubectl"]) + ":" + os.Getenv("PATH")}
	if output, err := cmd.CombinedOutput(); err != nil {
		list, _, _ := as.try("list -o wide")
		t.Fatalf("%s: %v\n%s%s", heading, err, output, list)
	}
}

// loseControlPlane restores one team with its Secrets, and the other without.
func (r *rig) loseControlPlane(t *testing.T) {
	t.Helper()
	r.member.run(t, "delete --yes --wait onprem")
	search := user{r.admin.kubeconfig, "search"}
	environments := map[string]map[string]string{
		team:     {"aws": "after the drop", "azure": "after the drop", "gcp": "after the drop", "again": "first"},
		"search": {"aws": "first", "azure": "first", "gcp": "first"},
	}
	together(t, "a second team", []string{"aws", "azure", "gcp"}, func(t *testing.T, cloud string) {
		t.Helper()
		search.run(t, "create "+cloud+" --wait --provider "+cloud)
		must(t, r.sql(t.Context(), search.secret(t, cloud), firstOrder))
		if cloud != "gcp" {
			search.run(t, "rotate --yes --wait "+cloud)
		}
	})
	backups, before := map[string]string{}, map[[2]string]secret{}
	for namespace, names := range environments {
		backups[namespace] = t.TempDir()
		follow(t, recoveryPage, "Before you need it", backups[namespace], user{r.admin.kubeconfig, namespace})
		for name := range names {
			before[[2]string{namespace, name}] = user{r.admin.kubeconfig, namespace}.secret(t, name)
		}
	}
	must(t, os.Remove(filepath.Join(backups["search"], "secrets.yaml")))
	r.StopCrossplane()
	r.StopAPIServer()
	r.KillServer(0)
	r.KillServer(1)

	next := start(t, sandbox.Options{Clouds: r.Provider})
	together(t, "restoring", []string{team, "search"}, func(t *testing.T, namespace string) {
		t.Helper()
		admin := user{next.admin.kubeconfig, namespace}
		follow(t, recoveryPage, "Restore from a backup", backups[namespace], admin)
		for name, rows := range environments[namespace] {
			now := admin.secret(t, name)
			if next.expectRows(t, now, rows); maps.Equal(now, before[[2]string{namespace, name}]) != (namespace == team) {
				t.Errorf("the Secret of %s went from %v to %v", name, before[[2]string{namespace, name}], now)
			}
			if now["REDIS_URL"] != "" {
				must(t, next.ping(t.Context(), now))
			}
		}
	})
	next.member.run(t, "list --deleted", "onprem")
	next.member.run(t, "rotate azure --revoke --yes --wait")
	next.expectRows(t, next.member.secret(t, "azure"), "after the drop")
}
