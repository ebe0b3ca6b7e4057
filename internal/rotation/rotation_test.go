package rotation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/watch"
)

var dueAt = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// A fleet's watcher lags for ever: it says that all are due.
type fleet struct {
	live     map[string]*kube.Environment
	watched  []*watch.Environment
	refusal  error
	attempts []string
}

func newFleet(size int) *fleet {
	f := &fleet{live: map[string]*kube.Environment{}}
	for i := range size {
		env := &kube.Environment{}
		env.Name, env.Spec.Parameters.Team = fmt.Sprint("shop-", i), "payments"
		env.Status = v1alpha1.Status{Credentials: &v1alpha1.Credentials{DueAt: &metav1.Time{Time: dueAt}}, History: []v1alpha1.Revision{{Parameters: env.Spec.Parameters}}}
		watched := watch.Describe(env)
		watched.UID = env.Name
		f.live[env.Name], f.watched = env, append(f.watched, watched)
	}
	return f
}

func (f *fleet) Get(_ context.Context, _, name string) (*kube.Environment, error) {
	return f.live[name], nil
}

func (f *fleet) Patch(_ context.Context, env *kube.Environment, patch []byte, _ bool) (*kube.Environment, error) {
	if f.attempts = append(f.attempts, env.Name); f.refusal != nil {
		return nil, f.refusal
	}
	return env, json.Unmarshal(patch, &env.ApplicationEnvironment)
}

func (f *fleet) scheduler() *Scheduler {
	return &Scheduler{Cluster: f, Candidates: func() []*watch.Environment { return f.watched }, Report: func(*watch.Environment, error) {}}
}

func (f *fleet) expect(t *testing.T, s *Scheduler, after time.Duration, want ...string) {
	t.Helper()
	f.attempts = nil
	if s.sweep(t.Context(), dueAt.Add(after)); !slices.Equal(f.attempts, want) {
		t.Errorf("%s after the date it asked for %v, want %v", after, f.attempts, want)
	}
}

func TestAFleetThatFallsDueIsAskedOnceAndInTurn(t *testing.T) {
	f := newFleet(3)
	first, second := f.scheduler(), f.scheduler()
	f.expect(t, first, -time.Second)
	f.expect(t, first, 0, "shop-0", "shop-1")
	f.expect(t, second, 0)
	f.expect(t, first, interval, "shop-2")
	f.expect(t, first, time.Hour)
	if got := f.live["shop-0"].Annotations[v1alpha1.AnnotationRotate]; got != "due-2030-01-01T00:00:00Z" {
		t.Errorf("the request is %q", got)
	}
}

func TestNoRotationIsAskedForOnAnOldDate(t *testing.T) {
	for reason, change := range map[string]func(*kube.Environment){
		"it has just been rotated":      func(e *kube.Environment) { e.Status.Credentials = &v1alpha1.Credentials{} },
		"someone has just asked":        func(e *kube.Environment) { e.Annotations = map[string]string{v1alpha1.AnnotationRevoke: "1"} },
		"an edit has not been taken up": func(e *kube.Environment) { e.Spec.Parameters.RotateEvery = v1alpha1.RotateNever },
	} {
		t.Run(reason, func(t *testing.T) {
			f := newFleet(1)
			change(f.live["shop-0"])
			f.expect(t, f.scheduler(), 0)
		})
	}
}

func TestARefusalIsTriedAgainAfterAPause(t *testing.T) {
	f := newFleet(1)
	s := f.scheduler()
	f.refusal = &kube.Error{Reason: restapi.ReasonForbidden}
	f.expect(t, s, 0, "shop-0")
	f.expect(t, s, retry-time.Second)
	f.expect(t, s, retry, "shop-0")
}
