// Package client calls the REST API of `appenv serve`. Requests and responses
// are the types of package restapi, and an error that the server answers with
// is a *restapi.Problem. It repeats no request by itself.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/acme/function-appenv/api/restapi"
)

// A Client is safe for concurrent use.
type Client struct {
	url, token string
	http       http.Client
}

// New returns a client of the server at a URL such as https://appenv.example.com.
// The token is one that the cluster accepts; leave it empty if httpClient adds
// its own. httpClient may be nil.
func New(server, token string, httpClient *http.Client) (*Client, error) {
	u, err := url.Parse(server)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil || strings.ContainsAny(server, "?#") {
		return nil, errors.New("the server's URL is not allowed; use one such as https://appenv.example.com")
	}
	c := &Client{url: strings.TrimRight(server, "/"), token: strings.TrimSpace(token)}
	if httpClient != nil {
		c.http = *httpClient
	}
	// Following a redirect would turn a write into a GET, which seems to succeed.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// An Option adds to one request.
type Option func(http.Header)

// IfMatch makes an update, rollback or deletion fail as Stale if the environment
// has been edited or replaced since an Environment or Preview had that ETag.
func IfMatch(etag string) Option { return func(h http.Header) { h.Set("If-Match", etag) } }

// planOption is no header: send moves it to the query.
const planOption = "plan"

// IfPlan makes a request do what the Preview with that Digest showed, or else fail
// as PlanChanged, with the new plan in the Problem.
func IfPlan(digest string) Option { return func(h http.Header) { h.Set(planOption, digest) } }

// IdempotencyKey makes a Create safe to repeat: the same key and request give the same environment.
func IdempotencyKey(key string) Option { return func(h http.Header) { h.Set("Idempotency-Key", key) } }

// ReasonOf returns the reason of the *restapi.Problem in err, or "".
func ReasonOf(err error) restapi.Reason {
	if p, ok := errors.AsType[*restapi.Problem](err); ok {
		return p.Reason
	}
	return ""
}

func (c *Client) header(options ...Option) http.Header {
	h := http.Header{}
	if c.token != "" {
		h.Set("Authorization", "Bearer "+c.token)
	}
	for _, option := range options {
		option(h)
	}
	return h
}

func call[Out any](ctx context.Context, c *Client, method, path string, body any, options ...Option) (out Out, err error) {
	answer, err := c.send(ctx, method, "/api/v1"+path, body, options...)
	if err != nil {
		return out, err
	}
	if err := json.Unmarshal(answer, &out); err != nil {
		return *new(Out), fmt.Errorf("cannot read the answer to %s %s: %w", method, path, err)
	}
	return out, nil
}

func (c *Client) send(ctx context.Context, method, path string, body any, options ...Option) (answer []byte, err error) {
	var encoded []byte
	header := c.header(options...)
	if digest := header.Get(planOption); digest != "" {
		path += "?" + url.Values{planOption: {digest}}.Encode()
	}
	header.Del(planOption)
	if body != nil {
		if encoded, err = json.Marshal(body); err != nil {
			return nil, fmt.Errorf("cannot encode the request: %w", err)
		}
		header.Set("Content-Type", "application/json")
	}
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	req.Header = header
	rsp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rsp.Body.Close() }()
	if rsp.StatusCode >= http.StatusMultipleChoices {
		return nil, problemIn(rsp)
	}
	return io.ReadAll(rsp.Body)
}

// problemIn also covers a proxy that answers with a page of its own.
func problemIn(rsp *http.Response) *restapi.Problem {
	p := &restapi.Problem{}
	if json.NewDecoder(io.LimitReader(rsp.Body, 1<<20)).Decode(p) != nil || p.Reason == "" {
		p = &restapi.Problem{Reason: restapi.ReasonFailed, Detail: fmt.Sprintf("The answer was %s, and not from appenv. Check the URL.", rsp.Status)}
	}
	// A wrong URL must not pass for a missing environment, which a caller might create again.
	if p.Reason == restapi.ReasonNotFound && strings.HasPrefix(p.Detail, "There is no such route") {
		p.Reason, p.Detail = restapi.ReasonFailed, "The server has no such route. Check the URL, and that the server is no older than this client."
	}
	p.Status, p.Title = rsp.StatusCode, http.StatusText(rsp.StatusCode)
	return p
}
