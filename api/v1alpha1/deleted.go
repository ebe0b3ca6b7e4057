package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DeletedKind is the kind of a deleted environment's record.
const DeletedKind = "DeletedEnvironment"

// A DeletedEnvironment is the record of an environment that was deleted: all that
// is needed to bring it back, and no secret.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="ENVIRONMENT",type=string,JSONPath=`.spec.name`
// +kubebuilder:printcolumn:name="DELETED",type=date,JSONPath=`.spec.deletedAt`
// +kubebuilder:printcolumn:name="BY",type=string,JSONPath=`.spec.deletedBy`
// +kubebuilder:printcolumn:name="FINAL SNAPSHOT",type=string,JSONPath=`.spec.finalSnapshot`
type DeletedEnvironment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// What the environment was.
	//
	// +kubebuilder:validation:XValidation:rule="self.uid == oldSelf.uid",message="a record stands for one environment"
	Spec Deletion `json:"spec"`
}

// A Deletion describes an environment as it was when it was deleted.
type Deletion struct {
	// The environment's name.
	Name string `json:"name"`

	// Its UID, which tells it from a namesake.
	UID string `json:"uid"`

	// Its cloud.
	Provider string `json:"provider,omitempty"`

	// The target that it lived in. Absent on the top-level settings.
	Target string `json:"target,omitempty"`

	// The parameters that it had.
	//
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Parameters Parameters `json:"parameters"`

	// The storage that its database had grown to, in GiB.
	StorageGiB int `json:"storageGiB,omitempty"`

	// The snapshot that its deletion was to leave.
	FinalSnapshot string `json:"finalSnapshot,omitempty"`

	// How many days the cloud keeps a last backup, where there is no finalSnapshot.
	FinalBackupDays int `json:"finalBackupDays,omitempty"`

	// Its other snapshots, where they outlast it.
	//
	// +listType=atomic
	Snapshots []Snapshot `json:"snapshots,omitempty"`

	// Who deleted it. Absent if that was not done through appenv.
	DeletedBy string `json:"deletedBy,omitempty"`

	// When it was deleted.
	DeletedAt metav1.Time `json:"deletedAt"`
}
