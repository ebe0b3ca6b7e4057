// Package provider runs the simulated AWS, GCP and Azure providers of package
// sim as one controller against a real API server. Nothing here talks to a cloud, and the
// simulated cloud lives only as long as the process.
package provider

import (
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/acme/function-appenv/test/rigs/provider/servers"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/sim/aws"
	"github.com/acme/function-appenv/test/rigs/sim/azure"
	"github.com/acme/function-appenv/test/rigs/sim/gcp"
)

// Options configure a Provider.
type Options struct {
	// Dir is a scratch folder for the servers. As root they run as nobody, and
	// use the system's temporary folder if that user cannot reach Dir.
	Dir string
	// Servers backs each database and cache with a real server on loopback.
	Servers bool
	// Programs has the absolute paths of "initdb", "postgres" and
	// "valkey-server", which may be a redis-server. Only Servers needs them.
	Programs map[string]string
	// Delay is how long an operation takes. The default is 2s.
	Delay time.Duration
	// MaintenanceAfter opens a resource's maintenance window this long after a
	// change starts to wait for it. Zero waits for OpenMaintenanceWindow.
	MaintenanceAfter time.Duration
	// Log receives errors and a line for each server. It may be nil.
	Log io.Writer
}

// A Provider is a running simulated provider.
type Provider struct {
	simulator  *sim.Simulator
	cloud      *aws.Cloud
	controller *controller
	servers    *servers.Pool
	stop       func() error
}

func newSimulator(o sim.Options) (*sim.Simulator, *aws.Cloud) {
	s := sim.New(o)
	cloud := aws.Install(s, aws.Options{})
	gcp.Install(s)
	azure.Install(s)
	return s, cloud
}

// Start creates the default provider configs, and returns once its caches are
// synced. The CRDs must be installed. The provider runs until Stop: ctx only
// bounds the start.
func Start(ctx context.Context, cfg *rest.Config, o Options) (*Provider, error) {
	if o.Log == nil {
		o.Log = io.Discard
	}
	logger := log.New(o.Log, "", log.LstdFlags)
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // It never fails.
	options := sim.Options{Delay: o.Delay, MaintenanceAfter: o.MaintenanceAfter, Random: rand.NewChaCha8(seed)}

	p := &Provider{}
	p.stop = sync.OnceValue(p.shutDown)
	var err error
	if o.Servers {
		if p.servers, err = servers.NewPool(ctx, o.Dir, o.Programs, logger); err != nil {
			return nil, fmt.Errorf("cannot prepare the database and cache servers: %w", err)
		}
		options.Servers = p.servers
	}
	p.simulator, p.cloud = newSimulator(options)
	if p.controller, err = startController(ctx, cfg, p.simulator, logger); err != nil {
		_ = p.Stop() // The first error says more.
		return nil, fmt.Errorf("cannot start the simulated provider: %w", err)
	}
	return p, nil
}

// MoveTo has the same clouds served by a new provider, in another control plane.
func (p *Provider) MoveTo(ctx context.Context, cfg *rest.Config) error {
	p.controller.stop()
	p.simulator.Restart()
	moved, err := startController(ctx, cfg, p.simulator, p.controller.log)
	if err != nil {
		return fmt.Errorf("cannot move the simulated provider: %w", err)
	}
	p.controller = moved
	return nil
}

// Stop ends the controller and every server, and removes the servers' data.
func (p *Provider) Stop() error { return p.stop() }

func (p *Provider) shutDown() error {
	if p.controller != nil {
		p.controller.stop()
	}
	if p.servers == nil {
		return nil
	}
	return p.servers.Close()
}

// CACertificate returns the path of the certificate that signed the servers'
// own, or "" without servers.
func (p *Provider) CACertificate() string {
	if p.servers == nil {
		return ""
	}
	return p.servers.CACertificate()
}

// Cloud shows what exists in the simulated AWS.
func (p *Provider) Cloud() *aws.Cloud { return p.cloud }

// Inspect calls f with all the simulated clouds locked. Nothing may be kept from it.
func (p *Provider) Inspect(f func(*sim.World)) { p.simulator.Inspect(f) }

// Refusals returns every request that was turned down, oldest first.
func (p *Provider) Refusals() []sim.Refusal { return p.simulator.Refusals() }

// Inject starts a fault.
func (p *Provider) Inject(t sim.Target, f sim.Fault, value string) {
	p.simulator.Inject(t, f, value)
	p.Poll(t)
}

// Lift ends a fault that was injected with the same target.
func (p *Provider) Lift(t sim.Target, f sim.Fault) {
	p.simulator.Lift(t, f)
	p.Poll(t)
}

// LiftAll ends every injected fault.
func (p *Provider) LiftAll() {
	p.simulator.LiftAll()
	p.Poll(sim.Target{})
}

// Trigger makes an event happen in the cloud.
func (p *Provider) Trigger(t sim.Target, e sim.Event, value string) error {
	defer p.Poll(t)
	return p.simulator.Trigger(t, e, value)
}

// OpenMaintenanceWindow applies the changes that wait for it.
func (p *Provider) OpenMaintenanceWindow(t sim.Target) error {
	return p.Trigger(t, sim.Maintenance, "")
}

// Poll queues a reconcile of one managed resource or, for any other target, of
// all. The provider never polls by itself.
func (p *Provider) Poll(t sim.Target) {
	if t.Ref != (sim.Ref{}) {
		p.controller.queue.Add(t.Ref)
		return
	}
	p.controller.enqueueAll()
}
