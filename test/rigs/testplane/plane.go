// Package testplane is a simulated control plane for tests: the function's
// real core and the strict stand-in for the providers, with Crossplane's part
// played in memory. It is deterministic, and a reconcile takes microseconds.
package testplane

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sim"
)

const (
	// operation is how long the simulated cloud takes over anything.
	operation = 2 * time.Second
	maxRounds = 200
)

// A Plane runs environments on one simulated cloud.
type Plane struct {
	Cloud *Cloud
	// Settings are the Composition's input, for every environment.
	Settings object.Object
	Sim      Simulator
	Store    *sim.Memory
	Now      time.Time
	// Clouds are the function's, unless a test gives it others.
	Clouds map[string]compose.Cloud

	t                testing.TB
	random           *rand.Rand
	environments     []*Environment
	created, excused int
	// hasAddons spares most tests the search for their resources.
	hasAddons bool
}

// New returns an empty control plane with the cloud's usual settings.
func New(tb testing.TB, c *Cloud) *Plane {
	tb.Helper()
	p := &Plane{
		Cloud: c, Settings: c.Settings(), Now: time.Date(2026, 1, 15, 10, 0, 0, 0, time.UTC),
		Sim: c.Simulate(sim.Options{Delay: operation, Random: rand.NewPCG(1, 2)}), t: tb, Clouds: cloud.All(),
		random: rand.New(rand.NewPCG(5, 6)), //nolint:gosec // It must repeat.
	}
	p.Store = p.Sim.NewStore()
	p.Store.SetTime(p.Now)
	return p
}

// Archive gives the settings that restoring needs.
func (p *Plane) Archive() {
	if p.Cloud.Archiving != nil {
		p.Cloud.Archiving(p.Settings)
	}
}

// Parameters are spec.parameters, apart from team.
type Parameters = map[string]any

// Create adds a namespaced environment. Nothing happens until it is reconciled.
func (p *Plane) Create(namespace, name string, parameters Parameters) *Environment {
	e := p.add(name, parameters)
	e.XR.Set("metadata.namespace", namespace)
	return e
}

// Claim adds the cluster-scoped XR of a claim.
func (p *Plane) Claim(namespace, name string, parameters Parameters) *Environment {
	e := p.add(fmt.Sprintf("%s-%d", name, p.created), parameters)
	e.XR.Set("spec.claimRef", map[string]any{"namespace": namespace, "name": name})
	return e
}

func (p *Plane) add(name string, parameters Parameters) *Environment {
	p.created++
	e := &Environment{plane: p, XR: object.Object{"apiVersion": "platform.acme.io/v1alpha1", "kind": "ApplicationEnvironment"}}
	e.XR.Set("metadata.name", name)
	e.XR.Set("metadata.uid", fmt.Sprintf("e%07x-1111-4000-8000-000000000000", p.created))
	e.XR.Set("metadata.creationTimestamp", p.Now.Format(time.RFC3339))
	e.Edit(Parameters{"team": "payments"})
	e.Edit(parameters)
	p.environments = append(p.environments, e)
	return e
}

func (p *Plane) search(s compose.Search) (found []object.Object) {
	all, _ := p.Store.List(s.APIVersion, s.Kind, "") // It never fails.
	for _, o := range all {
		if object.Object(o).Label(s.Label) == s.Value {
			found = append(found, o)
		}
	}
	return found
}

// Running creates payments/shop, and fails the test unless it becomes Ready.
func (p *Plane) Running(parameters Parameters) *Environment {
	p.t.Helper()
	e := p.Create("payments", "shop", parameters)
	p.Settle()
	e.Expect("Ready")
	return e
}

// Step lets the provider reconcile once, a second later.
func (p *Plane) Step() (busy bool) {
	p.t.Helper()
	p.Now = p.Now.Add(time.Second)
	p.Store.SetTime(p.Now)
	if p.hasAddons = p.hasAddons || p.Settings["addons"] != nil; p.hasAddons {
		p.stepAddons()
	}
	wait, err := p.Sim.Step(p.Store, p.Now)
	if err != nil {
		p.t.Fatalf("the simulated provider failed: %v", err)
	}
	return wait > 0
}

// Round reconciles every environment, and then lets the provider take a step.
func (p *Plane) Round() (changed bool) {
	p.t.Helper()
	writes := p.Store.Writes()
	for _, e := range p.environments {
		changed = e.Reconcile() || changed
	}
	return p.Step() || changed || p.Store.Writes() != writes
}

// Settle runs until nothing changes any more.
func (p *Plane) Settle() {
	p.t.Helper()
	p.RunUntil(func() bool { return false })
}

// RunUntil runs until done says so, or nothing changes, and reports done.
func (p *Plane) RunUntil(done func() bool) bool {
	p.t.Helper()
	// A failing operation is retried for ever, so writes alone are not progress.
	const patience = 10
	lastProgress, objects := 0, p.Store.Refs()
	for round := range maxRounds {
		writes, progress := p.Store.Writes(), false
		for _, e := range p.environments {
			progress = e.Reconcile() || progress
		}
		progress = progress || p.Store.Writes() != writes
		busy := p.Step()
		if done() {
			return true
		}
		if now := p.Store.Refs(); progress || !slices.Equal(objects, now) {
			lastProgress, objects = round, now
		} else if idle := !busy && p.Store.Writes() == writes; idle || round-lastProgress > patience {
			return false
		}
	}
	p.ExpectRest()
	p.t.Fatalf("still changing after %d rounds", maxRounds)
	return false
}

// ExpectRest fails the test if another round changes anything.
func (p *Plane) ExpectRest() {
	p.t.Helper()
	if before := p.objects(); p.Round() {
		p.t.Fatalf("still changing (-before +after):\n%s", cmp.Diff(before, p.objects()))
	}
}

func (p *Plane) objects() map[string]sim.Object {
	all := map[string]sim.Object{}
	for _, ref := range p.Store.Refs() {
		all[ref.String()], _ = p.Store.Get(ref)
	}
	for _, e := range p.environments {
		all[sim.RefOf(e.XR).String()] = e.XR
	}
	return all
}

// LetChangesThrough settles, opening maintenance windows and giving approvals
// for as long as a change waits for either. Staged changes take one each.
func (p *Plane) LetChangesThrough() {
	p.t.Helper()
	const mostStages = 4
	p.Settle()
	for range mostStages {
		if approved, opened := p.approve(), p.openWindows(); !approved && !opened {
			return
		}
		p.Settle()
	}
}

func (p *Plane) approve() (approved bool) {
	for _, e := range p.environments {
		for _, c := range e.Status().PendingChanges {
			if c.Approval != "" {
				e.Annotate(v1alpha1.AnnotationApproveChanges, c.Approval)
				approved = true
			}
		}
	}
	return approved
}

func (p *Plane) openWindows() (held bool) {
	p.t.Helper()
	for _, s := range []Service{p.Cloud.Database, p.Cloud.Cache} {
		p.Sim.Each(s.Type, func(r *sim.Resource) { held = held || len(r.Pending) > 0 })
	}
	if held {
		if err := p.Sim.Trigger(sim.Target{}, sim.Maintenance, ""); err != nil {
			p.t.Fatalf("cannot open the maintenance windows: %v", err)
		}
	}
	return held
}

// Mistakes returns what the cloud refused for good: requests that the function
// should never have made.
func (p *Plane) Mistakes() []string {
	var mistakes []string
	for _, r := range p.Sim.Refusals()[p.excused:] {
		if !r.Transient {
			mistakes = append(mistakes, fmt.Sprintf("%s of %s: %s", r.Operation, r.Ref, r.Message))
		}
	}
	return mistakes
}

// ExcuseMistakes forgets what the cloud has refused so far.
func (p *Plane) ExcuseMistakes() { p.excused = len(p.Sim.Refusals()) }

// ExpectNoMistakes fails the test if the cloud refused anything.
func (p *Plane) ExpectNoMistakes() {
	p.t.Helper()
	for _, mistake := range p.Mistakes() {
		p.t.Errorf("the cloud refused the %s", mistake)
	}
}
