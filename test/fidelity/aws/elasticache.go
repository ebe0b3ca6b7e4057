package aws

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

// A cache is a replication group with cluster mode off.
type cache struct {
	// fields and pending have the names of the API's parameters.
	fields, pending request
	nodes           int
	securityGroups  []string
	tokens          []string
}

func (c *cache) name() string { return c.fields["ReplicationGroupId"] }
func (c *cache) arn() string  { return arn("elasticache", "replicationgroup", c.name()) }

func (c *cache) family() string { return c.fields["Engine"] + compose.Major(c.fields["EngineVersion"]) }

func (s *standIn) serveElastiCache() {
	s.actions["elasticache:CreateReplicationGroup"] = s.createCache
	s.actions["elasticache:DescribeCacheClusters"] = s.describeClusters
	s.onCache("DescribeReplicationGroups", func(*cache, request) *apiError { return nil })
	s.onCache("ModifyReplicationGroup", func(c *cache, r request) *apiError {
		if refusal := s.checkFamily(cacheGroups, r["CacheParameterGroupName"], c.family()); refusal != nil {
			return refusal
		}
		return c.modify(r)
	})
	s.onCache("IncreaseReplicaCount", (*cache).resize)
	s.onCache("DecreaseReplicaCount", (*cache).resize)
	s.onCache("DeleteReplicationGroup", func(c *cache, _ request) *apiError {
		delete(s.caches, c.name())
		return nil
	})
}

// onCache serves an action on an existing group.
func (s *standIn) onCache(name string, act func(*cache, request) *apiError) {
	s.actions["elasticache:"+name] = func(r request) (element, *apiError) {
		c := s.caches[r["ReplicationGroupId"]]
		if c == nil {
			return nil, refuse("ReplicationGroupNotFoundFault", "ReplicationGroup %s not found.", r["ReplicationGroupId"])
		}
		refusal := act(c, r)
		if name == "DescribeReplicationGroups" {
			return element{"ReplicationGroups": c.describe()}, refusal
		}
		return c.describe(), refusal
	}
}

func (s *standIn) createCache(r request) (element, *apiError) {
	c := &cache{
		fields: r, pending: request{}, nodes: r.number("NumCacheClusters"),
		securityGroups: r.list("SecurityGroupIds.SecurityGroupId"), tokens: []string{r["AuthToken"]},
	}
	if s.caches[c.name()] != nil {
		return nil, refuse("ReplicationGroupAlreadyExists", "Replication group %s already exists.", c.name())
	}
	if refusal := cmp.Or(
		checkFailover(r, c.nodes), s.checkPlacement(cacheSubnets, r["CacheSubnetGroupName"], c.securityGroups),
		s.checkFamily(cacheGroups, r["CacheParameterGroupName"], c.family()),
	); refusal != nil {
		return nil, refusal
	}
	s.caches[c.name()], s.tags[c.arn()] = c, r.tags("Tags.Tag")
	return c.describe(), nil
}

func checkFailover(r request, nodes int) *apiError {
	if r.isTrue("AutomaticFailoverEnabled") && nodes < 2 {
		return refuse(invalidCombination, "Automatic failover needs at least one replica.")
	}
	return nil
}

func (c *cache) modify(r request) *apiError {
	if refusal := checkFailover(r, c.nodes); refusal != nil {
		return refusal
	}
	if token, given := r["AuthToken"]; given {
		switch strategy, newest := cmp.Or(r["AuthTokenUpdateStrategy"], "ROTATE"), c.tokens[len(c.tokens)-1]; {
		case strategy == "ROTATE" && token != "" && token != newest:
			c.tokens = []string{newest, token}
		case strategy == "SET" && token == newest:
			c.tokens = []string{token}
		default:
			return refuse(invalidValue, "ROTATE takes a new token, and SET the newest.")
		}
	}
	if groups := r.list("SecurityGroupIds.SecurityGroupId"); groups != nil {
		c.securityGroups = groups
	}
	maps.Copy(c.fields, r.only("ReplicationGroupDescription", "PreferredMaintenanceWindow"))
	maps.Copy(c.pending, r.only("CacheNodeType", "EngineVersion", "CacheParameterGroupName", "AutomaticFailoverEnabled", "MultiAZEnabled"))
	if r.isTrue("ApplyImmediately") {
		c.applyPending()
	}
	return nil
}

func (c *cache) applyPending() {
	maps.Copy(c.fields, c.pending)
	c.pending = request{}
}

func (c *cache) resize(r request) *apiError {
	nodes := r.number("NewReplicaCount") + 1
	refusal := checkFailover(c.fields, nodes)
	if refusal == nil {
		c.nodes = nodes
	}
	return refusal
}

func (c *cache) members() []string {
	members := make([]string, c.nodes)
	for i := range members {
		members[i] = fmt.Sprintf("%s-%03d", c.name(), i+1)
	}
	return members
}

func switchState(on string) string {
	return map[string]string{"true": "enabled", "false": "disabled"}[cmp.Or(on, "false")]
}

func (c *cache) describe() element {
	f, pending := c.fields, element{}
	if on := c.pending["AutomaticFailoverEnabled"]; on != "" {
		pending["AutomaticFailoverStatus"] = switchState(on)
	}
	endpoint := func(role string) element {
		return element{"Address": role + "." + c.name() + ".cache.stand-in.invalid", "Port": f["Port"]}
	}
	return element{"ReplicationGroup": element{
		"ARN": c.arn(), "Status": "available", "Description": f["ReplicationGroupDescription"], "PendingModifiedValues": pending,
		"AutomaticFailover": switchState(f["AutomaticFailoverEnabled"]), "MultiAZ": switchState(f["MultiAZEnabled"]),
		"ClusterEnabled": false, "ClusterMode": "disabled", "NetworkType": "ipv4", "IpDiscovery": "ipv4", "SnapshotWindow": "00:00-01:00",
		"MemberClusters": listOf("ClusterId", c.members(), func(id string) any { return id }),
		"NodeGroups": element{"NodeGroup": element{
			"NodeGroupId": "0001", "PrimaryEndpoint": endpoint("master"), "ReaderEndpoint": endpoint("replica"),
			"NodeGroupMembers": listOf("NodeGroupMember", c.members(), func(id string) any {
				return element{"CacheClusterId": id, "PreferredAvailabilityZone": region + "a"}
			}),
		}},
	}.with(f.only("ReplicationGroupId", "CacheNodeType", "Engine", "KmsKeyId"))}
}

// describeClusters lists one node, or those of every group.
func (s *standIn) describeClusters(r request) (element, *apiError) {
	var found []any
	for _, c := range s.caches {
		for _, id := range c.members() {
			if cmp.Or(r["CacheClusterId"], id) == id {
				found = append(found, c.describeMember(id))
			}
		}
	}
	return element{"CacheClusters": element{"CacheCluster": found}}, nil
}

func (c *cache) describeMember(id string) element {
	return element{
		"CacheClusterId": id, "CacheClusterStatus": "available", "EngineVersion": c.truth().Version, "AutoMinorVersionUpgrade": true,
		"AuthTokenEnabled": c.tokens[0] != "", "TransitEncryptionMode": "required",
		"PendingModifiedValues": element{}.with(c.pending.only("CacheNodeType", "EngineVersion")),
		"CacheParameterGroup":   element{"CacheParameterGroupName": cmp.Or(c.fields["CacheParameterGroupName"], "default."+c.family())},
		"SecurityGroups":        listOf("member", c.securityGroups, func(id string) any { return element{"SecurityGroupId": id} }),
	}.with(c.fields.only(
		"ReplicationGroupId", "CacheNodeType", "Engine", "CacheSubnetGroupName", "PreferredMaintenanceWindow", "AtRestEncryptionEnabled", "TransitEncryptionEnabled",
	))
}

func (c *cache) truth() testplane.Truth {
	return testplane.Truth{Name: c.name(), Passwords: slices.Clone(c.tokens), Shape: testplane.Shape{
		Class: c.fields["CacheNodeType"], Version: c.fields["EngineVersion"] + ".0", Nodes: c.nodes, Redundant: c.fields.isTrue("AutomaticFailoverEnabled"),
	}}
}
