// Package gcp builds an environment from Cloud SQL and Memorystore, through
// provider-upjet-gcp.
package gcp

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/snapshots"
	"github.com/acme/function-appenv/internal/component/sqljob"
	"github.com/acme/function-appenv/internal/compose"
)

// Keys are permanent: Crossplane deletes a resource whose key changes.
const (
	keyInstance = "sql-instance"
	keyDatabase = "sql-database"
	keyUser     = "sql-user"
	keyPassword = "db-password"
	keyCache    = "redis-cache"
	// keyReplica is followed by a number.
	keyReplica = "sql-replica-"
)

const (
	sqlAPI   = "sql.gcp.m.upbound.io/v1beta1"
	redisAPI = "redis.gcp.m.upbound.io/v1beta1"
)

// Cloud is Google Cloud.
type Cloud struct{}

// Components lists the Cloud SQL instance, the cache, the database and user within
// the instance, and its replicas.
func (Cloud) Components(core *compose.Builder) []compose.Component {
	b := &builder{Builder: managed.NewBuilder(core, keyInstance), replicas: findReplicas(core.Observed)}
	if b.RequireNamespace() {
		b.place()
		b.chooseKey()
		b.checkLabels()
		b.readParameters()
	}
	components := []compose.Component{
		b.Database.Component(b.observeDatabase, b.addInstance),
		b.Cache.Component(b.observeCache, b.addCache),
		// The provider's own reference would resolve too early, and fail.
		{Name: "database-login", PartOf: postgres.Name, DependsOn: afterDatabase, Build: b.addDatabaseAndUser},
	}
	if b.Env.Parameters.ImportFrom != nil {
		components = append(components, b.importComponent())
	}
	if labels := b.Env.Parameters.SnapshotLabels(); len(labels) > 0 {
		b.Problems.Addf(snapshots.Path, "%v cannot be taken on gcp, whose provider has no resource for a backup; remove them, and restore to a time with restoreFrom.time", labels)
	}
	components = slices.Concat(components, sqljob.Components(core, b.Database, jobs), b.credentials())
	if b.Env.Parameters.DBReplicas > 0 || b.replicas != nil {
		components = append(components, compose.Component{Name: "database-replicas", PartOf: postgres.Name, DependsOn: afterDatabase, Build: b.addReplicas})
	}
	return append(components, b.Policies())
}

var afterDatabase = []string{postgres.Name}

type builder struct {
	managed.Builder

	// Where the environment lives. The settings decide only for a new one.
	region, network string
	// key is the customer's, for whatever is created now, or "".
	key string
	// The instance's cloud name, and whether it is a clone.
	instance string
	isClone  bool
	// flags are the wanted database flags, and replicas those that are observed.
	flags    map[string]string
	replicas []replica

	// upgradeTo is the version of an upgrade that may go ahead, until the instance
	// runs it. passesOn is true while its storage or flags change, which Cloud SQL
	// may itself pass on to the replicas.
	upgradeTo string
	passesOn  bool
}

// tell says what the database does not get, in its plan and while it is Ready.
func (b *builder) tell(sentence string) {
	if b.Caveats = append(b.Caveats, sentence); !b.Observed.Has(keyInstance) {
		b.Notes = append(b.Notes, sentence)
	}
}

func (b *builder) place() {
	settings := b.Env.Settings.GCP
	instance, cache := b.Observed[keyInstance].Child("spec.forProvider"), b.Observed[keyCache].Child("spec.forProvider")
	b.region = cmp.Or(instance.Text("region"), cache.Text("region"), settings.Region)
	b.network = b.RequireSetting("input.gcp.network", "a VPC network with private services access, such as projects/acme/global/networks/main",
		cmp.Or(instance.Text(pathNetwork), cache.Text("authorizedNetwork")), settings.Network)
}

func (b *builder) dbSize() v1beta1.GCPDBSize {
	return b.Env.Settings.GCP.DBSizes.Get(b.Env.Parameters.DBSize)
}

func (b *builder) gate() compose.Gate {
	wanted := []string{b.dbSize().Tier, b.Database.Version, strconv.FormatBool(b.Env.Tier.HighAvailability), cacheClass(b.cacheMemory())}
	return b.NewGate(append(wanted, b.restartingFlags()...)...)
}
