// Package members is the component that lets a team's members read their
// environment's Secrets, each by name. RBAC cannot exclude a name, so nothing
// else keeps them from the private keys that an operator stores beside those.
package members

import (
	"cmp"
	"slices"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const (
	keyRole        = "secrets-role"
	keyBinding     = "secrets-binding"
	requireMembers = "members"
	rbacGroup      = "rbac.authorization.k8s.io"
)

// Component shares the Secrets of the components before it.
func Component(b *compose.Builder) compose.Component {
	return compose.Component{Name: "members", Build: func() { build(b) }}
}

func build(b *compose.Builder) {
	env := b.Env
	if env.Settings.MembersFrom == "" || env.ClusterScoped {
		return
	}
	members := b.Require(requireMembers, rbacGroup+"/v1", "RoleBinding", env.Settings.MembersFrom)
	if _, answered := env.Required[requireMembers]; !answered {
		members = b.Observed[keyBinding].Object
	}
	// A binding that has lost its members stays, empty, so that reinstalling the chart replaces no part.
	subjects := members.List("subjects")
	if len(subjects) == 0 && !b.Observed.Has(keyBinding) {
		return
	}

	name := "appenv-members." + env.Name
	add := func(key, kind, wait string, o object.Object) {
		o["apiVersion"], o["kind"], o["metadata"] = rbacGroup+"/v1", kind, map[string]any{"name": name}
		b.Add(compose.Resource{Key: key, Lifecycle: v1alpha1.LifecycleReplaceable, Object: o, Supporting: true, Wait: wait})
	}
	rule := map[string]any{"apiGroups": []any{""}, "resources": []any{"secrets"}, "verbs": []any{"get"}, "resourceNames": object.ListOf(sharedSecrets(b)...)}
	add(keyRole, "Role", "", object.Object{"rules": []any{rule}})
	// Kubernetes lets Crossplane bind only a role that it can see.
	wait := ""
	if !b.Observed.Has(keyRole) {
		wait = "its role comes first"
	}
	binding := object.Object{"roleRef": map[string]any{"apiGroup": rbacGroup, "kind": "Role", "name": name}}
	if len(subjects) > 0 {
		binding["subjects"] = subjects
	}
	add(keyBinding, "RoleBinding", wait, binding)
}

// sharedSecrets returns the connection Secret and those that a plan reads.
func sharedSecrets(b *compose.Builder) []string {
	var names []string
	for _, r := range b.Resources {
		if r.Object.Kind() == "Secret" {
			names = append(names, cmp.Or(b.Observed[r.Key].Name(), r.Object.Name()))
		} else if name := r.Object.Text("spec.writeConnectionSecretToRef.name"); name != "" {
			names = append(names, name)
		}
	}
	for as, selector := range b.Requirements {
		if selector.Kind == "Secret" && !slices.Contains(b.Unshared, as) {
			names = append(names, selector.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
