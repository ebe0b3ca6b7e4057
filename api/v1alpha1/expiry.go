package v1alpha1

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
)

// Expiry returns when the environment may be deleted, or zero if it may not be.
// Status alone can be stale, so it must agree with what the spec now asks.
func (e *ApplicationEnvironment) Expiry() time.Time {
	asked, history := e.Spec.Parameters, e.Status.History
	if e.Status.ExpiresAt == nil || e.Status.Protected || len(history) == 0 || asked.Lifetime() == 0 {
		return time.Time{}
	}
	switch accepted := history[len(history)-1].Parameters; {
	case asked.DeletionProtection != nil && *asked.DeletionProtection:
		return time.Time{}
	case asked.DeletionProtection == nil && (accepted.DeletionProtection != nil || accepted.Tier != asked.Tier):
		// Only the function knows whether this tier protects.
		return time.Time{}
	}
	if extended := e.CreationTimestamp.Add(asked.Lifetime()); extended.After(e.Status.ExpiresAt.Time) {
		return extended.UTC()
	}
	return e.Status.ExpiresAt.UTC()
}

// ExpiryHold says why an environment that has an Expiry must not be deleted for
// now, or is empty. Expiry leaves no snapshot, so it needs a status that is current.
func (e *ApplicationEnvironment) ExpiryHold() string {
	synced := meta.FindStatusCondition(e.Status.Conditions, "Synced")
	_, blocked := e.Status.blocker()
	switch {
	case e.Expiry().IsZero():
		return ""
	case e.Annotations["crossplane.io/paused"] == "true":
		return "it is paused"
	case e.Annotations[AnnotationRelease] == "true":
		return "it is being released"
	case blocked:
		return "it is refused, or cannot be reconciled"
	case !e.Accepted() || (synced != nil && synced.ObservedGeneration < e.Generation):
		return "its last edit has not been taken up"
	}
	return ""
}
