package onprem

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// Administrators steer the operator with these annotations on a Cluster. The
// function leaves theirs as they are, and the status tells of them.
const (
	// hibernation also names the condition that is true once the pods are gone.
	hibernation     = "cnpg.io/hibernation"
	fencedInstances = "cnpg.io/fencedInstances"
	everyInstance   = "*"
)

func fenced(cluster object.Object) (instances []string) {
	if list := cluster.Annotation(fencedInstances); list != "" {
		_ = json.Unmarshal([]byte(list), &instances) // The operator ignores a bad one too.
	}
	return instances
}

// primaryStopped is true before the operator's counts say so.
func primaryStopped(cluster object.Object) bool {
	instances := fenced(cluster)
	return cluster.Condition(hibernation).IsTrue() || slices.Contains(instances, everyInstance) || slices.Contains(instances, cluster.Text("status.currentPrimary"))
}

// stoppedByHand says what has been stopped and how to start it, or returns "".
func (s clusterState) stoppedByHand() string {
	const advice = "; remove the annotation %s from the Cluster %s to start it again"
	switch instances := fenced(s.Object); {
	case s.Condition(hibernation).IsTrue() || (s.Annotation(hibernation) == "on" && !s.serving):
		return fmt.Sprintf("it is hibernated"+advice, hibernation, s.Name())
	case slices.Contains(instances, everyInstance):
		return fmt.Sprintf("every instance is fenced"+advice, fencedInstances, s.Name())
	case len(instances) > 0:
		return fmt.Sprintf("PostgreSQL is fenced on %s"+advice, schema.Join(instances, "and"), fencedInstances, s.Name())
	}
	return ""
}

// pauses tells of what the operator has been told to leave alone.
func pauses(cluster object.Object) (sentences []string) {
	for _, pause := range []struct{ annotation, effect string }{
		{"cnpg.io/reconciliationLoop", "The operator's reconciliation of the database is paused, so no change, repair or failover happens"},
		{"cnpg.io/reconcilePodSpec", "The operator's updates of the database's pods are paused, so a resize may not happen"},
	} {
		if cluster.Annotation(pause.annotation) == "disabled" {
			sentences = append(sentences, fmt.Sprintf("%s; remove the annotation %s from the Cluster %s to resume.", pause.effect, pause.annotation, cluster.Name()))
		}
	}
	return sentences
}
