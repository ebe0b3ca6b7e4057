package aws

import (
	"cmp"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// A side is the network of one service.
type side struct {
	service, suffix string
	port            int
	// key is the service's own resource; ruleKeys starts each rule's key.
	key, subnetsKey, groupKey, ruleKeys string
	subnetsKind                         kind
	// The service's parameters that refer to its subnet and security group, and
	// the one that the latter resolves into.
	subnetsRef, groupRefs, groupIDs string
}

var (
	databaseSide = side{
		service: postgres.Name, suffix: postgres.Suffix, port: postgres.Port,
		key: keyDatabase, subnetsKey: "db-subnets", groupKey: "db-security-group", ruleKeys: "db-ingress-",
		subnetsKind: kindDatabaseSubnets, subnetsRef: "dbSubnetGroupNameRef", groupRefs: "vpcSecurityGroupIdRefs", groupIDs: "vpcSecurityGroupIds",
	}
	cacheSide = side{
		service: redis.Name, suffix: redis.Suffix, port: cachePort,
		key: keyCache, subnetsKey: "cache-subnets", groupKey: "cache-security-group", ruleKeys: "cache-ingress-",
		subnetsKind: kindCacheSubnets, subnetsRef: "subnetGroupNameRef", groupRefs: "securityGroupIdRefs", groupIDs: "securityGroupIds",
	}
	sides = []side{databaseSide, cacheSide}
)

// A network is the VPC that an environment lives in.
type network struct {
	vpcID string
	// current is false once the settings describe another VPC, whose subnets
	// and sources mean nothing in this one.
	current bool
}

// findNetwork decides between the observed network, the settings' and none.
func (b *builder) findNetwork() {
	var exists, networked bool
	var vpcID string
	for _, s := range b.ownSides() {
		exists = exists || b.Observed.Has(s.key)
		networked = networked || b.Observed.Has(s.subnetsKey) || b.Observed.Has(s.groupKey) ||
			b.Observed[s.key].Get("spec.forProvider."+s.subnetsRef) != nil
		vpcID = cmp.Or(vpcID, b.Observed[s.groupKey].Text("spec.forProvider.vpcId"), b.Observed[s.subnetsKey].Text("status.atProvider.vpcId"))
	}

	switch settings := b.Env.Settings.AWS.Network; {
	case networked && settings == nil:
		b.Problems.Addf("input.aws.network", "is missing, but this environment lives in %s; put the network block back", cmp.Or(vpcID, "a VPC"))
	case settings != nil && (networked || !exists):
		b.network = &network{vpcID: cmp.Or(vpcID, settings.VPCID)}
		b.network.current = b.network.vpcID == settings.VPCID
	}
}

// linkNetwork uses the provider's own references, so that every resource can
// be applied at once and the provider orders their creation.
func (b *builder) linkNetwork(parameters object.Object, s side) {
	if b.network != nil {
		parameters[s.subnetsRef] = map[string]any{"name": b.ObjectName(s.subnetsKey, s.suffix)}
		b.linkSecurityGroup(parameters, s, s.key)
	}
}

// linkSecurityGroup puts the resource with that key into a side's group.
func (b *builder) linkSecurityGroup(parameters object.Object, s side, key string) {
	parameters[s.groupRefs] = []any{map[string]any{"name": b.ObjectName(s.groupKey, s.suffix)}}
	b.followGroup(parameters, s, key)
}

// inNetwork refines the health of a side's service, which refers to its network.
func (b *builder) inNetwork(s side, health compose.Health) compose.Health {
	var referents []object.Object
	if b.network != nil && b.Imported(s.service) == "" {
		referents = []object.Object{b.Observed[s.subnetsKey].Object, b.Observed[s.groupKey].Object}
	}
	return managed.Referring(b.Observed[s.key].Object, health, referents...)
}

func (b *builder) addNetwork(s side) {
	if b.network == nil || b.Imported(s.service) != "" {
		return
	}
	first := len(b.Resources)
	b.addSubnetGroup(s)
	b.addSecurityGroup(s)
	b.addRules(s)
	for i := first; i < len(b.Resources); i++ {
		b.Resources[i].Supporting = true
	}
}

func (b *builder) addSubnetGroup(s side) {
	name := b.cloudName(s.subnetsKey, s.suffix)
	subnets := b.subnets(s)
	r := b.resource(s.subnetsKind, s.subnetsKey, s.suffix, v1alpha1.LifecyclePermanent, map[string]any{
		"description": "Subnets of " + name,
		"subnetIds":   object.ListOf(subnets...),
	})
	r.Object.SetAnnotation(object.AnnotationExternalName, name)
	if len(subnets) == 0 {
		r.Wait = "the settings no longer describe the subnets of " + b.network.vpcID
	}
	b.Shelter(&r)
	b.Add(r)
}

// subnets lets the settings add a subnet to an existing group, but not take
// one away: AWS refuses that while the subnet is in use.
func (b *builder) subnets(s side) []string {
	observed := b.Observed[s.subnetsKey].Object
	subnets := observed.Texts("status.atProvider.subnetIds")
	// Until the group exists, a mistyped subnet can still be corrected.
	if len(subnets) == 0 && (!b.network.current || b.Env.HasServed(s.service)) {
		subnets = observed.Texts("spec.forProvider.subnetIds")
	}
	if b.network.current {
		subnets = append(subnets, b.Env.Settings.AWS.Network.SubnetIDs...)
	}
	for _, sibling := range sides {
		if len(subnets) == 0 {
			subnets = b.Observed[sibling.subnetsKey].Texts("spec.forProvider.subnetIds")
		}
	}
	slices.Sort(subnets)
	return slices.Compact(subnets)
}

func (b *builder) addSecurityGroup(s side) {
	name := b.cloudName(s.groupKey, s.suffix)
	r := b.resource(kindSecurityGroup, s.groupKey, s.suffix, v1alpha1.LifecyclePermanent, map[string]any{
		"name":        groupName(name),
		"description": "Access to " + name,
		"vpcId":       b.network.vpcID,
	})
	b.Keep(&r, "name", "description", "vpcId")
	b.Shelter(&r)
	b.Add(r)
}

// reservedEscape goes before a security group's name that would look like an
// id. No stem holds an underscore, so it can be taken off again.
const reservedEscape = "appenv_"

func groupName(name string) string {
	if strings.HasPrefix(name, "sg-") {
		return reservedEscape + name
	}
	return name
}
