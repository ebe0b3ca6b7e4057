package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// An ApplicationEnvironment is a PostgreSQL database and a Redis cache for one
// application. Their addresses and passwords arrive in the Secret that
// status.connectionSecret names, ready for envFrom.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=appenv
// +kubebuilder:printcolumn:name="TEAM",type=string,JSONPath=`.spec.parameters.team`
// +kubebuilder:printcolumn:name="PHASE",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="DATABASE",type=string,JSONPath=`.status.dbEndpoint`
// +kubebuilder:printcolumn:name="CACHE",type=string,JSONPath=`.status.cacheEndpoint`
// +kubebuilder:printcolumn:name="VALID",type=string,JSONPath=`.status.conditions[?(@.type=="Valid")].status`
// +kubebuilder:printcolumn:name="TIER",type=string,JSONPath=`.spec.parameters.tier`,priority=1
// +kubebuilder:printcolumn:name="TARGET",type=string,JSONPath=`.status.target`,priority=1
// +kubebuilder:printcolumn:name="PROTECTED",type=boolean,JSONPath=`.status.protected`,priority=1
// +kubebuilder:printcolumn:name="EXPIRES",type=string,JSONPath=`.status.expiresAt`,priority=1
// +kubebuilder:printcolumn:name="MESSAGE",type=string,JSONPath=`.status.message`,priority=1
type ApplicationEnvironment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// What the environment should be.
	Spec Spec `json:"spec"`

	// What is really running.
	Status Status `json:"status,omitempty"`
}

// Spec is what a developer asks for. Crossplane adds its own fields beside it.
type Spec struct {
	// The environment's parameters. Only team is required.
	Parameters Parameters `json:"parameters"`
}

// A Size is looked up in the platform team's size maps, which may add to these.
//
// +kubebuilder:validation:Enum=small;medium;large
type Size string

// The sizes of a database or cache.
const (
	SizeSmall  Size = "small"
	SizeMedium Size = "medium"
	SizeLarge  Size = "large"
)

// A Tier selects availability, backups, protection and the timing of changes.
// The platform team may add to these.
//
// +kubebuilder:validation:Enum=dev;staging;prod
type Tier string

// The tiers of an environment.
const (
	TierDev     Tier = "dev"
	TierStaging Tier = "staging"
	TierProd    Tier = "prod"
)

// Parameters describe an environment in terms that hold on every cloud.
//
// +kubebuilder:validation:XValidation:rule="oldSelf.tier != 'prod' || self.tier == 'prod' || has(self.deletionProtection)",message="leaving the prod tier could lift deletion protection; set deletionProtection to true or false in the same edit",fieldPath=".tier"
// +kubebuilder:validation:XValidation:rule="!has(self.restoreFrom) || (has(oldSelf.restoreFrom) && self.restoreFrom == oldSelf.restoreFrom)",message="restoreFrom can only be set when the environment is created; restore into a new environment",fieldPath=".restoreFrom"
// +kubebuilder:validation:XValidation:rule="!has(self.ttl) || has(oldSelf.ttl)",message="ttl can only be set when the environment is created; it may then be extended or removed",fieldPath=".ttl"
// +kubebuilder:validation:XValidation:rule="!has(self.ttl) || !has(self.deletionProtection) || !self.deletionProtection",message="an environment cannot both expire and be protected; remove ttl or deletionProtection",fieldPath=".ttl"
// +kubebuilder:validation:XValidation:rule="!has(self.target) || (has(oldSelf.target) && self.target == oldSelf.target)",message="target can only be set when the environment is created, since data cannot move; restore into a new environment",fieldPath=".target"
// +kubebuilder:validation:XValidation:rule="!has(self.services) || 'database' in self.services || (has(oldSelf.services) && !('database' in oldSelf.services))",message="the database is never dropped; to be rid of it, delete the environment",fieldPath=".services"
// +kubebuilder:validation:XValidation:rule="has(self.importFrom) == has(oldSelf.importFrom) && (!has(self.importFrom) || self.importFrom == oldSelf.importFrom)",message="importFrom can only be set when the environment is created, and then stays as it is",fieldPath=".importFrom"
type Parameters struct {
	// The team that owns the environment. It labels every resource and tags it
	// in the cloud. Use 1 to 54 letters, digits and inner hyphens.
	//
	// +kubebuilder:validation:MaxLength=54
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$`
	Team string `json:"team"`

	// The database's size. Changing it restarts the database and keeps the
	// data. Storage never shrinks.
	//
	// +kubebuilder:default=small
	DBSize Size `json:"dbSize,omitempty"`

	// The number of cache nodes: one primary, and the rest replicas.
	//
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=5
	CacheNodes int `json:"cacheNodes,omitempty"`

	// The size of each cache node.
	//
	// +kubebuilder:default=small
	CacheSize Size `json:"cacheSize,omitempty"`

	// The tier sets high availability, backup retention, deletion protection,
	// and whether changes wait for the maintenance window. Leaving prod needs
	// deletionProtection set explicitly.
	//
	// +kubebuilder:default=dev
	Tier Tier `json:"tier,omitempty"`

	// The PostgreSQL major version, from those that the platform offers. Unset,
	// it stays at the running version. Raising it upgrades the database, which
	// cannot be undone. Use a major version alone, such as "17".
	//
	// +kubebuilder:validation:Pattern=`^[1-9][0-9]$`
	DBVersion string `json:"dbVersion,omitempty"`

	// The least storage for the database, in GiB. Unset, it follows dbSize.
	// Storage grows by itself as it fills, and never shrinks.
	//
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65536
	DBStorageGiB int `json:"dbStorageGiB,omitempty"`

	// Whether deleting the environment is refused. Unset, it follows the tier.
	// After switching it off, wait for status.protected to turn false.
	DeletionProtection *bool `json:"deletionProtection,omitempty"`

	// How long after its creation the environment expires, and may be deleted
	// with no final snapshot. It can be set only at creation, then extended or
	// removed. Protection from the tier suspends it. Use minutes, hours or days,
	// such as 90m, 72h or 7d.
	//
	// +kubebuilder:validation:MaxLength=6
	// +kubebuilder:validation:Pattern=`^[1-9][0-9]{0,4}[mhd]$`
	// +kubebuilder:validation:XValidation:rule="int(self.substring(0, size(self) - 1)) * (self.endsWith('d') ? 1440 : self.endsWith('h') ? 60 : 1) >= int(oldSelf.substring(0, size(oldSelf) - 1)) * (oldSelf.endsWith('d') ? 1440 : oldSelf.endsWith('h') ? 60 : 1)",message="ttl can be extended or removed, but not shortened; to end the environment sooner, delete it"
	TTL string `json:"ttl,omitempty"`

	// Start the database as a copy of another environment's, in the same
	// namespace. It can be set only at creation, and removed later.
	RestoreFrom *RestoreFrom `json:"restoreFrom,omitempty"`

	// The account and region to live in, from those that the platform offers.
	// Unset, the tier chooses. It can be set only at creation, and the environment
	// never moves. Use the name of a target.
	//
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
	Target string `json:"target,omitempty"`

	// What the environment has. Unset, it is both. One can be added later. Dropping
	// the cache erases it, and waits for approval. The database is never dropped.
	//
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=2
	Services *[]Service `json:"services,omitempty"` // Pointers keep Parameters comparable.

	// The number of read replicas, reached through DATABASE_READ_URL. They hold no
	// data of their own, and can be removed.
	//
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=5
	DBReplicas int `json:"dbReplicas,omitempty"`

	// PostgreSQL extensions to create in the database, from those that the platform
	// offers. One taken off the list stays installed. Use names such as pg_trgm.
	//
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z][a-z0-9_-]*$`
	DBExtensions *[]string `json:"dbExtensions,omitempty"`

	// Which keys a full cache throws out: never, for job queues, refuses writes
	// instead; volatile drops only keys that expire; all drops any. Unset, it is the
	// cloud's default.
	CacheEviction Eviction `json:"cacheEviction,omitempty"`

	// How often the passwords are replaced. Unset, it follows the tier. Applications
	// must read the Secret again within that time. Use never, or minutes, hours or
	// days, such as 30d.
	//
	// +kubebuilder:validation:MaxLength=6
	// +kubebuilder:validation:Pattern=`^(never|[1-9][0-9]{0,4}[mhd])$`
	RotateEvery string `json:"rotateEvery,omitempty"`

	// Snapshots of the database, each taken when it joins the list. Taking one off
	// deletes it, and waits for approval. Use labels of up to 40 lower-case letters,
	// digits and single inner hyphens, starting with a letter.
	//
	// +listType=set
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MaxLength=40
	// +kubebuilder:validation:items:Pattern=`^[a-z](-?[a-z0-9])*$`
	Snapshots *[]string `json:"snapshots,omitempty"`

	// Have the connection Secret lead to another environment's database. This one's
	// own is kept, so removing the parameter swaps back.
	DatabaseFrom *DatabaseFrom `json:"databaseFrom,omitempty"`

	// Take over an existing database or cache. Only an administrator can set it, at
	// creation. Nothing is changed until the differences are approved.
	ImportFrom *ImportFrom `json:"importFrom,omitempty"`

	// What else to deliver, by its name in the platform's catalogue: jobs, charts,
	// manifests and Terraform modules. They run after the database and the cache.
	//
	// +kubebuilder:validation:MaxProperties=100
	Addons *map[string]Addon `json:"addons,omitempty"`
}

// RestoreFrom names the data that a new environment starts with.
//
// +kubebuilder:validation:XValidation:rule="!has(self.time) || !has(self.snapshot)",message="set time or snapshot, not both"
type RestoreFrom struct {
	// The environment to copy. With snapshot, it may have been deleted. Use the
	// name of an environment in this namespace.
	//
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	Environment string `json:"environment"`

	// The moment to copy, within the source's backup retention. Unset, it is the
	// latest that the cloud can restore. Use an RFC 3339 time, such as
	// 2026-01-31T09:30:00Z.
	//
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Format=date-time
	Time string `json:"time,omitempty"`

	// A snapshot of that environment, such as its status.database.finalSnapshot,
	// or while it lives one of the labels in its snapshots.
	// Use lower-case letters, digits and single inner hyphens, starting with a
	// letter, or with rds: for an automated one.
	//
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^(rds:)?[a-z](-?[a-z0-9])*$`
	Snapshot string `json:"snapshot,omitempty"`
}
