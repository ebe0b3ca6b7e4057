package onprem

import (
	"cmp"
	"maps"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/imports"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const requireImported = "imported-cluster"

// findImported lets the Cluster that importFrom names stand among the observed
// resources. Composing it would make it the environment's, and deletable with that.
func (b *builder) findImported() {
	env := b.Env
	if env.Parameters.Imports(v1alpha1.ServiceCache) != "" {
		imports.Object(b.Builder, v1alpha1.ServiceCache, "cannot be imported on onprem, where a cache is no one resource; leave it out")
	}
	name := env.Parameters.Imports(v1alpha1.ServiceDatabase)
	if strings.Contains(name, "/") {
		imports.Object(b.Builder, v1alpha1.ServiceDatabase, "is not a name on onprem; give that of a Cluster in this namespace")
		return
	}
	if name == "" || b.Observed.Has(keyCluster) {
		return
	}
	cluster := b.Require(requireImported, postgresAPI, "Cluster", name)
	_, looked := env.Required[requireImported]
	switch {
	case cluster == nil && looked && !env.Created().IsZero():
		imports.Object(b.Builder, v1alpha1.ServiceDatabase, "is not a CloudNativePG Cluster in namespace "+env.Namespace+"; name one that is")
	case cluster == nil:
	case cluster.ControllerUID() != "" && !env.Owns(cluster):
		imports.Taken(b.Builder, v1alpha1.ServiceDatabase, cmp.Or(cluster.Annotation(v1alpha1.AnnotationEnvironment), "another controller"))
	case cluster.Bool("spec.replica.enabled"):
		imports.Object(b.Builder, v1alpha1.ServiceDatabase, "is a replica of another Cluster; import its source")
	default:
		b.Observed = maps.Clone(b.Observed)
		b.Observed[keyCluster], b.Database.Unclaimed = compose.ObservedResource{Object: cluster}, !env.Owns(cluster)
	}
}

// wholeSpec marks a Cluster that an environment once composed. Crossplane applies under
// one name for all namesakes, so whatever was left out of it would be removed.
const wholeSpec = "whole"

// addImportedCluster sends only what a parameter can change. The rest of the spec
// stays with whoever applied it.
func (b *builder) addImportedCluster() {
	env, db, size := b.Env, b.Database, b.dbSize()
	observed, name := b.Observed[keyCluster].Object, env.Parameters.Imports(v1alpha1.ServiceDatabase)
	spec, mark := object.Object{}, cmp.Or(observed.Annotation(imports.AnnotationManaged), "true")
	if mark == wholeSpec || (observed.Annotation(v1alpha1.AnnotationEnvironment) != "" && observed.Annotation(imports.AnnotationManaged) == "") {
		spec, mark = observed.Child("spec").Clone(), wholeSpec
		b.admitOnlyOwner(spec)
	}
	maps.Copy(spec.Ensure("inheritedMetadata.labels"), b.dataLabels())
	r := b.resource(postgresAPI, "Cluster", keyCluster, name, v1alpha1.LifecycleData, spec)
	if observed == nil {
		r.Wait = "looking for the Cluster"
		imports.Approved(b.Builder, imports.Found{Service: v1alpha1.ServiceDatabase})
		b.Add(r)
		return
	}

	db.NeverLower(&postgres.Goal{}, "", "")
	db.NoteImportedSize(&r)
	asked := sizeOf(observed.Child("spec.resources"))
	if own := observed.Get("spec.resources"); own != nil {
		spec["resources"] = own
	}
	if db.KeepsItsSize() {
		b.Compare(compose.Class, db.Running.Class, db.Running.Class, "")
	} else if resources := b.pass(db.Running.Class, asked, size.OnPremResources); resources != asked {
		spec["resources"] = requirements(resources)
	}
	if image := observed.Text("spec.imageName"); image != "" {
		version, ours := b.version()
		if spec["imageName"] = image; majorOf(image) != "" {
			spec["imageName"] = b.image(version)
			r.Object.SetAnnotation(v1alpha1.AnnotationSentVersion, ours)
		}
	}
	if observed.Text("spec.storage.size") != "" {
		maps.Copy(spec.Ensure("storage"), b.databaseStorage(size.StorageGiB))
	}
	instances := observed.Int("spec.instances")
	if spec["instances"] = instances; env.Tier.HighAvailability && instances == 1 {
		spec["instances"] = redundantInstances
		b.Compare(postgres.HighAvailability, "false", "true", "")
	}

	found := imports.Found{Service: v1alpha1.ServiceDatabase, Object: observed, Seen: db.Running.ID != "", Managed: !db.Unclaimed}
	if r.Unclaimed = !imports.Approved(b.Builder, found); !r.Unclaimed {
		r.Object.SetAnnotation(imports.AnnotationManaged, mark)
	}
	b.Add(r)
	b.addExtensions(name)
	b.requireOperatorsObjects(observed)
}
