package managed

import (
	"cmp"
	"strings"

	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// A Shape is what can be lowered about a database, as Compare takes them: "" is unknown.
type Shape struct {
	StorageGiB, HighAvailability, BackupDays, Protected string
}

func (s Shape) exceeds(other Shape) bool {
	return postgres.Lowers(s.StorageGiB, other.StorageGiB) || postgres.Lowers(s.BackupDays, other.BackupDays) ||
		postgres.Lowers(s.HighAvailability, other.HighAvailability) || postgres.Lowers(s.Protected, other.Protected)
}

// A Takeover tells how a cloud's provider may come by an existing database.
type Takeover struct {
	// Read returns the shape in a resource's spec or observation.
	Read func(object.Object) Shape
	// Automatic is true if the provider finds one by name, and so unannounced.
	Automatic bool
	// Expected, if set, reports whether the cloud gives reason to expect one.
	Expected func() bool
}

// TakeOver returns the goal for r, the database's resource, given the class and
// the days of backups that are requested.
func (b *Builder) TakeOver(r *compose.Resource, t Takeover, class string, backupDays int) postgres.Goal {
	observed, db := b.Observed[r.Key].Object, b.Database
	goal := postgres.Goal{Class: class, BackupDays: backupDays, Protect: b.Env.Protect}
	if db.Imported() {
		asked, running := t.Read(observed.Child("spec.forProvider")), t.Read(observed.Child("status.atProvider"))
		db.NeverLower(&goal, cmp.Or(running.BackupDays, asked.BackupDays), cmp.Or(running.Protected, asked.Protected))
		return goal
	}
	goal.TakenOver = b.takesOver(r.Key, t)
	// A provider updates what it finds at once, before the function hears of it.
	unseen := db.Running.Class == "" && (goal.TakenOver || t.Automatic)
	if unseen {
		Withhold(r, Update)
	}
	if !goal.TakenOver {
		return goal
	}
	if unseen {
		b.Env.Expires = false
	} else {
		asked, running := t.Read(observed.Child("spec.forProvider")), t.Read(observed.Child("status.atProvider"))
		if !db.Hold(&goal, db.Running, cmp.Or(running.BackupDays, asked.BackupDays), cmp.Or(running.Protected, asked.Protected)) {
			return goal
		}
	}
	r.Object.SetAnnotation(postgres.AnnotationTakenOver, "true")
	return goal
}

func (b *Builder) takesOver(key string, t Takeover) bool {
	observed, previous := b.Observed[key].Object, b.Env.Previous
	switch {
	case observed.Annotation(postgres.AnnotationTakenOver) != "":
		return true
	case observed == nil || previous.Database.Class != "" || b.Env.HasServed(postgres.Name):
		return false
	case (t.Expected != nil && t.Expected()) || b.Adopted(key) || !NamedFor(b.Env.Namespace, b.Env.Name, cloudName(observed)):
		return true
	case b.Database.Running.Class == "":
		return false
	case Found(observed):
		return true
	}
	// A copy comes up as its source is, and one of our own making as first asked.
	return b.Env.Parameters.RestoreFrom == nil && (!CreationRecorded(observed) || previous.Phase == "Failed") &&
		t.Read(observed.Child("status.atProvider")).exceeds(t.Read(observed.Child("spec.forProvider")))
}

// Found reports whether a resource that runs was not created by its provider,
// and has had its updates withheld since.
func Found(mr object.Object) bool { return withheld(mr) == Update && !CreationRecorded(mr) }

// NamedFor reports whether a cloud name was made for that environment, under any
// namePrefix. One without a namespace may have any name.
func NamedFor(namespace, name, cloudName string) bool {
	stem := compose.CloudStem("", namespace, name)
	return namespace == "" || strings.Contains(cloudName, stem[strings.LastIndex(stem, "-"):]+"-")
}
