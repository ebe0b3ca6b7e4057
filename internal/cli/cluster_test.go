package cli_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/internal/object"
)

func TestEachObstacleGetsOneLineThatSaysWhatToDo(t *testing.T) {
	xr := "../../example/claims/claim.yaml"
	for _, tc := range []struct {
		reason  string
		arrange func(*testing.T, *fake)
		want    string
	}{
		{"an unreachable cluster", func(_ *testing.T, f *fake) { f.server.Close() }, "connection refused; check your network"},
		{"no XRD", func(_ *testing.T, f *fake) { delete(f.objects, api) }, "has no XRD for applicationenvironments.platform.acme.io; choose another cluster"},
		{"no kubeconfig", func(t *testing.T, _ *fake) { t.Helper(); useKubeconfig(t, "") }, "no cluster is configured; set KUBECONFIG"},
		{"a broken kubeconfig", func(t *testing.T, _ *fake) { t.Helper(); useKubeconfig(t, "clusters: 3") }, "cannot use the kubeconfig"},
		{"an expired token", func(_ *testing.T, f *fake) {
			f.objects[api] = metav1.Status{Status: "Failure", Code: 401, Reason: "Unauthorized"}
		}, "does not accept these credentials; sign in again"},
		{"something other than Kubernetes", func(_ *testing.T, f *fake) { f.objects[api] = "hello" }, "does not answer as a Kubernetes API server does"},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			tc.arrange(t, newFake(t))
			for _, args := range []string{"create shop", "list", "get shop", "update shop --ttl 9d", "delete shop", "connection shop", "history shop", "rollback shop", "plan " + xr} {
				expectLine(t, args, tc.want)
			}
		})
	}
}

func expectLine(t *testing.T, args, want string) {
	t.Helper()
	if got := appenv("", args); got.status != 1 || got.stdout != "" || strings.Count(got.stderr, "\n") != 1 || !strings.Contains(got.stderr, want) {
		t.Errorf("%s\ngot  %+v\nwant one line with %s", args, got, want)
	}
}

func TestMistakesChangeNothing(t *testing.T) {
	f := newFake(t)
	for args, want := range map[string]string{
		"get blog":                                `there is no environment "blog" in namespace "payments"; see ` + "`appenv list`",
		"get shop --context side":                 `user "ada" may not get things at the cluster scope; choose your team's namespace with -n`,
		"get shop --context absent":               "check --kubeconfig and --context",
		"get ../secrets":                          "cannot be an environment's name",
		"get shop -n ../x":                        "--namespace:",
		"get":                                     "takes one environment's name, not 0",
		"create a --db-size Large":                `--db-size: "Large" is not allowed; use small, medium or large`,
		"create a --cache-nodes 0":                "--cache-nodes: ",
		"create a --restore-snapshot b":           "--restore-from: ",
		"create a --ttl 3d --deletion-protection": "--ttl: ",
		"create a --provider moon":                "use aws, azure, gcp or onprem",
		"create a --dry-run --wait":               "nothing to --wait for",
		"create a --timeout 1m":                   "only for --wait",
		"create a --scope claims":                 "only for --dry-run",
		"update shop":                             "name something to change",
		"update shop --ttl soon":                  "--ttl: ",
		"update shop --unset team":                `--unset: "team" is not allowed`,
		"update shop --unset ttl --ttl 9d":        "both set and unset",
		"update shop --deletion-protection false": "not 2",
		"update shop --approve 0000":              `waits for the approval "0000"`,
		"rollback shop --to 2":                    "no revision 2; use 1 or 3",
		"rollback shop --to 0":                    "revisions start at 1",
		"connection shop":                         "has no connection values; it is Ready",
		"plan ../../example/claims/claim.yaml":    "with claims a plan reads cluster-wide resources",
		"plan ../../example/xr.yaml -n search":    `xr.yaml:5:3: metadata.namespace: "payments" is not the "search"`,
		"plan --all":                              "--all needs --composition",
		"plan x --all --composition y":            "takes no XR",
		"plan x --secrets y":                      "only for --observed",
		"plan x --observed=":                      "--observed is empty",
		"plan x --observed y --context work":      "from files alone",
	} {
		expectLine(t, args, want)
	}
	if len(f.writes) > 0 {
		t.Errorf("wrote %q", f.writes)
	}
}

func TestDisruptionIsConfirmedFirst(t *testing.T) {
	const resize, resized = "update shop --db-size large", `PATCH {"dbSize":"large"}`
	for _, tc := range []struct {
		reason, args, answer string
		noTerminal           bool
		meanwhile            map[string]any
		status               int
		shown, written       string
	}{
		{reason: "yes goes ahead", args: resize, answer: "Y\n", shown: `dbSize: "medium" -> "large"`, written: resized},
		{reason: "the default is no", args: resize, answer: "\n", status: 1, shown: "not confirmed"},
		{reason: "the end of input is no", args: resize, answer: "y", status: 1, shown: "not confirmed"},
		{reason: "a pipe cannot answer", args: resize, answer: "y\n", noTerminal: true, status: 1, shown: "pass --yes"},
		{reason: "--yes needs no terminal", args: resize + " --yes", noTerminal: true, written: resized},
		{reason: "a dry run writes nothing", args: resize + " --yes --dry-run", shown: "may restart"},
		{reason: "a harmless edit is not asked about", args: "update shop --unset ttl", noTerminal: true, written: `PATCH {"ttl":null}`},
		{reason: "no change is no write", args: "update shop --db-size medium", shown: "already has"},
		{reason: "a new status is no conflict", args: resize, answer: "y\n", meanwhile: map[string]any{"status.message": "new"}, written: resized},
		{reason: "another edit is", args: resize, answer: "y\n", meanwhile: map[string]any{"spec.parameters.tier": "prod"}, status: 1, shown: "This is the plan now"},
		{reason: "a deletion that would now leave less is asked about again", args: "delete shop", answer: "shop\n",
			meanwhile: map[string]any{"status.database.finalSnapshot": ""}, status: 1, shown: "Leaves no final snapshot"},
		{reason: "and goes ahead if it is confirmed again", args: "delete shop", answer: "shop\nshop\n",
			meanwhile: map[string]any{"status.database.finalSnapshot": ""}, shown: "Leaves no final snapshot", written: "DELETE"},
		{reason: "rollback keeps the ttl", args: "rollback shop", answer: "y\n", shown: "restores parameters, not data", written: `PATCH {"dbSize":"small"}`},
		{reason: "deletion takes the name", args: "delete shop", answer: "shop\n", shown: "shop-db-final-0a1b2c3d", written: "DELETE"},
		{reason: "and not just yes", args: "delete shop", answer: "y\n", status: 1, shown: "not confirmed"},
		{reason: "a namesake is not deleted", args: "delete shop", answer: "shop\n", meanwhile: map[string]any{"metadata.uid": "second"}, status: 1, shown: "created again"},
		{reason: "the old Ready is not the result", args: resize + " --yes --wait --timeout 300ms", status: 1, shown: "not yet reported", written: resized},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			f := newFake(t)
			var got outcome
			if tc.noTerminal {
				got = appenv(tc.answer, tc.args)
			} else {
				got = onTerminal(tc.answer, tc.args, func() {
					for path, value := range tc.meanwhile {
						f.edit(path, value)
					}
				})
			}
			f.server.Close()
			if written := strings.Join(f.writes, "; "); got.status != tc.status || !strings.Contains(got.stdout+got.stderr, tc.shown) || written != tc.written {
				t.Errorf("got %+v and wrote %q\nwant status %d, %q and %q", got, written, tc.status, tc.shown, tc.written)
			}
		})
	}
}

func TestADryRunPrintsACleanManifest(t *testing.T) {
	f := newFake(t)
	const args = "create blog --provider aws --cache-nodes 2 --db-version 17 --deletion-protection=false --dry-run -o yaml"
	const claim = `apiVersion: platform.acme.io/v1alpha1
kind: AppEnv
metadata:
  name: blog
  namespace: payments
spec:
  compositionSelector:
    matchLabels:
      provider: aws
  parameters:
    cacheNodes: 2
    dbVersion: "17"
    deletionProtection: false
    team: payments
`
	expect := func(reason, args string) {
		if diff := cmp.Diff(outcome{stdout: claim}, appenv("", args), cmp.AllowUnexported(outcome{})); diff != "" || len(f.writes) > 0 {
			t.Errorf("%s: wrote %q (-want +got):\n%s", reason, f.writes, diff)
		}
	}
	expect("the cluster gives the scope", args)
	f.server.Close()
	got := appenv("", args)
	if rendered := appenv(got.stdout, "render -"); !strings.Contains(got.stderr, "assuming --scope namespaced") || !strings.Contains(got.stdout, "  crossplane:\n") || rendered.status != 0 {
		t.Errorf("with no cluster: got %+v, which renders as %+v", got, rendered)
	}
	useKubeconfig(t, "")
	expect("the flags are enough", args+" --scope claims -n payments")
}

func TestOutput(t *testing.T) {
	newFake(t)
	for args, want := range map[string]string{
		"list -o name": "shop\n",
		"history shop": `REVISION   SHA-256        CHANGES
1          0123456789ab   cacheNodes: 1, cacheSize: small, dbSize: small, team: payments, tier: dev, ttl: 3d
3          fedcba987654   dbSize: "small" -> "medium", ttl: "3d" -> "7d" (since revision 1)
`,
		"__complete delete s":            "shop\n:4\n",
		"__complete list --context s":    "side\n:4\n",
		"__complete list -n p":           "payments\n:4\n",
		"__complete create a --tier=":    "dev\nstaging\nprod\n:4\n",
		"__complete plan -o=":            "text\njson\nmarkdown\n:4\n",
		"__complete rollback shop --to=": "1\n3\n:4\n",
	} {
		if diff := cmp.Diff(want, appenv("", args).stdout); diff != "" {
			t.Errorf("%s (-want +got):\n%s", args, diff)
		}
	}

	var list object.Object
	got := appenv("", "list -o json")
	if err := json.Unmarshal([]byte(got.stdout), &list); err != nil || len(list.List("items")) != 1 || strings.Contains(got.stdout, "managedFields") {
		t.Errorf("got %+v: %v", got, err)
	}
}

func TestThePhaseShownAccountsForARefusal(t *testing.T) {
	newFake(t).edit("status.conditions", []any{map[string]any{"type": "Valid", "status": "False", "message": "Not offered."}})
	for _, args := range []string{"list -o wide", "get shop"} {
		if got := appenv("", args).stdout; !strings.Contains(got, "Degraded") || !strings.Contains(got, "Not offered.") {
			t.Errorf("%s: got %s", args, got)
		}
	}
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	const hostile = "a\x1b[2J\u009b2J\r\u202e\x7f\nforged"
	f := newFake(t)
	for _, path := range []string{"status.message", "status.database.finalSnapshot", "status.database.class"} {
		f.edit(path, hostile)
	}
	f.edit("status.resources", []any{map[string]any{"key": hostile, "kind": hostile, "state": hostile, "message": hostile}})
	f.objects[claimsPath+"/bad"] = metav1.Status{Status: "Failure", Code: 500, Message: hostile}

	for _, args := range []string{"list -o wide", "list -o json", "get shop", "get shop -o yaml", "get bad", "connection shop", "update shop --wait", "delete shop --dry-run"} {
		got := appenv("", args)
		shown := got.stdout + got.stderr
		if !strings.Contains(shown, "forged") || strings.ContainsAny(shown, "\x1b\u009b\r\u202e\x7f") || strings.Contains(shown, "\nforged") {
			t.Errorf("%s: showed %q", args, shown)
		}
	}
	var shop object.Object
	if err := json.Unmarshal([]byte(appenv("", "get shop -o json").stdout), &shop); err != nil || shop.Text("status.message") != hostile {
		t.Errorf("JSON should keep the text: got %q, %v", shop.Text("status.message"), err)
	}
}
