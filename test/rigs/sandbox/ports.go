package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"syscall"
)

const loopback = "127.0.0.1"

// ErrPortTaken means that [Options.ServerPort] is in use. Nothing has started.
var ErrPortTaken = errors.New("something else listens there; stop it, or choose another with --port")

// ports are chosen once, so that a restarted process comes back where it was.
type ports struct {
	etcd, etcdPeer, apiServer, crossplaneHealth, function, functionMetrics, canary, registry int
}

// choosePorts finds a free port for each listener that has none.
func (s *Sandbox) choosePorts(ctx context.Context) error {
	p := &s.ports
	wanted := []*int{&p.etcd, &p.etcdPeer, &p.apiServer, &p.crossplaneHealth, &p.function, &p.functionMetrics, &p.canary, &p.registry}
	for i := range s.replicas {
		wanted = append(wanted, &s.replicas[i].port, &s.replicas[i].metricsPort)
	}
	// Each is held until all are chosen, so that no two are the same.
	for _, port := range wanted {
		if *port != 0 {
			continue
		}
		listener, err := listen(ctx, 0)
		if err != nil {
			return fmt.Errorf("cannot find a free port: %w", err)
		}
		defer func() { _ = listener.Close() }()
		*port = listener.Addr().(*net.TCPAddr).Port //nolint:forcetypeassert // The listener is a TCP one.
	}
	return nil
}

// reserveServerPort holds the chosen port until the server starts, so that a
// sandbox that starts meanwhile finds it taken.
func (s *Sandbox) reserveServerPort(ctx context.Context) error {
	port := s.options.ServerPort
	if port == 0 || len(s.replicas) == 0 {
		return nil
	}
	listener, err := listen(ctx, port)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("cannot serve on port %d: %w", port, ErrPortTaken)
	} else if err != nil {
		return fmt.Errorf("cannot serve on port %d: %w", port, err)
	}
	s.replicas[0] = replica{port: port, release: sync.OnceValue(listener.Close)}
	s.onStop(s.replicas[0].release)
	return nil
}

func address(port int) string { return fmt.Sprintf("%s:%d", loopback, port) }

func listen(ctx context.Context, port int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", address(port))
}

// accepts returns a check that something listens on the port.
func (s *Sandbox) accepts(port int) func(context.Context) error {
	dial := new(net.Dialer).DialContext
	if s.machine != nil {
		dial = s.machine.Dial
	}
	return func(ctx context.Context) error {
		conn, err := dial(ctx, "tcp", address(port))
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

// answers returns a check that a GET of the URL gives 200.
func answers(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		// An idle connection would count against a server's limit.
		req.Close = true
		rsp, err := http.DefaultClient.Do(req)
		if err != nil {
			return err
		}
		defer func() { _ = rsp.Body.Close() }()
		if rsp.StatusCode != http.StatusOK {
			return fmt.Errorf("its health check answers %s", rsp.Status)
		}
		return nil
	}
}
