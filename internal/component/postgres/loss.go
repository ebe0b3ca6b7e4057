package postgres

import (
	"cmp"
	"fmt"

	"github.com/acme/function-appenv/api/v1alpha1"
)

// originalID returns the id of the database that holds the environment's data.
// It is empty before there is one, and once its loss is accepted.
func (d *Database) originalID() string {
	previous := d.b.Env.Previous.Database
	if id := cmp.Or(previous.LostID, previous.ID); id != d.b.Env.AcceptedLoss {
		return id
	}
	return ""
}

// ReplacesLost reports whether the database that runs has taken the place of
// one whose loss was accepted.
func (d *Database) ReplacesLost() bool {
	accepted := d.b.Env.AcceptedLoss
	return accepted != "" && d.Running.ID != "" && d.Running.ID != accepted && d.Running.LostID == ""
}

// missing reports whether the resource of the database has disappeared. Only the
// XR's references may be gone, as after `kubectl replace`, so it is first looked for.
func (d *Database) missing() bool {
	return d.originalID() != "" && !d.b.Observed.Has(d.key) && !d.b.Searching(d.key)
}

// checkExists refuses to put an empty database in the place of a missing one.
// That would leave the XR Ready, so one call comes first that only withholds it.
func (d *Database) checkExists() {
	var wait string
	switch {
	case d.missing() && !d.b.Env.ShownReady():
		d.b.Refuse(v1alpha1.ReasonDatabaseMissing, "%s", d.report.DataLoss)
	case d.missing():
		wait = "it has disappeared"
	case d.b.Searching(d.key) && (d.originalID() != "" || d.mayRunOlderVersion()):
		wait = "looking for the existing database"
	}
	if r := d.b.Built(d.key); r != nil {
		r.Wait = cmp.Or(wait, r.Wait)
	}
}

func (d *Database) dataLoss() string {
	if id := d.originalID(); d.missing() {
		return fmt.Sprintf("The resource of database %s has disappeared, and an empty database will not be put in its place. Restore the resource, or %s", id, acceptAdvice(id))
	}
	db := d.Running
	if db.LostID == "" {
		return ""
	}
	if db.ID != "" && d.report.Successor != "" {
		return fmt.Sprintf("Database %s was replaced by %s. After %s it has the data; if the provider had to create it again, it does not. Check, restore the data if need be, then %s",
			db.LostID, db.ID, d.report.Successor, acceptAdvice(db.LostID))
	}
	fate := fmt.Sprintf("was replaced by %s, which may not hold its data", db.ID)
	if db.ID == "" {
		fate = "is gone, and the provider is creating another, without its data"
	}
	return fmt.Sprintf("Database %s %s. Restore the data, then %s", db.LostID, fate, acceptAdvice(db.LostID))
}

func acceptAdvice(id string) string {
	return fmt.Sprintf("annotate the environment with %s=%s to carry on.", v1alpha1.AnnotationAcceptDataLoss, id)
}
