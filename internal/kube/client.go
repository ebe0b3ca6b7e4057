// Package kube makes requests of the API server, in either scope, with the rights
// of whoever its configuration signs in as. Package environment decides which.
package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// A Scope says which kind teams create in a cluster.
type Scope string

// The scopes, as the chart names them.
const (
	ScopeNamespaced Scope = "namespaced"
	ScopeClaims     Scope = "claims"
)

// Kind returns the kind that teams create.
func (s Scope) Kind() string {
	if s == ScopeClaims {
		return v1alpha1.ClaimKind
	}
	return v1alpha1.Kind
}

func (s Scope) resource() schema.GroupVersionResource {
	if s == ScopeClaims {
		return claims
	}
	return composites
}

// crossplanePath returns where one of Crossplane's own fields is.
func (s Scope) crossplanePath(field string) string {
	if s == ScopeClaims {
		return "spec." + field
	}
	return "spec.crossplane." + field
}

var (
	groupVersion = schema.GroupVersion{Group: v1alpha1.Group, Version: v1alpha1.Version}
	composites   = groupVersion.WithResource("applicationenvironments")
	claims       = groupVersion.WithResource("appenvs")
	secrets      = schema.GroupVersionResource{Version: "v1", Resource: "secrets"}
	namespaces   = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
)

// A Client is safe for concurrent use. Whatever goes wrong in the cluster, or
// on the way to it, comes back as an *Error.
type Client struct {
	host    string
	scope   Scope
	config  *rest.Config
	rest    rest.Interface
	dynamic dynamic.Interface
	// served holds the []metav1.APIResource of each apiVersion asked about.
	served *sync.Map
}

// Connect reaches the cluster and finds out its scope.
func Connect(ctx context.Context, config *rest.Config) (*Client, error) {
	c, err := newClient(config)
	if err != nil {
		return nil, err
	}
	served, err := c.resourcesOf(ctx, v1alpha1.APIVersion)
	if err != nil {
		return nil, err
	}
	for _, scope := range []Scope{ScopeClaims, ScopeNamespaced} {
		if slices.ContainsFunc(served, func(r metav1.APIResource) bool { return r.Kind == scope.Kind() && r.Namespaced }) {
			c.scope = scope
			return c, nil
		}
	}
	return nil, Errorf(ReasonNotInstalled, "the cluster at %s has no XRD for %s", c.host, composites.GroupResource())
}

func newClient(config *rest.Config) (*Client, error) {
	// Not client-go's discovery client, which compiles in every built-in type.
	raw, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(config))
	if err != nil {
		return nil, fmt.Errorf("cannot use the cluster's credentials: %w", err)
	}
	return &Client{host: config.Host, config: config, rest: raw, dynamic: dynamic.New(raw), served: &sync.Map{}}, nil
}

// Scope returns the cluster's scope.
func (c *Client) Scope() Scope { return c.scope }

// Namespaces returns the name of every namespace.
func (c *Client) Namespaces(ctx context.Context) ([]string, error) {
	items, err := c.list(ctx, c.dynamic.Resource(namespaces), "")
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.Name()
	}
	return names, err
}

func (c *Client) environments(namespace string) dynamic.ResourceInterface {
	return c.dynamic.Resource(c.scope.resource()).Namespace(namespace)
}

// resourcesOf returns nothing for an apiVersion that is not served.
func (c *Client) resourcesOf(ctx context.Context, apiVersion string) ([]metav1.APIResource, error) {
	cached, _ := c.served.Load(apiVersion)
	if resources, known := cached.([]metav1.APIResource); known {
		return resources, nil
	}
	root := "/api"
	if strings.Contains(apiVersion, "/") {
		root = "/apis"
	}
	var list metav1.APIResourceList
	if err := c.discover(ctx, &list, root, apiVersion); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	c.served.Store(apiVersion, list.APIResources)
	return list.APIResources, nil
}

func (c *Client) discover(ctx context.Context, into any, path ...string) error {
	result := c.rest.Get().AbsPath(path...).SetHeader("Accept", "application/json").Do(ctx)
	if err := result.Error(); err != nil {
		return c.explain(err)
	}
	if body, _ := result.Raw(); json.Unmarshal(body, into) != nil {
		return Errorf(restapi.ReasonUnreachable, "%s does not answer as a Kubernetes API server does", c.host)
	}
	return nil
}

// resourceOf returns the resource that serves a selector's kind.
func (c *Client) resourceOf(ctx context.Context, l compose.Selector) (_ schema.GroupVersionResource, namespaced bool, err error) {
	served, err := c.resourcesOf(ctx, l.APIVersion)
	if err != nil {
		return schema.GroupVersionResource{}, false, err
	}
	i := slices.IndexFunc(served, func(r metav1.APIResource) bool { return r.Kind == l.Kind && !strings.Contains(r.Name, "/") })
	if i < 0 {
		c.served.Delete(l.APIVersion) // It may be installed by the next time.
		return schema.GroupVersionResource{}, false, Errorf(restapi.ReasonFailed, "the cluster has no kind %s in %s; its provider or operator is not installed", l.Kind, l.APIVersion)
	}
	return schema.FromAPIVersionAndKind(l.APIVersion, l.Kind).GroupVersion().WithResource(served[i].Name), served[i].Namespaced, nil
}

// LookUp returns an object of any kind, or nil if there is none.
func (c *Client) LookUp(ctx context.Context, l compose.Selector) (object.Object, error) {
	resource, namespaced, err := c.resourceOf(ctx, l)
	if err != nil {
		return nil, err
	}
	if !namespaced {
		l.Namespace = ""
	}
	return c.find(ctx, c.dynamic.Resource(resource).Namespace(l.Namespace), l.Name)
}

// Search returns what a search selects in a namespace, or with none, in all.
func (c *Client) Search(ctx context.Context, namespace string, s compose.Search) ([]object.Object, error) {
	resource, _, err := c.resourceOf(ctx, compose.Selector{APIVersion: s.APIVersion, Kind: s.Kind})
	if err != nil {
		return nil, err
	}
	return c.list(ctx, c.dynamic.Resource(resource).Namespace(namespace), s.Label+"="+s.Value)
}

// Remove deletes the very version of an object that was read as o.
func (c *Client) Remove(ctx context.Context, o object.Object) error {
	resource, _, err := c.resourceOf(ctx, compose.Selector{APIVersion: o.APIVersion(), Kind: o.Kind()})
	if err != nil {
		return err
	}
	options := metav1.NewRVDeletionPrecondition(o.Text("metadata.resourceVersion"))
	options.PropagationPolicy = new(metav1.DeletePropagationBackground)
	return c.explain(c.dynamic.Resource(resource).Namespace(o.Namespace()).Delete(ctx, o.Name(), *options))
}

// find returns nil if there is no such object.
func (c *Client) find(ctx context.Context, in dynamic.ResourceInterface, name string) (object.Object, error) {
	found, err := in.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, c.explain(err)
	}
	return found.Object, nil
}

const pageSize = 500

func (c *Client) list(ctx context.Context, in dynamic.ResourceInterface, selector string) ([]object.Object, error) {
	return c.listBy(ctx, in, metav1.ListOptions{LabelSelector: selector})
}

func (c *Client) listBy(ctx context.Context, in dynamic.ResourceInterface, options metav1.ListOptions) ([]object.Object, error) {
	var items []object.Object
	for options.Limit = pageSize; ; {
		page, err := in.List(ctx, options)
		if err != nil {
			return nil, c.explain(err)
		}
		for _, item := range page.Items {
			items = append(items, item.Object)
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return items, nil
		}
	}
}
