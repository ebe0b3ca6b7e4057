//go:build e2e

package chart

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	jobEntry       = `migrate: {job: {image: a}}`
	helmEntry      = `web: {helm: {chart: {repository: "oci://a", name: b, version: 1.0.0}}}`
	kustomizeEntry = `dashboards: {kustomize: {source: {kind: GitRepository, name: a}}}`
	terraformEntry = `bucket: {terraform: {module: a}}`
	addonAccount   = "system:serviceaccount:payments:appenv-addons"
)

func catalogue(entries ...string) string {
	return "settings: {addons: {" + strings.Join(entries, ", ") + "}}\n"
}

func TestEachKindOfAddonBringsOnlyItsRights(t *testing.T) {
	const deploying = "membersMayDeploy: true\naddons: {clusterCA: pem}\n"
	before := render(t, chartDir(), `addons: null`)
	always := []string{"ClusterRole/appenv-addons-reader", "ClusterRole/appenv-compose-addons", "RoleBinding/appenv-addons-reader", "ServiceAccount/appenv-addons"}
	deployer := []string{
		"ClusterRole/appenv-deployer", "RoleBinding/appenv-deployer", "ValidatingAdmissionPolicy/appenv-restrict-deployers",
		"ValidatingAdmissionPolicyBinding/appenv-restrict-deployers-data-of", "ValidatingAdmissionPolicyBinding/appenv-restrict-deployers-provider",
	}
	provider := []string{
		"ClusterProviderConfig/appenv-payments", "ClusterProviderConfig/appenv-team-search", "Role/appenv-act-as-addons", "RoleBinding/appenv-act-as-addons",
		"Secret/appenv-addons-payments", "Secret/appenv-addons-team-search",
	}
	for _, tc := range []struct {
		reason, values string
		want           []string
	}{
		{"Without a catalogue, permission alone adds nothing", deploying, nil},
		{"A job needs only an account", deploying + catalogue(jobEntry), always},
		{"Flux impersonates by itself", deploying + catalogue(kustomizeEntry), slices.Concat(always, deployer)},
		{"A chart needs a configuration too", deploying + catalogue(helmEntry), slices.Concat(always, deployer, provider)},
		{"A module need not deploy", "addons: {clusterCA: pem}\n" + catalogue(terraformEntry), slices.Concat(always, provider)},
		{"A kind can be kept by hand", "addons: {keep: [job]}", always},
	} {
		added := render(t, chartDir(), tc.values)
		maps.DeleteFunc(added, func(name string, o object) bool {
			return strings.HasPrefix(name, "Composition/") || cmp.Equal(before[name], o)
		})
		if diff := cmp.Diff(slices.Sorted(slices.Values(tc.want)), slices.Sorted(maps.Keys(added))); diff != "" {
			t.Errorf("%s: new or changed objects: -want +got:\n%s", tc.reason, diff)
		}
	}
}

func TestBadCataloguesAreRefusedByName(t *testing.T) {
	for values, want := range map[string]string{
		catalogue(`a: {}`): "settings.addons.a needs exactly one of",
		catalogue(`a: {job: {image: a}, terraform: {module: b}}`): "settings.addons.a needs exactly one of",
		catalogue(`a: {job: {image: a}, approval: [production]}`): `settings.addons.a.approval has "production", which is not a tier`,
		catalogue(`a: {job: {image: a}, holdsData: true}`):        "settings.addons.a.holdsData does not apply",
		catalogue(`a: {job: {image: a}, onFailure: retry}`):       "onFailure",
		catalogue(`a: {job: {image: a}, timeOut: 5m}`):            "timeOut",
		catalogue(`Big_One: {job: {image: a}}`):                   "Big_One",
		catalogue(helmEntry):                                      "set membersMayDeploy to true",
		catalogue(terraformEntry):                                 "addons.clusterCA is required",
		catalogue(jobEntry) + "scope: claims":                     "not offered with scope",
		catalogue(jobEntry) + "guardrails: {addons: [web]}":       `guardrails.addons has "web", which is not an add-on`,
		"settings: {targets: {eu: {addons: {" + jobEntry + "}}}}": "addons",
	} {
		if out, err := offline(t, "template", chartDir(), values); err == nil || !strings.Contains(out, want) {
			t.Errorf("with %s, want a refusal with %q, got %v:\n%.600s", values, want, err, out)
		}
	}
}

func testAddons(t *testing.T, c *cluster) {
	if out, err := c.tryInstall(t, "membersMayDeploy: true\n"+catalogue(kustomizeEntry)); err == nil || !strings.Contains(out, "kustomize add-ons need Flux") {
		t.Errorf("without Flux, got %v:\n%s", err, out)
	}
	has := func(names string) string { return parameters(`addons: {` + names + `}`) }
	earlier := c.add(t, c.environment(t, has(`seed: {}`)))
	if got := field(t, c.add(t, c.environment(t, has(`migrate: null`))), "spec", "parameters", "addons"); !cmp.Equal(got, map[string]any{"migrate": map[string]any{}}) {
		t.Errorf("an add-on with nothing after its colon became %v", got)
	}

	c.install(t, catalogue(jobEntry, `seed: {job: {image: a}}`)+"guardrails: {addons: [migrate]}")
	unlisted := creates(c.environment(t, has(`migrate: {}, seed: {}`)))
	eventually(t, "the guardrail holds", func() bool { return unlisted(t, c.as(t, member)) != nil })
	c.try(t, []attempt{
		{"A team keeps to its list", by(member), unlisted, `spec.parameters.addons has "seed", but team Payments may only use migrate.`},
		{"What is on it passes", by(member), creates(c.environment(t, has(`migrate: {values: {a: 1}}`))), allowed},
		{"So does an environment with none", by(member), creates(c.environment(t)), allowed},
		{"Tightening it strands nobody", by(member), patches(earlier, has(`seed: {values: {a: 1}}`)), allowed},
		{"A job's account can do nothing", by(addonAccount), creates(secret("")), "cannot create resource"},
	})

	record := c.add(t, with(t, ref("v1", "ConfigMap", "payments", "shop-addons"),
		`{metadata: {annotations: {crossplane.io/composition-resource-name: addons-record}}, data: {migrate: '{"kind":"job"}'}}`))
	account := ref("v1", "ServiceAccount", "payments", "appenv-addons")
	if c.install(t, ""); !c.exists(t, account) {
		t.Error("an environment still has a job, and its account went with the catalogue")
	}
	must(t, c.as(t, "").Delete(t.Context(), record))
	if c.install(t, ""); c.exists(t, account) {
		t.Error("nothing needs the account, and it is still there")
	}
}
