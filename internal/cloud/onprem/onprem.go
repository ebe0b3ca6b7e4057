// Package onprem builds an environment in the cluster itself, from a
// CloudNativePG Cluster and a Valkey StatefulSet.
package onprem

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/component/snapshots"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// Keys are permanent: Crossplane deletes a resource whose key changes.
const (
	keyCluster       = "postgres-cluster"
	keyBackup        = "postgres-backup"
	keyExtensions    = "postgres-extensions"
	keyCache         = "redis-cache"
	keyCachePassword = "cache-password"
	keyCachePrimary  = "cache-service"
	keyCacheNodes    = "cache-nodes"
	keyCacheBudget   = "cache-disruption-budget"
	keyCachePolicy   = "cache-network-policy"
)

// Cloud is the cluster that Crossplane runs in.
type Cloud struct{}

// Components lists the PostgreSQL cluster and the cache.
func (Cloud) Components(core *compose.Builder) []compose.Component {
	b := &builder{Builder: core, Database: postgres.New(core, keyCluster), Cache: redis.New(core)}
	if b.RequireNamespace() {
		b.checkLabels()
	}
	if b.Env.Parameters.ImportFrom != nil && !b.Env.ClusterScoped {
		b.findImported()
	}
	components := []compose.Component{b.Database.Component(b.observeDatabase, b.addOrCloseCluster), b.Cache.Component(b.observeCache, b.addCache)}
	method := b.Env.Settings.OnPrem.Backup.Method
	b.TakesSnapshots = (method == methodPlugin || method == methodVolumes) && !b.Database.Imported()
	if components = append(components, b.credentials()...); snapshots.Wanted(core) {
		components = append(components, b.snapshots())
	}
	return components
}

type builder struct {
	*compose.Builder
	Database *postgres.Database
	Cache    *redis.Cache
	// cacheIsCurrent is true once the cache's pods all run this release's scripts.
	cacheIsCurrent bool
}

func (b *builder) dbSize() v1beta1.OnPremDBSize {
	return b.Env.Settings.OnPrem.DBSizes.Get(b.Env.Parameters.DBSize)
}

func (b *builder) cacheSize() v1beta1.OnPremResources {
	return b.Env.Settings.OnPrem.CacheSizes.Get(b.Env.Parameters.CacheSize)
}

// gate joins the optional values to another, so that without them an approval's
// code is what it has always been.
func (b *builder) gate() compose.Gate {
	return b.NewGate(class(b.dbSize().OnPremResources), b.Database.Version, class(b.cacheSize()), startScript, readyScript,
		userOf(b.Env.Settings.OnPrem.ClusterAssignsUser)+b.Cache.Policy()+startParameters(b.Database.Parameters))
}

// nameOf returns a resource's name. Pods and Services are named after these,
// and so they follow the rules for cloud names; no account is shared, so there
// is no prefix.
func nameOf(namespace, environment, suffix string) string {
	return compose.CloudStem("", namespace, environment) + suffix
}

func (b *builder) name(key, suffix string) string {
	return cmp.Or(b.Observed[key].Name(), nameOf(b.Env.Namespace, b.Env.Name, suffix))
}

func serviceHost(name, namespace string) string { return name + "." + namespace + ".svc" }

func (b *builder) resource(apiVersion, kind, key, name string, lifecycle v1alpha1.Lifecycle, spec map[string]any) compose.Resource {
	// The settings' tags are labels here.
	metadata := map[string]any{"name": name, "labels": b.Env.Tags()}
	return compose.Resource{Key: key, Lifecycle: lifecycle, Object: object.Object{"apiVersion": apiVersion, "kind": kind, "metadata": metadata, "spec": spec}}
}

func (b *builder) checkLabels() {
	for path, tags := range b.Env.TagSources() {
		for _, key := range slices.Sorted(maps.Keys(tags)) {
			if len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(tags[key])) > 0 {
				b.Problems.Addf(path+"."+key, "%q: %q is not a Kubernetes label; use up to 63 letters, digits and inner - _ . for each", key, tags[key])
			}
		}
	}
}

// dataLabels go on volumes and on the operator's Secrets.
func (b *builder) dataLabels() map[string]any {
	return map[string]any{v1alpha1.LabelDataOf: b.Env.Name}
}

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// class names a size in status, and is a valid label value.
func class(size v1beta1.OnPremResources) string {
	if size.MemoryMiB == 0 {
		return ""
	}
	return fmt.Sprintf("%dMi-%dm", size.MemoryMiB, size.MilliCPU)
}

// pass lets a size through the gate, or returns the one that was last sent.
func (b *builder) pass(running string, asked, wanted v1beta1.OnPremResources) v1beta1.OnPremResources {
	if b.gate().Pass(compose.Class, running, class(asked), class(wanted)) == class(wanted) {
		return wanted
	}
	return asked
}

// requirements uses canonical quantities, as the API server would store them.
func requirements(size v1beta1.OnPremResources) map[string]any {
	memory := resource.NewQuantity(int64(size.MemoryMiB)*mebibyte, resource.BinarySI).String()
	cpu := resource.NewMilliQuantity(int64(size.MilliCPU), resource.DecimalSI).String()
	return map[string]any{"requests": map[string]any{"memory": memory, "cpu": cpu}, "limits": map[string]any{"memory": memory}}
}

// sizeOf is the reverse of requirements.
func sizeOf(requirements object.Object) v1beta1.OnPremResources {
	return v1beta1.OnPremResources{
		MemoryMiB: int(quantity(requirements.Text("requests.memory")).Value() / mebibyte),
		MilliCPU:  int(quantity(requirements.Text("requests.cpu")).MilliValue()),
	}
}

// quantity reads an absent value as zero.
func quantity(text string) *resource.Quantity {
	q, _ := resource.ParseQuantity(text)
	return &q
}

func gibibytes(text string) int { return int(quantity(text).Value() / gibibyte) }

func storageSize(gib int) string { return strconv.Itoa(gib) + "Gi" }
