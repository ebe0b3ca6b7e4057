package managed

import (
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/snapshots"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// KeepSnapshot allows the provider the actions that take a snapshot until it is taken,
// and to delete it only once it is leaving. So it outlives its resource.
func (b *Builder) KeepSnapshot(r *compose.Resource, s snapshots.Snapshot, taking ...string) {
	switch {
	case s.Leaving:
		Allow(r, Observe, Delete)
	case s.Taken:
		Allow(r, Observe)
	default:
		Allow(r, append([]string{Observe}, taking...)...)
	}
	b.dictated = append(b.dictated, r.Key)
}

// ReadSnapshot returns the state of a snapshot's resource, and any error.
func ReadSnapshot(mr object.Object) (v1alpha1.Snapshot, string) {
	switch health := Health(mr); {
	case Missing(mr):
		return v1alpha1.Snapshot{State: v1alpha1.SnapshotGone}, ""
	case health.State == v1alpha1.ResourceError:
		return v1alpha1.Snapshot{State: v1alpha1.SnapshotFailed}, health.Message
	case health.Exists:
		return v1alpha1.Snapshot{State: v1alpha1.SnapshotAvailable}, ""
	}
	return v1alpha1.Snapshot{State: v1alpha1.SnapshotCreating}, ""
}

// Missing reports whether the cloud lacks what a resource only observes.
func Missing(observedOnly object.Object) bool {
	return strings.Contains(problemOf(observedOnly), "external resource does not exist")
}
