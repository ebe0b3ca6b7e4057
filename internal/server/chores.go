package server

import (
	"context"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/expiry"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/rotation"
	"github.com/acme/function-appenv/internal/watch"
)

// chores returns what the server does by itself, with its own rights. Each runs until ctx ends.
func (s *Server) chores() []func(ctx context.Context) {
	chores := []func(context.Context){s.recordDeletions}
	if s.options.Expiry {
		sweeper := &expiry.Sweeper{
			Cluster: s.cluster, Service: environment.New(s.cluster, nil), Log: s.log, Candidates: s.candidates, Postponed: s.fleet.Postpone, Report: s.reportExpiry,
		}
		chores = append(chores, sweeper.Run)
	}
	if s.options.Rotation {
		chores = append(chores, (&rotation.Scheduler{Cluster: s.cluster, Candidates: s.candidates, Report: s.reportRotation}).Run)
	}
	return chores
}

func (s *Server) candidates() []*watch.Environment {
	if !s.fleet.Live() {
		return nil
	}
	return s.fleet.List(watch.View{All: true})
}

func (s *Server) reportExpiry(e *watch.Environment, err error) {
	s.report(e, err, "action", "expire", "ttl", e.Parameters.TTL)
	result := expiryDeleted
	if err != nil {
		result = expiryFailed
	}
	s.metrics.expiries.WithLabelValues(result).Inc()
}

func (s *Server) reportRotation(e *watch.Environment, err error) {
	s.report(e, err, "action", "rotate", "dueAt", e.Credentials.DueAt)
}

func (s *Server) report(e *watch.Environment, err error, pairs ...any) {
	entry := &auditEntry{Key: e.Key, log: s.log.With(pairs...)}
	if err != nil {
		entry.add("error", err)
	}
	entry.write(&err)
}

// recordAttempts last about an hour.
const recordAttempts = 60

func (s *Server) recordDeletions(ctx context.Context) {
	defer context.AfterFunc(ctx, s.deletions.ShutDown)()
	for {
		env, stopped := s.deletions.Get()
		if stopped {
			return
		}
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		err := environment.New(s.cluster, nil).RecordDeleted(attempt, env, time.Now())
		cancel()
		if kube.ReasonOf(err) == restapi.ReasonUnreachable && s.deletions.NumRequeues(env) < recordAttempts {
			s.deletions.AddRateLimited(env)
		} else if s.deletions.Forget(env); err != nil && ctx.Err() == nil {
			s.log.Warn("Cannot record a deletion", "namespace", env.Namespace, "name", env.Name, "finalSnapshot", env.Status.Database.FinalSnapshot, "error", err)
		}
		s.deletions.Done(env)
	}
}
