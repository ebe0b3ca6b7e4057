package azure

import (
	"cmp"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// Where the group remembers what a service that comes later must follow, besides
// the cache's network. The settings may describe another region by then.
const (
	annotationDBSubnet  = "platform.acme.io/database-subnet"
	annotationDBDNSZone = "platform.acme.io/database-dns-zone"
	annotationKey       = "platform.acme.io/encryption-key"
	annotationIdentity  = "platform.acme.io/encryption-identity"
)

// addGroup counts the group as data: deleting it deletes all that is in it.
func (b *builder) addGroup() {
	if own := (b.Has(postgres.Name) && !b.Database.Imported()) || (b.Has(redis.Name) && !b.Cache.Imported()); !own && !b.Observed.Has(keyGroup) {
		return
	}
	r := b.Resource(groupAPI, "ResourceGroup", keyGroup, suffixGroup, v1alpha1.LifecycleData, map[string]any{"location": b.location, "tags": b.Env.Tags()})
	b.Name(&r, b.group)
	b.Follow(&r, "location")
	b.Shelter(&r)
	if asked := &b.Env.Parameters; !asked.Has(v1alpha1.ServiceDatabase) || !asked.Has(v1alpha1.ServiceCache) || b.groupRemembers() {
		b.remember(r.Object)
	}
	b.Add(r)
}

func (b *builder) groupRemembers() bool {
	return b.Observed[keyGroup].Annotation(annotationDBSubnet) != ""
}

func (b *builder) remember(group object.Object) {
	server := b.Observed[keyServer].Child("spec.forProvider")
	subnet, zone := b.cacheNetwork()
	for annotation, value := range map[string]string{
		annotationDBSubnet:  cmp.Or(server.Text("delegatedSubnetId"), b.network.DBSubnetID),
		annotationDBDNSZone: cmp.Or(server.Text("privateDnsZoneId"), b.network.DBDNSZoneID),
		annotationSubnet:    subnet,
		annotationDNSZone:   zone,
		annotationKey:       b.key.KeyID,
		annotationIdentity:  b.key.IdentityID,
	} {
		if value != "" {
			group.SetAnnotation(annotation, value)
		}
	}
}

// place reads the environment's home back from its surviving resources.
func (b *builder) place() {
	group := b.Observed[keyGroup]
	b.group = group.Annotation(object.AnnotationExternalName)
	for _, key := range []string{keyGroup, keyServer, keyCache} {
		if _, imported := b.importedAs(key); imported != "" {
			continue
		}
		b.location = cmp.Or(b.location, b.Observed[key].Text("status.atProvider.location"), b.Observed[key].Text("spec.forProvider.location"))
		b.group = cmp.Or(b.group, b.Observed[key].Text("spec.forProvider.resourceGroupName"))
	}
	b.location = cmp.Or(b.location, b.Env.Settings.Azure.Location)
	b.group = cmp.Or(b.group, b.Env.CloudStem()+suffixGroup)
	b.stem = strings.TrimSuffix(b.group, suffixGroup)

	if network := b.Env.Settings.Azure.Network; network != nil {
		b.network = *network
	} else {
		b.Problems.Addf("input.azure.network", "is required on azure; set dbSubnetId, dbDnsZoneId, cacheSubnetId and cacheDnsZoneId")
	}
	if b.groupRemembers() {
		b.network.DBSubnetID, b.network.DBDNSZoneID = group.Annotation(annotationDBSubnet), group.Annotation(annotationDBDNSZone)
		b.network.CacheSubnetID, b.network.CacheDNSZoneID = group.Annotation(annotationSubnet), group.Annotation(annotationDNSZone)
	}
}

// inGroup wraps the parameters of a resource within the resource group.
func (b *builder) inGroup(apiVersion, kind, key, suffix string, lifecycle v1alpha1.Lifecycle, parameters map[string]any) compose.Resource {
	parameters["location"], parameters["resourceGroupName"], parameters["tags"] = b.location, b.group, b.Env.Tags()
	name := b.stem + suffix
	if group, imported := b.importedAs(key); imported != "" {
		parameters["resourceGroupName"], name = group, imported
	}
	r := b.Resource(apiVersion, kind, key, suffix, lifecycle, parameters)
	b.Name(&r, name)
	b.Follow(&r, "location")
	b.Keep(&r, "resourceGroupName")
	return r
}
