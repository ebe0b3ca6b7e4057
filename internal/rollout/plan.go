package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/render"
)

// plansAtOnce bounds the load on the API server and the functions.
const plansAtOnce = 8

// A Plan is what Start would do.
type Plan struct {
	restapi.RolloutPlan
	// Obstacle is why no rollout can start now, whatever the plan says.
	Obstacle error `json:"-"`

	spec     v1alpha1.RolloutSpec
	replaces metav1.ObjectMeta
}

// Plan asks the canary's function about every environment that it would reach, by a move
// or by its promotion. It changes nothing.
func (s *Service) Plan(ctx context.Context, o Options) (*Plan, error) {
	previous, err := s.cluster.Rollout(ctx)
	if err != nil {
		return nil, err
	}
	stable, canary, err := readChannels(ctx, s.cluster)
	switch {
	case err != nil:
		return nil, err
	case canary == nil:
		return nil, kube.Errorf(restapi.ReasonNotFound, "the cluster has no canary; set canary.package or canary.settings in the chart's values")
	case canary.fingerprint == stable.fingerprint:
		return nil, kube.Errorf(restapi.ReasonDenied, "the canary has the same version (%s) and settings as stable, so there is nothing to roll out", versionOf(canary.pkg))
	}
	environments, err := listEnvironments(ctx, s.cluster)
	if err != nil {
		return nil, err
	}
	p := &Plan{spec: v1alpha1.RolloutSpec{
		Package: canary.pkg, Fingerprint: canary.fingerprint, CrossplaneNamespace: canary.crossplaneHome,
		Waves: fixShares(o.Waves, environments), AtOnce: o.AtOnce, Timeout: metav1.Duration{Duration: o.Timeout},
	}}
	members := newFleet(environments, p.spec.Waves)
	if previous != nil {
		p.replaces = previous.ObjectMeta
	}
	p.Obstacle = obstacle(previous, members)

	found, err := planner{s.cluster, canary.crossplaneHome, stable, canary}.review(ctx, members.where(func(m member) bool { return !m.onCanary }))
	if err != nil {
		return nil, err
	}
	counts, leftOut := members.progress(len(p.spec.Waves))
	p.RolloutPlan = restapi.RolloutPlan{
		Package: canary.pkg, Waves: describeWaves(p.spec.Waves, v1alpha1.RolloutStatus{Waves: counts}, time.Now()),
		Plans: found.plans, Stops: found.stops, Irreversible: found.oneWay, Approval: codeFor(found.oneWay), LeftOut: leftOut,
	}
	return p, nil
}

// Check returns why the plan cannot start with that approval, if it cannot.
func (p *Plan) Check(approval string) error {
	switch {
	case len(p.Stops) > 0:
		return kube.Errorf(restapi.ReasonDenied, "the canary would be refused or lose data in %s, so nothing was moved", environment.Count(len(p.Stops)))
	case approval != p.Approval && p.Approval != "":
		return kube.Errorf(restapi.ReasonDenied, "some changes cannot be undone, so nothing was moved; to accept those listed, add --approve %s", p.Approval)
	}
	return p.Obstacle
}

func obstacle(previous *v1alpha1.EnvironmentRollout, members fleet) error {
	switch moved := len(members.where(func(m member) bool { return m.onCanary })); {
	case previous != nil && alive(previous.Runner, time.Now()):
		return errRunning(previous.Runner)
	case moved > 0:
		return kube.Errorf(restapi.ReasonConflict, "an earlier rollout has left %s on the canary; run `appenv rollout resume` or `appenv rollout abort`", environment.Count(moved))
	}
	return nil
}

// A planner reviews moves from one channel to another.
type planner struct {
	cluster        *kube.Client
	crossplaneHome string
	from, to       *channel
}

type findings struct {
	plans         []*restapi.Plan
	stops, oneWay []v1alpha1.RolloutNote
	// refusedAlready are those that both channels refuse.
	refusedAlready fleet
}

// review connects anew each time, since a function's pods come and go.
func (p planner) review(ctx context.Context, members fleet) (*findings, error) {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	if err := cmp.Or(p.from.connect(ctx, p.cluster, p.crossplaneHome), p.to.connect(ctx, p.cluster, p.crossplaneHome)); err != nil {
		return nil, err
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(plansAtOnce)
	reviews := make([]review, len(members))
	for i, m := range members {
		g.Go(func() (err error) {
			if reviews[i], err = p.reviewOne(ctx, m); err != nil {
				return fmt.Errorf("cannot plan %s: %w", nameOf(m.Environment), err)
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}

	found := &findings{plans: []*restapi.Plan{}}
	for i, r := range reviews {
		if r.plan != nil {
			found.plans = append(found.plans, r.plan)
		}
		if r.stop != "" {
			found.stops = append(found.stops, noteOn(members[i].Environment, r.stop))
		}
		if r.refusedAlready {
			found.refusedAlready = append(found.refusedAlready, members[i])
		}
		for _, message := range slices.Compact(r.oneWay) {
			found.oneWay = append(found.oneWay, noteOn(members[i].Environment, message))
		}
	}
	return found, nil
}

// reviewOne returns no plan for an environment that neither channel reaches, or that has nothing yet.
func (p planner) reviewOne(ctx context.Context, m member) (r review, err error) {
	if m.Status.Phase == "" {
		return r, nil
	}
	xr, err := p.cluster.Composite(ctx, m.Environment)
	if err != nil {
		return r, err
	}
	current, next := p.from.compositions[m.Provider()], p.to.compositions[m.Provider()]
	// Settings of its own stay, and only the function changes under them.
	if m.Channel() == "" || m.ChoosesRevision() || next == nil {
		if current, err = p.cluster.CompositionFor(ctx, xr, nil); err != nil || render.FunctionOf(current) != p.from.function {
			return r, err
		}
		next = current
	}
	err = environment.New(p.cluster, nil).WithInputs(ctx, xr.Namespace(), xr, current, func(here render.Inputs) (err error) {
		there := here
		here.Function, there.Function = p.from.compose, p.to.compose
		if there.Input, err = render.InputOf(next); err == nil {
			r, err = judge(here, there)
		}
		return err
	})
	return r, err
}
