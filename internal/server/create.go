package server

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/server/auth"
)

const teamPlaceholder = "{team}"

type createInput struct {
	Planned
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"255" doc:"A retry with the same key makes no second environment. If its body differs, the answer is 422, and created names the first."`
	Body           flatBody[restapi.CreateRequest]
}

type createOutput struct {
	Location string `header:"Location"`
	Body     restapi.Created
}

func (s *Server) create(ctx context.Context, caller *auth.Caller, in *createInput) (_ *createOutput, err error) {
	entry := s.audit(ctx, caller, "create", restapi.Key{})
	defer entry.write(&err)

	f := newForm(in.Body)
	r := f.createRequest(f.takeKey())
	r.User, r.IdempotencyKey, r.Shown = caller.Name, in.IdempotencyKey, in.Plan
	return s.store(ctx, caller, r, entry)
}

func (s *Server) store(ctx context.Context, caller *auth.Caller, r *environment.CreateRequest, entry *auditEntry) (*createOutput, error) {
	env, repeated, err := s.as(caller).Create(ctx, r)
	if entry.Key = r.Key; err != nil {
		return nil, err
	}
	entry.Name = env.Name
	entry.add("parameters", env.Spec.Parameters, "repeated", repeated)
	return created(env), nil
}

func created(env *kube.Environment) *createOutput {
	return &createOutput{
		Location: environmentsPath + "/" + env.Namespace + "/" + env.Name,
		Body:     restapi.Created{Message: "Environment provisioning started.", ResourceName: env.Name, Namespace: env.Namespace},
	}
}

// namespaceOf returns the namespace for a team's new environments.
func (s *Server) namespaceOf(team string) string {
	name := strings.ToLower(team)
	if s.options.NamespaceTemplate != "" {
		return strings.ReplaceAll(s.options.NamespaceTemplate, teamPlaceholder, name)
	}
	labelled := s.fleet.Teams()
	maps.DeleteFunc(labelled, func(_, owner string) bool { return !strings.EqualFold(owner, team) })
	if namespaces := slices.Collect(maps.Keys(labelled)); len(namespaces) == 1 {
		return namespaces[0]
	}
	return name
}
