package remote

import (
	"context"
	"slices"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/client"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
)

var errNeedsCluster = kube.Errorf(restapi.ReasonFailed, "--composition needs the cluster itself, and not a server; use --kubeconfig")

func (s *Service) plan(ctx context.Context, action restapi.Action, env *kube.Environment, r restapi.PlanRequest) (*environment.Preview, error) {
	r.Action, r.Namespace, r.Name = action, env.Namespace, env.Name
	p, err := previewed(s.api.Plan(ctx, r))
	if err == nil && p.UID != "" && p.UID != string(env.UID) {
		return nil, kube.Errorf(restapi.ReasonConflict, "environment %q was deleted and created again in the meantime", env.Name)
	}
	return p, err
}

// written reads back what a write has left, which tells a wait where to start.
func (s *Service) written(ctx context.Context, e *restapi.Environment, err error) (*kube.Environment, error) {
	if err != nil {
		return nil, explain(err)
	}
	env, err := s.Get(ctx, e.Namespace, e.Name)
	if err == nil {
		env.Spec.Parameters = e.Parameters // So that an edit in between is noticed.
	}
	return env, err
}

func actionOf(r environment.Edit) restapi.Action {
	switch {
	case r.Annotations[v1alpha1.AnnotationRevoke] != "":
		return restapi.Revoke
	case r.Annotations[v1alpha1.AnnotationRotate] != "":
		return restapi.Rotate
	}
	return restapi.Update
}

// PlanUpdate says what Update would do.
func (s *Service) PlanUpdate(ctx context.Context, env *kube.Environment, r environment.Edit) (*environment.Preview, error) {
	p, err := s.plan(ctx, actionOf(r), env, restapi.PlanRequest{Approve: r.Approve, Parameters: r.Parameters})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(p.Errors, func(f restapi.FieldProblem) bool { return f.Field == "approve" }) {
		return nil, p.Err()
	}
	p.AddNotes(r.Notes)
	return p, nil
}

// Update applies the plan that was shown.
func (s *Service) Update(ctx context.Context, env *kube.Environment, r environment.Edit, shown string) (*kube.Environment, error) {
	if action := actionOf(r); action != restapi.Update {
		e, err := s.api.Rotate(ctx, env.Key(), restapi.RotateRequest{Revoke: action == restapi.Revoke}, client.IfPlan(shown))
		return s.written(ctx, e, err)
	}
	e, err := s.api.Update(ctx, env.Key(), r.UpdateRequest, client.IfPlan(shown))
	return s.written(ctx, e, err)
}

// PreviewApply says what Apply would do.
func (s *Service) PreviewApply(ctx context.Context, r restapi.ApplyRequest) (*environment.Preview, error) {
	return previewed(s.api.PlanApply(ctx, r))
}

// Apply creates an environment or changes it.
func (s *Service) Apply(ctx context.Context, r restapi.ApplyRequest, shown string) (*kube.Environment, error) {
	e, err := s.api.Apply(ctx, r, client.IfPlan(shown))
	return s.written(ctx, e, err)
}

// PlanApply plans with the cluster's own settings only.
func (s *Service) PlanApply(ctx context.Context, manifest object.Object, given []object.Object) (*restapi.Plan, error) {
	if given != nil {
		return nil, errNeedsCluster
	}
	p, err := s.PreviewApply(ctx, restapi.ApplyRequest{Manifest: manifest})
	if err != nil {
		return nil, err
	}
	if p.Unplanned != "" {
		return nil, kube.Errorf(restapi.ReasonFailed, "cannot plan %s: %s", p.Name, p.Unplanned)
	}
	return &p.Plan, nil
}

// PlanAll is refused.
func (*Service) PlanAll(context.Context, string, []object.Object) (*environment.FleetPlan, error) {
	return nil, errNeedsCluster
}

// PlanDelete says what Delete would do.
func (s *Service) PlanDelete(ctx context.Context, env *kube.Environment) (*environment.Preview, error) {
	return s.plan(ctx, restapi.Delete, env, restapi.PlanRequest{})
}

// Delete applies the plan that was shown.
func (s *Service) Delete(ctx context.Context, env *kube.Environment, shown string) error {
	return explain(s.api.Delete(ctx, env.Key(), client.IfPlan(shown)))
}

// ComposedResources returns none: the server keeps an environment until its parts are gone.
func (*Service) ComposedResources(context.Context, *kube.Environment) ([]object.Object, error) {
	return nil, nil
}

// WaitDeleted takes objects that all stand for one environment.
func (s *Service) WaitDeleted(ctx context.Context, objects []object.Object, report func([]object.Object)) error {
	key := restapi.Key{Namespace: objects[0].Namespace(), Name: objects[0].Name()}
	err := s.api.WaitDeleted(ctx, key, func(*restapi.Environment) { report(objects) })
	if err == nil {
		report(make([]object.Object, len(objects)))
	}
	return explain(err)
}

// PlanRelease says what Release would do.
func (s *Service) PlanRelease(ctx context.Context, env *kube.Environment) (*environment.Preview, error) {
	return s.plan(ctx, restapi.Release, env, restapi.PlanRequest{})
}

// Release applies the plan that was shown.
func (s *Service) Release(ctx context.Context, env *kube.Environment, shown string) error {
	return explain(s.api.Release(ctx, env.Key(), client.IfPlan(shown)))
}
