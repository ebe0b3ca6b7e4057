package kube

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
)

var rollouts = groupVersion.WithResource("environmentrollouts")

// Rollout returns the cluster's rollout, or nil if it has never had one.
func (c *Client) Rollout(ctx context.Context) (*v1alpha1.EnvironmentRollout, error) {
	found, err := c.find(ctx, c.dynamic.Resource(rollouts), v1alpha1.RolloutName)
	if found == nil {
		return nil, err
	}
	rollout := &v1alpha1.EnvironmentRollout{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(found, rollout); err != nil {
		return nil, fmt.Errorf("cannot read the rollout: %w", err)
	}
	return rollout, nil
}

// PutRollout replaces the very version that was read, or creates the first. Of several
// callers one succeeds, and the others get a Conflict.
func (c *Client) PutRollout(ctx context.Context, rollout *v1alpha1.EnvironmentRollout) error {
	rollout.APIVersion, rollout.Kind, rollout.Name = v1alpha1.APIVersion, v1alpha1.RolloutKind, v1alpha1.RolloutName
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(rollout)
	if err != nil {
		return fmt.Errorf("cannot encode the rollout: %w", err)
	}
	in, written := c.dynamic.Resource(rollouts), &unstructured.Unstructured{Object: fields}
	if rollout.ResourceVersion != "" {
		_, err = in.Update(ctx, written, metav1.UpdateOptions{FieldManager: fieldManager})
	} else if _, err = in.Create(ctx, written, metav1.CreateOptions{FieldManager: fieldManager}); apierrors.IsAlreadyExists(err) {
		return Errorf(restapi.ReasonConflict, "another rollout has just begun")
	}
	return c.explain(err)
}

// Fields are values by their JSON pointers, such as /spec/request.
type Fields map[string]any

// SetInRollout sets some fields, and is a Conflict unless others have the expected values.
func (c *Client) SetInRollout(ctx context.Context, set, expected Fields) error {
	var operations []map[string]any
	for path, value := range expected {
		operations = append(operations, map[string]any{"op": "test", "path": path, "value": value})
	}
	for path, value := range set {
		operations = append(operations, map[string]any{"op": "add", "path": path, "value": value})
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return fmt.Errorf("cannot encode the rollout: %w", err)
	}
	_, err = c.dynamic.Resource(rollouts).Patch(ctx, v1alpha1.RolloutName, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	// A failed test is Invalid too, but names no field.
	if _, explained := apierrors.StatusCause(err, metav1.CauseTypeFieldValueInvalid); apierrors.IsInvalid(err) && !explained {
		return Errorf(restapi.ReasonConflict, "the rollout has changed meanwhile")
	}
	return c.explain(err)
}
