package credentials

import (
	"slices"
	"strconv"

	"github.com/acme/function-appenv/internal/component/job"
	"github.com/acme/function-appenv/internal/compose"
)

// steps are what rotating means for one service. Each is called for as long as it
// is due, and composes what it needs.
type steps interface {
	// fill adds to a new entry, which has its password and the previous login.
	fill(e *entry)
	// scopes say what set and prove hold for. They are empty while that is unknown.
	scopes() (set, prove string)
	// set has the service accept e's password, and reports whether it does.
	set(e *entry) bool
	prove(e *entry) job.Outcome
	// unsent reports, after a failed proof, that the service is shown never to have got e's password.
	unsent(e *entry) bool
	revoke(e *entry) job.Outcome
	// effects says what the rotation to e does.
	effects(e *entry) []compose.Effect
}

// A rotation is the state of one service's passwords.
type rotation struct {
	b       *compose.Builder
	service string
	steps   steps
	// prefix starts the keys of its entries, and jobs those of its Jobs.
	prefix string
	jobs   []string

	entries []*entry
	// latest is the newest entry. Its number is zero if there is none.
	latest *entry
	// published is in the connection Secret now, and offer is to be. The offer is
	// empty while the service's first password will do.
	published, offer login
	// stray is true if the service has been rotated, and no entry has the published
	// password: Secrets were lost. Another rotation puts that right.
	stray bool
	// busy is true while a rotation is under way, and failing if one of its Jobs has failed.
	busy, failing bool
}

func newRotation(b *compose.Builder, service, prefix string, published login, jobs ...string) *rotation {
	r := &rotation{b: b, service: service, prefix: prefix, jobs: jobs, published: published, entries: readEntries(b.Observed, prefix), latest: &entry{}}
	if len(r.entries) > 0 {
		r.latest = r.entries[len(r.entries)-1]
	}
	for _, e := range r.entries {
		// Once it is adopted, to stop asking would lose it again, and the calls would never agree.
		if _, asked := b.Env.Required[requireSuccessor+e.key]; asked {
			b.Require(requireSuccessor+e.key, "v1", "Secret", e.name)
		}
	}
	for _, family := range jobs {
		r.failing = r.failing || slices.ContainsFunc(b.Observed.KeysFrom(family), func(key string) bool { return job.Failed(b.Observed[key].Object) })
	}
	return r
}

// choose decides what to publish. rotated is true if there are signs of a rotation
// besides the entries.
func (r *rotation) choose(rotated bool) {
	e := r.latest
	switch {
	case e.number == 0:
		if r.stray = rotated; rotated {
			r.offer = r.published
		}
	case !e.proven():
		if r.offer = r.published; r.published.password == "" {
			r.offer = e.previous()
		}
	case slices.Contains([]string{"", e.login().password, e.previous().password}, r.published.password):
		r.offer = e.login()
	default:
		r.offer, r.stray = r.published, true
	}
}

// settled reports whether applications are seen to have been given the latest password.
func (r *rotation) settled() bool { return r.latest.proven() && r.published == r.latest.login() }

// mayBegin lets a new service come up with its first password.
func (r *rotation) mayBegin() bool {
	return r.b.Unmanaged == "" && !r.b.Env.Released && (r.stray || r.latest.number > 0 || r.b.Env.HasServed(r.service))
}

func (r *rotation) build() {
	retry := r.takeRequests()
	e := r.latest
	if e.number == 0 {
		return
	}
	// Taking both annotations away gives up a rotation that keeps failing. It resumes
	// with the same password, which a Job may have set by now.
	paused := !e.proven() && !asked(r.b.Env) && e.previous().password != "" && r.b.Env.HasServed(r.service) && !e.Revoking
	r.busy = !paused && !r.b.Env.Released && (!e.stored || retry || r.advance(e) || r.queued())
	if e = r.latest; r.busy {
		r.b.Compare(compose.Property{Name: "password", Noun: "rotation", Effects: r.effects}, "old", "new", "")
	}
	for _, kept := range r.entries {
		// Crossplane's view may not show the newest yet, and must then show the one before.
		if kept.number >= e.number-1 || !e.stored || kept.login() == r.published {
			r.b.AddBesideApplications(kept.resource())
		} else {
			discard(r.b, kept.resource(), r.b.Observed[kept.key].Object)
		}
	}
}

func (r *rotation) queued() bool {
	rotate, revoke := r.latest.requests(r.b.Env)
	return rotate != "" || revoke != ""
}

// takeRequests begins a rotation once the last has ended. One that is failing takes
// them on instead, and is tried again: retry leaves its Jobs out of one response.
func (r *rotation) takeRequests() (retry bool) {
	e := r.latest
	rotate, revoke := e.requests(r.b.Env)
	switch requested := rotate != "" || revoke != ""; {
	case (!requested && !r.stray) || !r.mayBegin():
	case e.number == 0, r.stray, r.settled() && (!e.Revoking || (revoke != "" && (r.failing || r.successorExists()))):
		r.begin(rotate, revoke)
	case r.failing && (!e.proven() || revoke == ""):
		e.answer(rotate, revoke)
		r.failing = false
		return true
	}
	return false
}

const requireSuccessor = "successor-"

// successorExists finds a rotation that took over from a failing one, whose Job then went,
// while Crossplane's view of the environment has yet to list it.
func (r *rotation) successorExists() bool {
	key := r.prefix + strconv.Itoa(r.latest.number+1)
	return r.b.Env.Owns(r.b.Require(requireSuccessor+key, "v1", "Secret", secretName(r.b, key)))
}

func (r *rotation) begin(rotate, revoke string) {
	last := r.latest
	e := &entry{number: last.number + 1, key: r.prefix + strconv.Itoa(last.number+1)}
	e.progress = progress{Answered: last.Answered, Revoke: last.Revoke, Revoking: last.Revoking, RotatedAt: last.RotatedAt, RevokedAt: last.RevokedAt}
	e.answer(rotate, revoke)
	e.name, e.data = secretName(r.b, e.key), map[string]string{compose.PasswordKey: r.b.NewPassword(e.key)}
	if r.published.password != "" {
		e.data[keyPrevious] = r.published.password
	}
	r.steps.fill(e)
	r.entries, r.latest, r.failing = append(r.entries, e), e, false
}

// advance takes the step that is due, and reports whether there was one.
func (r *rotation) advance(e *entry) bool {
	setIn, provenIn := r.steps.scopes()
	switch {
	case setIn == "":
		return !r.settled() || e.Revoking
	case e.SetFor != setIn:
		if r.steps.set(e) {
			e.SetFor = setIn
		}
	case e.ProvenFor != provenIn:
		if outcome := r.steps.prove(e); outcome.Succeeded() {
			if !e.proven() {
				e.RotatedAt = outcome.Began
			}
			e.ProvenFor = provenIn
		} else if outcome.Failed && !e.proven() && r.steps.unsent(e) {
			r.begin("", "")
		}
	case !r.settled():
	case e.Revoking:
		if outcome := r.steps.revoke(e); outcome.Succeeded() {
			e.Revoking, e.Ended, e.RevokedAt = false, true, outcome.Began
		}
	default:
		return false
	}
	return true
}

// stored returns the newest entry that is observed, or nil.
func (r *rotation) stored() *entry {
	for _, e := range slices.Backward(r.entries) {
		if e.stored {
			return e
		}
	}
	return nil
}

// ends reports whether the password before e's is to be refused by now.
func (r *rotation) ends(e *entry) bool {
	return e.Ended || (e.Revoking && e == r.latest && r.settled())
}
