package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
)

var records = groupVersion.WithResource("deletedenvironments")

// Records returns those of a namespace's deleted environments, or of all, the latest first.
func (c *Client) Records(ctx context.Context, namespace string) ([]v1alpha1.DeletedEnvironment, error) {
	items, err := c.list(ctx, c.dynamic.Resource(records).Namespace(namespace), "")
	if ReasonOf(err) == restapi.ReasonNotFound {
		return nil, nil // The chart is from before there were any.
	}
	var all []v1alpha1.DeletedEnvironment
	for _, item := range items {
		// One that was written by hand, and wrongly, must not hide the others.
		if record := (v1alpha1.DeletedEnvironment{}); runtime.DefaultUnstructuredConverter.FromUnstructured(item, &record) == nil {
			all = append(all, record)
		}
	}
	slices.SortStableFunc(all, func(a, b v1alpha1.DeletedEnvironment) int { return b.Spec.DeletedAt.Compare(a.Spec.DeletedAt.Time) })
	return all, err
}

// Record writes the record of an environment, over any that it has.
func (c *Client) Record(ctx context.Context, namespace string, deletion v1alpha1.Deletion) error {
	life, _, _ := strings.Cut(deletion.UID, "-")
	record := &v1alpha1.DeletedEnvironment{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.APIVersion, Kind: v1alpha1.DeletedKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: deletion.Name + "-" + life}, Spec: deletion,
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(record)
	if err != nil {
		return fmt.Errorf("cannot encode the record of %q: %w", deletion.Name, err)
	}
	_, err = c.dynamic.Resource(records).Namespace(namespace).Apply(ctx, record.Name, &unstructured.Unstructured{Object: fields}, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	return c.explain(err)
}

// Forget deletes a record.
func (c *Client) Forget(ctx context.Context, record *v1alpha1.DeletedEnvironment) error {
	return c.explain(c.dynamic.Resource(records).Namespace(record.Namespace).Delete(ctx, record.Name, metav1.DeleteOptions{}))
}
