package server

import (
	"context"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/server/auth"
)

// Target is the environment in a path. huma needs embedded types exported.
type Target struct {
	Namespace string `path:"namespace" maxLength:"63" pattern:"^[a-z0-9]([a-z0-9-]*[a-z0-9])?$" patternDescription:"lower-case letters, digits and inner hyphens"`
	Name      string `path:"name" maxLength:"253" pattern:"^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$" patternDescription:"lower-case letters, digits and inner hyphens or dots"`
}

func (t Target) key() restapi.Key { return restapi.Key(t) }

type environmentOutput struct {
	ETag string `header:"ETag"`
	Body *restapi.Environment
}

func withETag(e *restapi.Environment) *environmentOutput {
	return &environmentOutput{ETag: e.ETag, Body: e}
}

// get reads from the cluster as the caller, so it shows their own last write.
func (s *Server) get(ctx context.Context, caller *auth.Caller, in *Target) (*environmentOutput, error) {
	env, err := s.as(caller).Get(ctx, in.Namespace, in.Name)
	// Only somebody who may read an environment is told that there is none.
	if kube.ReasonOf(err) == restapi.ReasonNotFound || (err == nil && env.DeletionTimestamp != nil) {
		if remains := s.fleet.Deleting(in.key()); remains != nil {
			return withETag(&remains.Environment), nil
		}
	}
	// Only the watcher knows whether its last part is gone.
	if kube.ReasonOf(err) == restapi.ReasonNotFound && !s.fleet.Live() {
		return nil, errUnreachable
	}
	if err != nil {
		return nil, err
	}
	described := environment.Describe(env)
	if watched := s.fleet.Get(in.key()); watched.SharesExpiry(described) {
		if described.DeletesAt = watched.DeletesAt; watched.ExpiryHeld == environment.HoldForBorrower {
			described.ExpiryHeld = watched.ExpiryHeld
		}
	}
	return withETag(described), nil
}

// load returns an environment that can still be used and changed.
func (s *Server) load(ctx context.Context, caller *auth.Caller, key restapi.Key) (*kube.Environment, error) {
	env, err := s.as(caller).Get(ctx, key.Namespace, key.Name)
	if (err == nil && env.DeletionTimestamp != nil) || (kube.ReasonOf(err) == restapi.ReasonNotFound && s.fleet.Deleting(key) != nil) {
		return nil, environment.ErrDeleting(key.Name)
	}
	return env, err
}

func (s *Server) connection(ctx context.Context, caller *auth.Caller, in *Target) (_ *output[map[string]string], err error) {
	defer s.audit(ctx, caller, "read-connection", in.key()).write(&err)
	env, err := s.load(ctx, caller, in.key())
	if err != nil {
		return nil, err
	}
	values, err := s.as(caller).Connection(ctx, env)
	return &output[map[string]string]{values}, err
}

type historyOutput struct {
	ETag string `header:"ETag"`
	Body restapi.History
}

func (s *Server) history(ctx context.Context, caller *auth.Caller, in *Target) (*historyOutput, error) {
	env, err := s.load(ctx, caller, in.key())
	if err != nil {
		return nil, err
	}
	return &historyOutput{ETag: environment.ETag(env), Body: restapi.History{Items: environment.History(env)}}, nil
}
