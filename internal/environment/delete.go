package environment

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/plan"
)

// PlanDelete says what Delete would do.
func (s *Service) PlanDelete(ctx context.Context, env *kube.Environment) (*Preview, error) {
	var p *restapi.Plan
	err := s.retryOnConflict(ctx, env, checkUnedited, func(latest *kube.Environment) error {
		p = plan.Deletion(&latest.ApplicationEnvironment)
		return s.cluster.Delete(ctx, latest, dryRun)
	})
	if err != nil {
		if p, err = refusal(env.Object, err); err != nil {
			return nil, err
		}
	}
	return (&Preview{Preview: restapi.Preview{Plan: *p, Disruptive: p.Refusal == nil}}).sealFor(env), nil
}

// Delete deletes the environment that was read as env. See Update for shown, and for conflicts.
func (s *Service) Delete(ctx context.Context, env *kube.Environment, shown string) error {
	judge := func(latest *kube.Environment) error {
		if shown == "" {
			return nil
		}
		p, err := s.PlanDelete(ctx, latest)
		if err != nil {
			return err
		}
		return p.check(shown)
	}
	var closing *kube.Environment
	err := s.writeAsJudged(ctx, env, shown, judge, func(latest *kube.Environment) error {
		if closing = nil; !needsClosing(latest) {
			return s.DeleteExactly(ctx, latest)
		}
		closing = latest
		return s.beginClosing(ctx, latest)
	})
	if err != nil || closing == nil {
		return err
	}
	return s.finishClosing(ctx, closing)
}

// DeleteExactly deletes the very version that was read as env. Its record comes first,
// since afterwards nobody could say who did it.
func (s *Service) DeleteExactly(ctx context.Context, env *kube.Environment) error {
	if err := s.cluster.Delete(ctx, env, dryRun); err != nil {
		return err
	}
	user, err := s.cluster.User(ctx)
	if err == nil && env.DeletionTimestamp == nil {
		err = s.record(ctx, env, user, time.Now())
	}
	// A role or a chart from before there were records must still be able to delete.
	if reason := kube.ReasonOf(err); reason == restapi.ReasonUnreachable || ctx.Err() != nil {
		return fmt.Errorf("cannot write the record that comes first: %w", cmp.Or(err, ctx.Err()))
	}
	if err := s.cluster.Delete(ctx, env, persist); err != nil {
		return err
	}
	_ = s.prune(ctx, env.Namespace) // The next deletion tries again.
	return nil
}

// ComposedResources returns an environment's. Read them before deleting it: they
// outlast it, and nothing lists them afterwards.
func (s *Service) ComposedResources(ctx context.Context, env *kube.Environment) ([]object.Object, error) {
	xr, err := s.cluster.Composite(ctx, env)
	if err != nil {
		return nil, err
	}
	return composed(xr, func(l compose.Selector) (object.Object, error) { return s.lookUpLeaving(ctx, l) })
}

// lookUpLeaving does without a Secret that the caller may not read: the Role that
// lets members do so is collected along with it.
func (s *Service) lookUpLeaving(ctx context.Context, l compose.Selector) (object.Object, error) {
	o, err := s.cluster.LookUp(ctx, l)
	if l.Kind == "Secret" && kube.ReasonOf(err) == restapi.ReasonForbidden {
		return nil, nil
	}
	return o, err
}

// WaitDeleted waits until none of the objects exists. After each look it reports
// them in the same order, with nil for those that are gone.
func (s *Service) WaitDeleted(ctx context.Context, objects []object.Object, report func([]object.Object)) error {
	return poll(ctx, func(time.Time) (bool, error) {
		left, done := make([]object.Object, len(objects)), true
		for i, o := range objects {
			now, err := s.lookUpLeaving(ctx, compose.Selector{APIVersion: o.APIVersion(), Kind: o.Kind(), Namespace: o.Namespace(), Name: o.Name()})
			if err != nil {
				return false, err
			}
			if now != nil && now.Text("metadata.uid") == o.Text("metadata.uid") {
				left[i], done = now, false
			}
		}
		report(left)
		return done, nil
	})
}
