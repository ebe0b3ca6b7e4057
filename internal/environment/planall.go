package environment

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
)

// plansAtOnce bounds the load on the API server.
const plansAtOnce = 8

// A FleetPlan says what a change of Compositions would do.
type FleetPlan struct {
	// Plans has one plan for each environment that the change would reach.
	Plans []*restapi.Plan
	// Pinned are environments that use one of the Compositions, and would stay
	// on the revision that they have.
	Pinned []Pinned
	// Others counts those that use another Composition, or none yet.
	Others int
	// Deleting counts those that the function no longer runs for.
	Deleting int
	// New names the Compositions that the cluster lacks, and nothing uses.
	New []string
}

// Pinned names an environment, as <namespace>/<name>, and its revision.
type Pinned struct {
	Environment, Revision string
}

// PlanAll plans every environment that uses one of the given Compositions. An
// empty namespace means all of them.
func (s *Service) PlanAll(ctx context.Context, namespace string, given []object.Object) (*FleetPlan, error) {
	// With claims the XRs are listed, since some may have no claim.
	all, err := s.cluster.Composites(ctx, namespace)
	if err != nil && s.cluster.Scope() == kube.ScopeClaims {
		return nil, s.cannotPlan(err)
	} else if err != nil {
		return nil, err
	}

	fleet := &FleetPlan{}
	for _, composition := range given {
		if found, err := s.cluster.Composition(ctx, composition.Name()); err != nil {
			return nil, s.cannotPlan(err)
		} else if found == nil && !slices.ContainsFunc(all, func(xr object.Object) bool { return compositionOf(xr, given).Name() == composition.Name() }) {
			fleet.New = append(fleet.New, composition.Name())
		}
	}
	// A mistyped name must not pass for a change that harms nothing. One among
	// several does not stop the plan, since a chart may add a cloud.
	if len(fleet.New) > 0 && len(fleet.New) == len(given) {
		return nil, kube.Errorf(restapi.ReasonFailed, "the cluster has no Composition %q, and no environment uses it; check its metadata.name", fleet.New[0])
	}

	var reached []object.Object
	for _, xr := range all {
		switch composition := compositionOf(xr, given); {
		case namespace != "" && !strings.HasPrefix(identity(xr), namespace+"/"):
		case composition == nil:
			fleet.Others++
		case xr.Terminating():
			fleet.Deleting++
		case !kube.Follows(xr, composition):
			revision, _ := xr.CrossplaneField("compositionRevisionRef.name").(string)
			fleet.Pinned = append(fleet.Pinned, Pinned{identity(xr), revision})
		default:
			reached = append(reached, xr)
		}
	}

	fleet.Plans = make([]*restapi.Plan, len(reached))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(plansAtOnce)
	for i, xr := range reached {
		g.Go(func() (err error) {
			if fleet.Plans[i], err = s.planComposite(ctx, xr.Namespace(), xr, compositionOf(xr, given)); err != nil {
				return fmt.Errorf("cannot plan %s: %w", identity(xr), s.cannotPlan(err))
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	return fleet, nil
}

func compositionOf(xr object.Object, given []object.Object) object.Object {
	name := xr.CrossplaneField("compositionRef.name")
	if i := slices.IndexFunc(given, func(o object.Object) bool { return name != "" && o.Name() == name }); i >= 0 {
		return given[i]
	}
	return nil
}

// identity names an XR as its team knows it.
func identity(xr object.Object) string {
	namespace, name := xr.KnownAs()
	return strings.TrimPrefix(namespace+"/"+name, "/")
}

// Count says how many environments there are, in words.
func Count(n int) string {
	if n == 1 {
		return "1 environment"
	}
	return fmt.Sprintf("%d environments", n)
}
