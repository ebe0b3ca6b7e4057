package compose

import (
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// A Cloud supplies the components for one kind of infrastructure.
type Cloud interface {
	// Components lists them for one call, in the order in which their trouble is
	// reported. What the cloud cannot do goes into b.Problems.
	Components(b *Builder) []Component
	// AssumeSynced fills in the status of a resource as it will be once its spec
	// has taken effect, and returns the required resources that change with it. A
	// plan uses it to follow a staged change to its end.
	AssumeSynced(resource object.Object) []object.Object
}

// A Component is one part of an environment, such as its database or the
// database's network. It describes resources and reads their state; the core
// alone decides what is withheld, kept or ready. It is also called with invalid
// values replaced by defaults, so that every problem is found in one pass.
type Component struct {
	Name string
	// Service is set if applications use the component. The environment is usable
	// when every service is.
	Service *Service
	// PartOf names the service that this component helps to provide, if any.
	PartOf string
	// Replaces names a service that applications do without, since this one stands in.
	Replaces string
	// DependsOn names components that must come first. It delays creation, and
	// never removes anything.
	DependsOn []string

	// Observe, if set, reports what is running. Every component is observed
	// before any is built.
	Observe func() State
	// Build adds all that the component needs, even what cannot be created yet.
	Build func()
	// WriteStatus, if set, fills in the component's own fields of the status.
	WriteStatus func(*v1alpha1.Status)
	// Follow is set on the one component that acts on how the services are doing. It
	// comes last, and may still change the objects that it has built.
	Follow func(Outlook) Verdict
}

// A Service says how a component appears to applications.
type Service struct {
	// Condition is the type of the condition that says whether it serves.
	Condition string
	// Its keys in the connection Secret. URLKey is there once all that an
	// application needs is.
	URLKey, PasswordKey string
	OtherKeys           []string
}

// A State is what a component observes. Unknown values are left zero.
type State struct {
	// Serving is true when a service accepts connections.
	Serving  bool
	Password string
	// Withheld are passwords that the service may not have. They are never
	// published, only kept out of messages.
	Withheld []string

	// Health, by resource key, is for what Resource.Health cannot tell.
	Health map[string]Health
	// Blocking says why what depends on the component cannot be created yet.
	Blocking string
	// Protected is true unless the cloud is known to allow deletion.
	Protected bool
	// DataLoss tells of data that is gone, and of how to carry on.
	DataLoss string
	// Aftermath is a sentence on what a service's outage will leave behind.
	Aftermath string
	// Problems are parameters that do not fit what is running.
	Problems schema.Problems
}

// A Resource is one object to compose.
type Resource struct {
	// Key is permanent: Crossplane deletes a resource whose key changes.
	Key       string
	Lifecycle v1alpha1.Lifecycle
	Object    object.Object
	// Fixed lists the paths that say where the data lives. The guard holds them
	// still, besides those that it knows of itself.
	Fixed []string
	// Health reads the observed resource. Without it, one that exists is ready.
	Health func(object.Object) Health
	// Supporting resources are awaited through their service. Crossplane is told
	// of one only if it fails, since it records an event for each that is unready.
	Supporting bool
	// Wait says why the resource cannot be created yet. It never removes one.
	Wait string
	// Unclaimed is true of someone else's object that stands among the observed ones
	// only to be reported on. It is not applied, since that would make it ours.
	Unclaimed bool
	// IfRefused is the likely cause when Kubernetes refuses the resource.
	IfRefused string
}

// disposable reports whether the resource may go while the environment lives.
func (r *Resource) disposable() bool {
	return r.Lifecycle == v1alpha1.LifecycleReplaceable || r.Lifecycle == v1alpha1.LifecycleRunOnce
}

// Health is how one resource is doing.
type Health struct {
	State v1alpha1.ResourceState
	// Exists is true once the cloud has the resource, even if it is failing.
	Exists bool
	// Message is the cloud's error, or what the resource is doing.
	Message string
}

// Observed holds an environment's existing resources, by key.
type Observed map[string]ObservedResource

// An ObservedResource is a composed resource as it exists.
type ObservedResource struct {
	object.Object
	// Details are the provider's connection details. They are secret.
	Details map[string]string
}

// Has reports whether the resource with that key exists.
func (o Observed) Has(key string) bool { return o[key].Object != nil }

// KeysFrom returns the keys that start with prefix, in order.
func (o Observed) KeysFrom(prefix string) (keys []string) {
	for key := range o {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// A Selector asks Crossplane for one required resource, by name.
type Selector struct {
	APIVersion, Kind, Namespace, Name string
}

// A Search asks Crossplane for all of a kind that have a label, in every namespace.
type Search struct {
	APIVersion, Kind, Label, Value string
}
