package onprem

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const (
	barmanPlugin = "barman-cloud.cloudnative-pg.io"

	methodPlugin, methodVolumes = "plugin", "volumeSnapshot"
)

var backups = compose.Property{Name: "backups", Effects: func(v1alpha1.PendingChange) []compose.Effect {
	return []compose.Effect{compose.Risks("The database will no longer be backed up.")}
}}

// addBackup schedules a daily backup, and sets the cluster up for it.
func (b *builder) addBackup(cluster object.Object, name string) {
	settings := b.Env.Settings.OnPrem.Backup
	spec := map[string]any{
		"cluster":   map[string]any{"name": name},
		"method":    settings.Method,
		"immediate": true,
		// Six fields, the first for seconds.
		"schedule": fmt.Sprintf("0 0 %d * * *", managed.ScheduleFor(name).BackupHour()),
		// So that backups outlive the environment.
		"backupOwnerReference": "none",
	}

	var ifRefused string
	switch settings.Method {
	case methodVolumes:
		snapshots := cluster.Ensure("backup.volumeSnapshot")
		snapshots["snapshotOwnerReference"] = "none"
		if settings.SnapshotClass != "" {
			snapshots["className"] = settings.SnapshotClass
		}
		ifRefused = "CloudNativePG does that unless the VolumeSnapshot CRDs were there when it started: install them and restart it, or choose another backup method"
		b.Caveats = append(b.Caveats, "Backups are kept until they are deleted by hand.")
	case methodPlugin:
		spec["pluginConfiguration"] = map[string]any{"name": barmanPlugin}
		cluster["plugins"] = []any{b.barman(name, majorOf(cluster.Text("imageName")))}
		b.Caveats = append(b.Caveats, "Backups are kept for as long as the ObjectStore says.")
	default:
		if settings.Method == "" && b.Observed.Has(keyBackup) {
			b.Problems.Addf("input.onprem.backup.method", "is missing, but this environment has backups; put it back, or set it to none to stop them")
		}
		if b.Observed.Has(keyBackup) {
			b.Compare(backups, "true", "false", "")
		}
		b.Caveats = append(b.Caveats, "The database is not backed up: the platform's settings name no method.")
		return
	}

	// The backups themselves outlive their schedule.
	r := b.resource(postgresAPI, "ScheduledBackup", keyBackup, b.name(keyBackup, postgres.Suffix), v1alpha1.LifecycleReplaceable, spec)
	r.IfRefused = ifRefused
	b.Add(r)
	if b.Database.Running.LastBackup == "" {
		b.Caveats = append(b.Caveats, "No backup has completed yet.")
	}
}

// observeBackups reads the Cluster's conditions, the one record that every
// method keeps. Each backup first makes LastBackupSucceeded false.
func observeBackups(report *postgres.Report, env *compose.Environment, seen compose.Observed) {
	cluster := seen[keyCluster]
	backup := cluster.Condition("LastBackupSucceeded")
	if backup.IsTrue() {
		report.Status.LastBackup = backup.Since
	}
	failure := seen[keyBackup].Text("status.error")
	for _, c := range []object.Condition{backup, cluster.Condition("ContinuousArchiving")} {
		if c.IsFalse() && strings.Contains(c.Reason, "Fail") {
			failure = cmp.Or(c.Message, c.Reason)
		}
	}
	if failure == "" || !seen.Has(keyBackup) {
		return
	}
	last := "there is no good backup yet"
	if at := cmp.Or(report.Status.LastBackup, env.Previous.Database.LastBackup); at != "" {
		last = "the last good backup is from " + at
	}
	report.Health[keyBackup] = compose.Health{State: v1alpha1.ResourceError, Exists: true, Message: failure + "; " + last}
}

// barman keeps an existing archive where it is. Each database gets a folder for
// each major version: the plugin refuses to write into an earlier database's,
// and an upgrade numbers the WAL afresh, which could overwrite the old files.
func (b *builder) barman(name, version string) map[string]any {
	observed := b.Observed[keyCluster]
	existing := archiveOf(observed.Object)
	store := b.RequireSetting("input.onprem.backup.objectStore", "the name of a Barman Cloud ObjectStore in each team's namespace",
		existing.Text("barmanObjectName"), b.Env.Settings.OnPrem.Backup.ObjectStore)
	stem := strings.TrimSuffix(existing.Text("serverName"), "-pg"+majorOf(observed.Text("spec.imageName")))
	folder := cmp.Or(stem, name+"-"+b.Env.UniqueSuffix()) + "-pg" + version
	return map[string]any{
		"name": barmanPlugin, "isWALArchiver": true,
		"parameters": map[string]any{"barmanObjectName": store, "serverName": folder},
	}
}

// archiveOf returns where a Cluster's log and backups go, or nil.
func archiveOf(cluster object.Object) object.Object {
	for _, plugin := range cluster.List("spec.plugins") {
		if plugin := object.From(plugin); plugin.Text("name") == barmanPlugin {
			return object.Object{"barmanObjectName": plugin.Text("parameters.barmanObjectName"), "serverName": cmp.Or(plugin.Text("parameters.serverName"), cluster.Name())}
		}
	}
	return nil
}
