package aws

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// instance is an RDS instance that runs PostgreSQL.
type instance struct{}

func (instance) Schema() sim.Schema {
	return schema(sim.Schema{
		Service: "rds", Kind: "Instance", Plural: "instances", ClusterVersion: "v1beta3",
		Assigned: true, NameField: "identifier",
		PasswordField: "passwordSecretRef", GenerateField: "autoGeneratePassword",
		Fields: slices.Concat(
			fields(sim.Field{Immutable: true, Computed: true}, "engine", "username", "kmsKeyId", "snapshotIdentifier", "backupTarget"),
			fields(sim.Field{Immutable: true, Computed: true, NoLateInit: true}, "dbName", "availabilityZone"),
			fields(sim.Field{Immutable: true}, "storageEncrypted", "restoreToPointInTime"),
			fields(sim.Field{Computed: true}, "identifier", "engineVersion", "allocatedStorage", "storageType", "iops", "storageThroughput",
				"multiAz", "port", "parameterGroupName", "optionGroupName", "dbSubnetGroupName", "vpcSecurityGroupIds",
				"backupRetentionPeriod", "backupWindow", "maintenanceWindow", "caCertIdentifier", "licenseModel", "networkType",
				"engineLifecycleSupport", "databaseInsightsMode", "performanceInsightsRetentionPeriod"),
			fields(sim.Field{Default: true}, "autoMinorVersionUpgrade", "deleteAutomatedBackups"),
			fields(sim.Field{Default: false}, "applyImmediately", "deletionProtection", "skipFinalSnapshot", "publiclyAccessible",
				"copyTagsToSnapshot", "performanceInsightsEnabled", "iamDatabaseAuthenticationEnabled"),
			fields(sim.Field{}, "instanceClass", "maxAllocatedStorage", "allowMajorVersionUpgrade", "finalSnapshotIdentifier",
				"enabledCloudwatchLogsExports", "monitoringInterval", replicaOf),
		),
		References: []sim.Reference{
			{Field: "dbSubnetGroupName", Stem: "dbSubnetGroupName", To: TypeDBSubnetGroup},
			{Field: "vpcSecurityGroupIds", Stem: "vpcSecurityGroupId", To: TypeSecurityGroup, Many: true},
		},
	})
}

// ID implements sim.Locator. The provider takes an identifier for an id too, and
// tries the spec's if that finds nothing. With no external name it does not look.
func (instance) ID(c *sim.Call) string {
	found := cmp.Or(c.Find(TypeInstance, c.Location, c.ExternalName), c.FindNamed(TypeInstance, c.Location, c.ExternalName),
		c.FindNamed(TypeInstance, c.Location, sim.Str(c.Spec, "identifier")))
	if c.ExternalName == "" || found == nil {
		return ""
	}
	return found.ID
}

func (instance) Plan(c *sim.Call) error {
	if len(c.Changes) == 0 {
		return nil
	}
	have := c.Resource.Fields
	if v, ok := parseVersion(sim.Str(c.Changes, "engineVersion")); ok && !v.after(versionOf(have)) {
		delete(c.Changes, "engineVersion")
	}
	if want := sim.Int(c.Spec, "allocatedStorage"); want < sim.Int(have, "allocatedStorage") && want < sim.Int(c.Spec, "maxAllocatedStorage") {
		delete(c.Changes, "allocatedStorage")
	}
	if strings.EqualFold(sim.Str(c.Changes, "identifier"), c.Resource.Name) {
		delete(c.Changes, "identifier")
	}
	ignoreRealPort(c)
	return nil
}

func (instance) Create(c *sim.Call) (sim.Operation, error) {
	f := c.Given()
	name := strings.ToLower(cmp.Or(sim.Str(f, "identifier"), "terraform-"+c.RandomString(hexDigits, 26)))
	f["identifier"] = name
	from, err := findOrigin(c, f)
	if err != nil {
		return refuse("creating RDS DB Instance", name, err)
	}
	if err := checkNewInstance(c, f, from != nil); err != nil {
		return refuse("creating RDS DB Instance", name, err)
	}
	fillInstance(c, f)
	if err := cmp.Or(checkInstance(c, f), checkPlacement(c, f), checkGroupFamilies(c, f, versionOf(f)), checkStorage(f, c.Spec, true)); err != nil {
		return refuse("creating RDS DB Instance", name, err)
	}
	setBaselinePerformance(f)

	r := c.Add(newInstanceID(c.World), name, f)
	server := sim.Server{Engine: sim.PostgreSQL, User: sim.Str(f, "username"), Database: sim.Str(f, "dbName")}
	if from != nil {
		r.Passwords, r.Logins, r.History = from.passwords, from.logins, []sim.Marker{{Time: c.Now, Data: from.data}}
		server.Source, server.Until = from.server, from.until
	}
	if f[replicaOf] != nil {
		return sim.Operation{}, nil
	}
	var gaveUp error
	if from != nil && c.TimesOut {
		gaveUp = fmt.Errorf("waiting for RDS DB Instance (%s) create: timeout while waiting for state to become 'available, storage-optimization' (last state: 'creating', timeout: 50m0s)", name)
	} else if c.Password != "" {
		r.Passwords = []string{c.Password}
	}
	return sim.Operation{Job: c.StartServer(r, server), GaveUp: gaveUp}, nil
}

func newInstanceID(w *sim.World) string {
	return "db-" + w.RandomString("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 26)
}

// fillInstance makes the choices that RDS makes when it is not told.
func fillInstance(c *sim.Call, f sim.Object) {
	v := resolveVersion(sim.Str(f, "engineVersion"))
	f["engineVersion"] = v.String()
	fill(f, sim.Object{
		"parameterGroupName": parameterGroup(v), "optionGroupName": optionGroup(v),
		"dbSubnetGroupName": defaultSubnetGroup, "vpcSecurityGroupIds": []any{defaultSecurityGroup},
		"availabilityZone": c.Location.Region + "a", "multiAz": false, "port": int64(5432), "networkType": "IPV4",
		"storageType": "gp2", "storageEncrypted": false, "backupRetentionPeriod": int64(0), "backupTarget": "region",
		"caCertIdentifier": "rds-ca-rsa2048-g1", "licenseModel": "postgresql-license",
		"engineLifecycleSupport": "open-source-rds-extended-support", "databaseInsightsMode": "standard",
	})
	if sim.Bool(f, "storageEncrypted") {
		fill(f, sim.Object{"kmsKeyId": arn("kms", c.Location, "key/00000000-0000-4000-8000-"+c.Location.Account)})
	}
	chooseWindows(f, "backupWindow")
}

func (instance) Update(c *sim.Call) (sim.Operation, error) {
	if err := checkInstanceUpdate(c); err != nil {
		return refuse("updating RDS DB Instance", c.Resource.Name, err)
	}
	deferred := []string{"identifier", "instanceClass", "allocatedStorage", "storageType", "iops", "storageThroughput", "multiAz", "engineVersion"}
	if c.Changed("engineVersion") {
		deferred = append(deferred, "parameterGroupName", "optionGroupName")
	}
	var op sim.Operation
	// An empty password is not sent, though the provider then publishes it.
	if c.Password != c.SentPassword && c.Password != "" {
		op = c.ChangePasswords(c.Resource, c.Password)
	}
	return then(op, func() { modify(c, deferred, applyToInstance) }), nil
}

func applyToInstance(r *sim.Resource, changes sim.Object) {
	changes = maps.Clone(changes)
	if want := sim.Str(changes, "engineVersion"); want != "" {
		v := resolveVersion(want)
		if running := versionOf(r.Fields); !v.after(running) {
			v = running
		}
		changes["engineVersion"], changes["optionGroupName"] = v.String(), optionGroup(v)
		if v.major != versionOf(r.Fields).major {
			fill(changes, sim.Object{"parameterGroupName": parameterGroup(v)})
		}
	}
	if changes["allocatedStorage"] != nil {
		changes["allocatedStorage"] = grownStorage(sim.Int(r.Fields, "allocatedStorage"), sim.Int(changes, "allocatedStorage"))
	}
	if name := strings.ToLower(sim.Str(changes, "identifier")); name != "" {
		r.Name, changes["identifier"] = name, name
	}
	r.Set(changes)
	setBaselinePerformance(r.Fields)
}

// Delete takes the snapshot settings from the spec as it is now, but the
// protection from the cloud, which no update can reach any more.
func (instance) Delete(c *sim.Call) (sim.Operation, error) {
	r, snapshot := c.Resource, strings.ToLower(sim.Str(c.Spec, "finalSnapshotIdentifier"))
	skip := sim.Bool(c.Spec, "skipFinalSnapshot")
	if !skip && snapshot == "" {
		return sim.Operation{}, errors.New("final_snapshot_identifier is required when skip_final_snapshot is false")
	}
	if !skip && r.Fields[replicaOf] != nil {
		return refuse("deleting RDS DB Instance", r.Name, apiError(invalidCombination, "FinalDBSnapshotIdentifier can not be specified when deleting a read replica."))
	}
	if sim.Bool(r.Fields, "deletionProtection") {
		return refuse("deleting RDS DB Instance", r.Name, apiError(invalidCombination, "Cannot delete protected DB Instance, please disable deletion protection and try again."))
	}
	if skip {
		return sim.Operation{}, nil
	}
	taken := c.Find(TypeDBSnapshot, c.Location, snapshot) != nil || c.Search(TypeInstance, c.Location, func(other *sim.Resource) bool {
		return other.Busy == "deleting" && other.Fields["finalSnapshotIdentifier"] == snapshot
	}) != nil
	if err := cmp.Or(
		checkIdentifier("FinalDBSnapshotIdentifier", snapshot, 255),
		require(!taken, "DBSnapshotAlreadyExists", "Cannot create the snapshot because a snapshot with the identifier %s already exists.", snapshot),
		checkAvailable(c),
	); err != nil {
		return refuse("deleting RDS DB Instance", r.Name, err)
	}
	r.Set(sim.Object{"finalSnapshotIdentifier": snapshot})
	op := keepSnapshot(c, TypeDBSnapshot, snapshot)
	if r.ServerID != "" {
		op.Job = c.Servers.Snapshot(r.ServerID)
	}
	return op, nil
}

func (instance) Report(c *sim.Call, atProvider sim.Object) map[string]string {
	r := c.Resource
	report(r, atProvider, "rds", "db:"+r.Name)
	actual := sim.Str(r.Fields, "engineVersion")
	atProvider["resourceId"], atProvider["engineVersionActual"] = r.ID, actual
	fill(atProvider, sim.Object{replicaOf: "", "kmsKeyId": ""})
	atProvider["status"] = cmp.Or(c.Status, r.Busy, "available")
	if asked := sim.Str(c.Spec, "engineVersion"); strings.HasPrefix(actual, asked+".") {
		atProvider["engineVersion"] = asked
	}
	details := map[string]string{"username": sim.Str(r.Fields, "username"), "password": c.SentPassword}
	if c.SentPassword != "" {
		details["attribute.password"] = c.SentPassword
	}
	if r.Busy == "creating" {
		return details
	}
	at := endpoint(r, r.Name+".c"+r.Account+"."+r.Region+".rds.amazonaws.invalid")
	// A replica has no real server of its own, so reads go to its source's.
	if source := sourceOf(c, r); source != nil && source.ServerID != "" {
		at = source.Endpoint
	}
	port := strconv.FormatInt(at.Port, 10)
	atProvider["address"], atProvider["port"], atProvider["endpoint"] = at.Host, at.Port, at.Host+":"+port
	details["address"], details["host"], details["port"], details["endpoint"] = at.Host, at.Host, port, at.Host+":"+port
	return details
}

// Handle implements sim.EventHandler.
func (instance) Handle(r *sim.Resource, event sim.Event, value string) error {
	switch event {
	case sim.Maintenance:
		applyToInstance(r, r.Pending)
		r.Pending = nil
		return nil
	case sim.BumpMinor:
		v := versionOf(r.Fields)
		v.minor++
		r.Set(sim.Object{"engineVersion": v.String()})
		return nil
	case sim.Upgrade:
		if r.Fields[replicaOf] != nil {
			return sim.ErrNotApplicable
		}
		next := strconv.Itoa(versionOf(r.Fields).major + 1)
		if err := checkVersion(next); err != nil {
			return err
		}
		applyToInstance(r, sim.Object{"engineVersion": next})
		return nil
	case sim.Promote:
		return promote(r)
	case sim.GrowStorage:
		return autoscale(r, value)
	default:
		return sim.ErrNotApplicable
	}
}
