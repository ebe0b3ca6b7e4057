package environment

import (
	"context"
	"fmt"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/imports"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/plan"
)

const tidyingTime = time.Minute

var releasing = Edit{Annotations: map[string]string{v1alpha1.AnnotationRelease: "true"}}

// PlanRelease says what Release would do.
func (s *Service) PlanRelease(ctx context.Context, env *kube.Environment) (*Preview, error) {
	p := plan.Release(&env.ApplicationEnvironment)
	err := s.retryOnConflict(ctx, env, checkUnedited, func(latest *kube.Environment) error {
		_, err := s.patch(ctx, latest, releasing, nil, dryRun)
		return err
	})
	if err == nil {
		err = s.checkMayRelease(ctx, env)
	}
	if err != nil {
		if p, err = refusal(env.Object, err); err != nil {
			return nil, err
		}
	}
	return (&Preview{Preview: restapi.Preview{Plan: *p, Disruptive: p.Refusal == nil}}).sealFor(env), nil
}

// checkMayRelease finds what would stop a release only half-way.
func (s *Service) checkMayRelease(ctx context.Context, env *kube.Environment) error {
	if c := env.Status.Credentials; c != nil && (c.State == v1alpha1.Rotating || c.State == v1alpha1.RotationFailed) {
		return kube.Errorf(restapi.ReasonDenied, "A rotation of %s has not ended, so its passwords are not settled. Let it finish first.", env.Name)
	}
	neighbours, err := s.List(ctx, env.Namespace, "")
	if borrower := borrowerOf(env, neighbours); borrower != "" {
		return kube.Errorf(restapi.ReasonDenied, "Environment %s uses the database of %s. Remove its databaseFrom first.", borrower, env.Name)
	}
	return err
}

// Release removes an environment, and leaves its cloud's resources and its Secrets. If ctx
// ends first, a second call carries on. See Update for shown.
func (s *Service) Release(ctx context.Context, env *kube.Environment, shown string) error {
	judge := func(latest *kube.Environment) error {
		p, err := s.PlanRelease(ctx, latest)
		if err != nil {
			return err
		}
		if err := p.check(shown); err != nil {
			return err
		}
		return p.Err()
	}
	if err := s.writeAsJudged(ctx, env, shown, judge, func(latest *kube.Environment) error {
		_, err := s.patch(ctx, latest, releasing, nil, persist)
		return err
	}); err != nil {
		return err
	}

	var parts []object.Object
	if err := poll(ctx, func(time.Time) (bool, error) {
		latest, err := s.Get(ctx, env.Namespace, env.Name)
		if err == nil {
			err = checkNotReplaced(env, latest)
		}
		if err != nil || latest.Status.Management != v1alpha1.ManagementReleased {
			return false, err
		}
		if parts, err = s.ComposedResources(ctx, latest); err == nil {
			err = s.cluster.Orphan(ctx, latest)
		}
		if kube.ReasonOf(err) == restapi.ReasonConflict {
			return false, nil
		}
		return true, err
	}); err != nil {
		return err
	}
	// With the environment gone, no second call could carry on, so this outlasts a caller who leaves.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyingTime)
	defer cancel()
	if err := s.WaitDeleted(ctx, []object.Object{env.Object}, func([]object.Object) {}); err != nil {
		return err
	}
	return s.removeObservers(ctx, parts)
}

// removeObservers deletes the parts that only refer to what runs, each as it was seen to be.
func (s *Service) removeObservers(ctx context.Context, parts []object.Object) error {
	for _, part := range parts {
		if err := poll(ctx, func(time.Time) (bool, error) {
			now, err := s.lookUpLeaving(ctx, compose.Selector{APIVersion: part.APIVersion(), Kind: part.Kind(), Namespace: part.Namespace(), Name: part.Name()})
			if err == nil && imports.OnlyRefers(now) && now.ControllerUID() == "" {
				err = s.cluster.Remove(ctx, now)
			}
			if reason := kube.ReasonOf(err); reason == restapi.ReasonConflict || reason == restapi.ReasonNotFound {
				return false, nil
			}
			return true, err
		}); err != nil {
			return fmt.Errorf("the environment is released, but its %s %s is left, and can be deleted: %w", part.Kind(), part.Name(), err)
		}
	}
	return nil
}
