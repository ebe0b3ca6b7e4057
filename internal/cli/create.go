package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
)

type createCommand struct {
	cluster                 *cluster
	waiting                 *waiting
	provider, scope, output *choice
	addons                  *addonFlags
	dryRun                  bool
}

func newCreateCommand() *cobra.Command {
	c := &createCommand{}
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Create an environment",
		Long: `Create asks for a database and a cache. The team defaults to the namespace's
name, and everything else to the smallest dev environment on the default cloud.`,
		Example: `  appenv create shop --db-size medium --cache-nodes 2 --wait

  # A database alone, with a read replica and an extension
  appenv create reports --services database --db-replicas 1 --db-extensions pg_trgm

  # A copy of shop's database, for three days
  appenv create shop-review --restore-from shop --ttl 3d

  # A manifest to commit
  appenv create shop -n payments --tier prod --dry-run -o yaml > shop.yaml`,
		Args:              oneName,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) },
	}
	addParameters(cmd)
	c.provider = addChoice(cmd, "provider", "", "the `cloud`", slices.Sorted(maps.Keys(cloud.All()))...)
	c.waiting = addWaiting(cmd, "until it is Ready")
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "print the manifest, and create nothing")
	c.scope = addChoice(cmd, "scope", "", "with --dry-run, the cluster's `scope`, so that it is not asked", string(kube.ScopeNamespaced), string(kube.ScopeClaims))
	c.output = addChoice(cmd, "output", "o", "print the environment in this `format`", formatYAML, formatJSON)
	c.cluster = addCluster(cmd)
	c.cluster.completeParameters(cmd)
	c.addons = c.cluster.addAddonFlags(cmd)
	return cmd
}

func (c *createCommand) run(cmd *cobra.Command, name string) error {
	if err := c.waiting.check(cmd, c.dryRun); err != nil {
		return err
	}
	if c.scope.value != "" && !c.dryRun {
		return usageError(cmd, "--scope is only for --dry-run")
	}
	namespace, err := c.cluster.workingNamespace(cmd)
	if c.dryRun && errors.Is(err, errNoKubeconfig) {
		return errors.New("no kubeconfig gives a namespace for the manifest; choose one with -n")
	} else if err != nil {
		return err
	}
	values := givenParameters(cmd)
	if err := c.addons.addTo(values); err != nil {
		return err
	}
	if values["team"] == nil {
		values["team"] = namespace
	}
	// The service checks again, but a slip should not need a cluster to be found.
	if _, err := environment.ParseParameters(values, nil, func() *v1alpha1.Offer { return c.findOffer(cmd) }); err != nil {
		return byFlag(err)
	}
	if c.dryRun {
		manifest := c.findScope(cmd).Manifest(namespace, name, c.provider.value, values)
		return writeData(cmd.OutOrStdout(), cmp.Or(c.output.value, formatYAML), manifest)
	}
	return c.create(cmd, name, values)
}

// findOffer returns nil if the cluster is not to be asked, or cannot say.
func (c *createCommand) findOffer(cmd *cobra.Command) (offer *v1alpha1.Offer) {
	if c.scope.value == "" {
		if _, offered, err := c.cluster.briefly().installed(cmd); err == nil {
			offer = offered()
		}
	}
	if offer == nil && c.dryRun {
		note(cmd, "warning: a size or the tier is not a usual one, and no cluster has said whether it is offered")
	}
	return offer
}

func (c *createCommand) findScope(cmd *cobra.Command) kube.Scope {
	if c.scope.value != "" {
		return kube.Scope(c.scope.value)
	}
	scope, _, err := c.cluster.briefly().installed(cmd)
	if err != nil {
		note(cmd, "warning: assuming --scope %s, because the cluster could not say which it has", kube.ScopeNamespaced)
		return kube.ScopeNamespaced
	}
	return scope
}

func (c *createCommand) create(cmd *cobra.Command, name string, values object.Object) error {
	service, namespace, err := c.cluster.connect(cmd)
	if err != nil {
		return err
	}
	request := &environment.CreateRequest{Key: restapi.Key{Namespace: namespace, Name: name}, Provider: c.provider.value, Parameters: values}
	env, _, err := service.Create(cmd.Context(), request)
	refusal, refused := errors.AsType[*compose.Refusal](err)
	if refused && refusal.Reason == v1alpha1.ReasonInvalidParameters {
		err = byFlag(refusal.Problems)
	}
	if refused || kube.ReasonOf(err).Refuses() {
		return fmt.Errorf("cannot create %s: %w", name, err)
	} else if err != nil {
		return err
	}
	for _, consequence := range request.Plan.Consequences {
		if consequence.Kind == restapi.OverBudget {
			note(cmd, "warning: %s", consequence.Message)
		}
	}
	if c.output.value == "" {
		say(cmd, "Created %s in namespace %s.", name, namespace)
	}
	if env, err = c.waiting.forWrite(cmd, service, env); err != nil || c.output.value == "" {
		return err
	}
	return writeData(cmd.OutOrStdout(), c.output.value, withoutManagedFields(env.Object))
}
