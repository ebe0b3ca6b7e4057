package addons

import (
	"cmp"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/schema"
)

// step says what is still to happen to the add-on, for a plan.
func (a *addon) step() compose.Step {
	step := compose.Step{Name: a.name, Kind: a.kind(), Action: compose.StepNone, After: a.now.After}
	if a.choice != nil {
		step.Stage, step.After = a.choice.Stage, a.choice.After
	}
	next := a.now.run
	switch {
	case a.due && a.wanted != nil:
		step.Action, next = compose.StepRun, run{Number: a.now.Number + 1, Revision: a.wanted.revision, Spec: a.wanted.spec.Clone()}
		if next.Spec != nil {
			kinds[step.Kind].limit(&next, a.choice.entry)
		}
	case a.departs() && a.now.Spec != nil:
		step.Action, next.Spec = compose.StepRemove, nil
	case a.choice.skipped:
		step.Action = compose.StepSkip
	case a.now.underWay():
		step.Action = compose.StepRun
	case a.maybe:
		step.Action = compose.StepMaybe
	}
	if step.Action == compose.StepRun || step.Action == compose.StepRemove {
		step.Key, step.Resource, step.Sent, step.Wanted = a.key(step.Kind, &next), a.identity(step.Kind, &next), a.was.Spec, next.Spec
	}
	return step
}

// change is a step as a pending change. Its values stay the same from the edit to its end.
func (a *addon) change(action compose.StepAction) compose.Change {
	short := func(digest string) string { return cmp.Or(digest[:min(len(digest), 8)], "none") }
	c := compose.Change{Noun: "run", PendingChange: v1alpha1.PendingChange{
		Service: v1alpha1.ServiceAddons, Field: a.name, From: short(a.now.Worked), To: short(a.now.Asked), Approval: cmp.Or(a.approval, a.behind), Impact: v1alpha1.ImpactNone,
	}}
	if a.approval != "" {
		c.Why = a.why
	}
	switch {
	case action == compose.StepRemove:
		c.Noun, c.To, c.Effects = "removal", v1alpha1.AddonRemoved, a.removalEffects()
		c.Impact = c.Effects[0].Impact
	case action == compose.StepMaybe:
		c.Effects = []compose.Effect{compose.Has(v1alpha1.ImpactNone, "Runs the add-on %s again if the outputs that it uses change.", a.name)}
	case a.due:
		c.To, c.Effects = short(a.choice.asked), a.runEffects()
	default:
		c.Effects = a.runEffects()
	}
	return c
}

func (a *addon) runEffects() []compose.Effect {
	again, after := "", ""
	if a.was.Spec != nil && (a.was.Number > 1 || a.due || a.now.Number > a.was.Number) {
		again = " again"
	}
	if len(a.choice.After) > 0 {
		after = ", after " + schema.Join(a.choice.After, "and")
	}
	effects := []compose.Effect{compose.Has(v1alpha1.ImpactNone, "Runs the add-on %s%s%s.", a.name, again, after)}
	if a.due && a.stoppedBy != "" {
		effects[0].Message += " It waits until " + a.stoppedBy + ", which has failed, succeeds."
	}
	switch {
	case !a.wantsBackup():
	case a.takesSnapshot():
		effects[0].Message += " A snapshot of the database is taken first."
	case a.lacksBackup():
		effects = append(effects, compose.Risks("The add-on %s asks for a snapshot first, but its database has no backups, so there is no way back.", a.name))
	default:
		effects[0].Message += " In place of a snapshot, the moment before is noted, to restore the database to."
	}
	if again != "" && a.now.HoldsData && a.now.Kind == v1beta1.AddonTerraform {
		effects = append(effects, compose.Risks("The add-on %s holds data, and appenv cannot tell whether its module will replace anything.", a.name))
	}
	return effects
}

func (a *addon) removalEffects() []compose.Effect {
	effect := compose.Risks("Removes the add-on %s, and all that it has made.", a.name)
	switch {
	case a.now.HoldsData:
		effect = compose.Has(v1alpha1.ImpactLosesData, "Removes the add-on %s, and erases the data that it holds.", a.name)
	case a.now.Kind == v1beta1.AddonJob:
		effect = compose.Has(v1alpha1.ImpactNone, "Forgets the add-on %s. What it did is not undone, and it runs again if it is added back.", a.name)
	}
	if len(a.now.Snapshots) > 0 {
		effect.Message += " Its snapshots stay until you approve their removal, or list them in snapshots."
	}
	return []compose.Effect{effect}
}
