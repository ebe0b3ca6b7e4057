// Package snapshots is the component behind the parameter snapshots: all that is the
// same on every cloud that can take them.
package snapshots

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

const (
	// Keys is followed by a snapshot's label.
	Keys = "db-snapshot-"
	// Path is the parameter that problems with snapshots concern.
	Path = "spec.parameters.snapshots"
)

// A Cloud takes snapshots.
type Cloud struct {
	// Resource returns the one for a snapshot. Only if it is leaving may deleting that
	// resource delete the snapshot.
	Resource func(s Snapshot) compose.Resource
	// Read describes an observed one, apart from its label, with any news of it.
	Read func(observed object.Object) (_ v1alpha1.Snapshot, news string)
	// Keeping says for how long the cloud keeps them, and Removal what taking one off
	// the list does, if that is not to delete it.
	Keeping, Removal string
}

// A Snapshot is one that is asked for, or that exists.
type Snapshot struct {
	Key, Label string
	// Suffix ends the name of its resource.
	Suffix string
	// Taken is true once it has been. It is never taken again, with other data.
	Taken, Leaving bool
}

// Wanted reports whether an environment needs Component.
func Wanted(b *compose.Builder) bool {
	return len(labelsOf(b)) > 0 || b.Observed.KeysFrom(Keys) != nil
}

// The add-ons' record lists labels in these, with commas between: the snapshots that
// add-ons want, and those of theirs that may go without approval.
const (
	AnnotationWanted = v1alpha1.Group + "/snapshots"
	AnnotationSpent  = v1alpha1.Group + "/spent-snapshots"
)

func recorded(b *compose.Builder, annotation string) []string {
	return strings.FieldsFunc(b.Observed[compose.KeyAddonRecord].Annotation(annotation), func(r rune) bool { return r == ',' })
}

// labelsOf returns the snapshots that the parameters or the add-ons want.
func labelsOf(b *compose.Builder) []string {
	labels := slices.Clip(b.Env.Parameters.SnapshotLabels())
	for _, label := range recorded(b, AnnotationWanted) {
		if (b.TakesSnapshots || b.Observed.Has(Keys+label)) && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels
}

// annotationTaken records when a snapshot was first seen to be complete.
const annotationTaken = v1alpha1.Group + "/taken"

type keeper struct {
	b      *compose.Builder
	db     *postgres.Database
	cloud  Cloud
	status []v1alpha1.Snapshot
}

// Component goes after the database's.
func Component(b *compose.Builder, db *postgres.Database, cloud Cloud) compose.Component {
	k := &keeper{b: b, db: db, cloud: cloud}
	return compose.Component{Name: "database-snapshots", PartOf: postgres.Name, Build: k.build, WriteStatus: func(status *v1alpha1.Status) { status.Snapshots = k.status }}
}

func (k *keeper) build() {
	b, wanted := k.b, labelsOf(k.b)
	var missing []string
	wait := ""
	if !k.db.Runs() || k.db.Running.LostID != "" {
		wait = "the database is not running"
	}
	for _, label := range wanted {
		// Clouds take one at a time.
		if state := k.add(label, "", wait); state == v1alpha1.SnapshotCreating {
			missing, wait = append(missing, label), cmp.Or(wait, "the snapshot "+label+" is taken first")
		}
	}
	if missing != nil && k.db.Running.ID != "" {
		b.Compare(compose.Property{Name: compose.FieldSnapshots, Noun: "snapshot", Effects: func(v1alpha1.PendingChange) []compose.Effect {
			return []compose.Effect{compose.Has(v1alpha1.ImpactNone, "Takes the snapshot %s. %s", schema.Join(missing, "and"), k.cloud.Keeping)}
		}}, list(slices.DeleteFunc(slices.Clone(wanted), func(label string) bool { return slices.Contains(missing, label) })), list(wanted), "")
	}
	k.remove(wanted)
}

func list(labels []string) string { return cmp.Or(strings.Join(labels, ","), "none") }

// remove marks those that are no longer listed, once that is approved. They go in a
// later call, when their resources are seen to allow it.
func (k *keeper) remove(wanted []string) {
	b := k.b
	var labels, identity []string
	spent := recorded(b, AnnotationSpent)
	for _, key := range b.Observed.KeysFrom(Keys) {
		label, observed := strings.TrimPrefix(key, Keys), b.Observed[key]
		switch {
		case slices.Contains(wanted, label) || observed.Annotation(v1alpha1.AnnotationDropped) != "":
		case slices.Contains(spent, label):
			k.add(label, "spent", "")
		default:
			labels, identity = append(labels, label), append(identity, key, observed.Text("metadata.uid"))
		}
	}
	if labels == nil {
		return
	}
	change := b.Compare(compose.Property{Name: "keptSnapshots", Noun: "removal of snapshots", Effects: func(v1alpha1.PendingChange) []compose.Effect {
		return []compose.Effect{compose.Has(v1alpha1.ImpactLosesData, cmp.Or(k.cloud.Removal, "Deletes the snapshot %s, which cannot be undone."), schema.Join(labels, "and"))}
	}}, list(slices.Concat(wanted, labels)), list(wanted), "")
	mark := b.Env.Annotation(v1alpha1.AnnotationApproveChanges)
	if change.Approval = b.Env.MissingApproval(identity...); change.Approval != "" {
		change.Why, mark = "a snapshot that is taken off the list cannot be brought back", ""
	}
	for _, label := range labels {
		k.add(label, mark, "")
	}
}

func (k *keeper) add(label, mark, wait string) v1alpha1.SnapshotState {
	observed := k.b.Observed[Keys+label].Object
	status, news := v1alpha1.Snapshot{State: v1alpha1.SnapshotCreating}, ""
	if observed != nil {
		status, news = k.cloud.Read(observed)
	}
	if status.Label = label; status.State == v1alpha1.SnapshotAvailable {
		status.TakenAt = cmp.Or(observed.Annotation(annotationTaken), status.TakenAt, observed.Text("metadata.creationTimestamp"))
	} else if status.TakenAt = observed.Annotation(annotationTaken); status.TakenAt != "" && status.State != v1alpha1.SnapshotGone {
		status.State, news = v1alpha1.SnapshotAvailable, "" // Its provider is silent, or cannot look.
	}

	r := k.cloud.Resource(Snapshot{Key: Keys + label, Label: label, Suffix: postgres.Suffix + "-snapshot-" + label, Taken: status.TakenAt != "", Leaving: mark != ""})
	r.Wait, r.Supporting = wait, true
	if status.TakenAt != "" {
		r.Object.SetAnnotation(annotationTaken, status.TakenAt)
	}
	if mark != "" {
		r.Object.SetAnnotation(v1alpha1.AnnotationDropped, mark)
	}
	state := map[v1alpha1.SnapshotState]v1alpha1.ResourceState{v1alpha1.SnapshotCreating: v1alpha1.ResourceCreating, v1alpha1.SnapshotFailed: v1alpha1.ResourceError}[status.State]
	r.Health = func(object.Object) compose.Health {
		return compose.Health{State: cmp.Or(state, v1alpha1.ResourceReady), Exists: true, Message: news}
	}
	if status.State == v1alpha1.SnapshotGone && slices.Contains(k.b.Env.Parameters.SnapshotLabels(), label) {
		k.b.Notices = append(k.b.Notices, fmt.Sprintf("The cloud no longer has the snapshot %s; take it off the list.", label))
	}
	k.b.Add(r)
	k.status = append(k.status, status)
	return status.State
}
