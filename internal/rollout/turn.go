package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/environment"
)

// channels is what a turn needs to know of stable and the canary.
type channels interface {
	// fingerprints gives "" for a canary that is gone.
	fingerprints(ctx context.Context) (stable, canary string, err error)
	review(ctx context.Context, members fleet, to v1alpha1.Channel) (*findings, error)
}

// A turn makes one step's decisions. It changes nothing but its own status.
type turn struct {
	spec     v1alpha1.RolloutSpec
	status   *v1alpha1.RolloutStatus
	fleet    fleet
	watch    watch
	channels channels
	now      time.Time
}

// decide returns the environments to move to the canary, and those to move back.
func (t *turn) decide(ctx context.Context) (forward, back fleet, err error) {
	if t.spec.Request == v1alpha1.RequestAbort && (!ended(t.status.Phase) || slices.ContainsFunc(t.fleet, movesBack)) {
		t.status.Reached = 0
		t.become(v1alpha1.RolloutAborting, nil, "Moving every environment back to stable.")
	}
	if t.status.Phase == v1alpha1.RolloutRunning && !t.paused() {
		if forward, err = t.advance(ctx); err != nil {
			return nil, nil, err
		}
	}

	back = t.fleet.where(func(m member) bool { return movesBack(m) && m.wave >= t.status.Reached && !t.paused() })
	if next, returning := afterReturn[t.status.Phase]; returning && len(back) == 0 {
		t.status.Phase, t.status.Message = next, t.conclusion(next)
	}
	counts, leftOut := t.fleet.progress(len(t.spec.Waves))
	t.status.Waves, t.status.LeftOut = counts, first(maxNotes, leftOut)
	if ended(t.status.Phase) {
		t.status.LeftOut = nil
		for i := range counts {
			counts[i].LeftOut = counts[i].Moved
		}
		for _, m := range first(maxNotes, t.fleet.where(func(m member) bool { return m.onCanary })) {
			t.status.LeftOut = append(t.status.LeftOut, noteOn(m.Environment, "It is pinned to a revision of the canary. Lift the pin, and run `appenv rollout abort`."))
		}
	}
	return forward, back, nil
}

// paused is false while environments move back, which nothing should hold up.
func (t *turn) paused() bool {
	return t.spec.Request == v1alpha1.RequestPause && t.status.Phase == v1alpha1.RolloutRunning
}

func movesBack(m member) bool { return m.onCanary && !m.Pinned() }

func (t *turn) conclusion(phase v1alpha1.RolloutPhase) string {
	switch phase { //nolint:exhaustive // Only three phases conclude a move back.
	case v1alpha1.RolloutHalted:
		return fmt.Sprintf("The wave %s got worse on the canary, and was moved back to stable. Check that it recovers; then resume to try again, or abort.", t.spec.Waves[t.status.Reached].Name)
	case v1alpha1.RolloutAborted:
		return "The environments were moved back to stable. The canary can be changed or removed."
	}
	return "The environments are on stable, which has the new version. Remove the canary from the chart's values."
}

func (t *turn) become(phase v1alpha1.RolloutPhase, findings []v1alpha1.RolloutNote, format string, args ...any) {
	s := t.status
	s.Phase, s.Findings, s.Message, s.Approval, s.Awaited = phase, first(maxNotes, findings), fmt.Sprintf(format, args...), "", nil
}

func (t *turn) advance(ctx context.Context) (fleet, error) {
	stable, canary, err := t.channels.fingerprints(ctx)
	switch {
	case err != nil:
		return nil, err
	case stable == t.spec.Fingerprint:
		return nil, t.complete(ctx, canary != "")
	case canary != t.spec.Fingerprint:
		t.become(v1alpha1.RolloutHalted, nil, "The canary is no longer what was planned and soaked. Put it back and resume, or abort and start again.")
		return nil, nil
	}

	c := t.checkUp(ctx)
	due := t.fleet.where(func(m member) bool { return !m.onCanary && m.wave < t.status.Reached && m.leftOut() == "" })
	switch {
	case len(c.worse) > 0:
		t.halt(c.worse)
	case len(c.doubtful) > 0:
		t.become(v1alpha1.RolloutRunning, troublesOf(c.doubtful), "Waiting to see whether the trouble in %s passes.", environment.Count(len(c.doubtful)))
	case len(due)+len(c.unsettled) > 0:
		t.become(v1alpha1.RolloutRunning, nil, "Moving the wave %s.", t.spec.Waves[t.status.Reached-1].Name)
		return t.admit(ctx, first(t.spec.AtOnce-len(c.unsettled), due))
	default:
		t.soak()
	}
	return nil, nil
}

func (t *turn) checkUp(ctx context.Context) checkup {
	soaked := t.status.Reached
	if t.status.SoakEnds == nil {
		soaked--
	}
	c := t.watch.check(t.fleet.where(func(m member) bool { return m.onCanary && m.wave < t.status.Reached }), soaked, t.spec.Timeout.Duration, t.now)
	// A team's own bad edit is not the canary's fault. If that cannot be shown, it counts as such.
	if refused := c.worse.where(func(m member) bool { return m.refused }); len(refused) > 0 {
		if found, err := t.channels.review(ctx, refused, v1alpha1.ChannelCanary); err == nil {
			for _, m := range found.refusedAlready {
				t.watch.excuse(m)
				c.worse = c.worse.where(func(other member) bool { return other.UID != m.UID })
			}
		}
	}
	return c
}

func troublesOf(members fleet) (notes []v1alpha1.RolloutNote) {
	for _, m := range members {
		notes = append(notes, noteOn(m.Environment, fmt.Sprintf("%s: %s", m.phase, m.message)))
	}
	return notes
}

// halt takes back the earliest wave that got worse, and so every later one.
func (t *turn) halt(worse fleet) {
	for _, m := range worse {
		t.status.Reached = min(t.status.Reached, m.wave)
	}
	t.status.SoakEnds, t.status.Withdrawn = new(metav1.NewTime(t.now)), true // The waves before it have soaked.
	t.become(v1alpha1.RolloutHalting, troublesOf(worse), "The wave %s got worse on the canary, and is moving back to stable.", t.spec.Waves[t.status.Reached].Name)
}

// admit plans each again just before its move, since it may be new or have changed.
func (t *turn) admit(ctx context.Context, due fleet) (fleet, error) {
	if len(due) == 0 {
		return nil, nil
	}
	found, err := t.channels.review(ctx, due, v1alpha1.ChannelCanary)
	if err != nil {
		return nil, err
	}
	unapproved := slices.DeleteFunc(found.oneWay, func(note v1alpha1.RolloutNote) bool { return slices.Contains(t.spec.Approved, tokenOf(note)) })
	switch {
	case len(found.stops) > 0:
		t.become(v1alpha1.RolloutHalted, found.stops, "The canary would be refused or lose data in %s, which stayed on stable. Mend that and resume, or abort.", environment.Count(len(found.stops)))
	case len(unapproved) > 0:
		unapproved = first(maxNotes, unapproved) // Only what is shown is approved.
		t.await(codeFor(unapproved), tokensOf(unapproved), unapproved, "Some changes cannot be undone, and were not in the plan.")
	default:
		return due, nil
	}
	return nil, nil
}

func (t *turn) await(code string, tokens []string, findings []v1alpha1.RolloutNote, why string) {
	t.become(v1alpha1.RolloutAwaitingApproval, findings, "%s To go on, run `appenv rollout resume --approve %s`.", why, code)
	t.status.Approval, t.status.Awaited = code, tokens
}

// soak lets the latest wave's time pass, and then begins the next.
func (t *turn) soak() {
	s := t.status
	latest := t.fleet.where(func(m member) bool { return m.wave == s.Reached-1 })
	moved := slices.ContainsFunc(latest, func(m member) bool { return m.onCanary })
	// Just after a halt they may all be unwell, and the next wave must not stand in for them.
	if !moved && s.SoakEnds == nil && slices.ContainsFunc(latest, member.awaited) {
		t.become(v1alpha1.RolloutRunning, nil, "Waiting for an environment of the wave %s to be Ready.", t.spec.Waves[s.Reached-1].Name)
		return
	}
	if moved {
		wave := t.spec.Waves[s.Reached-1]
		if s.SoakEnds == nil {
			// Rounded up, since only whole seconds are stored.
			s.SoakEnds = new(metav1.NewTime(t.now.Add(wave.Soak.Duration + time.Second - 1).Truncate(time.Second)))
		}
		if s.SoakEnds.After(t.now) {
			t.become(v1alpha1.RolloutRunning, nil, "Watching the wave %s until %s.", wave.Name, s.SoakEnds.UTC().Format(time.RFC3339))
			return
		}
	}
	if s.SoakEnds == nil {
		s.SoakEnds = new(metav1.NewTime(t.now))
	}
	switch token := fmt.Sprint("wave-", s.Reached+1); {
	case s.Reached == len(t.spec.Waves):
		t.become(v1alpha1.RolloutAwaitingPromotion, nil,
			"Every wave has soaked. Give stable the canary's version and settings in the chart's values, and run `appenv rollout resume`.")
	case t.spec.Waves[s.Reached].Approval && !slices.Contains(t.spec.Approved, token):
		t.await(token, []string{token}, nil, fmt.Sprintf("The wave %s needs an approval.", t.spec.Waves[s.Reached].Name))
	default:
		t.become(v1alpha1.RolloutRunning, nil, "Beginning the wave %s.", t.spec.Waves[s.Reached].Name)
		s.Reached, s.SoakEnds, s.Withdrawn = s.Reached+1, nil, false
	}
}

// complete follows the promotion. One tag on two packages does not prove them the same, so stable is asked.
func (t *turn) complete(ctx context.Context, hasCanary bool) error {
	if moved := t.fleet.where(movesBack); hasCanary && len(moved) > 0 {
		found, err := t.channels.review(ctx, moved, v1alpha1.ChannelStable)
		if err != nil {
			return err
		}
		if harms := slices.Concat(found.stops, found.oneWay); len(harms) > 0 {
			t.become(v1alpha1.RolloutHalted, harms, "Stable has the canary's version by name, but would do otherwise. Publish the same build for both, and resume.")
			return nil
		}
	}
	t.status.Reached = 0
	t.become(v1alpha1.RolloutCompleting, nil, "Stable has the new version. Moving every environment back to it.")
	return nil
}
