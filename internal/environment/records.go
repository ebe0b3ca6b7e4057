package environment

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
)

// MaxRecords is how many deleted environments a namespace remembers.
const MaxRecords = 50

// Deleted returns the records of a namespace, or of all, the latest first.
func (s *Service) Deleted(ctx context.Context, namespace string) ([]restapi.Deleted, error) {
	records, err := s.cluster.Records(ctx, namespace)
	if err != nil {
		return nil, err
	}
	living, err := s.List(ctx, namespace, "")
	deleted := []restapi.Deleted{}
	for _, r := range records {
		// A deletion may have failed after its record was written.
		if !slices.ContainsFunc(living, func(env *kube.Environment) bool { return string(env.UID) == r.Spec.UID && env.DeletionTimestamp == nil }) {
			deleted = append(deleted, restapi.Deleted{Namespace: r.Namespace, Deletion: r.Spec})
		}
	}
	return deleted, err
}

func (s *Service) namesakes(ctx context.Context, key restapi.Key) ([]restapi.Deleted, error) {
	deleted, err := s.Deleted(ctx, key.Namespace)
	return slices.DeleteFunc(deleted, func(d restapi.Deleted) bool { return d.Name != key.Name }), err
}

// RecordDeleted makes up for a deletion that did not go through appenv.
func (s *Service) RecordDeleted(ctx context.Context, env *kube.Environment, now time.Time) error {
	records, err := s.cluster.Records(ctx, env.Namespace)
	if err != nil {
		return err
	}
	at := cmp.Or(env.DeletionTimestamp, &metav1.Time{Time: now}).Time
	// One from well before is of a deletion that failed.
	if !slices.ContainsFunc(records, func(r v1alpha1.DeletedEnvironment) bool {
		return r.Spec.UID == string(env.UID) && (env.DeletionTimestamp == nil || at.Sub(r.Spec.DeletedAt.Time) < staleRecord)
	}) {
		err = s.record(ctx, env, "", at)
	}
	return cmp.Or(err, s.prune(ctx, env.Namespace))
}

// staleRecord allows for the clock of whoever wrote it.
const staleRecord = 10 * time.Minute

// record writes none for an environment whose database outlasts it.
func (s *Service) record(ctx context.Context, env *kube.Environment, user string, at time.Time) error {
	status := env.Status
	if status.Management != "" || slices.Contains(env.Finalizers, metav1.FinalizerOrphanDependents) {
		return nil
	}
	d := v1alpha1.Deletion{
		Name: env.Name, UID: string(env.UID), Provider: env.Provider(), Target: env.Target(), Parameters: env.Spec.Parameters,
		DeletedBy: user, DeletedAt: metav1.NewTime(at),
	}
	if n := len(status.History); n > 0 { // The last edit may have been refused.
		d.Parameters = status.History[n-1].Parameters
	}
	if db := status.Database; db.ID != "" {
		d.StorageGiB, d.FinalSnapshot, d.FinalBackupDays = db.StorageGiB, db.FinalSnapshot, db.FinalBackupDays
	}
	if env.Provider() != "azure" { // There they go with their server.
		d.Snapshots = slices.DeleteFunc(slices.Clone(status.Snapshots), func(s v1alpha1.Snapshot) bool { return s.State != v1alpha1.SnapshotAvailable })
	}
	return s.cluster.Record(ctx, env.Namespace, d)
}

// prune first forgets those that left no data, so that previews push no database out.
func (s *Service) prune(ctx context.Context, namespace string) error {
	records, err := s.cluster.Records(ctx, namespace)
	if len(records) <= MaxRecords {
		return err
	}
	rank := func(r v1alpha1.DeletedEnvironment) int {
		if r.Spec.FinalSnapshot != "" || r.Spec.FinalBackupDays > 0 || len(r.Spec.Snapshots) > 0 {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(records, func(a, b v1alpha1.DeletedEnvironment) int { return rank(a) - rank(b) })
	for _, r := range records[MaxRecords:] {
		if err := s.cluster.Forget(ctx, &r); err != nil && kube.ReasonOf(err) != restapi.ReasonNotFound {
			return err
		}
	}
	return nil
}
