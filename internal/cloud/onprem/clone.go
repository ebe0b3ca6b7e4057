package onprem

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/internal/component/credentials"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// addClone starts a new database as a physical copy: of a backup, or of a running
// one, which needs none. Once the resource exists its own spec is the record.
func (b *builder) addClone(r *compose.Resource) {
	from, spec := b.Env.Parameters.RestoreFrom, r.Object.Child("spec")
	if observed := b.Observed[keyCluster].Object; observed != nil {
		method := bootstrapMethod(observed)
		if b.Database.CheckRestored(method != "initdb"); method == "initdb" {
			return
		}
		if method == "recovery" {
			keepRecovery(spec, observed)
		} else {
			b.copyFrom(spec, observed.Text("spec.bootstrap.pg_basebackup.source"))
		}
	} else if from == nil || from.Environment == "" {
		return
	} else {
		b.beginClone(r)
	}
	b.admitOnlyOwner(spec)
	b.tellOfImage(spec.Text("imageName"))
}

func keepRecovery(spec, observed object.Object) {
	recovery := observed.Child("spec.bootstrap.recovery").Clone()
	if observed.Annotation(compose.AnnotationRotatedSecret) != "" {
		delete(recovery, "secret") // See owner.
	}
	if spec["bootstrap"] = map[string]any{"recovery": map[string]any(recovery)}; observed.Get("spec.externalClusters") != nil {
		spec["externalClusters"] = observed.Get("spec.externalClusters")
	}
}

func (b *builder) beginClone(r *compose.Resource) {
	from, spec := b.Env.Parameters.RestoreFrom, r.Object.Child("spec")
	recovery := object.Object{}
	b.Database.Rename(b.Database.Inherited())
	// Naming the owner makes the operator give it a password of its own.
	recovery["database"], recovery["owner"] = b.Database.Name(), b.Database.Owner()
	if spec["bootstrap"] = map[string]any{"recovery": map[string]any(recovery)}; from.Snapshot != "" {
		b.restoreSnapshot(r, recovery)
		return
	}
	name := nameOf(b.Env.Namespace, from.Environment, postgres.Suffix)
	source := b.Database.RequireSource(postgresAPI, "Cluster", name)
	if imported := b.Database.SourceEnvironment().Text("spec.parameters.importFrom.database"); imported != "" {
		name, source = imported, b.Require(requireImported, postgresAPI, "Cluster", imported)
		if _, looked := b.Env.Required[requireImported]; !looked {
			r.Wait = "looking for its source"
			return
		}
	}
	r.Wait = b.Database.CheckSource(source, runningVersion(source), true)

	// A physical copy starts as its source is, and is changed once it runs.
	spec["imageName"] = cmp.Or(source.Text("status.pgDataImageInfo.image"), spec.Text("imageName"))
	if fitSource(spec, source); from.Time != "" {
		b.restoreMoment(r, source, recovery)
	} else {
		b.copyFrom(spec, name)
	}
}

func fitSource(spec, source object.Object) {
	spec.Set("storage.size", storageSize(max(gibibytes(spec.Text("storage.size")), gibibytes(source.Text("spec.storage.size")))))
}

// tellOfImage is for a copy where the settings name another line of images, as
// another target's may. With another C library, its indexes of text could be wrong.
func (b *builder) tellOfImage(image string) {
	line := func(image string) string { return imageParts.ReplaceAllString(image, "${1}:${3}") }
	if line(image) == line(strings.Replace(b.Env.Settings.OnPrem.DBImage, "{version}", b.Database.Version, 1)) {
		return
	}
	sentence := "The copied database keeps its source's image, " + image + ", since its files depend on it."
	if b.Caveats = append(b.Caveats, sentence); !b.Observed.Has(keyCluster) {
		b.Notes = append(b.Notes, sentence)
	}
}

func (b *builder) copyFrom(spec object.Object, source string) {
	key := func(suffix, key string) map[string]any { return map[string]any{"name": source + suffix, "key": key} }
	spec["bootstrap"] = map[string]any{"pg_basebackup": map[string]any{"source": source, "database": b.Database.Name(), "owner": b.Database.Owner()}}
	// The operator reads these Secrets for as long as they are named, so they
	// are dropped once the copy runs and the source is free to go.
	external := map[string]any{
		"name":                 source,
		"connectionParameters": map[string]any{"host": source + "-rw", "user": "streaming_replica", "sslmode": "verify-full"},
	}
	if b.Database.Running.Version == "" || b.Database.Running.Class == "" {
		external["sslKey"], external["sslCert"], external["sslRootCert"] = key("-replication", "tls.key"), key("-replication", "tls.crt"), key("-ca", "ca.crt")
	}
	spec["externalClusters"] = []any{external}
}

// The operator's own rules come before these, so replication is not affected.
const (
	pathAccessRules = "postgresql.pg_hba"
	rejectOthers    = "host all all all reject"
)

// admitOnlyOwner shuts out the roles that a new copy inherits, with their
// passwords: the operator runs no SQL after a copy, and drops only roles that it
// is given by name. Later the rules are an administrator's to change.
func (b *builder) admitOnlyOwner(spec object.Object) {
	admit := func(user string) any {
		if majorOf(spec.Text("imageName")) < "14" {
			return "host all " + user + " all md5" // As the operator's default is.
		}
		return "host all " + user + " all scram-sha-256"
	}
	rules := b.Observed[keyCluster].List("spec." + pathAccessRules)
	if !b.Observed.Has(keyCluster) {
		rules = []any{admit(strconv.Quote(b.Database.Owner())), rejectOthers}
		if b.Database.Owner() == compose.Login {
			rules[0] = admit(compose.Login)
		}
	}
	// Until the operator has applied its role, a login has its source's password.
	for _, login := range credentials.Logins {
		at := slices.Index(rules, any(rejectOthers))
		if at >= 0 && b.Observed[roleKey(login)].Int("status.observedGeneration") > 0 && !slices.Contains(rules, admit(login)) {
			rules = slices.Insert(slices.Clone(rules), at, admit(login))
		}
	}
	if len(rules) > 0 {
		spec.Set(pathAccessRules, rules)
	}
	b.Database.AdmitsOnlyOwner = slices.Contains(rules, any(rejectOthers))
}
