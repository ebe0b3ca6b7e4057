package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/rollout"
	"github.com/acme/function-appenv/internal/server/auth"
)

const rolloutPath = apiPath + "/rollout"

// addRollout offers what needs no runner. The server has no right to move an environment.
func (s *Server) addRollout(api huma.API) {
	handle(s, api, s.rollout, huma.Operation{
		OperationID: "getRollout", Method: http.MethodGet, Path: rolloutPath, Summary: "Say how far a new version has come", Description: "For administrators.",
	})
	handle(s, api, s.pauseRollout, huma.Operation{
		OperationID: "pauseRollout", Method: http.MethodPost, Path: rolloutPath + "/pause", Summary: "Move no more environments to the new version",
		Description: "For administrators. `appenv rollout resume` carries on.", Errors: []int{http.StatusNotFound, http.StatusConflict},
	})
}

func (s *Server) rollout(ctx context.Context, caller *auth.Caller, _ *struct{}) (*output[restapi.RolloutState], error) {
	r, err := rollout.New(caller.Cluster).Rollout(ctx)
	return &output[restapi.RolloutState]{restapi.RolloutState{Rollout: r}}, err
}

func (s *Server) pauseRollout(ctx context.Context, caller *auth.Caller, _ *struct{}) (_ *output[restapi.RolloutState], err error) {
	defer s.audit(ctx, caller, "pause-rollout", restapi.Key{}).write(&err)
	r, err := rollout.New(caller.Cluster).PauseRollout(ctx)
	return &output[restapi.RolloutState]{restapi.RolloutState{Rollout: r}}, err
}
