// Package cli is the appenv command.
package cli

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/internal/version"
)

// An exitError ends a command that has already said all there is to say.
type exitError int

func (e exitError) Error() string { return "exit status " + strconv.Itoa(int(e)) }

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
		newGraphCommand(), newRetryCommand(), newExportCommand(),
	)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, "%v", err) })
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.Execute()
	if status, said := errors.AsType[exitError](err); said {
		return int(status)
	}
	if err != nil {
		_, _ = fmt.Fprintln(stderr, printable(advise(err)))
		return 1
	}
	return 0
}

func usageError(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s; see `%s --help`", fmt.Sprintf(format, args...), cmd.CommandPath())
}
