// Package aws builds an environment from RDS and ElastiCache, through
// provider-upjet-aws.
package aws

import (
	"cmp"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/component/snapshots"
	"github.com/acme/function-appenv/internal/component/sqljob"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// Keys are permanent: Crossplane deletes a resource whose key changes.
const (
	keyDatabase = "rds-database"
	keyCache    = "redis-cache"
)

const cachePort = 6379

var (
	databasePassword = managed.Credential{
		Toggle: "autoGeneratePassword", Reference: "passwordSecretRef", Word: "password", Details: []string{"password", "attribute.password"},
		Skipped: passwordSkipped, Accepts: settled,
	}
	cacheToken = managed.Credential{
		Toggle: "autoGenerateAuthToken", Reference: "authTokenSecretRef", Word: "token", Details: []string{"attribute.auth_token"},
		Hurries: true, // The provider sends it with ApplyImmediately, whatever the spec says.
	}
)

// passwordSkipped is true of a copy, which the provider gives its password only
// after a wait that it may give up, and of an instance that has to be adopted.
func passwordSkipped(db object.Object) bool {
	return isCopy(db.Child("spec.forProvider")) || orphaned(db)
}

// Cloud is AWS.
type Cloud struct{}

// Components lists the database, the cache and their networks. None depends on
// another: the provider's own references order their creation.
func (Cloud) Components(core *compose.Builder) []compose.Component {
	b := &builder{Builder: managed.NewBuilder(core, keyDatabase)}
	b.place()
	b.checkSettings()
	b.findNetwork()
	b.findKey()
	b.findTuning()
	b.findReplicas()
	components := []compose.Component{
		b.Database.Component(b.observeDatabase, b.addDatabase),
		b.Cache.Component(b.observeCache, b.addCache),
		{Name: "database-network", PartOf: postgres.Name, Build: func() { b.addNetwork(databaseSide) }},
		{Name: "cache-network", PartOf: redis.Name, Build: func() { b.addNetwork(cacheSide) }},
	}
	if b.Env.Parameters.ImportFrom != nil {
		components = append(components, b.importComponent())
	}
	return slices.Concat(components, sqljob.Components(core, b.Database, jobs), b.credentials(), b.optionalComponents(), []compose.Component{b.Policies()})
}

// optionalComponents lists those that most environments do without.
func (b *builder) optionalComponents() (components []compose.Component) {
	if b.replicas != nil {
		components = append(components, compose.Component{Name: "database-replicas", PartOf: postgres.Name, Build: b.addReplicas})
	}
	if b.tuning != nil {
		components = append(components, compose.Component{Name: "database-parameters", PartOf: postgres.Name, Build: b.addDBGroups})
	}
	if b.TakesSnapshots = true; snapshots.Wanted(b.Builder.Builder) {
		components = append(components, b.snapshots())
	}
	if b.Env.Parameters.RestoreFrom != nil {
		components = append(components, compose.Component{Name: "restore", PartOf: postgres.Name, Build: b.awaitSnapshot})
	}
	return components
}

type builder struct {
	managed.Builder

	// Where the environment lives. The settings decide only for a new one.
	region, stem string
	network      *network
	// key is the customer's KMS key, or "".
	key string

	tuning   *tuning
	replicas []replica
	origin   origin
	// primary is what is asked of the database, once that is built.
	primary object.Object
}

// caution says something of a change, both in its plan and while it is under way.
func (b *builder) caution(sentence string) {
	b.Cautions, b.Notes = append(b.Cautions, sentence), append(b.Notes, sentence)
}

// place reads the environment's home back from its oldest surviving resource.
func (b *builder) place() {
	for _, side := range sides {
		for _, key := range []string{side.key, side.subnetsKey, side.groupKey} {
			observed := b.Observed[key].Object
			b.region = cmp.Or(b.region, observed.Text("spec.forProvider.region"))
			if stem, found := strings.CutSuffix(observedCloudName(observed), side.suffix); found && b.Imported(side.service) == "" {
				b.stem = cmp.Or(b.stem, stem)
			}
		}
	}
	if b.region == "" {
		// Without a network, a parameter group is the first to be created.
		for _, key := range append(b.Observed.KeysFrom(dbGroupKeys), b.Observed.KeysFrom(cacheGroupKeys)...) {
			b.region = cmp.Or(b.region, b.Observed[key].Text("spec.forProvider.region"))
		}
	}
	b.region = cmp.Or(b.region, b.Env.Settings.AWS.Region)
	if b.stem == "" {
		b.stem = b.Env.CloudStem()
	}
}

func observedCloudName(observed object.Object) string {
	switch observed.Kind() {
	case "Instance":
		return observed.Text("spec.forProvider.identifier")
	case "SecurityGroup":
		return strings.TrimPrefix(observed.Text("spec.forProvider.name"), reservedEscape)
	}
	return observed.Annotation(object.AnnotationExternalName)
}

// cloudName returns the name in AWS of the resource with that key.
func (b *builder) cloudName(key, suffix string) string {
	return cmp.Or(observedCloudName(b.Observed[key].Object), b.stem+suffix)
}

// A kind is one of the provider's managed resources.
type kind struct {
	service, name string
	// clusterVersion is the storage version of the cluster-scoped twin.
	clusterVersion string
}

var (
	kindInstance         = kind{"rds", "Instance", "v1beta3"}
	kindReplicationGroup = kind{"elasticache", "ReplicationGroup", "v1beta2"}
	kindDatabaseSubnets  = kind{"rds", "SubnetGroup", "v1beta1"}
	kindDatabaseGroup    = kind{"rds", "ParameterGroup", "v1beta1"}
	kindCacheGroup       = kind{"elasticache", "ParameterGroup", "v1beta1"}
	kindSnapshot         = kind{"rds", "Snapshot", "v1beta1"}
	kindCacheSubnets     = kind{"elasticache", "SubnetGroup", "v1beta1"}
	kindSecurityGroup    = kind{"ec2", "SecurityGroup", "v1beta1"}
	kindIngressRule      = kind{"ec2", "SecurityGroupIngressRule", "v1beta1"}
)

func (b *builder) apiVersion(k kind) string {
	if b.Env.ClusterScoped {
		return k.service + ".aws.upbound.io/" + k.clusterVersion
	}
	return k.service + ".aws.m.upbound.io/v1beta1"
}

// resource wraps a managed resource's parameters.
func (b *builder) resource(k kind, key, suffix string, lifecycle v1alpha1.Lifecycle, parameters map[string]any) compose.Resource {
	parameters["region"] = b.region
	parameters["tags"] = b.Env.Tags()
	r := b.Resource(b.apiVersion(k), k.name, key, suffix, lifecycle, parameters)
	r.Fixed, r.Health = append(r.Fixed, "spec.forProvider.region"), health
	return r
}
