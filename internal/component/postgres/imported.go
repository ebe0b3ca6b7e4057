package postgres

import (
	"strconv"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
)

// annotationImportedSize holds the dbSize that an imported database came with, which
// was perhaps only the default. It goes once another is asked for.
const annotationImportedSize = v1alpha1.Group + "/imported-size"

// Imported reports whether the database was there before, and named by importFrom.
func (d *Database) Imported() bool {
	return d.b.Env.Parameters.Imports(v1alpha1.ServiceDatabase) != ""
}

// KeepsItsSize reports whether an imported database has yet to be asked for another size.
func (d *Database) KeepsItsSize() bool {
	if !d.Imported() {
		return false
	}
	observed, env := d.b.Observed[d.key].Object, d.b.Env
	if observed.Annotation(v1alpha1.AnnotationEnvironment) == "" || d.b.Adopted(d.key) || d.Unclaimed {
		history := env.Previous.History
		return len(history) == 0 || history[0].Parameters.DBSize == env.Parameters.DBSize
	}
	return observed.Annotation(annotationImportedSize) == string(env.Parameters.DBSize)
}

// NoteImportedSize has r, the database's resource, remember KeepsItsSize.
func (d *Database) NoteImportedSize(r *compose.Resource) {
	if d.KeepsItsSize() {
		r.Object.SetAnnotation(annotationImportedSize, string(d.b.Env.Parameters.DBSize))
	}
}

// NeverLower raises a goal to what an imported database has. Only a new dbSize
// resizes it, and only deletionProtection: false lifts its protection.
func (d *Database) NeverLower(goal *Goal, backupDays, protected string) {
	if d.KeepsItsSize() && d.Running.Class != "" {
		goal.Class = d.Running.Class
	}
	days, _ := strconv.Atoi(backupDays)
	goal.BackupDays = max(goal.BackupDays, days)
	goal.Protect = goal.Protect || (protected == "true" && d.b.Env.Parameters.DeletionProtection == nil)
	d.HighAvailability = d.HighAvailability || d.Running.HighAvailability

	const leftAlone = "The imported database keeps its own network, parameters, logs and encryption, and is never given less than it has."
	d.b.Caveats = append(d.b.Caveats, leftAlone)
}
