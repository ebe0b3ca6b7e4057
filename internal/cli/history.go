package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/internal/schema"
)

const shortHash = 12

func newHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history NAME",
		Short: "Show what changed in each revision of an environment",
		Long: `History lists the last ten sets of parameters that the function accepted,
however each edit was made. The oldest is shown whole.`,
		Example: "  appenv history shop",
	}
	output := addOutput(cmd, formatText, formatYAML, formatJSON)
	cluster := takeName(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, env, err := cluster.get(cmd, args[0])
		if err != nil {
			return err
		}
		history := append([]v1alpha1.Revision{}, env.Status.History...)
		if isData(output.value) {
			return writeData(cmd.OutOrStdout(), output.value, history)
		}
		if len(history) == 0 {
			note(cmd, "%s has no history yet.", env.Name)
			return nil
		}

		rows := [][]string{{"REVISION", "SHA-256", "CHANGES"}}
		for i, entry := range slices.Backward(environment.History(env)) {
			changes := describeChanges(entry.Changes)
			if i == len(history)-1 {
				changes = describeParameters(entry.Parameters)
			} else if entry.Since != entry.Revision.Revision-1 {
				changes += fmt.Sprintf(" (since revision %d)", entry.Since)
			}
			rows = append(rows, []string{strconv.Itoa(entry.Revision.Revision), entry.SHA256[:min(shortHash, len(entry.SHA256))], changes})
		}
		if !env.Accepted() {
			requested := plan.ParameterChanges(history[len(history)-1].Parameters, env.Spec.Parameters)
			rows = append(rows, []string{"-", "-", describeChanges(requested) + " (requested, not accepted so far)"})
		}
		return writeTable(cmd.OutOrStdout(), rows)
	}
	return cmd
}

func describeChanges(fields []restapi.FieldChange) string {
	var changes []string
	for _, change := range fields {
		changes = append(changes, plan.Show(change))
	}
	return strings.Join(changes, ", ")
}

// describeParameters leaves out those of a service that is not there, which are only defaults.
func describeParameters(p v1alpha1.Parameters) string {
	var values []string
	for _, change := range plan.ParameterChanges(v1alpha1.Parameters{}, p) {
		if (strings.HasPrefix(change.Path, "db") && !p.Has(v1alpha1.ServiceDatabase)) || (strings.HasPrefix(change.Path, "cache") && !p.Has(v1alpha1.ServiceCache)) {
			continue
		}
		values = append(values, fmt.Sprintf("%s: %v", change.Path, change.After))
	}
	return strings.Join(values, ", ")
}

func newRollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback NAME",
		Short: "Go back to an earlier revision's parameters",
		Long: `Rollback restores parameters, not data. It is an update like any other, with the
same plan and refusals: a version cannot be lowered, and storage does not
shrink. It keeps the current ttl, restoreFrom, target, snapshots and
databaseFrom, and never drops a database.

To get data back, see "appenv restore --help".`,
		Example: `  appenv rollback shop
  appenv rollback shop --to 3 --wait`,
	}
	var to int
	cmd.Flags().IntVar(&to, "to", 0, "the `revision` to go back to (default the newest that differs)")
	c := addChange(cmd, untilApplied)
	completeFlag(cmd, "to", c.cluster.completeRevisions)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("to") && to < 1 {
			return usageError(cmd, "--to: revisions start at 1")
		}
		service, env, err := c.cluster.get(cmd, args[0])
		if err != nil {
			return err
		}
		return c.edit(cmd, service, env, func(env *kube.Environment) (environment.Edit, error) {
			edit, revision, err := environment.Rollback(env, to)
			if problems := schema.ProblemsIn(err); len(problems) > 0 {
				return edit, errors.New(problems[0].Message)
			} else if err == nil {
				say(cmd, "Going back to revision %d restores parameters, not data. The current ttl and restoreFrom stay.", revision)
			}
			to = revision // A second plan is for the same one.
			return edit, err
		})
	}
	return cmd
}
