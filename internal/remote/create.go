package remote

import (
	"cmp"
	"context"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/client"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
)

// PlanCreate says what Create would do.
func (s *Service) PlanCreate(ctx context.Context, r *environment.CreateRequest) (*environment.Preview, error) {
	own := restapi.PlanRequest{Action: restapi.Create, Namespace: r.Namespace, Name: r.Name, Provider: r.Provider, Parameters: r.Parameters}
	return previewed(s.api.Plan(ctx, *cmp.Or(r.Origin, &own)))
}

// Create makes an environment.
func (s *Service) Create(ctx context.Context, r *environment.CreateRequest) (env *kube.Environment, repeated bool, err error) {
	p, err := s.PlanCreate(ctx, r)
	if err == nil {
		r.Plan, err = &p.Plan, p.Err()
	}
	if err == nil {
		env, err = s.send(ctx, r)
	}
	return env, false, err
}

func (s *Service) send(ctx context.Context, r *environment.CreateRequest) (_ *kube.Environment, err error) {
	var key restapi.Key
	switch o, shown := r.Origin, client.IfPlan(r.Shown); {
	case o == nil:
		request := restapi.CreateRequest{Namespace: r.Namespace, Name: r.Name, Provider: r.Provider}
		if err = convert(r.Parameters, &request.Parameters); err == nil {
			key, err = s.api.Create(ctx, request, shown)
		}
	case o.Action == restapi.Restore:
		key, err = s.api.Restore(ctx, restapi.Key{Namespace: o.Namespace, Name: o.Name}, restapi.RestoreRequest{Time: o.Time, Snapshot: o.Snapshot, Into: o.Into}, shown)
	default:
		key, err = s.api.Undelete(ctx, restapi.Key{Namespace: o.Namespace, Name: o.Name}, restapi.UndeleteRequest{UID: o.UID, Snapshot: o.Snapshot, Empty: o.Empty, Into: o.Into}, shown)
	}
	if err != nil {
		return nil, explain(err)
	}
	return s.Get(ctx, key.Namespace, key.Name)
}

// Restoration returns the request for a copy, or that copy if the same request has made it already.
func (s *Service) Restoration(ctx context.Context, env *kube.Environment, r restapi.RestoreRequest) (_ *environment.CreateRequest, existing *kube.Environment, err error) {
	request := &environment.CreateRequest{Origin: &restapi.PlanRequest{
		Action: restapi.Restore, Namespace: env.Namespace, Name: env.Name, Time: r.Time, Snapshot: r.Snapshot, Into: r.Into,
	}}
	p, err := s.PlanCreate(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	if request.Key = (restapi.Key{Namespace: p.Namespace, Name: p.Name}); kube.ReasonOf(p.Err()) != restapi.ReasonExists {
		return request, nil, nil
	}
	// With a refusal's digest the request can only name the copy, and never make one.
	request.Shown = p.Digest
	if existing, err = s.send(ctx, request); err != nil {
		return nil, nil, p.Err()
	}
	return nil, existing, nil
}

// Undeletion returns the request that brings a deleted environment back.
func (*Service) Undeletion(_ context.Context, key restapi.Key, r restapi.UndeleteRequest) (*environment.CreateRequest, error) {
	origin := &restapi.PlanRequest{Action: restapi.Undelete, Namespace: key.Namespace, Name: key.Name, UID: r.UID, Snapshot: r.Snapshot, Empty: r.Empty, Into: r.Into}
	return &environment.CreateRequest{Key: restapi.Key{Namespace: key.Namespace, Name: cmp.Or(r.Into, key.Name)}, Origin: origin}, nil
}
