package azure

import (
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/snapshots"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// maxBackups is how many on-demand backups a server can have.
const maxBackups = 7

func (b *builder) snapshots() compose.Component {
	labels := b.Env.Parameters.SnapshotLabels()
	if len(labels) > maxBackups {
		b.Problems.Addf(snapshots.Path, "%d are too many for azure; keep at most %d", len(labels), maxBackups)
	}
	return snapshots.Component(b.Builder.Builder, b.Database, snapshots.Cloud{
		Resource: b.backup, Read: readBackup, Keeping: "Azure keeps it only as long as its other backups, and deletes it with the server.",
	})
}

func (b *builder) backup(s snapshots.Snapshot) compose.Resource {
	if sku := b.primary.sku; burstable(sku) && !b.Observed.Has(s.Key) && !b.Problems.Concern(snapshots.Path) {
		b.Problems.Addf(snapshots.Path, "%q cannot be taken of the burstable %s; use %s", s.Label, sku, b.steadySizeOr("restoreFrom.time, which needs no snapshot"))
	}
	r := b.Resource(postgresAPI, "FlexibleServerBackup", s.Key, s.Suffix, v1alpha1.LifecycleData, object.Object{
		"name": s.Label + "-" + b.Env.UniqueSuffix(), "serverId": b.Observed[keyServer].Text("status.atProvider.id"),
	})
	b.Keep(&r, "name", "serverId")
	// Late initialisation is what saves the id that Azure gives it.
	b.KeepSnapshot(&r, s, managed.Create, managed.LateInitialize)
	return r
}

func readBackup(mr object.Object) (v1alpha1.Snapshot, string) {
	status, news := managed.ReadSnapshot(mr)
	status.Name = mr.Text("spec.forProvider.name")
	if at := mr.Text("status.atProvider.completedTime"); at != "" {
		status.TakenAt = managed.UTC(at)
	}
	if status.State == v1alpha1.SnapshotAvailable && (status.TakenAt == "" || mr.Annotation(object.AnnotationExternalName) == "") {
		status.State = v1alpha1.SnapshotCreating
	}
	return status, news
}

// snapshotTime returns the moment of the snapshot to restore, which is how Azure
// restores one, or "".
func (b *builder) snapshotTime() string {
	snapshot, known := b.Database.SourceSnapshot()
	if snapshot.Label == "" && known {
		b.Database.RefuseSnapshot("where only those of a live environment can be, and " + b.Env.Parameters.RestoreFrom.Environment + " lists no such one")
	}
	return snapshot.TakenAt
}
