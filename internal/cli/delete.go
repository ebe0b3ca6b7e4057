package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

func newDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete NAME",
		Short: "Delete an environment and its data, after showing the plan",
		Long: `Delete shows what would go and which final snapshot would stay, then asks you
to type the environment's name. A protected environment is refused.`,
		Example: `  appenv delete shop-review --wait

  # A protected one
  appenv update shop --deletion-protection=false --wait
  appenv delete shop`,
	}
	c := addChange(cmd, "until its parts are gone")
	ignoreNotFound := cmd.Flags().Bool("ignore-not-found", false, "succeed if there is no such environment")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := c.delete(cmd, args[0])
		if reason := kube.ReasonOf(err); *ignoreNotFound && (reason == restapi.ReasonNotFound || reason == restapi.ReasonDeleting) {
			note(cmd, "%s is gone already, or going.", args[0])
			return nil
		}
		return err
	}
	return cmd
}

func (c *change) delete(cmd *cobra.Command, name string) error {
	service, namespace, err := c.cluster.connect(cmd)
	if err != nil {
		return err
	}
	env, parts, err := service.Find(cmd.Context(), namespace, name)
	if err != nil {
		return err
	}
	if len(parts) > 0 {
		say(cmd, "%s is already being deleted. %s", name, env.Status.Message)
		return c.followDeletion(cmd, service, env, parts, nil)
	}
	var unread error
	applied, err := c.agree(cmd, service, env, func(env *kube.Environment) (*proposal, error) {
		preview, err := service.PlanDelete(cmd.Context(), env)
		if err != nil {
			return nil, err
		}
		return &proposal{
			Preview: preview,
			confirm: func() error {
				return confirm(cmd, "a deletion", fmt.Sprintf("To delete %s from namespace %s, type its name:", name, env.Namespace), name)
			},
			apply: func() error {
				if c.waiting.wanted {
					if parts, unread = service.ComposedResources(cmd.Context(), env); unread != nil && kube.ReasonOf(unread) != restapi.ReasonForbidden {
						return fmt.Errorf("cannot read the parts to wait for, so nothing was deleted: %w", unread)
					}
				}
				if err := service.Delete(cmd.Context(), env, preview.Digest); err != nil {
					return fmt.Errorf("cannot delete %s: %w", name, err)
				}
				return nil
			},
		}, nil
	})
	if err != nil || !applied {
		return err
	}
	say(cmd, "Deleting %s from namespace %s.", name, env.Namespace)
	return c.followDeletion(cmd, service, env, parts, unread)
}

// followDeletion waits, if that is wanted. unread is why the parts are not known.
func (c *change) followDeletion(cmd *cobra.Command, service backend, env *kube.Environment, parts []object.Object, unread error) error {
	if !c.waiting.wanted {
		return nil
	}
	if env.UID != "" {
		parts = append(parts, env.Object)
	}
	if err := c.waiting.forDeletion(cmd, service, parts); err != nil {
		return err
	}
	if unread != nil {
		note(cmd, "%s is gone, but the cloud may still be deleting its parts, which cannot be followed: %v.", env.Name, unread)
	} else {
		note(cmd, "%s and its parts are gone.", env.Name)
	}
	return nil
}

func (w *waiting) forDeletion(cmd *cobra.Command, service backend, objects []object.Object) error {
	ctx, cancel := context.WithTimeout(cmd.Context(), w.timeout)
	defer cancel()

	names := make([]string, len(objects))
	for i, o := range objects {
		names[i] = cmp.Or(o.Annotation(object.AnnotationKey), o.Name())
	}
	progress, awaited := newProgress(cmd), names
	err := service.WaitDeleted(ctx, objects, func(left []object.Object) {
		awaited = nil
		for i, o := range left {
			if o == nil {
				progress.show(names[i], "Deleted", "")
				continue
			}
			awaited = append(awaited, names[i])
			progress.show(names[i], "Deleting", managed.ObstacleTo(o).Message)
		}
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		return timedOutf("gave up waiting for %s after %s; the deletion goes on", oneLine(schema.Join(slices.Compact(awaited), "and")), w.timeout)
	}
	return err
}
