// Package server is `appenv serve`: the REST API, the stream of changes, the
// portal and its chores. It keeps nothing that another replica would need.
package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/server/auth"
	"github.com/acme/function-appenv/internal/telemetry"
	"github.com/acme/function-appenv/internal/watch"
	"github.com/acme/function-appenv/web"
)

// A Server serves one cluster.
type Server struct {
	options Options
	log     *slog.Logger
	// cluster has the server's own rights. A caller's requests never use it to
	// change an environment.
	cluster *kube.Client
	fleet   *watch.Fleet
	streams *streams
	turns   *turns
	metrics *metrics
	handler http.Handler
	// deletions may lack a record.
	deletions workqueue.TypedRateLimitingInterface[*kube.Environment]

	callers *auth.Callers
	cookies *auth.Cookies
	oidc    *auth.OIDC
	origins *http.CrossOriginProtection
	// requests is by user, and failures by session or address.
	requests, failures *rateLimiter
}

// New reaches the cluster, and returns a server to Run.
func New(ctx context.Context, config *rest.Config, options Options, log *slog.Logger) (*Server, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	s := &Server{
		options: options, log: log, metrics: newMetrics(), origins: http.NewCrossOriginProtection(),
		requests: newRateLimiter(options.RequestsPerSecond), failures: newRateLimiter(options.RequestsPerSecond),
	}
	if err := s.prepareSignIn(); err != nil {
		return nil, err
	}
	if err := s.connect(ctx, config); err != nil {
		return nil, err
	}
	s.fleet = watch.NewFleet(log, s.metrics.becameReady)
	s.deletions = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[*kube.Environment](time.Second, time.Minute))
	s.fleet.OnDeleted = s.deletions.Add
	s.streams = newStreams(s.fleet, options.Limits)
	s.turns = &turns{cluster: s.cluster, namespace: options.LeaseNamespace, log: log}
	s.metrics.follow(s.fleet, s.streams)

	portal, err := newPortal(web.Files())
	s.handler = s.routes(portal)
	return s, err
}

func (s *Server) prepareSignIn() (err error) {
	if s.cookies, err = auth.NewCookies(s.options.SessionKey); err != nil {
		return fmt.Errorf("--session-key-file: %w", err)
	}
	if s.options.PublicURL != "" {
		if err := s.origins.AddTrustedOrigin(s.options.PublicURL); err != nil {
			return fmt.Errorf("--public-url: %w", err)
		}
	}
	if s.options.OIDC.Issuer != "" {
		s.oidc, err = auth.NewOIDC(s.options.OIDC, s.options.PublicURL+callbackPath, s.cookies)
	}
	return err
}

func (s *Server) connect(ctx context.Context, config *rest.Config) (err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	config = rest.CopyConfig(config)
	// Users are limited one by one, and a timeout here would cut the watches.
	config.QPS, config.Timeout, config.WarningHandler = -1, 0, rest.NoWarnings{}
	if telemetry.Enabled() {
		inRequest := otelhttp.WithFilter(func(r *http.Request) bool { return trace.SpanContextFromContext(r.Context()).IsValid() })
		named := otelhttp.WithSpanNameFormatter(func(_ string, r *http.Request) string { return "kubernetes " + r.Method })
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return otelhttp.NewTransport(next, inRequest, named) })
	}
	if s.cluster, err = kube.Connect(ctx, config); err != nil {
		return err
	}
	s.callers = auth.NewCallers(s.cluster)

	// Through `kubectl proxy`, say, every caller would be whoever runs it.
	_, err = s.callers.Identify(ctx, rand.Text())
	if err == nil {
		return errors.New("the cluster accepts a made-up token, so it cannot tell callers apart; connect to the API server itself, not through a proxy that signs in")
	} else if kube.ReasonOf(err) != restapi.ReasonUnauthenticated {
		return fmt.Errorf("cannot check that the cluster refuses a made-up token: %w", err)
	}
	return nil
}

// as returns the service, acting for a caller.
func (s *Server) as(caller *auth.Caller) *environment.Service {
	return environment.New(caller.Cluster, &environment.Platform{
		Cluster: s.cluster, NamespaceOf: s.namespaceOf, TakeTurn: s.turns.take,
		Budgets: func(namespace string) map[string]string {
			return s.fleet.Budgets(watch.View{All: namespace == "", Namespaces: []string{namespace}})
		},
	})
}
