package fidelity

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

// An Environment is one XR on a Plane.
type Environment struct {
	*testplane.Environment

	plane *Plane
	t     *testing.T
	// data is what the database must hold.
	data string
}

// Create adds an environment. Nothing happens until the plane settles.
func (p *Plane) Create(name string, parameters testplane.Parameters) *Environment {
	return &Environment{Environment: p.Plane.Create("payments", name, parameters), plane: p, t: p.t}
}

// Running creates an environment, checks it, and writes to its database.
func (p *Plane) Running(name string, parameters testplane.Parameters) *Environment {
	p.t.Helper()
	e := p.Create(name, parameters)
	e.Converge()
	if slices.Contains(e.services(), Database) {
		e.Write("the rows of " + name)
	}
	return e
}

// Change edits the parameters and converges.
func (e *Environment) Change(parameters testplane.Parameters) {
	e.t.Helper()
	e.t.Logf("change %v", parameters)
	e.Edit(parameters)
	e.Converge()
}

// Converge lets every change through, and then fails the test unless a new plan
// is empty and the environment is Ready, truthful and still has its data.
func (e *Environment) Converge() {
	e.t.Helper()
	const mostStages = 4
	for range mostStages {
		e.plane.LetChangesThrough()
		if e.plane.Settle(); e.Status().Phase != v1alpha1.PhaseUpdating && len(e.plane.controller.Differences()) == 0 {
			break
		}
		if len(e.plane.Mistakes()) > 0 {
			break
		}
		for _, s := range e.services() {
			e.Trigger(s, sim.Maintenance, "")
		}
		e.plane.Poll()
	}
	e.plane.Poll()
	if problems := e.plane.Problems(); len(problems) > 0 {
		e.t.Fatalf("under the real provider:\n%s", strings.Join(problems, "\n"))
	}
	e.Expect(v1alpha1.PhaseReady)
	e.ExpectTruth()
}

// ExpectTruth fails the test unless the status and the Secret agree with the
// stand-in, and the database holds what was last written.
func (e *Environment) ExpectTruth() {
	e.t.Helper()
	status, team := e.Status(), e.XR.Text("spec.parameters.team")
	for _, s := range e.services() {
		truth, db := e.Truth(s), status.Database
		password, runs, shown := "REDIS_PASSWORD", []any{truth.Class, truth.Nodes}, []any{status.Cache.Class, status.Cache.Nodes}
		if s == Database {
			password, runs = "PGPASSWORD", []any{truth.Class, compose.Major(truth.Version), truth.StorageGiB, truth.Redundant}
			shown = []any{db.Class, compose.Major(db.Version), db.StorageGiB, db.HighAvailability}
			if truth.Data != e.data {
				e.t.Errorf("the database holds %q, want %q", truth.Data, e.data)
			}
		}
		// A stand-in speaks no SQL, and so knows of no login that a rotation has made.
		if rotated := s == Database && strings.HasPrefix(e.Secret()["PGUSER"], "appenv_"); !rotated && !slices.Contains(truth.Passwords, e.Secret()[password]) {
			e.t.Errorf("the published password does not open the %s", s)
		}
		if diff := gocmp.Diff(runs, shown); diff != "" {
			e.t.Errorf("the %s's status is not what runs: -cloud +status:\n%s", s, diff)
		}
		if truth.Tags[v1alpha1.LabelTeam] != team {
			e.t.Errorf("the %s has the tags %v, want team %s", s, truth.Tags, team)
		}
	}
}

// services lists those that the parameters ask for.
func (e *Environment) services() []Service {
	asked := e.XR.Texts("spec.parameters.services")
	return slices.DeleteFunc([]Service{Database, Cache}, func(s Service) bool { return asked != nil && !slices.Contains(asked, string(s)) })
}

// CloudName returns the name of the database or the cache in the cloud.
func (e *Environment) CloudName(s Service) string {
	service := e.plane.Cloud.Database
	if s == Cache {
		service = e.plane.Cloud.Cache
	}
	return service.CloudName(e.Resource(service.Key))
}

// Truth returns the database or the cache, and fails the test if there is none.
func (e *Environment) Truth(s Service) Truth {
	e.t.Helper()
	truth, found := e.plane.rig.StandIn.Truth(s, e.CloudName(s))
	if !found {
		e.t.Fatalf("the cloud has no %s %q", s, e.CloudName(s))
	}
	return truth
}

// Trigger makes an event happen in the cloud. The provider sees it at a Poll.
func (e *Environment) Trigger(s Service, event sim.Event, value string) {
	e.t.Helper()
	if err := e.plane.rig.StandIn.Trigger(s, e.CloudName(s), event, value); err != nil {
		e.t.Fatalf("cannot trigger %s: %v", event, err)
	}
}

// Write stands for an application writing to the database.
func (e *Environment) Write(data string) {
	e.t.Helper()
	e.Trigger(Database, Write, data)
	e.data = data
}

// Restore creates an environment from this one, which must get its data.
func (e *Environment) Restore(name string, parameters testplane.Parameters) *Environment {
	restored := e.plane.Create(name, sim.Merge(sim.Object{"restoreFrom": sim.Object{"environment": e.XR.Text("metadata.name")}}, parameters))
	restored.data = e.data
	return restored
}

// Remove deletes the environment, and fails the test unless its managed
// resources, its database and its cache all go.
func (e *Environment) Remove() {
	e.t.Helper()
	names := map[Service]string{}
	for _, s := range e.services() {
		names[s] = e.CloudName(s)
	}
	e.Delete()
	e.plane.Settle()
	e.plane.Poll()
	for key, ref := range e.Refs {
		if left := e.Resource(key); left != nil {
			e.t.Errorf("%s is still there: %s", ref, cmp.Or(left.Condition("LastAsyncOperation").Message, left.Condition("Synced").Message))
		}
	}
	for service, name := range names {
		if _, found := e.plane.rig.StandIn.Truth(service, name); found {
			e.t.Errorf("the cloud still has the %s %s", service, name)
		}
	}
	e.plane.ExpectNoMistakes()
}
