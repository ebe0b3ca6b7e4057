package onprem

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// managedExtensions are those that the operator creates while a parameter of
// theirs is set, and drops at any other time.
var managedExtensions = []string{"pg_stat_statements", "pgaudit"}

// addExtensions has the operator create them, as the superuser. It drops only
// what is marked absent, so one that leaves the list stays installed.
func (b *builder) addExtensions(cluster string) {
	wanted, observed := b.Env.Parameters.Extensions(), b.Observed[keyExtensions].Object
	if len(wanted) == 0 && observed == nil {
		return
	}
	owner := b.Env.Required[requireOwner].SecretData()
	spec := map[string]any{
		"cluster": map[string]any{"name": cluster},
		"name":    cmp.Or(observed.Text("spec.name"), b.Database.Name()),
		"owner":   cmp.Or(observed.Text("spec.owner"), b.Database.Owner()),
		// Both are the defaults. Sent, they undo an edit that would drop the database.
		"ensure": "present", "databaseReclaimPolicy": "retain",
	}
	var extensions []any
	for i, name := range wanted {
		if slices.Contains(managedExtensions, name) && !hasParameterOf(b.Database.Parameters, name) {
			b.Problems.Addf(fmt.Sprintf("spec.parameters.dbExtensions[%d]", i),
				"%q would be dropped by CloudNativePG, which keeps it only while dbParameters has a parameter that starts with %[1]s and a dot; remove it, or have the platform team set one", name)
		}
		extensions = append(extensions, map[string]any{"name": name, "ensure": "present"})
	}
	if extensions != nil {
		spec["extensions"] = extensions
	}

	// The resource stays once it exists: the guard takes its kind to hold data.
	r := b.resource(postgresAPI, "Database", keyExtensions, b.name(keyExtensions, postgres.Suffix), v1alpha1.LifecycleData, spec)
	r.Health = appliedHealth
	if b.Database.Running.Host == "" || (owner["password"] == "" && b.Connection[postgres.Service.URLKey] == "") {
		r.Wait = "the database is not running yet"
	}
	b.Add(r)

	var installed []string
	for _, status := range observed.List("status.extensions") {
		if status := object.From(status); status.Bool("applied") {
			installed = append(installed, status.Text("name"))
		}
	}
	b.Database.ReportExtensions(installed)
}

// appliedHealth reads a Database or a DatabaseRole.
func appliedHealth(database object.Object) compose.Health {
	switch {
	// Only success moves the generation on.
	case database.Bool("status.applied") && database.Int("status.observedGeneration") >= database.Int("metadata.generation"):
		return compose.Health{State: v1alpha1.ResourceReady, Exists: true}
	case database.Get("status.applied") != false:
		return compose.Health{State: v1alpha1.ResourceUpdating, Exists: database.Bool("status.applied"), Message: "the operator has yet to act"}
	}
	message := database.Text("status.message")
	for _, status := range database.List("status.extensions") {
		if status := object.From(status); !status.Bool("applied") {
			message = fmt.Sprintf("cannot create %s: %s", status.Text("name"), status.Text("message"))
			break
		}
	}
	// The database itself serves.
	return compose.Health{State: v1alpha1.ResourceError, Exists: database.Int("status.observedGeneration") > 0, Message: message}
}

func assumeExtensions(database object.Object) {
	var statuses []any
	for _, extension := range database.List("spec.extensions") {
		statuses = append(statuses, map[string]any{"name": object.From(extension).Text("name"), "applied": true})
	}
	database["status"] = map[string]any{"applied": true, "observedGeneration": database.Int("metadata.generation"), "extensions": statuses}
}
