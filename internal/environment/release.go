package environment

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

	if err := s.pauseReleased(ctx, env); err != nil {
		return err
	}
	// With the environment gone, no second call could carry on, so this outlasts a caller who leaves.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyingTime)
	defer cancel()
	parts, err := s.orphanParts(ctx, env)
	if err != nil {
		return err
	}
	if err := s.WaitDeleted(ctx, []object.Object{env.Object}, func([]object.Object) {}); err != nil {
		return err
	}
	return s.removeObservers(ctx, parts)
}

// stepRelease repeats a step on the newest version of env until it is done.
func (s *Service) stepRelease(ctx context.Context, env *kube.Environment, step func(latest *kube.Environment) (done bool, err error)) error {
	return poll(ctx, func(time.Time) (done bool, err error) {
		latest, err := s.Get(ctx, env.Namespace, env.Name)
		if err == nil {
			err = checkNotReplaced(env, latest)
		}
		if err != nil {
			return false, err
		}
		if latest.Annotations[v1alpha1.AnnotationRelease] != "true" {
			return false, kube.Errorf(restapi.ReasonConflict, "somebody has taken back the release of %q", env.Name)
		}
		if done, err = step(latest); kube.ReasonOf(err) == restapi.ReasonConflict {
			return false, nil
		}
		return done, err
	})
}

// pauseReleased waits until Crossplane has stopped. A reconcile that overlapped the deletion
// would give the parts their owner again, and the garbage collector would then delete them.
func (s *Service) pauseReleased(ctx context.Context, env *kube.Environment) error {
	return s.stepRelease(ctx, env, func(latest *kube.Environment) (bool, error) {
		switch {
		case latest.Status.Management != v1alpha1.ManagementReleased:
			return false, nil
		case latest.DeletionTimestamp != nil:
			return true, nil
		case !latest.Object.Paused():
			return false, s.setPaused(ctx, latest, true)
		}
		return latest.Object.Condition("Synced").Reason == object.ReasonPaused, nil
	})
}

// orphanParts deletes a paused environment, which Crossplane's finalizer then holds until no
// part names it as owner. The garbage collector can miss one that it has not seen yet.
func (s *Service) orphanParts(ctx context.Context, env *kube.Environment) (parts []object.Object, err error) {
	owned := func(part object.Object) bool { return part.ControllerUID() == string(env.UID) }
	err = s.stepRelease(ctx, env, func(latest *kube.Environment) (_ bool, err error) {
		deleting := latest.DeletionTimestamp != nil
		switch parts, err = s.ComposedResources(ctx, latest); {
		case err != nil:
			return false, err
		case deleting && !latest.Object.Paused():
			return true, nil
		case deleting && !slices.ContainsFunc(parts, owned):
			return true, s.setPaused(ctx, latest, false)
		case deleting && slices.Contains(latest.Finalizers, metav1.FinalizerOrphanDependents):
			return false, nil
		}
		return false, s.cluster.Orphan(ctx, latest)
	})
	return parts, err
}

func (s *Service) setPaused(ctx context.Context, env *kube.Environment, paused bool) error {
	_, err := s.patch(ctx, env, Edit{Annotations: map[string]string{object.AnnotationPaused: strconv.FormatBool(paused)}}, nil, persist)
	return err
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
