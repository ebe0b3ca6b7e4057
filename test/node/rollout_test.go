//go:build node

package node_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cli"
	"github.com/acme/function-appenv/test/rigs/sandbox"
)

// Only here does Crossplane run the canary as pods, which the command must reach through the API server.
func TestARolloutReachesTheCanarysPodsAndRestartsNothing(t *testing.T) {
	ownNode(t)
	values := fields{"function": fields{"replicas": 1}}
	s, err := sandbox.Start(t.Context(), sandbox.Options{Dir: t.TempDir(), Values: values, Node: &sandbox.NodeOptions{}})
	must(t, err)
	t.Cleanup(func() { must(t, s.Stop()) })
	c := connect(t, s.Admin.Kubeconfig)
	env := c.request(nil, nil)
	canary, err := s.Publish(t.Context(), v1alpha1.ChannelCanary, "v2.0.0")
	must(t, err)
	values["canary"] = fields{"package": canary}
	must(t, s.UpgradeChart(t.Context(), values))
	env.await(v1alpha1.PhaseReady)
	running := func() string {
		return env.pods(env.databaseName()) + env.pods(env.cacheName()) + env.secret()["DATABASE_URL"] + env.secret()["REDIS_URL"]
	}
	before := running()

	rollout := func(args, want string) error {
		var out strings.Builder
		if cli.Run(append(strings.Fields("rollout "+args), "--kubeconfig", s.Admin.Kubeconfig), strings.NewReader(""), &out, &out) != 0 || !strings.Contains(out.String(), want) {
			return errors.New(out.String())
		}
		return nil
	}
	c.eventually(func() error { return rollout("plan", "Unchanged (1)") })
	must(t, rollout("start --soak 5s", "1 of 1 on the canary"))
	if name := env.object().CrossplaneField("compositionRef.name"); name != "onprem.appenv-canary.environment" {
		t.Errorf("the environment uses %v", name)
	}
	must(t, rollout("abort", "Aborted"))
	env.await(v1alpha1.PhaseReady)
	if after := running(); after != before {
		t.Errorf("a pod or a password changed:\n%s\nbecame\n%s", before, after)
	}
}
