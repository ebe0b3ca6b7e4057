package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/internal/schema"
)

func newUndeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undelete NAME",
		Short: "Bring a deleted environment back, with its parameters and its data",
		Long: `Undelete creates the last environment of that name again, from its final
snapshot. It has new passwords and an empty cache.`,
		Example: `  appenv list --deleted
  appenv undelete shop --wait`,
	}
	var r restapi.UndeleteRequest
	c, flags := &change{}, cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&r.Snapshot, "snapshot", "", "start from the snapshot with this `name`, which may be an earlier namesake's")
	flags.BoolVar(&r.Empty, "empty", false, "bring back only its parameters")
	flags.StringVar(&r.Into, "into", "", "give it another `name`")
	flags.BoolVar(&c.dryRun, "dry-run", false, "show the plan, and create nothing")
	completeFlag(cmd, "snapshot", cobra.NoFileCompletions)
	completeFlag(cmd, "into", cobra.NoFileCompletions)
	c.waiting, c.cluster = addWaiting(cmd, "until it is Ready"), takeName(cmd)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := c.waiting.check(cmd, c.dryRun); err != nil {
			return err
		}
		service, namespace, err := c.cluster.connect(cmd)
		if err != nil {
			return err
		}
		request, err := service.Undeletion(cmd.Context(), restapi.Key{Namespace: namespace, Name: args[0]}, r)
		if err != nil {
			return byOwnFlag(cmd, err)
		}
		env, err := c.createShown(cmd, service, request)
		if env != nil {
			_, err = c.waiting.forWrite(cmd, service, env)
		}
		return err
	}
	return cmd
}

// createShown creates what the user did not spell out, and so shows its plan. It returns
// nil if it has created nothing.
func (c *change) createShown(cmd *cobra.Command, service backend, r *environment.CreateRequest) (*kube.Environment, error) {
	preview, err := service.PlanCreate(cmd.Context(), r)
	if err == nil && preview.Action == restapi.Refuse {
		err = cmp.Or(preview.Err(), errors.New(preview.Refusal.Message))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot create %s: %w", r.Name, byOwnFlag(cmd, err))
	}
	if !c.dryRun {
		preview.Resources = nil // They are those of any new environment.
	}
	if err := plan.Write(cmd.OutOrStdout(), &preview.Plan, useColour(cmd)); err != nil || c.dryRun {
		return nil, err
	}
	r.Shown = preview.Digest
	env, _, err := service.Create(cmd.Context(), r)
	if err != nil {
		return nil, fmt.Errorf("cannot create %s: %w", r.Name, err)
	}
	say(cmd, "Created %s in namespace %s.", env.Name, env.Namespace)
	return env, nil
}

// byOwnFlag is byFlag for a command whose flags are not parameters.
func byOwnFlag(cmd *cobra.Command, err error) error {
	var errs []error
	problems := schema.ProblemsIn(err)
	if refusal, refused := errors.AsType[*compose.Refusal](err); refused {
		problems = refusal.Problems
	}
	for _, problem := range problems.Brief() {
		if name := strings.Replace(strings.TrimPrefix(problem.Path, "spec.parameters.restoreFrom."), "keepFor", "keep-for", 1); cmd.Flag(name) != nil {
			problem.Path = "--" + name
		}
		errs = append(errs, fmt.Errorf("%s: %s", problem.Path, problem.Message))
	}
	if errs == nil {
		return err
	}
	return failure{errors.Join(errs...), exitRefused}
}

func writeDeleted(cmd *cobra.Command, format string, records []restapi.Deleted, everywhere bool, where string) error {
	if isData(format) {
		return writeData(cmd.OutOrStdout(), format, restapi.DeletedList{Items: records})
	}
	if len(records) == 0 {
		note(cmd, "No deleted environments are remembered in %s.", where)
		return nil
	}
	rows := [][]string{{"NAMESPACE", "NAME", "CLOUD", "TIER", "DELETED", "BY", "FINAL SNAPSHOT", "PARAMETERS"}}
	for _, d := range records {
		rows = append(rows, []string{
			d.Namespace, d.Name, d.Provider, string(d.Parameters.Tier), d.DeletedAt.UTC().Format(time.RFC3339),
			cmp.Or(d.DeletedBy, "-"), cmp.Or(d.FinalSnapshot, "-"), describeParameters(d.Parameters),
		})
	}
	for i, row := range rows {
		switch {
		case format == formatName && everywhere:
			row = []string{"", row[0] + "/" + row[1]}
		case format == formatName:
			row = row[:2]
		case format != formatWide:
			row = row[:len(row)-1]
		}
		if rows[i] = row; !everywhere || format == formatName {
			rows[i] = row[1:]
		}
	}
	if format == formatName {
		rows = rows[1:]
	}
	return writeTable(cmd.OutOrStdout(), rows)
}
