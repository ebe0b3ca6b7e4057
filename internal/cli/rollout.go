package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/internal/rollout"
)

func newRolloutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Move environments to a new function or new settings, in waves",
		Long: `Rollout is for cluster administrators. Put the new version on the chart's canary
channel first. The state is in the cluster, so an interrupted run can be resumed.

start, resume and abort exit with 0 once there is nothing left to move, 2 if the
rollout is paused or waits for an approval, and 1 if it has halted.`,
		Example: `  appenv rollout plan
  appenv rollout start --wave dev --wave staging:1h --wave prod:24h:approve
  appenv rollout status`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newRolloutPlanCommand(), newRolloutStartCommand(), newRolloutStatusCommand(), newRolloutPauseCommand(), newRolloutResumeCommand(), newRolloutAbortCommand())
	return cmd
}

// rolloutCommand returns a subcommand with the cluster's flags. A rollout spans every namespace.
func rolloutCommand(use, short string) (*cobra.Command, *cluster) {
	cmd := &cobra.Command{Use: use, Short: short, Example: "  appenv rollout " + use, Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions}
	c := &cluster{}
	c.addKubeconfig(cmd)
	c.addTimeout(cmd)
	return cmd, c
}

func (c *cluster) rollouts(cmd *cobra.Command) (*rollout.Service, error) {
	client, _, err := c.dial(cmd)
	if err != nil {
		return nil, err
	}
	service, last := rollout.New(client), ""
	service.Report = func(r *restapi.Rollout) {
		if line := progressLine(r); line != last {
			last = line
			note(cmd, "%s", line)
		}
	}
	return service, nil
}

type waveFlags struct {
	waves []string
	soak  time.Duration
	rollout.Options
}

func addWaveFlags(cmd *cobra.Command) *waveFlags {
	w, flags := &waveFlags{}, cmd.Flags()
	flags.StringArrayVar(&w.waves, "wave", rollout.DefaultWaves, "`WHO[:SOAK][:approve]`, once for each wave; WHO is a tier, a percentage, labels, or rest")
	flags.DurationVar(&w.soak, "soak", 10*time.Minute, "how long to watch a wave that names no time of its own")
	flags.IntVar(&w.AtOnce, "at-once", 20, "how many moved environments may be unsettled at a time")
	flags.DurationVar(&w.Timeout, "timeout", time.Hour, "halt if a moved environment has not settled after this long")
	for _, name := range []string{"wave", "soak", "at-once", "timeout"} {
		completeFlag(cmd, name, cobra.NoFileCompletions)
	}
	return w
}

func (w *waveFlags) plan(cmd *cobra.Command, c *cluster) (*rollout.Service, *rollout.Plan, error) {
	if w.soak < 0 || w.Timeout <= 0 || w.AtOnce < 1 {
		return nil, nil, usageError(cmd, "--soak cannot be negative, and --timeout and --at-once must be above zero")
	}
	service, err := c.rollouts(cmd)
	if err != nil {
		return nil, nil, err
	}
	if w.Waves, err = rollout.ParseWaves(w.waves, w.soak, service.Tiers(cmd.Context())); err != nil {
		return nil, nil, usageError(cmd, "%v", err)
	}
	p, err := service.Plan(cmd.Context(), w.Options)
	return service, p, err
}

func newRolloutPlanCommand() *cobra.Command {
	cmd, c := rolloutCommand("plan", "Ask the canary's function what it would do to every environment")
	cmd.Long = "Plan changes nothing. It exits with 0 for no change, 2 for changes, and 1 for a\nrefusal, a loss of data or an error."
	waves, output := addWaveFlags(cmd), addOutput(cmd, formatText, formatJSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, p, err := waves.plan(cmd, c)
		if err != nil {
			return err
		}
		if output.value == formatJSON {
			err = writeData(cmd.OutOrStdout(), formatJSON, p.RolloutPlan)
		} else {
			err = writeRolloutPlan(cmd, &p.RolloutPlan)
		}
		if p.Obstacle != nil {
			note(cmd, "warning: %v", p.Obstacle)
		}
		switch status := plan.ExitCode(p.Plans...); {
		case err != nil:
			return err
		case len(p.Stops) > 0:
			return failure{exitError(1), exitRefused}
		case status != 0:
			return exitError(status)
		}
		return nil
	}
	return cmd
}

func newRolloutStartCommand() *cobra.Command {
	cmd, c := rolloutCommand("start", "Plan, and then move and watch one wave after another")
	waves, approval := addWaveFlags(cmd), addApproval(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask before changes that restart or put at risk")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		service, p, err := waves.plan(cmd, c)
		if err != nil {
			return err
		} else if p.Obstacle != nil {
			return p.Obstacle
		}
		if err := writeRolloutPlan(cmd, &p.RolloutPlan); err != nil {
			return err
		}
		if err := p.Check(*approval); err != nil {
			return err
		}
		if !*yes && slices.ContainsFunc(p.Plans, (*restapi.Plan).Disruptive) {
			if err := confirm(cmd, "a rollout that restarts or puts at risk", "Start the rollout? [y/N]", "y", "yes"); err != nil {
				return err
			}
		}
		say(cmd, "")
		return runRollout(cmd, func(ctx context.Context) (*restapi.Rollout, error) { return service.Start(ctx, p, *approval) })
	}
	return cmd
}

func addApproval(cmd *cobra.Command) *string {
	approval := cmd.Flags().String("approve", "", "the `code` of what the plan or the status wants approved")
	completeFlag(cmd, "approve", cobra.NoFileCompletions)
	return approval
}

func newRolloutResumeCommand() *cobra.Command {
	cmd, c := rolloutCommand("resume", "Carry on after a pause, an interruption, a halt, or the promotion")
	approval := addApproval(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		service, err := c.rollouts(cmd)
		if err != nil {
			return err
		}
		return runRollout(cmd, func(ctx context.Context) (*restapi.Rollout, error) { return service.Resume(ctx, *approval) })
	}
	return cmd
}

func newRolloutAbortCommand() *cobra.Command {
	cmd, c := rolloutCommand("abort", "Move every environment back to stable")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		service, err := c.rollouts(cmd)
		if err != nil {
			return err
		}
		return runRollout(cmd, service.Abort)
	}
	return cmd
}

// runRollout catches signals, so that the next command need not wait to see that this one has ended.
func runRollout(cmd *cobra.Command, run func(context.Context) (*restapi.Rollout, error)) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r, err := run(ctx)
	if ctx.Err() != nil {
		return errors.New("interrupted; nothing moves, and nothing is watched, until `appenv rollout resume`")
	} else if err != nil {
		return err
	}
	if err := writeRollout(cmd, r); err != nil {
		return err
	}
	switch r.Phase { //nolint:exhaustive // The others leave nothing to move.
	case v1alpha1.RolloutHalted:
		return exitError(1)
	case v1alpha1.RolloutPaused, v1alpha1.RolloutAwaitingApproval:
		return exitError(2)
	}
	return nil
}

// A rolloutWatcher is the part of a rollout that a server offers too.
type rolloutWatcher interface {
	Rollout(ctx context.Context) (*restapi.Rollout, error)
	PauseRollout(ctx context.Context) (*restapi.Rollout, error)
}

// watcherCommand returns a subcommand that asks once, and prints the rollout.
func watcherCommand(use, short string, ask func(rolloutWatcher, context.Context) (*restapi.Rollout, error)) *cobra.Command {
	cmd, c := rolloutCommand(use, short)
	c.addURL(cmd)
	output := addOutput(cmd, formatText, formatJSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		var watcher rolloutWatcher
		if c.serverURL() == "" {
			watcher, err = c.rollouts(cmd)
		} else {
			watcher, err = c.server()
		}
		if err != nil {
			return err
		}
		switch r, err := ask(watcher, cmd.Context()); {
		case err != nil:
			return err
		case output.value == formatJSON:
			return writeData(cmd.OutOrStdout(), formatJSON, restapi.RolloutState{Rollout: r})
		case r == nil:
			return write(cmd.OutOrStdout(), fmt.Sprintln("There has been no rollout."))
		default:
			return writeRollout(cmd, r)
		}
	}
	return cmd
}

func newRolloutStatusCommand() *cobra.Command {
	return watcherCommand("status", "Show how far the rollout has come", rolloutWatcher.Rollout)
}

func newRolloutPauseCommand() *cobra.Command {
	return watcherCommand("pause", "Move no more environments until it is resumed", rolloutWatcher.PauseRollout)
}
