package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/kube"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run NAME -- COMMAND [ARGUMENT…]",
		Short: "Run a program with an environment's connection in its variables",
		Long: `Run starts the program with the keys of the connection Secret as variables, so no
password is printed or written to a file. It exits as the program does. No shell
reads the arguments, so to use a variable in them, run one.`,
		Example: `  appenv run shop -- psql
  appenv run shop -- sh -c 'migrate -database "$DATABASE_URL" up'`,
	}
	cluster := takeName(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if cmd.ArgsLenAtDash() != 1 || len(args) < 2 {
			return usageError(cmd, "give an environment's name, then --, and then the command")
		}
		return checkName(args[0])
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		values, lacking, err := cluster.connection(cmd, args[0])
		if err != nil {
			return err
		}
		// The program would fall back on a variable that leads somewhere else.
		if lacking != nil {
			return kube.Errorf(restapi.ReasonNotReady, "%s has no %s yet, so nothing was run; wait with `appenv update %[1]s --wait`", args[0], lacking[0])
		}
		program := exec.CommandContext(cmd.Context(), args[1], args[2:]...)
		program.Stdin, program.Stdout, program.Stderr, program.Env = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), os.Environ()
		for key, value := range values {
			program.Env = append(program.Env, key+"="+value)
		}
		return supervise(program, isTerminal(cmd.InOrStdin()))
	}
	return cmd
}

// supervise passes signals on, but for the interrupt that a terminal sends to both.
func supervise(program *exec.Cmd, onTerminal bool) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer func() { signal.Stop(signals); close(signals) }()
	if err := program.Start(); err != nil {
		return fmt.Errorf("cannot run the command: %w", err)
	}
	go func() {
		for s := range signals {
			if s != os.Interrupt || !onTerminal {
				_ = program.Process.Signal(s) // It may just have ended.
			}
		}
	}()
	err := program.Wait()
	exit, ended := errors.AsType[*exec.ExitError](err)
	if !ended {
		return err
	}
	if status, known := exit.Sys().(syscall.WaitStatus); known && status.Signaled() {
		return exitError(128 + int(status.Signal()))
	}
	return exitError(exit.ExitCode())
}
