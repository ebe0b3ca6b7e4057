package environment

import (
	"context"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cost"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/plan"
)

// Budgets returns the budget of a namespace, or with none named, of all that have one.
func (s *Service) Budgets(ctx context.Context, namespace string) (map[string]string, error) {
	if s.platform != nil {
		return s.platform.Budgets(namespace), nil
	}
	return s.cluster.Budgets(ctx, namespace)
}

// Cost adds up the estimates of a namespace, or of all. The warning says why it has no budgets.
func (s *Service) Cost(ctx context.Context, namespace string, by restapi.CostGrouping) (_ *restapi.CostReport, warning string, err error) {
	environments, err := s.List(ctx, namespace, "")
	if err != nil {
		return nil, "", err
	}
	budgets, err := s.Budgets(ctx, namespace)
	if kube.ReasonOf(err) == restapi.ReasonForbidden {
		warning, err = "no budget is shown, because "+err.Error(), nil
	}
	return cost.Report(DescribeAll(environments), budgets, by), warning, err
}

// DescribeAll returns what clients are told of each environment.
func DescribeAll(environments []*kube.Environment) []*restapi.Environment {
	described := make([]*restapi.Environment, len(environments))
	for i, env := range environments {
		described[i] = Describe(env)
	}
	return described
}

// warnOfBudget adds to a plan what it does to its namespace's budget. That is only
// advice, so a caller who may not read the budget or the other environments goes without.
func (s *Service) warnOfBudget(ctx context.Context, p *restapi.Plan) {
	if p.Refusal != nil || p.Action == restapi.Unchanged || p.Namespace == "" {
		return
	}
	budgets, _ := s.Budgets(ctx, p.Namespace)
	limit := budgets[p.Namespace]
	if limit == "" {
		return
	}
	environments, err := s.List(ctx, p.Namespace, "")
	if err != nil {
		return
	}
	var estimate *v1alpha1.Cost
	if p.Cost != nil {
		estimate = p.Cost.After
	}
	if warning := cost.Warning(restapi.Key{Namespace: p.Namespace, Name: p.Name}, estimate, limit, DescribeAll(environments)); warning != "" {
		plan.Add(p, restapi.Consequence{Kind: restapi.OverBudget, Message: warning})
	}
}
