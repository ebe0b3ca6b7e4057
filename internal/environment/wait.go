package environment

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
)

const (
	firstInterval = 200 * time.Millisecond
	lastInterval  = 2 * time.Second
	// grace outlasts Crossplane's longest back-off, so trouble that is still
	// there afterwards has been tried again.
	grace = 40 * time.Second
)

// poll looks until look is done or fails, or ctx ends. It rides out a cluster
// that is out of reach for a while, as one is during an upgrade.
func poll(ctx context.Context, look func(now time.Time) (done bool, err error)) error {
	var unreachableSince time.Time
	for interval := firstInterval; ; interval = min(interval+interval/10, lastInterval) {
		now := time.Now()
		switch done, err := look(now); {
		case done:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			unreachableSince = time.Time{}
		case kube.ReasonOf(err) != restapi.ReasonUnreachable:
			return err
		case unreachableSince.IsZero():
			unreachableSince = now
		case now.Sub(unreachableSince) > grace:
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(interval):
		}
	}
}

// A Getter is a Service, or stands in for one.
type Getter interface {
	Get(ctx context.Context, namespace, name string) (*kube.Environment, error)
}

// WaitReady follows the environment that a write returned, until it is Ready or all
// that is left waits for a window or an approval. It reports each status that
// describes the write, and none from before. A refusal or Failed is an error.
func WaitReady(ctx context.Context, s Getter, written *kube.Environment, report func(*kube.Environment)) (env *kube.Environment, err error) {
	w := waiter{written: written}
	err = poll(ctx, func(now time.Time) (bool, error) {
		latest, err := s.Get(ctx, written.Namespace, written.Name)
		if err != nil {
			return false, err
		}
		if err := checkUnedited(written, latest); err != nil {
			return false, err
		}
		if env = latest; w.describes(env) {
			report(env)
		}
		return w.outcome(env, now)
	})
	return env, err
}

// A waiter tells the outcome of a write from what came before it.
type waiter struct {
	written *kube.Environment
	// failingSince is when trouble was first seen that may yet pass.
	failingSince time.Time
}

// reconciled reports whether Crossplane has seen the write. For a claim that
// only means that it was passed on to the XR.
func (w *waiter) reconciled(env *kube.Environment) bool {
	synced := meta.FindStatusCondition(env.Status.Conditions, "Synced")
	return synced != nil && synced.ObservedGeneration >= w.written.Generation
}

// describes reports whether the function wrote env's status for these parameters.
func (w *waiter) describes(env *kube.Environment) bool {
	return w.reconciled(env) && env.Accepted() && env.RotationSeen()
}

func (w *waiter) outcome(env *kube.Environment, now time.Time) (done bool, err error) {
	phase, message := env.Summary()
	refused := meta.IsStatusConditionFalse(env.Status.Conditions, v1alpha1.ConditionValid)
	switch {
	case phase == v1alpha1.PhaseDeleting:
		return true, kube.Errorf(restapi.ReasonFailed, "environment %q is being deleted", env.Name)
	case !w.reconciled(env):
		return false, nil
	case troubled(env, phase):
		// The write may have mended trouble that was already there, and Crossplane's
		// own errors, such as a lost race, mostly pass.
		_, before := w.written.Summary()
		certain := message != before && (refused || (w.describes(env) && env.Status.Phase == v1alpha1.PhaseFailed))
		if w.failingSince.IsZero() {
			w.failingSince = now
		}
		if !certain && now.Sub(w.failingSince) < grace {
			return false, nil
		}
		if refused {
			return true, kube.Errorf(restapi.ReasonInvalid, "the function refuses environment %q: %s", env.Name, message)
		}
		return true, kube.Errorf(restapi.ReasonFailed, "environment %q failed: %s", env.Name, message)
	}
	w.failingSince = time.Time{}
	if failed := stuckAddon(env); failed != nil && w.describes(env) {
		return true, AddonError{kube.Errorf(restapi.ReasonFailed, "the add-on %s of environment %q failed: %s", failed.Name, env.Name, failed.Message)}
	}
	return w.describes(env) && settled(env, phase), nil
}

// outcomeOf is a waiter's verdict at one moment, for clients that keep their own time.
func outcomeOf(env *kube.Environment) restapi.Outcome {
	w := waiter{written: env}
	switch phase, _ := env.Summary(); {
	case phase == v1alpha1.PhaseDeleting || !w.reconciled(env):
	case troubled(env, phase):
		return restapi.Troubled
	case !w.describes(env):
	case stuckAddon(env) != nil:
		return restapi.AddonFailed
	case settled(env, phase):
		return restapi.Settled
	}
	return ""
}

func troubled(env *kube.Environment, phase v1alpha1.Phase) bool {
	// A claim stays Synced while its pipeline fails, and shows that only in Valid.
	valid := meta.FindStatusCondition(env.Status.Conditions, v1alpha1.ConditionValid)
	stalled := meta.IsStatusConditionFalse(env.Status.Conditions, "Synced") || (valid != nil && valid.Status != metav1.ConditionTrue)
	return stalled || phase == v1alpha1.PhaseFailed || (env.Status.Credentials != nil && env.Status.Credentials.State == v1alpha1.RotationFailed)
}

func settled(env *kube.Environment, phase v1alpha1.Phase) bool {
	if protect := env.Spec.Parameters.DeletionProtection; protect != nil && *protect != env.Status.Protected {
		return false
	}
	deferred := len(Deferred(env))
	return phase == v1alpha1.PhaseReady || (phase == v1alpha1.PhaseUpdating && deferred > 0 && deferred == len(env.Status.PendingChanges))
}

// An AddonError ends a wait in which all went well but an add-on.
type AddonError struct{ error }

func (e AddonError) Unwrap() error { return e.error }

// stuckAddon returns one that has failed, once nothing else is under way.
func stuckAddon(env *kube.Environment) (failed *v1alpha1.AddonStatus) {
	status, deferred := env.Status, Deferred(env)
	if slices.ContainsFunc(status.PendingChanges, func(c v1alpha1.PendingChange) bool {
		return c.Service != v1alpha1.ServiceAddons && !slices.Contains(deferred, c)
	}) {
		return nil
	}
	given := env.Annotations[v1alpha1.AnnotationApproveChanges]
	for i, a := range status.Addons {
		if a.State == v1alpha1.AddonRunning || (given != "" && a.Approval == given) || (a.State == v1alpha1.AddonRemoving && a.Message == "") {
			return nil
		}
		if a.State.Failing() && failed == nil {
			failed = &status.Addons[i]
		}
	}
	return failed
}

// Deferred returns the pending changes that wait for a maintenance window, or for
// an approval that has not been given.
func Deferred(e *kube.Environment) []v1alpha1.PendingChange {
	given := e.Annotations[v1alpha1.AnnotationApproveChanges]
	return slices.DeleteFunc(slices.Clone(e.Status.PendingChanges), func(c v1alpha1.PendingChange) bool {
		return c.Window == "" && (c.Approval == "" || c.Approval == given)
	})
}
