//go:build node

package node_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/test/rigs/sandbox"
	"github.com/acme/function-appenv/tools/toolchain"
)

// ownNode skips a test that needs to start a node where the suite is given a cluster.
func ownNode(t *testing.T) (root string) {
	t.Helper()
	if long(t); usersKubeconfig != "" {
		t.Skip("it needs a node of its own")
	}
	root, err := toolchain.Root()
	must(t, err)
	return root
}

// pods tells each of the environment's pods, and each start of its container, apart.
func (e *environment) pods(name string) string {
	e.t.Helper()
	all := e.kubectl("get", "pods", `--output=jsonpath={range .items[*]}{.metadata.name} {.metadata.uid} {.status.containerStatuses[0].restartCount}{"\n"}{end}`)
	var own []string
	for line := range strings.Lines(all) {
		if strings.HasPrefix(line, name) {
			own = append(own, strings.TrimSpace(line))
		}
	}
	return strings.Join(own, "\n")
}

func TestAnUpgradeFromTheReleaseRestartsOnlyWhatTheTierAllows(t *testing.T) {
	ownNode(t)
	source := t.TempDir()
	must(t, toolchain.ExportRelease(t.Context(), source))
	s, err := sandbox.Start(t.Context(), sandbox.Options{Dir: t.TempDir(), Source: source, Node: &sandbox.NodeOptions{}})
	must(t, err)
	t.Cleanup(func() { must(t, s.Stop()) })

	c := connect(t, s.Admin.Kubeconfig)
	envs := []*environment{c.request(nil, nil), c.request(fields{"tier": "prod"}, nil)}
	for _, e := range envs {
		e.await(v1alpha1.PhaseReady)
	}
	dev, prod := envs[0].startApplication(), envs[1].startApplication()
	kept := func() string {
		secrets := ""
		for _, e := range envs {
			secrets += fmt.Sprint(e.get("v1", "Secret", e.status().ConnectionSecret).SecretData()["DATABASE_URL"], e.get("v1", "Secret", e.status().ConnectionSecret).SecretData()["REDIS_URL"])
		}
		return strings.Join([]string{dev.pods(dev.databaseName()), prod.pods(prod.databaseName()), secrets}, "\n")
	}
	before, devCache, prodCache := kept(), dev.pod(dev.cacheName()+"-0"), prod.pods(prod.cacheName())

	dev.through("upgrade of appenv, dev", restartLimit, func() {
		must(t, s.UpgradeOnNode(t.Context()))
		dev.awaitNewPod(devCache)
	})
	prod.await(v1alpha1.PhaseUpdating, "cache configuration", v1alpha1.AnnotationApproveChanges)
	r := prod.record()
	out := outage(r.rows, r.rows[0].at) + outage(r.counts, r.rows[0].at)
	t.Logf("upgrade of appenv, prod: out for %.1f s", out.Seconds())
	if now := prod.pods(prod.cacheName()); now != prodCache || out > noOutage {
		t.Errorf("without approval, prod was out for %s and its cache went from\n%s\nto\n%s", out, prodCache, now)
	}
	prod.through("approved restart of prod's cache", restartLimit, prod.approve)
	// The release named no user in the cache's URL.
	if after := kept(); after != strings.ReplaceAll(before, "redis://:", "redis://default:") {
		t.Errorf("a database was restarted, or a connection changed:\n%s\nbecame\n%s", before, after)
	}
	prod.through("killed primary, made by the release", restartLimit, prod.killPrimary)
}
