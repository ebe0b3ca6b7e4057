package managed

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/imports"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// An Importable says how a database's or a cache's resource stands for one that
// someone else has made. All paths are within forProvider and atProvider.
//
// A provider resets what its spec leaves out. So the spec repeats what the cloud
// reports, and takes from the usual resource only what is meant to change.
type Importable struct {
	Service v1alpha1.Service
	Key     string
	// Identity finds it, and is all that is sent while it is only observed.
	Identity []string
	// Mirrored is repeated from the cloud, apart from the Computed paths within it.
	Mirrored, Computed []string
	// Own is always ours, and Tags are added to.
	Own  []string
	Tags string
	// Password is the reference without which the provider refuses any update, if there is one.
	Password string
	// Changes has, by the name of each property, what is ours while that changes.
	Changes map[string][]string
	// Objection, if set, says why what the cloud reports cannot be imported, or is "".
	Objection func(reported object.Object) string
}

// Imported returns the cloud name of a service that is imported, or "".
func (b *Builder) Imported(service string) string {
	return b.Env.Parameters.Imports(v1alpha1.Service(service))
}

// Import is the component that rewrites the resources of what is imported. It goes
// after those that build them.
func (b *Builder) Import(all ...Importable) compose.Component {
	all = slices.DeleteFunc(all, func(i Importable) bool { return b.Imported(string(i.Service)) == "" || !b.Has(string(i.Service)) })
	return compose.Component{Name: "import", Build: func() {
		var found []imports.Found
		for _, i := range all {
			observed := b.Observed[i.Key].Object
			f := imports.Found{Service: i.Service, Object: observed, Managed: observed.Annotation(imports.AnnotationManaged) != ""}
			if !f.Managed {
				f.Seen = b.isFree(i) && Exists(observed) && len(observed.Child("status.atProvider")) > 0
			}
			if f.Seen && i.Objection != nil {
				imports.Object(b.Builder, i.Service, i.Objection(observed.Child("status.atProvider")))
			}
			found = append(found, f)
		}
		approved := imports.Approved(b.Builder, found...)
		for _, i := range all {
			b.rewrite(i, approved)
		}
	}}
}

func (b *Builder) rewrite(i Importable, approved bool) {
	r, observed := b.Built(i.Key), b.Observed[i.Key].Object
	usual, parameters := r.Object.Child("spec.forProvider"), object.Object{}
	copyPaths(parameters, usual, i.Identity)
	delete(r.Object.Child("spec"), "initProvider")
	delete(r.Object.Child("metadata.annotations"), annotationWithheld)
	r.Fixed = []string{"spec.providerConfigRef.name"}
	SkipLateInitialize(r)
	if i.Service == v1alpha1.ServiceDatabase {
		b.Database.NoteImportedSize(r)
	}
	r.Object.Set("spec.forProvider", map[string]any(parameters))
	if !approved {
		OnlyObserve(r)
		return
	}
	r.Object.SetAnnotation(imports.AnnotationManaged, "true")

	reported := observed.Child("status.atProvider")
	if len(reported) == 0 { // Its provider is silent for now.
		maps.Copy(parameters, observed.Child("spec.forProvider").Clone())
		return
	}
	reported = withoutBlanks(reported.Clone())
	for _, path := range i.Computed {
		removePath(reported, path)
	}
	copyPaths(parameters, reported, i.Mirrored)
	copyPaths(parameters, usual, i.Own)
	if proven := b.Observed[imports.KeyDatabasePassword]; i.Password != "" && proven.Object != nil {
		parameters[i.Password] = map[string]any{"name": proven.Name(), "key": compose.PasswordKey}
	} else if i.Password != "" && !Rotated(observed) {
		Withhold(r, Update)
	}
	for _, change := range b.Changes {
		if change.Service == string(i.Service) {
			copyPaths(parameters, usual, i.Changes[change.Field])
		}
	}
	tags := parameters.Ensure(i.Tags)
	maps.Copy(tags, reported.Child(i.Tags))
	maps.DeleteFunc(tags, func(name string, _ any) bool { return strings.HasPrefix(name, "crossplane-") }) // The provider sets these itself.
	maps.Copy(tags, usual.Child(i.Tags))
}

// copyPaths also removes those that from lacks.
func copyPaths(to, from object.Object, paths []string) {
	for _, path := range paths {
		if value := from.Get(path); value != nil {
			to.Set(path, value)
		} else {
			removePath(to, path)
		}
	}
}

// removePath goes into each item of a list on its way.
func removePath(value any, path string) {
	name, rest, nested := strings.Cut(path, ".")
	if fields, isObject := value.(object.Object); isObject {
		value = map[string]any(fields)
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			removePath(item, path)
		}
	case map[string]any:
		if nested {
			removePath(value[name], rest)
		} else {
			delete(value, name)
		}
	}
}

// withoutBlanks drops the empty texts and lists that a provider reports for what is unset.
func withoutBlanks(fields map[string]any) map[string]any {
	for name, value := range fields {
		list, isList := value.([]any)
		for _, child := range append(list, value) {
			withoutBlanks(object.From(child))
		}
		if value == "" || (isList && len(list) == 0) {
			delete(fields, name)
		}
	}
	return fields
}

// isFree refuses what another environment manages, and is false until that is known.
// Of two that only observe the same, the older may go on.
func (b *Builder) isFree(i Importable) bool {
	r, own := b.Built(i.Key).Object, b.Observed[i.Key].Object
	others, answered := b.Search(string(i.Service), compose.Search{APIVersion: r.APIVersion(), Kind: r.Kind(), Label: v1alpha1.LabelCloudName, Value: cloudName(r)})
	place := func(mr object.Object) [3]string {
		return [3]string{mr.Text("spec.providerConfigRef.name"), mr.Text("spec.forProvider.region"), mr.Text("spec.forProvider.resourceGroupName")}
	}
	id := func(mr object.Object) string {
		return cmp.Or(mr.Text("status.atProvider.arn"), mr.Text("status.atProvider.selfLink"), mr.Text("status.atProvider.id"))
	}
	age := func(mr object.Object) string {
		return mr.Text("metadata.creationTimestamp") + mr.Namespace() + "/" + mr.Name()
	}
	for _, other := range others {
		same := place(other) == place(r) || (id(other) != "" && id(other) == id(own))
		yields := OnlyObserved(other) && (other.ControllerUID() == "" || (own != nil && other.Annotation(annotationObserved) == observedToImport && age(own) < age(other)))
		if same && !yields && (other.Namespace() != b.Env.Namespace || other.Name() != r.Name()) {
			imports.Taken(b.Builder, i.Service, cmp.Or(other.Annotation(v1alpha1.AnnotationEnvironment), other.Name()))
			return false
		}
	}
	return answered
}

// labelCloudNames lets an import find the databases, replicas and caches that are ours.
func (b *Builder) labelCloudNames() {
	for _, r := range b.Resources {
		switch r.Object.Kind() {
		case "Instance", "ReplicationGroup", "DatabaseInstance", "FlexibleServer", "ManagedRedis":
			if name := cloudName(r.Object); len(name) <= maxLabel {
				r.Object.SetLabel(v1alpha1.LabelCloudName, name)
			}
		}
	}
}

const maxLabel = 63

// DatabaseChanges returns Importable.Changes from a cloud's paths for each property.
func DatabaseChanges(class, version, storage, availability, backups, protection string) map[string][]string {
	return map[string][]string{
		compose.Class.Name: strings.Fields(class), postgres.Version.Name: strings.Fields(version), postgres.Storage.Name: strings.Fields(storage),
		postgres.HighAvailability.Name: strings.Fields(availability), postgres.BackupDays.Name: strings.Fields(backups),
		postgres.DeletionProtection.Name: strings.Fields(protection),
	}
}

// RefusePaths is for a cloud that knows what is imported by its name alone.
func (b *Builder) RefusePaths(why string) {
	for _, service := range []v1alpha1.Service{v1alpha1.ServiceDatabase, v1alpha1.ServiceCache} {
		if strings.Contains(b.Env.Parameters.Imports(service), "/") {
			imports.Object(b.Builder, service, why)
		}
	}
}
