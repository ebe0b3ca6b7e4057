package addons

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/snapshots"
)

// backups are what snapshotBefore has left.
type backups struct {
	// Taken numbers them.
	Taken int        `json:"taken,omitempty"`
	Next  nextBackup `json:"next,omitzero"`
	// Latest is from before the latest run.
	Latest restorePoint `json:"latest,omitzero"`
	// Snapshots are the labels to keep, oldest first, and Spent those that may go.
	Snapshots []string `json:"snapshots,omitempty"`
	Spent     []string `json:"spent,omitempty"`
	// Sound is the last that followed a success. No string of failures pushes it out.
	Sound string `json:"sound,omitempty"`
}

type restorePoint struct {
	Snapshot string `json:"snapshot,omitempty"`
	Time     string `json:"time,omitempty"`
}

// A nextBackup is being made For the run with that revision.
type nextBackup struct {
	For string `json:"for,omitempty"`
	restorePoint
}

const defaultKept = 3

func (a *addon) wantsBackup() bool {
	return a.policy().SnapshotBefore && (a.b.Has(postgres.Name) || a.b.Env.Parameters.Lender() != "")
}

// takesSnapshot is false with a borrowed database: a snapshot would be of the wrong one.
func (a *addon) takesSnapshot() bool {
	return a.wantsBackup() && a.b.TakesSnapshots && a.b.Env.Parameters.Lender() == ""
}

// lacksBackup is true only once the database is known to have none.
func (a *addon) lacksBackup() bool {
	switch own := a.outlook.Status.Database; {
	case !a.wantsBackup() || a.takesSnapshot():
		return false
	case a.b.Env.Parameters.Lender() != "":
		return a.b.Lender != "" && !a.b.LentRestorable
	default:
		return own.ID != "" && own.RestorableDays == 0 && own.RestorableSince == ""
	}
}

// backUp reports whether the run has its way back, or must do without.
func (a *addon) backUp() bool {
	r := &a.now
	if !a.wantsBackup() || a.lacksBackup() {
		r.Next = nextBackup{}
		return true
	}
	if r.Next.For != a.wanted.revision || (r.Next.Snapshot != "") != a.takesSnapshot() {
		a.askForBackup()
	}
	if a.busy = true; r.Next.Snapshot != "" {
		return a.awaitSnapshot()
	}
	if r.Taken == a.was.Taken {
		r.Next.Time = cmp.Or(r.Next.Time, a.b.Observed[a.momentKey()].Text("metadata.creationTimestamp"))
	}
	a.wait = "the moment to restore to is being noted"
	return r.Next.Time != ""
}

func (a *addon) askForBackup() {
	r := &a.now
	label := func() string { return "before-" + a.name + "-" + strconv.Itoa(r.Taken) }
	// One that is there already would be from another time.
	for r.Taken++; a.b.Observed.Has(snapshots.Keys+label()) || slices.Contains(a.b.Env.Parameters.SnapshotLabels(), label()); {
		r.Taken++
	}
	if r.Next = (nextBackup{For: a.wanted.revision}); a.takesSnapshot() {
		r.Next.Snapshot, r.Snapshots = label(), append(slices.Clone(r.Snapshots), label())
	}
}

func (a *addon) awaitSnapshot() bool {
	r, label := &a.now, a.now.Next.Snapshot
	state := v1alpha1.SnapshotCreating
	for _, s := range a.outlook.Status.Snapshots {
		if s.Label == label {
			state = s.State
		}
	}
	a.wait = "the snapshot " + label + " is being taken"
	if state == v1alpha1.SnapshotFailed || state == v1alpha1.SnapshotGone {
		// This must not take the place of the run's own approval in the record.
		if code := a.code("snapshot", label); a.b.Env.Approves(code) {
			a.spend(slices.Index(r.Snapshots, label))
			a.askForBackup()
		} else {
			a.fault, a.retry = "the snapshot "+label+" failed, so it has not run", code
		}
	}
	return state == v1alpha1.SnapshotAvailable
}

// useBackup ties what was made to the run that begins, and lets the oldest go.
func (a *addon) useBackup() {
	r := &a.now
	r.Latest, r.Next = r.Next.restorePoint, nextBackup{}
	if r.Latest.Snapshot == "" {
		return
	}
	if a.was.Failure == "" && (a.was.Stage == done || a.was.Stage == "") {
		r.Sound = r.Latest.Snapshot
	}
	for len(r.Snapshots) > cmp.Or(a.policy().KeepSnapshots, defaultKept) {
		a.spend(slices.IndexFunc(r.Snapshots, func(label string) bool { return label != r.Sound }))
	}
}

func (a *addon) spend(i int) {
	if r := &a.now; i >= 0 {
		r.Spent, r.Snapshots = append(slices.Clone(r.Spent), r.Snapshots[i]), slices.Delete(slices.Clone(r.Snapshots), i, i+1)
	}
}

// forgetSpent also forgets one that the user has listed: from then on it is theirs.
func (a *addon) forgetSpent() {
	a.now.Spent = slices.DeleteFunc(slices.Clone(a.now.Spent), func(label string) bool {
		return !a.b.Observed.Has(snapshots.Keys+label) || slices.Contains(a.b.Env.Parameters.SnapshotLabels(), label)
	})
}
