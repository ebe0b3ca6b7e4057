package onprem

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/job"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/sqljob"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// backupName splits a snapshot's name into its archive's folder, its major version, and
// a backup's id or the ending of a VolumeSnapshot. A folder alone stands for all of it.
var backupName = regexp.MustCompile(`^(.+-pg(\d+))(?:-(\d{8}t\d{6})|(-s[0-9a-f]{8}))?$`)

const archiveSource = "archive"

// fromArchive has a new database replay an archive up to target, or to its end.
func fromArchive(spec, archive, recovery object.Object) {
	recovery["source"] = archiveSource
	spec["externalClusters"] = []any{map[string]any{"name": archiveSource, "plugin": map[string]any{"name": barmanPlugin, "parameters": map[string]any(archive)}}}
}

// restoreSnapshot needs no source: the name says where the data is. Teams may share a
// bucket, so it must be one that this namespace gives.
func (b *builder) restoreSnapshot(r *compose.Resource, recovery object.Object) {
	const path = postgres.PathRestoreFrom + ".snapshot"
	from, spec := b.Env.Parameters.RestoreFrom, r.Object.Child("spec")
	snapshot, known := b.Database.SourceSnapshot()
	stem, parts := nameOf(b.Env.Namespace, from.Environment, postgres.Suffix), backupName.FindStringSubmatch(snapshot.Name)
	switch {
	case b.Problems.Concern(path):
		return
	case !known:
		r.Wait = "looking for its source"
		return
	case parts == nil || !strings.HasPrefix(snapshot.Name, stem+"-"):
		b.Problems.Addf(path, "%q is not a snapshot of %q in namespace %q; `appenv backups %[2]s` lists those that are", from.Snapshot, from.Environment, b.Env.Namespace)
		return
	}
	folder, major, id, ofVolume := parts[1], parts[2], parts[3], parts[4] != ""
	if wanted := b.Env.Parameters.DBVersion; wanted != "" && wanted < major {
		b.Problems.Addf("spec.parameters.dbVersion", "%q is below the snapshot's version %s, and PostgreSQL cannot be downgraded; remove dbVersion", wanted, major)
	}
	source := b.Database.RequireSource(postgresAPI, "Cluster", stem)
	spec["imageName"] = imageParts.ReplaceAllString(cmp.Or(source.Text("spec.imageName"), spec.Text("imageName")), "${1}:"+major+"${3}")
	fitSource(spec, source)
	if ofVolume {
		recovery.Set("volumeSnapshots.storage", map[string]any{"apiGroup": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot", "name": snapshot.Name})
		return
	}
	store := cmp.Or(archiveOf(source).Text("barmanObjectName"), b.Env.Settings.OnPrem.Backup.ObjectStore)
	if store == "" {
		b.Problems.Addf(path, "%q is in an object store, and the platform's settings name none; ask for onprem.backup.objectStore to be put back", from.Snapshot)
	}
	if fromArchive(spec, object.Object{"barmanObjectName": store, "serverName": folder}, recovery); id != "" {
		recovery["recoveryTarget"] = map[string]any{"backupID": strings.ToUpper(id), "targetImmediate": true}
	}
}

// restoreMoment replays the source's archive.
func (b *builder) restoreMoment(r *compose.Resource, source, recovery object.Object) {
	const path = postgres.PathRestoreFrom + ".time"
	from, archive, environment := b.Env.Parameters.RestoreFrom, archiveOf(source), b.Database.SourceEnvironment()
	since := environment.Text("status.database.restorableSince")
	switch {
	case source == nil:
		return
	case archive == nil:
		b.Problems.Addf(path, "%q cannot be restored, since only the backup method plugin keeps the log of %q; remove time to copy it as it is now", from.Time, from.Environment)
	case since == "" && environment != nil:
		b.Problems.Addf(path, "%q cannot be restored, since no backup of %q has completed yet; remove time to copy it as it is now", from.Time, from.Environment)
	}
	b.Database.CheckTime(since, 0)
	fromArchive(r.Object.Child("spec"), archive.Clone(), recovery)
	recovery.Set("recoveryTarget.targetTime", managed.UTC(from.Time))
	if r.Wait == "" && source.Int("status.readyInstances") > 0 && !b.Env.Created().IsZero() {
		b.Notes = append(b.Notes, "The restore first waits for its source to archive its log, which takes up to five minutes.")
		if outcome := b.awaitArchive(source, environment); !outcome.Succeeded() && !outcome.Failed {
			r.Wait = "its source has yet to archive its log, which takes up to five minutes"
		}
	}
}

// archiveSQL commits, and waits until that is archived. PostgreSQL stops a recovery
// only at a commit after its target, and fails if the archive ends sooner.
const archiveSQL = `DO $do$
DECLARE
  segment text;
BEGIN
  LOOP
    PERFORM pg_catalog.txid_current();
    COMMIT;
    segment := coalesce(segment, pg_catalog.pg_walfile_name(pg_catalog.pg_current_wal_insert_lsn()));
    EXIT WHEN (SELECT last_archived_wal >= segment COLLATE "C" FROM pg_catalog.pg_stat_archiver);
    PERFORM pg_catalog.pg_sleep(1);
  END LOOP;
END
$do$`

// awaitArchive may fail: the log up to the moment could be there all the same.
func (b *builder) awaitArchive(source, environment object.Object) job.Outcome {
	secret := b.Env.Parameters.RestoreFrom.Environment + "-connection"
	if environment.Text("status.databaseFrom") != "" {
		secret = b.Env.Parameters.RestoreFrom.Environment + "-" + compose.KeyOwnConnection
	}
	var connection []any
	for _, key := range []string{"PGHOST", "PGPORT", "PGUSER", "PGDATABASE", "PGSSLMODE", "PGPASSWORD"} {
		connection = append(connection, job.FromSecret(key, secret, key))
	}
	j := sqljob.Job{Purpose: "archive", Task: "wait for the source's log to be archived", SQL: archiveSQL}
	return j.With(runningImage(source), connection...).Add(b.Builder)
}

// observeArchive says since when the archive restores to any moment, and names it as
// what a deletion leaves. Each major version has its own, which begins with a backup.
func observeArchive(status *v1alpha1.DatabaseStatus, previous v1alpha1.DatabaseStatus, cluster object.Object) {
	archive := archiveOf(cluster)
	if archive == nil {
		return
	}
	if cmp.Or(status.Version, previous.Version) == previous.Version {
		status.RestorableSince = previous.RestorableSince
	}
	if status.RestorableSince == "" && status.LastBackup != "" && status.LastBackup != previous.LastBackup {
		status.RestorableSince = status.LastBackup
		created, _ := time.Parse(time.RFC3339, cluster.Text("metadata.creationTimestamp"))
		// A Cluster that is new to the status may have had daily backups for long.
		if last, _ := time.Parse(time.RFC3339, status.LastBackup); previous.LastBackup == "" && last.Sub(created) > 24*time.Hour && !created.IsZero() {
			status.RestorableSince = created.Format(time.RFC3339)
		}
	}
	if folder := archive.Text("serverName"); status.RestorableSince != "" && backupName.MatchString(folder) {
		status.FinalSnapshot = folder
	}
}
