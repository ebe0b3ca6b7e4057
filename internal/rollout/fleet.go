package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
)

// maxNotes keeps the rollout's object small, whatever the size of the fleet.
const maxNotes = 50

// A member is an environment, seen from a rollout.
type member struct {
	*kube.Environment
	wave     int
	onCanary bool
	phase    v1alpha1.Phase
	message  string
	outcome  restapi.Outcome
	refused  bool
}

type fleet []member

// listEnvironments leaves out those that are being deleted, for which no function runs.
func listEnvironments(ctx context.Context, cluster *kube.Client) ([]*kube.Environment, error) {
	all, err := cluster.List(ctx, "", "")
	return slices.DeleteFunc(all, func(env *kube.Environment) bool { return env.DeletionTimestamp != nil }), err
}

func newFleet(environments []*kube.Environment, waves []v1alpha1.Wave) fleet {
	f := make(fleet, len(environments))
	for i, env := range environments {
		now := environment.Describe(env)
		f[i] = member{Environment: env, wave: waveOf(waves, env), onCanary: now.Channel == v1alpha1.ChannelCanary, phase: now.Phase, message: now.Message, outcome: now.Outcome, refused: now.Refused}
	}
	return f
}

func (f fleet) where(wanted func(member) bool) fleet {
	return slices.DeleteFunc(slices.Clone(f), func(m member) bool { return !wanted(m) })
}

// leftOut says why the environment is not to be moved for now, or returns "". Only one that is
// well goes to the canary, so any trouble there is new.
func (m member) leftOut() string {
	why := m.held()
	if why == "" && !m.onCanary && (m.outcome != restapi.Settled || !m.RunsOn(v1alpha1.ChannelStable)) {
		return fmt.Sprintf("It is %s, and moves once it is Ready.", m.phase)
	}
	return why
}

// held gives those of the reasons that only a person can remove.
func (m member) held() string {
	const promoted = " It gets the new function when that is promoted."
	switch {
	case m.onCanary && m.Pinned():
		return "It is pinned to a revision of the canary. Set its compositionUpdatePolicy to Automatic, and resume."
	case m.onCanary:
		return ""
	case m.Channel() == "" && m.Status.Phase != "":
		return "It uses a Composition that is not the chart's."
	case m.ChoosesRevision():
		return "It is pinned to a revision." + promoted
	case m.DeclaresComposition():
		return "Its manifest has a compositionRef, and would move it back; use compositionSelector." + promoted
	case m.Object.Paused():
		return "It is paused, and moves once it is Ready."
	}
	return ""
}

// awaited reports whether the environment would move if only it were Ready.
func (m member) awaited() bool { return m.Channel() == v1alpha1.ChannelStable && m.held() == "" }

func (f fleet) progress(waves int) (counts []v1alpha1.WaveProgress, leftOut []v1alpha1.RolloutNote) {
	counts = make([]v1alpha1.WaveProgress, waves)
	for _, m := range f {
		c := &counts[m.wave]
		if c.Total++; m.onCanary {
			c.Moved++
		}
		if why := m.leftOut(); why != "" {
			c.LeftOut, leftOut = c.LeftOut+1, append(leftOut, noteOn(m.Environment, why))
		}
	}
	return counts, leftOut
}

func nameOf(env *kube.Environment) string { return env.Namespace + "/" + env.Name }

func noteOn(env *kube.Environment, message string) v1alpha1.RolloutNote {
	return v1alpha1.RolloutNote{Environment: nameOf(env), Message: message}
}

func first[S ~[]E, E any](n int, list S) S { return list[:max(0, min(n, len(list)))] }
