package sandbox

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/acme/function-appenv/test/rigs/provider"
)

const providerAccount = "provider-simulated"

// startProvider does what installing a provider's package would: it adds the
// CRDs and the roles, then runs the provider under an account of its own.
func (s *Sandbox) startProvider(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) error {
	if _, err := envtest.InstallCRDs(s.Admin.Config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: patience}); err != nil {
		return fmt.Errorf("cannot install its CRDs: %w", err)
	}
	if err := s.createProviderRoles(ctx, crds); err != nil {
		return err
	}
	account, err := s.serviceAccount(ctx, providerAccount)
	if err != nil {
		return err
	}
	for _, name := range []string{providerAccount, crossplaneAccount} {
		if err := s.awaitAccess(ctx, name, crds[0].Spec.Group, crds[0].Spec.Names.Plural); err != nil {
			return err
		}
	}

	if s.Provider = s.options.Clouds; s.Provider != nil {
		s.onStop(s.Provider.Stop)
		return s.Provider.MoveTo(ctx, account.Config)
	}
	options, err := s.simulationOptions(Provider)
	if err != nil {
		return err
	}
	if s.Provider, err = provider.Start(ctx, account.Config, options); err != nil {
		return fmt.Errorf("%w\n%s", err, s.logTail(Provider))
	}
	s.onStop(s.Provider.Stop)
	return nil
}

func (s *Sandbox) simulationOptions(part string) (provider.Options, error) {
	log, err := s.openLog(part)
	if err != nil {
		return provider.Options{}, err
	}
	s.onStop(log.Close)
	return provider.Options{
		Dir: s.options.Dir, Servers: s.options.Servers, Programs: s.programs, Log: log,
		Delay: s.options.Delay, MaintenanceAfter: s.options.MaintenanceAfter,
	}, nil
}

// createProviderRoles grants what Crossplane's RBAC manager grants for a real
// provider: its kinds to Crossplane, and those and Secrets to the provider.
func (s *Sandbox) createProviderRoles(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) error {
	kinds := func(verbs ...string) (rules []rbacv1.PolicyRule) {
		for _, crd := range crds {
			plural := crd.Spec.Names.Plural
			rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{crd.Spec.Group}, Resources: []string{plural, plural + "/status"}, Verbs: verbs})
		}
		return rules
	}
	const prefix = "crossplane:provider:" + providerAccount
	edit := &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: prefix + ":aggregate-to-edit", Labels: map[string]string{
			"rbac.crossplane.io/aggregate-to-crossplane": "true",
			"rbac.crossplane.io/aggregate-to-admin":      "true",
			"rbac.crossplane.io/aggregate-to-edit":       "true",
		}},
		Rules: kinds(rbacv1.VerbAll),
	}
	system := &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: prefix + ":system"},
		Rules: append(kinds("get", "list", "watch", "update", "patch", "create"), rbacv1.PolicyRule{
			APIGroups: []string{"", "coordination.k8s.io"},
			Resources: []string{"secrets", "configmaps", "events", "leases"},
			Verbs:     []string{rbacv1.VerbAll},
		}, rbacv1.PolicyRule{
			// No real provider has this: the simulated one also runs the environments' Jobs.
			APIGroups: []string{"batch"}, Resources: []string{"jobs", "jobs/status"}, Verbs: []string{"get", "list", "watch", "patch", "delete"},
		}),
	}
	return s.create(ctx, edit, system,
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: providerAccount}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: system.Name},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: system.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: systemNamespace, Name: providerAccount}},
		})
}
