package kube

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
)

const fieldManager = "appenv"

// AnnotationLastApplied is kubectl's, so that it and appenv can take turns on one file.
const AnnotationLastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// An Environment is an XR or a claim, as the cluster returned it.
type Environment struct {
	v1alpha1.ApplicationEnvironment
	// Object also has the fields that Crossplane adds.
	Object object.Object
}

// Decode reads an environment as the cluster returned it.
func Decode(o object.Object) (*Environment, error) {
	env := &Environment{Object: o}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o, &env.ApplicationEnvironment); err != nil {
		return nil, fmt.Errorf("cannot read environment %q: %w", o.Name(), err)
	}
	return env, nil
}

// decoded finishes a request that returns an environment.
func (c *Client) decoded(u *unstructured.Unstructured, err error) (*Environment, error) {
	if err != nil {
		return nil, c.explain(err)
	}
	return Decode(u.Object)
}

func crossplaneText(o object.Object, field string) string {
	text, _ := o.CrossplaneField(field).(string)
	return text
}

// Key returns the environment's namespace and name.
func (e *Environment) Key() restapi.Key { return restapi.Key{Namespace: e.Namespace, Name: e.Name} }

// Provider returns the environment's cloud, or the name of its Composition if
// that is not one of the chart's. It is empty until a default has been chosen.
func (e *Environment) Provider() string {
	if name := crossplaneText(e.Object, "compositionRef.name"); name != "" {
		cloud, _ := v1alpha1.ChannelOf(name)
		return cloud
	}
	return crossplaneText(e.Object, "compositionSelector.matchLabels.provider")
}

// Target returns where the environment lives, or until the function has said, where it asks to.
func (e *Environment) Target() string {
	if e.Status.Phase == "" {
		return e.Spec.Parameters.Target
	}
	return e.Status.Target
}

// Stale reports whether the function has written a status, and can no longer bring it up to date.
func (e *Environment) Stale() bool {
	valid := meta.FindStatusCondition(e.Status.Conditions, v1alpha1.ConditionValid)
	return e.Status.Phase != "" && (meta.IsStatusConditionFalse(e.Status.Conditions, "Synced") || (valid != nil && valid.Status != metav1.ConditionTrue))
}

// Manifest returns a new environment with nothing but what is given. An empty
// provider leaves the choice to the cluster.
func (s Scope) Manifest(namespace, name, provider string, parameters map[string]any) object.Object {
	o := object.Object{"apiVersion": v1alpha1.APIVersion, "kind": s.Kind()}
	o.Set("metadata.name", name)
	o.Set("metadata.namespace", namespace)
	o.Set("spec.parameters", parameters)
	if provider != "" {
		o.Set(s.crossplanePath("compositionSelector.matchLabels.provider"), provider)
	}
	return o
}

// Get returns an environment.
func (c *Client) Get(ctx context.Context, namespace, name string) (*Environment, error) {
	o, err := c.find(ctx, c.environments(namespace), name)
	if err != nil {
		return nil, err
	}
	if o == nil {
		return nil, Errorf(restapi.ReasonNotFound, "there is no environment %q in namespace %q", name, namespace)
	}
	return Decode(o)
}

// List returns the environments that match a label selector. An empty
// namespace means all of them.
func (c *Client) List(ctx context.Context, namespace, selector string) ([]*Environment, error) {
	items, err := c.list(ctx, c.environments(namespace), selector)
	if err != nil {
		return nil, err
	}
	environments := make([]*Environment, len(items))
	for i, item := range items {
		if environments[i], err = Decode(item); err != nil {
			return nil, err
		}
	}
	return environments, nil
}

// dryRunOption has admission judge a request, and store nothing.
func dryRunOption(dryRun bool) []string {
	if dryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// Create creates an environment from its manifest.
func (c *Client) Create(ctx context.Context, manifest object.Object, dryRun bool) (*Environment, error) {
	options := metav1.CreateOptions{DryRun: dryRunOption(dryRun), FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict}
	return c.decoded(c.environments(manifest.Namespace()).Create(ctx, &unstructured.Unstructured{Object: manifest}, options))
}

// Patch applies a JSON merge patch to an environment.
func (c *Client) Patch(ctx context.Context, env *Environment, patch []byte, dryRun bool) (*Environment, error) {
	options := metav1.PatchOptions{DryRun: dryRunOption(dryRun), FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict}
	return c.decoded(c.environments(env.Namespace).Patch(ctx, env.Name, types.MergePatchType, patch, options))
}

// Delete deletes the very version that was read as env. Any change since, even of
// its status, is a Conflict, so of several callers only one succeeds.
func (c *Client) Delete(ctx context.Context, env *Environment, dryRun bool) error {
	options := metav1.DeleteOptions{DryRun: dryRunOption(dryRun), Preconditions: &metav1.Preconditions{UID: &env.UID, ResourceVersion: &env.ResourceVersion}}
	return c.explain(c.environments(env.Namespace).Delete(ctx, env.Name, options))
}

// Orphan is Delete, and leaves all that the environment owns.
func (c *Client) Orphan(ctx context.Context, env *Environment) error {
	options := metav1.DeleteOptions{
		PropagationPolicy: new(metav1.DeletePropagationOrphan), Preconditions: &metav1.Preconditions{UID: &env.UID, ResourceVersion: &env.ResourceVersion},
	}
	return c.explain(c.environments(env.Namespace).Delete(ctx, env.Name, options))
}

// Secret returns a Secret, or nil if there is none.
func (c *Client) Secret(ctx context.Context, namespace, name string) (object.Object, error) {
	return c.find(ctx, c.dynamic.Resource(secrets).Namespace(namespace), name)
}
