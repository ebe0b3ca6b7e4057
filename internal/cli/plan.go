package cli

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/cloud"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/internal/render"
)

type planCommand struct {
	cluster *cluster
	paths   filePaths
	output  *choice
	all     bool
}

func newPlanCommand() *cobra.Command {
	c := &planCommand{}
	cmd := &cobra.Command{
		Use:   "plan {XR | --all --composition FILE}",
		Short: "Show what applying a file would do, and what it would cost",
		Long: `Plan runs the composition function on your file and on what is running, and
shows what would be created, changed or deleted, and with what consequences.
It changes nothing, and shows no secret.

With --observed it works from files alone. Otherwise it asks the cluster, and
merges XR into the live environment as "kubectl apply" would.

It exits with 0 for no change, 2 for changes, and 1 for a refusal or an error.`,
		Example: `  appenv plan shop.yaml

  # What new settings would do to every environment
  appenv plan --all --composition composition.yaml

  # With no cluster
  appenv plan example/xr.yaml --composition example/composition.yaml \
    --observed example/observed.yaml --secrets example/secrets.yaml`,
		Args: c.checkArgs,
		RunE: c.run,
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&c.all, "all", false, "plan every environment that uses the Composition, in all namespaces unless -n is given")
	c.paths.addFlags(cmd)
	c.output = addOutput(cmd, formatText, formatJSON, formatMarkdown)
	c.cluster = addCluster(cmd)
	return cmd
}

func (c *planCommand) checkArgs(cmd *cobra.Command, args []string) error {
	for _, name := range []string{"composition", "observed", "secrets"} {
		// An unset shell variable must not turn an offline plan into a live one.
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return usageError(cmd, "--%s is empty", name)
		}
	}
	offline := c.paths.observed != ""
	switch {
	case c.all && (len(args) > 0 || offline):
		return usageError(cmd, "--all reads the environments from the cluster, so it takes no XR and no --observed")
	case c.all && c.paths.composition == "":
		return usageError(cmd, "--all needs --composition, with the new settings")
	case !c.all && len(args) != 1:
		return usageError(cmd, "plan takes one file of environments, not %d", len(args))
	case !offline && c.paths.secrets != "":
		return usageError(cmd, "--secrets is only for --observed")
	case offline && cmp.Or(c.cluster.kubeconfig, c.cluster.context) != "":
		return usageError(cmd, "--observed works from files alone, so it takes no --kubeconfig or --context")
	}
	return nil
}

func (c *planCommand) run(cmd *cobra.Command, args []string) error {
	if !c.all {
		c.paths.environments = &args[0]
	}
	files, err := c.paths.read(cmd, c.cluster)
	if err != nil {
		return err
	}
	var plans []*restapi.Plan
	switch {
	case c.all:
		plans, err = c.planAll(cmd, files)
	case c.paths.observed != "":
		plans, err = planOffline(cmd, files)
	default:
		plans, err = c.planLive(cmd, files)
	}
	if err != nil {
		return err
	}
	if err := c.write(cmd, plans); err != nil {
		return err
	}
	if status := plan.ExitCode(plans...); status != 0 {
		return failure{exitError(status), exitRefused}
	}
	return nil
}

func (c *planCommand) write(cmd *cobra.Command, plans []*restapi.Plan) error {
	out := cmd.OutOrStdout()
	switch {
	case c.output.value == formatJSON:
		return writeData(out, formatJSON, append([]*restapi.Plan{}, plans...))
	case c.output.value == formatMarkdown:
		return plan.WriteMarkdown(out, plans)
	case c.all:
		return plan.WriteSummary(out, plans, useColour(cmd))
	}
	for i, p := range plans {
		if i > 0 {
			say(cmd, "")
		}
		if err := plan.Write(out, p, useColour(cmd)); err != nil {
			return err
		}
	}
	return nil
}

func planOffline(cmd *cobra.Command, files render.Files) ([]*restapi.Plan, error) {
	loaded, err := files.Load()
	if err != nil {
		return nil, err
	}
	defer warn(cmd, loaded)
	plans := make([]*restapi.Plan, len(loaded.Inputs))
	for i, inputs := range loaded.Inputs {
		if plans[i], err = plan.Make(inputs.Inputs, cloud.All(), time.Now()); err != nil {
			return nil, errors.Join(inputs.Locate(err)...)
		}
		if xr := inputs.Composite; len(inputs.Observed) > 0 && xr["status"] == nil && xr.Get("spec.parameters.ttl") != nil {
			note(cmd, "warning: whether the ttl of %s may change is not checked; add the running environment to --observed", plans[i].Name)
		}
		if refusal := plans[i].Err(); refusal != nil {
			for _, place := range inputs.Locate(refusal) {
				note(cmd, "%v", place)
			}
		}
	}
	return plans, nil
}

func (c *planCommand) planLive(cmd *cobra.Command, files render.Files) ([]*restapi.Plan, error) {
	service, namespace, err := c.cluster.connect(cmd)
	if err != nil {
		return nil, err
	}
	// The files' own checks can say where a slip is; the API server's cannot.
	files.DefaultNamespace = namespace
	loaded, err := files.Check()
	if err != nil {
		return nil, err
	}
	warn(cmd, loaded)

	plans := make([]*restapi.Plan, len(loaded.Manifests))
	for i, manifest := range loaded.Manifests {
		if plans[i], err = service.PlanApply(cmd.Context(), environment.Applicable(manifest), loaded.Compositions); err != nil {
			return nil, err
		}
	}
	return plans, nil
}

func (c *planCommand) planAll(cmd *cobra.Command, files render.Files) ([]*restapi.Plan, error) {
	loaded, err := files.Check()
	if err != nil {
		return nil, err
	}
	warn(cmd, loaded)
	service, _, err := c.cluster.connect(cmd)
	if err != nil {
		return nil, err
	}
	fleet, err := service.PlanAll(cmd.Context(), c.cluster.namespace, loaded.Compositions)
	if err != nil {
		return nil, err
	}
	noteLeftOut(cmd, fleet, loaded.Compositions)
	return fleet.Plans, nil
}

func noteLeftOut(cmd *cobra.Command, fleet *environment.FleetPlan, compositions []object.Object) {
	names := make([]string, len(compositions))
	for i, composition := range compositions {
		names[i] = composition.Name()
	}
	if fleet.Others > 0 {
		note(cmd, "Left out: %s not using %s.", environment.Count(fleet.Others), strings.Join(names, " or "))
	}
	if fleet.Deleting > 0 {
		note(cmd, "Left out: %s being deleted.", environment.Count(fleet.Deleting))
	}
	for _, name := range fleet.New {
		note(cmd, "Left out: the cluster has no Composition %q yet.", name)
	}
	for _, pinned := range fleet.Pinned {
		note(cmd, "Left out: %s is pinned to revision %s, so the change would not reach it.", pinned.Environment, pinned.Revision)
	}
}
