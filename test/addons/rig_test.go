//go:build node

// Package addons_test delivers add-ons on the real node, as a team's member. Jobs, Flux, helm
// and tofu are real. provider-helm and provider-opentofu are stand-ins.
package addons_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cli"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/crdtest"
	"github.com/acme/function-appenv/test/rigs/sandbox"
	"github.com/acme/function-appenv/tools/toolchain"
)

const (
	team     = "payments"
	patience = 5 * time.Minute
	waiting  = " --yes --wait --timeout 5m"
)

type fields = map[string]any

type rig struct {
	*sandbox.Sandbox
	admin    client.WithWatch
	programs map[string]string
	values   object.Object
	journal  *journal
}

func TestAddons(t *testing.T) {
	r := start(t)
	t.Run("side by side", func(t *testing.T) {
		t.Run("the example", func(t *testing.T) { t.Parallel(); r.deliverTheExample(t) })
		t.Run("the workflow", func(t *testing.T) { t.Parallel(); r.followTheWorkflow(t) })
	})
	t.Run("under Flux", r.manageWithFlux)
	if !t.Failed() {
		t.Run("at rest", r.leaveItAlone)
		t.Run("the end", r.takeItDown)
	}
}

func start(t *testing.T) *rig {
	t.Helper()
	root, err := toolchain.Root()
	must(t, err)
	node := sandbox.NodeOptions{Backups: true, Addons: true}
	r := &rig{}
	r.values, err = sandbox.ValuesFor(node)
	must(t, err)
	more, err := sandbox.Catalogue("testdata/values.yaml")
	must(t, err)
	maps.Copy(r.values.Child("settings.addons"), more.Child("settings.addons"))
	r.values.Set("settings.addons.migrate.timeout", "60s")
	r.values.Set("settings.addons.web.timeout", "60s")

	// Its logs stay in the checkout, for after a failure.
	r.Sandbox, err = sandbox.Start(t.Context(), sandbox.Options{
		Dir: root + "/.tools/addon-tests", CRDs: os.Getenv(crdtest.FolderVariable), Node: &node, Values: r.values, Progress: t.Output(),
	})
	must(t, err)
	t.Cleanup(func() { must(t, r.Stop()) })
	r.admin, err = client.NewWithWatch(r.Admin.Config, client.Options{})
	must(t, err)
	r.programs, err = toolchain.Find(t.Context(), t.Output(), "kubectl", "helm", "kustomize")
	must(t, err)

	fixtures := root + "/test/addons/testdata/"
	must(t, r.PublishChart(t.Context(), fixtures+"probe-chart"))
	must(t, r.PublishModule(fixtures+"probe-module"))
	for _, name := range []string{"probe-manifests", "escape", "takeover"} {
		must(t, r.PublishManifests(t.Context(), fixtures+name))
	}
	r.journal = keepJournal(t, r.admin)
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(500 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", patience, err)
		}
	}
}

func expectText(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}

// try runs appenv as a member. The words of args are split, and each of more is one argument.
func (r *rig) try(args string, more ...string) (out string, status int) {
	var printed strings.Builder
	all := slices.Concat(strings.Fields(args), more, []string{"--kubeconfig", r.Members[team].Kubeconfig})
	status = cli.Run(all, strings.NewReader(""), &printed, &printed)
	return printed.String(), status
}

func (r *rig) appenv(t *testing.T, args string, more ...string) string {
	t.Helper()
	out, status := r.try(args, more...)
	if status != 0 {
		t.Fatalf("appenv %s:\n%s", args, out)
	}
	return out
}

func (r *rig) appenvFails(t *testing.T, args string, more ...string) string {
	t.Helper()
	out, status := r.try(args, more...)
	if status == 0 || strings.Contains(out, "gave up waiting") {
		t.Fatalf("want appenv %s to fail, got:\n%s", args, out)
	}
	return out
}

func (r *rig) run(ctx context.Context, as sandbox.User, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, r.programs[program], args...)
	cmd.Env = []string{"KUBECONFIG=" + as.Kubeconfig, "HOME=" + os.TempDir()}
	out, err := toolchain.Output(cmd)
	return strings.TrimSpace(string(out)), err
}

// kubectl runs as an administrator, in the team's namespace.
func (r *rig) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	out, err := r.run(t.Context(), r.Admin, "kubectl", append([]string{"--namespace", team}, args...)...)
	must(t, err)
	return out
}

// get returns an object, or nil.
func (r *rig) get(t *testing.T, apiVersion, kind, namespace, name string) object.Object {
	t.Helper()
	o := &unstructured.Unstructured{Object: fields{"apiVersion": apiVersion, "kind": kind}}
	err := r.admin.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, o)
	if must(t, client.IgnoreNotFound(err)); err != nil {
		return nil
	}
	return o.Object
}

func (r *rig) environment(t *testing.T, name string) (env v1alpha1.ApplicationEnvironment) {
	t.Helper()
	encoded, err := json.Marshal(r.get(t, v1alpha1.APIVersion, v1alpha1.Kind, team, name))
	must(t, err)
	must(t, json.Unmarshal(encoded, &env))
	return env
}

func (r *rig) addons(t *testing.T, environment string) map[string]v1alpha1.AddonStatus {
	t.Helper()
	all := map[string]v1alpha1.AddonStatus{}
	for _, a := range r.environment(t, environment).Status.Addons {
		all[a.Name] = a
	}
	return all
}

// await waits until each named add-on's "State: message" has that text. With "", it is gone.
func (r *rig) await(t *testing.T, environment string, want map[string]string) (all map[string]v1alpha1.AddonStatus) {
	t.Helper()
	eventually(t, func() error {
		all = r.addons(t, environment)
		for name, text := range want {
			state, message, _ := strings.Cut(text, ": ")
			if a := all[name]; string(a.State) != state || !strings.Contains(a.Message, message) {
				graph, _ := r.try("get " + environment)
				return fmt.Errorf("want %s to be %q:\n%s", name, text, graph)
			}
		}
		return nil
	})
	return all
}
