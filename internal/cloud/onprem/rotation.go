package onprem

import (
	"cmp"
	"maps"
	"slices"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/credentials"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// roleKeys is followed by the last letter of a login's name.
const roleKeys = "postgres-login-"

func roleKey(login string) string { return roleKeys + login[len(login)-1:] }

func (b *builder) credentials() []compose.Component {
	if !credentials.Wanted(b.Builder, owner{b}.Secret() != "" || b.Observed.Has(keyCacheAccess)) {
		return nil
	}
	b.Database.ClientImage = runningImage(b.Observed[keyCluster].Object)
	return credentials.Components(b.Builder, b.Database, b.Cache, credentials.Cloud{
		Database: credentials.Database{Owner: owner{b}, Roles: b.addRoles, Standbys: b.standbys}, Cache: cacheAccess{b},
	})
}

// owner implements credentials.Holder. The operator sets the owner's password, at every
// start, from the Secret that the Cluster's bootstrap names.
type owner struct{ *builder }

func (o owner) Secret() string {
	name := o.Observed[keyCluster].Annotation(compose.AnnotationRotatedSecret)
	if name == "" || !o.Database.Imported() {
		return name
	}
	// An imported Cluster may still have it from an environment that was released.
	secret, looked := o.Env.Required[requireOwner]
	if ours := slices.ContainsFunc(slices.Collect(maps.Values(o.Observed)), func(r compose.ObservedResource) bool { return r.Name() == name }); !ours && (secret != nil || !looked) {
		return ""
	}
	return name
}

func (o owner) Refer(secret, _ string) (sent bool) {
	cluster, observed := o.Built(keyCluster).Object, o.Observed[keyCluster].Object
	if observed == nil {
		return false
	}
	cluster.SetAnnotation(compose.AnnotationRotatedSecret, secret)
	cluster.Set("spec.bootstrap."+bootstrapMethod(observed)+".secret.name", secret)
	return o.Secret() == secret
}

func bootstrapMethod(cluster object.Object) string {
	for _, method := range []string{"recovery", "pg_basebackup"} {
		if cluster.Get("spec.bootstrap."+method) != nil {
			return method
		}
	}
	return "initdb"
}

// ownerSecret returns the name of the Secret that has the owner's password.
func ownerSecret(cluster object.Object) string {
	return cmp.Or(cluster.Text("spec.bootstrap."+bootstrapMethod(cluster)+".secret.name"), cluster.Name()+"-app")
}

// addRoles has the operator keep the logins, and reports whether it has done so.
func (b *builder) addRoles(roles ...credentials.Role) bool {
	hold := true
	for _, role := range roles {
		key, memberships := roleKey(role.Name), object.ListOf(b.Database.Owner())
		if role.Signals {
			memberships = append(memberships, "pg_signal_backend")
		}
		spec := map[string]any{
			"cluster": map[string]any{"name": b.Built(keyCluster).Object.Name()}, "name": role.Name, "login": !role.Locked, "inRoles": memberships,
			// The operator acts only on a change, and a new Cluster needs the role again.
			"comment":                   "A login that appenv rotates, in " + b.Database.Running.ID,
			"databaseRoleReclaimPolicy": "retain",
		}
		if role.Locked {
			spec["disablePassword"] = true
		} else if role.Secret != "" {
			spec["passwordSecret"] = map[string]any{"name": role.Secret}
		}
		r := b.resource(postgresAPI, "DatabaseRole", key, b.name(key, postgres.Suffix+"-login-"+key[len(roleKeys):]), v1alpha1.LifecycleReplaceable, spec)
		r.Health, r.Supporting = appliedHealth, true
		b.Add(r)

		observed := b.Observed[key].Object
		hold = hold && appliedHealth(observed).State == v1alpha1.ResourceReady && observed.Bool("spec.login") == !role.Locked &&
			observed.Text("spec.comment") == spec["comment"] && observed.Text("spec.passwordSecret.name") == r.Object.Text("spec.passwordSecret.name") &&
			len(observed.List("spec.inRoles")) == len(memberships)
	}
	return hold
}

// standbys returns their pods' addresses, since their Service would lead to only one.
func (b *builder) standbys() (addresses []string) {
	status := b.Observed[keyCluster].Child("status")
	instances := status.Child("instancesReportedState")
	for _, name := range slices.Sorted(maps.Keys(instances)) {
		if ip := object.From(instances[name]).Text("ip"); ip != "" && name != status.Text("currentPrimary") && slices.Contains(status.List("instancesStatus.healthy"), any(name)) {
			addresses = append(addresses, ip)
		}
	}
	return addresses
}
