package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/deploy"
	"github.com/acme/function-appenv/internal/object"
)

// labelTeamNamespace marks a team's namespace, with the team's name.
const labelTeamNamespace = v1alpha1.Group + "/team"

// A Source lists and watches one kind in every namespace, for an informer.
type Source struct {
	// Resource and Kind name what is watched.
	Resource, Kind string
	// Example is an empty object of the type that the source gives.
	Example runtime.Object
	List    func(context.Context, metav1.ListOptions) (runtime.Object, error)
	Watch   func(context.Context, metav1.ListOptions) (watch.Interface, error)
	// Get reads the whole of a composed resource, or gives nil if it is gone.
	Get func(context.Context, metav1.Object) (object.Object, error)
}

type listerWatcher[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func newSource[List runtime.Object](c *Client, from listerWatcher[List], selector string, src Source) Source {
	src.List = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		options.LabelSelector = selector
		list, err := from.List(ctx, options)
		return list, c.explain(err)
	}
	src.Watch = func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		options.LabelSelector = selector
		w, err := from.Watch(ctx, options)
		return w, c.explain(err)
	}
	return src
}

// EnvironmentSource gives whole environments; see Decode.
func (c *Client) EnvironmentSource() Source {
	return newSource(c, c.environments(""), "", Source{Resource: c.scope.resource().Resource, Kind: c.scope.Kind(), Example: &unstructured.Unstructured{}})
}

// TeamSource gives the metadata of teams' namespaces; see TeamOf.
func (c *Client) TeamSource() (Source, error) {
	return c.metadataSource(namespaces, "Namespace", "", labelTeamNamespace)
}

// TeamOf returns the team that a namespace is labelled with.
func TeamOf(namespace metav1.Object) string { return namespace.GetLabels()[labelTeamNamespace] }

func (c *Client) metadataSource(resource schema.GroupVersionResource, kind, namespace, selector string) (Source, error) {
	client, err := metadata.NewForConfig(c.config)
	if err != nil {
		return Source{}, fmt.Errorf("cannot use the cluster's credentials: %w", err)
	}
	src := Source{Resource: resource.GroupResource().String(), Kind: kind, Example: &metav1.PartialObjectMetadata{}}
	return newSource(c, client.Resource(resource).Namespace(namespace), selector, src), nil
}

// ComposedSources give the metadata of composed resources: one source for each kind
// that the cluster has and that this client may list, less those skipped. A kind
// that fails, as one with a broken webhook does, does not hold back the others.
func (c *Client) ComposedSources(ctx context.Context, skip func(resource string) bool) ([]Source, error) {
	return eachComposedKind(ctx, c, skip, func(resource schema.GroupVersionResource, kind metav1.APIResource) ([]Source, error) {
		src, err := c.metadataSource(resource, kind.Kind, "", v1alpha1.LabelProvider)
		if err == nil {
			_, err = src.List(ctx, metav1.ListOptions{Limit: 1})
		}
		if err != nil {
			return nil, unlessForbidden(err)
		}
		src.Get = func(ctx context.Context, composed metav1.Object) (object.Object, error) {
			return c.getByList(ctx, resource, composed)
		}
		return []Source{src}, nil
	})
}

func unlessForbidden(err error) error {
	if ReasonOf(err) == restapi.ReasonForbidden {
		return nil
	}
	return err
}

// Leaving returns the whole of each composed resource that is being deleted in a
// namespace, or in all. It returns what it could list along with any error.
func (c *Client) Leaving(ctx context.Context, namespace string) ([]object.Object, error) {
	return eachComposedKind(ctx, c, func(string) bool { return false }, func(resource schema.GroupVersionResource, kind metav1.APIResource) (leaving []object.Object, err error) {
		within := namespace
		if !kind.Namespaced {
			within = ""
		}
		src, err := c.metadataSource(resource, kind.Kind, within, v1alpha1.LabelProvider)
		if err != nil {
			return nil, err
		}
		list, err := src.List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		err = meta.EachListItem(list, func(item runtime.Object) error {
			o, err := meta.Accessor(item)
			if err != nil || o.GetDeletionTimestamp() == nil {
				return err
			}
			whole, err := c.getByList(ctx, resource, o)
			if whole != nil {
				leaving = append(leaving, whole)
			}
			return err
		})
		return leaving, err
	})
}

// eachComposedKind gathers what visit finds of each that the cluster has, all at once.
func eachComposedKind[T any](
	ctx context.Context, c *Client, skip func(resource string) bool, visit func(schema.GroupVersionResource, metav1.APIResource) ([]T, error),
) ([]T, error) {
	ofClouds, errClouds := c.composedResources()
	ofAddons, errAddons := deploy.AddonResources()
	if err := errors.Join(errClouds, errAddons); err != nil {
		return nil, err
	}
	wanted := slices.Concat(ofClouds, ofAddons)
	versions, err := c.groupVersions(ctx)
	if err != nil {
		return nil, err
	}
	var visits sync.WaitGroup
	found, failures := make([][]T, len(wanted)), make([]error, len(wanted))
	for i, resource := range wanted {
		if skip(resource.String()) {
			continue
		}
		visits.Go(func() {
			version, kind, err := c.servedAs(ctx, resource, versions[resource.Group])
			if err == nil {
				found[i], err = visit(resource.WithVersion(version), kind)
			}
			if i >= len(ofClouds) {
				err = unlessForbidden(err) // A cluster may have Flux, and no add-on that needs it.
			}
			if err != nil && ReasonOf(err) != restapi.ReasonNotFound {
				failures[i] = fmt.Errorf("%s: %w", resource, err)
			}
		})
	}
	visits.Wait()
	return slices.Concat(found...), errors.Join(failures...)
}

// servedAs returns the first of the versions that has a resource.
func (c *Client) servedAs(ctx context.Context, resource schema.GroupResource, versions []string) (string, metav1.APIResource, error) {
	for _, version := range versions {
		apiVersion := resource.WithVersion(version).GroupVersion().String()
		served, err := c.resourcesOf(ctx, apiVersion)
		if unlessForbidden(err) != nil {
			return "", metav1.APIResource{}, err
		}
		if i := slices.IndexFunc(served, func(r metav1.APIResource) bool { return r.Name == resource.Resource }); i >= 0 {
			return version, served[i], nil
		}
		c.served.Delete(apiVersion) // It may be installed by the next time.
	}
	return "", metav1.APIResource{}, Errorf(restapi.ReasonNotFound, "the cluster has no %s", resource)
}

// getByList lists by name, which needs no right beyond those of the source.
func (c *Client) getByList(ctx context.Context, resource schema.GroupVersionResource, composed metav1.Object) (object.Object, error) {
	byName := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", composed.GetName()).String()}
	found, err := c.dynamic.Resource(resource).Namespace(composed.GetNamespace()).List(ctx, byName)
	if err != nil || len(found.Items) == 0 || found.Items[0].GetUID() != composed.GetUID() {
		return nil, c.explain(err)
	}
	return found.Items[0].Object, nil
}

// groupVersions returns the versions of each API group, the preferred one first.
func (c *Client) groupVersions(ctx context.Context) (map[string][]string, error) {
	var list metav1.APIGroupList
	if err := c.discover(ctx, &list, "/apis"); err != nil {
		return nil, err
	}
	versions := map[string][]string{"": {"v1"}}
	for _, group := range list.Groups {
		for _, v := range group.Versions {
			versions[group.Name] = append(versions[group.Name], v.Version)
		}
	}
	return versions, nil
}
