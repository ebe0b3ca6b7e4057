package restapi

import (
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
)

// Actions that only a PlanRequest has, apart from Release.
const (
	// Rotate and Revoke have an update's plan.
	Rotate Action = "rotate"
	Revoke Action = "revoke"
	// Restore and Undelete have a creation's.
	Restore  Action = "restore"
	Undelete Action = "undelete"
	Release  Action = "release"
)

// A RotateRequest asks for new passwords.
type RotateRequest struct {
	Revoke bool `json:"revoke,omitempty" doc:"For a leak: every earlier password then stops working, and its connections are ended."`
}

// A RestoreRequest asks for a second environment, with a copy of the database that
// the first one's applications use. It has either a time or a snapshot.
type RestoreRequest struct {
	Time     string `json:"time,omitempty" doc:"The moment to copy, in RFC 3339."`
	Snapshot string `json:"snapshot,omitempty" doc:"The label or name of the snapshot to copy."`
	Into     string `json:"into,omitempty" doc:"The copy's name. The default is the environment's, followed by -restored."`
}

// An UndeleteRequest asks for a deleted environment again.
type UndeleteRequest struct {
	UID      string `json:"uid,omitempty" doc:"Picks one of several deleted namesakes. The default is the last, or the one that left the snapshot."`
	Snapshot string `json:"snapshot,omitempty" doc:"The default is its final snapshot."`
	Empty    bool   `json:"empty,omitempty" doc:"Bring back only its parameters."`
	Into     string `json:"into,omitempty" doc:"Another name for it, if its own is in use."`
}

// Backups says what can be restored under an environment's name.
type Backups struct {
	Source    string              `json:"source,omitempty" doc:"The environment whose database its applications use. Absent if there is none."`
	Earliest  time.Time           `json:"earliest,omitzero" doc:"Any moment from this one on can be restored, apart from the last few minutes. Absent if none can."`
	Snapshots []v1alpha1.Snapshot `json:"snapshots"`
	Deleted   []Deleted           `json:"deleted" doc:"Earlier environments with that name, the latest first."`
	Notes     []string            `json:"notes" doc:"What cannot be restored, and why."`
}

// Deleted is the record of a deleted environment.
type Deleted struct {
	Namespace string `json:"namespace"`
	v1alpha1.Deletion
}

// DeletedList holds records, the latest first.
type DeletedList struct {
	Items []Deleted `json:"items"`
}
