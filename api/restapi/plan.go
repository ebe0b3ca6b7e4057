// Package restapi defines what the REST API sends and receives. The command line
// prints the same JSON.
package restapi

import (
	"slices"

	"github.com/acme/function-appenv/api/v1alpha1"
)

// An Action is what happens to an environment or a resource.
type Action string

// The actions. Only an environment can be unchanged or refused.
const (
	Create    Action = "create"
	Update    Action = "update"
	Delete    Action = "delete"
	Unchanged Action = "unchanged"
	Refuse    Action = "refuse"
)

// A Plan is what would happen to one environment. Its JSON is public API.
type Plan struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Action    Action `json:"action" enum:"create,update,delete,release,unchanged,refuse"`
	// Target is where the environment lives, or would. It is empty on the top-level settings.
	Target string `json:"target,omitempty"`
	// Refusal is set when Action is Refuse.
	Refusal *Refusal `json:"refusal,omitempty"`
	// Parameters are those that differ from the last accepted ones.
	Parameters []FieldChange    `json:"parameters,omitempty"`
	Resources  []ResourceChange `json:"resources"`
	// Addons are all of the environment's, in order.
	Addons []AddonStep `json:"addons,omitempty"`
	// Changes are those that status.pendingChanges will list on the way.
	Changes      []v1alpha1.PendingChange `json:"changes,omitempty"`
	Consequences []Consequence            `json:"consequences"`
	// Steps is how many rounds of changes it takes, each awaiting the last.
	Steps int         `json:"steps"`
	Cost  *CostChange `json:"cost,omitempty"`
}

// A Refusal says why nothing would happen.
type Refusal struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Cause is the function's own error, where the plan was made in this process.
	Cause error `json:"-"`
}

// A ResourceChange is what happens to one composed resource.
type ResourceChange struct {
	Key    string        `json:"key"`
	Kind   string        `json:"kind"`
	Name   string        `json:"name,omitempty"`
	Action Action        `json:"action" enum:"create,update,delete"`
	Fields []FieldChange `json:"fields,omitempty"`
}

// A FieldChange is one value before and after; nil stands for absent.
type FieldChange struct {
	Path   string `json:"path"`
	Before any    `json:"before"`
	After  any    `json:"after"`
	// Step is the round in which the field gets its last value, from 1.
	Step int `json:"step,omitempty"`
}

// A Kind is a sort of consequence.
type Kind string

// The kinds, most serious first.
const (
	Irreversible Kind = "irreversible"
	Restart      Kind = "restart"
	// Risk is less protection for the data or the service than before.
	Risk Kind = "risk"
	// OverBudget is a cost that the team's budget does not cover, or is not known to.
	OverBudget Kind = "budget"
	// Window and Approval say what a change waits for.
	Window   Kind = "window"
	Approval Kind = "approval"
	Staged   Kind = "staged"
	Note     Kind = "note"
)

// A Consequence is what a change means, in plain words.
type Consequence struct {
	Kind Kind `json:"kind"`
	// Service is the one that it concerns, such as database, if any.
	Service string `json:"service,omitempty"`
	Message string `json:"message"`
}

// A CostChange is the monthly estimate before and after, at today's prices.
type CostChange struct {
	// Before is nil when what is running is not known.
	Before *v1alpha1.Cost `json:"before"`
	After  *v1alpha1.Cost `json:"after"`
	// Change has a sign, such as +12.50, or is unknown.
	Change string `json:"change"`
}

// Has reports whether the plan has a consequence of one of these kinds.
func (p *Plan) Has(kinds ...Kind) bool {
	return slices.ContainsFunc(p.Consequences, func(c Consequence) bool { return slices.Contains(kinds, c.Kind) })
}

// Disruptive reports whether the user should be asked first.
func (p *Plan) Disruptive() bool { return p.Has(Restart, Irreversible, Risk) }

// Err returns the function's refusal, if that is what refused the plan.
func (p *Plan) Err() error {
	if p.Refusal == nil {
		return nil
	}
	return p.Refusal.Cause
}
