package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
)

func newBackupsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backups NAME",
		Short: "Show the times and snapshots that can be restored",
		Long: `Backups shows them for the database that the environment's applications use, and
the snapshots that deleted environments of that name have left.`,
		Example: "  appenv backups shop",
	}
	output := addOutput(cmd, formatText, formatYAML, formatJSON)
	cluster := takeName(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		service, namespace, err := cluster.connect(cmd)
		if err != nil {
			return err
		}
		backups, err := service.Backups(cmd.Context(), restapi.Key{Namespace: namespace, Name: args[0]}, time.Now())
		if err != nil {
			return err
		}
		if isData(output.value) {
			return writeData(cmd.OutOrStdout(), output.value, backups)
		}
		return writeBackups(cmd, args[0], backups)
	}
	return cmd
}

func writeBackups(cmd *cobra.Command, name string, backups *restapi.Backups) error {
	if backups.Source != "" && backups.Source != name {
		say(cmd, "%s uses the database of %s.", name, backups.Source)
	}
	if !backups.Earliest.IsZero() {
		say(cmd, "Any moment from %s until a few minutes ago: appenv restore %s --time TIME", backups.Earliest.UTC().Format(time.RFC3339), name)
	}
	for _, text := range backups.Notes {
		say(cmd, "%s", text)
	}
	rows := [][]string{{}, {"SNAPSHOT", "TAKEN", "STATE", "TO RESTORE IT"}}
	for _, s := range backups.Snapshots {
		row := []string{s.Label, s.TakenAt, string(s.State), ""}
		if s.State == v1alpha1.SnapshotAvailable {
			row[3] = fmt.Sprintf("appenv restore %s --snapshot %s", name, s.Label)
		}
		rows = append(rows, row)
	}
	for _, d := range backups.Deleted {
		for _, s := range append([]v1alpha1.Snapshot{{Label: "(final)", Name: d.FinalSnapshot, TakenAt: d.DeletedAt.UTC().Format(time.RFC3339)}}, d.Snapshots...) {
			if s.Name != "" {
				rows = append(rows, []string{s.Label, s.TakenAt, "Left by a deletion", fmt.Sprintf("appenv undelete %s --snapshot %s", name, s.Name)})
			}
		}
	}
	if len(rows) == 2 {
		say(cmd, "There are no snapshots.")
		return nil
	}
	return writeTable(cmd.OutOrStdout(), rows)
}

func describeSnapshots(snapshots []v1alpha1.Snapshot) string {
	var d details
	for _, s := range snapshots {
		d.add(s.State == v1alpha1.SnapshotAvailable, "%s", s.Label)
		d.add(s.State != v1alpha1.SnapshotAvailable, "%s (%s)", s.Label, s.State)
	}
	return strings.Join(d, ", ")
}

func newSnapshotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot NAME LABEL",
		Short: "Take a snapshot of an environment's database",
		Long: `Snapshot adds the label to the parameter snapshots. To delete one, give
"appenv update" the rest of the list, and approve that.`,
		Example: "  appenv snapshot shop before-v2 --wait",
	}
	c := addChange(cmd, "until it can be restored")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) != 2 {
			return usageError(cmd, "give an environment's name, and a label for the snapshot")
		}
		return checkName(args[0])
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		service, env, err := c.cluster.get(cmd, args[0])
		if err != nil {
			return err
		}
		label := args[1]
		return c.edit(cmd, service, env, func(env *kube.Environment) (edit environment.Edit, _ error) {
			labels := env.Spec.Parameters.SnapshotLabels()
			if lender := env.Status.DatabaseFrom; lender != "" {
				return edit, fmt.Errorf("the applications of %s use the database of %s; run `appenv snapshot %[2]s %s`", env.Name, lender, label)
			}
			// Saying nothing would let an old snapshot pass for one of now.
			if slices.Contains(labels, label) || slices.ContainsFunc(env.Status.Snapshots, func(s v1alpha1.Snapshot) bool { return s.Label == label }) {
				return edit, fmt.Errorf("%s has a snapshot %q already, and one is never taken again; choose another label", env.Name, label)
			}
			edit.Parameters = restapi.Patch{"snapshots": append(slices.Clone(labels), label)}
			return edit, nil
		})
	}
	return cmd
}
