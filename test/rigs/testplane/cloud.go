package testplane

import (
	"time"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sim"
)

// A Cloud tells the tests what they cannot know about one cloud.
type Cloud struct {
	// Name is the value of the provider setting.
	Name string
	// Simulate returns the cloud's stand-in.
	Simulate func(sim.Options) Simulator
	// Settings returns an input with all that a real installation would set.
	Settings func() object.Object
	// Move changes every setting that an existing environment must ignore.
	Move func(settings object.Object)
	// Essential is the setting that a running environment cannot lose.
	Essential string
	// Kinds is the frozen list of composed keys, each with its kind.group.
	Kinds map[string]string

	Database, Cache Service

	// The documented ways in which the cloud differs.

	// Refuses returns a part of the refusal that a new environment must get, or "".
	Refuses func(Parameters) string
	// FixedReplication is true if a cache cannot go between one node and several.
	FixedReplication bool
	// Claims, Snapshots, CloneLatest and CloneAtTime say what is offered.
	Claims, Snapshots, CloneLatest, CloneAtTime bool
	// Labelled is true if the parameter snapshots is offered, and RotatesCache if the cache's password can change.
	Labelled, RotatesCache bool
	// Archiving, if set, changes the settings that Snapshots and CloneAtTime need.
	Archiving func(settings object.Object)
	// Recreates is true if a destroyed database comes back, empty.
	Recreates bool
}

// A Simulator is the stand-in for a cloud and its provider.
type Simulator interface {
	NewStore() *sim.Memory
	Step(store *sim.Memory, now time.Time) (time.Duration, error)
	Inject(sim.Target, sim.Fault, string)
	LiftAll()
	Trigger(sim.Target, sim.Event, string) error
	Refusals() []sim.Refusal
	// Each visits the cloud's resources of a type.
	Each(resourceType string, visit func(*sim.Resource))
}

// provider adapts the stand-in for Crossplane's providers.
type provider struct{ *sim.Simulator }

func (p provider) Each(resourceType string, visit func(*sim.Resource)) {
	p.Inspect(func(w *sim.World) {
		for _, r := range w.All(resourceType) {
			visit(r)
		}
	})
}

func providerWith(install func(*sim.Simulator)) func(sim.Options) Simulator {
	return func(o sim.Options) Simulator {
		s := sim.New(o)
		install(s)
		return provider{s}
	}
}

// Refusal returns a part of the refusal that a new environment must get, or "".
func (c *Cloud) Refusal(parameters Parameters) string {
	if c.Refuses == nil {
		return ""
	}
	return c.Refuses(parameters)
}

// A Service says how to find a database or cache in the simulated cloud.
type Service struct {
	// Key is the composed resource, and Type the stand-in's name for its kind.
	Key, Type string
	CloudName func(composed object.Object) string
	Shape     func(*sim.Resource) Shape
}

// Clouds returns every cloud that the contract suite runs on.
func Clouds() []*Cloud { return []*Cloud{AWS(), Azure(), GCP(), OnPrem()} }

func externalName(composed object.Object) string {
	return composed.Annotation(object.AnnotationExternalName)
}
