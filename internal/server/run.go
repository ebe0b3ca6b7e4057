package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
)

const (
	// stopTimeout fits within a pod's default grace period.
	stopTimeout = 15 * time.Second
	// certificateAge is how soon a renewed certificate is served.
	certificateAge = time.Minute
	// collectAfter is the growth of the heap, in percent, at which it is collected.
	collectAfter = 40
)

// Run serves until ctx ends, and then lets the requests under way finish.
func (s *Server) Run(ctx context.Context) error {
	// Streams are most of the heap and make little garbage, so room for as much again would be wasted.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(collectAfter)
	}
	public := s.httpServer(s.handler)
	public.ConnState = closeBeyond(s.options.MaxConnections)
	listener, err := s.listen(ctx)
	if err != nil {
		return err
	}
	servers := map[*http.Server]net.Listener{public: listener}
	if s.options.MetricsAddress != "" {
		metrics, err := (&net.ListenConfig{}).Listen(ctx, "tcp", s.options.MetricsAddress)
		if err != nil {
			return errors.Join(fmt.Errorf("--metrics-address: %w", err), listener.Close())
		}
		mux := http.NewServeMux()
		mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
		mux.HandleFunc("GET /health", health)
		servers[s.httpServer(mux)] = metrics
	}
	s.log.Info("Serving", "address", listener.Addr().String(), "scope", s.cluster.Scope(), "expiry", s.options.Expiry)

	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return s.fleet.Run(ctx, s.cluster) })
	for _, chore := range s.chores() {
		g.Go(func() error { chore(ctx); return nil })
	}
	for server, listener := range servers {
		g.Go(func() error {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return fmt.Errorf("cannot serve on %s: %w", listener.Addr(), err)
			}
			return nil
		})
	}

	<-ctx.Done()
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	for server := range servers {
		if server.Shutdown(stopping) != nil {
			_ = server.Close()
		}
	}
	s.streams.closeAll(stopping)
	return g.Wait()
}

func (s *Server) httpServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, WriteTimeout: 2 * requestTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
}

func (s *Server) listen(ctx context.Context) (net.Listener, error) {
	pair := &keyPair{certFile: s.options.TLSCertFile, keyFile: s.options.TLSKeyFile}
	if pair.certFile != "" {
		if _, err := pair.get(nil); err != nil {
			return nil, fmt.Errorf("cannot use --tls-cert-file and --tls-key-file: %w", err)
		}
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", s.options.Address)
	if err != nil {
		return nil, fmt.Errorf("--address: %w", err)
	}
	if pair.certFile != "" {
		listener = tls.NewListener(listener, &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: pair.get})
	}
	return listener, nil
}

// A keyPair follows its files, which Kubernetes replaces under a running pod.
type keyPair struct {
	certFile, keyFile string

	mu     sync.Mutex
	loaded *tls.Certificate
	read   time.Time
}

func (p *keyPair) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.read) > certificateAge {
		// Files that are half replaced leave the last good pair in use.
		if pair, err := p.load(); err == nil {
			p.loaded, p.read = &pair, time.Now()
		} else if p.loaded == nil {
			return nil, err
		}
	}
	return p.loaded, nil
}

func (p *keyPair) load() (tls.Certificate, error) {
	certificate, errCertificate := ReadPEM("tls-cert-file", p.certFile)
	key, errKey := ReadPEM("tls-key-file", p.keyFile)
	if err := errors.Join(errCertificate, errKey); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(certificate, key)
}
