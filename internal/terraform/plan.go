package terraform

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/export"
)

// ModifyPlan asks the server. With a value that is not known yet it cannot, and Terraform
// plans again during the apply.
func (r environment) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, rsp *resource.ModifyPlanResponse) {
	state, m := modelOf(req.State.Raw), modelOf(req.Plan.Raw)
	if !req.State.Raw.IsNull() && !req.Plan.Raw.IsNull() {
		if req.Plan.Raw.Equal(req.State.Raw) {
			return
		}
		m.keep(state, modelOf(req.Config.Raw), &rsp.Diagnostics)
		rsp.Plan.Raw = m.value(req.Plan.Raw.Type())
	}
	var err error
	switch {
	case r.api == nil || rsp.Diagnostics.HasError():
	case req.Plan.Raw.IsNull():
		err = r.planDeletion(ctx, state, &rsp.Diagnostics)
	case !req.Config.Raw.IsFullyKnown():
		rsp.Diagnostics.AddWarning("The consequences are not known yet", "A value of this environment is known only during the apply, so its restarts, cost and refusals cannot be shown now.")
	case req.State.Raw.IsNull():
		err = r.planCreation(ctx, m, &rsp.Diagnostics)
	default:
		err = r.planChange(ctx, state, m, &rsp.Diagnostics)
	}
	report(&rsp.Diagnostics, "appenv refuses this", err)
}

// follows says which parameters can change what is reported. Anything else leaves it known,
// so that what uses it has nothing to do.
var follows = map[string][]string{
	"id": nil, "uid": nil, "connection_secret": nil,
	"db_endpoint": {"services", "database_from"}, "cache_endpoint": {"services"}, "addon_outputs": {"services", "database_from", "addons", "tier", "team"},
}

// keep refuses a change of what is fixed, where another provider would replace the resource.
func (m model) keep(state, config model, diagnostics *diag.Diagnostics) {
	for _, name := range []string{"name", "namespace", "cloud"} {
		switch given := config[name]; {
		case given.IsNull():
			m[name] = state[name]
		case given.IsKnown() && !given.Equal(state[name]):
			diagnostics.AddAttributeError(path.Root(name), "This cannot change", fmt.Sprintf(
				"It is %q, and replacing the environment would delete its database. Put that back. For another %s, add a second appenv_environment, copy the data into it, and then remove this one. Within a namespace and a cloud, restore_from copies it.",
				state.text(name), name))
		}
	}
	for name, causes := range follows {
		unmoved := causes == nil || m["approve"].Equal(state["approve"])
		for _, cause := range causes {
			unmoved = unmoved && m[cause].Equal(state[cause])
		}
		if m[name] = tftypes.NewValue(tftypes.String, tftypes.UnknownValue); unmoved {
			m[name] = state[name]
		}
	}
}

func (r environment) planCreation(ctx context.Context, m model, diagnostics *diag.Diagnostics) error {
	wanted, err := m.parameters()
	if err != nil {
		return err
	}
	preview, err := r.api.Plan(ctx, restapi.PlanRequest{
		Action: restapi.Create, Name: m.text("name"), Namespace: m.text("namespace"), Provider: m.text("cloud"), Parameters: restapi.Patch(fieldsOf(wanted)),
	})
	if err != nil || preview.Refusal == nil {
		return cmp.Or(err, explain(preview, diagnostics))
	}
	// A quota may refuse what exists already, so any refusal is reason to look.
	env, _ := r.get(ctx, cmp.Or(preview.Namespace, r.namespaceOf(ctx, wanted.Team))+"/"+m.text("name"))
	switch {
	case env == nil || env.Phase == v1alpha1.PhaseDeleting:
		return explain(preview, diagnostics)
	case env.Retriable:
		diagnostics.AddWarning(idOf(env.Key)+" exists already", "If an earlier apply began it, this one carries on. If not, it fails and changes nothing.")
	default:
		diagnostics.AddAttributeError(path.Root("name"), idOf(env.Key)+" exists already",
			importAdvice(env.Key)+" It is never replaced, since that would delete its database: leave out -replace, or untaint it.")
	}
	return nil
}

func (r environment) namespaceOf(ctx context.Context, team string) string {
	if offered, err := r.api.Catalog(ctx); err == nil {
		for _, t := range offered.Teams {
			if strings.EqualFold(t.Name, team) {
				return t.Namespace
			}
		}
	}
	return strings.ToLower(team)
}

func (r environment) planChange(ctx context.Context, state, m model, diagnostics *diag.Diagnostics) error {
	seen, errSeen := state.parameters()
	wanted, errWanted := m.parameters()
	patch, err := patchBetween(seen, wanted)
	if err = cmp.Or(errSeen, errWanted, err); err != nil || (len(patch) == 0 && newApproval(state, m) == "") {
		return err
	}
	preview, err := r.api.Plan(ctx, restapi.PlanRequest{
		Action: restapi.Update, Namespace: state.text("namespace"), Name: state.text("name"), Parameters: patch, Approve: newApproval(state, m),
	})
	// A refusal that names no field is about what has changed.
	if err == nil && preview.Refusal != nil && preview.Errors == nil && len(patch) == 1 {
		for name := range patch {
			diagnostics.AddAttributeError(path.Root(export.Attribute(name)), "appenv refuses this", preview.Refusal.Message)
		}
		return nil
	}
	return cmp.Or(err, explain(preview, diagnostics))
}

func (r environment) planDeletion(ctx context.Context, state model, diagnostics *diag.Diagnostics) error {
	env, err := r.find(ctx, state)
	if err != nil || env == nil || env.Phase == v1alpha1.PhaseDeleting {
		return err
	}
	if env.Protected {
		return fmt.Errorf("%s is protected. To delete it, first apply deletion_protection = false", idOf(env.Key))
	}
	preview, err := r.api.Plan(ctx, restapi.PlanRequest{Action: restapi.Delete, Namespace: env.Namespace, Name: env.Name})
	if err == nil && preview.Refusal != nil {
		// Terraform destroys the environment that borrows its database first.
		diagnostics.AddWarning("appenv would refuse to delete "+idOf(env.Key)+" now", preview.Refusal.Message)
		return nil
	}
	return cmp.Or(err, explain(preview, diagnostics))
}

// explain returns a refusal, and otherwise warns of the consequences and the cost. They are
// one warning under a heading of its own, since Terraform folds those that share one.
func explain(p *restapi.Preview, diagnostics *diag.Diagnostics) error {
	switch {
	case p == nil:
		return nil
	case p.Refusal != nil:
		return &restapi.Problem{Reason: restapi.Reason(p.Refusal.Reason), Detail: p.Refusal.Message, Errors: p.Errors}
	}
	var lines []string
	for _, c := range p.Consequences {
		lines = append(lines, c.Message)
	}
	if p.Unplanned != "" {
		lines = append(lines, "There is no full plan, so a restart cannot be ruled out. "+p.Unplanned)
	}
	if c := p.Cost; c != nil {
		lines = append(lines, fmt.Sprintf("Monthly cost: %s -> %s (change: %s)", c.Before, c.After, c.Change))
	}
	if lines != nil {
		diagnostics.AddWarning(fmt.Sprintf("What it means to %s %s/%s", p.Action, p.Namespace, p.Name), strings.Join(lines, "\n"))
	}
	return nil
}
