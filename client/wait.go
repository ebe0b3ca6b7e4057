package client

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
)

const (
	firstInterval = 200 * time.Millisecond
	lastInterval  = 2 * time.Second
	// grace outlasts Crossplane's longest back-off, and a restart of the server.
	grace = 40 * time.Second
)

// Wait follows an environment until it is Ready, or all that is left waits for a window or an
// approval. A failed add-on is an error, as is trouble that lasts 40 seconds. With an error,
// it still returns the environment as it was last seen, if it was.
func (c *Client) Wait(ctx context.Context, key restapi.Key) (last *restapi.Environment, err error) {
	err = c.poll(ctx, key, func(env *restapi.Environment, err error) (bool, error) {
		if last = cmp.Or(env, last); err != nil {
			return true, err
		}
		switch {
		case env.Phase == v1alpha1.PhaseDeleting:
			return true, &restapi.Problem{Reason: restapi.ReasonDeleting, Detail: env.Message}
		case env.Outcome == restapi.AddonFailed:
			return true, &restapi.Problem{Reason: restapi.ReasonFailed, Detail: env.Message}
		case env.Outcome == restapi.Troubled && env.Refused:
			return false, &restapi.Problem{Reason: restapi.ReasonInvalid, Detail: env.Message}
		case env.Outcome == restapi.Troubled:
			return false, &restapi.Problem{Reason: restapi.ReasonFailed, Detail: env.Message}
		}
		return env.Outcome == restapi.Settled, nil
	})
	return last, err
}

// WaitDeleted follows a deletion until the last part is gone, or a namesake has taken its
// place. report may be nil.
func (c *Client) WaitDeleted(ctx context.Context, key restapi.Key, report func(*restapi.Environment)) error {
	return c.poll(ctx, key, func(env *restapi.Environment, err error) (bool, error) {
		if ReasonOf(err) == restapi.ReasonNotFound {
			return true, nil
		} else if err != nil || env.Phase != v1alpha1.PhaseDeleting {
			return true, err
		}
		if report != nil {
			report(env)
		}
		return false, nil
	})
}

// poll ends when look is done, or when its errors or the server's absence outlast the grace.
func (c *Client) poll(ctx context.Context, key restapi.Key, look func(*restapi.Environment, error) (done bool, err error)) error {
	passing := []restapi.Reason{"", restapi.ReasonUnreachable, restapi.ReasonBusy, restapi.ReasonRateLimited, restapi.ReasonFailed}
	for interval, lastWell := firstInterval, time.Now(); ; interval = min(interval+interval/10, lastInterval) {
		env, err := c.Get(ctx, key)
		done := false
		if err == nil || !slices.Contains(passing, ReasonOf(err)) {
			done, err = look(env, err)
		}
		if err == nil {
			lastWell = time.Now()
		}
		if done || (ctx.Err() == nil && time.Since(lastWell) > grace) {
			return err
		}
		if err := sleep(ctx, interval); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return ctx.Err()
	}
}

// Patient is a transport that sends a request again, up to 20 times a second apart, while
// the server says that the caller is over its limit. The zero value uses the default transport.
type Patient struct{ Transport http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (p Patient) RoundTrip(req *http.Request) (*http.Response, error) {
	for tries := 20; ; tries-- {
		rsp, err := cmp.Or(p.Transport, http.DefaultTransport).RoundTrip(req)
		if err != nil || rsp.StatusCode != http.StatusTooManyRequests || req.GetBody == nil || tries == 0 {
			return rsp, err
		}
		_ = rsp.Body.Close()
		if err := sleep(req.Context(), time.Second); err != nil {
			return nil, err
		}
		req = req.Clone(req.Context())
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
}
