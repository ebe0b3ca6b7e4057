package rollout

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
)

const (
	shortestPause = time.Second
	// outage is how long the cluster or a function may be out of reach, as it is during an upgrade.
	outage = 2 * time.Minute
)

// passing are the reasons of errors that may pass. A function that does not answer gives none.
var passing = []restapi.Reason{restapi.ReasonUnreachable, restapi.ReasonNotReady, ""}

// afterReturn gives the phase that follows once environments have moved back.
var afterReturn = map[v1alpha1.RolloutPhase]v1alpha1.RolloutPhase{
	v1alpha1.RolloutHalting: v1alpha1.RolloutHalted, v1alpha1.RolloutAborting: v1alpha1.RolloutAborted, v1alpha1.RolloutCompleting: v1alpha1.RolloutCompleted,
}

// underWay reports whether a phase has work for a runner.
func underWay(phase v1alpha1.RolloutPhase) bool {
	return phase == v1alpha1.RolloutRunning || afterReturn[phase] != ""
}

type runner struct {
	*Service
	self  v1alpha1.Runner
	watch watch
	// listing is how long the last list of environments took.
	listing time.Duration
}

// run takes steps until the rollout has ended, or waits for a person.
func (r *runner) run(ctx context.Context) (*restapi.Rollout, error) {
	r.watch = watch{}
	release := r.keepLease(ctx)
	err := r.takeSteps(ctx)
	release()
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return r.Rollout(ctx)
}

func (r *runner) takeSteps(ctx context.Context) error {
	for answered := time.Now(); ; {
		more, err := r.step(ctx)
		switch reason := kube.ReasonOf(err); {
		case err == nil && !more:
			return nil
		case err == nil, reason == restapi.ReasonConflict:
			answered = time.Now()
		case !slices.Contains(passing, reason) || time.Since(answered) > outage:
			return err
		}
		// Listing a large fleet must not keep the API server busy.
		if err := sleep(ctx, max(shortestPause, 4*r.listing)); err != nil {
			return err
		}
	}
}

// step looks, decides, records the decision, and only then moves anything.
func (r *runner) step(ctx context.Context) (more bool, err error) {
	state, err := r.cluster.Rollout(ctx)
	switch {
	case state == nil:
		return false, cmp.Or(err, error(errNone))
	case state.Runner == nil || state.Runner.ID != r.self.ID:
		return false, kube.Errorf(restapi.ReasonFailed, "another command has taken the rollout over; see `appenv rollout status`")
	}
	began := time.Now()
	environments, err := listEnvironments(ctx, r.cluster)
	if r.listing = time.Since(began); err != nil {
		return false, err
	}

	recorded := state.Status.DeepCopy()
	t := &turn{spec: state.Spec, status: &state.Status, fleet: newFleet(environments, state.Spec.Waves), watch: r.watch, now: time.Now()}
	t.channels = &liveChannels{cluster: r.cluster, spec: state.Spec}
	forward, back, err := t.decide(ctx)
	if err != nil {
		return false, err
	}
	if changed := !reflect.DeepEqual(recorded, t.status); changed || len(forward)+len(back) > 0 {
		// This fails if the runner was replaced, or interrupted, while it was planning.
		if err := r.cluster.SetInRollout(ctx, kube.Fields{"/status": t.status}, kube.Fields{pathRunnerID: r.self.ID, pathRequest: state.Spec.Request}); err != nil {
			return false, err
		}
		if changed && r.Report != nil {
			r.Report(describe(state, time.Now()))
		}
	}
	return underWay(t.status.Phase) && !t.paused(), cmp.Or(r.move(ctx, back, v1alpha1.ChannelStable), r.move(ctx, forward, v1alpha1.ChannelCanary))
}

// move tries them all. One that has changed or gone is looked at again in the next step.
func (r *runner) move(ctx context.Context, members fleet, to v1alpha1.Channel) (failure error) {
	for _, m := range members {
		err := r.cluster.Move(ctx, m.Environment, to)
		if reason := kube.ReasonOf(err); err != nil && reason != restapi.ReasonConflict && reason != restapi.ReasonNotFound {
			failure = cmp.Or(failure, fmt.Errorf("cannot move %s to %s: %w", nameOf(m.Environment), to, err))
		} else if err == nil {
			r.watch.moved(m, to, time.Now())
		}
	}
	return failure
}

// liveChannels answers a turn's questions from the cluster and its running functions.
type liveChannels struct {
	cluster        *kube.Client
	spec           v1alpha1.RolloutSpec
	stable, canary *channel
}

func (c *liveChannels) fingerprints(ctx context.Context) (stable, canary string, err error) {
	if c.stable, c.canary, err = readChannels(ctx, c.cluster); err != nil {
		return "", "", err
	} else if c.canary == nil {
		return c.stable.fingerprint, "", nil
	}
	return c.stable.fingerprint, c.canary.fingerprint, nil
}

func (c *liveChannels) review(ctx context.Context, members fleet, to v1alpha1.Channel) (*findings, error) {
	p := planner{c.cluster, c.spec.CrossplaneNamespace, c.stable, c.canary}
	if to == v1alpha1.ChannelStable {
		p.from, p.to = c.canary, c.stable
	}
	return p.review(ctx, members)
}
