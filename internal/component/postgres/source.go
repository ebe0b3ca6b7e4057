package postgres

import (
	"cmp"
	"fmt"
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const requireSourceEnvironment = "restore-source-environment"

// SourceEnvironment returns the environment that restoreFrom names, if it lives.
func (d *Database) SourceEnvironment() object.Object {
	return d.b.Require(requireSourceEnvironment, v1alpha1.APIVersion, v1alpha1.Kind, d.b.Env.Parameters.RestoreFrom.Environment)
}

// SourceSnapshot returns the snapshot that restoreFrom names, which has a label if
// its source lists it. known is false until Crossplane has looked for the source.
func (d *Database) SourceSnapshot() (_ v1alpha1.Snapshot, known bool) {
	asked := d.b.Env.Parameters.RestoreFrom.Snapshot
	var source v1alpha1.Status
	_ = object.Fill(&source, map[string]any{"snapshots": d.SourceEnvironment().Get("status.snapshots")}) // The API server has checked it.
	_, known = d.b.Env.Required[requireSourceEnvironment]
	for _, snapshot := range source.Snapshots {
		if snapshot.Label != asked && snapshot.Name != asked {
			continue
		}
		if snapshot.State != v1alpha1.SnapshotAvailable {
			d.b.Problems.Addf(PathRestoreFrom+".snapshot", "%q is %s, and only one that is Available can be restored; see `appenv backups %s`",
				asked, snapshot.State, d.b.Env.Parameters.RestoreFrom.Environment)
		}
		return snapshot, true
	}
	return v1alpha1.Snapshot{Name: asked}, known || !d.b.Searching(d.key)
}

// followSource holds a clone's source by its ids until the copy exists. Clouds
// know the source by name alone, and go on trying: they would copy a namesake.
func (d *Database) followSource() {
	from, last := d.b.Env.Parameters.RestoreFrom, d.b.Env.Previous.Database
	finished := last.ID != "" && !last.SourceReplaced
	if from == nil || from.Environment == "" || from.Snapshot != "" || finished || (d.Running.ID != "" && last.SourceUID == "") {
		return
	}
	source := d.SourceEnvironment()
	if lender := source.Text("status.databaseFrom"); lender != "" && !d.b.Observed.Has(d.key) {
		d.b.Notes = append(d.b.Notes, fmt.Sprintf("This copies the database of %q itself. Its applications use that of %q.", from.Environment, lender))
	}
	uid, id, lost := source.Text("metadata.uid"), source.Text("status.database.id"), source.Text("status.database.lostId")
	d.Running.SourceUID, d.Running.SourceID = cmp.Or(last.SourceUID, uid), cmp.Or(last.SourceID, id)
	d.Running.SourceReplaced = last.SourceReplaced || lost != "" || (uid != "" && uid != d.Running.SourceUID) || (id != "" && id != d.Running.SourceID)

	switch {
	case !d.Running.SourceReplaced:
		if d.Running.StorageGiB == 0 {
			d.StorageFloorGiB = max(d.StorageFloorGiB, source.Int("status.database.storageGiB"))
		}
	case d.b.Observed.Has(d.key):
		d.report.Serving = false
		d.report.Health[d.key] = compose.Health{State: v1alpha1.ResourceError, Exists: d.report.Health[d.key].Exists, Message: fmt.Sprintf(
			"the database of %q was replaced while it was being copied, so this one may hold a copy of the wrong one; restore into a new environment, or remove restoreFrom to accept whatever it holds", from.Environment)}
	case lost != "":
		d.b.Problems.Addf(PathRestoreFrom+".environment", "%q has lost its database %s, and a clone would copy one without its data; restore a snapshot, or accept the loss there first", from.Environment, lost)
	default:
		d.b.Problems.Addf(PathRestoreFrom+".environment", "the database of %q was replaced before it could be copied; restore into a new environment, or remove restoreFrom to start empty", from.Environment)
	}
}

// clockSkew lets a time pass that a fast clock took for the present. The cloud is
// asked again until it has come.
const clockSkew = 10 * time.Minute

// CheckTime refuses a moment of which a source can have no backup, given when those
// began and for how many days they are kept. The environment's own creation
// stands for now.
func (d *Database) CheckTime(since string, days int) {
	const path, layout = PathRestoreFrom + ".time", time.RFC3339
	from, now := d.b.Env.Parameters.RestoreFrom, d.b.Env.Created()
	moment, err := time.Parse(layout, from.Time)
	if err != nil || now.IsZero() {
		return
	}
	earliest, _ := time.Parse(layout, since)
	if oldest := now.AddDate(0, 0, -days); days > 0 && oldest.After(earliest) {
		earliest = oldest
	}
	switch {
	case moment.After(now.Add(clockSkew)):
		d.b.Problems.Addf(path, "%q is in the future; use a time before %s", from.Time, now.Format(layout))
	case moment.Before(earliest):
		d.b.Problems.Addf(path, "%q is before the oldest backup of %q; use a time after %s", from.Time, from.Environment, earliest.Format(layout))
	}
}
