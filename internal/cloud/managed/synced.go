package managed

import (
	"maps"

	"github.com/acme/function-appenv/internal/object"
)

// AssumeSynced makes a managed resource report what its spec asks for, and returns
// that report for the cloud to add to. It returns nil for any other object.
func AssumeSynced(mr object.Object) object.Object {
	asked := mr.Child("spec.forProvider")
	if asked == nil {
		return nil
	}
	if mr.Annotation(annotationObserved) == observedToImport && mr.Get("status.atProvider") == nil {
		return object.Object{} // Only the cloud knows what an import will find.
	}
	reported := mr.Ensure("status.atProvider")
	maps.Copy(reported, asked)
	if reported["id"] == nil {
		reported["id"] = KnownLater
	}
	mr.Set("status.conditions", []any{map[string]any{"type": "Ready", "status": "True"}})
	return reported
}

// KnownLater stands for a value that the cloud has yet to choose.
const KnownLater = "(known after creation)"
