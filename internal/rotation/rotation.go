// Package rotation asks for the rotations that fall due, since the function reads no
// clock. Any number of replicas may run it at once: they all ask with the same value.
package rotation

import (
	"context"
	"encoding/json"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/watch"
)

const (
	interval = 2 * time.Second
	// retry is the pause after the cluster has refused.
	retry          = time.Minute
	requestTimeout = 30 * time.Second
	// perSweep spreads out a fleet that falls due at once, as after a new setting.
	perSweep = 2
)

// A Cluster is the part of *kube.Client that a Scheduler uses.
type Cluster interface {
	Get(ctx context.Context, namespace, name string) (*kube.Environment, error)
	Patch(ctx context.Context, env *kube.Environment, patch []byte, dryRun bool) (*kube.Environment, error)
}

// A Scheduler sets the annotation that starts a rotation.
type Scheduler struct {
	Cluster Cluster
	// Candidates may be stale. Each is read again before it is changed.
	Candidates func() []*watch.Environment
	// Report is told of each request, and of each attempt that failed.
	Report func(env *watch.Environment, err error)

	// resting has the UIDs of those that need no look until a time.
	resting map[string]time.Time
}

// Run sweeps until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	for ticks := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			s.sweep(ctx, now)
		}
	}
}

func (s *Scheduler) sweep(ctx context.Context, now time.Time) {
	resting, looks := map[string]time.Time{}, 0
	for _, e := range s.Candidates() {
		switch until := s.resting[e.UID]; {
		case !due(e.Credentials, now) || e.Stale || e.Phase == v1alpha1.PhaseDeleting:
		case now.Before(until):
			resting[e.UID] = until
		case looks < perSweep:
			looks++
			asked, err := s.ask(ctx, e.Key, now)
			if reason := kube.ReasonOf(err); reason == restapi.ReasonConflict || reason == restapi.ReasonNotFound || ctx.Err() != nil {
				continue // Somebody else came first. The next sweep sees what they did.
			}
			if resting[e.UID] = now.Add(retry); asked || err != nil {
				s.Report(e, err)
			}
		}
	}
	s.resting = resting
}

func due(c *v1alpha1.Credentials, now time.Time) bool {
	return c != nil && c.DueAt != nil && !now.Before(c.DueAt.Time)
}

func (s *Scheduler) ask(ctx context.Context, key restapi.Key, now time.Time) (asked bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	env, err := s.Cluster.Get(ctx, key.Namespace, key.Name)
	// An edit or a request that the function has yet to see may move the date.
	if err != nil || !due(env.Status.Credentials, now) || !env.RotationSeen() || !env.Accepted() || env.DeletionTimestamp != nil {
		return false, err
	}
	value := v1alpha1.ScheduledPrefix + env.Status.Credentials.DueAt.UTC().Format(time.RFC3339)
	if env.Annotations[v1alpha1.AnnotationRotate] == value {
		return false, nil
	}
	patch := object.Object{}
	patch.SetAnnotation(v1alpha1.AnnotationRotate, value)
	patch.Set("metadata.resourceVersion", env.ResourceVersion)
	encoded, _ := json.Marshal(patch) // Text always encodes.
	_, err = s.Cluster.Patch(ctx, env, encoded, false)
	return err == nil, err
}
