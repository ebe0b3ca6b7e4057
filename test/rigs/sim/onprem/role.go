package onprem

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/acme/function-appenv/test/rigs/sim"
)

func validateRole(old, role sim.Object) error {
	spec := sim.Map(role, "spec")
	switch {
	case old != nil && (sim.Str(old, "spec", "name") != spec["name"] || !sim.Equal(sim.At(old, "spec", "cluster"), spec["cluster"])):
		return errors.New("spec.name, spec.cluster: immutable")
	case spec["passwordSecret"] != nil && sim.Bool(spec, "disablePassword"):
		return errors.New("spec: passwordSecret and disablePassword exclude each other")
	}
	return nil
}

// reconcileRole applies each generation once, as the operator does.
func (r *run) reconcileRole() error {
	cluster, spec := r.cluster(), r.spec()
	if cluster == nil {
		return nil
	}
	role := sim.Role{Name: sim.Str(spec, "name"), Locked: !sim.Bool(spec, "login"), InRoles: sim.Strings(spec, "inRoles")}
	if name := sim.Str(spec, "passwordSecret", "name"); name != "" {
		secret, err := r.lookUp(r.sibling("Secret", name))
		if role.Password = sim.SecretValue(secret, "password"); err != nil || sim.SecretValue(secret, "username") != role.Name {
			r.refuse(errors.New("the Secret "+name+" is missing, or is another user's"), true)
			return err
		}
	}
	outcome := r.once(func() sim.Job {
		logins := sim.Resource{Logins: cluster.roles}
		if role.Locked || role.Password != "" {
			logins.SetLogin(role.Name, role.Password)
		}
		cluster.roles = logins.Logins
		if cluster.admitRoles(sim.Map(cluster.accepted, "spec")); r.servers == nil {
			return sim.Done(nil)
		}
		return r.servers.SetRole(cluster.resource.ServerID, role)
	})
	switch {
	case outcome == nil:
		return nil
	case outcome.Err != nil:
		return r.report(sim.Object{"applied": false, "message": outcome.Err.Error()})
	}
	return r.report(sim.Object{"applied": true, "observedGeneration": r.workFor})
}

// admitRoles leaves out those that pg_hba rejects. A real server here does not.
func (t *tracker) admitRoles(spec sim.Object) {
	rules := sim.Strings(spec, "postgresql", "pg_hba")
	t.resource.Logins = maps.Clone(t.roles)
	maps.DeleteFunc(t.resource.Logins, func(name, _ string) bool {
		i := slices.IndexFunc(rules, func(rule string) bool { return slices.Contains([]string{name, "all"}, strings.Fields(rule)[2]) })
		return i >= 0 && strings.HasSuffix(rules[i], "reject")
	})
}
