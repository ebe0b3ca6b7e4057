package environment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/schema"
)

// Undeletion returns the request that creates a deleted environment again.
func (s *Service) Undeletion(ctx context.Context, key restapi.Key, r restapi.UndeleteRequest) (*CreateRequest, error) {
	deleted, err := s.namesakes(ctx, key)
	if err != nil {
		return nil, err
	}
	if deleted = slices.DeleteFunc(deleted, func(d restapi.Deleted) bool { return r.UID != "" && d.UID != r.UID }); len(deleted) == 0 {
		return nil, kube.Errorf(restapi.ReasonNotFound, "namespace %q has no record of a deleted environment %q; `appenv list --deleted` shows those that it has", key.Namespace, key.Name)
	}
	record, snapshot, problems := s.chooseSnapshot(deleted, r)
	checkInto(r.Into, &problems)
	name := cmp.Or(r.Into, key.Name)
	if env, err := s.Get(ctx, key.Namespace, name); err == nil && env.DeletionTimestamp == nil {
		problems.Addf("into", "there is an environment %q now; choose another name for the deleted one", name)
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}

	p, notes := record.Parameters, []string{fmt.Sprintf("Brings back %s as it was deleted at %s, with new passwords.", key.Name, record.DeletedAt.UTC().Format(time.RFC3339))}
	p.Target, p.ImportFrom, p.Snapshots, p.RestoreFrom = record.Target, nil, nil, nil
	if snapshot != "" {
		p.RestoreFrom, p.DBStorageGiB = &v1alpha1.RestoreFrom{Environment: key.Name, Snapshot: snapshot}, s.storageFor(ctx, record)
		notes = append(notes, "Its database starts from the snapshot "+snapshot+".")
	} else if p.Has(v1alpha1.ServiceDatabase) {
		notes = append(notes, "Its database starts empty.")
	}
	if p.DeletionProtection != nil && !*p.DeletionProtection && p.TTL == "" {
		p.DeletionProtection, notes = nil, append(notes, "Its protection follows its tier again.")
	}
	if len(p.ChosenAddons()) > 0 {
		notes = append(notes, "Its add-ons run again from the start, and what they held is not brought back.")
	}
	if lender := p.Lender(); lender != "" {
		if env, err := s.Get(ctx, key.Namespace, lender); kube.ReasonOf(err) == restapi.ReasonNotFound || (err == nil && env.DeletionTimestamp != nil) {
			p.DatabaseFrom, notes = nil, append(notes, fmt.Sprintf("It used the database of %s, which is gone too. Undelete that one, and set databaseFrom again.", lender))
		}
	}
	return requestFor(restapi.Key{Namespace: key.Namespace, Name: name}, record.Provider, p, notes)
}

// chooseSnapshot never falls back on an empty database, or on an earlier namesake's.
func (s *Service) chooseSnapshot(deleted []restapi.Deleted, r restapi.UndeleteRequest) (record restapi.Deleted, snapshot string, problems schema.Problems) {
	var known []string
	for _, d := range deleted {
		for _, other := range append([]v1alpha1.Snapshot{{Name: d.FinalSnapshot}}, d.Snapshots...) {
			if r.Snapshot != "" && snapshot == "" && (other.Name == r.Snapshot || other.Label == r.Snapshot) {
				record, snapshot = d, other.Name
			} else if other.Name != "" {
				known = append(known, other.Name)
			}
		}
	}
	if snapshot == "" {
		record = deleted[0]
	}
	ways := "ask for it empty"
	if known != nil {
		ways = "name the snapshot " + schema.OneOf(known) + ", or " + ways
	}
	switch {
	case r.Empty && r.Snapshot != "":
		problems.Addf("empty", "cannot go with a snapshot; choose one")
	case r.Empty || !record.Parameters.Has(v1alpha1.ServiceDatabase):
	case s.cluster.Scope() == kube.ScopeClaims:
		problems.Addf("empty", "is needed, since with claims only your platform team can restore a snapshot, in the cloud")
	case r.Snapshot != "" && snapshot == "":
		problems.Addf("snapshot", "%.100q is not among those of %s; %s", r.Snapshot, record.Name, ways)
	case r.Snapshot != "":
	case record.FinalBackupDays > 0:
		problems.Addf("snapshot", "%s left a final backup that only your platform team can restore, in the cloud, until %s; %s",
			record.Name, record.DeletedAt.UTC().AddDate(0, 0, record.FinalBackupDays).Format(time.DateOnly), ways)
	case record.FinalSnapshot == "":
		problems.Addf("snapshot", "%s left no final snapshot; %s", record.Name, ways)
	default:
		snapshot = record.FinalSnapshot
	}
	return record, snapshot, problems
}

// storageFor returns dbStorageGiB. Only on-premises must a restore be told how large its source was.
func (s *Service) storageFor(ctx context.Context, record restapi.Deleted) int {
	clouds, _ := s.cluster.Clouds(ctx)
	i := slices.IndexFunc(clouds, func(c kube.Cloud) bool { return c.Name == "onprem" })
	if i >= 0 && record.Provider == "onprem" && record.StorageGiB > clouds[i].Settings.For(record.Target).OnPrem.DBSizes.Get(record.Parameters.DBSize).StorageGiB {
		return max(record.StorageGiB, record.Parameters.DBStorageGiB)
	}
	return record.Parameters.DBStorageGiB
}

func checkInto(name string, problems *schema.Problems) {
	if name != "" && !compose.LegalName(name) {
		problems.Addf("into", "%.80q is not allowed; use 1 to 63 lower-case letters, digits and inner hyphens or dots", name)
	}
}

func requestFor(key restapi.Key, provider string, p v1alpha1.Parameters, notes []string) (*CreateRequest, error) {
	fields, err := createMergePatch(struct{}{}, p)
	return &CreateRequest{Key: key, Provider: provider, Parameters: fields, Notes: notes}, err
}
