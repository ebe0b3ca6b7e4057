package caller

import (
	"cmp"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

func decode(call *compose.Request, rsp *fnv1.RunFunctionResponse) (*compose.Result, error) {
	composite := rsp.GetDesired().GetComposite()
	result := &compose.Result{
		Provider: cmp.Or(call.Input.Text("provider"), v1beta1.Default().Provider), Usable: composite.GetReady() != fnv1.Ready_READY_FALSE,
		Requirements: map[string]compose.Selector{}, Searches: map[string]compose.Search{},
	}
	for _, r := range rsp.GetResults() {
		if r.GetSeverity() == fnv1.Severity_SEVERITY_FATAL {
			return nil, &compose.Refusal{Reason: cmp.Or(r.GetReason(), v1alpha1.ReasonInternalError), Message: r.GetMessage()}
		}
		result.Events = append(result.Events, compose.Event{Warning: r.GetSeverity() == fnv1.Severity_SEVERITY_WARNING, Reason: r.GetReason(), Message: r.GetMessage()})
	}
	status := object.From(composite.GetResource().AsMap()["status"])
	if runtime.DefaultUnstructuredConverter.FromUnstructured(status, &result.Status) != nil || len(result.Status.History) == 0 {
		return nil, compose.Refuse(v1alpha1.ReasonInternalError, "The function's answer has no environment's status. Its package may be another function's.")
	}
	if running := call.Composite.Child("status.estimatedMonthlyCost"); running != nil {
		result.RunningCost = &v1alpha1.Cost{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(running, result.RunningCost); err != nil {
			return nil, fmt.Errorf("cannot read the environment's cost: %w", err)
		}
	}

	for key, r := range rsp.GetDesired().GetResources() {
		result.Desired = append(result.Desired, compose.Desired{Key: key, Object: r.GetResource().AsMap(), Ready: r.GetReady() == fnv1.Ready_READY_TRUE})
	}
	for _, c := range rsp.GetConditions() {
		result.Conditions = append(result.Conditions,
			compose.Condition{Type: c.GetType(), Holds: c.GetStatus() == fnv1.Status_STATUS_CONDITION_TRUE, Reason: c.GetReason(), Message: c.GetMessage()})
	}
	for _, c := range result.Status.PendingChanges {
		result.Changes = append(result.Changes, compose.Change{PendingChange: c, Noun: c.Field, Effects: []compose.Effect{effectOf(c)}})
	}
	for name, s := range rsp.GetRequirements().GetResources() {
		for label, value := range s.GetMatchLabels().GetLabels() {
			result.Searches[name] = compose.Search{APIVersion: s.GetApiVersion(), Kind: s.GetKind(), Label: label, Value: value}
		}
		if s.GetMatchName() != "" {
			result.Requirements[name] = compose.Selector{APIVersion: s.GetApiVersion(), Kind: s.GetKind(), Namespace: s.GetNamespace(), Name: s.GetMatchName()}
		}
	}
	return result, nil
}

var impactWords = map[v1alpha1.Impact]string{
	v1alpha1.ImpactRestart: ", with a restart", v1alpha1.ImpactIrreversible: ", which cannot be undone", v1alpha1.ImpactLosesData: ", which loses data",
}

// effectOf says what the status does. The function's own sentence does not travel.
func effectOf(c v1alpha1.PendingChange) compose.Effect {
	return compose.Has(cmp.Or(c.Impact, v1alpha1.ImpactNone), "Changes %s from %s to %s%s.", c.Service+" "+c.Field, cmp.Or(c.From, "nothing"), cmp.Or(c.To, "nothing"), impactWords[c.Impact])
}
