package addons

import (
	"cmp"
	"slices"

	"github.com/acme/function-appenv/api/v1alpha1"
)

// A departure is how far an add-on's removal has come.
type departure string

const (
	// marked resources are composed without their protection, which admission must see first.
	marked departure = "marked"
	// dropped ones are no longer composed, and may still be tearing down what they made.
	dropped departure = "dropped"
)

// departs reports whether what the add-on has made is to go.
func (a *addon) departs() bool {
	return a.choice == nil || a.choice.skipped || a.was.Leaving == dropped
}

// remove goes in reverse: an add-on stays until the last that used it is gone.
// Usages would refuse Crossplane's deletion, and with it the whole reconcile.
func (s *set) remove() {
	users := map[string][]*addon{}
	ordered, after := s.recordedOrder(func(a *addon) *record { return &a.now })
	for _, a := range slices.Backward(ordered) {
		if a.departs() {
			a.depart(users[a.name])
		}
		for _, name := range after[a.name] {
			if a.now.Spec != nil {
				users[name] = append(users[name], a)
			}
		}
	}
}

// recordedOrder returns the add-ons, each after those that it uses, and the names of those.
// Records from different edits could form a cycle, whose last edge is left out.
func (s *set) recordedOrder(of func(*addon) *record) (ordered []*addon, after map[string][]string) {
	after = make(map[string][]string, len(s.byName))
	finished := make(map[string]bool, len(s.byName))
	var visit func(a *addon)
	visit = func(a *addon) {
		if _, seen := finished[a.name]; seen {
			return
		}
		finished[a.name] = false
		for _, name := range of(a).After {
			if upstream := s.byName[name]; upstream != nil {
				if visit(upstream); finished[name] {
					after[a.name] = append(after[a.name], name)
				}
			}
		}
		finished[a.name], ordered = true, append(ordered, a)
	}
	for _, a := range s.all() {
		visit(a)
	}
	return ordered, after
}

func (a *addon) depart(users []*addon) {
	r, observed := &a.now, a.observed()
	if r.Spec == nil {
		*r = record{}
		return
	}
	if r.Leaving == dropped {
		a.awaitEnd()
		return
	}
	if code := a.code("remove"); r.HoldsData && !a.approved(code) {
		a.approval, a.why = code, "it holds data, which its removal erases"
	}
	switch {
	case a.b.Env.Released:
		a.wait = a.outlook.Hindrance
	case a.approval != "":
		a.wait = a.why
	case len(users) > 0:
		a.wait, a.behind = users[0].name+" still uses it", cmp.Or(users[0].approval, users[0].behind)
	case r.underWay() && r.Job != "":
		a.wait, a.busy = "its Job must end first", true
	case r.HoldsData && (a.was.Leaving != marked || observed.Annotation(v1alpha1.AnnotationDropped) == ""):
		r.Leaving, a.busy = marked, true
	case a.isInUse():
		a.busy = true
	default:
		r.Leaving, a.busy = dropped, true
	}
}

// awaitEnd looks the resource up by name, since Crossplane forgets it as it deletes it.
func (a *addon) awaitEnd() {
	as, identity := "leaving-"+a.name, a.identity(a.was.Kind, &a.was.run)
	left := a.b.Require(as, identity.APIVersion(), identity.Kind(), identity.Name())
	if _, answered := a.b.Env.Required[as]; answered && left == nil && a.observed() == nil {
		a.now = record{}
		return
	}
	if a.busy = true; left.Terminating() && currentCondition(left, "Synced").IsFalse() {
		a.fault = "it cannot be removed: " + withoutDump(left.Condition("Synced").Message)
	}
}
