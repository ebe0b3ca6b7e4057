package cli_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/acme/function-appenv/internal/object"
)

func TestAddonFlags(t *testing.T) {
	const create = "create shop -n payments --dry-run --scope namespaced -o json "
	got := appenv("", create+`--addon bucket,web --addon-value web.image.tag=1.10 --addon-value web.note=a,b=c --addon-json web.ports=[80] --addon-after web=bucket`)
	var manifest object.Object
	if err := json.Unmarshal([]byte(got.stdout), &manifest); err != nil {
		t.Fatalf("%+v: %v", got, err)
	}
	want := map[string]any{"bucket": map[string]any{}, "web": map[string]any{
		"after": []any{"bucket"}, "values": map[string]any{"image": map[string]any{"tag": "1.10"}, "note": "a,b=c", "ports": []any{80.0}},
	}}
	if diff := cmp.Diff(want, manifest.Get("spec.parameters.addons")); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}

	newFake(t)
	for args, want := range map[string]string{
		create + "--addon-value image=a":                      `--addon-value: "image=a" is not NAME.KEY=VALUE`,
		create + "--addon-value web.image":                    "is not NAME.KEY=VALUE",
		create + "--addon-json web.image=shop":                `--addon-json: "shop" is not JSON; for text, use --addon-value`,
		create + "--addon-after web":                          "is not NAME=OTHER",
		create + "--addon Web":                                `"Web" is not allowed as a name`,
		"update shop --addon web --remove-addon web":          "both set and removed",
		"update shop --remove-addon web":                      `shop has no add-on "web"`,
		"retry shop":                                          "shop has no failed add-on to run again",
		"export shop --format helm":                           "needs both --format and -o",
		"export missing.yaml --format helm -o " + t.TempDir(): "missing.yaml",
	} {
		if got := appenv("", args); got.status != 1 || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: want a failure with %q, got %+v", args, want, got)
		}
	}
}

func TestGraph(t *testing.T) {
	inExamples(t)
	xr := contentOf(t, "addons/environment.yaml")
	const stages = `STAGE   ADD-ON       AFTER
1       dashboards   database
1       migrate      database
1       uploads      database
2       web          migrate, uploads
`
	const mermaid = `flowchart LR
  database[(database)]
  addon_dashboards["dashboards"]
  database --> addon_dashboards
  addon_migrate["migrate"]
  database --> addon_migrate
  addon_uploads["uploads"]
  database --> addon_uploads
  addon_web["web"]
  addon_migrate & addon_uploads --> addon_web
`
	for _, tc := range []struct {
		reason, stdin, args string
		want                outcome
	}{
		{"A reference is an edge, as after is", "", "graph addons/environment.yaml", outcome{stdout: stages}},
		{"Mermaid has the same edges", "", "graph addons/environment.yaml -o mermaid", outcome{stdout: mermaid}},
		{"An add-on needs nothing after its colon", strings.ReplaceAll(xr, " {}", ""), "graph -", outcome{stdout: stages}},
		{"Most environments have none", "", "graph xr.yaml", outcome{stdout: "shop has no add-ons.\n"}},
		{"A cycle is placed in its file", strings.Replace(xr, "uploads: {}", "uploads: {after: [web]}", 1), "graph -", outcome{
			status: 1, stderr: "<stdin>:14:7: spec.parameters.addons.uploads: is in a cycle, uploads -> web -> uploads; remove one of these dependencies\n",
		}},
		{"Two environments have two graphs", joined(xr, strings.Replace(xr, "name: shop", "name: other", 1)), "graph -", outcome{
			status: 1, stderr: "<stdin>: holds 2 environments, and graph takes one\n",
		}},
	} {
		if diff := cmp.Diff(tc.want, appenv(tc.stdin, tc.args), cmp.AllowUnexported(outcome{})); diff != "" {
			t.Errorf("%s: -want +got:\n%s", tc.reason, diff)
		}
	}
}

func TestExportReplacesNoFileUnasked(t *testing.T) {
	xr, dir := inExamples(t), t.TempDir()
	export := "export - --format kustomize -o " + dir
	base := filepath.Join(dir, "base", "environment.yaml")
	if got := appenv(xr, export); got.status != 0 || !strings.Contains(got.stdout, base) {
		t.Fatalf("got %+v", got)
	}
	other := strings.Replace(xr, "name: shop", "name: other", 1)
	if got := appenv(other, export); got.status != 1 || !strings.Contains(got.stderr, "--force") || !strings.Contains(contentOf(t, base), "name: shop") {
		t.Errorf("a second export gave %+v", got)
	}
	if got := appenv(other, export+" --force"); got.status != 0 || !strings.Contains(contentOf(t, base), "name: other") {
		t.Errorf("a forced one gave %+v", got)
	}
}
