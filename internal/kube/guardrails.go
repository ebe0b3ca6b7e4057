package kube

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/acme/function-appenv/api/v1alpha1"
)

// The chart writes these on a team's namespace.
const (
	annotationBudget  = v1alpha1.Group + "/max-monthly-cost"
	annotationTargets = v1alpha1.Group + "/targets"
	annotationAddons  = v1alpha1.Group + "/addons"
	annotationMaxTTL  = v1alpha1.Group + "/max-ttl"
)

// Guardrails are those of a team's limits that its namespace shows.
type Guardrails struct {
	// Budget is for a month, as it is written. It is empty if there is none.
	Budget string
	// MaxTTL is the longest ttl, or empty.
	MaxTTL string
	// Targets are the only ones allowed, with "" for the top-level settings. With nil, all are.
	Targets *[]string
	// Addons are the only ones allowed. With nil, all are.
	Addons *[]string
}

// GuardrailsOf returns none for a namespace that is not a team's.
func GuardrailsOf(namespace metav1.Object) Guardrails {
	if _, labelled := namespace.GetLabels()[labelTeamNamespace]; !labelled {
		return Guardrails{}
	}
	annotations := namespace.GetAnnotations()
	g := Guardrails{Budget: annotations[annotationBudget], MaxTTL: annotations[annotationMaxTTL]}
	if targets, limited := annotations[annotationTargets]; limited {
		g.Targets = new(strings.Split(strings.ReplaceAll(targets, " ", ""), ","))
	}
	if addons, limited := annotations[annotationAddons]; limited {
		g.Addons = new(append([]string{}, strings.Fields(strings.ReplaceAll(addons, ",", " "))...))
	}
	return g
}

// Guardrails returns those of one namespace.
func (c *Client) Guardrails(ctx context.Context, namespace string) (Guardrails, error) {
	o, err := c.find(ctx, c.dynamic.Resource(namespaces), namespace)
	return GuardrailsOf(&unstructured.Unstructured{Object: o}), err
}

// Budgets returns the budget of a namespace, or with none named, of all that have one.
func (c *Client) Budgets(ctx context.Context, namespace string) (map[string]string, error) {
	budgets := map[string]string{}
	add := func(o map[string]any) {
		if u := (&unstructured.Unstructured{Object: o}); GuardrailsOf(u).Budget != "" {
			budgets[u.GetName()] = GuardrailsOf(u).Budget
		}
	}
	if namespace != "" {
		o, err := c.find(ctx, c.dynamic.Resource(namespaces), namespace)
		add(o)
		return budgets, err
	}
	all, err := c.list(ctx, c.dynamic.Resource(namespaces), labelTeamNamespace)
	for _, o := range all {
		add(o)
	}
	return budgets, err
}
