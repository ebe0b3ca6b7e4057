//go:build rollout

// Package rollout_test rolls real builds of the function out with the built command, on the
// sandbox. The clouds are simulated.
package rollout_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sandbox"
	"github.com/acme/function-appenv/test/rigs/sandbox/sandboxtest"
	"github.com/acme/function-appenv/tools/toolchain"
)

const (
	team     = "payments"
	patience = 4 * time.Minute
)

type rig struct {
	*sandbox.Sandbox
	scope           kube.Scope
	cluster         *kube.Client
	binary, kubectl string
	values          map[string]any

	mu sync.Mutex
	// moves lists each environment as it went to the canary, and restarts each restart that a status announced.
	moves, restarts []string
}

func start(t *testing.T, options sandbox.Options) *rig {
	t.Helper()
	programs, err := toolchain.Find(t.Context(), t.Output(), "kubectl")
	must(t, err)
	r := &rig{binary: filepath.Join(t.TempDir(), "appenv"), kubectl: programs["kubectl"], values: map[string]any{}}
	_, err = toolchain.Output(exec.CommandContext(t.Context(), "go", "build", "-o", r.binary, "../../cmd/appenv"))
	must(t, err)
	for _, cloud := range []string{"gcp", "azure", "onprem"} {
		object.Object(r.values).Set("clouds."+cloud+".enabled", false)
	}
	options.Values = r.values
	r.Sandbox = sandboxtest.Start(t, sandboxtest.Hurried(options))
	r.cluster, err = kube.Connect(t.Context(), r.Admin.Config)
	must(t, err)
	r.scope = r.cluster.Scope()
	r.follow(t)
	return r
}

// follow sees every version of every environment, so that no move is missed for being brief.
func (r *rig) follow(t *testing.T) {
	t.Helper()
	source, on := r.cluster.EnvironmentSource(), map[string]v1alpha1.Channel{}
	see := func(item any) {
		u, _ := item.(*unstructured.Unstructured)
		env, _ := kube.Decode(u.Object)
		r.mu.Lock()
		defer r.mu.Unlock()
		if env.Channel() == v1alpha1.ChannelCanary && on[env.Name] != v1alpha1.ChannelCanary {
			r.moves = append(r.moves, env.Name)
		}
		if slices.ContainsFunc(env.Status.PendingChanges, func(c v1alpha1.PendingChange) bool {
			return cmp.Or(c.Impact, v1alpha1.ImpactNone) != v1alpha1.ImpactNone
		}) {
			r.restarts = append(r.restarts, env.Name)
		}
		on[env.Name] = env.Channel()
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: &cache.ListWatch{ListWithContextFunc: source.List, WatchFuncWithContext: source.Watch}, ObjectType: source.Example,
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: see, UpdateFunc: func(_, item any) { see(item) }},
	})
	go informer.RunWithContext(t.Context())
}

// seen returns what follow has noted since the last call.
func (r *rig) seen() (moves, restarts []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	moves, restarts, r.moves, r.restarts = r.moves, r.restarts, nil, nil
	return moves, restarts
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func step(t *testing.T, passed bool) {
	t.Helper()
	if !passed {
		t.FailNow()
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(500 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// A command is a program that has been started.
type command struct {
	*exec.Cmd
	output strings.Builder
}

func (r *rig) launch(t *testing.T, as sandbox.User, stdin, program, args string) *command {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	c := &command{Cmd: exec.CommandContext(ctx, program, strings.Fields(args)...)}
	c.Env = []string{"KUBECONFIG=" + as.Kubeconfig, "HOME=" + filepath.Dir(r.binary)}
	c.Stdin, c.Stdout, c.Stderr = strings.NewReader(stdin), &c.output, &c.output
	must(t, c.Start())
	return c
}

func (r *rig) rollout(t *testing.T, args string) *command {
	t.Helper()
	return r.launch(t, r.Admin, "", r.binary, "rollout "+args)
}

// expect waits for the command, and ends the test unless it had that status and said each text.
func (c *command) expect(t *testing.T, status int, texts ...string) string {
	t.Helper()
	_ = c.Wait()
	said := c.output.String()
	if c.ProcessState.ExitCode() != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(said, text) }) {
		t.Fatalf("%v exited with %d, want %d and %q:\n%s", c.Args[1:], c.ProcessState.ExitCode(), status, texts, said)
	}
	if c.Args[1] == "rollout" && !slices.Contains(c.Args, "json") {
		t.Logf("$ appenv %s\n%s", strings.Join(c.Args[1:], " "), said)
	}
	return said
}

func (r *rig) status(t *testing.T) *restapi.Rollout {
	t.Helper()
	var state restapi.RolloutState
	must(t, json.Unmarshal([]byte(r.rollout(t, "status -o json").expect(t, 0)), &state))
	return cmp.Or(state.Rollout, &restapi.Rollout{})
}

func (r *rig) awaitWave(t *testing.T, index int, state restapi.WaveState) {
	t.Helper()
	eventually(t, func() error {
		if now := r.status(t); now.RunBy == "" || len(now.Waves) <= index || now.Waves[index].State != state {
			return fmt.Errorf("wave %d is not %s: %+v", index, state, now)
		}
		return nil
	})
}

// manifest takes the tier from the start of the name.
func (r *rig) manifest(name string) object.Object {
	tier, _, _ := strings.Cut(name, "-")
	return r.scope.Manifest(team, name, "aws", map[string]any{"team": team, "tier": tier, "dbSize": "small", "cacheNodes": 2})
}

// apply acts as a team's GitOps tool does.
func (r *rig) apply(t *testing.T, manifests ...object.Object) *command {
	t.Helper()
	list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": manifests})
	must(t, err)
	return r.launch(t, r.Members[team], string(list), r.kubectl, "apply --server-side --force-conflicts --field-manager=gitops -f -")
}

func (r *rig) environments(t *testing.T) []*kube.Environment {
	t.Helper()
	all, err := r.cluster.List(t.Context(), team, "")
	must(t, err)
	return all
}

// awaitReady waits until each environment is Ready, and is on the canary if and only if its name starts with a prefix.
func (r *rig) awaitReady(t *testing.T, onCanary ...string) {
	t.Helper()
	eventually(t, func() error {
		for _, env := range r.environments(t) {
			want := v1alpha1.ChannelStable
			if slices.ContainsFunc(onCanary, func(prefix string) bool { return strings.HasPrefix(env.Name, prefix) }) {
				want = v1alpha1.ChannelCanary
			}
			if phase, message := env.Summary(); phase != v1alpha1.PhaseReady || env.Channel() != want || !env.RunsOn(want) {
				return fmt.Errorf("%s is %s on %q, want Ready on %s: %s", env.Name, phase, env.Channel(), want, message)
			}
		}
		return nil
	})
}

// build publishes this checkout's function with a fault from testdata, or with "", none.
func (r *rig) build(t *testing.T, channel v1alpha1.Channel, version, fault string) string {
	t.Helper()
	if fault != "" {
		root, err := toolchain.Root()
		must(t, err)
		source, err := os.ReadFile(filepath.Join(root, "fn.go"))
		must(t, err)
		harm, err := os.ReadFile(filepath.Join("testdata", fault+".txt"))
		must(t, err)
		// After the guard, which is to be broken too.
		const last = "\treturn wire.Write(req, result)"
		if !strings.Contains(string(source), last) {
			t.Fatalf("fn.go no longer has %q", last)
		}
		dir := t.TempDir()
		faulty, overlay := filepath.Join(dir, "fn.go"), filepath.Join(dir, "overlay.json")
		must(t, os.WriteFile(faulty, []byte(strings.Replace(string(source), last, string(harm)+last, 1)), 0o600))
		must(t, os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {%q: %q}}`, filepath.Join(root, "fn.go"), faulty), 0o600))
		t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -overlay="+overlay)
	}
	pkg, err := r.Publish(t.Context(), channel, version)
	must(t, err)
	return pkg
}

// set changes one of the chart's values, or with nil removes it.
func (r *rig) set(t *testing.T, path string, value any) error {
	t.Helper()
	values := object.Object(r.values).Clone()
	if values.Set(path, value); value == nil {
		delete(values, path)
	}
	if err := r.UpgradeChart(t.Context(), values); err != nil {
		return err
	}
	r.values = values
	for _, name := range []string{"function-appenv", "function-appenv-canary"} {
		eventually(t, func() error {
			_, err := r.cluster.ReachFunction(t.Context(), "crossplane-system", name)
			if kube.ReasonOf(err) == restapi.ReasonNotFound {
				return nil
			}
			return err
		})
	}
	return nil
}
