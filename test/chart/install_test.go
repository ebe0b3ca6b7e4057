//go:build e2e

package chart

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func TestInstalled(t *testing.T) {
	for _, scope := range []string{"namespaced", "claims"} {
		t.Run(scope, func(t *testing.T) {
			t.Parallel()
			c := start(t, scope)
			c.refusesToInstall(t, "install Crossplane 2 first")
			c.prepare(t)
			c.install(t, "")
			c.establish(t)
			// The API server looks for the kind of a policy's parameters every 30 seconds.
			probe := deletes(c.add(t, c.environment(t)))
			eventually(t, "environments can be deleted", func() bool { return probe(t, c.as(t, member)) == nil })
			c.add(t, with(t, ref("rbac.authorization.k8s.io/v1", "RoleBinding", "payments", "owner"),
				`{roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: owner}]}`))

			run := func(name string, test func(*testing.T, *cluster)) {
				t.Run(name, func(t *testing.T) { test(t, c) })
			}
			run("Function", testFunction)
			run("Members", testMembers)
			run("Environments", testEnvironments)
			if scope == "claims" {
				run("UnsyncedClaims", testUnsyncedClaims)
			}
			run("Parts", testParts)
			run("Passwords", testPasswords)
			run("Definitions", testDefinitions)
			run("Namespaces", testNamespaces)
			run("Override", testOverride)
			run("References", testReferences)
			run("CloudChoice", testCloudChoice)
			run("Compositions", testCompositions)
			// The rest change the release or the cluster.
			run("RivalCompositions", testRivalCompositions)
			run("Server", testServer)
			run("Guardrails", testGuardrails)
			run("Targets", testTargets)
			if scope == "namespaced" {
				run("Addons", testAddons)
			}
			run("Upgrade", testUpgrade)
			run("Uninstall", testUninstall)
			run("GarbageCollector", testGarbageCollector)
		})
	}
}

func (c *cluster) refusesToInstall(t *testing.T, message string) {
	t.Helper()
	if out, err := c.tryInstall(t, ""); err == nil || !strings.Contains(out, message) {
		t.Errorf("want helm to refuse with %q, got %v:\n%s", message, err, out)
	}
}

func (c *cluster) refusesOtherScope(t *testing.T) {
	t.Helper()
	other := *c
	other.scope = map[string]string{"namespaced": "claims", "claims": "namespaced"}[c.scope]
	other.refusesToInstall(t, `scope cannot change from "`+c.scope+`" to "`+other.scope+`"`)
}

func field(t *testing.T, o object, path ...string) any {
	t.Helper()
	value, _, err := unstructured.NestedFieldCopy(o.Object, path...)
	must(t, err)
	return value
}

// testFunction completes the runtime config into a pod, as Crossplane would,
// and has the API server hold it to the restricted Pod Security Standard.
func testFunction(t *testing.T, c *cluster) {
	function := c.get(t, ref("pkg.crossplane.io/v1", "Function", "", "function-appenv"))
	name, _ := field(t, function, "spec", "runtimeConfigRef", "name").(string)
	config := c.get(t, ref("pkg.crossplane.io/v1beta1", "DeploymentRuntimeConfig", "", name))
	if got := field(t, config, "spec", "deploymentTemplate", "spec", "replicas"); got != int64(2) {
		t.Errorf("want 2 replicas, got %v", got)
	}

	restricted := c.add(t, with(t, namespace(newName()), `{metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}`))
	pod := ref("v1", "Pod", restricted.GetName(), "function")
	pod.Object["spec"] = field(t, config, "spec", "deploymentTemplate", "spec", "template", "spec")
	containers, _ := field(t, pod, "spec", "containers").([]any)
	container, _ := containers[0].(map[string]any)
	container["image"] = field(t, function, "spec", "package")
	must(t, unstructured.SetNestedSlice(pod.Object, containers, "spec", "containers"))
	must(t, c.as(t, "").Create(t.Context(), pod, client.DryRunAll, client.FieldValidation("Strict")))

	if got := field(t, pod, "spec", "automountServiceAccountToken"); got != false {
		t.Errorf("want no service account token, got automountServiceAccountToken: %v", got)
	}
	if !c.exists(t, ref("policy/v1", "PodDisruptionBudget", "crossplane-system", "function-appenv")) {
		t.Error("the function has no disruption budget")
	}
}

func testUpgrade(t *testing.T, c *cluster) {
	c.refusesOtherScope(t)

	staging, prod := c.add(t, c.environment(t, onTier("staging"))), c.add(t, c.environment(t, onTier("prod")))
	c.install(t, `
settings: {tiers: {staging: {deletionProtection: true}, prod: {deletionProtection: false}}}
teams: [{name: search, namespace: team-search}]`)
	c.try(t, []attempt{
		{"Settings protect a tier", by(editor), deletes(staging), "its tier, staging"},
		{"And release one", by(editor), deletes(prod), allowed},
		{"A removed team keeps its protected namespace", by(editor), deletes(namespace("payments")), "belongs to team Payments"},
		{"Its members lose their rights", by(member), reads(prod), "cannot get resource"},
	})

	c.install(t, "")
	c.try(t, []attempt{{"A team that returns finds its environments", by(member), reads(prod), allowed}})
}

func testUninstall(t *testing.T, c *cluster) {
	environment, database := c.add(t, c.environment(t, protectedSpec)), c.add(t, c.database(t, protectedLabel))
	identities := func() map[string]any {
		uids := map[string]any{}
		for _, o := range []object{xrd(), namespace("payments"), namespace("team-search"), environment, database} {
			if c.exists(t, o) {
				uids[o.GetName()] = c.get(t, o).GetUID()
			}
		}
		return uids
	}
	before := identities()
	composition := ref("apiextensions.crossplane.io/v1", "Composition", "", "aws.standard.environment")

	if out, err := helm(t, c.kubeconfig, "uninstall", "appenv", "--namespace", "crossplane-system"); err != nil {
		t.Fatalf("cannot uninstall the chart: %v\n%s", err, out)
	}
	c.awaitPolicies(t)
	if diff := cmp.Diff(before, identities()); diff != "" {
		t.Errorf("uninstalling changed what it should keep: -want +got:\n%s", diff)
	}
	if c.exists(t, composition) || c.exists(t, ref("pkg.crossplane.io/v1", "Function", "", "function-appenv")) {
		t.Error("uninstalling left the Composition or the Function")
	}
	c.try(t, []attempt{
		{"Environments stay protected", by(administrator), deletes(environment), "is protected from deletion"},
		{"So do their parts", by(administrator), deletes(database), "is part of the protected environment"},
		{"So does the XRD", by(administrator), deletes(xrd()), "deletes every environment"},
		{"So do team namespaces", by(administrator), deletes(namespace("payments")), "belongs to team"},
		{"The override stays restricted", by(editor), patches(environment, override), "Only an administrator"},
	})
	c.refusesOtherScope(t)

	c.install(t, "")
	if diff := cmp.Diff(before, identities()); diff != "" {
		t.Errorf("installing again did not adopt what was kept: -want +got:\n%s", diff)
	}
	if !c.exists(t, composition) {
		t.Error("installing again made no Composition")
	}
	c.try(t, []attempt{{"Members are back", by(member), reads(environment), allowed}})
}

// testGarbageCollector runs the real controllers, whose requests the other
// tests only imitate.
func testGarbageCollector(t *testing.T, c *cluster) {
	c.runControllers(t, "garbagecollector,namespace")
	admin := c.as(t, administrator)

	// Outside a team's namespace, nothing stops the namespace's own deletion.
	doomed := c.add(t, namespace(newName()))
	inside := func(o object) object {
		if o.GetNamespace() != "" {
			o.SetNamespace(doomed.GetName())
		}
		return c.add(t, o)
	}
	composite := inside(c.composite(t, protectedSpec, override))
	database := inside(ownedBy(c.database(t, protectedLabel), composite))
	password := inside(ownedBy(secret("-db-password-0123abcd"), database))
	subnets := inside(ownedBy(c.managed(t, "rds", "SubnetGroup"), composite))

	must(t, admin.Delete(t.Context(), composite))
	eventually(t, "the unprotected part is collected", func() bool { return !c.exists(t, subnets) })
	must(t, admin.Delete(t.Context(), doomed))
	eventually(t, "the namespace controller is refused", func() bool {
		return strings.Contains(fmt.Sprint(field(t, c.get(t, doomed), "status", "conditions")), "appenv-protect-passwords")
	})
	if !c.exists(t, database) || !c.exists(t, password) {
		t.Fatal("the protected database or its password was deleted")
	}

	must(t, c.as(t, crossplane).Patch(t.Context(), database, mergePatch(t, `{metadata: {labels: {platform.acme.io/protected: null}}}`)))
	eventually(t, "the released database and its password are collected", func() bool {
		return !c.exists(t, database) && !c.exists(t, password)
	})
}

func (c *cluster) runControllers(t *testing.T, names string) {
	t.Helper()
	user, err := c.env.AddUser(envtest.User{Name: controllerManager}, nil)
	must(t, err)
	kubeconfig, err := user.KubeConfig()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), programs["kube-controller-manager"],
		"--kubeconfig", writeFile(t, kubeconfig), "--secure-port=0", "--leader-elect=false",
		"--use-service-account-credentials", "--controllers="+names)
	must(t, cmd.Start())
	// The test's context has killed it by now, so its exit status says nothing.
	t.Cleanup(func() { _ = cmd.Wait() })
}
