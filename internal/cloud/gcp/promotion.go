package gcp

import (
	"fmt"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// pathLeaving is a label whose only use is that the provider reports it back.
const pathLeaving = "settings.userLabels.appenv-leaving"

// leaves reports whether the replica has been marked to go.
func (r replica) leaves() bool { return r.asked().Text(pathLeaving) != "" }

// removeReplica first has the provider look at it again. It polls only every few
// minutes, and would delete one that was promoted meanwhile, with its data.
func (b *builder) removeReplica(of replica) {
	health := managed.Health(of.Object)
	// A provider whose update fails looks again each time that it tries.
	failing := health.State == v1alpha1.ResourceError && of.Condition("Synced").Reason != object.ReasonPaused
	if of.Terminating() || managed.Creating(of.Object) || (of.leaves() && (of.reported().Text(pathLeaving) != "" || failing)) {
		return
	}
	r := b.replicaResource(of, v1alpha1.LifecycleReplaceable, of.asked().Clone())
	r.Object.Set("spec.forProvider."+pathLeaving, "true")
	managed.SkipLateInitialize(&r)
	if health.State != v1alpha1.ResourceError {
		health = compose.Health{State: v1alpha1.ResourceUpdating, Exists: true, Message: "it is removed once Cloud SQL confirms that it is still a replica"}
	}
	r.Health = func(object.Object) compose.Health { return health }
	b.Add(r)
}

// keepPromoted only observes it: the provider could do nothing but replace it.
func (b *builder) keepPromoted(of replica) {
	r := b.replicaResource(of, v1alpha1.LifecycleData, of.asked())
	managed.Allow(&r, managed.Observe)
	r.Health = nil
	b.Add(r)
	b.Notices = append(b.Notices, postgres.Promoted(r.Key),
		fmt.Sprintf("The instance %s stays in Cloud SQL until someone deletes it there.", of.Annotation(object.AnnotationExternalName)))
}
