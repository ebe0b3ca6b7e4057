// Package cli is the appenv command.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/internal/version"
)

// Run runs the command with those arguments, and returns its exit status.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "appenv",
		Short: "A PostgreSQL database and a Redis cache from three fields",
		Example: `  # Create an environment, and put its addresses and passwords in this shell
  appenv create shop --db-size medium --wait
  eval "$(appenv connection shop)"

  # See what applying a file would do
  appenv plan shop.yaml

  # See what an environment becomes, with no cluster
  appenv render example/xr.yaml`,
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		newCreateCommand(), newListCommand(), newGetCommand(), newUpdateCommand(), newDeleteCommand(), newConnectionCommand(),
		newHistoryCommand(), newRollbackCommand(), newCostCommand(), newPlanCommand(), newRenderCommand(), newServeCommand(),
		newRotateCommand(), newBackupsCommand(), newSnapshotCommand(), newRestoreCommand(), newUndeleteCommand(), newReleaseCommand(),
		newGraphCommand(), newRetryCommand(), newExportCommand(), newApplyCommand(), newRunCommand(), newRolloutCommand(),
	)
	detailed, _ := strconv.ParseBool(os.Getenv("APPENV_DETAILED_EXIT_CODES"))
	root.PersistentFlags().BoolVar(&detailed, "detailed-exit-codes", detailed,
		"exit with 3 if refused, 4 if timed out, 5 if not found, 6 if not allowed, 7 if out of reach ($APPENV_DETAILED_EXIT_CODES)")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, "%v", err) })
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	status, said := errors.AsType[exitError](err)
	if !said {
		status = 1
		_, _ = fmt.Fprintln(stderr, printable(advise(cmd, err)))
	}
	if detailed && status == 1 {
		return detailedStatus(err)
	}
	return int(status)
}

func usageError(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s; see `%s --help`", fmt.Sprintf(format, args...), cmd.CommandPath())
}
