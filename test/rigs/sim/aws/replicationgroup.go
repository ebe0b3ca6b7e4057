package aws

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/acme/function-appenv/test/rigs/sim"
)

const (
	failover = "automaticFailoverEnabled"
	multiAZ  = "multiAzEnabled"
)

// replicationGroup is an ElastiCache group with cluster mode off.
type replicationGroup struct{ options Options }

func (replicationGroup) Schema() sim.Schema {
	return schema(sim.Schema{
		Service: "elasticache", Kind: "ReplicationGroup", Plural: "replicationgroups", ClusterVersion: "v1beta2",
		PasswordField: "authTokenSecretRef", GenerateField: "autoGenerateAuthToken",
		Fields: slices.Concat(
			fields(sim.Field{Immutable: true, Computed: true}, "atRestEncryptionEnabled", "subnetGroupName", "port", "networkType", "nodeGroupConfiguration"),
			fields(sim.Field{Immutable: true}, "kmsKeyId", "snapshotName"),
			fields(sim.Field{Computed: true}, "engine", "engineVersion", "nodeType", "parameterGroupName", "securityGroupIds", "replicasPerNodeGroup",
				"applyImmediately", "autoMinorVersionUpgrade", "maintenanceWindow", "snapshotWindow", "transitEncryptionEnabled", "transitEncryptionMode", "ipDiscovery"),
			fields(sim.Field{Computed: true, NoLateInit: true}, "numCacheClusters", "description"),
			fields(sim.Field{Default: false}, failover, multiAZ),
			fields(sim.Field{}, "snapshotRetentionLimit", "finalSnapshotIdentifier", "authTokenUpdateStrategy"),
		),
		References: []sim.Reference{
			{Field: "securityGroupIds", Stem: "securityGroupId", To: TypeSecurityGroup, Many: true},
			{Field: "subnetGroupName", Stem: "subnetGroupName", To: TypeCacheSubnetGroup},
		},
	})
}

func (replicationGroup) Plan(c *sim.Call) error {
	if sim.Bool(c.Spec, multiAZ) && !sim.Bool(c.Spec, failover) {
		return errors.New("automatic_failover_enabled must be true if multi_az_enabled is true")
	}
	if sim.Bool(c.Spec, failover) && sim.Int(c.Spec, "numCacheClusters") == 1 {
		return errors.New(`"num_cache_clusters": must be at least 2 if automatic_failover_enabled is true`)
	}
	// The strategy is only in a provider's state, and a new resource's has none.
	if c.Spec["authTokenUpdateStrategy"] == nil {
		delete(c.Changes, "authTokenUpdateStrategy")
	}
	if len(c.Changes) == 0 {
		return nil
	}
	have := c.Resource.Fields
	if v, ok := parseVersion(sim.Str(c.Changes, "engineVersion")); ok && versionOf(have).after(v) {
		c.Replace = "engineVersion"
	}
	if c.Changes["engine"] == "redis" {
		c.Replace = "engine"
	}
	if c.Changed("transitEncryptionEnabled") && versionOf(have).major < 7 {
		c.Replace = "transitEncryptionEnabled"
	}
	ignoreRealPort(c)
	return nil
}

func (g replicationGroup) Create(c *sim.Call) (sim.Operation, error) {
	name, f := c.ExternalName, c.Given()
	tls := sim.Bool(f, "transitEncryptionEnabled")
	placed := f["subnetGroupName"] != nil || g.options.TLSWithoutSubnetGroup
	fill(f, sim.Object{"engine": "redis"})
	fill(f, sim.Object{
		"engineVersion": newestCacheVersion(f), "numCacheClusters": sim.Int(f, "replicasPerNodeGroup") + 1,
		"port": int64(6379), "subnetGroupName": defaultSubnetGroup, "networkType": "ipv4", "ipDiscovery": "ipv4",
		"atRestEncryptionEnabled": "false", "autoMinorVersionUpgrade": "true", "transitEncryptionEnabled": false,
	})
	fill(f, sim.Object{"parameterGroupName": cacheParameterGroup(f)})
	if tls {
		fill(f, sim.Object{"transitEncryptionMode": "required"})
	}
	chooseWindows(f, "snapshotWindow")
	snapshot := c.Find(TypeCacheSnapshot, c.Location, sim.Str(f, "snapshotName"))
	if err := cmp.Or(
		checkIdentifier("ReplicationGroupId", name, 40),
		checkCache(c, f), checkCacheParameterGroup(c, f), checkKey(c, f),
		require(!tls || placed, invalidCombination, "In-transit encryption needs a cache subnet group."),
		require(f["snapshotName"] == nil || snapshot != nil, "SnapshotNotFoundFault", "Snapshot %s not found.", sim.Str(f, "snapshotName")),
		checkSubnetGroup(c, TypeCacheSubnetGroup, "CacheSubnetGroupNotFoundFault", sim.Str(f, "subnetGroupName")),
		checkSecurityGroups(c, sim.Strings(f, "securityGroupIds")...),
	); err != nil {
		return refuse("creating ElastiCache Replication Group", name, err)
	}
	r := c.Add(name, name, f)
	describeNodes(r)
	if c.Password != "" {
		r.Passwords = []string{c.Password}
	}
	if snapshot != nil {
		r.History = slices.Clone(snapshot.History)
	}
	return sim.Operation{Job: c.StartServer(r, sim.Server{Engine: sim.Redis, Plaintext: !tls})}, nil
}

// describeNodes derives the fields that follow the node count. Late
// initialisation pins two of them, which then fight any change of count.
func describeNodes(r *sim.Resource) {
	nodes := sim.Int(r.Fields, "numCacheClusters")
	var members []any
	for i := range nodes {
		members = append(members, r.Name+"-00"+strconv.FormatInt(i+1, 10))
	}
	r.Set(sim.Object{
		"memberClusters": members, "replicasPerNodeGroup": nodes - 1,
		"nodeGroupConfiguration": []any{sim.Object{"nodeGroupId": "0001", "primaryAvailabilityZone": r.Region + "a", "replicaCount": nodes - 1}},
	})
}

func (replicationGroup) Update(c *sim.Call) (sim.Operation, error) {
	r := c.Resource
	if c.Changed("replicasPerNodeGroup") && !c.Changed("numCacheClusters") {
		c.Changes["numCacheClusters"] = sim.Int(c.Changes, "replicasPerNodeGroup") + 1
	}
	tokens, err := nextTokens(c)
	if err = cmp.Or(checkCacheUpdate(c), err); err != nil {
		return refuse("modifying ElastiCache Replication Group", r.Name, err)
	}
	var op sim.Operation
	if !slices.Equal(tokens, r.Passwords) {
		op = c.ChangePasswords(r, tokens...)
	}
	deferred := []string{"nodeType", "engine", "engineVersion", "parameterGroupName", failover, multiAZ}
	return then(op, func() {
		modify(c, deferred, applyToCache)
		// The provider always sends a token with ApplyImmediately, which covers
		// whatever is pending.
		if sendsToken(c) {
			applyPendingToCache(r)
		}
	}), nil
}

func sendsToken(c *sim.Call) bool {
	return c.Password != c.SentPassword || c.Changed("authTokenUpdateStrategy")
}

// nextTokens follows ElastiCache's two steps: ROTATE adds a token beside the
// newest, and SET then keeps only that one.
func nextTokens(c *sim.Call) ([]string, error) {
	r := c.Resource
	if !sendsToken(c) {
		return r.Passwords, nil
	}
	switch strategy := cmp.Or(sim.Str(c.Spec, "authTokenUpdateStrategy"), "ROTATE"); {
	case strategy == "DELETE":
		return nil, require(c.Password == "", invalidCombination, "An AUTH token cannot be given with the strategy DELETE.")
	case c.Password == "":
		return nil, apiError(invalidValue, "The AUTH token modification needs a token.")
	case strategy == "SET":
		return []string{c.Password}, require(c.Password == r.Password(), invalidValue, "The strategy SET needs the last AUTH token. Use ROTATE first.")
	case strategy != "ROTATE":
		return nil, apiError(invalidValue, "Invalid AUTH token update strategy %q.", strategy)
	case len(r.Passwords) == 0:
		return []string{c.Password}, nil
	default:
		return slices.Compact([]string{r.Password(), c.Password}), nil
	}
}

func applyToCache(r *sim.Resource, changes sim.Object) {
	before := cacheParameterGroup(r.Fields)
	r.Set(changes)
	// A node may have gone while failover was waiting for the window.
	if sim.Int(r.Fields, "numCacheClusters") < 2 {
		r.Set(sim.Object{failover: false, multiAZ: false})
	}
	if now := cacheParameterGroup(r.Fields); now != before && changes["parameterGroupName"] == nil {
		r.Set(sim.Object{"parameterGroupName": now})
	}
	describeNodes(r)
}

func (replicationGroup) Delete(c *sim.Call) (sim.Operation, error) {
	snapshot := sim.Str(c.Spec, "finalSnapshotIdentifier")
	if snapshot == "" {
		return sim.Operation{}, nil
	}
	if err := cmp.Or(
		checkIdentifier("FinalSnapshotIdentifier", snapshot, 255),
		require(c.Find(TypeCacheSnapshot, c.Location, snapshot) == nil, "SnapshotAlreadyExistsFault", "Snapshot %s already exists.", snapshot),
	); err != nil {
		return refuse("deleting ElastiCache Replication Group", c.Resource.Name, err)
	}
	return keepSnapshot(c, TypeCacheSnapshot, snapshot), nil
}

func (replicationGroup) Report(c *sim.Call, atProvider sim.Object) map[string]string {
	r := c.Resource
	report(r, atProvider, "elasticache", "replicationgroup:"+r.Name)
	atProvider["engineVersionActual"] = sim.Str(r.Fields, "engineVersion") + ".0"
	fill(atProvider, sim.Object{"kmsKeyId": ""})
	atProvider["clusterEnabled"], atProvider["clusterMode"], atProvider["numNodeGroups"] = false, "disabled", int64(1)
	details := map[string]string{}
	if c.SentPassword != "" {
		details["attribute.auth_token"] = c.SentPassword
	}
	if r.Busy == "creating" {
		return details
	}
	domain := r.Name + ".c" + r.Account + "." + r.Region + ".cache.amazonaws.invalid"
	primary, reader := endpoint(r, "master."+domain), endpoint(r, "replica."+domain)
	atProvider["primaryEndpointAddress"], atProvider["readerEndpointAddress"], atProvider["port"] = primary.Host, reader.Host, primary.Port
	details["primary_endpoint_address"], details["reader_endpoint_address"] = primary.Host, reader.Host
	details["port"] = strconv.FormatInt(primary.Port, 10)
	return details
}

// Handle implements sim.EventHandler.
func (replicationGroup) Handle(r *sim.Resource, event sim.Event, _ string) error {
	switch {
	case event == sim.Maintenance:
		applyPendingToCache(r)
	case event == sim.Upgrade && versionOf(r.Fields).major < 8:
		applyToCache(r, sim.Object{"engine": "valkey", "engineVersion": "8.0"})
	default:
		return sim.ErrNotApplicable
	}
	return nil
}

func applyPendingToCache(r *sim.Resource) {
	applyToCache(r, r.Pending)
	r.Pending = nil
}
