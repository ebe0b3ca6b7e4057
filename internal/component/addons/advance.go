package addons

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/compose"
)

// progress is what one call finds out about an add-on.
type progress struct {
	// wanted is nil unless the add-on is chosen, and neither held nor skipped.
	wanted *rendering
	// due is true if a run is wanted that has not begun, and maybe if one may be.
	due, maybe bool
	// settled is true once what depends on the add-on may go ahead.
	settled bool
	// wait says why its run, or its removal, has not begun. With busy, that is its own work.
	wait string
	busy bool
	// fault says why its next run cannot begin as it is.
	fault string
	// approval is the code that it waits for, with the reason. behind is one that
	// another add-on waits for first.
	approval, why, behind string
	// stoppedBy is a failed add-on that it comes after, and that has no run to come.
	stoppedBy string
	// retry is the code that runs it again.
	retry string
}

// advance begins the add-on's next run, if it is due and nothing stands in its way.
func (a *addon) advance() {
	c, r := a.choice, &a.now
	upstream := a.unsettledUpstream()
	if upstream != nil {
		a.behind, a.stoppedBy = cmp.Or(upstream.approval, upstream.behind), upstream.stoppedBy
		if upstream.retry != "" {
			a.stoppedBy = upstream.name
		}
	}
	switch {
	case c.skipped:
		a.settled = upstream == nil
		return
	case r.Leaving == dropped:
		a.due, a.wait = true, "what it made before is still being removed"
		return
	case c.entry == nil:
		r.Leaving, a.due, a.wait = "", r.Given != c.given, c.held
		a.settled = upstream == nil && !a.due && r.Stage == done && r.Failure == ""
		return
	}

	r.Leaving, r.HoldsData = "", r.Spec != nil && (r.HoldsData || c.entry.HoldsData)
	if a.foresee(); a.due {
		a.begin(upstream)
	} else {
		r.Given, r.Asked, r.Next = c.given, c.asked, nextBackup{}
	}
	tolerated := c.entry.OnFailure == v1beta1.OnFailureContinue && r.Failure != ""
	a.settled = upstream == nil && !a.due && !r.underWay() && (r.Failure == "" || tolerated) && !a.isMissing()
	a.recordAfter()
}

func (a *addon) unsettledUpstream() *addon {
	for _, name := range a.choice.After {
		if upstream := a.byName[name]; !upstream.settled {
			return upstream
		}
	}
	return nil
}

// isMissing reports whether someone has deleted a resource that is to be made again.
func (a *addon) isMissing() bool {
	observed := a.observed()
	return a.was.Stage == done && a.was.Kind != v1beta1.AddonJob && (observed == nil || observed.Terminating())
}

// foresee works out whether a run is due. An output that is missing for now is no change.
func (a *addon) foresee() {
	r := &a.now
	a.wanted = a.render(actual)
	switch {
	case r.Spec == nil, a.wanted.problems != nil:
		a.due = true
	case a.wanted.missing != nil:
		a.due = r.Asked != a.choice.asked
	default:
		a.due = r.Revision != a.wanted.revision
	}
	if !a.due && r.Failure != "" && !r.underWay() {
		code := a.code("retry")
		if a.due = a.approved(code); !a.due {
			a.retry = code
		}
	}
	a.maybe = !a.due && slices.ContainsFunc(a.wanted.sources, func(name string) bool {
		source := a.byName[name]
		return source.due || source.maybe || source.now.underWay()
	})
}

// code stands for one thing to approve, once, for this very environment.
func (a *addon) code(what ...string) string {
	return compose.ShortHash(strings.Join(append(what, "addon", a.name, strconv.Itoa(a.now.Number), a.b.Env.Life()), "\x00"))
}

// approved records an approval, since the annotation may move on to another.
func (a *addon) approved(code string) bool {
	if a.b.Env.Approves(code) {
		a.now.Approved = code
	}
	return a.now.Approved == code
}

func (a *addon) begin(upstream *addon) {
	r := &a.now
	a.askApproval()
	switch {
	case upstream != nil && (upstream.now.Failure != "" || upstream.fault != "") && !upstream.now.underWay():
		a.wait = upstream.name + " has failed"
	case upstream != nil:
		a.wait = "it comes after " + upstream.name
	case r.underWay() && r.Job != "":
		a.wait, a.busy = "its Job with the earlier values must end first", true
	case a.outlook.Hindrance != "":
		a.wait = a.outlook.Hindrance
	case a.wanted.problems != nil:
		a.fault = a.wanted.problems[0].String()
	case a.wanted.missing != nil:
		a.fault = fmt.Sprintf("${%s} has no value; a sensitive output is only in its add-on's Secret", a.wanted.missing[0])
	case a.approval != "":
		a.wait = a.why
	case a.backUp():
		a.start()
	}
}

// askApproval asks as soon as a run is foreseen, so that one can be given ahead of time.
func (a *addon) askApproval() {
	switch tier := string(a.b.Env.Parameters.Tier); {
	case a.now.Approved == a.code("retry"):
		return
	case a.lacksBackup():
		a.why = "its database can have no snapshot, and cannot be restored to a moment"
	case slices.Contains(a.choice.entry.Approval, tier):
		a.why = "each run on " + tier + " needs approval"
	default:
		return
	}
	if code := a.code("run", a.choice.asked); !a.approved(code) {
		a.approval = code
	}
}

func (a *addon) start() {
	r, entry := &a.now, a.choice.entry
	next := run{Number: r.Number + 1, Given: a.choice.given, Asked: a.choice.asked, Revision: a.wanted.revision, Spec: a.wanted.spec.Clone(), Stage: running}
	kinds[entry.Kind()].limit(&next, entry)
	// A provider that is sent what it has already would only repeat its last answer.
	if next.Revision == r.Revision || digest(next.Spec) == digest(r.Spec) {
		if next.Attempt = r.Attempt; r.Stage != reverted {
			next.Attempt++
		}
	}
	if r.Stage == done && r.Failure == "" {
		a.keepGood()
	}
	r.Kind, r.HoldsData, r.run = entry.Kind(), r.HoldsData || entry.HoldsData, next
	a.useBackup()
	a.due = false
}

// recordAfter keeps a departing add-on among those in use until this one has moved off it.
func (a *addon) recordAfter() {
	if a.now.Spec == nil {
		return
	}
	after := a.needs()
	for _, name := range a.was.After {
		if other := a.byName[name]; other != nil && other.departs() && (a.due || a.now.Stage != done) {
			after = append(after, name)
		}
	}
	slices.Sort(after)
	a.now.After = slices.Compact(after)
}

// needs returns the add-ons that it comes after, with each skipped one replaced by its own.
func (a *addon) needs() (names []string) {
	a.walk(a.choice.After, func(upstream *addon) []string {
		if upstream.choice.skipped {
			return upstream.choice.After
		}
		names = append(names, upstream.name)
		return nil
	})
	return names
}

// walk visits the named add-ons, and those that visit names in turn, once each.
func (s *set) walk(names []string, visit func(*addon) []string) {
	seen := map[string]bool{}
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		if a := s.byName[queue[0]]; a != nil && !seen[a.name] {
			seen[a.name], queue = true, append(queue, visit(a)...)
		}
	}
}
