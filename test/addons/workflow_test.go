//go:build node

package addons_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/test/rigs/sandbox"
)

// set merges add-ons, as JSON, into the environment probe.
func (r *rig) set(t *testing.T, addons string) {
	t.Helper()
	_, err := r.run(t.Context(), r.Members[team], "kubectl", "patch", "appenv/probe", "--type=merge", "--patch", `{"spec":{"parameters":{"addons":`+addons+`}}}`)
	must(t, err)
}

func (r *rig) cached(t *testing.T, key string) string {
	t.Helper()
	url := r.get(t, "v1", "Secret", team, "probe-connection").SecretValue("REDIS_URL")
	for pod := range strings.FieldsSeq(r.kubectl(t, "get", "pods", "--output=name")) {
		if strings.HasPrefix(pod, "pod/probe-") && strings.HasSuffix(pod, "-cache-0") {
			return r.kubectl(t, "exec", pod, "--", "valkey-cli", "--no-auth-warning", "-u", url, "get", key)
		}
	}
	t.Fatal("the cache has no pod")
	return ""
}

func (r *rig) textIn(t *testing.T, configMap string) string {
	t.Helper()
	return r.get(t, "v1", "ConfigMap", team, configMap).Text("data.text")
}

func (r *rig) followTheWorkflow(t *testing.T) {
	t.Helper()
	r.appenv(t, "create probe --services cache --tier prod --wait --timeout 5m")
	for _, step := range []struct {
		name string
		test func(*testing.T)
	}{
		{"each option does what it says", r.useTheOptions},
		{"text stays text", r.passText},
		{"mistakes are refused", r.makeMistakes},
		{"nothing leaves the namespace", r.tryToEscape},
		{"the state outlasts its provider, and removal goes in reverse", r.removeInReverse},
	} {
		if !t.Run(step.name, step.test) {
			t.FailNow()
		}
	}
	r.appenv(t, "update probe --deletion-protection=false --yes --wait --timeout 5m")
	r.appenv(t, "delete probe"+waiting)
}

func (r *rig) useTheOptions(t *testing.T) {
	t.Helper()
	r.set(t, `{
		"flaky": {"values": {"key": "flaky", "failures": 1}},
		"optional": {"values": {"key": "optional", "failures": 9}},
		"required": {"values": {"key": "required", "failures": 1}},
		"elsewhere": {"values": {"key": "elsewhere", "failures": 0}},
		"gated": {"values": {"key": "gated", "failures": 0}, "after": ["elsewhere"]},
		"chart": {"values": {"name": "from-chart", "failures": 2}, "after": ["optional"]},
		"second-chart": {"values": {"name": "from-second-chart"}, "after": ["required"]},
		"module": {"values": {"name": "from-module", "script": "test $APPENV_ATTEMPT = 2"}},
		"slow-module": {"values": {"name": "from-slow-module", "script": "sleep 40"}}}`)
	r.await(t, "probe", map[string]string{"slow-module": "Failed: it did not finish within 20s"})
	all := r.await(t, "probe", map[string]string{
		"flaky": "Ready", "optional": "Failed: it exited with status 1", "required": "Failed", "elsewhere": "Skipped: only for dev", "gated": "Waiting: needs approval",
		"chart": "Ready", "second-chart": "Waiting: required has failed", "module": "Ready", "slow-module": "Ready",
	})
	for key, want := range map[string]string{"flaky": "2", "optional": "1", "required": "1", "elsewhere": "", "gated": ""} {
		if got := r.cached(t, key); got != want {
			t.Errorf("%s ran %q times, want %q", key, got, want)
		}
	}

	// A failure holds up no change to a service.
	r.appenvFails(t, "update probe --cache-nodes 3 --approve "+all["gated"].Approval+waiting)
	if nodes, runs := r.environment(t, "probe").Status.Cache.Nodes, r.cached(t, "gated"); nodes != 3 || runs != "1" {
		t.Errorf("the cache has %d nodes, and the approved add-on ran %q times", nodes, runs)
	}
	r.appenvFails(t, "retry probe --addon required"+waiting)
	r.await(t, "probe", map[string]string{"required": "Ready", "second-chart": "Ready", "optional": "Failed"})
	r.appenv(t, "update probe --remove-addon flaky,optional,required,elsewhere,gated,slow-module --addon-after chart= --addon-after second-chart="+waiting)
}

func (r *rig) passText(t *testing.T) {
	t.Helper()
	const text, plain = `$(id) and ${file("x")}, %{ if x }, $$, 'a' "b" \n`, "Über 9:30, a/b"
	values := func(text string) string {
		encoded, _ := json.Marshal(text)
		return fmt.Sprintf(`{"values": {"text": %s}}`, encoded)
	}
	r.set(t, fmt.Sprintf(`{"echo": %s, "chart": %s, "module": %[1]s, "manifests": {"values": {"name": "from-manifests", "text": %[3]q}}}`,
		values("{{ .Release }} "+text), values(text), strings.ReplaceAll(plain, ",", "")))
	r.appenv(t, "update probe"+waiting)
	for got, want := range map[string]string{
		r.cached(t, "echo"): "{{ .Release }} " + text + "|{{ .Release }} " + text, r.textIn(t, "from-module"): "{{ .Release }} " + text,
		r.textIn(t, "from-chart"): text, r.textIn(t, "from-manifests"): strings.ReplaceAll(plain, ",", ""),
	} {
		if got != want {
			t.Errorf("%q arrived as %q", want, got)
		}
	}

	module := r.addons(t, "probe")["module"]
	secret := r.get(t, "v1", "Secret", team, strings.SplitN(module.Resource, "/", 2)[1]+"-outputs")
	if status := r.appenv(t, "get probe -o json"); strings.Contains(status, "hidden-") || secret.SecretValue("password") != "hidden-from-module" || module.Outputs["id"] == nil {
		t.Errorf("the sensitive output is %q in its Secret, and the status is %s", secret.SecretValue("password"), status)
	}
}

func (r *rig) makeMistakes(t *testing.T) {
	t.Helper()
	record := func() string {
		return r.get(t, "v1", "ConfigMap", team, "probe-addons").Text("metadata.resourceVersion")
	}
	before := record()
	for flags, want := range map[string]string{
		"--addon-after|chart=module|--addon-after|module=chart": "spec.parameters.addons.chart: is in a cycle, chart -> module -> chart",
		"--addon|modul":                                "spec.parameters.addons.modul: the add-on \"modul\" is not allowed",
		"--addon-json|uploads.sizeGiB=500":             "spec.parameters.addons.uploads.values.sizeGiB: 500 is not allowed; use a whole number from 1 to 100",
		"--addon-value|chart.text={{ .Release }}":      "spec.parameters.addons.chart.values.text: \"{{ .Release }}\" has {{",
		`--addon-value|module.text=${file("x")}`:       "spec.parameters.addons.module.values.text: the reference",
		"--addon-value|manifests.text=$(id)":           "spec.parameters.addons.manifests.values.text: \"$(id)\" may not stay text",
		"--addon-value|manifests.text=a\nkind: Secret": "may not stay text",
	} {
		expectText(t, r.appenvFails(t, "update probe --yes", strings.Split(flags, "|")...), want, "probe was left as it is")
	}

	// kubectl has no plan, so there the function refuses.
	r.set(t, `{"chart": {"after": ["chart"], "values": {"text": "changed"}}, "echo": null}`)
	r.kubectl(t, "wait", "appenv/probe", "--for=condition="+v1alpha1.ConditionValid+"=False", "--timeout=1m")
	if r.appenv(t, "rollback probe"+waiting); record() != before || r.textIn(t, "from-chart") == "changed" {
		t.Error("a refused edit changed something")
	}
}

func (r *rig) tryToEscape(t *testing.T) {
	t.Helper()
	r.set(t, `{"escape": {}, "takeover": {}, "second-chart": {"values": {"namespace": "search"}}, "slow-module": {"values": {"name": "escaped", "namespace": "search"}}}`)
	const forbidden = `Failed: "system:serviceaccount:payments:appenv-addons" cannot`
	r.await(t, "probe", map[string]string{"escape": forbidden, "second-chart": forbidden, "slow-module": "Failed", "takeover": "Failed: only appenv may change it"})
	eventually(t, func() error {
		workspace := r.addons(t, "probe")["slow-module"].Resource
		if conditions := r.kubectl(t, "get", workspace, "--output=jsonpath={.status.conditions}"); !strings.Contains(conditions, `appenv-addons\" cannot create resource`) {
			return fmt.Errorf("the module reports %s", conditions)
		}
		return nil
	})
	if made := r.kubectl(t, "get", "configmaps", "--namespace=search", "--output=name"); made != "configmap/kube-root-ca.crt" || r.get(t, "rbac.authorization.k8s.io/v1", "ClusterRole", "", "escaped") != nil {
		t.Errorf("there is a ClusterRole, or the other team has %s", made)
	}

	rights := func(as ...string) string {
		return r.kubectl(t, append([]string{"auth", "can-i", "--list", "--no-headers"}, as...)...)
	}
	members := strings.Join(strings.Fields(rights("--as=member", "--as-group="+team+"-developers")), " ")
	for line := range strings.Lines(rights("--as=system:serviceaccount:payments:appenv-addons")) {
		// Lines without a resource are the URLs that every service account may read.
		if right := strings.Join(strings.Fields(line), " "); !strings.HasPrefix(right, "[") && !strings.Contains(members, right) {
			t.Errorf("an add-on may do what members may not: %s", right)
		}
	}
	r.appenv(t, "update probe --remove-addon escape,takeover,slow-module --addon-json second-chart.namespace=null"+waiting)
}

func (r *rig) removeInReverse(t *testing.T) {
	t.Helper()
	id := r.addons(t, "probe")["module"].Outputs["id"]
	must(t, r.RestartPods(t.Context(), sandbox.TofuStandIn))
	r.appenv(t, "update probe --addon-value module.text=later --addon-value chart.text=${addons.module.outputs.id} --addon-after manifests=chart"+waiting)
	if now := r.addons(t, "probe")["module"].Outputs["id"]; now != id || r.textIn(t, "from-module") != "later" || r.textIn(t, "from-chart") != id {
		t.Errorf("the module's resource went from %v to %v, and the chart has %q", id, now, r.textIn(t, "from-chart"))
	}

	expectText(t, r.appenv(t, "update probe --remove-addon module,chart,manifests,second-chart,echo --yes"), "Removes the add-on module, and erases the data that it holds.")
	all := r.await(t, "probe", map[string]string{"chart": "", "manifests": "", "module": "Removing: it holds data"})
	if r.textIn(t, "from-module") != "later" {
		t.Error("the module's resource went before its removal was approved")
	}
	r.appenv(t, "update probe --approve "+all["module"].Approval+waiting)
	r.journal.expectOrder(t,
		gone("ConfigMap", "from-manifests"), gone("Kustomization", "probe-manifests"), deleted("Release", "probe-chart"), gone("ConfigMap", "from-chart"),
		deleted("Workspace", "probe-module"), gone("ConfigMap", "from-module"), gone("Secret", "tfstate-probe-module"), gone("ConfigMap", "probe-addons"))
}
