// Package imports is what importFrom means on every cloud: nothing is changed or
// created until the user has approved the differences.
package imports

import (
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// AnnotationManaged is on an imported resource once that is approved.
const AnnotationManaged = v1alpha1.Group + "/imported"

// KeyDatabasePassword is the Secret that keeps the database's password, once that is proven.
const KeyDatabasePassword = "db-imported-password"

// Found is a database or cache that importFrom names.
type Found struct {
	Service v1alpha1.Service
	Object  object.Object
	// Seen is true once all is known that the approval stands for, and Managed once
	// that has been given.
	Seen, Managed bool
}

// Path returns the parameter that names the service.
func Path(service v1alpha1.Service) string { return "spec.parameters.importFrom." + string(service) }

// Object refuses to import the service, unless why is "".
func Object(b *compose.Builder, service v1alpha1.Service, why string) {
	if why != "" {
		b.Problems.Addf(Path(service), "%q %s", b.Env.Parameters.Imports(service), why)
	}
}

// Taken refuses a service that belongs to another.
func Taken(b *compose.Builder, service v1alpha1.Service, owner string) {
	Object(b, service, "is managed by "+owner+" already; release it there first, or import another")
}

var management = compose.Property{Name: "management", Noun: "import", Effects: func(c v1alpha1.PendingChange) []compose.Effect {
	return []compose.Effect{compose.Risks("appenv takes charge of the %s and tags it. Deleting the environment will then delete it, unless that is released first.", c.Service)}
}}

// Approved reports whether what was found may be managed. Until then it has each
// change that is recorded so far wait for one approval, and holds all else back.
func Approved(b *compose.Builder, all ...Found) bool {
	seen, identity := true, []string{"import"}
	for _, f := range all {
		if f.Managed {
			return true
		}
		seen, identity = seen && f.Seen, append(identity, f.Object.Text("metadata.uid"))
	}
	b.Unmanaged = "the import has yet to be approved"
	if !seen {
		b.Changes = nil
		b.Notes = append(b.Notes, "What importFrom names is only observed at first. `appenv get` then lists the differences, and nothing is changed or created until you approve them.")
		return false
	}
	for _, f := range all {
		b.CompareFor(string(f.Service), management, "observed", "managed")
	}
	for _, c := range b.Changes {
		identity = append(identity, strings.Join([]string{c.Service, c.Field, c.From, c.To}, " "))
	}
	approval := b.Env.MissingApproval(identity...)
	if approval == "" {
		b.Unmanaged = ""
		return true
	}
	for i := range b.Changes {
		c := &b.Changes[i]
		c.Window, c.Approval, c.Why = "", approval, "until then it is only observed, and deleting the environment leaves it alone"
	}
	return false
}

// OnlyRefers reports whether deleting a released part changes nothing that runs. Left
// behind, it would stand in the way of an import.
func OnlyRefers(part object.Object) bool {
	return slices.Equal(part.Texts("spec.managementPolicies"), []string{"Observe"}) || part.Kind() == "Job" ||
		part.Text("spec.databaseRoleReclaimPolicy") == "retain" || part.Text("spec.databaseReclaimPolicy") == "retain"
}
