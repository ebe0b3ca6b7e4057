package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Annotations that ask for new passwords, each with any new value.
const (
	// AnnotationRotate leaves the previous passwords working until the rotation after.
	AnnotationRotate = Group + "/rotate"
	// AnnotationRevoke ends every earlier password, and its connections.
	AnnotationRevoke = Group + "/revoke"
)

// ScheduledPrefix starts the values that the server gives AnnotationRotate.
const ScheduledPrefix = "due-"

// RotateNever is the rotateEvery that opts out of the tier's.
const RotateNever = "never"

// A RotationState says how the last rotation went.
type RotationState string

// The states of a rotation.
const (
	Rotating       RotationState = "Rotating"
	Rotated        RotationState = "Rotated"
	RotationFailed RotationState = "Failed"
)

// Credentials describes the last rotation, and says when the next is due.
type Credentials struct {
	// Rotating, Rotated or Failed. In each, the published passwords work.
	State RotationState `json:"state,omitempty"`

	// The database's login that is published.
	Login string `json:"login,omitempty"`

	// When the published password was first proven.
	RotatedAt *metav1.Time `json:"rotatedAt,omitempty"`

	// When earlier passwords were last revoked.
	RevokedAt *metav1.Time `json:"revokedAt,omitempty"`

	// When rotateEvery calls for the next rotation. Absent during one.
	DueAt *metav1.Time `json:"dueAt,omitempty"`

	// The annotation platform.acme.io/rotate that this status has taken into account.
	Rotate string `json:"rotate,omitempty"`

	// The same for platform.acme.io/revoke.
	Revoke string `json:"revoke,omitempty"`
}

// RotationSeen reports whether the status describes the last request for a rotation.
func (e *ApplicationEnvironment) RotationSeen() bool {
	var seen Credentials
	if e.Status.Credentials != nil {
		seen = *e.Status.Credentials
	}
	return seen.Rotate == e.Annotations[AnnotationRotate] && seen.Revoke == e.Annotations[AnnotationRevoke]
}
