package cli

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cost"
	"github.com/acme/function-appenv/internal/environment"
)

func newCostCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cost",
		Short: "Add up the monthly estimates by team and target, and show the budgets",
		Long: `Cost adds up the estimates that the platform team's prices give. Each currency
has its own sum. An environment that lacks a price is counted as unknown, and one
that is being deleted is left out.`,
		Example: `  appenv cost
  appenv cost -A --by target
  appenv cost -A --by team -o csv > cost.csv`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError(cmd, "cost takes no names, and `appenv get` shows one environment's")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var everywhere bool
	cmd.Flags().BoolVarP(&everywhere, "all-namespaces", "A", false, "add up every namespace's")
	by := addChoice(cmd, "by", "", "make a line for each `group`, and not for each team on each target", string(restapi.ByTeam), string(restapi.ByTarget))
	output := addOutput(cmd, formatTable, formatJSON, formatCSV)
	cluster := addCluster(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		service, namespace, err := cluster.connect(cmd)
		if err != nil {
			return err
		}
		namespace, where := scopeOf(namespace, everywhere)
		report, warning, err := service.Cost(cmd.Context(), namespace, restapi.CostGrouping(by.value))
		if err != nil {
			return err
		}
		if warning != "" {
			note(cmd, "warning: %s", warning)
		}
		switch {
		case output.value == formatJSON:
			return writeData(cmd.OutOrStdout(), formatJSON, report)
		case output.value == formatCSV:
			return write(cmd.OutOrStdout(), string(cost.CSV(report)))
		case len(report.Lines) == 0:
			note(cmd, "No environments found in %s.", where)
		}
		return writeTable(cmd.OutOrStdout(), slices.Concat(costRows(report, restapi.CostGrouping(by.value)), budgetRows(report.Budgets)))
	}
	return cmd
}

func costRows(report *restapi.CostReport, by restapi.CostGrouping) (rows [][]string) {
	if len(report.Lines) == 0 {
		return nil
	}
	add := func(team, target []string, figures ...string) {
		switch by {
		case restapi.ByTeam:
			target = nil
		case restapi.ByTarget:
			team = nil
		}
		rows = append(rows, slices.Concat(team, target, figures))
	}
	figures := func(s restapi.CostSum) []string {
		return []string{strconv.Itoa(s.Environments), describeSum(&v1alpha1.Cost{Amount: s.Amount, Currency: s.Currency, Sample: s.Sample}, s.Unknown)}
	}
	add([]string{"NAMESPACE", "TEAM"}, []string{"CLOUD", "TARGET"}, "ENVIRONMENTS", "MONTHLY COST")
	for _, line := range report.Lines {
		add([]string{line.Namespace, line.Team}, []string{cmp.Or(line.Provider, "-"), cmp.Or(line.Target, "-")}, figures(line.CostSum)...)
	}
	for _, total := range report.Totals {
		add([]string{"", ""}, []string{"", ""}, figures(total)...)
		rows[len(rows)-1][0] = "TOTAL"
	}
	return rows
}

func budgetRows(budgets []restapi.Budget) [][]string {
	if len(budgets) == 0 {
		return nil
	}
	rows := [][]string{{}, {"NAMESPACE", "BUDGET", "MONTHLY COST", "OVERRUN"}}
	for _, b := range budgets {
		overrun := cmp.Or(b.Problem, b.Overrun, "none")
		if b.Problem == "" && b.Unknown > 0 {
			overrun = v1alpha1.CostUnknown
			if b.Overrun != "" {
				overrun = "at least " + b.Overrun
			}
		}
		rows = append(rows, []string{b.Namespace, b.Limit, describeSum(&v1alpha1.Cost{Amount: b.Amount, Currency: b.Currency}, b.Unknown), overrun})
	}
	return rows
}

func describeSum(known *v1alpha1.Cost, unknown int) string {
	if unknown == 0 || known.Amount == v1alpha1.CostUnknown {
		return known.String()
	}
	return known.String() + ", and unknown for " + environment.Count(unknown)
}
