package object

import "strings"

// Crossplane's own annotations and labels. crossplane-runtime declares them in
// packages that would add a third to the function's size; a test compares.
const (
	// AnnotationKey holds a composed resource's key.
	AnnotationKey = "crossplane.io/composition-resource-name"
	// AnnotationPaused stops an object's controller while it is "true".
	AnnotationPaused = "crossplane.io/paused"
	// AnnotationExternalName holds a managed resource's cloud name or id.
	AnnotationExternalName    = "crossplane.io/external-name"
	AnnotationCreatePending   = "crossplane.io/external-create-pending"
	AnnotationCreateSucceeded = "crossplane.io/external-create-succeeded"
	AnnotationCreateFailed    = "crossplane.io/external-create-failed"

	LabelComposite      = "crossplane.io/composite"
	LabelClaimName      = "crossplane.io/claim-name"
	LabelClaimNamespace = "crossplane.io/claim-namespace"
)

// KnownAs returns the namespace and name by which an XR's team knows it: its
// claim's, if it has one. A claim's author can choose the XR's own name, and
// with it could adopt another team's resources. Only Crossplane writes claimRef.
func (o Object) KnownAs() (namespace, name string) {
	if namespace = o.Namespace(); namespace == "" {
		if claim := o.Child("spec.claimRef"); claim.Text("name") != "" {
			return claim.Text("namespace"), claim.Text("name")
		}
	}
	return namespace, o.Name()
}

// AppliedFields returns the fields that Crossplane last applied to a composed
// resource, in the form of managedFields, or nil if o does not say.
func (o Object) AppliedFields() Object {
	for _, item := range o.List("metadata.managedFields") {
		if entry := From(item); strings.HasPrefix(entry.Text("manager"), "apiextensions.crossplane.io/composed") {
			return entry.Child("fieldsV1")
		}
	}
	return nil
}

// ReasonPaused is the reason of Synced once a controller has seen AnnotationPaused.
const ReasonPaused = "ReconcilePaused"

// Paused reports whether the object's controller is asked to leave it alone.
func (o Object) Paused() bool { return o.Annotation(AnnotationPaused) == "true" }
