// Package azure is a simulation of the namespaced resource group, PostgreSQL
// flexible server, Managed Redis and private endpoint kinds of
// provider-upjet-azure, and of what Azure accepts from them. Every subnet,
// private DNS zone and key exists. Arguments that the function never varies are left to
// the real provider to check, in test/fidelity.
package azure

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// The types of cloud resource, for sim.World.
const (
	TypeResourceGroup               = "azure.ResourceGroup"
	TypeFlexibleServer              = "dbforpostgresql.FlexibleServer"
	TypeFlexibleServerDatabase      = "dbforpostgresql.FlexibleServerDatabase"
	TypeFlexibleServerConfiguration = "dbforpostgresql.FlexibleServerConfiguration"
	TypeFlexibleServerBackup        = "dbforpostgresql.FlexibleServerBackup"
	TypeManagedRedis                = "cache.ManagedRedis"
	TypePrivateEndpoint             = "network.PrivateEndpoint"
)

const (
	family        = "azure"
	networkPrefix = `^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft\.Network/`
)

var (
	subnetID  = regexp.MustCompile(networkPrefix + `virtualNetworks/[^/]+/subnets/[^/]+$`)
	dnsZoneID = regexp.MustCompile(networkPrefix + `privateDnsZones/[^/]+$`)
)

// Install registers the Azure kinds with a simulator.
func Install(s *sim.Simulator) {
	s.Register(resourceGroup{}, server{inGroup{"Microsoft.DBforPostgreSQL/flexibleServers"}}, database{}, configuration{}, backup{},
		managedRedis{inGroup{"Microsoft.Cache/redisEnterprise"}}, privateEndpoint{inGroup{"Microsoft.Network/privateEndpoints"}})
}

// inGroup is what the kinds that live in a resource group share.
type inGroup struct{ resourceType string }

func (inGroup) schema(s sim.Schema) sim.Schema {
	s.Family = family
	s.Fields = append(s.Fields, sim.Field{Name: "resourceGroupName", Immutable: true}, sim.Field{Name: "location", Immutable: true}, sim.Field{Name: "tags"})
	s.References = append(s.References, sim.Reference{Field: "resourceGroupName", Stem: "resourceGroupName", To: TypeResourceGroup})
	return s
}

// ID implements sim.Locator.
func (k inGroup) ID(c *sim.Call) string {
	return groupID(c, sim.Str(c.Spec, "resourceGroupName")) + "/providers/" + k.resourceType + "/" + c.ExternalName
}

// add puts a new resource in its group, if the group can take it.
func (k inGroup) add(c *sim.Call, f sim.Object) error {
	name := sim.Str(f, "resourceGroupName")
	if err := cmp.Or(sim.Require(name != "", "resource_group_name is required"), checkPlaceAndTags(f)); err != nil {
		return err
	}
	group := c.Find(TypeResourceGroup, c.Location, groupID(c, name))
	if group == nil || group.Busy == "creating" || group.Busy == "deleting" {
		return sim.Transient(fmt.Errorf("ResourceGroupNotFound: resource group %q could not be found", name))
	}
	c.Nest(group, c.Add(k.ID(c), c.ExternalName, f))
	return nil
}

func groupID(c *sim.Call, name string) string {
	return "/subscriptions/00000000-0000-4000-8000-" + c.Location.Account + "/resourceGroups/" + name
}

func location(f sim.Object) string { return sim.Str(f, "location") }

func checkPlaceAndTags(f sim.Object) error {
	if location(f) == "" {
		return errors.New("location is required")
	}
	tags := sim.Map(f, "tags")
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		value, isText := tags[key].(string)
		if !isText || key == "" || strings.ContainsAny(key, `<>%&\?/`) || utf8.RuneCountInString(key) > 512 || utf8.RuneCountInString(value) > 256 {
			return fmt.Errorf(`InvalidTag: the tag %q is too long, or its name has one of <>%%&\?/`, key)
		}
	}
	return sim.Require(len(tags) <= 50, "a resource can have at most 50 tags")
}

// checkNameIsFree looks in every subscription, as the name becomes a host name.
func checkNameIsFree(c *sim.Call, typ string) error {
	taken := slices.ContainsFunc(c.All(typ), func(r *sim.Resource) bool { return strings.EqualFold(r.Name, c.ExternalName) })
	return sim.Require(!taken, "NameAlreadyExists: the name is already in use")
}

func checkOneOf(f sim.Object, field string, allowed ...string) error {
	v := sim.Str(f, field)
	return sim.Require(slices.Contains(allowed, v), "invalid %s %q: it must be one of %q", field, v, allowed)
}

func checkRange(f sim.Object, field string, low, high int64) error {
	n := sim.Int(f, field)
	return sim.Require(low <= n && n <= high, "invalid %s %d: it must be between %d and %d", field, n, low, high)
}

func refuse(doing, name string, err error) (sim.Operation, error) {
	return sim.Operation{}, fmt.Errorf("%s %q: %w", doing, name, err)
}
