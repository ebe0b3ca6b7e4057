// Package expiry deletes environments whose ttl has run out. Any number of
// replicas may run it at once: the API server lets only one of them win.
package expiry

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/watch"
)

const (
	// notice is how long before its deletion an environment gets its event.
	notice   = time.Hour
	interval = 2 * time.Second
	// retry is the pause after the cluster has refused.
	retry          = time.Minute
	requestTimeout = 30 * time.Second
)

// The reasons of the events.
const (
	ReasonExpiresSoon = environment.ReasonExpiresSoon
	ReasonExpired     = "Expired"
	ReasonBlocked     = "ExpiryBlocked"
)

// A Cluster is the part of *kube.Client that expiry uses.
type Cluster interface {
	Get(ctx context.Context, namespace, name string) (*kube.Environment, error)
	Warn(ctx context.Context, env *kube.Environment, reason, message string) error
}

// A Service is the part of *environment.Service that it uses.
type Service interface {
	Announced(ctx context.Context, env *kube.Environment, now time.Time) (time.Time, error)
	ExpiryHold(ctx context.Context, env *kube.Environment) (string, error)
	DeleteExactly(ctx context.Context, env *kube.Environment) error
}

// A Sweeper warns of expiries, and carries them out.
type Sweeper struct {
	Cluster Cluster
	Service Service
	// Candidates may be stale. Each is read again before anything is done to it.
	// They are nil while the cluster is out of reach.
	Candidates func() []*watch.Environment
	Log        *slog.Logger
	// Report is told of each deletion, and of each attempt that failed.
	Report func(env *watch.Environment, err error)
	// Postponed is told when an overdue environment will go.
	Postponed func(env *watch.Environment, until time.Time)

	known map[deadline]progress
}

type progress struct {
	warned bool
	// notBefore is when the expiry next needs a look.
	notBefore time.Time
}

// A deadline is one expiry of one environment. Extending the ttl makes
// another, and so does the end of a hold, which is then followed by a new notice.
type deadline struct {
	uid  string
	at   time.Time
	held bool
}

// Run sweeps until ctx ends.
func (s *Sweeper) Run(ctx context.Context) {
	for ticks := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			s.sweep(ctx, now)
		}
	}
}

func (s *Sweeper) sweep(ctx context.Context, now time.Time) {
	candidates := s.Candidates()
	if candidates == nil {
		return
	}
	known := map[deadline]progress{}
	for _, e := range candidates {
		if !e.ExpiresAt.IsZero() && e.ExpiresAt.Sub(now) <= notice && ctx.Err() == nil {
			this := deadline{e.UID, e.ExpiresAt, e.ExpiryHeld != ""}
			known[this] = s.advance(ctx, e, s.known[this], now)
		}
	}
	s.known = known
}

func (s *Sweeper) advance(ctx context.Context, e *watch.Environment, p progress, now time.Time) progress {
	if now.Before(p.notBefore) {
		return p
	}
	switch next, err := s.reconcile(ctx, e, p.warned, now); {
	case err == nil:
		p = progress{warned: true, notBefore: next}
	case kube.ReasonOf(err) == restapi.ReasonConflict, kube.ReasonOf(err) == restapi.ReasonNotFound, ctx.Err() != nil:
		// Somebody else came first. The next sweep sees what they did.
	case now.Before(e.ExpiresAt):
		s.Log.Warn("Cannot warn of an expiry", "namespace", e.Namespace, "name", e.Name, "error", err)
		p.notBefore = now.Add(retry)
	default:
		s.Report(e, err)
		p.notBefore = now.Add(retry)
	}
	return p
}

// reconcile warns of an expiry, or if that has been done, carries it out. It returns when to look again.
func (s *Sweeper) reconcile(ctx context.Context, candidate *watch.Environment, warned bool, now time.Time) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	env, err := s.Cluster.Get(ctx, candidate.Namespace, candidate.Name)
	if err != nil {
		return now, err
	}
	at := env.Expiry()
	hold, err := s.Service.ExpiryHold(ctx, env)
	switch {
	case err != nil:
		return now, err
	case string(env.UID) != candidate.UID || !at.Equal(candidate.ExpiresAt) || hold != candidate.ExpiryHeld || env.DeletionTimestamp != nil:
		return now, &kube.Error{Reason: restapi.ReasonConflict, Message: "the environment has changed"}
	case hold != "" && now.Before(at):
		return at, nil
	case hold != "":
		return now.Add(notice), s.Cluster.Warn(ctx, env, ReasonBlocked, "The environment has expired, but is kept while "+hold+".")
	case now.Before(at):
		return at, s.Cluster.Warn(ctx, env, ReasonExpiresSoon, environment.Notice(env, at))
	case warned:
		return now.Add(notice), s.delete(ctx, env, candidate)
	}

	// Lifting protection can start a ttl that ran out long ago. Another replica, or
	// an earlier run, may have named the time; failing that, a later one does no harm.
	if at, _ = s.Service.Announced(ctx, env, now); at.IsZero() {
		at = now.Add(notice + time.Minute - 1).Truncate(time.Minute)
	}
	if err = s.Cluster.Warn(ctx, env, ReasonExpiresSoon, environment.Notice(env, at)); err == nil {
		s.Postponed(candidate, at)
	}
	return at, err
}

func (s *Sweeper) delete(ctx context.Context, env *kube.Environment, candidate *watch.Environment) error {
	when := candidate.ExpiresAt.Format(time.RFC3339)
	if err := s.Cluster.Warn(ctx, env, ReasonExpired, fmt.Sprintf("The ttl of %s ran out at %s.", env.Spec.Parameters.TTL, when)); err != nil {
		return fmt.Errorf("cannot record the event that comes first: %w", err)
	}
	err := s.Service.DeleteExactly(ctx, env)
	if err == nil {
		s.Report(candidate, nil)
	} else if kube.ReasonOf(err).Refuses() {
		_ = s.Cluster.Warn(ctx, env, ReasonBlocked, "The environment has expired, but cannot be deleted: "+err.Error())
	}
	return err
}
