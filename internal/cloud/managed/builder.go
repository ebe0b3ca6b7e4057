package managed

import (
	"cmp"
	"maps"
	"slices"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// A Builder builds an environment from managed resources.
type Builder struct {
	*compose.Builder
	Database *postgres.Database
	Cache    *redis.Cache

	// The settings decide these only for a new environment.
	account         map[string]any
	secretNamespace string
	// dictated are the keys whose policies are the function's alone to set.
	dictated []string
}

// NewBuilder reads the environment's account back from what is observed.
// databaseKey is the resource that holds the database's data.
func NewBuilder(core *compose.Builder, databaseKey string) Builder {
	env, b := core.Env, Builder{Builder: core, Database: postgres.New(core, databaseKey), Cache: redis.New(core)}
	var account object.Object
	for _, key := range slices.Sorted(maps.Keys(b.Observed)) {
		if account != nil && !env.ClusterScoped {
			break
		}
		// Add-ons and other pipeline steps' resources may live in other accounts.
		if observed := b.Observed[key]; observed.Annotation(v1alpha1.AnnotationEnvironment) != "" && !compose.IsAddonKey(key) {
			b.secretNamespace = cmp.Or(b.secretNamespace, observed.Text("spec.writeConnectionSecretToRef.namespace"))
			if account == nil {
				account = observed.Child("spec.providerConfigRef")
			}
		}
	}
	b.secretNamespace = cmp.Or(b.secretNamespace, env.Settings.SecretNamespace)
	b.account = b.accountOr(account, object.Object{"name": env.Settings.ProviderConfigRef.Name, "kind": env.Settings.ProviderConfigRef.Kind})
	return b
}

func (b *Builder) accountOr(observed, fallback object.Object) map[string]any {
	account := map[string]any{"name": cmp.Or(observed.Text("name"), fallback.Text("name"))}
	if !b.Env.ClusterScoped {
		account["kind"] = cmp.Or(observed.Text("kind"), fallback.Text("kind"))
	}
	return account
}

// Resource wraps a managed resource's parameters.
func (b *Builder) Resource(apiVersion, kind, key, suffix string, lifecycle v1alpha1.Lifecycle, parameters map[string]any) compose.Resource {
	return compose.Resource{
		Key:       key,
		Lifecycle: lifecycle,
		Health:    Health,
		Fixed:     []string{"spec.providerConfigRef.name"},
		Object: object.Object{
			"apiVersion": apiVersion,
			"kind":       kind,
			"metadata":   map[string]any{"name": b.ObjectName(key, suffix)},
			"spec": map[string]any{
				"forProvider":       parameters,
				"providerConfigRef": b.accountOr(b.Observed[key].Child("spec.providerConfigRef"), b.account),
			},
		},
	}
}

// Keep fixes parameters at their observed value, where they have one.
func (b *Builder) Keep(r *compose.Resource, parameters ...string) {
	for _, parameter := range parameters {
		path := "spec.forProvider." + parameter
		if value := b.Observed[r.Key].Get(path); value != nil {
			r.Object.Set(path, value)
		}
		r.Fixed = append(r.Fixed, path)
	}
}

// Follow is Keep for parameters that the cloud may report otherwise, because it
// was changed there or is older than its resource. Asking for the spec's value
// would be asking for a replacement, which blocks every update.
func (b *Builder) Follow(r *compose.Resource, parameters ...string) {
	b.Keep(r, parameters...)
	for _, parameter := range parameters {
		if value := b.Observed[r.Key].Get("status.atProvider." + parameter); value != nil {
			r.Object.Set("spec.forProvider."+parameter, value)
		}
	}
}

// Name gives r a cloud name, unless it has one, and returns the one it has.
func (b *Builder) Name(r *compose.Resource, name string) string {
	name = cmp.Or(b.Observed[r.Key].Annotation(object.AnnotationExternalName), name)
	r.Object.SetAnnotation(object.AnnotationExternalName, name)
	return name
}

// CheckSameHome refuses a clone of source into another account or region.
// parameter is the one that holds the region.
func (b *Builder) CheckSameHome(source object.Object, parameter, region string) {
	home, account := source.Text("spec.forProvider."+parameter), source.Text("spec.providerConfigRef.name")
	if source != nil && (home != region || account != b.account["name"]) {
		b.Problems.Addf(postgres.PathRestoreFrom+".environment",
			"%q runs in %s with provider config %q, and cannot be cloned into %s with %q; restore it %s",
			b.Env.Parameters.RestoreFrom.Environment, home, account, region, b.account["name"], HomeOf(source))
	}
}

// HomeOf says how to create an environment where source lives.
func HomeOf(source object.Object) string {
	if target := source.Label(v1alpha1.LabelTarget); target != "" {
		return "with target " + target
	}
	return "with the settings that it was created with"
}

// PathCacheNodes is the parameter that problems with a node count concern.
const PathCacheNodes = "spec.parameters.cacheNodes"

// CacheExists reports whether the cache with that key has a shape in the cloud
// already. One whose creation failed can still be given another.
func (b *Builder) CacheExists(key string) bool {
	return b.Observed.Has(key) && (Committed(b.Observed[key].Object) || b.Cache.Running.Nodes > 0)
}

// CacheState is Serving for the cache with that key. Nothing is refused when one
// vanishes, as it is for a database, but its users must hear of it.
func (b *Builder) CacheState(key, host string) compose.State {
	state, cache := Serving(b.Observed, key, host), b.Observed[key].Object
	if b.Env.Previous.Cache.Host != "" && (cache == nil || cache.Terminating() || Creating(cache)) {
		state.Aftermath = "The cache is created again, empty and perhaps with a new password; restart its applications once it is ready."
	}
	return state
}

// RefuseReplicationChange is for a cache that cannot move between one node and
// several. replicated is what was last asked for, which counts until the cloud
// reports. counts are those that a replicated cache may have.
func (b *Builder) RefuseReplicationChange(replicated bool, why, counts string) {
	if running := b.Cache.Running.Nodes; running > 0 {
		replicated = running > 1
	}
	if !replicated {
		counts = "1"
	}
	if nodes := b.Env.Parameters.CacheNodes; replicated != (nodes > 1) {
		b.Problems.Addf(PathCacheNodes, "%d needs a new cache, because %s; use %s, or create a new environment with restoreFrom", nodes, why, counts)
	}
}

// KeepsOrigin reports whether the database with that key is fixed as a copy or
// not. It is once it is observed, unless restoring it keeps failing and
// restoreFrom has been removed: it then starts empty.
func (b *Builder) KeepsOrigin(key string) bool {
	return b.Observed.Has(key) && (b.Env.Parameters.RestoreFrom != nil || !CreationFailing(b.Observed[key].Object))
}
