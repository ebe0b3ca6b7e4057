// Package rollout moves environments from the stable channel to the canary, in waves.
//
// The cluster holds all of its state: an EnvironmentRollout says how many waves have begun,
// and each environment's compositionRef says where it is. A runner only closes the gap
// between the two, so any runner can carry on from another.
package rollout

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
)

// A Service acts with the rights of whoever its cluster signs in as.
type Service struct {
	cluster *kube.Client
	// Report, if set, is told of the rollout whenever this Service has changed it.
	Report func(*restapi.Rollout)
}

// New returns the service for a cluster.
func New(cluster *kube.Client) *Service { return &Service{cluster: cluster} }

// Options say how to roll out.
type Options struct {
	Waves   []v1alpha1.Wave
	AtOnce  int
	Timeout time.Duration
}

var errNone = kube.Errorf(restapi.ReasonNotFound, "there is no rollout; begin one with `appenv rollout start`")

// Tiers returns those that a wave may name.
func (s *Service) Tiers(ctx context.Context) []string {
	if offer := s.cluster.Offer(ctx); offer != nil {
		return offer.Tiers
	}
	return DefaultWaves
}

// Rollout returns the latest, or nil.
func (s *Service) Rollout(ctx context.Context) (*restapi.Rollout, error) {
	state, err := s.cluster.Rollout(ctx)
	if state == nil {
		return nil, err
	}
	return describe(state, time.Now()), nil
}

// PauseRollout lets no more environments move to the canary, and ends the runner.
func (s *Service) PauseRollout(ctx context.Context) (*restapi.Rollout, error) {
	state, err := s.cluster.Rollout(ctx)
	switch {
	case state == nil:
		return nil, cmp.Or(err, error(errNone))
	case state.Status.Phase != v1alpha1.RolloutRunning || state.Spec.Request == v1alpha1.RequestAbort:
		return nil, kube.Errorf(restapi.ReasonConflict, "the rollout is %s, so there is nothing to pause", describe(state, time.Now()).Phase)
	}
	// An abort that comes between must stand.
	if err := s.cluster.SetInRollout(ctx, kube.Fields{pathRequest: v1alpha1.RequestPause}, kube.Fields{pathRequest: state.Spec.Request}); err != nil {
		return nil, err
	}
	return s.Rollout(ctx)
}

// Start records a rollout that was planned, and runs it as far as it goes.
func (s *Service) Start(ctx context.Context, p *Plan, approval string) (*restapi.Rollout, error) {
	if err := p.Check(approval); err != nil {
		return nil, err
	}
	r, err := s.newRunner(ctx)
	if err != nil {
		return nil, err
	}
	spec := p.spec
	spec.StartedBy, spec.StartedAt, spec.Approved = r.self.User, metav1.Now(), tokensOf(p.Irreversible)
	// The version that the plan saw, so that a rollout begun meanwhile is not replaced.
	state := &v1alpha1.EnvironmentRollout{ObjectMeta: p.replaces, Spec: spec, Runner: &r.self}
	state.Status = v1alpha1.RolloutStatus{Phase: v1alpha1.RolloutRunning, Message: "Starting."}
	if err := s.cluster.PutRollout(ctx, state); kube.ReasonOf(err) == restapi.ReasonConflict {
		return nil, kube.Errorf(restapi.ReasonConflict, "another rollout has begun meanwhile; see `appenv rollout status`")
	} else if err != nil {
		return nil, err
	}
	return r.run(ctx)
}

// Resume runs the rollout on from wherever it has stopped, as far as it goes.
func (s *Service) Resume(ctx context.Context, approval string) (*restapi.Rollout, error) {
	return s.takeOver(ctx, false, func(state *v1alpha1.EnvironmentRollout) error {
		spec, status := &state.Spec, &state.Status
		switch {
		case ended(status.Phase):
			return kube.Errorf(restapi.ReasonConflict, "the rollout is %s; begin another with `appenv rollout start`", status.Phase)
		case status.Phase == v1alpha1.RolloutAwaitingApproval && approval != status.Approval && spec.Request == "":
			return kube.Errorf(restapi.ReasonDenied, "the rollout waits for an approval; read `appenv rollout status`, and add --approve %s", status.Approval)
		case approval != "" && approval != status.Approval:
			return kube.Errorf(restapi.ReasonDenied, "the rollout does not wait for the approval %q; see `appenv rollout status`", approval)
		case approval != "":
			spec.Approved = append(spec.Approved, status.Awaited...)
		}
		if spec.Request == v1alpha1.RequestPause {
			spec.Request = ""
		}
		if _, returning := afterReturn[status.Phase]; !returning {
			status.Phase, status.Message, status.Approval, status.Awaited, status.Findings = v1alpha1.RolloutRunning, "Resuming.", "", nil, nil
		}
		return nil
	})
}

// Abort moves every environment back to stable. It asks neither function, since one may be the trouble.
func (s *Service) Abort(ctx context.Context) (*restapi.Rollout, error) {
	err := s.cluster.SetInRollout(ctx, kube.Fields{pathRequest: v1alpha1.RequestAbort}, nil)
	if kube.ReasonOf(err) == restapi.ReasonNotFound {
		err = s.recordAbort(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s.takeOver(ctx, true, func(*v1alpha1.EnvironmentRollout) error { return nil })
}

// recordAbort is for environments that have outlived their rollout, as in a restored cluster.
func (s *Service) recordAbort(ctx context.Context) error {
	environments, err := listEnvironments(ctx, s.cluster)
	if !slices.ContainsFunc(environments, func(env *kube.Environment) bool { return env.Channel() == v1alpha1.ChannelCanary }) {
		return cmp.Or(err, error(errNone))
	}
	user, err := s.cluster.User(ctx)
	if err != nil {
		return err
	}
	return s.cluster.PutRollout(ctx, &v1alpha1.EnvironmentRollout{
		Spec: v1alpha1.RolloutSpec{
			Package: "unknown", Waves: []v1alpha1.Wave{{Name: restName}}, AtOnce: 1, Request: v1alpha1.RequestAbort, StartedBy: user, StartedAt: metav1.Now(),
		},
		Status: v1alpha1.RolloutStatus{Phase: v1alpha1.RolloutAborting},
	})
}

func ended(phase v1alpha1.RolloutPhase) bool {
	return phase == v1alpha1.RolloutAborted || phase == v1alpha1.RolloutCompleted
}

func describe(state *v1alpha1.EnvironmentRollout, now time.Time) *restapi.Rollout {
	spec, status := state.Spec, state.Status
	r := &restapi.Rollout{
		Package: spec.Package, Phase: status.Phase, Message: status.Message, Approval: status.Approval, StartedBy: spec.StartedBy, StartedAt: spec.StartedAt.UTC(),
		Waves: describeWaves(spec.Waves, status, now), Findings: status.Findings, LeftOut: status.LeftOut,
	}
	if alive(state.Runner, now) {
		r.RunBy = state.Runner.User
	}
	switch {
	case status.Phase == v1alpha1.RolloutRunning && spec.Request == v1alpha1.RequestPause:
		r.Phase, r.Message = v1alpha1.RolloutPaused, "Nothing moves, and nothing is watched, until `appenv rollout resume`."
	case spec.Request == v1alpha1.RequestAbort && !ended(status.Phase) && r.RunBy == "":
		r.Phase, r.Message = v1alpha1.RolloutAborting, "The abort was interrupted. Run `appenv rollout abort` again."
	case underWay(status.Phase) && r.RunBy == "":
		r.Message = "Interrupted: nothing moves, and nothing is watched, until `appenv rollout resume`."
	}
	return r
}

func describeWaves(waves []v1alpha1.Wave, status v1alpha1.RolloutStatus, now time.Time) []restapi.RolloutWave {
	described := make([]restapi.RolloutWave, len(waves))
	for i, wave := range waves {
		w := restapi.RolloutWave{Name: wave.Name, State: restapi.WaveWaiting, Soak: brief(wave.Soak.Duration), Approval: wave.Approval}
		if i < len(status.Waves) {
			w.WaveProgress = status.Waves[i]
		}
		latest := i == status.Reached-1
		switch {
		case status.Phase == v1alpha1.RolloutCompleting, status.Phase == v1alpha1.RolloutCompleted:
			w.State = restapi.WaveDone
		case status.Phase == v1alpha1.RolloutAborting, status.Phase == v1alpha1.RolloutAborted, i == status.Reached && status.Withdrawn:
			w.State = restapi.WaveWithdrawn
		case latest && status.SoakEnds == nil:
			w.State = restapi.WaveMoving
		case latest && status.SoakEnds.After(now):
			w.State, w.SoakEnds = restapi.WaveSoaking, status.SoakEnds.UTC()
		case i < status.Reached:
			w.State = restapi.WaveDone
		}
		described[i] = w
	}
	// The last wave is for whatever the others leave, which is mostly nothing.
	if n := len(described) - 1; n > 0 && described[n].Name == restName && described[n].Total == 0 {
		return slices.Clip(described[:n])
	}
	return described
}
