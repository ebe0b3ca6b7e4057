package gcp

import (
	"cmp"
	"fmt"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// addClone makes a new instance a clone, if asked, and returns what its source
// reports. Once the resource exists its own spec is the record.
func (b *builder) addClone(r *compose.Resource) object.Object {
	from := b.Env.Parameters.RestoreFrom
	if b.KeepsOrigin(keyInstance) {
		b.Keep(r, "clone")
		b.Database.CheckRestored(r.Object.Get("spec.forProvider.clone") != nil)
		return nil
	}
	if from == nil || from.Environment == "" {
		return nil
	}
	b.Database.RefuseSnapshot("where the provider can only restore a backup over a live instance")
	source := b.Database.RequireSource(sqlAPI, "DatabaseInstance", from.Environment+postgres.Suffix)
	reported := source.Child("status.atProvider")
	r.Wait = b.Database.CheckSource(source, majorOf(reported), true)
	b.Database.CheckTime(source.Annotation(object.AnnotationCreatePending), reported.Int("settings.backupConfiguration.transactionLogRetentionDays"))
	if source != nil {
		b.placeClone(r, source)
	}

	r.Object.Set("spec.forProvider.clone.sourceInstanceName", source.Annotation(object.AnnotationExternalName))
	if from.Time != "" {
		r.Object.Set("spec.forProvider.clone.pointInTime", managed.UTC(from.Time))
	}
	return reported
}

// placeClone refuses what Cloud SQL cannot do. A clone stays in its source's region
// and keeps its key. It gets another network only along with another project.
func (b *builder) placeClone(r *compose.Resource, source object.Object) {
	refuse := func(format string, args ...any) {
		b.Problems.Addf(postgres.PathRestoreFrom+".environment", "%q %s; restore it %s", b.Env.Parameters.RestoreFrom.Environment, fmt.Sprintf(format, args...), managed.HomeOf(source))
	}
	asked, reported := source.Child("spec.forProvider"), source.Child("status.atProvider")
	network, key := asked.Text(pathNetwork), cmp.Or(reported.Text(instanceKeyName), asked.Text(instanceKeyName))
	sameAccount := object.Covers(source.Get("spec.providerConfigRef"), r.Object.Get("spec.providerConfigRef"))
	sameTarget := source.Label(v1alpha1.LabelTarget) == b.Env.Target
	switch {
	case asked.Text("region") != b.region:
		refuse("runs in %s, and Cloud SQL cannot clone it into %s", asked.Text("region"), b.region)
	case key != b.key && (!sameAccount || !sameTarget):
		refuse("is encrypted with %s, which a Cloud SQL clone keeps, and this environment is to have %s", nameKey(key), nameKey(b.key))
	case !sameAccount:
		r.Object.Set("spec.forProvider.clone.sourceProject", reported.Text("project"))
		if reported.Text("project") == "" {
			r.Wait = cmp.Or(r.Wait, "the project of its source is not known yet")
		}
	case network != b.network && !sameTarget:
		refuse("is in the network %s, and within one project Cloud SQL cannot clone it into %s", network, b.network)
	default:
		b.network = cmp.Or(network, b.network) // Cloud SQL puts a clone there, whatever is asked.
	}
}

func nameKey(key string) string { return cmp.Or(key, "Google's own key") }

// tellOfClonesKey owns up to a copy that lacks the key which new environments get.
// Refusing it would leave older databases with no way to be restored.
func (b *builder) tellOfClonesKey(key string) {
	if wanted := b.Env.Settings.GCP.EncryptionKey; wanted != "" && key != wanted {
		b.tell(fmt.Sprintf("The database is a clone, and keeps its source's encryption: %s, not gcp.encryptionKey.", nameKey(key)))
	}
}
