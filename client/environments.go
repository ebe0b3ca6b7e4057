package client

import (
	"context"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"github.com/acme/function-appenv/api/restapi"
)

func pathOf(key restapi.Key) string {
	return "/environments/" + url.PathEscape(key.Namespace) + "/" + url.PathEscape(key.Name)
}

// Ready fails while the server cannot watch its cluster.
func (c *Client) Ready(ctx context.Context) error {
	_, err := c.send(ctx, http.MethodGet, "/readyz", nil)
	return err
}

// Catalog says what the caller can ask for.
func (c *Client) Catalog(ctx context.Context) (*restapi.Catalog, error) {
	return call[*restapi.Catalog](ctx, c, http.MethodGet, "/catalog", nil)
}

// Plan says what an action would do. A refusal is a plan too, and not an error.
func (c *Client) Plan(ctx context.Context, r restapi.PlanRequest) (*restapi.Preview, error) {
	return call[*restapi.Preview](ctx, c, http.MethodPost, "/plan", r)
}

// Create asks for an environment, and returns its key before it is ready.
func (c *Client) Create(ctx context.Context, r restapi.CreateRequest, options ...Option) (restapi.Key, error) {
	return c.create(ctx, "/environments", r, options)
}

func (c *Client) create(ctx context.Context, path string, body any, options []Option) (restapi.Key, error) {
	created, err := call[restapi.Created](ctx, c, http.MethodPost, path, body, options...)
	return restapi.Key{Namespace: created.Namespace, Name: created.ResourceName}, err
}

// Get returns an environment. It shows the caller's last write.
func (c *Client) Get(ctx context.Context, key restapi.Key) (*restapi.Environment, error) {
	return call[*restapi.Environment](ctx, c, http.MethodGet, pathOf(key), nil)
}

// Update changes parameters, or approves pending changes.
func (c *Client) Update(ctx context.Context, key restapi.Key, r restapi.UpdateRequest, options ...Option) (*restapi.Environment, error) {
	return call[*restapi.Environment](ctx, c, http.MethodPatch, pathOf(key), r, options...)
}

// Rollback restores a revision's parameters, and no data.
func (c *Client) Rollback(ctx context.Context, key restapi.Key, r restapi.RollbackRequest, options ...Option) (*restapi.Environment, error) {
	return call[*restapi.Environment](ctx, c, http.MethodPost, pathOf(key)+"/rollback", r, options...)
}

// Delete begins to delete an environment and its data. It stays, as Deleting,
// until its last resource is gone.
func (c *Client) Delete(ctx context.Context, key restapi.Key, options ...Option) error {
	_, err := call[restapi.Accepted](ctx, c, http.MethodDelete, pathOf(key), nil, options...)
	return err
}

// Connection returns the connection Secret's values, passwords included.
func (c *Client) Connection(ctx context.Context, key restapi.Key) (map[string]string, error) {
	return call[map[string]string](ctx, c, http.MethodGet, pathOf(key)+"/connection", nil)
}

// History returns an environment's revisions, newest first.
func (c *Client) History(ctx context.Context, key restapi.Key) (*restapi.History, error) {
	return call[*restapi.History](ctx, c, http.MethodGet, pathOf(key)+"/history", nil)
}

// ListOptions narrow a list. One that is left empty does not.
type ListOptions struct {
	Namespace, Team, Phase, Provider, Tier, Target string
	// Search is a part of the name, namespace or team.
	Search string
	// Limit is the size of a page: 100 by default, and at most 1000.
	Limit int
	// Continue is that of the page before.
	Continue string
}

// List returns one page of what the caller may see. It can be a moment behind Get.
func (c *Client) List(ctx context.Context, o ListOptions) (*restapi.EnvironmentList, error) {
	query := withoutEmpty(url.Values{
		"namespace": {o.Namespace}, "team": {o.Team}, "phase": {o.Phase}, "provider": {o.Provider}, "tier": {o.Tier},
		"target": {o.Target}, "q": {o.Search}, "continue": {o.Continue},
	})
	if o.Limit != 0 {
		query.Set("limit", strconv.Itoa(o.Limit))
	}
	return call[*restapi.EnvironmentList](ctx, c, http.MethodGet, "/environments?"+query.Encode(), nil)
}

func withoutEmpty(query url.Values) url.Values {
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return query
}

// All is List over every page. An error is the last thing that it yields.
func (c *Client) All(ctx context.Context, options ListOptions) iter.Seq2[*restapi.Environment, error] {
	return func(yield func(*restapi.Environment, error) bool) {
		for o := options; ; {
			page, err := c.List(ctx, o)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, env := range page.Items {
				if !yield(env, nil) {
					return
				}
			}
			if o.Continue = page.Continue; o.Continue == "" {
				return
			}
		}
	}
}
