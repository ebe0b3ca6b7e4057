package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
)

type restoreCommand struct {
	change
	request restapi.RestoreRequest
	back    bool
}

func newRestoreCommand() *cobra.Command {
	c := &restoreCommand{change: change{waiting: &waiting{wanted: true, despiteAddons: true}}}
	cmd := &cobra.Command{
		Use:   "restore NAME",
		Short: "Get an environment's data back as it was, under the same Secret",
		Long: `Restore copies the database into a second environment, waits for that, and lets
you look at it. If you then agree, the first one's connection Secret leads to the
copy. Neither database is deleted, and --back swaps back.

You can stop at any point. The same command carries on from there.`,
		Example: `  appenv backups shop
  appenv restore shop --time 2026-03-01T09:30:00Z
  appenv restore shop --back`,
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.request.Time, "time", "", "the RFC 3339 `time` to go back to")
	flags.StringVar(&c.request.Snapshot, "snapshot", "", "the `label` of the snapshot to go back to")
	flags.StringVar(&c.request.Into, "into", "", "the copy's `name` (default NAME-restored)")
	flags.BoolVar(&c.back, "back", false, "lead the Secret back to the environment's own database")
	flags.BoolVarP(&c.yes, "yes", "y", false, "swap without asking")
	flags.BoolVar(&c.dryRun, "dry-run", false, "show the next step's plan, and change nothing")
	flags.DurationVar(&c.waiting.timeout, "timeout", 4*time.Hour, "stop waiting after this long")
	for _, name := range []string{"time", "snapshot", "into", "timeout"} {
		completeFlag(cmd, name, cobra.NoFileCompletions)
	}
	c.cluster = takeName(cmd)
	return cmd
}

func (c *restoreCommand) run(cmd *cobra.Command, name string) error {
	if c.back == (c.request != restapi.RestoreRequest{}) || (c.request.Time != "" && c.request.Snapshot != "") {
		return usageError(cmd, "give one of --time, --snapshot and --back")
	}
	if err := c.waiting.check(cmd, false); err != nil {
		return err
	}
	c.waiting.wanted = !c.dryRun
	service, env, err := c.cluster.get(cmd, name)
	if err != nil {
		return err
	}
	if c.back {
		return c.swap(cmd, service, env, "")
	}
	request, restored, err := service.Restoration(cmd.Context(), env, c.request)
	if err != nil {
		return byOwnFlag(cmd, err)
	}
	if restored != nil {
		say(cmd, "%s is that copy already.", restored.Name)
	} else if restored, err = c.createShown(cmd, service, request); restored == nil {
		return err
	}
	if _, err := c.waiting.forWrite(cmd, service, restored); err != nil {
		return err
	}
	say(cmd, "To look at the copy, in another terminal:")
	say(cmd, `  eval "$(appenv connection %s -n %s)" && psql`, restored.Name, restored.Namespace)

	if env, err = service.Get(cmd.Context(), env.Namespace, name); err != nil {
		return err
	}
	if err = c.swap(cmd, service, env, restored.Name); errors.Is(err, errUnconfirmed) {
		return fmt.Errorf("%s was not swapped in; it keeps running, and the same command asks again, or with --yes swaps at once", restored.Name)
	} else if err == nil && !c.dryRun {
		say(cmd, "Restart the applications of %s, so that they read the Secret again. To swap back: appenv restore %[1]s -n %s --back", name, env.Namespace)
	}
	return err
}

func (c *restoreCommand) swap(cmd *cobra.Command, service backend, env *kube.Environment, lender string) error {
	return c.edit(cmd, service, env, func(*kube.Environment) (environment.Edit, error) { return environment.Swap(lender), nil })
}
