// Package managed holds what Crossplane's cloud providers have in common.
package managed

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// tooEarly matches the failure of a first attempt that came before its group
// existed: a reference to something that we name resolves at once. If the group
// never arrives, its own error says why. The same goes for a composed password.
var tooEarly = regexp.MustCompile("(Subnet|Resource)GroupNotFound|`administrator_password_wo` is required")

// nameTaken matches the refusal to create what the provider cannot see, though
// it looks by name.
var nameTaken = regexp.MustCompile(`(?i)already ?(exists|used|in use)|NameNotAvailable`)

const nameTakenAdvice = "its name is taken, perhaps by this environment's own, and it is never given a second. The provider takes that over once it can see it, so check the account and region; one that was just deleted frees its name in time. The cloud says: "

// Health reads a managed resource's conditions. Ready only means that the
// resource exists: it stays True while the resource is stopped or failing.
func Health(mr object.Object) compose.Health {
	ready := mr.Condition("Ready")
	health := compose.Health{State: v1alpha1.ResourceCreating, Exists: ready.IsTrue()}
	if health.Exists {
		health.State = v1alpha1.ResourceReady
	}

	switch problem := problemOf(mr); {
	case !health.Exists && tooEarly.MatchString(problem):
		health.State = v1alpha1.ResourceWaiting
	case !health.Exists && nameTaken.MatchString(problem):
		health.State, health.Message = v1alpha1.ResourceError, nameTakenAdvice+problem
	case problem != "":
		health.State, health.Message = v1alpha1.ResourceError, problem
	case awaitsReference(mr):
		health.State = v1alpha1.ResourceWaiting
	case ready.Reason == "Unavailable":
		health.State, health.Message = v1alpha1.ResourceUnavailable, cmp.Or(ready.Message, "the provider reports it unavailable")
	}
	return health
}

// problemOf returns the error that a managed resource reports, or "".
func problemOf(mr object.Object) string {
	synced, operation := mr.Condition("Synced"), mr.Condition("LastAsyncOperation")
	switch {
	case synced.IsFalse() && strings.Contains(synced.Message, "cannot determine creation result"):
		return fmt.Sprintf("an operator is needed: the provider cannot tell whether it created %s %q. Check in the cloud; if it exists, set the annotation %s on %q to its id. Then remove the annotation %s",
			mr.Kind(), cloudName(mr), object.AnnotationExternalName, mr.Name(), object.AnnotationCreatePending)
	case mr.Paused(), synced.IsFalse() && synced.Reason == object.ReasonPaused:
		return "it is paused, so changes are not applied"
	case operation.IsFalse() && !takenOverSince(mr, operation):
		return cmp.Or(operation.Message, operation.Reason, "the last operation failed")
	case synced.IsFalse() && !awaitsReference(mr) && !stillRunning.MatchString(synced.Message) && !takenOverSince(mr, synced):
		return cmp.Or(synced.Message, synced.Reason, "the provider reports an error")
	}
	return ""
}

// takenOverSince reports a failure to create what the provider has now found. It
// stays on show until an update ends.
func takenOverSince(mr object.Object, failure object.Condition) bool {
	return Exists(mr) && strings.Contains(failure.Message, "create failed") && nameTaken.MatchString(failure.Message)
}

// awaitsReference reports a wait that providers present as an error.
func awaitsReference(mr object.Object) bool {
	synced := mr.Condition("Synced")
	return synced.IsFalse() && strings.Contains(synced.Message, "cannot resolve references")
}

// Referring refines the health of a resource that refers to others. Once they are
// all ready, a reference that still fails is more than a wait.
func Referring(mr object.Object, health compose.Health, referents ...object.Object) compose.Health {
	if health.State != v1alpha1.ResourceWaiting || !awaitsReference(mr) || slices.ContainsFunc(referents, func(o object.Object) bool { return !Exists(o) }) {
		return health
	}
	synced := mr.Condition("Synced")
	// The provider backs off, so a complaint from before they were there may stand
	// for a while. The times are in UTC, and compare as text.
	outdated := strings.Contains(synced.Message, "referenced field was empty") || slices.ContainsFunc(referents, func(o object.Object) bool {
		return synced.Since != "" && synced.Since <= o.Text("metadata.creationTimestamp")
	})
	if health.Message = synced.Message; !outdated {
		health.State = v1alpha1.ResourceError
	}
	return health
}

func cloudName(mr object.Object) string {
	return cmp.Or(mr.Text("spec.forProvider.identifier"), mr.Text("spec.forProvider.name"),
		mr.Annotation(object.AnnotationExternalName), mr.Name())
}

// Launching reports whether the cloud may be creating the resource. It then
// comes up as first asked, whatever its spec says by that time.
func Launching(mr object.Object) bool {
	started := mr.Annotation(object.AnnotationCreatePending) != "" || mr.Annotation(object.AnnotationCreateSucceeded) != ""
	// A failure stays on show while the provider tries again.
	last := mr.Condition("LastAsyncOperation")
	return started && !mr.Condition("Ready").IsTrue() && (!last.IsFalse() || tooEarly.MatchString(last.Message))
}

// Serving returns the state of a service whose resource has that key: it serves
// once that exists and has an address. One without does not count as ready.
func Serving(observed compose.Observed, key, host string) compose.State {
	health := Health(observed[key].Object)
	if host == "" && health.State == v1alpha1.ResourceReady {
		health.State, health.Message = v1alpha1.ResourceCreating, "the provider reports no address"
	}
	return compose.State{Serving: health.Exists && host != "" && !observed[key].Terminating(), Health: map[string]compose.Health{key: health}}
}

// Exists reports whether the cloud has the resource, even if it is failing.
func Exists(mr object.Object) bool { return mr.Condition("Ready").IsTrue() }

// Committed reports whether the resource exists, or soon will as first asked.
func Committed(mr object.Object) bool {
	return Launching(mr) || mr.Condition("Ready").IsTrue() || mr.Text("status.atProvider.id") != ""
}

// Protected reads the database's protection switches, and errs towards true. A
// resource that is being deleted can no longer be updated, so deleting one that
// the cloud still protects leaves it stuck.
func Protected(db object.Object, previous v1alpha1.Status, switches ...string) bool {
	if db.Annotation(annotationObserved) != "" {
		return false // Deleting its resource asks nothing of the cloud.
	}
	known, gone := db == nil, CreationFailing(db)
	for _, name := range switches {
		on, reported := db.Get("status.atProvider." + name).(bool)
		if (on && !gone) || db.Bool("spec.forProvider."+name) {
			return true
		}
		known = known || reported
	}
	return !known && !gone && previous.Protected && (previous.Database.ID != "" || Launching(db))
}

// Creating reports whether the provider has found the resource missing from
// the cloud, and set about making it.
func Creating(mr object.Object) bool {
	ready := mr.Condition("Ready")
	return ready.IsFalse() && ready.Reason == "Creating"
}

// CreationFailing reports whether the resource is missing from the cloud, and
// the last attempt to make it failed.
func CreationFailing(mr object.Object) bool { return Creating(mr) && !Launching(mr) }

// Incarnation returns an id for a database whose cloud id is only its name. It
// changes when the provider has had to create either the server or the database
// within it again. previous is the id that was last reported.
func Incarnation(previous string, server, database object.Object) string {
	if !server.Condition("Ready").IsTrue() || !database.Condition("Ready").IsTrue() {
		return ""
	}
	// A creation that follows any failed operation is recorded as failed, even
	// if it works. The times are in UTC, so they compare as text.
	var created string
	for _, annotation := range []string{object.AnnotationCreatePending, object.AnnotationCreateSucceeded, object.AnnotationCreateFailed} {
		created = max(created, server.Annotation(annotation), database.Annotation(annotation))
	}
	name := server.Annotation(object.AnnotationExternalName)
	// A resource that was only composed again has no record of its creation.
	if before, same := strings.CutPrefix(previous, name+"@"); same {
		created = max(created, before)
	}
	return strings.TrimSuffix(name+"@"+created, "@")
}

// CreatedAt returns when the provider asked for a resource that now exists, or "".
func CreatedAt(mr object.Object) string {
	if !Exists(mr) {
		return ""
	}
	return mr.Annotation(object.AnnotationCreatePending)
}
