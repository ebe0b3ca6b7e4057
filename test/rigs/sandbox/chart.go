package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource/unstructured/composed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/tools/toolchain"
)

const release = "appenv"

var teams = []string{"payments", "search"}

func teamGroup(team string) string { return team + "-developers" }

func sampleTeams() []any {
	var values []any
	for _, team := range teams {
		values = append(values, map[string]any{"name": team, "members": []any{map[string]any{"kind": "Group", "name": teamGroup(team)}}})
	}
	return values
}

func (s *Sandbox) sampleValues() map[string]any {
	if s.machine != nil {
		return s.nodeValues()
	}
	const azure = "/subscriptions/00000000-0000-4000-8000-000000000000/resourceGroups/network/providers/Microsoft.Network/"
	unlessClaims := map[string]any{"enabled": s.options.Scope != ScopeClaims}
	server := map[string]any{}
	if len(s.replicas) > 0 {
		// No pods run, so nothing pulls this. It brings the account, its rights and the key.
		server["image"] = address(s.ports.registry) + "/acme/appenv:" + packageVersion
	}
	return map[string]any{
		"server":        server,
		"scope":         s.options.Scope,
		"function":      map[string]any{"package": s.packageTag()},
		"teams":         sampleTeams(),
		"clouds":        map[string]any{"gcp": unlessClaims, "azure": unlessClaims, "onprem": unlessClaims},
		"cloudNativePG": map[string]any{"namespace": systemNamespace, "serviceAccount": operatorAccount},
		"settings": map[string]any{
			"aws": map[string]any{"network": map[string]any{
				"vpcId":        "vpc-0123456789abcdef0",
				"subnetIds":    []string{"subnet-0123456789abcdef0", "subnet-0123456789abcdef1"},
				"allowedCidrs": []string{"10.0.0.0/16"},
			}},
			"gcp": map[string]any{"network": "projects/acme/global/networks/main"},
			"azure": map[string]any{"network": map[string]any{
				"dbSubnetId":     azure + "virtualNetworks/apps/subnets/databases",
				"dbDnsZoneId":    azure + "privateDnsZones/apps.postgres.database.azure.com",
				"cacheSubnetId":  azure + "virtualNetworks/apps/subnets/caches",
				"cacheDnsZoneId": azure + "privateDnsZones/privatelink.redis.azure.net",
			}},
			"onprem": map[string]any{"backup": map[string]any{"method": "volumeSnapshot"}},
			"prices": samplePrices(),
		},
	}
}

func (s *Sandbox) installChart(ctx context.Context) error {
	if err := s.firstInstall(ctx); err != nil {
		return err
	}
	if err := s.startControllers(lateControllers...); err != nil {
		return err
	}
	return s.await(ctx, ControllerManager, s.policiesChecked)
}

const definition = "applicationenvironments.platform.acme.io"

// firstInstall applies the chart's XRD ahead of the rest. A policy that names a kind before
// that exists refuses deletions until the API server looks again, up to 30 seconds later.
func (s *Sandbox) firstInstall(ctx context.Context) error {
	chart, err := s.chartWith(s.options.Values)
	if err != nil {
		return err
	}
	manifest, err := s.helm(ctx, slices.Concat([]string{"template", "--show-only=templates/xrd.yaml", "--dry-run=server"}, chart)...)
	xrd := &unstructured.Unstructured{}
	if err := cmp.Or(err, yaml.Unmarshal(manifest, &xrd.Object)); err != nil {
		return err
	}
	object.Object(xrd.Object).SetAnnotation("meta.helm.sh/release-name", release)
	object.Object(xrd.Object).SetAnnotation("meta.helm.sh/release-namespace", systemNamespace)
	if err := s.kube.Apply(ctx, client.ApplyConfigurationFromUnstructured(xrd), client.FieldOwner("helm")); err != nil {
		return err
	}
	if err := s.await(ctx, Crossplane, s.allReport("apiextensions.crossplane.io/v1", "CompositeResourceDefinition", "Established", nameIs(definition))); err != nil {
		return err
	}
	return s.UpgradeChart(ctx, s.options.Values)
}

// chartWith returns helm's arguments for the release with those values.
func (s *Sandbox) chartWith(values map[string]any) ([]string, error) {
	sample, err := json.MarshalIndent(s.sampleValues(), "", "  ")
	if err != nil {
		return nil, err
	}
	overrides, err := json.MarshalIndent(values, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("cannot encode the values: %w", err)
	}
	return []string{release, filepath.Join(s.source, "deploy", "chart"), "--values=chart/sample.json", "--values=chart/overrides.json"},
		s.writeFiles("chart", map[string][]byte{"sample.json": sample, "overrides.json": overrides})
}

// UpgradeChart upgrades the chart, or installs it again after UninstallChart,
// and waits until the API and the function are usable. The values are merged
// over the sample values alone, not over those of Start or an earlier call.
func (s *Sandbox) UpgradeChart(ctx context.Context, values map[string]any) error {
	chart, err := s.chartWith(values)
	if err != nil {
		return err
	}
	if _, err := s.helm(ctx, append([]string{"upgrade", "--install"}, chart...)...); err != nil {
		return err
	}

	checks := []func(context.Context) error{
		s.allReport("apiextensions.crossplane.io/v1", "CompositeResourceDefinition", "Established", nameIs(definition)),
		s.allReport("pkg.crossplane.io/v1", "Function", "Healthy", client.MatchingLabels{"app.kubernetes.io/instance": release}),
		s.allReport("apiextensions.crossplane.io/v1", "CompositionRevision", "ValidPipeline", client.MatchingLabels{"app.kubernetes.io/instance": release}),
	}
	if s.options.Scope == ScopeClaims {
		checks = append(checks, s.allReport("apiextensions.crossplane.io/v1", "CompositeResourceDefinition", "Offered", nameIs(definition)))
	}
	for _, check := range checks {
		if err := s.await(ctx, Crossplane, check); err != nil {
			return err
		}
	}
	return cmp.Or(s.awaitAccess(ctx, crossplaneAccount, "platform.acme.io", "applicationenvironments"), s.awaitAdmission(ctx))
}

// LeaveSource makes later upgrades use this checkout's chart, after a start from [Options.Source].
func (s *Sandbox) LeaveSource() { s.source = s.root }

// UninstallChart removes the chart's release, and waits until what it deletes
// is gone.
func (s *Sandbox) UninstallChart(ctx context.Context) error {
	_, err := s.helm(ctx, "uninstall", release, "--wait", "--cascade=foreground")
	return err
}

func (s *Sandbox) helm(ctx context.Context, args ...string) ([]byte, error) {
	env := []string{"KUBECONFIG=" + s.Admin.Kubeconfig, "HELM_NAMESPACE=" + systemNamespace}
	return toolchain.Output(s.command(ctx, s.programs["helm"], env, args...))
}

func nameIs(name string) client.ListOption { return client.MatchingFields{"metadata.name": name} }

// allReport returns a check that objects of a kind exist, and that a condition
// is true on each.
func (s *Sandbox) allReport(apiVersion, kind string, condition xpv2.ConditionType, selector client.ListOption) func(context.Context) error {
	return func(ctx context.Context) error {
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion(apiVersion)
		list.SetKind(kind + "List")
		if err := s.kube.List(ctx, list, selector); err != nil {
			return err
		}
		if len(list.Items) == 0 {
			return fmt.Errorf("there is no %s", kind)
		}
		for _, item := range list.Items {
			if c := (&composed.Unstructured{Unstructured: item}).GetCondition(condition); c.Status != corev1.ConditionTrue {
				return fmt.Errorf("%s %s has %s=%s %s", kind, item.GetName(), condition, c.Status, c.Message)
			}
		}
		return nil
	}
}
