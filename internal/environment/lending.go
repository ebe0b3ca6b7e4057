package environment

import (
	"context"
	"slices"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
)

// Swap returns the edit that leads an environment's Secret to the lender's database,
// or with none, back to its own.
func Swap(lender string) Edit {
	var value any
	if lender != "" {
		value = map[string]any{"environment": lender}
	}
	return Edit{UpdateRequest: restapi.UpdateRequest{Parameters: restapi.Patch{"databaseFrom": value}}}
}

// Lenders returns the environments whose database e uses, or has asked to.
func Lenders(e *restapi.Environment) []string {
	if e.Phase == v1alpha1.PhaseDeleting {
		return nil
	}
	return slices.DeleteFunc([]string{e.DatabaseFrom, e.Parameters.Lender()}, func(name string) bool { return name == "" || name == e.Name })
}

// HoldForBorrower is why a lender does not expire.
const HoldForBorrower = "another environment uses its database"

// ExpiryHold is the environment's own, and also knows of its neighbours.
func (s *Service) ExpiryHold(ctx context.Context, env *kube.Environment) (string, error) {
	if hold := env.ExpiryHold(); hold != "" || env.Expiry().IsZero() || s.cluster.Scope() == kube.ScopeClaims {
		return hold, nil
	}
	neighbours, err := s.List(ctx, env.Namespace, "")
	if borrowerOf(env, neighbours) != "" {
		return HoldForBorrower, nil
	}
	return "", err
}

func borrowerOf(lender *kube.Environment, neighbours []*kube.Environment) string {
	for _, other := range neighbours {
		if slices.Contains(Lenders(Describe(other)), lender.Name) {
			return other.Name
		}
	}
	return ""
}
