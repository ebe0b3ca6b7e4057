package fidelity

import (
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// rotate follows the passwords that the cloud sets: the owner's, and the cache's.
func (p *Plane) rotate() {
	e := p.Running("rotating", nil)
	secrets := []map[string]string{e.Secret()}
	for i, annotation := range []string{v1alpha1.AnnotationRotate, v1alpha1.AnnotationRotate, v1alpha1.AnnotationRevoke, v1alpha1.AnnotationRotate} {
		owner := e.Truth(Database).Passwords
		e.Annotate(annotation, p.Now.String())
		e.Converge()
		secrets = append(secrets, e.Secret())
		// The second ends the first password, and a revocation the owner's own too.
		if changed := !slices.Equal(owner, e.Truth(Database).Passwords); changed != (i == 1 || i == 2) || e.Status().Credentials.State != v1alpha1.Rotated {
			p.t.Errorf("in rotation %d the owner's password changed: %t; the status has %+v", i+1, changed, e.Status().Credentials)
		}
		want := []string{secrets[i]["REDIS_PASSWORD"], secrets[i+1]["REDIS_PASSWORD"]}
		if annotation == v1alpha1.AnnotationRevoke || !p.Cloud.RotatesCache {
			want = want[1:]
		}
		if got := e.Truth(Cache).Passwords; !slices.Equal(got, want) {
			p.t.Errorf("after rotation %d the cache takes %q, want %q", i+1, got, want)
		}
	}
	p.Restart()
	e.Converge()
	e.Remove()
}

func (p *Plane) snapshot() {
	e := p.Running("snapshotted", nil)
	e.Change(parameters{"snapshots": []any{"before-v2", "spare"}})
	p.Restart()
	e.Change(parameters{"snapshots": []any{"before-v2"}})
	taken := e.Status().Snapshots
	if len(taken) != 1 || taken[0].State != v1alpha1.SnapshotAvailable {
		p.t.Fatalf("the status has %+v", taken)
	}
	if kept, removed := p.rig.writes.naming(taken[0].Name), p.rig.writes.naming(strings.Replace(taken[0].Name, "before-v2", "spare", 1)); len(kept) != 1 || len(removed) != 2 {
		p.t.Errorf("want one taken, and the other taken and deleted, got %q and %q", kept, removed)
	}
	// A stand-in's clock is the real one.
	if at, _ := time.Parse(time.RFC3339, taken[0].TakenAt); at.After(p.Now) {
		p.Now = at
	}
	restored := e.Restore("by-label", parameters{"restoreFrom": parameters{"snapshot": "before-v2"}})
	restored.Converge()
	restored.Remove()
	e.Remove()
}

// takeOver imports, with the usual settings, what others have made.
func (p *Plane) takeOver() {
	usual := p.Settings.Clone()
	p.Settings.Set("tiers.prod.backupDays", 35)
	p.Settings["dbParameters"], p.Settings["logExports"] = map[string]any{"work_mem": "16MB"}, true
	old := p.Running("legacy", parameters{"tier": "prod", "dbSize": "large", "dbVersion": "16", "dbStorageGiB": 900, "cacheNodes": 2, "cacheEviction": "never", "team": "finance"})
	wanted, application := old.Importing(), old.Secret()
	old.Release()
	p.Poll()
	p.Settings = usual
	stem := compose.CloudStem("", "payments", "legacy")
	writes := len(p.rig.writes.naming(stem))
	if writes == 0 {
		p.t.Fatal("not even its creation counts as a write")
	}

	observe := func() *Environment {
		e := p.Create("imported", wanted)
		p.Settle()
		if p.Poll(); e.Status().Management != v1alpha1.ManagementObserved || len(e.Status().PendingChanges) == 0 || len(p.Mistakes()) > 0 {
			p.t.Fatalf("it does not wait for approval: %+v, %v, %q", e.Status(), e.Refusal, p.Mistakes())
		}
		return e
	}
	observe().Delete()
	p.Settle()
	e := observe()
	if sent := p.rig.writes.naming(stem)[writes:]; len(sent) > 0 {
		p.t.Fatalf("before approval the cloud got %q", sent)
	}

	before := e.reported()
	e.data = old.data
	e.Converge()
	ours := cmp.FilterPath(func(path cmp.Path) bool {
		key, _ := path.Last().(cmp.MapIndex)
		if (key == cmp.MapIndex{}) {
			return false
		}
		// Google's provider has a protection of its own, which no cloud reports.
		was, _ := key.Values()
		return slices.Contains(setByAnImport, key.Key().String()) || (key.Key().String() == "deletionProtection" && !was.IsValid())
	}, cmp.Ignore())
	if diff := cmp.Diff(before, e.reported(), ours); diff != "" {
		p.t.Errorf("the import changed more than it may (-before +after):\n%s", diff)
	}
	if now := e.Secret(); now["DATABASE_URL"] != application["DATABASE_URL"] || now["REDIS_URL"] != application["REDIS_URL"] {
		p.t.Errorf("the Secret went from %v to %v", application, now)
	}
	e.Annotate(v1alpha1.AnnotationRevoke, "1")
	e.Change(parameters{"dbStorageGiB": 2000, "deletionProtection": false})
	if db := e.Truth(Database); db.StorageGiB < 2000 || slices.Contains(db.Passwords, application["PGPASSWORD"]) {
		p.t.Errorf("it is not managed: %+v", db)
	}
	e.Remove()
}

// setByAnImport are the tags, and what only says how to change or delete.
var setByAnImport = strings.Fields(`tags tagsAll labels userLabels effectiveLabels terraformLabels
	applyImmediately skipFinalSnapshot finalSnapshotIdentifier deleteAutomatedBackups finalBackupConfig`)

func (e *Environment) reported() (all []object.Object) {
	for _, key := range []string{e.plane.Cloud.Database.Key, e.plane.Cloud.Cache.Key} {
		reported := e.Resource(key).Child("status.atProvider").Clone()
		delete(reported.Child("settings"), "version") // It counts Cloud SQL's edits.
		all = append(all, reported)
	}
	return all
}
