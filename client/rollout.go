package client

import (
	"context"
	"net/http"

	"github.com/acme/function-appenv/api/restapi"
)

// Rollout returns the latest rollout of a new version, or nil. It is for administrators.
func (c *Client) Rollout(ctx context.Context) (*restapi.Rollout, error) {
	state, err := call[restapi.RolloutState](ctx, c, http.MethodGet, "/rollout", nil)
	return state.Rollout, err
}

// PauseRollout lets no more environments move to the new version.
func (c *Client) PauseRollout(ctx context.Context) (*restapi.Rollout, error) {
	state, err := call[restapi.RolloutState](ctx, c, http.MethodPost, "/rollout/pause", nil)
	return state.Rollout, err
}
