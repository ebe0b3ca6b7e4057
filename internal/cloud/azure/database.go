package azure

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

const (
	minBackupDays = 7
	mibPerGiB     = 1024
	modeRestore   = "PointInTimeRestore"
)

// diskSizesGiB are the only sizes that a flexible server's storage comes in.
var diskSizesGiB = []int{32, 64, 128, 256, 512, 1024, 2048, 4095, 4096, 8192, 16384, 32767}

func (b *builder) addServer() {
	env, running, size := b.Env, b.Database.Running, b.dbSize()
	reported := b.Observed[keyServer].Child("status.atProvider")
	if !b.Database.KeepsItsSize() {
		b.checkBurstable(size)
	}
	if env.Settings.LogExports {
		b.Caveats = append(b.Caveats, "The setting logExports does not apply on azure, where the database's logs need a diagnostic setting of the platform's.")
	}

	parameters := object.Object{
		"administratorLogin":         b.Database.Owner(),
		"autoGrowEnabled":            true,
		"publicNetworkAccessEnabled": false,
		"delegatedSubnetId":          b.network.DBSubnetID,
		"privateDnsZoneId":           b.network.DBDNSZoneID,
		"maintenanceWindow":          b.maintenanceWindow(),
	}
	r := b.inGroup(postgresAPI, "FlexibleServer", keyServer, postgres.Suffix, v1alpha1.LifecycleData, parameters)
	// It would copy the storage tier, which a larger disk does not accept.
	managed.SkipLateInitialize(&r)
	b.PublishDetails(&r, postgres.Suffix)
	b.Keep(&r, "delegatedSubnetId", "privateDnsZoneId")
	b.Follow(&r, "administratorLogin")
	b.encrypt(&r, serverIdentity)
	goal := b.TakeOver(&r, managed.Takeover{Read: capacityOf, Automatic: true}, size.SKU, max(env.Tier.BackupDays, minBackupDays))
	parameters["backupRetentionDays"] = goal.BackupDays

	source := b.addRestore(&r)
	isCopy := parameters["createMode"] == modeRestore
	b.setZones(&r, b.setShape(&r, goal.Class, isCopy).redundant)

	// Storage must follow the disk's own growth, or every update is refused.
	storage := b.diskSize(b.Database.StorageGiB(size.StorageGiB))
	b.Compare(postgres.Storage, compose.Count(running.StorageGiB), strconv.Itoa(storage), "")
	b.Compare(postgres.BackupDays, managed.Show(reported["backupRetentionDays"]), strconv.Itoa(goal.BackupDays), "")
	// A copy starts as its source is, and is changed once it runs.
	if source != nil {
		parameters["version"], storage = source.Text("version"), max(storage, storageGiB(source))
	}
	b.primary.storageGiB = storage
	parameters["storageMb"] = b.storageAfterReplicas(storage) * mibPerGiB

	b.addPassword(&r, isCopy)
	b.listReplicas(&r)
	b.Add(r)
}

func (b *builder) maintenanceWindow() map[string]any {
	schedule := managed.ScheduleFor(b.stem)
	return map[string]any{"dayOfWeek": int(schedule.Day), "startHour": schedule.Hour, "startMinute": 0}
}

func (b *builder) diskSize(wanted int) int {
	i, _ := slices.BinarySearch(diskSizesGiB, wanted)
	if i == len(diskSizesGiB) {
		i--
		b.Problems.Addf("spec.parameters.dbStorageGiB", "%d is more than a flexible server can have; use at most %d", wanted, diskSizesGiB[i])
	}
	return diskSizesGiB[i]
}

func burstable(sku string) bool { return strings.HasPrefix(sku, "B_") }

// checkBurstable refuses what a burstable size cannot have.
func (b *builder) checkBurstable(size v1beta1.AzureDBSize) {
	asked := &b.Env.Parameters
	if !burstable(size.SKU) {
		return
	}
	if b.Env.Tier.HighAvailability {
		b.Problems.Addf("spec.parameters.dbSize", "%q is the burstable %s, which cannot have the high availability of tier %s; use %s",
			asked.DBSize, size.SKU, asked.Tier, b.steadySizeOr("a tier without it"))
	}
	if asked.DBReplicas > 0 {
		b.Problems.Addf("spec.parameters.dbReplicas", "%d is not possible with dbSize %s, the burstable %s, which cannot have replicas; use %s",
			asked.DBReplicas, asked.DBSize, size.SKU, b.steadySizeOr("dbReplicas 0"))
	}
}

// steadySizeOr offers the sizes that are not burstable, and one other way out.
func (b *builder) steadySizeOr(other string) string {
	var ways []string
	for _, name := range b.Env.Settings.DBSizeNames() {
		if !burstable(b.Env.Settings.Azure.DBSizes.Get(v1alpha1.Size(name)).SKU) {
			ways = append(ways, "dbSize "+name)
		}
	}
	return schema.OneOf(append(ways, other))
}

// addRestore makes a new server a copy, if asked, and returns what its source
// reports. Once the resource exists its own spec is the record.
func (b *builder) addRestore(r *compose.Resource) object.Object {
	from, parameters := b.Env.Parameters.RestoreFrom, r.Object.Child("spec.forProvider")
	if b.KeepsOrigin(keyServer) {
		b.Keep(r, "createMode", "sourceServerId", "pointInTimeRestoreTimeInUtc")
		b.Database.CheckRestored(parameters["createMode"] == modeRestore)
		return nil
	}
	if from == nil || from.Environment == "" {
		return nil
	}
	moment := from.Time
	if from.Snapshot != "" {
		moment = b.snapshotTime()
	} else if moment == "" {
		b.Problems.Addf(postgres.PathRestoreFrom+".time", "is required on azure, which has no restore to the latest moment; use a time a few minutes ago")
	}
	source := b.restoreSource()
	reported := source.Child("status.atProvider")
	r.Wait = b.Database.CheckSource(source, reported.Text("version"), true)
	if moment == "" {
		r.Wait = cmp.Or(r.Wait, "looking for the snapshot")
	}
	b.Database.CheckTime(source.Annotation(object.AnnotationCreatePending), reported.Int("backupRetentionDays"))
	// Azure restores into any subscription of the tenant, but only from backups nearby.
	if home := source.Text("spec.forProvider.location"); source != nil && regionName(home) != regionName(b.location) {
		b.Problems.Addf(postgres.PathRestoreFrom+".environment",
			"%q runs in %s, and cannot be cloned into %s, since Azure restores only within a location; use a target or a Composition in %[2]s", from.Environment, home, b.location)
	}

	parameters["createMode"], parameters["sourceServerId"] = modeRestore, reported.Text("id")
	parameters["pointInTimeRestoreTimeInUtc"] = managed.UTC(moment)
	return reported
}

func (b *builder) restoreSource() object.Object {
	return b.Database.RequireSource(postgresAPI, "FlexibleServer", b.Env.Parameters.RestoreFrom.Environment+postgres.Suffix)
}

// regionName writes Central US as Azure reports it.
func regionName(location string) string {
	return strings.ToLower(strings.ReplaceAll(location, " ", ""))
}

func (b *builder) addDatabase() {
	if b.Database.Imported() {
		return
	}
	// The reference resolves to the server's id, and so only once it exists.
	r := b.Resource(postgresAPI, "FlexibleServerDatabase", keyDatabase, postgres.Suffix, v1alpha1.LifecycleData, map[string]any{
		"serverIdRef": map[string]any{"name": b.ObjectName(keyServer, postgres.Suffix)},
		"charset":     "UTF8",
		"collation":   "en_US.utf8",
	})
	b.Name(&r, b.Database.Name())
	// Without Delete: it goes with the server, whose last backups then hold it.
	managed.Allow(&r, managed.Observe, managed.Create, managed.Update, managed.LateInitialize)
	r.Health = func(mr object.Object) compose.Health {
		return managed.Referring(mr, managed.Health(mr), b.Observed[keyServer].Object)
	}
	b.Add(r)
}
