package aws

import (
	"regexp"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const keySnapshot = "restore-snapshot"

var (
	// automatedSnapshot finds the instance in a name that only RDS can give.
	automatedSnapshot = regexp.MustCompile(`^rds:(.+)-\d{4}(-\d\d){4}$`)
	// hashedName finds the hash in an environment's name, and a final snapshot's ending.
	hashedName = regexp.MustCompile(`-([a-z2-7]{11})-db-(final-[0-9a-f]{8}$)?`)
)

// ofAnEnvironment reports whether a snapshot is plainly named after some
// environment. A hash without a digit could be a word.
func ofAnEnvironment(snapshot string) bool {
	parts := hashedName.FindStringSubmatch(snapshot)
	return parts != nil && (strings.ContainsAny(parts[1], "234567") || parts[2] != "")
}

// checkSnapshot lets an environment restore only its source's snapshots, and
// returns why it cannot do so yet, or "". instances are the source's names.
func (b *builder) checkSnapshot(from *v1alpha1.RestoreFrom, instances ...string) (wait string) {
	name := strings.TrimPrefix(from.Snapshot, "rds:")
	// A name that we did not make could be the start of another team's.
	if slices.ContainsFunc(instances, func(instance string) bool {
		return managed.NamedFor(b.Env.Namespace, from.Environment, instance) && strings.HasPrefix(name, instance+"-")
	}) {
		return ""
	}

	var origin string
	if parts := automatedSnapshot.FindStringSubmatch(from.Snapshot); parts != nil {
		origin = parts[1]
	} else if !ofAnEnvironment(name) {
		b.lookUpSnapshot(from.Snapshot, instances[0])
		observed := b.Observed[keySnapshot].Object
		if origin = observed.Text("status.atProvider.dbInstanceIdentifier"); origin == "" || !managed.Exists(observed) {
			return "asking AWS which database the snapshot is of"
		}
	}
	if !slices.Contains(instances, origin) {
		b.Problems.Addf(postgres.PathRestoreFrom+".snapshot", "%q is not a snapshot of %q in namespace %q; use one of the instance %s, as the namePrefix in the settings names it",
			from.Snapshot, from.Environment, b.Env.Namespace, instances[0])
	}
	return ""
}

// lookUpSnapshot has the provider describe a snapshot. The resource only observes,
// and goes once the restore is asked for.
func (b *builder) lookUpSnapshot(name, expected string) {
	if slices.ContainsFunc(b.Resources, func(r compose.Resource) bool { return r.Key == keySnapshot }) {
		return
	}
	r := b.resource(kindSnapshot, keySnapshot, postgres.Suffix+"-source", v1alpha1.LifecycleReplaceable, map[string]any{"dbInstanceIdentifier": expected})
	r.Object.SetAnnotation(object.AnnotationExternalName, name)
	managed.Allow(&r, managed.Observe)
	delete(r.Object.Child("spec.forProvider"), "tags") // It is not ours.
	r.Health = func(mr object.Object) compose.Health {
		health := managed.Health(mr)
		if managed.Missing(mr) {
			health.Message = "AWS has no snapshot " + name + " in " + b.region
		}
		return health
	}
	b.Add(r)
}
