package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// addonSteps says what is still to happen to each add-on. A dry run cannot know their outputs,
// so it leaves them where they are. Its last answer adds those that follow a new address.
func (run *dryRun) addonSteps() []compose.Step {
	later := map[string]compose.Step{}
	for _, s := range run.last.Steps {
		later[s.Name] = s
	}
	steps := slices.Clone(run.first.Steps)
	for i, s := range steps {
		if last, found := later[s.Name]; found && (s.Action == compose.StepNone || s.Action == compose.StepMaybe) {
			steps[i] = last
		}
	}
	return steps
}

func published(steps []compose.Step) (planned []restapi.AddonStep) {
	for _, s := range steps {
		planned = append(planned, restapi.AddonStep{Name: s.Name, Kind: s.Kind, Action: restapi.AddonAction(s.Action), Stage: s.Stage, After: s.After})
	}
	return planned
}

func addonResources(steps []compose.Step) (changes []restapi.ResourceChange) {
	for _, s := range steps {
		if s.Resource == nil {
			continue
		}
		c := restapi.ResourceChange{Key: s.Key, Kind: s.Resource.Kind(), Name: s.Resource.Name(), Action: restapi.Update}
		switch {
		case s.Action == compose.StepRemove:
			c.Action = restapi.Delete
		case c.Kind == "Job": // Its parameters say more than its pod's fields.
			c.Action = restapi.Create
		case s.Sent == nil:
			c.Action, c.Fields = restapi.Create, differences(nil, object.Object{"spec": s.Wanted})
		default:
			c.Fields = differences(object.Object{"spec": s.Sent}, object.Object{"spec": s.Wanted})
		}
		changes = append(changes, c)
	}
	return changes
}

// differences lists the values that differ, by name.
func differences(before, after any) (changes []restapi.FieldChange) {
	both := clone(object.Object{"before": before, "after": after})
	was, now := both.Child("before"), both.Child("after")
	paths := leaves(was)
	maps.Copy(paths, leaves(now))
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		c := restapi.FieldChange{Path: name, Before: valueAt(was, paths[name]), After: valueAt(now, paths[name])}
		// A block that was empty, or will be, is told of through its fields.
		if !object.Equal(c.Before, c.After) && (object.From(c.Before) == nil || object.From(c.After) == nil) {
			changes = append(changes, c)
		}
	}
	return changes
}

// order prints the add-ons stage by stage, if any has something to do.
func (pg *page) order(steps []restapi.AddonStep) {
	if !slices.ContainsFunc(steps, func(s restapi.AddonStep) bool { return s.Action != restapi.AddonNone && s.Action != restapi.AddonSkip }) {
		return
	}
	pg.line(plain, "")
	pg.line(plain, "  Add-ons, in order:")
	words := map[restapi.AddonAction]string{
		restapi.AddonNone: "stays as it is", restapi.AddonRun: "runs", restapi.AddonMaybe: "may run", restapi.AddonRemove: "is removed", restapi.AddonSkip: "is skipped",
	}
	byStage := map[int][]string{}
	for _, s := range steps {
		byStage[s.Stage] = append(byStage[s.Stage], s.Name+" "+words[s.Action])
	}
	for stage := 1; byStage[stage] != nil; stage++ {
		pg.line(plain, "    %d. %s", stage, strings.Join(byStage[stage], "; "))
	}
	if last := byStage[0]; last != nil {
		pg.line(plain, "    Once nothing uses it: %s", strings.Join(last, "; "))
	}
}

func (w *wording) describeAddonWait(c compose.Change) {
	if c.Why != "" { // Any other waits for this one.
		w.add(restapi.Approval, "", "The %s of the add-on %s waits for your approval, which is the annotation %s=%s: %s.",
			c.Noun, c.Field, v1alpha1.AnnotationApproveChanges, c.Approval, c.Why)
	}
}

func (w *wording) describeDeletedAddons(env *v1alpha1.ApplicationEnvironment) {
	byData := map[bool][]string{}
	for _, a := range env.Status.Addons {
		if a.Resource != "" && a.Kind != "job" {
			byData[a.HoldsData] = append(byData[a.HoldsData], a.Name)
		}
	}
	if names := byData[true]; names != nil {
		w.add(restapi.Irreversible, "", "Erases the data of the add-on %s. No snapshot has it, and `appenv undelete` does not bring it back.", schema.Join(names, "and"))
	}
	if names := byData[false]; names != nil {
		w.add(restapi.Risk, "", "Removes all that is made by the add-on %s.", schema.Join(names, "and"))
	}
}
