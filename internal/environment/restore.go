package environment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/schema"
)

// Backups says what can be restored under a name at now.
func (s *Service) Backups(ctx context.Context, key restapi.Key, now time.Time) (*restapi.Backups, error) {
	deleted, err := s.namesakes(ctx, key)
	if err != nil {
		return nil, err
	}
	backups := &restapi.Backups{Deleted: deleted, Snapshots: []v1alpha1.Snapshot{}, Notes: []string{}}
	if s.cluster.Scope() == kube.ScopeClaims {
		backups.Notes = append(backups.Notes, "With claims only your platform team can restore these, in the cloud.")
	}
	env, err := s.Get(ctx, key.Namespace, key.Name)
	if err == nil && env.DeletionTimestamp == nil {
		env, err = s.inUseBy(ctx, env)
	}
	switch {
	case kube.ReasonOf(err) == restapi.ReasonNotFound && len(deleted) > 0, err == nil && env.DeletionTimestamp != nil:
		return backups, nil
	case err != nil:
		return nil, err
	case !env.Spec.Parameters.Has(v1alpha1.ServiceDatabase):
		backups.Notes = append(backups.Notes, env.Name+" has no database, and a cache is never restored.")
		return backups, nil
	}

	db := env.Status.Database
	backups.Source, backups.Snapshots = env.Name, append(backups.Snapshots, env.Status.Snapshots...)
	backups.Earliest, _ = time.Parse(time.RFC3339, db.RestorableSince) // Zero if that is not known.
	if oldest := now.UTC().Truncate(time.Second).AddDate(0, 0, -db.RestorableDays); db.RestorableDays > 0 && oldest.After(backups.Earliest) {
		backups.Earliest = oldest
	}
	switch onPrem := env.Provider() == "onprem"; {
	case db.ID == "":
		backups.Earliest, backups.Notes = time.Time{}, append(backups.Notes, "The database does not exist yet.")
	case onPrem && backups.Earliest.IsZero():
		backups.Notes = append(backups.Notes, "No moment can be restored: that takes the backup method plugin, and one completed backup.")
	case onPrem:
		backups.Notes = append(backups.Notes, "The object store's own retention may have removed the oldest part of this range.")
	case db.RestorableDays == 0:
		backups.Earliest, backups.Notes = time.Time{}, append(backups.Notes, "No moment can be restored, since the cloud reports no backups.")
	case db.RestorableSince == "":
		backups.Notes = append(backups.Notes, "appenv did not create this database. If it is younger than this range, the range starts with it.")
	}
	return backups, nil
}

// inUseBy returns the environment whose database env's applications use.
func (s *Service) inUseBy(ctx context.Context, env *kube.Environment) (*kube.Environment, error) {
	if lender := env.Status.DatabaseFrom; lender != "" {
		return s.Get(ctx, env.Namespace, lender)
	}
	return env, nil
}

// Restoration returns the request for a copy of the database that env's applications use,
// and that copy if the same request has made it already.
func (s *Service) Restoration(ctx context.Context, env *kube.Environment, r restapi.RestoreRequest) (_ *CreateRequest, existing *kube.Environment, err error) {
	var problems schema.Problems
	if checkInto(r.Into, &problems); (r.Time == "") == (r.Snapshot == "") {
		problems.Addf("time", "give either a time or a snapshot; `appenv backups %s` lists both", env.Name)
	}
	if s.cluster.Scope() == kube.ScopeClaims {
		problems.Addf("time", "with claims only your platform team can restore a database, in the cloud")
	}
	if err := problems.Err(); err != nil {
		return nil, nil, err
	}
	neighbours, err := s.List(ctx, env.Namespace, "")
	if err != nil {
		return nil, nil, err
	}
	// After the swap, the copy is the database in use. Asking again must not copy that.
	if i := slices.IndexFunc(neighbours, func(other *kube.Environment) bool {
		from := other.Spec.Parameters.RestoreFrom
		related := from != nil && (from.Environment == cmp.Or(env.Status.DatabaseFrom, env.Name) || other.Name == env.Status.DatabaseFrom)
		return related && from.Time == r.Time && from.Snapshot == r.Snapshot && other.DeletionTimestamp == nil &&
			(other.Name == r.Into || (r.Into == "" && strings.HasPrefix(other.Name, copyName(env.Name))))
	}); i >= 0 {
		return nil, neighbours[i], nil
	}
	source, err := s.inUseBy(ctx, env)
	if err != nil {
		return nil, nil, err
	}
	if err := checkRestorable(source, r.Snapshot); err != nil {
		return nil, nil, err
	}

	was := source.Spec.Parameters
	p := v1alpha1.Parameters{
		Team: was.Team, Tier: was.Tier, Target: source.Target(), TTL: was.TTL, DeletionProtection: was.DeletionProtection, RotateEvery: was.RotateEvery,
		DBSize: was.DBSize, DBVersion: was.DBVersion, DBStorageGiB: was.DBStorageGiB, DBReplicas: was.DBReplicas, DBExtensions: was.DBExtensions,
		Services: &[]v1alpha1.Service{v1alpha1.ServiceDatabase}, RestoreFrom: &v1alpha1.RestoreFrom{Environment: source.Name, Time: r.Time, Snapshot: r.Snapshot},
	}
	name := cmp.Or(r.Into, copyName(env.Name))
	for n := 2; r.Into == "" && slices.ContainsFunc(neighbours, func(other *kube.Environment) bool { return other.Name == name }); n++ {
		name = copyName(env.Name) + "-" + strconv.Itoa(n)
	}
	note := fmt.Sprintf("Copies the database of %s. Nothing changes for the applications of %s until you swap the copy in.", source.Name, env.Name)
	request, err := requestFor(restapi.Key{Namespace: env.Namespace, Name: name}, source.Provider(), p, []string{note})
	return request, nil, err
}

// copyName leaves room for a number.
func copyName(name string) string {
	const room = 50
	return strings.TrimRight(name[:min(len(name), room)], ".-") + "-restored"
}

// checkRestorable leaves times to the function, whose plan refuses them.
func checkRestorable(source *kube.Environment, snapshot string) error {
	var problems schema.Problems
	switch {
	case !source.Spec.Parameters.Has(v1alpha1.ServiceDatabase):
		problems.Addf("name", "%s has no database to restore", source.Name)
	case snapshot != "" && !slices.ContainsFunc(source.Status.Snapshots, func(s v1alpha1.Snapshot) bool { return s.Label == snapshot || s.Name == snapshot }):
		problems.Addf("snapshot", "%.100q is not among those of %s; `appenv backups %[2]s` lists them", snapshot, source.Name)
	}
	return problems.Err()
}
