// Package servers runs a real PostgreSQL or Valkey on loopback for each
// simulated database and cache.
package servers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/acme/function-appenv/test/rigs/sim"
)

const (
	sharedHost = "127.0.0.1"
	// concurrentTasks keeps a burst of creations from starving the control plane.
	concurrentTasks = 3
	taskTimeout     = 3 * time.Minute
)

// A Pool implements sim.Servers.
type Pool struct {
	dir      string
	programs map[string]string
	log      *log.Logger
	account  *account
	identity *identity
	// adminPassword lets the pool, and nobody else, administer every server.
	adminPassword string

	ctx    context.Context // The tasks outlive the calls that queue them.
	cancel context.CancelFunc
	slots  chan struct{}
	tasks  sync.WaitGroup

	mu      sync.Mutex
	servers map[string]*server
}

// A server's fields belong to its running task, apart from idle.
type server struct {
	sim.Server
	dir      string
	host     string
	port     int
	process  *process
	snapshot bool
	// idle is closed when the last queued task ends. The pool's lock guards it.
	idle chan struct{}
}

// NewPool prepares a new folder under dir, with certificates and the data
// folder that every database starts from.
func NewPool(ctx context.Context, dir string, programs map[string]string, logger *log.Logger) (*Pool, error) {
	p := &Pool{
		programs: programs, log: logger, account: unprivilegedAccount(), adminPassword: rand.Text(),
		slots: make(chan struct{}, concurrentTasks), servers: map[string]*server{},
	}
	for _, name := range []string{"initdb", "postgres", "valkey-server"} {
		if err := p.account.checkProgram(name, programs[name]); err != nil {
			return nil, err
		}
	}
	var err error
	if p.dir, err = p.account.makeScratch(dir); err != nil {
		return nil, fmt.Errorf("cannot create the servers' folder: %w", err)
	}
	if p.identity, err = newIdentity(p.dir, p.account); err == nil {
		err = p.makeTemplate(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(p.dir))
	}
	p.ctx, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return p, nil
}

// CACertificate returns the path of the certificate that signed the servers' own.
func (p *Pool) CACertificate() string { return p.identity.caFile }

// Authority implements sim.Servers.
func (p *Pool) Authority() string { return p.identity.caPEM }

// Close stops every server and removes all data. Nothing may be queued after it.
func (p *Pool) Close() error {
	p.cancel()
	p.tasks.Wait()
	var stopping sync.WaitGroup
	p.mu.Lock()
	for _, s := range p.servers {
		stopping.Go(s.abort)
	}
	p.mu.Unlock()
	stopping.Wait()
	if err := os.RemoveAll(p.dir); err != nil {
		return fmt.Errorf("cannot remove the servers' data: %w", err)
	}
	return nil
}

// Start implements sim.Servers.
func (p *Pool) Start(spec sim.Server) sim.Job { return p.add(spec, p.create) }

// Copy implements sim.Servers.
func (p *Pool) Copy(id, source string) sim.Job {
	return p.add(sim.Server{ID: id, Engine: sim.PostgreSQL, Source: source}, func(_ context.Context, s *server) error {
		s.snapshot = true
		return nil
	})
}

// add queues a new server's first task, once it has its source's data.
func (p *Pool) add(spec sim.Server, first func(context.Context, *server) error) sim.Job {
	s := &server{Server: spec, dir: filepath.Join(p.dir, spec.ID)}
	p.mu.Lock()
	p.servers[spec.ID] = s
	p.mu.Unlock()
	if spec.Source == "" {
		return p.queue(spec.ID, first)
	}
	// The copy is a task of the source, so that deleting the source waits for it.
	copied := p.queue(spec.Source, func(ctx context.Context, source *server) error { return p.copyDatabase(ctx, source, s) })
	p.mu.Lock()
	if source := p.servers[spec.Source]; source != nil {
		s.idle = source.idle
	}
	p.mu.Unlock()
	return p.queue(spec.ID, func(ctx context.Context, s *server) error {
		if outcome := copied(); outcome != nil && outcome.Err != nil {
			return fmt.Errorf("cannot copy the source: %w", outcome.Err)
		}
		return first(ctx, s)
	})
}

func (p *Pool) create(ctx context.Context, s *server) error {
	create := p.createCache
	if s.Engine == sim.PostgreSQL {
		create = p.createDatabase
	}
	if err := create(ctx, s); err != nil {
		return err
	}
	p.log.Printf("%s %s listens on %s", s.Engine, s.ID, s.address())
	return nil
}

// SetPasswords implements sim.Servers.
func (p *Pool) SetPasswords(id string, passwords []string) sim.Job {
	return p.queue(id, func(ctx context.Context, s *server) error {
		s.Passwords = passwords
		if s.Engine == sim.PostgreSQL {
			return p.setDatabasePassword(ctx, s)
		}
		return p.setCachePasswords(ctx, s)
	})
}

// Flush implements sim.Servers.
func (p *Pool) Flush(id string) sim.Job {
	return p.queue(id, func(ctx context.Context, s *server) error { return p.command(ctx, s, "FLUSHALL") })
}

// SetRunning implements sim.Servers.
func (p *Pool) SetRunning(id string, running bool) {
	p.queue(id, func(ctx context.Context, s *server) error {
		switch {
		case !running:
			s.shutDown()
			return nil
		case s.process != nil:
			return nil
		case s.Engine == sim.PostgreSQL:
			return p.runDatabase(ctx, s)
		default:
			return p.runCache(ctx, s)
		}
	})
}

// Snapshot implements sim.Servers.
func (p *Pool) Snapshot(id string) sim.Job {
	return p.queue(id, func(_ context.Context, s *server) error {
		s.shutDown()
		s.snapshot = true
		return nil
	})
}

// Remove implements sim.Servers.
func (p *Pool) Remove(id string) {
	p.queue(id, func(_ context.Context, s *server) error {
		if s.abort(); s.snapshot {
			return nil
		}
		p.mu.Lock()
		delete(p.servers, id)
		p.mu.Unlock()
		return os.RemoveAll(s.dir)
	})
}

// queue runs a task in the background, after the server's earlier ones.
func (p *Pool) queue(id string, task func(context.Context, *server) error) sim.Job {
	var outcome atomic.Pointer[sim.Outcome]
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.servers[id]
	if s == nil || p.ctx.Err() != nil {
		outcome.Store(&sim.Outcome{Err: fmt.Errorf("the server %s is gone", id)})
		return outcome.Load
	}
	previous, done := s.idle, make(chan struct{})
	s.idle = done
	p.tasks.Go(func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		p.slots <- struct{}{}
		defer func() { <-p.slots }()
		ctx, cancel := context.WithTimeout(p.ctx, taskTimeout)
		defer cancel()
		err := ctx.Err()
		if err == nil {
			err = task(ctx, s)
		}
		if err != nil && p.ctx.Err() == nil {
			p.log.Printf("%s %s: %v", s.Engine, id, err)
		}
		outcome.Store(&sim.Outcome{Endpoint: sim.Endpoint{Host: s.host, Port: int64(s.port)}, Err: err})
	})
	return outcome.Load
}
