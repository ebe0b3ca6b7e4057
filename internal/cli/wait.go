package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
)

// waiting holds --wait and --timeout.
type waiting struct {
	wanted  bool
	timeout time.Duration
	// despiteAddons is for a change that is made because one has failed.
	despiteAddons bool
}

func addWaiting(cmd *cobra.Command, until string) *waiting {
	w := &waiting{}
	cmd.Flags().BoolVar(&w.wanted, "wait", false, "show progress "+until)
	cmd.Flags().DurationVar(&w.timeout, "timeout", time.Hour, "with --wait, give up after this long")
	completeFlag(cmd, "timeout", cobra.NoFileCompletions)
	return w
}

func (w *waiting) check(cmd *cobra.Command, dryRun bool) error {
	switch {
	case w.wanted && dryRun:
		return usageError(cmd, "--dry-run leaves nothing to --wait for")
	case !w.wanted && cmd.Flags().Changed("timeout"):
		return usageError(cmd, "--timeout is only for --wait")
	case w.timeout <= 0:
		return usageError(cmd, "--timeout must be above zero")
	}
	return nil
}

// forWrite follows an environment that was just written, if that is wanted.
func (w *waiting) forWrite(cmd *cobra.Command, service backend, written *kube.Environment) (*kube.Environment, error) {
	if !w.wanted {
		return written, nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), w.timeout)
	defer cancel()

	progress, current := newProgress(cmd), false
	env, err := environment.WaitReady(ctx, service, written, func(env *kube.Environment) {
		current = true
		for _, r := range env.Status.Resources {
			progress.show(r.Key, string(r.State), r.Message)
		}
		for _, a := range env.Status.Addons {
			progress.show("add-on "+a.Name, string(a.State), a.Message)
		}
	})
	if w.despiteAddons && errors.As(err, &environment.AddonError{}) {
		note(cmd, "The change is made, but %s", err)
		return env, nil
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		state := "Crossplane has not yet reported on it"
		if env != nil {
			if phase, message := env.Summary(); current || phase == v1alpha1.PhaseDegraded || phase == v1alpha1.PhaseFailed {
				state = fmt.Sprintf("it is %s (%s)", phase, oneLine(message))
			}
		}
		return nil, timedOutf("gave up waiting for %s after %s: %s; the work goes on, and `appenv get %[1]s` shows it", written.Name, w.timeout, state)
	} else if err != nil {
		return nil, err
	}

	held := environment.Deferred(env)
	if len(held) == 0 {
		note(cmd, "%s is Ready. %s", env.Name, env.Status.Message)
		return env, nil
	}
	note(cmd, "%s is usable, and these changes have not happened yet:", env.Name)
	for _, change := range held {
		note(cmd, "  %s", describePending(env, change))
	}
	return env, nil
}

var impacts = map[v1alpha1.Impact]string{
	v1alpha1.ImpactRestart:      " (with a restart)",
	v1alpha1.ImpactIrreversible: " (cannot be undone)",
	v1alpha1.ImpactLosesData:    " (erases its data)",
}

func describePending(env *kube.Environment, c v1alpha1.PendingChange) string {
	change := fmt.Sprintf("%s %s from %s to %s", c.Service, c.Field, c.From, c.To)
	if c.Service == v1alpha1.ServiceAddons {
		if change = "a run of the add-on " + c.Field; c.To == v1alpha1.AddonRemoved {
			change = "the removal of the add-on " + c.Field
		}
	}
	switch change += impacts[c.Impact]; {
	case c.Window != "":
		return fmt.Sprintf("%s waits for the maintenance window, %s UTC", change, c.Window)
	case c.Approval != "" && c.Approval != env.Annotations[v1alpha1.AnnotationApproveChanges]:
		return fmt.Sprintf("%s waits for your approval: appenv update %s -n %s --approve %s", change, env.Name, env.Namespace, c.Approval)
	}
	return change
}

// progress writes a line whenever a part's state changes. Plain lines read as
// well in a CI log as on a terminal.
type progress struct {
	cmd   *cobra.Command
	start time.Time
	shown map[string]string
}

func newProgress(cmd *cobra.Command) *progress {
	return &progress{cmd: cmd, start: time.Now(), shown: map[string]string{}}
}

func (p *progress) show(part, state, message string) {
	line := strings.TrimSpace(fmt.Sprintf("%-28s %-11s %s", part, state, message))
	if p.shown[part] != line {
		p.shown[part] = line
		note(p.cmd, "%7s  %s", time.Since(p.start).Round(time.Second), line)
	}
}
