package environment

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// An Edit is an update, as the service makes it.
type Edit struct {
	restapi.UpdateRequest
	// Annotations are set with it, and ask the function for something.
	Annotations map[string]string
	// Others is a merge patch of the whole object, for what else a manifest changes.
	Others object.Object
	// Notes go into its plan. They say where it falls short of what was asked, and why.
	Notes []string
}

// Rollback returns the edit that restores a revision's parameters, and that
// revision's number. Zero picks the newest revision that would change something.
// The edit leaves ttl, restoreFrom, importFrom and target as they are, since none can
// be set again. It never drops or swaps a database, nor takes or deletes a snapshot.
func Rollback(env *kube.Environment, revision int) (Edit, int, error) {
	var numbers, kept []string
	for _, r := range slices.Backward(env.Status.History) {
		numbers = slices.Insert(numbers, 0, strconv.Itoa(r.Revision))
		edit, err := editBackTo(env, r.Parameters)
		if err != nil || r.Revision == revision || (revision == 0 && len(edit.Parameters) > 0) {
			return edit, r.Revision, err
		}
		kept = union(kept, edit.Notes...)
	}
	lacks := fmt.Sprintf("revision %d; use %s", revision, schema.OneOf(numbers))
	if len(numbers) == 0 {
		lacks = "history yet"
	} else if revision == 0 {
		lacks = strings.TrimSuffix(strings.TrimSpace("earlier parameters to go back to. "+strings.Join(kept, " ")), ".")
	}
	return Edit{}, 0, schema.Problems{{Path: "revision", Message: fmt.Sprintf("environment %q has no %s", env.Name, lacks)}}
}

func editBackTo(env *kube.Environment, wanted v1alpha1.Parameters) (edit Edit, err error) {
	current := env.Spec.Parameters
	if wanted.Target != current.Target {
		edit.Notes = append(edit.Notes, "The target stays as it is, since data cannot move.")
	}
	wanted.TTL, wanted.RestoreFrom, wanted.Target = current.TTL, current.RestoreFrom, current.Target
	if wanted.Lender() != current.Lender() || !slices.Equal(wanted.SnapshotLabels(), current.SnapshotLabels()) {
		edit.Notes = append(edit.Notes, "The parameters databaseFrom and snapshots stay as they are, since a rollback touches no data.")
	}
	wanted.ImportFrom, wanted.DatabaseFrom, wanted.Snapshots = current.ImportFrom, current.DatabaseFrom, current.Snapshots
	if !reflect.DeepEqual(wanted.Addons, current.Addons) {
		edit.Notes = append(edit.Notes, "Add-ons run with their earlier values, which undoes no migration by itself.")
	}
	if current.Has(v1alpha1.ServiceDatabase) && !wanted.Has(v1alpha1.ServiceDatabase) {
		edit.Notes = append(edit.Notes, "The database came later, and stays with its parameters, since a rollback never drops one.")
		keepDatabase(current, &wanted)
	}
	// Leaving such a tier must say what becomes of protection, so it stays as it is.
	// But with a ttl it can only have come from the tier, and goes with it.
	added := current.Tier != v1alpha1.TierDev && current.Tier != v1alpha1.TierStaging
	if wanted.Tier != current.Tier && (current.Tier == v1alpha1.TierProd || (added && env.Status.Protected)) {
		wanted.DeletionProtection = cmp.Or(wanted.DeletionProtection, current.DeletionProtection, new(env.Status.Protected && current.TTL == ""))
	}
	edit.Parameters, err = createMergePatch(current, wanted)
	return edit, err
}

// keepDatabase adds the current database to parameters that have only a cache.
func keepDatabase(current v1alpha1.Parameters, wanted *v1alpha1.Parameters) {
	if wanted.Services = current.Services; !current.Has(v1alpha1.ServiceCache) {
		wanted.Services = &[]v1alpha1.Service{v1alpha1.ServiceDatabase, v1alpha1.ServiceCache}
	}
	wanted.DBSize, wanted.DBVersion, wanted.DBStorageGiB = current.DBSize, current.DBVersion, current.DBStorageGiB
	wanted.DBReplicas, wanted.DBExtensions = current.DBReplicas, current.DBExtensions
}
