package rollout

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
)

const (
	heartbeat = 3 * time.Second
	// A runner that is silent for this long may be replaced. If it was only slow, its next write fails.
	leaseTime = 15 * time.Second
)

const pathRequest, pathRunner, pathRunnerID = "/spec/request", "/runner", "/runner/id"

func alive(runner *v1alpha1.Runner, now time.Time) bool {
	return runner != nil && now.Sub(runner.SeenAt.Time) < leaseTime
}

func errRunning(runner *v1alpha1.Runner) error {
	return kube.Errorf(restapi.ReasonConflict, "%s is running the rollout; see `appenv rollout status`", runner.User)
}

func (s *Service) newRunner(ctx context.Context) (*runner, error) {
	user, err := s.cluster.User(ctx)
	return &runner{Service: s, self: v1alpha1.Runner{ID: rand.Text(), User: user, SeenAt: metav1.Now()}}, err
}

// takeOver becomes the runner, with a change to the rollout, and runs it. It waits to see whether
// the last runner is dead, and if patient, also for a live one to end.
func (s *Service) takeOver(ctx context.Context, patient bool, change func(*v1alpha1.EnvironmentRollout) error) (*restapi.Rollout, error) {
	r, err := s.newRunner(ctx)
	if err != nil {
		return nil, err
	}
	var seen *v1alpha1.Runner
	for {
		state, err := s.cluster.Rollout(ctx)
		if state == nil {
			return nil, cmp.Or(err, error(errNone))
		}
		if other := state.Runner; alive(other, time.Now()) {
			if seen = cmp.Or(seen, other); !patient && !seen.SeenAt.Equal(&other.SeenAt) {
				return nil, errRunning(other)
			}
		} else {
			if err := change(state); err != nil {
				return nil, err
			}
			r.self.SeenAt, state.Runner = metav1.Now(), &r.self
			if err := s.cluster.PutRollout(ctx, state); err == nil {
				return r.run(ctx)
			} else if kube.ReasonOf(err) != restapi.ReasonConflict {
				return nil, err
			}
		}
		if err := sleep(ctx, time.Second); err != nil {
			return nil, err
		}
	}
}

// keepLease shows signs of life until release is called.
func (r *runner) keepLease(ctx context.Context) (release func()) {
	own := kube.Fields{pathRunnerID: r.self.ID}
	beating, stop := context.WithCancel(ctx)
	go func() {
		for sleep(beating, heartbeat) == nil {
			_ = r.cluster.SetInRollout(beating, kube.Fields{"/runner/seenAt": metav1.Now()}, own) // The runner's own writes find any loss.
		}
	}()
	return func() {
		stop()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), heartbeat)
		defer cancel()
		_ = r.cluster.SetInRollout(ctx, kube.Fields{pathRunner: nil}, own) // Failing that, it runs out.
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
