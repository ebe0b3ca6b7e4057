//go:build e2e

package chart

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestACanaryLeavesStableAsItWas(t *testing.T) {
	chart := root + "/deploy/chart"
	plain := render(t, chart, "")
	staged := render(t, chart, `canary: {package: "registry.example.com/canary:v2.0.0", settings: {tiers: {dev: {applyImmediately: false}}}}`)
	for _, name := range []string{"Composition/aws.standard.environment", "Function/function-appenv", "DeploymentRuntimeConfig/function-appenv", "CompositeResourceDefinition/" + xrdName} {
		if diff := cmp.Diff(plain[name], staged[name]); diff != "" || plain[name] == nil {
			t.Errorf("%s changed, or is missing:\n%s", name, diff)
		}
	}
	if got := field(t, staged["Function/function-appenv-canary"], "spec", "package"); got != "registry.example.com/canary:v2.0.0" {
		t.Errorf("the canary runs %v", got)
	}

	canary := staged["Composition/aws.appenv-canary.environment"]
	for label := range plain["Composition/aws.standard.environment"].GetLabels() {
		if _, shared := canary.GetLabels()[label]; shared {
			t.Errorf("a selector on %s would match both channels", label)
		}
	}
	want := inputOf(t, render(t, chart, "settings: {tiers: {dev: {applyImmediately: false}}}"), "aws")
	step := map[string]any{"step": "appenv", "functionRef": map[string]any{"name": "function-appenv-canary"}, "input": want}
	if diff := cmp.Diff([]any{step}, field(t, canary, "spec", "pipeline")); diff != "" {
		t.Errorf("the canary is not what stable would be with its settings:\n%s", diff)
	}
	if render(t, chart, "canary: {settings: {tags: {a: b}}}")["Function/function-appenv-canary"] != nil {
		t.Error("new settings alone got a Function")
	}
}

func TestABadCanaryIsRefused(t *testing.T) {
	for values, want := range map[string]string{
		`{function: {package: "example.com:5000/f:v1"}, canary: {package: "example.com:5000/f:v2@sha256:ab"}}`: "such as example.com:5000/f-canary",
		`canary: {settings: {tiers: {qa: {backupDays: 1}}}}`:                                                   `canary.settings.tiers has "qa", which stable lacks`,
		`canary: {settings: {addons: {seed: {job: {image: seed}}}}}`:                                           `canary.settings.addons has "seed"`,
		`canary: {settings: {tiers: {staging: {deletionProtection: true}}}}`:                                   "for every environment at once",
		`canary: {settings: {dbParameters: {fsync: "off"}}}`:                                                   `has "fsync"`,
		`canary: {settings: {tag: {a: b}}}`:                                                                    "tag",
	} {
		if out, err := offline(t, "template", root+"/deploy/chart", values); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s: want a refusal with %q, got %v: %.300s", values, want, err, out)
		}
	}
}
