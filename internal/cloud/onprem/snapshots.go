package onprem

import (
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/snapshots"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

func (b *builder) snapshots() compose.Component {
	keeping := "It is kept for as long as the ObjectStore says, even after the environment is deleted."
	if b.Env.Settings.OnPrem.Backup.Method == methodVolumes {
		keeping = "Its VolumeSnapshot is kept until it is deleted by hand, even after the environment is."
	}
	return snapshots.Component(b.Builder, b.Database, snapshots.Cloud{
		Resource: b.backup, Read: readBackup, Keeping: keeping,
		Removal: "Forgets the snapshot %s. The operator deletes none, so its data stays where the backups are.",
	})
}

// backup is named after the folder of the database's archive, which with a backup's id
// is all that a restore needs to know.
func (b *builder) backup(s snapshots.Snapshot) compose.Resource {
	cluster, method := b.Built(keyCluster).Object, b.Env.Settings.OnPrem.Backup.Method
	spec := object.Object{"cluster": map[string]any{"name": cluster.Name()}, "method": method}
	folder := cluster.Name() + "-" + b.Env.UniqueSuffix() + "-pg" + b.Database.Running.Version
	observed := b.Observed[s.Key].Object
	switch {
	case observed != nil:
		spec, folder = observed.Child("spec").Clone(), ""
	case b.Problems.Concern(snapshots.Path):
	case b.Database.Imported():
		b.Problems.Addf(snapshots.Path, "%q cannot be taken of an imported Cluster, whose backups are its own; remove it", s.Label)
	case method == methodPlugin:
		spec["pluginConfiguration"], folder = map[string]any{"name": barmanPlugin}, archiveOf(cluster).Text("serverName")
	case method != methodVolumes:
		b.Problems.Addf(snapshots.Path, "%q cannot be taken, since the platform's settings name no backup method; remove it", s.Label)
	}
	return b.resource(postgresAPI, "Backup", s.Key, folder+"-s"+compose.ShortHash(s.Label), v1alpha1.LifecycleData, spec)
}

func readBackup(backup object.Object) (v1alpha1.Snapshot, string) {
	status := v1alpha1.Snapshot{Name: backup.Name(), State: v1alpha1.SnapshotCreating}
	if backup.Text("spec.method") == methodPlugin {
		status.Name = ""
		if id, parts := backup.Text("status.backupId"), backupName.FindStringSubmatch(backup.Name()); id != "" && parts != nil {
			status.Name = parts[1] + "-" + strings.ToLower(id)
		}
	}
	switch backup.Text("status.phase") {
	case "completed":
		status.State, status.TakenAt = v1alpha1.SnapshotAvailable, backup.Text("status.stoppedAt")
	case "failed":
		status.State = v1alpha1.SnapshotFailed
	}
	return status, backup.Text("status.error")
}
