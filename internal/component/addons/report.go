package addons

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/schema"
)

func (s *set) report() compose.Verdict {
	v := compose.Verdict{Condition: compose.Condition{Type: v1alpha1.ConditionAddonsReady, Holds: true, Reason: "Available"}}
	var held []string
	for _, a := range s.all() {
		if a.choice == nil && a.now.Spec == nil {
			continue // It has just gone.
		}
		s.outlook.Status.Addons = append(s.outlook.Status.Addons, a.status())
		step := a.step()
		if v.Steps = append(v.Steps, step); step.Action != compose.StepNone && step.Action != compose.StepSkip {
			v.Changes = append(v.Changes, a.change(step.Action))
		}
		if a.choice != nil && a.choice.held != "" {
			held = append(held, a.name)
		}
	}
	if held != nil {
		s.b.Notices = append(s.b.Notices, fmt.Sprintf("The catalogue no longer fits the add-on %s, which is kept as it is.", some(held)))
	}

	switch v.Failure, v.Activity = sumUp(s.outlook.Status.Addons); {
	case v.Failure != "":
		v.Condition.Holds, v.Condition.Reason, v.Condition.Message = false, "Failed", v.Failure
	case v.Activity != "":
		// No detail: each change of a condition costs Crossplane a second write.
		v.Condition.Holds, v.Condition.Reason, v.Condition.Message = false, "Progressing", "Waiting for the add-ons."
	case v.Steps == nil:
		v.Condition.Reason = compose.ReasonNotRequested
	}
	return v
}

// sumUp gives the first failure, and what is most worth knowing of the rest.
func sumUp(all []v1alpha1.AddonStatus) (failure, activity string) {
	sentence := func(a v1alpha1.AddonStatus, verb string) string {
		return strings.TrimRight(fmt.Sprintf("The add-on %s %s: %s", a.Name, verb, a.Message), ".: ") + "."
	}
	var busy []string
	var waiting, approval string
	for _, a := range all {
		switch {
		case a.State.Failing():
			failure = cmp.Or(failure, sentence(a, "failed"))
		case a.State == v1alpha1.AddonReady || a.State == v1alpha1.AddonSkipped:
		case a.Approval != "":
			approval = cmp.Or(approval, sentence(a, fmt.Sprintf("waits until you annotate the environment with %s=%s", v1alpha1.AnnotationApproveChanges, a.Approval)))
		case a.State == v1alpha1.AddonWaiting:
			waiting = cmp.Or(waiting, sentence(a, "waits"))
		default:
			busy = append(busy, a.Name)
		}
	}
	if busy != nil {
		activity = "Waiting for the add-on " + some(busy) + "."
	}
	return failure, cmp.Or(strings.TrimSpace(activity+" "+approval), waiting)
}

// some keeps a list of names to a line.
func some(names []string) string {
	const shown = 3
	if more := len(names) - shown; more > 0 {
		names = append(names[:shown:shown], fmt.Sprintf("%d more", more))
	}
	return schema.Join(names, "and")
}

func (a *addon) status() v1alpha1.AddonStatus {
	r := &a.now
	status := v1alpha1.AddonStatus{
		Name: a.name, Kind: a.kind(), After: r.After, Runs: r.Number, Approval: cmp.Or(a.retry, a.approval),
		Snapshot: r.Latest.Snapshot, RestoreTime: r.Latest.Time, HoldsData: r.HoldsData, Outputs: a.shownOutputs(),
	}
	if a.choice != nil {
		status.After = a.choice.After
	}
	if r.Spec != nil {
		status.Resource = kinds[r.Kind].resource + "/" + a.identity(r.Kind, &r.run).Name()
	}
	state, message := a.state()
	status.State, status.Message = state, compose.OneLine(a.outlook.Redact(message))
	return status
}

func (a *addon) state() (v1alpha1.AddonState, string) {
	r := &a.now
	failure := r.Failure
	if a.due && failure != "" {
		failure = strings.TrimSuffix(failure, ".") + ". Its next run waits: " + a.wait
	}
	switch {
	case a.fault != "":
		return v1alpha1.AddonFailed, a.fault
	case a.departs() && r.Spec != nil:
		return v1alpha1.AddonRemoving, a.wait
	case a.choice.skipped:
		return v1alpha1.AddonSkipped, "it is only for " + schema.Join(a.choice.entry.Tiers, "and")
	case r.underWay() && a.b.Env.Refused(a.key(r.Kind, &r.run)):
		return v1alpha1.AddonFailed, "Kubernetes refused its " + kinds[r.Kind].kind + "; the environment's events say why"
	case r.Stage == reverting:
		return v1alpha1.AddonRunning, "it is going back to the last values that worked, after: " + r.Failure
	case r.underWay() && !a.due && r.Retries > 0:
		return v1alpha1.AddonRunning, fmt.Sprintf("this is retry %d", r.Retries)
	case r.underWay() && !a.due:
		return v1alpha1.AddonRunning, ""
	case a.busy:
		return v1alpha1.AddonRunning, a.wait
	case r.Stage == reverted:
		return v1alpha1.AddonRolledBack, "it is back on the last values that worked, after: " + failure
	case failure != "":
		return v1alpha1.AddonFailed, failure
	case a.due:
		return v1alpha1.AddonWaiting, a.wait
	case a.isMissing():
		return v1alpha1.AddonRunning, "its " + kinds[r.Kind].kind + " was deleted, and is made again"
	}
	return v1alpha1.AddonReady, a.choice.held
}

// maxOutputBytes keeps a hundred add-ons' outputs within what an object can hold.
const maxOutputBytes = 2 << 10

func (a *addon) shownOutputs() v1alpha1.Values {
	var shown v1alpha1.Values
	outputs, room := a.outputs(), maxOutputBytes
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		encoded, _ := json.Marshal(outputs[name]) // It came from JSON.
		if size := len(name) + len(encoded); size <= room && outputs[name] != nil {
			if room -= size; shown == nil {
				shown = v1alpha1.Values{}
			}
			shown[name] = outputs[name]
		}
	}
	return shown
}
