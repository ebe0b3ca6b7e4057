package server

import (
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/server/auth"
)

const (
	apiPath          = "/api/v1"
	openAPIPath      = apiPath + "/openapi"
	environmentsPath = apiPath + "/environments"
	environmentPath  = environmentsPath + "/{namespace}/{name}"
)

// addAPI adds the routes, and returns the OpenAPI document that comes from their types.
func (s *Server) addAPI(mux humago.Mux, version string) *huma.OpenAPI {
	config := humaConfig(version)
	api := humago.New(mux, config)

	const conflict, stale = http.StatusConflict, http.StatusPreconditionFailed
	handle(s, api, s.catalog, huma.Operation{
		OperationID: "getCatalog", Method: http.MethodGet, Path: apiPath + "/catalog", Summary: "Say what can be asked for",
	})
	handle(s, api, s.create, huma.Operation{
		OperationID: "createEnvironment", Method: http.MethodPost, Path: environmentsPath, Summary: "Create an environment",
		DefaultStatus: http.StatusAccepted, SkipValidateBody: true, Errors: []int{conflict},
	})
	handle(s, api, s.list, huma.Operation{
		OperationID: "listEnvironments", Method: http.MethodGet, Path: environmentsPath, Summary: "List the environments that the caller may see",
	})
	handle(s, api, s.get, huma.Operation{
		OperationID: "getEnvironment", Method: http.MethodGet, Path: environmentPath, Summary: "Get an environment", Errors: []int{http.StatusNotFound},
	})
	handle(s, api, s.update, huma.Operation{
		OperationID: "updateEnvironment", Method: http.MethodPatch, Path: environmentPath, Summary: "Change parameters, or approve pending changes",
		SkipValidateBody: true, Errors: []int{http.StatusNotFound, conflict, stale},
	})
	handle(s, api, s.delete, huma.Operation{
		OperationID: "deleteEnvironment", Method: http.MethodDelete, Path: environmentPath, Summary: "Delete an environment and its data",
		DefaultStatus: http.StatusAccepted, Errors: []int{http.StatusNotFound, conflict, stale},
	})
	handle(s, api, s.connection, huma.Operation{
		OperationID: "getConnection", Method: http.MethodGet, Path: environmentPath + "/connection", Summary: "Get the addresses and passwords",
		Errors: []int{http.StatusNotFound, conflict},
	})
	handle(s, api, s.history, huma.Operation{
		OperationID: "getHistory", Method: http.MethodGet, Path: environmentPath + "/history", Summary: "List the last ten sets of parameters",
		Errors: []int{http.StatusNotFound, conflict},
	})
	handle(s, api, s.rollback, huma.Operation{
		OperationID: "rollBack", Method: http.MethodPost, Path: environmentPath + "/rollback", Summary: "Restore earlier parameters, not data",
		Errors: []int{http.StatusNotFound, conflict, stale},
	})
	s.addRecovery(api)
	s.addManifests(api)
	s.addRollout(api)
	handle(s, api, s.plan, huma.Operation{
		OperationID: "plan", Method: http.MethodPost, Path: apiPath + "/plan", Summary: "Say what a change would do and cost",
		Description:      "Nothing is changed. Bad parameters and refusals are answered with a plan whose action is refuse.",
		SkipValidateBody: true, Errors: []int{http.StatusNotFound},
	})

	schemas := config.Components.Schemas
	answer := func(status, description string, body any) map[string]*huma.Response {
		content := map[string]*huma.MediaType{"application/json": {Schema: schemas.Schema(reflect.TypeOf(body), true, "")}}
		return map[string]*huma.Response{status: {Description: description, Content: content}}
	}
	report := answer("200", "OK", restapi.CostReport{})
	report["200"].Content[csvType] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
	handle(s, api, s.cost, huma.Operation{
		OperationID: "getCost", Method: http.MethodGet, Path: apiPath + "/cost", Summary: "Add up the monthly estimates that the caller may see", Responses: report,
	})

	// These two have handlers that huma cannot run.
	api.OpenAPI().AddOperation(&huma.Operation{
		OperationID: "watch", Method: http.MethodGet, Path: apiPath + "/watch", Summary: "Follow environments over a WebSocket",
		Responses: answer("101", "JSON messages follow: a snapshot, and then every change.", restapi.Event{}),
	})
	mux.HandleFunc("GET "+apiPath+"/watch", s.watch)
	api.OpenAPI().AddOperation(&huma.Operation{
		OperationID: "getSession", Method: http.MethodGet, Path: "/auth/session", Summary: "Say whom a browser's cookie signs in",
		Security: []map[string][]string{{}}, Responses: answer("200", "OK", restapi.Session{}),
	})
	completeSchemas(schemas.Map())
	return api.OpenAPI()
}

// An output is a response with no headers of its own.
type output[Body any] struct{ Body Body }

func handle[In, Out any](s *Server, api huma.API, handler func(context.Context, *auth.Caller, *In) (*Out, error), op huma.Operation) {
	op.MaxBodyBytes, op.BodyReadTimeout = maxBodyBytes, requestTimeout
	op.Errors = append(op.Errors, http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable)
	huma.Register(api, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, principalOf(ctx).Caller, in)
		if err != nil {
			return nil, s.explain(ctx, err)
		}
		return out, nil
	})
}
