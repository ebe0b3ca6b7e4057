package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/acme/function-appenv/api/restapi"
)

// Apply creates an environment or changes it, whichever its manifest needs.
func (c *Client) Apply(ctx context.Context, r restapi.ApplyRequest, options ...Option) (*restapi.Environment, error) {
	return call[*restapi.Environment](ctx, c, http.MethodPost, "/apply", r, options...)
}

// PlanApply says what Apply would do. A refusal is a plan too.
func (c *Client) PlanApply(ctx context.Context, r restapi.ApplyRequest) (*restapi.Preview, error) {
	return call[*restapi.Preview](ctx, c, http.MethodPost, "/apply/plan", r)
}

// ObjectOptions choose environments. With no namespace, they are those of all.
type ObjectOptions struct {
	Namespace, Name, Selector string
	// Remains describes one that is being deleted by its parts, until the last is gone.
	Remains bool
}

// Objects returns environments as Kubernetes has them.
func (c *Client) Objects(ctx context.Context, o ObjectOptions) (*restapi.ObjectList, error) {
	query := url.Values{"namespace": {o.Namespace}, "name": {o.Name}, "selector": {o.Selector}, "remains": {strconv.FormatBool(o.Remains)}}
	return call[*restapi.ObjectList](ctx, c, http.MethodGet, "/objects?"+withoutEmpty(query).Encode(), nil)
}

// ForgetIdempotencyKey ends the retries of the Create that made an environment. Of several
// callers one succeeds, and the others get a Conflict.
func (c *Client) ForgetIdempotencyKey(ctx context.Context, key restapi.Key) (*restapi.Environment, error) {
	return call[*restapi.Environment](ctx, c, http.MethodDelete, pathOf(key)+"/idempotency-key", nil)
}
