package cli

import (
	"cmp"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
)

func newUpdateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update NAME",
		Short: "Change an environment's parameters, after showing the plan",
		Long: `Update changes only the parameters that you name. It shows the plan, and asks
first if the change is disruptive. It changes nothing if the plan is a refusal.
If the plan changes while you read it, it shows the new one and asks again.`,
		Example: `  appenv update shop --db-size large --wait

  # Keep a temporary environment for good
  appenv update shop-review --unset ttl

  # Migrate, and deploy once that has succeeded
  appenv update shop --addon-value migrate.image=shop:43 --addon-value web.image=shop:43

  # Let a change go ahead that waits for an approval
  appenv update shop --approve 44fa423b --wait`,
	}
	addParameters(cmd)
	var toUnset []string
	var approval string
	cmd.Flags().StringSliceVar(&toUnset, "unset", nil, "`parameters` to remove or put back to their defaults, such as ttl,db-version")
	cmd.Flags().StringVar(&approval, "approve", "", "let the pending changes with this `code` go ahead")
	completeFlag(cmd, "unset", cobra.FixedCompletions(slices.Sorted(maps.Keys(unsettable())), cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "approve", cobra.NoFileCompletions)
	c := addChange(cmd, untilApplied)
	c.cluster.completeParameters(cmd)
	addons := c.cluster.addAddonFlags(cmd)
	cmd.Flags().StringSliceVar(&addons.removed, "remove-addon", nil, "remove these `add-ons`, and what they have made")
	completeFlag(cmd, "remove-addon", cobra.NoFileCompletions)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		edit := restapi.UpdateRequest{Parameters: restapi.Patch(givenParameters(cmd)), Approve: approval}
		if err := cmp.Or(unset(edit.Parameters, toUnset), addons.addTo(edit.Parameters)); err != nil {
			return err
		}
		if len(edit.Parameters) == 0 && approval == "" && !c.waiting.wanted {
			return usageError(cmd, "name something to change, such as --db-size medium")
		}
		service, env, err := c.cluster.get(cmd, args[0])
		if err != nil {
			return err
		}
		if err := addons.checkRemoved(env); err != nil {
			return err
		}
		return c.edit(cmd, service, env, func(*kube.Environment) (environment.Edit, error) { return environment.Edit{UpdateRequest: edit}, nil })
	}
	return cmd
}
