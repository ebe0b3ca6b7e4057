package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Status reports what is really running. A refused edit leaves it as it was,
// apart from the conditions; Summary accounts for that.
type Status struct {
	// Provisioning: not yet usable. Ready: usable, nothing pending. Updating:
	// usable, with a change in flight or waiting. Degraded: was usable, and a
	// part now reports an error or is unavailable. Failed: never usable, and a
	// part reports an error.
	Phase Phase `json:"phase,omitempty"`

	// One line on what is awaited, or the cloud's own error.
	Message string `json:"message,omitempty"`

	// The target that the environment lives in, for good. Absent on the platform's
	// top-level settings.
	Target string `json:"target,omitempty"`

	// The database's host:port.
	DBEndpoint string `json:"dbEndpoint,omitempty"`

	// The host of the cache's primary.
	CacheEndpoint string `json:"cacheEndpoint,omitempty"`

	// The database, as the cloud last reported it.
	Database DatabaseStatus `json:"database,omitempty,omitzero"`

	// The cache, as the cloud last reported it.
	Cache CacheStatus `json:"cache,omitempty,omitzero"`

	// Each part of the environment and its state.
	//
	// +listType=atomic
	Resources []ResourceStatus `json:"resources,omitempty"`

	// The name of the Secret that holds DATABASE_URL, REDIS_URL and their parts.
	ConnectionSecret string `json:"connectionSecret,omitempty"`

	// The environment whose database that Secret leads to, if it is not this one's own.
	// dbEndpoint is then that database's, and database still describes this one's own.
	DatabaseFrom string `json:"databaseFrom,omitempty"`

	// The last rotation of the passwords, and when the next is due.
	Credentials *Credentials `json:"credentials,omitempty"`

	// The snapshots that the parameter snapshots, or an add-on, has asked for.
	//
	// +listType=atomic
	Snapshots []Snapshot `json:"snapshots,omitempty"`

	// Each add-on and its state, in the order in which they run.
	//
	// +listType=atomic
	Addons []AddonStatus `json:"addons,omitempty"`

	// Set while appenv changes nothing in the cloud. Observed: an import waits for
	// approval. Released: the resources will outlast the environment.
	Management Management `json:"management,omitempty"`

	// Changes that were requested and are not yet running.
	//
	// +listType=atomic
	PendingChanges []PendingChange `json:"pendingChanges,omitempty"`

	// True while deletion protection is requested, or the cloud still reports
	// it on. Deleting the environment is refused until it is false.
	//
	// +optional
	Protected bool `json:"protected"`

	// When the ttl runs out. Absent without one, and while protected.
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`

	// What the requested sizes cost, where the platform team has set prices.
	EstimatedMonthlyCost *Cost `json:"estimatedMonthlyCost,omitempty"`

	// The last ten distinct sets of parameters that were accepted, oldest first.
	//
	// +listType=atomic
	History []Revision `json:"history,omitempty"`

	// Valid, DatabaseReady, CacheReady and AddonsReady, beside Crossplane's own.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// DatabaseStatus describes the running database.
type DatabaseStatus struct {
	// The host to connect to.
	Host string `json:"host,omitempty"`

	// The port to connect to.
	Port int `json:"port,omitempty"`

	// The running PostgreSQL version, such as 17.6.
	Version string `json:"version,omitempty"`

	// The cloud's name for the running size.
	Class string `json:"class,omitempty"`

	// The allocated storage, in GiB.
	StorageGiB int `json:"storageGiB,omitempty"`

	// Whether a standby takes over when the primary fails.
	HighAvailability bool `json:"highAvailability,omitempty"`

	// The number of read replicas that serve.
	Replicas int `json:"replicas,omitempty"`

	// Their hosts, with commas between.
	ReadHosts string `json:"readHosts,omitempty"`

	// The extensions from dbExtensions that have been created, with commas between.
	Extensions string `json:"extensions,omitempty"`

	// The cloud's id for this database. A replacement gets another.
	ID string `json:"id,omitempty"`

	// The id of a database that this one replaced. The environment stays
	// Degraded until the annotation platform.acme.io/accept-data-loss names it.
	LostID string `json:"lostId,omitempty"`

	// The snapshot that deleting the environment leaves behind. Where restoreFrom
	// is offered, it brings the data back from it.
	FinalSnapshot string `json:"finalSnapshot,omitempty"`

	// How many days the cloud keeps a last backup after deletion, where there is no
	// finalSnapshot. Only the platform team can restore it.
	FinalBackupDays int `json:"finalBackupDays,omitempty"`

	// The UID of the environment that is being copied, until the copy exists.
	SourceUID string `json:"sourceUid,omitempty"`

	// The id of that environment's database.
	SourceID string `json:"sourceId,omitempty"`

	// True if that environment, or its database, was replaced before the copy was
	// known to be made. Removing restoreFrom accepts whatever was copied.
	SourceReplaced bool `json:"sourceReplaced,omitempty"`

	// The UID of the Secret in which an operator keeps the password. If that is
	// deleted, the operator makes another, with a new password.
	PasswordSecretUID string `json:"passwordSecretUid,omitempty"`

	// When the last good backup ended, in RFC 3339. Only on-premises reports it.
	LastBackup string `json:"lastBackup,omitempty"`

	// True once it has stopped for the annotation platform.acme.io/closing.
	Closed bool `json:"closed,omitempty"`

	// When backups that restore to any moment began, in RFC 3339, where that is known.
	RestorableSince string `json:"restorableSince,omitempty"`

	// How many days back they reach at most. Absent on-premises, where the object
	// store decides.
	RestorableDays int `json:"restorableDays,omitempty"`

	// The name of the database within the server, unless it is app.
	Name string `json:"name,omitempty"`

	// The role that appenv administers it as, unless that is app.
	Owner string `json:"owner,omitempty"`
}

// CacheStatus describes the running cache.
type CacheStatus struct {
	// The primary's host.
	Host string `json:"host,omitempty"`

	// The port to connect to.
	Port int `json:"port,omitempty"`

	// The running engine version.
	Version string `json:"version,omitempty"`

	// The cloud's name for the running node size.
	Class string `json:"class,omitempty"`

	// The number of running nodes.
	Nodes int `json:"nodes,omitempty"`

	// Whether a replica takes over when the primary fails.
	Failover bool `json:"failover,omitempty"`

	// The running eviction policy, such as noeviction, once cacheEviction sets one.
	Eviction string `json:"eviction,omitempty"`
}

// A ResourceState says how one composed resource is doing.
type ResourceState string

// The states of a composed resource.
const (
	ResourceWaiting     ResourceState = "Waiting"
	ResourceCreating    ResourceState = "Creating"
	ResourceReady       ResourceState = "Ready"
	ResourceUpdating    ResourceState = "Updating"
	ResourceUnavailable ResourceState = "Unavailable"
	ResourceError       ResourceState = "Error"
)

// ResourceStatus describes one composed resource, so that clients need no
// access to it.
type ResourceStatus struct {
	// The resource's permanent key within the environment.
	Key string `json:"key"`

	// The resource's Kubernetes kind.
	Kind string `json:"kind"`

	// What it is for: database or cache. Absent if it serves both.
	Service string `json:"service,omitempty"`

	// Waiting, Creating, Ready, Updating, Unavailable or Error.
	State ResourceState `json:"state"`

	// Why the resource is not Ready, where that is known.
	Message string `json:"message,omitempty"`
}

// A Revision is a set of parameters that the environment has had.
type Revision struct {
	// Counts up from 1. Returning to an earlier set gives it a new number.
	Revision int `json:"revision"`

	// Numbers that this set had before, where another entry directly followed one.
	// +listType=atomic
	Formerly *[]int `json:"formerly,omitempty"` // A pointer keeps Revision comparable.

	// The SHA-256 of the parameters, as compact JSON with sorted keys.
	SHA256 string `json:"sha256"`

	// The parameters, with their defaults filled in.
	Parameters Parameters `json:"parameters"`
}

// Numbers returns the revision's former numbers, and then its own.
func (r *Revision) Numbers() []int {
	var numbers []int
	if r.Formerly != nil {
		numbers = append(numbers, *r.Formerly...)
	}
	return append(numbers, r.Revision)
}

// CostUnknown is the amount of an estimate that lacks a price.
const CostUnknown = "unknown"

// Cost is an estimate from the platform team's prices.
type Cost struct {
	// The sum for a month, such as 42.50, or unknown if a price is missing.
	Amount string `json:"amount"`

	// The currency of the amount.
	Currency string `json:"currency,omitempty"`

	// The settings that would have to hold a price for the amount to be known.
	//
	// +listType=atomic
	MissingPrices []string `json:"missingPrices,omitempty"`

	// What the estimate leaves out.
	Excludes string `json:"excludes,omitempty"`

	// True if the prices are samples, and not what anyone is charged.
	Sample bool `json:"sample,omitempty"`
}

// String returns the amount for people to read. A nil Cost is unknown.
func (c *Cost) String() string {
	switch {
	case c == nil || c.Amount == CostUnknown:
		return CostUnknown
	case c.Sample:
		return c.Amount + " " + c.Currency + " (sample prices)"
	}
	return c.Amount + " " + c.Currency
}
