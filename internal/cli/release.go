package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/internal/kube"
)

func newReleaseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release NAME",
		Short: "Remove an environment, and leave its database and cache running",
		Long: `Release is for administrators. The cloud's resources and the Secrets stay, so
applications stay connected, and what was released can be imported again.`,
		Example: "  appenv release shop",
	}
	c := &change{}
	var timeout time.Duration
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask first")
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the plan, and change nothing")
	cmd.Flags().DurationVar(&timeout, "timeout", 5*time.Minute, "stop waiting for Crossplane after this long")
	completeFlag(cmd, "timeout", cobra.NoFileCompletions)
	c.cluster = takeName(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := args[0]
		service, env, err := c.cluster.get(cmd, name)
		if err != nil {
			return err
		}
		applied, err := c.agree(cmd, service, env, func(env *kube.Environment) (*proposal, error) {
			preview, err := service.PlanRelease(cmd.Context(), env)
			if err != nil {
				return nil, err
			}
			return &proposal{
				Preview: preview,
				confirm: func() error {
					return confirm(cmd, "a release", fmt.Sprintf("To release %s from namespace %s, type its name:", name, env.Namespace), name)
				},
				apply: func() error {
					ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
					defer cancel()
					return service.Release(ctx, env, preview.Digest)
				},
			}, nil
		})
		if errors.Is(err, context.DeadlineExceeded) {
			return timedOutf("the release of %s has begun, and did not end within %s; see `appenv get %[1]s`, and run this again", name, timeout)
		}
		if applied {
			say(cmd, "Released %s from namespace %s.", name, env.Namespace)
		}
		return err
	}
	return cmd
}
