package aws

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// defaultParameterGroup is followed by a major version.
const defaultParameterGroup = defaultGroups + "postgres"

func (b *builder) addDatabase() {
	env := b.Env
	size := env.Settings.AWS.DBSizes.Get(env.Parameters.DBSize)
	name := cmp.Or(b.Imported(postgres.Name), b.cloudName(keyDatabase, postgres.Suffix))
	schedule := managed.ScheduleFor(name)

	parameters := object.Object{
		"identifier":               name,
		"engine":                   "postgres",
		"publiclyAccessible":       false,
		"storageEncrypted":         true,
		"storageType":              "gp3",
		"autoMinorVersionUpgrade":  true,
		"applyImmediately":         env.Tier.ApplyImmediately,
		"maintenanceWindow":        schedule.Maintenance(),
		"backupWindow":             schedule.Backup(),
		"copyTagsToSnapshot":       true,
		"allowMajorVersionUpgrade": false,
	}
	r := b.resource(kindInstance, keyDatabase, postgres.Suffix, v1alpha1.LifecycleData, parameters)
	goal := b.TakeOver(&r, managed.Takeover{Read: shapeOf, Expected: b.expectsInstance}, size.InstanceClass, env.Tier.BackupDays)
	parameters["instanceClass"], parameters["multiAz"] = goal.Class, b.Database.HighAvailability
	parameters["backupRetentionPeriod"], parameters["deletionProtection"] = goal.BackupDays, goal.Protect
	b.PublishDetails(&r, postgres.Suffix)
	if b.Database.Imported() {
		b.Name(&r, name) // The provider takes a name for an id.
	} else {
		b.AddCredential(&r, databasePassword, postgres.Suffix, postgres.Service)
		b.linkNetwork(parameters, databaseSide)
		b.exportLogs(&r)
	}

	// A copy takes its owner, version and storage from its source. Asking for
	// others would fail the restore, so they are raised once it is running.
	restored := b.addRestore(&r)
	if !restored {
		parameters["dbName"], parameters["username"] = postgres.DatabaseName, compose.Login
		b.Follow(&r, "dbName", "username")
	}
	observed, storage := b.Observed[keyDatabase].Object, b.storageGiB(size)
	parameters["maxAllocatedStorage"] = b.ceilingGiB(observed, b.Database.StorageFloorGiB, storage)
	versionKnown := !restored || b.Database.Running.Version != ""
	b.chooseGroupVersion(versionKnown)
	if versionKnown {
		b.setVersion(parameters, b.versionToSend())
		setStorage(parameters, observed, b.Database.Running.StorageGiB, storage)
	}
	if !b.Database.Imported() {
		b.encrypt(&r, postgres.Name)
	}
	b.Keep(&r, "engine")
	b.Follow(&r, "storageEncrypted")
	if goal.TakenOver && b.renamed(observed) == "" {
		b.Follow(&r, "identifier", "storageType")
	} else {
		b.Keep(&r, "identifier", "storageType")
	}
	b.addFinalSnapshot(&r)

	full := observed.Text("status.atProvider.status") == "storage-full" && storage > b.Database.Running.StorageGiB
	b.compareDatabase(parameters, storage, full)
	if full && !env.Tier.ApplyImmediately {
		b.growAtOnce(parameters)
	}
	b.nameGroup(&r, goal.TakenOver)
	b.releaseCopiedValues(&r)
	b.Add(r)
	b.primary = parameters
}

// shapeOf reads an instance's spec or observation.
func shapeOf(db object.Object) managed.Shape {
	return managed.Shape{
		StorageGiB: compose.Count(db.Int("allocatedStorage")), HighAvailability: managed.Show(db["multiAz"]),
		BackupDays: managed.Show(db["backupRetentionPeriod"]), Protected: managed.Show(db["deletionProtection"]),
	}
}

func (b *builder) addFinalSnapshot(r *compose.Resource) {
	env, parameters := b.Env, r.Object.Child("spec.forProvider")
	parameters["skipFinalSnapshot"], parameters["deleteAutomatedBackups"] = env.Expires, env.Expires
	parameters["finalSnapshotIdentifier"] = b.restorableName(parameters.Text("identifier")) + "-final-" + env.UniqueSuffix()
	// A lost database may have used its snapshot's name as it went.
	if !b.Database.ReplacesLost() && b.restorable(b.Observed[keyDatabase].Text("spec.forProvider.finalSnapshotIdentifier")) {
		b.Keep(r, "finalSnapshotIdentifier")
	}

	// The provider deletes with the values that it last applied, not the spec's.
	applied := b.Observed[keyDatabase].At("status.atProvider")
	skips, known := applied.Get("skipFinalSnapshot").(bool)
	if known && !managed.OnlyObserved(b.Observed[keyDatabase].Object) {
		b.Compare(postgres.FinalSnapshot, strconv.FormatBool(!skips), strconv.FormatBool(!env.Expires), "")
	}
	// Even a suspended ttl promises none: deleting begins by lifting protection.
	if env.Parameters.TTL == "" && !skips {
		b.Database.Running.FinalSnapshot = cmp.Or(applied.Text("finalSnapshotIdentifier"), parameters.Text("finalSnapshotIdentifier"))
	}
}

// growAtOnce is for a full database, which is down already and must not wait
// days for its window. The flag covers the whole update, so the other changes
// are left out of it.
func (b *builder) growAtOnce(parameters object.Object) {
	parameters["applyImmediately"] = true
	if running := b.Database.Running; running.Class != "" && running.Version != "" {
		parameters["instanceClass"], parameters["multiAz"] = running.Class, running.HighAvailability
		b.setVersion(parameters, compose.Major(running.Version))
	}
}

// versionToSend puts an upgrade off until its parameter group is ready, and until
// every replica is there to be upgraded with it. One that was sent stays sent.
func (b *builder) versionToSend() string {
	version, running := b.Database.SendVersion, compose.Major(b.Database.Running.Version)
	sent := compose.Major(b.Observed[keyDatabase].Text("spec.forProvider.engineVersion"))
	if running == "" || running == version || sent >= version {
		return version
	}
	if _, waits := b.upgradeGroup(version); waits || slices.ContainsFunc(b.replicas, func(r replica) bool { return managed.Launching(r.Object) }) {
		return max(running, sent)
	}
	return version
}

// setVersion sends the major version alone, leaving the minor one to RDS. An
// upgrade needs the permission and the new family's groups in the same update.
func (b *builder) setVersion(parameters object.Object, version string) {
	running := compose.Major(b.Database.Running.Version)
	parameters["engineVersion"] = version
	parameters["allowMajorVersionUpgrade"] = running != "" && running != version
	if !parameters.Bool("allowMajorVersionUpgrade") {
		// Naming them would undo a group that was attached by hand.
		delete(parameters, "parameterGroupName")
		delete(parameters, "optionGroupName")
		return
	}
	parameters["parameterGroupName"], _ = b.upgradeGroup(version)
	// If the provider has copied the option group into the spec, the old
	// version's would block the upgrade.
	if b.Observed[keyDatabase].Text("spec.forProvider.optionGroupName") != "" {
		parameters["optionGroupName"] = "default:postgres-" + version
	}
}

var parameterGroup = compose.Property{Name: "parameterGroup", Noun: "new parameter group", Effects: func(c v1alpha1.PendingChange) []compose.Effect {
	return []compose.Effect{compose.Risks("The parameter group %s fits only the old version, and is replaced by %s. Attach a new one after the upgrade.", c.From, c.To)}
}}

func (b *builder) compareDatabase(wanted object.Object, storage int, full bool) {
	running, reported := b.Database.Running, b.Observed[keyDatabase].At("status.atProvider")
	window := window(wanted, reported)
	storageWindow := window
	if full {
		storageWindow = ""
	}

	asked := b.Observed[keyDatabase]
	b.NoticeEdit(compose.Class, running.Class, asked.Text("spec.forProvider.instanceClass"), wanted.Text("instanceClass"))
	b.NoticeEdit(postgres.HighAvailability, managed.Show(reported.Get("multiAz")), managed.Show(asked.Get("spec.forProvider.multiAz")), managed.Show(wanted["multiAz"]))
	b.Compare(compose.Class, running.Class, wanted.Text("instanceClass"), window)
	b.Compare(postgres.Version, compose.Major(running.Version), b.Database.Version, window)
	if group := reported.Text("parameterGroupName"); wanted["parameterGroupName"] != nil && b.attachedByHand(group) {
		b.Compare(parameterGroup, group, wanted.Text("parameterGroupName"), window)
	}
	b.Compare(postgres.Storage, compose.Count(running.StorageGiB), strconv.Itoa(storage), storageWindow)
	b.Compare(postgres.HighAvailability, managed.Show(reported.Get("multiAz")), managed.Show(wanted["multiAz"]), window)
	b.Compare(postgres.BackupDays, managed.Show(reported.Get("backupRetentionPeriod")), managed.Show(wanted["backupRetentionPeriod"]), "")
	b.Compare(postgres.DeletionProtection, managed.Show(reported.Get("deletionProtection")), managed.Show(wanted["deletionProtection"]), "")
}

// window returns when a disruptive change will happen, or "" for at once.
func window(wanted object.Object, reported object.View) string {
	if wanted.Bool("applyImmediately") {
		return ""
	}
	return cmp.Or(reported.Text("maintenanceWindow"), wanted.Text("maintenanceWindow"))
}
