// Package sandbox runs a control plane on loopback, with no containers: the
// real Kubernetes, Crossplane, function, chart and server, and a simulation of
// each cloud. With [Options.Node] it runs real pods instead, and no simulation.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/acme/function-appenv/test/rigs/cluster"
	"github.com/acme/function-appenv/test/rigs/node"
	"github.com/acme/function-appenv/test/rigs/provider"
	"github.com/acme/function-appenv/tools/toolchain"
)

// The scopes in which the chart installs the API.
const (
	ScopeNamespaced = "namespaced"
	ScopeClaims     = "claims"
)

// The parts that keep a log. See [Sandbox.Log].
const (
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Crossplane        = "crossplane"
	RBACManager       = "crossplane-rbac-manager"
	Function          = "function"
	Canary            = "function-canary"
	Registry          = "registry"
	Provider          = "provider"
	Cluster           = "cluster"
)

// Options say how to start a sandbox. The zero value works.
type Options struct {
	// Dir holds the state and logs. It must be empty, missing or an earlier
	// sandbox's, and defaults to .sandbox in the checkout.
	Dir string
	// Scope is ScopeNamespaced, the default, or ScopeClaims.
	Scope string
	// CRDs is a folder of the providers' real CRDs. Without it, stand-ins that
	// accept any field are used.
	CRDs string
	// Servers runs a real PostgreSQL or Valkey for each database and cache.
	Servers bool
	// Delay is how long the simulated cloud takes over an operation. The
	// default is the provider's.
	Delay time.Duration
	// MaintenanceAfter is how long a change waits for its maintenance window.
	// With zero it waits until the Provider is told to open one.
	MaintenanceAfter time.Duration
	// Clouds, if set, are another sandbox's, which this one takes over and stops.
	Clouds *provider.Provider
	// Package is an xpkg file to run, instead of one built from the checkout.
	Package string
	// Source is another checkout, whose function and chart are installed in place of this one's.
	Source string
	// Values are merged over the chart's sample values.
	Values map[string]any
	// CrossplaneFlags are added to `crossplane core start`.
	CrossplaneFlags []string
	// APIServerFlags are added to kube-apiserver.
	APIServerFlags []string
	// FunctionEnv is added to the function's environment, as NAME=value.
	FunctionEnv []string
	// Replicas is how many `appenv serve` to start.
	Replicas int
	// ServerPort is the first replica's port. With zero it gets any free one.
	ServerPort int
	// ServerFlags are added to `appenv serve`.
	ServerFlags []string
	// ServerEnv is added to each replica's environment, as NAME=value.
	ServerEnv []string
	// Appenv is an appenv program to run, instead of one built from the checkout.
	Appenv string
	// Node runs the on-premises cloud alone, on a real node. Of the fields above
	// it uses Dir, CRDs, Source, Values and ServerPort, and any Replicas are one pod.
	Node *NodeOptions
	// Progress receives a line for each step.
	Progress io.Writer
}

// A User is one identity at the sandbox's API server.
type User struct {
	// Config has no client-side rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file with the same credentials.
	Kubeconfig string
}

// A Sandbox is a running control plane.
type Sandbox struct {
	// Admin may do anything.
	Admin User
	// Members holds one member of each sample team: payments and search.
	Members map[string]User
	// Provider is the simulated provider of AWS, GCP and Azure.
	Provider *provider.Provider
	// Cluster is the simulated CloudNativePG operator and kubelet.
	Cluster *cluster.Cluster

	options   Options
	root      string
	programs  map[string]string
	ports     ports
	replicas  []replica
	authority []byte // Verifies the API server.
	kube      client.WithWatch
	// source is the checkout whose chart is installed.
	source string
	// machine holds every process of a sandbox with a node.
	machine *node.Machine
	// published holds the references of what was pushed to the node's registry.
	published struct{ function, server string }

	// life outlasts the context of Start, and ends with Stop.
	life context.Context
	end  context.CancelFunc
	// health ends when a process exits without being told to.
	health context.Context
	fail   context.CancelCauseFunc

	mu        sync.Mutex
	processes map[string]*process
	cleanups  []func() error
}

// Start returns a sandbox that is ready for its first environment. The context
// bounds only the start; call Stop to end the sandbox. A start that fails
// leaves nothing running.
func Start(ctx context.Context, o Options) (*Sandbox, error) {
	root, err := toolchain.Root()
	if err != nil {
		return nil, err
	}
	if o, err = o.complete(root); err != nil {
		return nil, err
	}
	// Left without a logger, controller-runtime prints a stack trace. One that
	// the caller has set stays.
	log.SetLogger(logr.Discard())
	// Stopping cuts the simulations' watches, which client-go would report.
	klog.SetLogger(logr.Discard())

	s := newSandbox(ctx, root, o)
	start := s.start
	if o.Node != nil {
		start = s.startOnNode
	}
	if err := start(ctx); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func newSandbox(ctx context.Context, root string, o Options) *Sandbox {
	s := &Sandbox{options: o, root: root, source: cmp.Or(o.Source, root), replicas: make([]replica, o.Replicas), processes: map[string]*process{}}
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	s.health, s.fail = context.WithCancelCause(context.WithoutCancel(ctx))
	return s
}

func (o Options) complete(root string) (Options, error) {
	o.Scope = cmp.Or(o.Scope, ScopeNamespaced)
	if o.Scope != ScopeNamespaced && o.Scope != ScopeClaims {
		return o, fmt.Errorf("cannot use scope %q: it must be %s or %s", o.Scope, ScopeNamespaced, ScopeClaims)
	}
	if o.Delay < 0 {
		return o, fmt.Errorf("cannot use delay %s: it must not be negative", o.Delay)
	}
	if o.Package != "" {
		if _, err := os.Stat(o.Package); err != nil {
			return o, fmt.Errorf("cannot read the package: %w", err)
		}
	}
	if o.Replicas < 0 {
		return o, fmt.Errorf("cannot start %d replicas: the number must not be negative", o.Replicas)
	}
	if o.ServerPort < 0 || o.ServerPort > math.MaxUint16 {
		return o, fmt.Errorf("cannot use port %d: it must be from 1 to %d", o.ServerPort, math.MaxUint16)
	}
	if o.Progress == nil {
		o.Progress = io.Discard
	}
	var err error
	if o.Appenv != "" {
		// Processes start in the sandbox's folder.
		if o.Appenv, err = filepath.Abs(o.Appenv); err == nil {
			_, err = exec.LookPath(o.Appenv)
		}
		if err != nil {
			return o, fmt.Errorf("cannot run the server: %w", err)
		}
	}
	o.Dir, err = filepath.Abs(cmp.Or(o.Dir, filepath.Join(root, ".sandbox")))
	return o, err
}

func (s *Sandbox) start(ctx context.Context) error {
	crds, err := provider.CRDs(s.options.CRDs)
	if err != nil {
		return fmt.Errorf("cannot read the provider's CRDs: %w", err)
	}
	operatorCRDs, err := cluster.CRDs(s.options.CRDs)
	if err != nil {
		return fmt.Errorf("cannot read CloudNativePG's CRDs: %w", err)
	}
	if err := s.claim(ctx); err != nil {
		return err
	}

	names := []string{"etcd", "kube-apiserver", "kube-controller-manager", "helm", "crossplane", "crossplane-core"}
	if s.options.Servers {
		names = append(names, "initdb", "postgres", "valkey-server")
	}
	if s.programs, err = toolchain.Find(ctx, s.options.Progress, names...); err != nil {
		return err
	}
	if err := s.choosePorts(ctx); err != nil {
		return err
	}

	g, gctx := errgroup.WithContext(ctx)
	g.Go(func() error { return s.step(gctx, "publish the function's package", s.publishFunction) })
	if len(s.replicas) > 0 && s.options.Appenv == "" {
		g.Go(func() error { return s.step(gctx, "compile the server", s.compileServer) })
	}
	g.Go(func() error {
		if err := s.step(gctx, "start Kubernetes", s.startKubernetes); err != nil {
			return err
		}
		g.Go(func() error {
			return s.step(gctx, "start the simulated cloud providers", func(ctx context.Context) error { return s.startProvider(ctx, crds) })
		})
		g.Go(func() error {
			return s.step(gctx, "start the simulated operator and kubelet", func(ctx context.Context) error { return s.startCluster(ctx, operatorCRDs) })
		})
		return s.step(gctx, "start Crossplane", s.startCrossplane)
	})
	if err := g.Wait(); err != nil {
		return err
	}
	if err := s.step(ctx, "start the function", s.installFunction); err != nil {
		return err
	}
	if err := s.step(ctx, "install the chart", s.installChart); err != nil || len(s.replicas) == 0 {
		return err
	}
	return s.step(ctx, "start the server", s.startServers)
}

// claim takes the folder and the portal's port, before anything slow is begun.
func (s *Sandbox) claim(ctx context.Context) error {
	release, err := claimDir(s.options.Dir)
	if err != nil {
		return err
	}
	s.onStop(release)
	return s.reserveServerPort(ctx)
}

// step reports a step as it begins, and names it in any error.
func (s *Sandbox) step(ctx context.Context, what string, do func(context.Context) error) error {
	s.mu.Lock()
	_, _ = fmt.Fprintf(s.options.Progress, "- %s\n", what)
	s.mu.Unlock()
	if err := do(ctx); err != nil {
		return fmt.Errorf("cannot %s: %w", what, err)
	}
	return nil
}

// Log returns the path of a part's log, such as that of [Crossplane]. A
// restart appends to it.
func (s *Sandbox) Log(part string) string {
	return s.path("logs", part+".log")
}

// Wait blocks until the context ends, and returns nil, or until one of the
// control plane's processes exits without being told to, and says which.
func (s *Sandbox) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-s.health.Done():
	}
	return context.Cause(s.health)
}

// Stop ends every process and waits for it. The logs stay. Calling it again
// does nothing.
func (s *Sandbox) Stop() error {
	s.end()
	s.mu.Lock()
	cleanups := s.cleanups
	s.cleanups = nil
	s.mu.Unlock()

	var errs []error
	for i := len(cleanups) - 1; i >= 0; i-- {
		errs = append(errs, cleanups[i]())
	}
	return errors.Join(errs...)
}

// onStop adds to what Stop does, last first.
func (s *Sandbox) onStop(cleanup func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}
