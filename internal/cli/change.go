package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/internal/schema"
)

// A change is what update, rollback and delete share: plan, ask, act and wait.
type change struct {
	cluster     *cluster
	waiting     *waiting
	yes, dryRun bool
	// output is nil for a command whose plan is always text.
	output *choice
}

func addChange(cmd *cobra.Command, waitUntil string) *change {
	c := &change{}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask first")
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the plan, and change nothing")
	c.waiting = addWaiting(cmd, waitUntil)
	c.cluster = takeName(cmd)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return c.waiting.check(cmd, c.dryRun) }
	return c
}

const untilApplied = "until it is Ready, or waits for a window or an approval"

// A proposal is a plan, with the way to ask about it and to carry it out.
type proposal struct {
	*environment.Preview
	confirm, apply func() error
}

// maxPlans is how often an environment may change under a command.
const maxPlans = 5

// agree applies a plan only as it was shown, and plans again if env has moved
// since. propose returns nil if there is nothing to do. With no service, it reads env itself.
func (c *change) agree(
	cmd *cobra.Command, service backend, env *kube.Environment, propose func(*kube.Environment) (*proposal, error),
) (applied bool, err error) {
	for attempt, asks := 1, false; ; attempt++ {
		p, err := propose(env)
		if p == nil {
			return false, err
		}
		if c.dryRun || p.Action == restapi.Refuse {
			return false, c.showPreview(cmd, env, p.Preview)
		}
		if asks = !c.yes && (asks || p.Disruptive); asks {
			if err := c.showPreview(cmd, env, p.Preview); err != nil {
				return false, err
			}
			if err := p.confirm(); err != nil {
				return false, err
			}
		}
		err = p.apply()
		// With nobody to ask, the plan comes last, so that only the one applied is printed.
		if err == nil && !asks {
			return true, c.showPreview(cmd, env, p.Preview)
		}
		if _, changed := errors.AsType[*environment.PlanChangedError](err); !changed || attempt == maxPlans {
			return err == nil, err
		}
		if asks {
			note(cmd, "%s has changed since that plan was made, so nothing was done. This is the plan now:", env.Name)
		}
		if service == nil {
			continue
		}
		if env, err = service.Get(cmd.Context(), env.Namespace, env.Name); err != nil {
			return false, err
		}
	}
}

// edit plans an edit, asks if it is disruptive, and makes it.
func (c *change) edit(cmd *cobra.Command, service backend, env *kube.Environment, editOf func(*kube.Environment) (environment.Edit, error)) error {
	var written *kube.Environment
	applied, err := c.agree(cmd, service, env, func(env *kube.Environment) (*proposal, error) {
		edit, err := editOf(env)
		if err != nil {
			return nil, err
		}
		preview, err := service.PlanUpdate(cmd.Context(), env, edit)
		switch {
		case edit.Approve != "" && schema.ProblemsIn(err).Concern("approve"):
			return nil, refusedf("no change of %s waits for the approval %q; `appenv get %[1]s` shows what is pending", env.Name, edit.Approve)
		case err != nil:
			return nil, byFlag(err)
		case preview.NoOp && preview.Action != restapi.Refuse:
			say(cmd, "%s", strings.Join(append([]string{env.Name + " already has these parameters."}, edit.Notes...), " "))
			written = env
			return nil, nil
		}
		return &proposal{
			Preview: preview,
			confirm: func() error { return confirmChange(cmd, env) },
			apply: func() (err error) {
				if written, err = service.Update(cmd.Context(), env, edit, preview.Digest); err != nil {
					return fmt.Errorf("cannot update %s: %w", env.Name, err)
				}
				return nil
			},
		}, nil
	})
	if applied {
		say(cmd, "Updated %s in namespace %s.", env.Name, env.Namespace)
	}
	if err == nil && written != nil {
		_, err = c.waiting.forWrite(cmd, service, written)
	}
	return err
}

func confirmChange(cmd *cobra.Command, env *kube.Environment) error {
	return confirm(cmd, "this change", fmt.Sprintf("Change %s in namespace %s? [y/N]", env.Name, env.Namespace), "y", "yes")
}

func (c *change) writePlan(cmd *cobra.Command, p *restapi.Plan) error {
	if c.output != nil && c.output.value == formatMarkdown {
		return plan.WriteMarkdown(cmd.OutOrStdout(), []*restapi.Plan{p})
	}
	return plan.Write(cmd.OutOrStdout(), p, useColour(cmd))
}

// showPreview fails if the plan is a refusal.
func (c *change) showPreview(cmd *cobra.Command, env *kube.Environment, preview *environment.Preview) error {
	if preview.Unplanned == "" {
		err := c.writePlan(cmd, &preview.Plan)
		if err == nil && preview.Action == restapi.Refuse {
			return refusedf("refused; %s was left as it is", env.Name)
		}
		return err
	}
	say(cmd, "%s/%s", env.Namespace, env.Name)
	for _, change := range preview.Parameters {
		say(cmd, "  %s", plan.Show(change))
	}
	for _, consequence := range preview.Consequences {
		say(cmd, "%s", consequence.Message)
	}
	if preview.Disruptive {
		say(cmd, "This may restart the database or the cache, or lift protection, and may not be reversible.")
		if ttl := env.Spec.Parameters.TTL; ttl != "" && env.Status.Protected {
			say(cmd, "Without protection it expires %s after its creation, which may have passed, and leaves no final snapshot.", ttl)
		}
	}
	note(cmd, "Admission accepts this, but there is no full plan: %s.", strings.TrimSuffix(preview.Unplanned, "."))
	return nil
}
