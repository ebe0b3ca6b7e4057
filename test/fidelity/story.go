package fidelity

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

type parameters = testplane.Parameters

// A life is an environment that is created, changed step by step and deleted.
type life struct {
	name  string
	start parameters
	steps []parameters
	// A failover, or a restart of the provider, happens first: what it breaks is
	// the changes that follow.
	failover, restart bool
	// short puts the life in the short pass too.
	short bool
}

func lives(cloud *testplane.Cloud) []life {
	all := []life{
		{name: "all-at-once", short: true, start: parameters{"dbVersion": "16"}, steps: []parameters{
			{"dbSize": "medium", "cacheSize": "medium", "dbVersion": "17", "dbStorageGiB": 200, "team": "search"},
		}},
		{name: "failover", short: true, failover: true, start: parameters{"tier": "prod", "dbSize": "large", "cacheNodes": 2}, steps: []parameters{
			{"team": "search", "dbStorageGiB": 300, "deletionProtection": false},
		}},
		{name: "restart", restart: true, steps: []parameters{{"dbSize": "medium", "team": "search"}}},
		{name: "tier", steps: []parameters{{"tier": "staging"}, {"tier": "prod"}, {"tier": "dev", "deletionProtection": false}}},
		{name: "protection", steps: []parameters{{"deletionProtection": true}, {"deletionProtection": false}}},
	}
	// Each change is made at once on dev, and waits for its moment on prod.
	for _, tier := range []string{"dev", "prod"} {
		start := parameters{"tier": tier, "deletionProtection": false}
		add := func(name string, from parameters, steps ...parameters) {
			all = append(all, life{name: name + "-" + tier, start: sim.Merge(start, from), steps: steps})
		}
		add("db-size", nil, parameters{"dbSize": "large"}, parameters{"dbSize": "medium"})
		add("db-version", parameters{"dbVersion": "16"}, parameters{"dbVersion": "17"})
		add("db-storage", nil, parameters{"dbStorageGiB": 200}, parameters{"dbStorageGiB": 500})
		add("cache-size", nil, parameters{"cacheSize": "medium"}, parameters{"cacheSize": "large"})
		add("team", nil, parameters{"team": "search"})
		if few, many := (parameters{"cacheNodes": 1}), (parameters{"cacheNodes": 3}); cloud.Refusal(many) == "" {
			if cloud.FixedReplication {
				few["cacheNodes"] = 2
			}
			add("cache-nodes", few, many, few)
		}
	}
	return all
}

// Tell runs the story that every cloud shares, as parallel subtests.
func (r *Rig) Tell(t *testing.T) {
	t.Helper()
	run := func(name string, short bool, scene func(*Plane)) {
		if short || !testing.Short() {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				scene(r.NewPlane(t))
			})
		}
	}
	cloud := r.Cloud.Simulated
	for _, l := range lives(cloud) {
		run(l.name, l.short, func(p *Plane) { p.live(l) })
	}
	run("rotation", true, (*Plane).rotate)
	run("import", true, (*Plane).takeOver)
	if cloud.Labelled {
		run("snapshots", true, (*Plane).snapshot)
	}
	if cloud.CloneLatest {
		run("restore-latest", true, func(p *Plane) { p.restore("latest", false) })
	}
	if cloud.CloneAtTime {
		run("restore-to-time", !cloud.CloneLatest, func(p *Plane) { p.restore("time", true) })
	}
}

// live takes an environment through a life, and a twin through the same on the
// simulated cloud.
func (p *Plane) live(l life) {
	t := p.t
	simulated := testplane.New(t, p.rig.Cloud.Simulated)
	twin := simulated.Running(l.start)
	e := p.Running(l.name, l.start)
	expectAlike(t, e, twin)
	if l.failover {
		e.Trigger(Database, sim.Failover, "")
		p.Poll()
		e.Converge()
	}
	if l.restart {
		p.Restart()
		e.Converge()
	}
	for _, step := range l.steps {
		before := e.summary()
		e.Change(step)
		if slices.Equal(before, e.summary()) && step["tier"] == nil {
			t.Errorf("%v changed nothing", step)
		}
		twin.Edit(step)
		simulated.LetChangesThrough()
		expectAlike(t, e, twin)
	}
	e.Remove()
}

func (e *Environment) summary() []any {
	db := e.Truth(Database)
	return []any{db.Shape, e.Truth(Cache).Shape, db.Tags["team"], e.Status().Protected}
}

func expectAlike(t *testing.T, e *Environment, twin *testplane.Environment) {
	t.Helper()
	db, _ := twin.Database()
	cache, _ := twin.Cache()
	// Minor versions are made up on both sides.
	majorOnly := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".Version" }, cmp.Transformer("major", compose.Major))
	if diff := cmp.Diff(
		[]testplane.Shape{e.Truth(Database).Shape, e.Truth(Cache).Shape}, []testplane.Shape{db.Shape, cache.Shape}, majorOnly,
	); diff != "" {
		t.Errorf("the simulator disagrees about the database or the cache: -real +simulated:\n%s", diff)
	}
}

func (p *Plane) restore(name string, toTime bool) {
	source := p.Running("source-"+name, nil)
	asked := parameters{}
	if toTime {
		asked["restoreFrom"] = parameters{"time": p.Now.Format(time.RFC3339)}
		p.Now = p.Now.Add(time.Hour)
	}
	restored := source.Restore("restored-"+name, asked)
	restored.Converge()
	if restored.Secret()["PGPASSWORD"] == source.Secret()["PGPASSWORD"] {
		p.t.Error("the restored database has the password of its source")
	}
	if !testing.Short() {
		source.Remove()
		restored.Change(parameters{"dbSize": "medium"})
		restored.Remove()
		return
	}
	source.ExpectTruth()
}
