package v1alpha1

// DatabaseFrom names the environment whose database the connection Secret leads to.
type DatabaseFrom struct {
	// It cannot be deleted, or expire, while it is used. Use the name of an
	// environment in this namespace that has a database of its own.
	//
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	Environment string `json:"environment"`
}

// ImportFrom names what exists already, and is to be managed in place of something new.
//
// +kubebuilder:validation:XValidation:rule="has(self.database) || has(self.cache)",message="name a database, a cache or both"
type ImportFrom struct {
	// The database to take over. Use its name in the cloud: on azure as
	// resource-group/name, and on-premises that of a Cluster in this namespace.
	//
	// +kubebuilder:validation:MaxLength=154
	// +kubebuilder:validation:Pattern=`^([\w.()-]+/)?[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`
	Database string `json:"database,omitempty"`

	// The cache to take over. Use its name in the cloud: on azure as
	// resource-group/name.
	//
	// +kubebuilder:validation:MaxLength=154
	// +kubebuilder:validation:Pattern=`^([\w.()-]+/)?[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`
	Cache string `json:"cache,omitempty"`

	// Holds the owner's PGPASSWORD, and where they are needed PGUSER, PGDATABASE and
	// REDIS_PASSWORD. Use the name of a Secret in this namespace.
	//
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	PasswordSecret string `json:"passwordSecret,omitempty"`
}

// Imports returns the cloud name of the service that is imported, or "".
func (p *Parameters) Imports(service Service) string {
	switch {
	case p.ImportFrom == nil:
		return ""
	case service == ServiceDatabase:
		return p.ImportFrom.Database
	}
	return p.ImportFrom.Cache
}

// Lender returns the environment that databaseFrom names, or "".
func (p *Parameters) Lender() string {
	if p.DatabaseFrom == nil {
		return ""
	}
	return p.DatabaseFrom.Environment
}

// SnapshotLabels returns snapshots, or nil.
func (p *Parameters) SnapshotLabels() []string {
	if p.Snapshots == nil {
		return nil
	}
	return *p.Snapshots
}

// A Management says why appenv changes nothing in an environment's cloud.
type Management string

// The reasons for that.
const (
	// ManagementObserved is an import that has yet to be approved.
	ManagementObserved Management = "Observed"
	// ManagementReleased is an environment whose resources would outlast it.
	ManagementReleased Management = "Released"
)

// A SnapshotState says whether a snapshot can be restored.
type SnapshotState string

// The states of a snapshot.
const (
	SnapshotCreating  SnapshotState = "Creating"
	SnapshotAvailable SnapshotState = "Available"
	SnapshotFailed    SnapshotState = "Failed"
	SnapshotGone      SnapshotState = "Gone"
)

// A Snapshot is one that the parameter snapshots asked for.
type Snapshot struct {
	// Its entry in the parameter snapshots.
	Label string `json:"label"`

	// What restoreFrom.snapshot knows it by, even after the environment is deleted.
	Name string `json:"name,omitempty"`

	// Creating, Available, Failed or Gone.
	State SnapshotState `json:"state"`

	// When it was taken, in RFC 3339.
	TakenAt string `json:"takenAt,omitempty"`
}
