package v1alpha1

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Phase sums an environment up in one word.
type Phase string

// The phases of an environment.
const (
	// PhaseProvisioning is not yet usable, with no error.
	PhaseProvisioning Phase = "Provisioning"
	// PhaseReady is usable, with nothing pending.
	PhaseReady Phase = "Ready"
	// PhaseUpdating is usable, with a change in flight or waiting.
	PhaseUpdating Phase = "Updating"
	// PhaseDegraded was usable; a part now reports an error or is unavailable.
	PhaseDegraded Phase = "Degraded"
	// PhaseFailed was never usable, and a part reports an error.
	PhaseFailed Phase = "Failed"
	// PhaseDeleting comes only from Summary: functions do not run on deletion.
	PhaseDeleting Phase = "Deleting"
)

// WasUsable reports whether an environment in this phase has ever served.
func (p Phase) WasUsable() bool {
	return p == PhaseReady || p == PhaseUpdating || p == PhaseDegraded
}

// The conditions that the function sets, on the environment and on its claim.
const (
	ConditionValid         = "Valid"
	ConditionDatabaseReady = "DatabaseReady"
	ConditionCacheReady    = "CacheReady"
)

// Reasons for the Valid condition. All but the first come with a Fatal result,
// after which Crossplane changes nothing.
const (
	ReasonAccepted          = "Accepted"
	ReasonInvalidParameters = "InvalidParameters"
	ReasonInvalidSettings   = "InvalidSettings"
	ReasonDatabaseMissing   = "DatabaseMissing"
	ReasonNameTaken         = "NameTaken"
	ReasonUnsafeChange      = "UnsafeChange"
	ReasonInternalError     = "InternalError"
)

// Summary returns the phase and message to show for an environment or claim.
// Status alone can be stale: it does not change during deletion, after a Fatal
// result, or until Crossplane has run the function.
func (e *ApplicationEnvironment) Summary() (Phase, string) {
	if e.Status.Phase == PhaseDeleting { // A client has worked it out from what is left.
		return PhaseDeleting, e.Status.Message
	}
	if e.DeletionTimestamp != nil {
		return PhaseDeleting, "The environment is being deleted."
	}
	if problem, found := e.Status.blocker(); found {
		if e.Status.Phase.WasUsable() {
			return PhaseDegraded, problem
		}
		return PhaseFailed, problem
	}
	if e.Status.Phase == "" {
		return PhaseProvisioning, "Waiting for Crossplane."
	}
	if e.Status.Phase == PhaseReady && len(e.Status.History) > 0 && (!e.Accepted() || !e.RotationSeen()) {
		return PhaseUpdating, "Waiting for Crossplane to take up the edit."
	}
	return e.Status.Phase, e.Status.Message
}

// Accepted reports whether the function wrote the status for the parameters
// that the spec has now.
func (e *ApplicationEnvironment) Accepted() bool {
	history := e.Status.History
	return len(history) > 0 && reflect.DeepEqual(history[len(history)-1].Parameters, e.Spec.Parameters)
}

// blocker returns whatever keeps the status from being current.
func (s *Status) blocker() (string, bool) {
	valid := meta.FindStatusCondition(s.Conditions, ConditionValid)
	synced := meta.FindStatusCondition(s.Conditions, "Synced")
	failing := synced != nil && synced.Status == metav1.ConditionFalse
	switch {
	// Synced wraps a refusal that is current. Any other error came after it.
	case valid != nil && valid.Status == metav1.ConditionFalse && (!failing || strings.Contains(synced.Message, "fatal result")):
		return valid.Message, true
	case failing:
		return synced.Message, true
	case valid != nil && valid.Status == metav1.ConditionUnknown:
		// All that a claim shows of a failing pipeline: its Synced stays True.
		return valid.Message, true
	}
	return "", false
}
