package aws

import (
	"cmp"
	"fmt"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// An origin is what is known of the data that a new copy starts from.
type origin struct {
	// major is its version, or "".
	major string
	// doubt says why it may yet be refused, or is "".
	doubt string
}

// addRestore reports whether the database is a copy, and says of what. Once
// the resource exists its own spec is the record, so the source may go.
func (b *builder) addRestore(r *compose.Resource) bool {
	from := b.Env.Parameters.RestoreFrom
	if b.KeepsOrigin(keyDatabase) {
		b.Keep(r, "snapshotIdentifier", "restoreToPointInTime")
		restored := isCopy(r.Object.Child("spec.forProvider"))
		b.Database.CheckRestored(restored)
		return restored
	}
	if from == nil || from.Environment == "" {
		return false
	}

	// The source's name is always derived within this namespace, which is what
	// keeps one team from restoring another's data.
	source := b.Database.RequireSource(b.apiVersion(kindInstance), kindInstance.name, from.Environment+postgres.Suffix)
	derived := compose.CloudStem(b.Env.Settings.NamePrefix, b.Env.Namespace, from.Environment) + postgres.Suffix
	// A live source may have been named under an earlier namePrefix.
	name := cmp.Or(observedCloudName(source), derived)

	if from.Snapshot != "" {
		snapshot, known := b.Database.SourceSnapshot()
		from = &v1alpha1.RestoreFrom{Environment: from.Environment, Snapshot: snapshot.Name}
		if !known {
			r.Wait, b.origin.doubt = "looking for its source", "looking for its source"
			return true
		}
		r.Wait = b.checkSnapshot(from, name, derived)
		r.Wait = cmp.Or(r.Wait, b.checkReach(from.Snapshot, name, source))
		r.Object.Set("spec.forProvider.snapshotIdentifier", from.Snapshot)
		return true
	}

	r.Wait = b.Database.CheckSource(source, runningVersion(source), false)
	b.Database.CheckTime(source.Annotation(object.AnnotationCreatePending), source.Int("status.atProvider.backupRetentionPeriod"))
	b.CheckSameHome(source, "region", b.region)
	b.checkSameKey(".environment", from.Environment, source, source)
	if from.Time == "" { // An earlier moment may be from before an upgrade.
		b.origin.major = compose.Major(runningVersion(source))
	}
	r.Object.Set("spec.forProvider.restoreToPointInTime", pointInTime(name, from))
	return true
}

// checkReach looks a snapshot up, and returns why the restore must wait, or "". For an
// environment in a file it does so only if the snapshot may be in another account or
// region, or have another key, or if its version decides the parameter group.
func (b *builder) checkReach(snapshot, instance string, source object.Object) (wait string) {
	elsewhere := source != nil && (source.Text("spec.forProvider.region") != b.region || source.Label(v1alpha1.LabelTarget) != b.Env.Target)
	if (!elsewhere && b.Env.Target == "" && b.key == "" && b.tuning == nil && b.Env.Created().IsZero()) || b.Problems.Concern(postgres.PathRestoreFrom+".snapshot") {
		return ""
	}
	b.lookUpSnapshot(snapshot, instance)
	found := b.Observed[keySnapshot].Object
	if managed.Exists(found) {
		b.origin.major = compose.Major(found.Text("status.atProvider.engineVersion"))
		b.checkSameKey(".snapshot", snapshot, found, source)
		return ""
	}
	if managed.Missing(found) && (elsewhere || b.Env.Target != "") {
		b.Problems.Addf(postgres.PathRestoreFrom+".snapshot",
			"%q is not in this environment's account in %s, and RDS restores a snapshot only where it is; use its source's target, or have an administrator copy it there with `aws rds copy-db-snapshot`",
			snapshot, b.region)
	} else if managed.Missing(found) {
		b.Problems.Addf(postgres.PathRestoreFrom+".snapshot", "%q does not exist in %s; `appenv backups %s` lists those that do", snapshot, b.region, b.Env.Parameters.RestoreFrom.Environment)
	}
	b.origin.doubt = "asking AWS whether the snapshot can be restored here"
	return b.origin.doubt
}

// awaitSnapshot creates nothing else for a restore that may yet be refused.
func (b *builder) awaitSnapshot() {
	for i := range b.Resources {
		if r := &b.Resources[i]; r.Key != keySnapshot {
			r.Wait = cmp.Or(r.Wait, b.origin.doubt)
		}
	}
}

// checkSameKey is for data that has another key than the customer's. No restore
// takes a key, so a copy has its source's. That is allowed only beside a live
// source, whose recovery a new key must not stand in the way of.
func (b *builder) checkSameKey(field, name string, data, source object.Object) {
	switch has, known := data.Get("status.atProvider.kmsKeyId").(string); {
	case !known || b.key == "" || has == b.key:
	case source != nil && source.Label(v1alpha1.LabelTarget) == b.Env.Target:
		b.Notes = append(b.Notes, fmt.Sprintf("The copied database keeps the key of %q, and is not encrypted with %s.", name, b.key))
	default:
		b.Problems.Addf(postgres.PathRestoreFrom+field,
			"%q is encrypted with %s, and RDS cannot restore it under aws.encryptionKey %s; use a target with its key, or have an administrator copy a snapshot with `aws rds copy-db-snapshot --kms-key-id`, and restore that",
			name, cmp.Or(has, "no key"), b.key)
	}
}

func isCopy(parameters object.Object) bool {
	return parameters.Text("snapshotIdentifier") != "" || parameters["restoreToPointInTime"] != nil
}

func pointInTime(source string, from *v1alpha1.RestoreFrom) map[string]any {
	if from.Time != "" {
		return map[string]any{"sourceDbInstanceIdentifier": source, "restoreTime": managed.UTC(from.Time)}
	}
	return map[string]any{"sourceDbInstanceIdentifier": source, "useLatestRestorableTime": true}
}
