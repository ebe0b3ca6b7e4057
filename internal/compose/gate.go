package compose

import (
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
)

// A Gate holds back disruptive changes on a cloud that applies every change at
// once. Where the tier says to wait for a maintenance window, they wait for the
// user's approval instead: the function has no clock to keep a window itself.
type Gate struct {
	b      *Builder
	wanted []string
}

// NewGate returns the gate for everything disruptive that is wanted. The
// approval stands for exactly those values, so it does not cover a later edit.
func (b *Builder) NewGate(wanted ...string) Gate { return Gate{b, wanted} }

// MissingApproval returns the code that approves the wanted values, or "" if the
// user has given it.
func (e *Environment) MissingApproval(wanted ...string) string {
	if approval := ShortHash(strings.Join(wanted, "\x00")); approval != e.approval {
		return approval
	}
	return ""
}

// Approves reports whether the user has given that code.
func (e *Environment) Approves(code string) bool { return e.approval == code }

// Pass returns the value to send, and records the change. asked is the value
// that was last sent. Going back to what is running needs no approval. Losing
// data needs it whatever the tier says, since a new setting can cause that too.
func (g Gate) Pass(p Property, running, asked, wanted string) string {
	g.b.NoticeEdit(p, running, asked, wanted)
	change := g.b.Compare(p, running, wanted, "")
	if change == nil || asked == "" || wanted == asked || (g.b.Env.Tier.ApplyImmediately && change.Impact != v1alpha1.ImpactLosesData) {
		return wanted
	}
	if change.Approval = g.b.Env.MissingApproval(g.wanted...); change.Approval == "" {
		return wanted
	}
	return asked
}
