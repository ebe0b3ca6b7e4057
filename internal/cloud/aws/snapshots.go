package aws

import (
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/snapshots"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

func (b *builder) snapshots() compose.Component {
	return snapshots.Component(b.Builder.Builder, b.Database, snapshots.Cloud{
		Resource: b.snapshot, Read: readSnapshot, Keeping: "RDS keeps and charges for it until it is taken off the list, even after the environment is deleted.",
	})
}

func (b *builder) snapshot(s snapshots.Snapshot) compose.Resource {
	instance := b.primary.Text("identifier")
	r := b.resource(kindSnapshot, s.Key, s.Suffix, v1alpha1.LifecycleData, object.Object{"dbInstanceIdentifier": instance})
	b.Keep(&r, "dbInstanceIdentifier")
	b.Name(&r, b.restorableName(instance)+"-"+b.Env.UniqueSuffix()+"-"+s.Label)
	b.KeepSnapshot(&r, s, managed.Create)
	return r
}

// restorableName starts the names of an instance's snapshots. restoreFrom knows a
// deleted environment only by the name that we would give it.
func (b *builder) restorableName(instance string) string {
	if b.restorable(instance) {
		return instance
	}
	return b.Env.CloudStem() + postgres.Suffix
}

func (b *builder) restorable(name string) bool {
	return b.Env.ClusterScoped || managed.NamedFor(b.Env.Namespace, b.Env.Name, name)
}

func readSnapshot(mr object.Object) (v1alpha1.Snapshot, string) {
	status, news := managed.ReadSnapshot(mr)
	status.Name, status.TakenAt = mr.Annotation(object.AnnotationExternalName), mr.Annotation(object.AnnotationCreatePending)
	switch reported := mr.Text("status.atProvider.status"); {
	case status.State == v1alpha1.SnapshotFailed && impatience.MatchString(news):
		status.State, news = v1alpha1.SnapshotCreating, "the database is busy"
	case status.State == v1alpha1.SnapshotAvailable && reported != "" && reported != "available":
		status.State, news = v1alpha1.SnapshotCreating, "RDS reports "+reported
	}
	return status, news
}
