package onprem

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/test/rigs/sim"
)

func (s *Simulator) failsJob(ref sim.Ref) bool {
	_, this := s.faults[sim.Managed(ref)][sim.FailJob]
	_, all := s.faults[sim.Target{}][sim.FailJob]
	return this || all
}

func (s *Simulator) startTry(t sim.Try) sim.Job {
	if t.Command[0] != "psql" {
		return s.giveCachePasswords(t)
	}
	service, _, _ := strings.Cut(t.Env["PGHOST"], ".")
	cluster := s.servingCluster(t.Namespace, strings.TrimSuffix(service, "-rw"))
	switch {
	case cluster == nil:
		return nil
	case strings.Contains(t.Command[len(t.Command)-1], "pg_stat_archiver"):
		return sim.Done(nil) // The archive here is never behind.
	}
	t.Env = maps.Clone(t.Env)
	t.Env["PGHOST"], t.Env["PGPORT"] = cluster.resource.Endpoint.Host, strconv.FormatInt(cluster.resource.Endpoint.Port, 10)
	return cluster.resource.RunSQL(s.servers, t)
}

// giveCachePasswords does what the script of that Job would, and has a runtime run it.
func (s *Simulator) giveCachePasswords(t sim.Try) sim.Job {
	passwords := slices.Compact([]string{t.Env["OLDER"], t.Env["NEWER"]})
	for host := range strings.FieldsSeq(t.Env["HOSTS"]) {
		owner, p := s.podAt(t.Namespace, host)
		if p == nil || !p.Ready {
			return nil
		}
		if !slices.ContainsFunc(p.passwords, func(accepted string) bool { return slices.Contains(passwords, accepted) }) {
			return sim.Done(sim.ErrRefused)
		}
		if p.passwords = passwords; p.ordinal == 0 {
			owner.resource.Passwords = passwords
		}
	}
	if s.runtime == nil {
		return sim.Done(nil)
	}
	return s.runtime.Run(t)
}

func (s *Simulator) podAt(namespace, host string) (*tracker, *pod) {
	for _, t := range s.order {
		for _, p := range t.pods {
			if t.ref.Namespace == namespace && strings.HasPrefix(host, p.Name+"."+p.Subdomain+".") {
				return t, p
			}
		}
	}
	return nil, nil
}
