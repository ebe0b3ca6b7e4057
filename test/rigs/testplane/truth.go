package testplane

import (
	"slices"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// Truth is what a database or cache really is in the simulated cloud, whatever
// its managed resource or the environment's status say.
type Truth struct {
	Name      string
	Passwords []string
	Logins    map[string]string
	// Data stands for the contents: it is the last thing written.
	Data string
	Shape
}

// Opens reports whether a connection Secret's values open the database.
func (t Truth) Opens(secret map[string]string) bool {
	return (&sim.Resource{Passwords: t.Passwords, Logins: t.Logins}).Accepts(secret["PGUSER"], secret["PGPASSWORD"])
}

// Shape is a resource's size, in the terms of the environment's status.
type Shape struct {
	Class, Version    string
	StorageGiB, Nodes int
	// Redundant is a database's high availability, or a cache's failover.
	Redundant bool
	Protected bool
}

// Database returns the environment's database, or false if the cloud has none.
func (e *Environment) Database() (Truth, bool) { return e.truth(e.plane.Cloud.Database) }

// Cache returns the environment's cache, or false if the cloud has none.
func (e *Environment) Cache() (Truth, bool) { return e.truth(e.plane.Cloud.Cache) }

func (e *Environment) truth(s Service) (truth Truth, found bool) {
	e.inCloud(s, func(r *sim.Resource) {
		truth, found = Truth{Name: r.Name, Passwords: slices.Clone(r.Passwords), Logins: r.Logins, Data: r.Data(), Shape: s.Shape(r)}, true
	})
	return truth, found
}

// Reached returns the database to which the connection Secret leads, or false if it leads to none.
func (e *Environment) Reached() (Truth, bool) {
	host := e.Secret()["PGHOST"]
	for _, other := range e.plane.environments {
		if host != "" && other.Status().Database.Host == host {
			return other.Database()
		}
	}
	return Truth{}, false
}

// Ran returns the SQL that Jobs have sent to the environment's database.
func (e *Environment) Ran() (scripts []string) {
	e.inCloud(e.plane.Cloud.Database, func(r *sim.Resource) { scripts = slices.Clone(r.Ran) })
	return scripts
}

// Write stands for an application writing to the database.
func (e *Environment) Write(data string) {
	e.plane.t.Helper()
	written := false
	e.inCloud(e.plane.Cloud.Database, func(r *sim.Resource) {
		r.History, written = append(r.History, sim.Marker{Time: e.plane.Now, Data: data}), true
	})
	if !written {
		e.plane.t.Fatal("there is no database to write to")
	}
}

// ExpectData fails the test unless the published password opens a database
// that holds data.
func (e *Environment) ExpectData(data string) {
	t := e.plane.t
	t.Helper()
	db, found := e.Database()
	if e.Status().DatabaseFrom != "" {
		db, found = e.Reached()
	}
	switch {
	case !found:
		t.Fatal("the database is gone")
	case db.Data != data:
		t.Fatalf("the database holds %q, want %q", db.Data, data)
	case !db.Opens(e.Secret()):
		t.Fatal("the published password does not open the database")
	}
}

func (e *Environment) inCloud(s Service, visit func(*sim.Resource)) {
	name := s.CloudName(e.Resource(s.Key))
	if name == "" && s.Key == e.plane.Cloud.Database.Key { // A Cluster is composed only once its import is approved.
		name = e.XR.Text("spec.parameters.importFrom.database")
	}
	e.plane.Sim.Each(s.Type, func(r *sim.Resource) {
		if r.Name == name {
			visit(r)
		}
	})
}

// Target picks a composed resource for a fault or an event.
func (e *Environment) Target(key string) sim.Target { return sim.Managed(e.Refs[key]) }

// Trigger makes an event happen in the cloud to a composed resource.
func (e *Environment) Trigger(key string, event sim.Event, value string) {
	e.plane.t.Helper()
	if err := e.plane.Sim.Trigger(e.Target(key), event, value); err != nil {
		e.plane.t.Fatalf("cannot trigger %s: %v", event, err)
	}
}
