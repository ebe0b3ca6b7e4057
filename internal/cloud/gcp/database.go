package gcp

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const (
	versionPrefix = "POSTGRES_"
	pathNetwork   = "settings.ipConfiguration.privateNetwork"
	minStorageGiB = 10
	// maxLogDays is as far back as the Enterprise edition restores to a moment.
	maxLogDays      = 7
	finalBackupDays = 30
)

func (b *builder) addInstance() {
	env, running, size := b.Env, b.Database.Running, b.dbSize()
	asked, reported := b.Observed[keyInstance].Child("spec.forProvider"), b.Observed[keyInstance].Child("status.atProvider")

	parameters := object.Object{"region": b.region}
	r := b.Resource(sqlAPI, "DatabaseInstance", keyInstance, postgres.Suffix, v1alpha1.LifecycleData, parameters)
	// Cloud SQL holds on to a deleted instance's name, so each life has its own.
	b.instance = b.Name(&r, cmp.Or(b.Imported(postgres.Name), env.CloudStem()+"-"+env.UniqueSuffix()+postgres.Suffix))
	// It would copy the maintenance version, which then blocks an upgrade.
	managed.SkipLateInitialize(&r)
	b.PublishDetails(&r, postgres.Suffix)

	goal := b.TakeOver(&r, managed.Takeover{Read: shapeOf}, size.Tier, env.Tier.BackupDays)
	gate := b.gate()
	tier := gate.Pass(compose.Class, running.Class, asked.Text("settings.tier"), goal.Class)
	version := b.passVersion(gate, majorOf(asked))
	storage := max(b.Database.StorageGiB(size.StorageGiB), minStorageGiB)
	b.Compare(postgres.Storage, compose.Count(running.StorageGiB), strconv.Itoa(storage), "")
	availability := "ZONAL"
	if b.Database.PassHighAvailability(gate, asked != nil, regional(asked)) {
		availability = "REGIONAL"
	}
	b.Compare(postgres.BackupDays, backupDays(reported), strconv.Itoa(goal.BackupDays), "")
	b.Compare(postgres.DeletionProtection, managed.Show(reported.Get("settings.deletionProtectionEnabled")), strconv.FormatBool(goal.Protect), "")
	b.Compare(postgres.FinalSnapshot, managed.Show(reported.Get("settings.finalBackupConfig.enabled")), strconv.FormatBool(!env.Expires), "")

	// Even a suspended ttl promises none: deleting begins by lifting protection.
	if reported.Get("settings.finalBackupConfig.enabled") != false && env.Parameters.TTL == "" {
		b.Database.Running.FinalBackupDays = finalBackupDays
	}

	// A clone starts as its source is, and is changed once it runs.
	key := b.key
	if source := b.addClone(&r); source != nil {
		version, storage, key = majorOf(source), max(storage, source.Int("settings.diskSize")), source.Text(instanceKeyName)
	}
	parameters["databaseVersion"], parameters["deletionProtection"] = versionPrefix+version, goal.Protect
	parameters["settings"] = b.instanceSettings(goal, tier, availability, storage)
	b.Keep(&r, "region", "settings.diskType", pathNetwork)
	b.encrypt(&r, instanceKeyName, key)
	b.passesOn = storage > running.StorageGiB
	if !b.Database.Imported() {
		b.addFlags(&r, gate, goal.TakenOver)
	}
	if b.isClone = parameters["clone"] != nil; b.isClone {
		b.tellOfClonesKey(parameters.Text(instanceKeyName))
	} else if asked["clone"] != nil && parameters[instanceKeyName] == nil && env.Settings.GCP.EncryptionKey != "" {
		parameters[instanceKeyName] = env.Settings.GCP.EncryptionKey // The restore was given up, so it is a new database.
	}
	b.Add(r)
}

// commonSettings are those that the instance and its replicas share.
func (b *builder) commonSettings(tier, availability string, storage int) map[string]any {
	settings := make(map[string]any, 12) // The instance adds four.
	// From PostgreSQL 16 the default is Enterprise Plus, which refuses these tiers.
	settings["edition"], settings["tier"], settings["availabilityType"] = "ENTERPRISE", tier, availability
	settings["diskType"], settings["diskSize"], settings["diskAutoresize"] = "PD_SSD", storage, true
	settings["userLabels"] = b.labels()
	settings["ipConfiguration"] = map[string]any{"ipv4Enabled": false, "privateNetwork": b.network, "sslMode": "ENCRYPTED_ONLY"}
	return settings
}

func (b *builder) instanceSettings(goal postgres.Goal, tier, availability string, storage int) map[string]any {
	env, schedule := b.Env, managed.ScheduleFor(b.instance)
	finalBackup := map[string]any{"enabled": true, "retentionDays": finalBackupDays}
	if env.Expires {
		finalBackup = map[string]any{"enabled": false}
	}
	settings := b.commonSettings(tier, availability, storage)
	// Days count from 1, for Monday.
	settings["maintenanceWindow"] = map[string]any{"day": int(schedule.Day+6)%7 + 1, "hour": schedule.Hour}
	settings["backupConfiguration"] = map[string]any{
		"enabled":                     true,
		"startTime":                   fmt.Sprintf("%02d:00", schedule.BackupHour()),
		"pointInTimeRecoveryEnabled":  true,
		"transactionLogRetentionDays": min(goal.BackupDays, maxLogDays),
		// Covering whole days takes a daily backup at each end.
		"backupRetentionSettings": map[string]any{"retainedBackups": goal.BackupDays + 1, "retentionUnit": "COUNT"},
	}
	settings["finalBackupConfig"] = finalBackup
	// The cloud's own switch. deletionProtection binds only the provider.
	settings["deletionProtectionEnabled"] = goal.Protect
	return settings
}

// userPassword is the password that the function makes for the database's user.
func userPassword(observed compose.Observed) managed.Credential {
	return managed.Credential{
		Made: keyPassword, Reference: "passwordSecretRef", Word: compose.PasswordKey, Details: []string{"password", "attribute.password"},
		Accepts: func(object.Object) bool { return observed[keyInstance].Condition("Ready").IsTrue() },
	}
}

// child returns a resource that goes with the instance: Cloud SQL refuses to drop a
// user that owns anything, or a database in use.
func (b *builder) child(kind, key, name string, lifecycle v1alpha1.Lifecycle) compose.Resource {
	r := b.Resource(sqlAPI, kind, key, postgres.Suffix, lifecycle, map[string]any{"instance": b.instance, "deletionPolicy": "ABANDON"})
	b.Name(&r, name)
	// Nor is the provider asked to delete it. It would first look for it, which fails
	// for ever once the instance has gone.
	managed.Allow(&r, managed.Observe, managed.Create, managed.Update, managed.LateInitialize)
	return r
}

func (b *builder) user() compose.Resource {
	user := b.child("User", keyUser, b.Database.Owner(), v1alpha1.LifecyclePermanent)
	b.PublishDetails(&user, postgres.Suffix+"-user")
	return user
}

func (b *builder) addDatabaseAndUser() {
	if b.Database.Imported() {
		if b.Observed.Has(keyUser) {
			b.Add(b.user())
		}
		return
	}
	database, user := b.child("Database", keyDatabase, b.Database.Name(), v1alpha1.LifecycleData), b.user()
	password := userPassword(b.Observed)
	if managed.Rotated(b.Observed[keyUser].Object) {
		b.KeepMadePassword(password)
		b.Add(database, user)
		return
	}
	b.AddMadeCredential(&user, password, b.AddMadePassword(keyUser, password))
	// A lost clone comes back with its source's users, which the provider takes for ours.
	if b.isClone && b.Observed.Has(keyUser) && managed.Creating(b.Observed[keyInstance].Object) {
		password.Doubt(&user)
	}
	if !b.Observed.Has(keyPassword) {
		user.Wait = "its password is not stored yet" // The provider would read it as empty.
	}
	b.Add(database, user)
}
