package aws

import (
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// leavingMark is a value for finalSnapshotIdentifier, which the provider reports
// back and, with skipFinalSnapshot, never sends.
const leavingMark = "leaving"

// removeReplica first has the provider look at it again. It polls only every few
// minutes, and would delete one that was promoted meanwhile, with no snapshot.
func (b *builder) removeReplica(observed replica) {
	marked := observed.Text("spec.forProvider.finalSnapshotIdentifier") == leavingMark
	confirmed := observed.Text("status.atProvider.finalSnapshotIdentifier") == leavingMark && settled(observed.Object)
	// A provider whose update fails looks again each time that it tries, and a broken
	// replica cannot be promoted.
	failing := observed.health.State == v1alpha1.ResourceError && observed.Condition("Synced").Reason != object.ReasonPaused &&
		(observed.Condition("LastAsyncOperation").IsFalse() || !settled(observed.Object))
	if observed.Terminating() || managed.Creating(observed.Object) || (marked && (confirmed || failing)) {
		return
	}
	r := b.asItIs(observed, v1alpha1.LifecycleReplaceable)
	r.Object.Set("spec.forProvider.finalSnapshotIdentifier", leavingMark)
	delete(r.Object.Child("spec.forProvider"), "parameterGroupName") // An upgrade may change it meanwhile.
	managed.SkipLateInitialize(&r)
	r.Health = func(object.Object) compose.Health {
		if observed.health.State == v1alpha1.ResourceError {
			return observed.health
		}
		return compose.Health{State: v1alpha1.ResourceUpdating, Exists: true, Message: "it is removed once AWS confirms that it is still a replica"}
	}
	b.Add(r)
}

// keepPromoted only observes it, so that not even deleting the environment
// takes its data.
func (b *builder) keepPromoted(observed replica) {
	r := b.asItIs(observed, v1alpha1.LifecycleData)
	managed.Allow(&r, managed.Observe)
	r.Health = func(object.Object) compose.Health { return compose.Health{State: v1alpha1.ResourceReady, Exists: true} }
	b.Add(r)
	b.Notices = append(b.Notices, postgres.Promoted(observed.key), "The instance then stays in AWS, where it needs another name before a replica is added.")
}

func (b *builder) asItIs(observed replica, lifecycle v1alpha1.Lifecycle) compose.Resource {
	r := b.resource(kindInstance, observed.key, observed.suffix(), lifecycle, object.Object{})
	r.Object.Set("spec.forProvider", map[string]any(observed.Child("spec.forProvider").Clone()))
	b.Name(&r, b.cloudName(observed.key, observed.suffix()))
	return r
}
