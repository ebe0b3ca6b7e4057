package sim

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Runner is Servers that can also run their clients.
type Runner interface {
	// RunClient runs a command beside the server with that ID, with only that environment.
	RunClient(id string, command []string, env map[string]string) Job
}

// Done returns a Job that has ended with err.
func Done(err error) Job { return func() *Outcome { return &Outcome{Err: err} } }

// ErrRefused is how a client ends whose password is not accepted.
var ErrRefused = errors.New("the password is refused")

// Accepts reports whether a database lets that user in with that password.
func (r *Resource) Accepts(user, password string) bool {
	if strings.HasPrefix(user, "appenv_") {
		return password != "" && r.Logins[user] == password
	}
	return slices.Contains(r.Passwords, password)
}

// SetLogin gives a rotation's role its password. With none, it cannot log in.
func (r *Resource) SetLogin(user, password string) {
	logins := map[string]string{user: password}
	for other, kept := range r.Logins {
		if other != user {
			logins[other] = kept
		}
	}
	maps.DeleteFunc(logins, func(_, password string) bool { return password == "" })
	r.Logins = logins
}

var sessionSetting = regexp.MustCompile(`-c appenv\.(\w+)=(\S*)`)

// RunSQL does to a database's logins what a try of psql would, and has a real server
// run it. What the scripts do there is the test of this model.
func (r *Resource) RunSQL(servers Servers, t Try) Job {
	if !r.Accepts(t.Env["PGUSER"], t.Env["PGPASSWORD"]) {
		return Done(ErrRefused)
	}
	settings := map[string]string{}
	for _, found := range sessionSetting.FindAllStringSubmatch(t.Env["PGOPTIONS"], -1) {
		settings[found[1]] = found[2]
	}
	script := t.Command[slices.Index(t.Command, "--command")+1]
	switch r.Ran = append(r.Ran, script); {
	case settings["verifier"] != "":
		r.SetLogin(settings["login"], t.Verified)
	case strings.Contains(script, "NOLOGIN PASSWORD NULL"):
		r.SetLogin(settings["other"], "")
	case strings.Contains(script, "took LOGIN from"):
		for user := range r.Logins {
			if user != t.Env["PGUSER"] {
				r.SetLogin(user, "")
			}
		}
	}
	if runner, runs := servers.(Runner); runs {
		return runner.RunClient(r.ServerID, t.Command, t.Env)
	}
	return Done(nil)
}

// ReconcileJob takes a cloud environment's Job one step towards its end.
func (s *Simulator) ReconcileJob(store Store, ref Ref, now time.Time) (Result, error) {
	return s.jobs.Reconcile(store, ref, now)
}

func (s *Simulator) failsJob(ref Ref) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, this := s.faults[faultKey{Managed(ref), FailJob}]
	_, all := s.faults[faultKey{Target{}, FailJob}]
	return this || all
}

func (s *Simulator) startTry(t Try) Job {
	if s.options.Connect != nil {
		return Done(nil) // The servers are then in a stand-in that speaks only its cloud's API.
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	host, port, password := t.Env["REDIS_HOST"], t.Env["REDIS_PORT"], t.Env["PASSWORD"]
	if t.Command[0] == "psql" {
		host, port, password = t.Env["PGHOST"], t.Env["PGPORT"], t.Env["PGPASSWORD"]
	}
	r := s.serverAt(host, port)
	runner, runs := s.world.Servers.(Runner)
	switch {
	case r == nil || r.stopped:
		return nil
	case r.changing() && !r.Accepts(t.Env["PGUSER"], password):
		return nil // Real tries would outlast the change.
	case t.Command[0] == "psql":
		return r.RunSQL(s.world.Servers, t)
	case runs:
		return runner.RunClient(r.ServerID, t.Command, t.Env)
	case !r.Accepts("", password) || r.Accepts("", t.Env["REVOKED"]):
		return Done(ErrRefused)
	}
	return Done(nil)
}

func (r *Resource) changing() bool {
	return r.Busy != "" || slices.ContainsFunc(r.children, (*Resource).changing)
}

// serverAt returns the database or cache with that address, or nil.
func (s *Simulator) serverAt(host, port string) *Resource {
	for _, k := range s.kinds {
		for _, r := range s.world.byType[k.typ] {
			if s.world.Servers == nil && len(r.Passwords) > 0 && slices.Contains(r.reported, host) {
				return r
			}
			if r.ServerID != "" && r.Endpoint.Host == host && fmt.Sprint(r.Endpoint.Port) == port {
				return r
			}
		}
	}
	return nil
}

// Forget makes a copy of a resource answer at no address until it is reported.
func (r *Resource) Forget() { r.reported = nil }

// noteReport remembers the texts that the provider has reported, among them any address.
func (r *Resource) noteReport(atProvider Object, details map[string]string) {
	r.reported = slices.AppendSeq(r.reported[:0], maps.Values(details))
	for _, value := range atProvider {
		if text, isText := value.(string); isText {
			r.reported = append(r.reported, text)
		}
	}
}
