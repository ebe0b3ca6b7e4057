package server

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/internal/schema"
	"github.com/acme/function-appenv/internal/server/auth"
)

type planInput struct {
	Body flatBody[restapi.PlanRequest]
}

var planActions = []string{
	string(restapi.Create), string(restapi.Update), string(restapi.Rollback), string(restapi.Delete),
	string(restapi.Rotate), string(restapi.Revoke), string(restapi.Restore), string(restapi.Undelete), string(restapi.Release),
}

// plan answers a refusal with a plan too: it is what would happen.
func (s *Server) plan(ctx context.Context, caller *auth.Caller, in *planInput) (*output[restapi.Preview], error) {
	f := newForm(in.Body)
	action := f.takeText("action")
	if action != "" && !slices.Contains(planActions, action) {
		f.problems.Addf("action", "%s", schema.NotOneOf(action, planActions))
	}
	if err := f.problems.Err(); err != nil {
		return nil, err
	}
	key := f.takeKey()
	preview, err := s.preview(ctx, caller, restapi.Action(action), key, f)
	return answerPlan(key, preview, err)
}

func answerPlan(key restapi.Key, preview *environment.Preview, err error) (*output[restapi.Preview], error) {
	if err != nil {
		if preview = refusedPlan(key, err); preview == nil {
			return nil, err
		}
	}
	return &output[restapi.Preview]{*describePlan(preview)}, nil
}

// refusedPlan returns nil for an error that says nothing of the request.
func refusedPlan(key restapi.Key, err error) *environment.Preview {
	p := problemOf(err)
	if p.Status != http.StatusUnprocessableEntity && !slices.Contains([]restapi.Reason{restapi.ReasonExists, restapi.ReasonDeleting, restapi.ReasonNotReady}, p.Reason) {
		return nil
	}
	refused := plan.Refused(key.Namespace, key.Name, string(p.Reason), p.Detail)
	refused.Refusal.Cause = err
	return (&environment.Preview{Preview: restapi.Preview{Plan: *refused}}).Seal()
}

func describePlan(preview *environment.Preview) *restapi.Preview {
	if preview.Unplanned != "" {
		preview.Unplanned = sentence(preview.Unplanned)
	} else if refusal := preview.Err(); refusal != nil {
		preview.Errors = problemOf(refusal).Errors
	}
	return &preview.Preview
}

// Planned is a request that may name the plan that its sender saw.
type Planned struct {
	Plan string `query:"plan" maxLength:"64" doc:"The digest of the plan that was shown. If the request would now do anything else, nothing is changed, and the answer is 409 with the reason PlanChanged and the new plan."`
}

// explain covers a request that has become invalid, such as the approval of a change that was withdrawn.
func (p Planned) explain(key restapi.Key, err error) error {
	if p.Plan == "" || len(schema.ProblemsIn(err)) == 0 {
		return err
	}
	if now := refusedPlan(key, err); now != nil && now.Digest != p.Plan {
		return &environment.PlanChangedError{Now: now}
	}
	return err
}

func (s *Server) preview(ctx context.Context, caller *auth.Caller, action restapi.Action, given restapi.Key, f *form) (*environment.Preview, error) {
	if action == restapi.Create || (action == "" && given.Name == "") {
		return s.as(caller).PlanCreate(ctx, f.createRequest(given))
	}
	key := given
	if team, _ := f.fields["team"].(string); key.Namespace == "" && team != "" {
		key.Namespace = s.namespaceOf(team)
	}
	if key.Name == "" && !f.problems.Concern("name") {
		f.problems.Addf("name", "is required")
	}
	if !environment.LegalNamespace(key.Namespace) && !f.problems.Concern("namespace") {
		f.problems.Addf("namespace", "is required, unless team is a team's name")
	}
	if err := f.problems.Err(); err != nil {
		return nil, err
	}
	if action == restapi.Undelete {
		return previewUndelete(ctx, s.as(caller), key, f)
	}
	env, err := s.load(ctx, caller, key)
	if action == "" && kube.ReasonOf(err) == restapi.ReasonNotFound {
		return s.as(caller).PlanCreate(ctx, f.createRequest(given))
	} else if err != nil {
		return nil, err
	}
	return previewChange(ctx, s.as(caller), action, env, f)
}

func previewChange(ctx context.Context, service *environment.Service, action restapi.Action, env *kube.Environment, f *form) (*environment.Preview, error) {
	if provider := f.takeText("provider"); provider != "" && provider != env.Provider() {
		f.problems.Addf("provider", "cannot be changed from %s; create a new environment", env.Provider())
	}
	var r environment.Edit
	var err error
	switch action {
	case restapi.Delete:
		if err = f.refuseParameters(action); err == nil {
			return service.PlanDelete(ctx, env)
		}
	case restapi.Release:
		if err = f.refuseParameters(action); err == nil {
			return service.PlanRelease(ctx, env)
		}
	case restapi.Restore:
		return previewRestore(ctx, service, env, f)
	case restapi.Rotate, restapi.Revoke:
		if err = f.refuseParameters(action); err == nil {
			r, err = environment.Rotation(env, action == restapi.Revoke)
		}
	case restapi.Rollback:
		revision := f.takeCount("revision")
		if err = f.refuseParameters(action); err == nil {
			r, _, err = environment.Rollback(env, revision)
		}
	default:
		r, err = f.updateRequest(ctx, service, env)
	}
	if err != nil {
		return nil, err
	}
	return service.PlanUpdate(ctx, env, r)
}

// refuseParameters lets team pass, since it may be there to name the namespace.
func (f *form) refuseParameters(action restapi.Action) error {
	f.take("team")
	for _, name := range slices.Sorted(maps.Keys(f.fields)) {
		f.problems.Addf(name, "does not go with the action %s; remove it", action)
	}
	return f.problems.Err()
}
