package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/object"
)

var (
	selfReviews   = schema.GroupVersionResource{Group: "authentication.k8s.io", Version: "v1", Resource: "selfsubjectreviews"}
	accessReviews = schema.GroupVersionResource{Group: "authorization.k8s.io", Version: "v1", Resource: "selfsubjectaccessreviews"}
)

// WithToken returns a client that signs in with a bearer token, and with none of
// c's credentials.
func (c *Client) WithToken(token string) (*Client, error) {
	config := rest.AnonymousClientConfig(c.config)
	config.BearerToken, config.WrapTransport = token, c.config.WrapTransport
	caller, err := newClient(config)
	if err != nil {
		return nil, err
	}
	caller.scope, caller.served = c.scope, c.served
	return caller, nil
}

// User returns the name that the cluster knows this client by.
func (c *Client) User(ctx context.Context) (string, error) {
	answer, err := c.review(ctx, selfReviews, object.Object{"kind": "SelfSubjectReview"})
	if err != nil {
		return "", err
	}
	name := answer.Text("status.userInfo.username")
	if name == "" || name == "system:anonymous" {
		return "", Errorf(restapi.ReasonUnauthenticated, "the cluster at %s does not accept these credentials", c.host)
	}
	return name, nil
}

// CanI reports whether this client may do something to the environments of a
// namespace. An empty namespace means all of them.
func (c *Client) CanI(ctx context.Context, verb, namespace string) (bool, error) {
	resource := c.scope.resource()
	return c.may(ctx, map[string]any{"verb": verb, "namespace": namespace, "group": resource.Group, "version": resource.Version, "resource": resource.Resource})
}

// Administers reports whether the admission policies take this client for an administrator.
func (c *Client) Administers(ctx context.Context) (bool, error) {
	return c.may(ctx, map[string]any{"verb": "override", "group": groupVersion.Group, "resource": "protection"})
}

func (c *Client) may(ctx context.Context, attributes map[string]any) (bool, error) {
	question := object.Object{"kind": "SelfSubjectAccessReview"}
	question.Set("spec.resourceAttributes", attributes)
	answer, err := c.review(ctx, accessReviews, question)
	return answer.Bool("status.allowed"), err
}

func (c *Client) review(ctx context.Context, resource schema.GroupVersionResource, question object.Object) (object.Object, error) {
	question["apiVersion"] = resource.GroupVersion().String()
	answer, err := c.dynamic.Resource(resource).Create(ctx, &unstructured.Unstructured{Object: question}, metav1.CreateOptions{})
	if err != nil {
		return nil, c.explain(err)
	}
	return answer.Object, nil
}
