package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/schema"
)

var kindOrder = []restapi.Kind{restapi.Irreversible, restapi.Restart, restapi.Risk, restapi.OverBudget, restapi.Window, restapi.Approval, restapi.Staged, restapi.Note}

type wording struct {
	list []restapi.Consequence
}

func (w *wording) add(kind restapi.Kind, service, format string, args ...any) {
	if c := (restapi.Consequence{Kind: kind, Service: service, Message: fmt.Sprintf(format, args...)}); !slices.Contains(w.list, c) {
		w.list = append(w.list, c)
	}
}

// consequences reads the function's own changes, each of which says what it does.
func consequences(run *dryRun, p *restapi.Plan, now time.Time) []restapi.Consequence {
	w := &wording{list: []restapi.Consequence{}}
	for _, c := range run.pending {
		// One that happens with or without this edit is nothing to ask about.
		isNew := len(p.Resources) > 0 && !slices.ContainsFunc(run.wasPending, func(was v1alpha1.PendingChange) bool {
			was.Impact = c.Impact // An earlier release recorded none.
			if c.Service == v1alpha1.ServiceAddons {
				was.From, was.Approval = c.From, c.Approval
			}
			return was == c.PendingChange
		})
		for _, effect := range c.Effects {
			service := c.Service
			if effect.General {
				service = ""
			}
			if isNew {
				w.add(kindOf(effect), service, "%s", effect.Message)
			} else {
				w.add(restapi.Note, service, "Already requested: %s", effect.Message)
			}
		}
		w.describeWait(c)
	}
	w.describeSteps(run, p)
	w.describeExpiry(run, p, now)
	w.describeAbandonedRestore(run, p)
	for _, event := range run.first.Events {
		if event.Reason == compose.ReasonChangeWithdrawn {
			w.add(restapi.Risk, "", "%s", event.Message)
		}
	}
	for _, note := range run.first.Notes {
		w.add(restapi.Note, "", "%s", note)
	}
	for _, r := range p.Resources {
		if r.Action == restapi.Delete && !compose.IsAddonKey(r.Key) {
			w.add(restapi.Risk, "", "Removes %s %s.", r.Kind, r.Name)
		}
	}
	return gravestFirst(w.list)
}

func gravestFirst(list []restapi.Consequence) []restapi.Consequence {
	slices.SortStableFunc(list, func(a, b restapi.Consequence) int {
		return slices.Index(kindOrder, a.Kind) - slices.Index(kindOrder, b.Kind)
	})
	return list
}

// Add gives a plan consequences that the function cannot know of.
func Add(p *restapi.Plan, more ...restapi.Consequence) {
	p.Consequences = gravestFirst(append(p.Consequences, more...))
}

func kindOf(effect compose.Effect) restapi.Kind {
	switch {
	case effect.Impact == v1alpha1.ImpactRestart:
		return restapi.Restart
	case effect.Impact != v1alpha1.ImpactNone:
		return restapi.Irreversible
	case effect.Risk:
		return restapi.Risk
	}
	return restapi.Note
}

func (w *wording) describeWait(c compose.Change) {
	if c.Service == v1alpha1.ServiceAddons {
		w.describeAddonWait(c)
		return
	}
	change := fmt.Sprintf("The %s's %s", cmp.Or(c.Service, "environment"), c.Noun)
	if c.Window != "" {
		w.add(restapi.Window, c.Service, "%s waits for the maintenance window, %s UTC.", change, c.Window)
	}
	if c.Approval != "" {
		w.add(restapi.Approval, c.Service, "%s waits for your approval, which is the annotation %s=%s.", change, v1alpha1.AnnotationApproveChanges, c.Approval)
	}
}

// describeSteps names the order of a change whose fields are sent one after
// another. Waiting for approval alone does not make a change staged.
func (w *wording) describeSteps(run *dryRun, p *restapi.Plan) {
	for _, r := range p.Resources {
		byStep := make([][]string, run.steps+1)
		for _, field := range r.Fields {
			if strings.HasPrefix(field.Path, "spec.") {
				block, _, _ := strings.Cut(field.Path, "[")
				byStep[field.Step] = append(byStep[field.Step], block[strings.LastIndexByte(block, '.')+1:])
			}
		}
		var steps []string
		for _, names := range byStep {
			if len(names) > 0 {
				steps = append(steps, strings.Join(slices.Compact(names), ", "))
			}
		}
		if r.Action == restapi.Update && len(steps) > 1 {
			w.add(restapi.Staged, "", "%s changes in %d steps: %s.", r.Key, len(steps), strings.Join(steps, "; then "))
		}
	}
}

func (w *wording) describeExpiry(run *dryRun, p *restapi.Plan, now time.Time) {
	if run.wasProtected && !run.last.Status.Protected {
		w.add(restapi.Risk, "", "%s", compose.Unprotects.Message)
	}
	status, when := run.last.Status, ""
	if ttl := status.History[len(status.History)-1].Parameters.TTL; status.ExpiresAt != nil {
		when = "at " + status.ExpiresAt.UTC().Format(time.RFC3339)
	} else if ttl != "" && !status.Protected {
		when = ttl + " after its creation"
	}
	starts := when != "" && run.expiredAt == "" && len(p.Parameters)+len(p.Resources) > 0
	switch {
	case starts && status.ExpiresAt != nil && status.ExpiresAt.Time.Before(now):
		w.add(restapi.Risk, "", "The environment's ttl ran out %s, so it may be deleted within the hour. Extend or remove the ttl in the same edit.", when)
	case starts:
		w.add(restapi.Risk, "", "The environment expires %s, and may then be deleted with no final snapshot.", when)
	case run.expiredAt != "" && when == "":
		w.add(restapi.Note, "", "The environment no longer expires.")
	case run.expiredAt != "" && when != "at "+run.expiredAt:
		w.add(restapi.Note, "", "The environment now expires %s.", when)
	}
}

func (w *wording) describeAbandonedRestore(run *dryRun, p *restapi.Plan) {
	for _, c := range p.Parameters {
		if c.Path == "restoreFrom.environment" && c.After == nil && !run.wasUsable {
			w.add(restapi.Risk, postgres.Name, "Gives up the restore from %v, which has not finished. The database may start empty.", c.Before)
		}
	}
}

// servicesOf names the services that the status lists, or else those that are asked for.
func servicesOf(env *v1alpha1.ApplicationEnvironment) []string {
	var names []string
	for _, r := range env.Status.Resources {
		if r.Service != "" && !slices.Contains(names, "the "+r.Service) {
			names = append(names, "the "+r.Service)
		}
	}
	if names != nil {
		return names
	}
	for _, service := range []v1alpha1.Service{v1alpha1.ServiceDatabase, v1alpha1.ServiceCache} {
		if env.Spec.Parameters.Has(service) {
			names = append(names, "the "+string(service))
		}
	}
	return names
}

func deletionConsequences(env *v1alpha1.ApplicationEnvironment) []restapi.Consequence {
	w := &wording{}
	w.add(restapi.Irreversible, "", "Deletes %s, which cannot be undone.", schema.Join(append(servicesOf(env), "the connection Secret"), "and"))
	switch snapshot, lost := env.Status.Database.FinalSnapshot, env.Status.Database.LostID; {
	case !env.Spec.Parameters.Has(v1alpha1.ServiceDatabase) && env.Status.Database.ID == "":
	case snapshot != "" && lost != "":
		w.add(restapi.Risk, postgres.Name, "Database %s is lost, so a final snapshot taken now lacks its data. "+
			"If it left the snapshot %s as it went, the cloud refuses this deletion. Accept the loss first, which picks a new name.", lost, snapshot)
	case env.Status.Database.FinalBackupDays > 0 && env.Status.Database.ID != "":
		w.add(restapi.Risk, postgres.Name, "The cloud keeps a final backup for %d days. appenv cannot restore it; only your platform team can, in the cloud.", env.Status.Database.FinalBackupDays)
	case snapshot == "" || env.Status.Database.ID == "":
		w.add(restapi.Risk, postgres.Name, "Leaves no final snapshot that appenv can restore.")
	case env.Kind == v1alpha1.ClaimKind:
		w.add(restapi.Risk, postgres.Name, "Leaves the final snapshot %s. With claims appenv cannot restore it; only your platform team can, in the cloud.", snapshot)
	default:
		w.add(restapi.Note, postgres.Name, "Leaves the final snapshot %s, from which `appenv undelete %s` brings the data back.", snapshot, env.Name)
	}
	if lender := env.Status.DatabaseFrom; lender != "" {
		w.add(restapi.Note, postgres.Name, "The database of %s, which its applications use, stays as it is.", lender)
	}
	w.describeDeletedAddons(env)
	return gravestFirst(w.list)
}
