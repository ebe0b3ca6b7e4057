// Package remote does what the environment service does, by asking the one in a server.
// It gives the same types and errors, so the command line need not know which it has.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/client"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// A Service acts for the holder of one token.
type Service struct{ api *client.Client }

// New makes no request. The timeout is for each.
func New(server, token string, timeout time.Duration) (*Service, error) {
	api, err := client.New(server, token, &http.Client{Transport: client.Patient{}, Timeout: timeout})
	return &Service{api}, err
}

// explain turns the client's errors into the environment service's.
func explain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return kube.Errorf(restapi.ReasonUnreachable, "cannot reach the server: %v", failed)
	}
	p, ok := errors.AsType[*restapi.Problem](err)
	switch {
	case !ok:
		return err
	case p.Plan != nil:
		return &environment.PlanChangedError{Now: preview(p.Plan)}
	case p.Reason == restapi.ReasonInvalid && p.Errors != nil:
		return problems(p.Errors)
	case p.Status == http.StatusServiceUnavailable, p.Status == http.StatusTooManyRequests:
		p.Reason = restapi.ReasonUnreachable
	case p.Reason == restapi.ReasonStale:
		p.Reason = restapi.ReasonConflict
	}
	return kube.Errorf(p.Reason, "%s", strings.TrimSuffix(p.Detail, "."))
}

func problems(fields []restapi.FieldProblem) (all schema.Problems) {
	for _, f := range fields {
		all.Addf(f.Field, "%s", f.Message)
	}
	return all
}

func explained[T any](value T, err error) (T, error) { return value, explain(err) }

func preview(p *restapi.Preview) *environment.Preview {
	if p.Refusal != nil {
		p.Refusal.Cause = explain(&restapi.Problem{Reason: restapi.Reason(p.Refusal.Reason), Detail: p.Refusal.Message, Errors: p.Errors})
	}
	return &environment.Preview{Preview: *p}
}

func previewed(p *restapi.Preview, err error) (*environment.Preview, error) {
	if err != nil {
		return nil, explain(err)
	}
	return preview(p), nil
}

// convert gives whole numbers the type that Kubernetes' own decoding does.
func convert(from, to any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return kjson.Unmarshal(encoded, to)
}

func (s *Service) objects(ctx context.Context, o client.ObjectOptions) ([]*kube.Environment, error) {
	list, err := s.api.Objects(ctx, o)
	if err == nil {
		err = convert(list.Items, &list.Items)
	}
	if err != nil {
		return nil, explain(err)
	}
	if o.Name != "" && len(list.Items) != 1 {
		return nil, kube.Errorf(restapi.ReasonFailed, "the answer was not from appenv; check the URL")
	}
	environments := make([]*kube.Environment, len(list.Items))
	for i, item := range list.Items {
		if environments[i], err = kube.Decode(item); err != nil {
			return nil, err
		}
	}
	return environments, nil
}

// Rollout returns the latest, or nil.
func (s *Service) Rollout(ctx context.Context) (*restapi.Rollout, error) {
	return explained(s.api.Rollout(ctx))
}

// PauseRollout lets no more environments move to the canary.
func (s *Service) PauseRollout(ctx context.Context) (*restapi.Rollout, error) {
	return explained(s.api.PauseRollout(ctx))
}

// Catalog says what the caller can ask for.
func (s *Service) Catalog(ctx context.Context) (*restapi.Catalog, error) {
	return explained(s.api.Catalog(ctx))
}

// Get returns an environment.
func (s *Service) Get(ctx context.Context, namespace, name string) (*kube.Environment, error) {
	found, err := s.objects(ctx, client.ObjectOptions{Namespace: namespace, Name: name})
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// Find is Get, and also finds one that is being deleted. That stands for its own parts.
func (s *Service) Find(ctx context.Context, namespace, name string) (env *kube.Environment, parts []object.Object, err error) {
	found, err := s.objects(ctx, client.ObjectOptions{Namespace: namespace, Name: name, Remains: true})
	if err != nil {
		return nil, nil, err
	}
	if env = found[0]; env.DeletionTimestamp != nil {
		parts = append(parts, env.Object)
	}
	return env, parts, nil
}

// List returns those that match a label selector.
func (s *Service) List(ctx context.Context, namespace, selector string) ([]*kube.Environment, error) {
	return s.objects(ctx, client.ObjectOptions{Namespace: namespace, Selector: selector})
}

// Survey is List, with those that are gone but for some parts.
func (s *Service) Survey(ctx context.Context, namespace, selector string) ([]*kube.Environment, error) {
	return s.objects(ctx, client.ObjectOptions{Namespace: namespace, Selector: selector, Remains: true})
}

// Connection returns the values in the environment's connection Secret.
func (s *Service) Connection(ctx context.Context, env *kube.Environment) (map[string]string, error) {
	return explained(s.api.Connection(ctx, env.Key()))
}

// Cost adds up the estimates.
func (s *Service) Cost(ctx context.Context, namespace string, by restapi.CostGrouping) (_ *restapi.CostReport, warning string, err error) {
	report, err := s.api.Cost(ctx, client.CostOptions{Namespace: namespace, By: by})
	return report, "", explain(err)
}

// ExpiryHold says why an environment is kept past its ttl, or is empty.
func (s *Service) ExpiryHold(ctx context.Context, env *kube.Environment) (string, error) {
	e, err := s.api.Get(ctx, env.Key())
	if err != nil {
		return env.ExpiryHold(), explain(err)
	}
	return e.ExpiryHeld, nil
}

// Announced returns when an overdue environment will be deleted, or zero.
func (s *Service) Announced(ctx context.Context, env *kube.Environment, _ time.Time) (time.Time, error) {
	e, err := s.api.Get(ctx, env.Key())
	if err != nil {
		return time.Time{}, explain(err)
	}
	return e.DeletesAt, nil
}

// Backups says what can be restored under a name.
func (s *Service) Backups(ctx context.Context, key restapi.Key, _ time.Time) (*restapi.Backups, error) {
	return explained(s.api.Backups(ctx, key))
}

// Deleted returns the records of deleted environments.
func (s *Service) Deleted(ctx context.Context, namespace string) ([]restapi.Deleted, error) {
	list, err := s.api.Deleted(ctx, namespace)
	if err != nil {
		return nil, explain(err)
	}
	return list.Items, nil
}
