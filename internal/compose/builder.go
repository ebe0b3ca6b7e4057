package compose

import (
	"cmp"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// A Builder gathers what the components of one environment need.
type Builder struct {
	Env      *Environment
	Observed Observed

	Resources []Resource
	// Changes are requested and not yet running; see Compare.
	Changes []Change
	// Notes are sentences for a plan, on something that is about to be created.
	Notes []string
	// Caveats are sentences on what the environment does not get. They follow the
	// message of a Ready one.
	Caveats []string
	// Cautions are sentences on the changes. They follow the message of an
	// Updating environment.
	Cautions []string
	// Notices follow the message in every phase.
	Notices []string
	// Requirements ask for objects that are not composed; see Require.
	Requirements map[string]Selector
	// Unshared names the required Secrets that the team's members may not read.
	Unshared []string
	// Problems are parameters and settings that cannot be honoured.
	Problems schema.Problems
	// Connection holds the values of the connection Secret; see Publish.
	Connection map[string]string

	// Lender names the environment whose database the connection Secret is to lead to,
	// and Lent is where that is.
	Lender string
	Lent   Address
	// LentRestorable is true if that database can be restored to a moment.
	LentRestorable bool
	// TakesSnapshots is true if add-ons can have snapshots of the environment's own database.
	TakesSnapshots bool
	// Unmanaged, if set, says why the cloud is only observed. Nothing that would be
	// new to it is then created.
	Unmanaged string

	// parts follow Resources.
	parts    []part
	searches map[string]Search
	// without names the service that the environment lacks, if any.
	without string
	// service is that of the component being built.
	service string
	// compared lists all that Compare was given, pending or not.
	compared []v1alpha1.PendingChange
	events   []Event
	// published is what the connection Secret holds now.
	published map[string]string
	bill      bill
	refusal   error
	// unsupported is true if the cloud can build nothing for the environment.
	unsupported bool
}

// Has reports whether the environment has a service. One that waits to be dropped
// still counts.
func (b *Builder) Has(service string) bool { return service != b.without }

// Add composes resources.
func (b *Builder) Add(resources ...Resource) { b.Resources = append(b.Resources, resources...) }

// Built returns the resource with that key, or nil. It is good until the next Add.
func (b *Builder) Built(key string) *Resource {
	for i := range b.Resources {
		if b.Resources[i].Key == key {
			return &b.Resources[i]
		}
	}
	return nil
}

// DataOf returns the keys of the resources that hold the data of a service that is built.
func (b *Builder) DataOf(service string) (keys []string) {
	for i, p := range b.parts {
		if r := &b.Resources[i]; p.node.Name == service && r.Lifecycle == v1alpha1.LifecycleData && !r.Unclaimed {
			keys = append(keys, r.Key)
		}
	}
	return keys
}

// Refuse stops the environment, for a reason that no one field is to blame for.
func (b *Builder) Refuse(reason, format string, args ...any) {
	b.refusal = cmp.Or(b.refusal, Refuse(reason, format, args...))
}

// ObjectName returns the name in Kubernetes of the resource with that key.
func (b *Builder) ObjectName(key, suffix string) string {
	return cmp.Or(b.Observed[key].Name(), b.Env.ObjectName(suffix))
}

// RequireNamespace refuses a cluster-scoped environment, and reports whether
// the environment is namespaced.
func (b *Builder) RequireNamespace() bool {
	if b.unsupported = b.Env.ClusterScoped; b.unsupported {
		b.Problems.Addf("metadata.namespace", "%s supports only namespaced environments, and this one is cluster-scoped or a claim; use an ApplicationEnvironment with a namespace, or another cloud",
			b.Env.Settings.Provider)
	}
	return !b.unsupported
}

// RequireSetting returns the observed value of the setting at path, or else the
// setting. It refuses a missing setting even if the resources remember it:
// losing one is a mistake that the next new environment would meet.
func (b *Builder) RequireSetting(path, what, observed, setting string) string {
	if setting == "" {
		b.Problems.Addf(path, "is required on %s; set it to %s", b.Env.Settings.Provider, what)
	}
	return cmp.Or(observed, setting)
}

// Require asks Crossplane for an object in the environment's namespace, and
// returns it once it has been fetched and found.
func (b *Builder) Require(as, apiVersion, kind, name string) object.Object {
	b.Requirements[as] = Selector{APIVersion: apiVersion, Kind: kind, Namespace: b.Env.Namespace, Name: name}
	return b.Env.Required[as]
}

// SearchPrefix starts the names of searches among Crossplane's requirements.
const SearchPrefix = "search-"

// Search asks Crossplane for what s selects, and returns it once that is answered.
func (b *Builder) Search(as string, s Search) (found []object.Object, answered bool) {
	if b.searches == nil {
		b.searches = map[string]Search{}
	}
	b.searches[SearchPrefix+as] = s
	found, answered = b.Env.found[SearchPrefix+as]
	return found, answered
}
