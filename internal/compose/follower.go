package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
)

// An Outlook is what a component that follows the services is told of them.
type Outlook struct {
	// Status has all that the components report, and no phase yet.
	Status *v1alpha1.Status
	// Hindrance says why nothing should be begun now, or is "".
	Hindrance string
	// Redact takes the passwords out of a message.
	Redact func(string) string
}

// A Verdict is how such a component is doing. It counts for the phase, and never
// for whether the environment is usable.
type Verdict struct {
	// Failure and Activity are sentences, or "".
	Failure, Activity string
	Condition         Condition
	Changes           []Change
	Steps             []Step
}

// A Step is one add-on's part in what is still to happen.
type Step struct {
	Name, Kind string
	Action     StepAction
	// Stage counts from 1. Steps of one stage do not depend on each other.
	Stage int
	After []string
	// Key and Resource are those of what does its work. Resource has only an identity.
	Key      string
	Resource object.Object
	// Sent is that resource's spec, and Wanted what it will be. Either may be nil.
	Sent, Wanted object.Object
}

// A StepAction is what will happen to an add-on.
type StepAction string

// The actions. StepMaybe is a run that happens only if an earlier one changes its outputs.
const (
	StepNone   StepAction = "none"
	StepRun    StepAction = "run"
	StepMaybe  StepAction = "maybe"
	StepRemove StepAction = "remove"
	StepSkip   StepAction = "skip"
)

// The keys of add-ons' resources, and of those that they share.
const (
	AddonKeys = "addon-"
	// KeyAddonRecord is that of the ConfigMap from which the others are built.
	KeyAddonRecord = "addons-record"
	AddonUsageKeys = "addons-usage."
)

// IsAddonKey reports whether a resource is there for the add-ons.
func IsAddonKey(key string) bool {
	return strings.HasPrefix(key, AddonKeys) || key == KeyAddonRecord || strings.HasPrefix(key, AddonUsageKeys)
}

// follows reports whether the part's health is its component's own affair.
func (p part) follows() bool { return p.node.Follow != nil }

func (g *graph) follow(status *v1alpha1.Status) Verdict {
	for _, n := range g.nodes {
		if n.Follow != nil {
			return n.Follow(Outlook{Status: status, Hindrance: g.hindrance(), Redact: g.redact})
		}
	}
	return Verdict{}
}

// hindrance also waits for a change in flight, such as an extension that a migration needs.
func (g *graph) hindrance() string {
	if reason := g.unmanaged(); reason != "" {
		return reason
	}
	for _, n := range g.services {
		if !n.replaced && !g.serves(n) {
			return fmt.Sprintf("the %s is not ready", n.Name)
		}
	}
	if published := g.published; slices.ContainsFunc(g.services, func(n *node) bool { return published[n.Service.URLKey] != g.Connection[n.Service.URLKey] }) {
		return "the connection Secret is being written"
	}
	for _, c := range g.Changes {
		if c.Window == "" && c.Approval == "" && c.Field != FieldSnapshots {
			return fmt.Sprintf("the %s's %s comes first", cmp.Or(c.Service, "environment"), c.Noun)
		}
	}
	return ""
}

// FieldSnapshots is the field of the pending change that takes snapshots.
const FieldSnapshots = "snapshots"

// amend lets a verdict worsen the phase of a usable environment.
func (v *Verdict) amend(phase v1alpha1.Phase, message string) (v1alpha1.Phase, string) {
	switch {
	case phase == v1alpha1.PhaseUpdating && v.Failure != "":
		return v1alpha1.PhaseDegraded, v.Failure + " " + message
	case phase == v1alpha1.PhaseReady && v.Failure != "":
		return v1alpha1.PhaseDegraded, v.Failure
	case phase == v1alpha1.PhaseReady && v.Activity != "":
		return v1alpha1.PhaseUpdating, v.Activity
	}
	return phase, message
}
