// Package azure builds an environment from a PostgreSQL flexible server and
// Managed Redis, through provider-upjet-azure.
package azure

import (
	"slices"

	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/credentials"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/component/snapshots"
	"github.com/acme/function-appenv/internal/component/sqljob"
	"github.com/acme/function-appenv/internal/compose"
)

// Keys are permanent: Crossplane deletes a resource whose key changes.
const (
	keyGroup    = "resource-group"
	keyServer   = "postgres-server"
	keyDatabase = "postgres-database"
	keyPassword = "db-password"
	keyCache    = "redis-cache"
	keyEndpoint = "cache-endpoint"

	keyExtensions = "postgres-extensions"
	// These start the keys of a replica, and of a parameter of the primary.
	keyReplica   = "postgres-replica-"
	keyParameter = "postgres-parameter-"
)

const (
	groupAPI    = "azure.m.upbound.io/v1beta1"
	postgresAPI = "dbforpostgresql.azure.m.upbound.io/v1beta1"
	cacheAPI    = "cache.azure.m.upbound.io/v1beta1"
	networkAPI  = "network.azure.m.upbound.io/v1beta1"
	suffixGroup = "-rg"
)

// Cloud is Microsoft Azure.
type Cloud struct{}

// Components lists the server and the cache, and the resource group around them.
func (Cloud) Components(core *compose.Builder) []compose.Component {
	b := &builder{Builder: managed.NewBuilder(core, keyServer)}
	if b.RequireNamespace() {
		b.place()
		b.chooseKey()
		b.checkTags()
	}
	// The group comes and goes with the environment, and only the cache can be dropped.
	groupOwner := postgres.Name
	if !b.Has(postgres.Name) {
		groupOwner = redis.Name
	}
	components := []compose.Component{
		b.Database.Component(b.observeDatabase, b.addServer),
		b.Cache.Component(b.observeCache, b.addCache),
		{Name: keyDatabase, PartOf: postgres.Name, Build: b.addDatabase},
		{Name: keyEndpoint, PartOf: redis.Name, DependsOn: []string{redis.Name}, Build: b.addEndpoint},
		{Name: keyGroup, PartOf: groupOwner, Build: b.addGroup},
	}
	cloud := jobs
	if b.Env.Parameters.ImportFrom != nil {
		components = append(components, b.importComponent())
	}
	if b.Database.Imported() {
		cloud.ExtensionsAfter = "" // Its own list says which extensions it allows.
	}
	components = slices.Concat(components, sqljob.Components(core, b.Database, cloud), b.credentials())
	if b.configured() && !b.Database.Imported() {
		components = append(components, compose.Component{Name: componentConfiguration, PartOf: postgres.Name, Build: b.addConfiguration})
	}
	if b.findReplicas(); b.replicas != nil {
		components = append(components, compose.Component{Name: "database-replicas", PartOf: postgres.Name, Build: b.addReplicas})
	}
	if snapshots.Wanted(core) {
		components = append(components, b.snapshots())
	}
	return append(components, b.Policies())
}

// credentials leaves the cache out: the provider cannot have Azure renew a key.
func (b *builder) credentials() []compose.Component {
	if !credentials.Wanted(b.Builder.Builder, managed.Rotated(b.Observed[keyServer].Object)) {
		return nil
	}
	return credentials.Components(b.Builder.Builder, b.Database, b.Cache, credentials.Cloud{Database: credentials.Database{Owner: b.Holder(keyServer, givenPassword)}})
}

type builder struct {
	managed.Builder

	// Where the environment lives. The settings decide only for a new one.
	location, group, stem string
	network               v1beta1.AzureNetwork
	key                   v1beta1.AzureEncryptionKey

	replicas []replica
	primary  primary
}

func (b *builder) dbSize() v1beta1.AzureDBSize {
	return b.Env.Settings.Azure.DBSizes.Get(b.Env.Parameters.DBSize)
}

func (b *builder) cacheSize() v1beta1.AzureCacheSize {
	return b.Env.Settings.Azure.CacheSizes.Get(b.Env.Parameters.CacheSize)
}

func (b *builder) gate() compose.Gate {
	var standby string
	if b.Env.Tier.HighAvailability {
		standby = b.Env.Settings.Azure.HighAvailabilityMode
	}
	return b.NewGate(append([]string{b.dbSize().SKU, b.Database.Version, standby, b.cacheSize().SKU}, b.staticParameters()...)...)
}
