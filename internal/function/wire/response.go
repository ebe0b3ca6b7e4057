package wire

import (
	"errors"
	"fmt"
	"maps"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/function/fastpath"
)

// Write returns the response that carries result. It adds to what earlier
// pipeline steps desire, and leaves req as it was.
func Write(req *fnv1.RunFunctionRequest, result *compose.Result) (*fnv1.RunFunctionResponse, error) {
	composite, err := writeComposite(req.GetDesired().GetComposite(), result)
	if err != nil {
		return nil, err
	}
	rsp := passThrough(req)
	if rsp.Context, err = writeContext(req.GetContext(), result); err != nil {
		return nil, fmt.Errorf("cannot encode the report for later steps: %w", err)
	}
	rsp.Meta.Ttl = durationpb.New(result.Recheck)
	rsp.Desired = &fnv1.State{Composite: composite, Resources: make(map[string]*fnv1.Resource, len(result.Desired))}
	maps.Copy(rsp.GetDesired().GetResources(), req.GetDesired().GetResources())
	for _, r := range result.Desired {
		resource, err := fastpath.Seal(r.Object)
		if err != nil {
			return nil, fmt.Errorf("cannot encode resource %s: %w", r.Key, err)
		}
		ready := fnv1.Ready_READY_FALSE
		if r.Ready {
			ready = fnv1.Ready_READY_TRUE
		}
		rsp.Desired.Resources[r.Key] = &fnv1.Resource{Resource: resource, Ready: ready}
	}

	rsp.Requirements = writeRequirements(result.Requirements, result.Searches)
	for _, c := range result.Conditions {
		writeCondition(rsp, c)
	}
	for _, e := range result.Events {
		writeEvent(rsp, e)
	}
	return rsp, nil
}

// Reason returns the reason that a refusal for err gives.
func Reason(err error) string {
	if refusal, ok := errors.AsType[*compose.Refusal](err); ok {
		return refusal.Reason
	}
	return v1alpha1.ReasonInternalError
}

// Refuse returns the Fatal response for err.
func Refuse(req *fnv1.RunFunctionRequest, err error) *fnv1.RunFunctionResponse {
	reason := Reason(err)
	rsp := passThrough(req)
	// A Fatal result reaches only the XR; the condition reaches its claim too.
	writeCondition(rsp, compose.Condition{Type: v1alpha1.ConditionValid, Reason: reason, Message: err.Error()})
	rsp.Results = []*fnv1.Result{{
		Severity: fnv1.Severity_SEVERITY_FATAL, Reason: &reason, Message: err.Error(), Target: fnv1.Target_TARGET_COMPOSITE.Enum(),
	}}
	return rsp
}

// passThrough returns a response that leaves earlier steps' work as it is.
func passThrough(req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	return &fnv1.RunFunctionResponse{
		Meta:    &fnv1.ResponseMeta{Tag: req.GetMeta().GetTag()},
		Desired: req.GetDesired(),
		Context: req.GetContext(),
	}
}

func writeComposite(earlier *fnv1.Resource, result *compose.Result) (*fnv1.Resource, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&result.Status)
	if err != nil {
		return nil, fmt.Errorf("cannot convert the status: %w", err)
	}
	status, err := fastpath.Seal(fields)
	if err != nil {
		return nil, fmt.Errorf("cannot encode the status: %w", err)
	}

	composite := &fnv1.Resource{Resource: &structpb.Struct{Fields: map[string]*structpb.Value{}}}
	if err := mergeUnsealed(composite, earlier); err != nil {
		return nil, fmt.Errorf("cannot copy what earlier steps desire of the environment: %w", err)
	}
	for name, value := range composite.GetResource().GetFields()["status"].GetStructValue().GetFields() {
		if _, ours := fields[name]; ours {
			continue
		}
		if status.GetFields() == nil {
			status.Fields = map[string]*structpb.Value{}
		}
		status.Fields[name] = value
	}
	composite.Resource.Fields["status"] = structpb.NewStructValue(status)
	if result.OnlyAtVersion != "" {
		metadata := map[string]*structpb.Value{"resourceVersion": structpb.NewStringValue(result.OnlyAtVersion)}
		maps.Copy(metadata, composite.GetResource().GetFields()["metadata"].GetStructValue().GetFields())
		composite.Resource.Fields["metadata"] = structpb.NewStructValue(&structpb.Struct{Fields: metadata})
	}

	for key, value := range result.Details {
		if composite.GetConnectionDetails() == nil {
			composite.ConnectionDetails = map[string][]byte{}
		}
		composite.ConnectionDetails[key] = []byte(value)
	}
	// Never READY_TRUE, which would override other steps' unready resources.
	if !result.Usable {
		composite.Ready = fnv1.Ready_READY_FALSE
	}
	return composite, nil
}

// mergeUnsealed is proto.Merge by way of bytes, which opens sealed Structs.
func mergeUnsealed(into, from proto.Message) error {
	encoded, err := proto.Marshal(from)
	if err != nil {
		return err
	}
	return proto.UnmarshalOptions{Merge: true}.Unmarshal(encoded, into)
}

func writeRequirements(lookups map[string]compose.Selector, searches map[string]compose.Search) *fnv1.Requirements {
	if len(lookups)+len(searches) == 0 {
		return nil
	}
	selectors := make(map[string]*fnv1.ResourceSelector, len(lookups))
	for name, lookup := range lookups {
		selectors[name] = &fnv1.ResourceSelector{
			ApiVersion: lookup.APIVersion,
			Kind:       lookup.Kind,
			Match:      &fnv1.ResourceSelector_MatchName{MatchName: lookup.Name},
		}
		if lookup.Namespace != "" {
			selectors[name].Namespace = &lookup.Namespace
		}
	}
	for name, search := range searches {
		selectors[name] = &fnv1.ResourceSelector{
			ApiVersion: search.APIVersion,
			Kind:       search.Kind,
			Match:      &fnv1.ResourceSelector_MatchLabels{MatchLabels: &fnv1.MatchLabels{Labels: map[string]string{search.Label: search.Value}}},
		}
	}
	return &fnv1.Requirements{Resources: selectors}
}

func writeCondition(rsp *fnv1.RunFunctionResponse, c compose.Condition) {
	condition := &fnv1.Condition{
		Type: c.Type, Status: fnv1.Status_STATUS_CONDITION_FALSE, Reason: c.Reason, Target: fnv1.Target_TARGET_COMPOSITE_AND_CLAIM.Enum(),
	}
	if c.Holds {
		condition.Status = fnv1.Status_STATUS_CONDITION_TRUE
	}
	if c.Message != "" {
		condition.Message = &c.Message
	}
	rsp.Conditions = append(rsp.Conditions, condition)
}

func writeEvent(rsp *fnv1.RunFunctionResponse, e compose.Event) {
	severity := fnv1.Severity_SEVERITY_NORMAL
	if e.Warning {
		severity = fnv1.Severity_SEVERITY_WARNING
	}
	rsp.Results = append(rsp.Results, &fnv1.Result{
		Severity: severity, Reason: &e.Reason, Message: e.Message, Target: fnv1.Target_TARGET_COMPOSITE_AND_CLAIM.Enum(),
	})
}
