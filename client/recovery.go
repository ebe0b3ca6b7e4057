package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/acme/function-appenv/api/restapi"
)

// Rotate asks for new passwords. The environment's Credentials follow the rotation.
func (c *Client) Rotate(ctx context.Context, key restapi.Key, r restapi.RotateRequest, options ...Option) (*restapi.Environment, error) {
	return call[*restapi.Environment](ctx, c, http.MethodPost, pathOf(key)+"/rotate", r, options...)
}

// Backups says what can be restored under a name, even that of a deleted environment.
func (c *Client) Backups(ctx context.Context, key restapi.Key) (*restapi.Backups, error) {
	return call[*restapi.Backups](ctx, c, http.MethodGet, pathOf(key)+"/backups", nil)
}

// Restore copies a database into a second environment, and returns that one's key.
// An Update of databaseFrom swaps it in.
func (c *Client) Restore(ctx context.Context, key restapi.Key, r restapi.RestoreRequest, options ...Option) (restapi.Key, error) {
	return c.create(ctx, pathOf(key)+"/restore", r, options)
}

// Deleted lists the records of deleted environments: of a namespace, or with none,
// all that the caller may see.
func (c *Client) Deleted(ctx context.Context, namespace string) (*restapi.DeletedList, error) {
	return call[*restapi.DeletedList](ctx, c, http.MethodGet, "/deleted?"+withoutEmpty(url.Values{"namespace": {namespace}}).Encode(), nil)
}

// Undelete asks for a deleted environment again.
func (c *Client) Undelete(ctx context.Context, key restapi.Key, r restapi.UndeleteRequest, options ...Option) (restapi.Key, error) {
	return c.create(ctx, pathOf(key)+"/undelete", r, options)
}

// Release removes an environment, and leaves its database and cache running. After
// the reason NotReady, call it again.
func (c *Client) Release(ctx context.Context, key restapi.Key, options ...Option) error {
	_, err := call[restapi.Accepted](ctx, c, http.MethodPost, pathOf(key)+"/release", nil, options...)
	return err
}
