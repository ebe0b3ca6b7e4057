package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/server/auth"
)

// addManifests adds the routes for programs that keep environments as code.
func (s *Server) addManifests(api huma.API) {
	handle(s, api, s.apply, huma.Operation{
		OperationID: "apply", Method: http.MethodPost, Path: apiPath + "/apply", Summary: "Create an environment or change it, from its manifest", Errors: []int{http.StatusConflict},
	})
	handle(s, api, s.planApply, huma.Operation{
		OperationID: "planApply", Method: http.MethodPost, Path: apiPath + "/apply/plan", Summary: "Say what applying a manifest would do and cost",
	})
	handle(s, api, s.objects, huma.Operation{
		OperationID: "listObjects", Method: http.MethodGet, Path: apiPath + "/objects", Summary: "Get environments as Kubernetes has them", Errors: []int{http.StatusNotFound},
	})
	handle(s, api, s.forgetKey, huma.Operation{
		OperationID: "forgetIdempotencyKey", Method: http.MethodDelete, Path: environmentPath + "/idempotency-key", Summary: "End the retries of the request that created it",
		Description: "A create with the same key is then refused. Of several callers one succeeds, and the others get 409.", Errors: []int{http.StatusNotFound, http.StatusConflict},
	})
}

type applyInput struct {
	Planned
	Body restapi.ApplyRequest
}

func keyIn(r restapi.ApplyRequest) restapi.Key {
	return restapi.Key{Namespace: object.Object(r.Manifest).Namespace(), Name: object.Object(r.Manifest).Name()}
}

func (s *Server) apply(ctx context.Context, caller *auth.Caller, in *applyInput) (_ *environmentOutput, err error) {
	entry := s.audit(ctx, caller, "apply", keyIn(in.Body))
	defer entry.write(&err)
	env, err := s.as(caller).Apply(ctx, in.Body, in.Plan)
	if err != nil {
		return nil, in.explain(keyIn(in.Body), err)
	}
	entry.add("parameters", env.Spec.Parameters)
	return withETag(environment.Describe(env)), nil
}

func (s *Server) planApply(ctx context.Context, caller *auth.Caller, in *struct{ Body restapi.ApplyRequest }) (*output[restapi.Preview], error) {
	preview, err := s.as(caller).PreviewApply(ctx, in.Body)
	return answerPlan(keyIn(in.Body), preview, err)
}

type objectsInput struct {
	Namespace string `query:"namespace" maxLength:"63" pattern:"^[a-z0-9]([a-z0-9-]*[a-z0-9])?$" patternDescription:"lower-case letters, digits and inner hyphens"`
	Name      string `query:"name" maxLength:"253" pattern:"^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$" patternDescription:"lower-case letters, digits and inner hyphens or dots" doc:"Only this one, or 404."`
	Selector  string `query:"selector" maxLength:"1024" doc:"Only those with these labels, as in kubectl."`
	Remains   bool   `query:"remains" doc:"Describe one that is being deleted by its parts, until the last is gone."`
}

func (s *Server) objects(ctx context.Context, caller *auth.Caller, in *objectsInput) (_ *output[restapi.ObjectList], err error) {
	service, found := s.as(caller), make([]*kube.Environment, 1)
	switch {
	case in.Name != "" && in.Namespace == "":
		return nil, problemf(http.StatusUnprocessableEntity, restapi.ReasonInvalid, "A name needs a namespace.")
	case in.Name != "" && in.Remains:
		found[0], _, err = service.Find(ctx, in.Namespace, in.Name)
	case in.Name != "":
		found[0], err = service.Get(ctx, in.Namespace, in.Name)
	case in.Remains:
		found, err = service.Survey(ctx, in.Namespace, in.Selector)
	default:
		found, err = service.List(ctx, in.Namespace, in.Selector)
	}
	if err != nil {
		return nil, err
	}
	list := restapi.ObjectList{Items: make([]map[string]any, len(found))}
	for i, env := range found {
		if list.Items[i] = env.Object; env.DeletionTimestamp != nil {
			env.Object["status"] = env.Status
		}
		delete(env.Object.Child("metadata"), "managedFields")
	}
	return &output[restapi.ObjectList]{list}, nil
}

func (s *Server) forgetKey(ctx context.Context, caller *auth.Caller, in *Target) (_ *environmentOutput, err error) {
	defer s.audit(ctx, caller, "forget-idempotency-key", in.key()).write(&err)
	env, err := s.load(ctx, caller, in.key())
	if err == nil {
		env, err = s.as(caller).ForgetKey(ctx, env)
	}
	if err != nil {
		return nil, err
	}
	return withETag(environment.Describe(env)), nil
}
