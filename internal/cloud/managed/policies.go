package managed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// The actions that a resource's management policies may allow its provider.
const (
	Observe        = "Observe"
	Create         = "Create"
	Update         = "Update"
	Delete         = "Delete"
	LateInitialize = "LateInitialize"
)

var allActions = []string{Observe, Create, Update, Delete, LateInitialize}

const (
	pathPolicies = "spec.managementPolicies"
	// annotationWithheld tells an action that the function holds back for a while
	// from one that an administrator has taken away. It also lists those that were
	// left, so that it says nothing once someone else has changed them.
	annotationWithheld = "platform.acme.io/withheld-action"
	// annotationObserved says why the function has a resource only observed, and
	// annotationOtherwise lists the actions that it would have if not for that.
	annotationObserved  = "platform.acme.io/only-observed"
	annotationOtherwise = "platform.acme.io/policies-otherwise"

	observedToImport, observedToRelease = "import", "release"
)

// Allow lets the provider take only these actions on r.
func Allow(r *compose.Resource, actions ...string) {
	r.Object.Set(pathPolicies, object.ListOf(actions...))
}

// SkipLateInitialize stops the provider from copying the cloud's values into
// r's spec, where they would later conflict with a change. Only a resource that
// we name can do without it: it is also how a cloud's own id gets saved.
func SkipLateInitialize(r *compose.Resource) { Allow(r, Observe, Create, Update, Delete) }

// Withhold keeps the provider from one action on r, until a call leaves this out.
func Withhold(r *compose.Resource, action string) { r.Object.SetAnnotation(annotationWithheld, action) }

// OnlyObserve keeps the provider from every other action on r, until a call leaves this out.
func OnlyObserve(r *compose.Resource) { r.Object.SetAnnotation(annotationObserved, observedToImport) }

// OnlyObserved reports whether mr's provider changes nothing in the cloud.
func OnlyObserved(mr object.Object) bool {
	return slices.Equal(mr.Texts(pathPolicies), []string{Observe})
}

func actionsOf(mr object.Object) []string {
	if otherwise := mr.Annotation(annotationOtherwise); otherwise != "" && OnlyObserved(mr) {
		return strings.Fields(otherwise)
	}
	if listed := mr.Texts(pathPolicies); mr.Get(pathPolicies) != nil && !slices.Contains(listed, "*") {
		return listed
	}
	return allActions
}

func withholding(left []string) string { return ", leaving " + strings.Join(left, " ") }

// withheld returns the action that the function holds back from mr, or "".
func withheld(mr object.Object) string {
	if record := mr.Annotation(annotationWithheld); record != "" {
		if action, ours := strings.CutSuffix(record, withholding(actionsOf(mr))); ours {
			return action
		}
	}
	return ""
}

// Allows reports whether mr's policies have the action, or lack it only because
// the function withholds it.
func Allows(mr object.Object, action string) bool { return allowedTo(mr)(action) }

// allowedTo reads mr once, for several questions.
func allowedTo(mr object.Object) func(action string) bool {
	actions, held := actionsOf(mr), withheld(mr)
	return func(action string) bool { return slices.Contains(actions, action) || held == action }
}

// Policies is the last component of every cloud. It gives no resource an action
// that an administrator has taken away: one that is only observed here may be
// another control plane's to manage.
func (b *Builder) Policies() compose.Component {
	return compose.Component{Name: "management-policies", Build: func() {
		var frozen []string
		for i := range b.Resources {
			r := &b.Resources[i]
			if r.Object.Child("spec.forProvider") == nil {
				continue
			}
			if !slices.Contains(b.dictated, r.Key) && !narrow(r, b.Observed[r.Key].Object) {
				frozen = append(frozen, r.Key)
			}
			if b.Env.Released {
				r.Object.SetAnnotation(annotationObserved, observedToRelease)
			}
			if r.Object.Annotation(annotationObserved) != "" {
				r.Object.SetAnnotation(annotationOtherwise, strings.Join(actionsOf(r.Object), " "))
				Allow(r, Observe)
			}
		}
		b.labelCloudNames()
		if frozen != nil {
			note := fmt.Sprintf("No change is applied to %s, which an administrator has set to be only observed.", schema.Join(frozen, "and"))
			b.Caveats, b.Cautions = append(b.Caveats, note), append(b.Cautions, note)
		}
	}}
}

// narrow takes from r's policies what is not allowed or is withheld. It reports
// false if an administrator has taken updates away.
func narrow(r *compose.Resource, observed object.Object) (updates bool) {
	wanted, held := actionsOf(r.Object), r.Object.Annotation(annotationWithheld)
	// Policies that name Delete would override this older way to keep a resource.
	orphan := observed.Text("spec.deletionPolicy") == "Orphan" && (held != "" || r.Object.Get(pathPolicies) != nil)
	allows := allowedTo(observed)
	denied := func(action string) bool { return !allows(action) || (orphan && action == Delete) }
	// The function itself ends late initialisation, and may need it again.
	restricted := slices.ContainsFunc(wanted, func(action string) bool { return action != LateInitialize && denied(action) })
	if !restricted && held == "" {
		return true
	}

	left := slices.DeleteFunc(slices.Clone(wanted), func(action string) bool { return action == held || (restricted && denied(action)) })
	Allow(r, left...)
	if held != "" && !denied(held) {
		r.Object.SetAnnotation(annotationWithheld, held+withholding(left))
	} else {
		delete(r.Object.Child("metadata.annotations"), annotationWithheld)
	}
	return !denied(Update) || !slices.Contains(wanted, Update)
}

// Shelter is for a group that the database or the cache lives in. The cloud
// never deletes one that is in use, so deleting its resource would hang for
// good. Without Delete the provider lets go of it, and it is composed again.
func (b *Builder) Shelter(r *compose.Resource) {
	if !b.Observed[r.Key].Terminating() {
		return
	}
	Withhold(r, Delete)
	r.Health = func(mr object.Object) compose.Health {
		return compose.Health{Message: "the environment needs it, so it is left in the cloud and its resource is composed again. If that does not happen, an administrator runs `kubectl patch " +
			Target(mr) + ` --type merge -p '{"metadata":{"finalizers":null}}'` + "`"}
	}
}
