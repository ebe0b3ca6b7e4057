package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/schema"
)

// A Property is something about a component that can be asked to change.
type Property struct {
	// Name is the field in status.pendingChanges. Noun, if set, is what a plan
	// calls a change of it.
	Name, Noun string
	// Effects says what a change does. It may be nil, or return nil, for a change
	// that nobody would notice.
	Effects func(c v1alpha1.PendingChange) []Effect
}

// An Effect is one thing that a change does, in a sentence.
type Effect struct {
	Impact  v1alpha1.Impact
	Message string
	// Risk marks less protection for the data or the service than before.
	Risk bool
	// General marks an effect on the whole environment.
	General bool
}

// Has returns an Effect with that impact.
func Has(impact v1alpha1.Impact, format string, args ...any) Effect {
	return Effect{Impact: impact, Message: fmt.Sprintf(format, args...)}
}

// Risks returns an Effect that is a risk.
func Risks(format string, args ...any) Effect {
	return Effect{Impact: v1alpha1.ImpactNone, Risk: true, Message: fmt.Sprintf(format, args...)}
}

// Unprotects is the effect of lifting deletion protection.
var Unprotects = Effect{Impact: v1alpha1.ImpactNone, Risk: true, General: true, Message: "The environment can be deleted from now on."}

// Class is the size of any service, by the cloud's name for it.
var Class = Property{Name: "class", Noun: "resize", Effects: func(c v1alpha1.PendingChange) []Effect {
	return []Effect{Has(v1alpha1.ImpactRestart, "Restarts the %s, to resize it from %s to %s.", c.Service, c.From, c.To)}
}}

// A Change is requested and not yet running. Its impact is that of its worst
// effect.
type Change struct {
	v1alpha1.PendingChange
	Noun    string
	Effects []Effect
	// Why, if set, is the reason that it waits for approval.
	Why string
}

var impactOrder = []v1alpha1.Impact{v1alpha1.ImpactNone, v1alpha1.ImpactRestart, v1alpha1.ImpactIrreversible, v1alpha1.ImpactLosesData}

// Compare records and returns a change when the running value is known and is
// not the wanted one. window is empty for a change that is applied at once.
func (b *Builder) Compare(p Property, running, wanted, window string) *Change {
	pending := v1alpha1.PendingChange{Service: b.service, Field: p.Name, From: running, To: wanted, Window: window, Impact: v1alpha1.ImpactNone}
	if b.compared = append(b.compared, pending); running == "" || running == wanted {
		return nil
	}
	c := Change{PendingChange: pending, Noun: cmp.Or(p.Noun, p.Name)}
	if p.Effects != nil {
		c.Effects = p.Effects(pending)
	}
	if c.Effects == nil {
		c.Effects = []Effect{Has(v1alpha1.ImpactNone, "Changes the %s's %s from %s to %s.", c.Service, c.Field, c.From, c.To)}
	}
	for _, effect := range c.Effects {
		if slices.Index(impactOrder, effect.Impact) > slices.Index(impactOrder, c.Impact) {
			c.Impact = effect.Impact
		}
	}
	b.Changes = append(b.Changes, c)
	return &b.Changes[len(b.Changes)-1]
}

// CompareFor is Compare for a component that is no part of the service which it changes.
func (b *Builder) CompareFor(service string, p Property, running, wanted string) *Change {
	defer func(own string) { b.service = own }(b.service)
	b.service = service
	return b.Compare(p, running, wanted, "")
}

// Requested returns the value that Compare was given for the service being built.
func (b *Builder) Requested(p Property) string {
	for _, c := range b.compared {
		if c.Service == b.service && c.Field == p.Name {
			return c.To
		}
	}
	return ""
}

// describe sums pending changes up, in a sentence for each thing they await.
func describe(pending []Change) string {
	var whens, sentences []string
	changes := map[string][]string{}
	for _, c := range pending {
		when := ""
		switch {
		case c.Window != "":
			when = fmt.Sprintf(" in the maintenance window (%s UTC)", c.Window)
		case c.Why != "":
			when = fmt.Sprintf(" once you annotate the environment with %s=%s: %s", v1alpha1.AnnotationApproveChanges, c.Approval, c.Why)
		case c.Approval != "" && c.Impact == v1alpha1.ImpactLosesData:
			when = fmt.Sprintf(" once you annotate the environment with %s=%s: it erases all that the %s holds",
				v1alpha1.AnnotationApproveChanges, c.Approval, c.Service)
		case c.Approval != "":
			when = fmt.Sprintf(" once you annotate the environment with %s=%s: this cloud would apply it at once, with a restart, and cannot wait for a maintenance window",
				v1alpha1.AnnotationApproveChanges, c.Approval)
		}
		if changes[when] == nil {
			whens = append(whens, when)
		}
		changes[when] = append(changes[when], describeChange(c.PendingChange))
	}
	for _, when := range whens {
		sentences = append(sentences, "Changing "+schema.Join(changes[when], "and")+when+".")
	}
	return strings.Join(sentences, " ")
}

func describeChange(c v1alpha1.PendingChange) string {
	if c.Field == v1alpha1.FieldServices {
		return fmt.Sprintf("services from %s to %s", strings.Replace(c.From, ",", " and ", 1), strings.Replace(c.To, ",", " and ", 1))
	}
	if c.Field == "password" && c.From == "old" {
		return "the " + c.Service + "'s password"
	}
	return fmt.Sprintf("%s %s from %s to %s", c.Service, c.Field, c.From, c.To)
}

// ReasonChangeWithdrawn is the reason of the event that withdrawn gives.
const ReasonChangeWithdrawn = "ChangeWithdrawn"

// withdrawn warns of changes that were taken back while they waited for their
// window. Providers neither report nor cancel what a cloud has scheduled.
func (g *graph) withdrawn() []Event {
	var events []Event
	for _, was := range g.Env.Previous.PendingChanges {
		if was.Window != "" && slices.ContainsFunc(g.compared, func(now v1alpha1.PendingChange) bool {
			return now.Service == was.Service && now.Field == was.Field && now.From == was.From && now.To == was.From
		}) {
			events = append(events, Event{Warning: true, Reason: ReasonChangeWithdrawn, Message: fmt.Sprintf(
				"The change of %s is no longer requested, but the cloud may have scheduled it for %s UTC. Check its pending modifications there.",
				describeChange(was), was.Window)})
		}
	}
	return events
}

// ReasonEditUndone is the reason of the event that NoticeEdit gives.
const ReasonEditUndone = "EditUndone"

// NoticeEdit warns that a value is being set back. asked is the one in a
// resource's spec: nothing was pending, so someone else has put it there.
func (b *Builder) NoticeEdit(p Property, running, asked, wanted string) {
	if b.Env.Previous.Phase == v1alpha1.PhaseReady && running == wanted && asked != "" && asked != wanted {
		b.events = append(b.events, Event{Warning: true, Reason: ReasonEditUndone, Message: fmt.Sprintf(
			"The %s's %s was changed to %s on its resource, and is set back to %s. Change the environment's parameters instead.", b.service, p.Name, asked, wanted)})
	}
}

// Count formats a number that is zero while it is unknown, as Compare and
// Publish take it.
func Count(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
