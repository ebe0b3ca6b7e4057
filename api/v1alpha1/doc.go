// Package v1alpha1 defines the ApplicationEnvironment: what a developer asks
// for, and what comes back. The XRDs are generated from these types, and the
// function validates against the same schema.
//
// +kubebuilder:object:generate=true
// +groupName=platform.acme.io
package v1alpha1

// The environment's API group, version and kinds.
const (
	Group      = "platform.acme.io"
	Version    = "v1alpha1"
	APIVersion = Group + "/" + Version
	Kind       = "ApplicationEnvironment"
	ClaimKind  = "AppEnv"
)

// Labels on composed resources.
const (
	// LabelTeam holds the owning team.
	LabelTeam = "team"
	// LabelProvider holds the cloud that the resource was composed for.
	LabelProvider = Group + "/provider"
	// LabelTier holds the tier that the resource was last composed for.
	LabelTier = Group + "/tier"
	// LabelTarget holds the target that the resource lives in. It is absent on the
	// top-level settings.
	LabelTarget = Group + "/target"
	// LabelProtected is "true" on the stateful parts of a protected
	// environment. Admission refuses to delete them.
	LabelProtected = Group + "/protected"
	// LabelDataOf names the environment on volumes and Secrets that an operator
	// makes for it. Admission lets only their owners' deletion remove them.
	LabelDataOf = Group + "/data-of"
	// LabelCloudName holds the name that a database or cache has in its cloud, so that
	// an import finds whoever manages it already.
	LabelCloudName = Group + "/cloud-name"
)

// Annotations on environments and their composed resources.
const (
	// AnnotationEnvironment marks a composed resource as part of the
	// environment <namespace>/<name>. One without it is never adopted.
	AnnotationEnvironment = Group + "/environment"
	// AnnotationDisposable is "true" on composed resources that hold no data
	// and may be removed while the environment lives, such as firewall rules.
	AnnotationDisposable = Group + "/disposable"
	// AnnotationDropped marks a kept resource that is about to go: a cache's part or a
	// snapshot, with the code by which that was approved, or a password that is out of use.
	AnnotationDropped = Group + "/dropped"
	// AnnotationSentVersion is the major version that the function last asked an
	// on-premises database for. It tells an upgrade by hand from its own.
	AnnotationSentVersion = Group + "/sent-version"
	// AnnotationAcceptDataLoss names the cloud id of a lost database. It lets
	// the environment carry on with another.
	AnnotationAcceptDataLoss = Group + "/accept-data-loss"
	// AnnotationApproveChanges lets the pending changes with that approval code
	// go ahead, on a cloud that cannot keep them for a maintenance window.
	AnnotationApproveChanges = Group + "/approve-changes"
	// AnnotationDatabaseFrom is on a connection Secret that leads to the database of
	// the environment which it names.
	AnnotationDatabaseFrom = Group + "/database-from"
	// AnnotationClosing holds the UID of an environment that is about to be deleted. Its
	// database then stops, where only that completes its final snapshot.
	AnnotationClosing = Group + "/closing"
	// AnnotationRelease is "true" on an environment whose resources are to outlast it.
	// Only an administrator may set it.
	AnnotationRelease = Group + "/release"
	// AnnotationAllowDelete lets an administrator delete a protected object.
	AnnotationAllowDelete = Group + "/allow-delete"
)
