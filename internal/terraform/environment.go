package terraform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/client"
)

// environment is the resource appenv_environment.
type environment struct{ *appenv }

func (environment) Metadata(_ context.Context, _ resource.MetadataRequest, rsp *resource.MetadataResponse) {
	rsp.TypeName = "appenv_environment"
}

func (environment) Schema(_ context.Context, _ resource.SchemaRequest, rsp *resource.SchemaResponse) {
	attributes := parameters.attributes()
	for name, about := range reported {
		attributes[name] = schema.StringAttribute{Computed: true, Description: about}
	}
	attributes["name"] = schema.StringAttribute{Required: true, Description: "The environment's name. It never changes."}
	attributes["namespace"] = schema.StringAttribute{Optional: true, Computed: true, Description: "Its namespace, by default the team's. It never changes."}
	attributes["cloud"] = schema.StringAttribute{Optional: true, Computed: true, Description: "aws, gcp, azure or onprem, by default the cluster's choice. It never changes."}
	attributes["approve"] = schema.StringAttribute{Optional: true, Description: "The code of a change that waits for approval, as a plan names it. It is sent when it changes."}
	attributes["wait_timeout"] = schema.StringAttribute{Optional: true, Description: "How long to wait for a creation, a change or a deletion, such as 30m. The default is 1h."}
	rsp.Schema = schema.Schema{Description: "A PostgreSQL database and a Redis cache. No change replaces it, and no password is stored.", Attributes: attributes}
}

func (m model) patience() (time.Duration, error) {
	patience, err := time.ParseDuration(cmp.Or(m.text("wait_timeout"), "1h"))
	if err != nil || patience <= 0 {
		return 0, fmt.Errorf("%.80q is not a length of time; use one such as 90s, 30m or 2h", m.text("wait_timeout"))
	}
	return patience, nil
}

func (environment) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, rsp *resource.ValidateConfigResponse) {
	if _, err := modelOf(req.Config.Raw).patience(); err != nil {
		rsp.Diagnostics.AddAttributeError(path.Root("wait_timeout"), "Invalid timeout", err.Error())
	}
}

// await is the client's Wait, within the resource's timeout.
func (r environment) await(ctx context.Context, m model, key restapi.Key) (*restapi.Environment, error) {
	patience, _ := m.patience() // It has been validated.
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	env, err := r.api.Wait(ctx, key)
	if ctx.Err() != nil && err != nil {
		if err = errors.New("the wait for it was interrupted, or outlasted wait_timeout"); env != nil {
			err = fmt.Errorf("%w. It is %s: %s", err, env.Phase, env.Message)
		}
	}
	return env, err
}

// Create stores no state unless it succeeds, since Terraform would mark the environment to be
// replaced. Until then the same idempotency key leads the next apply back to it.
func (r environment) Create(ctx context.Context, req resource.CreateRequest, rsp *resource.CreateResponse) {
	m := modelOf(req.Plan.Raw)
	key, err := r.begin(ctx, m)
	if report(&rsp.Diagnostics, "Cannot create the environment", err) {
		return
	}
	env, err := r.await(ctx, m, key)
	if err == nil {
		// From here on, no other configuration with the same name can take it for its own.
		if env, err = r.api.ForgetIdempotencyKey(context.WithoutCancel(ctx), key); client.ReasonOf(err) == restapi.ReasonConflict {
			rsp.Diagnostics.AddError("Another apply has created the environment", idOf(key)+" is in that apply's state. "+importAdvice(key))
			return
		}
	}
	if report(&rsp.Diagnostics, "The environment is not ready", err) {
		rsp.Diagnostics.AddWarning("The environment exists, and is not in the state yet",
			fmt.Sprintf("The next apply carries on with it, and makes no second one. To give it up instead, run `appenv delete %s -n %s`.", key.Name, key.Namespace))
		return
	}
	m.complete(env)
	rsp.State.Raw = m.value(req.Plan.Raw.Type())
	warnOfStatus(&rsp.Diagnostics, env)
}

// begin creates the environment, or takes up one that an earlier apply began.
func (r environment) begin(ctx context.Context, m model) (restapi.Key, error) {
	wanted, err := m.parameters()
	if err != nil {
		return restapi.Key{}, err
	}
	request := restapi.CreateRequest{Name: m.text("name"), Namespace: m.text("namespace"), Provider: m.text("cloud"), Parameters: wanted}
	key, err := r.api.Create(ctx, request, client.IdempotencyKey("terraform/"+cmp.Or(request.Namespace, wanted.Team)+"/"+request.Name))
	if problem, refused := errors.AsType[*restapi.Problem](err); refused && problem.Created != nil {
		key = *problem.Created // The configuration has been mended since.
	} else if err != nil {
		return key, err
	}
	// A retry is matched by its request, and someone may have edited the environment since.
	env, err := r.api.Get(ctx, key)
	if err != nil {
		return key, err
	}
	if request.Provider != "" && env.Provider != "" && request.Provider != env.Provider {
		return key, fmt.Errorf("an earlier apply began %s on %s; delete it, or keep that cloud", idOf(key), env.Provider)
	}
	return key, r.change(ctx, env, wanted, "")
}

func (r environment) change(ctx context.Context, env *restapi.Environment, wanted v1alpha1.Parameters, approve string) error {
	patch, err := patchBetween(env.Parameters, wanted)
	if err == nil && (len(patch) > 0 || approve != "") {
		_, err = r.api.Update(ctx, env.Key, restapi.UpdateRequest{Parameters: patch, Approve: approve}, client.IfMatch(env.ETag))
	}
	return err
}

func importAdvice(key restapi.Key) string {
	return fmt.Sprintf("To manage it here, import it with the id %q. Otherwise choose another name.", idOf(key))
}

// find returns nil if the environment in the state is gone. A namesake is somebody else's.
func (r environment) find(ctx context.Context, state model) (*restapi.Environment, error) {
	env, err := r.get(ctx, state.text("id"))
	if uid := state.text("uid"); client.ReasonOf(err) == restapi.ReasonNotFound || (err == nil && uid != "" && env.UID != "" && env.UID != uid) {
		return nil, nil
	}
	return env, err
}

func (r environment) Read(ctx context.Context, req resource.ReadRequest, rsp *resource.ReadResponse) {
	m := modelOf(req.State.Raw)
	env, err := r.find(ctx, m)
	if errors.Is(err, errUnconfigured) || report(&rsp.Diagnostics, "Cannot read the environment", err) {
		return
	}
	if env == nil || env.Phase == v1alpha1.PhaseDeleting {
		if rsp.State.RemoveResource(ctx); m.text("uid") != "" {
			rsp.Diagnostics.AddWarning("The environment has been deleted",
				"An apply creates "+m.text("id")+" again, with an empty database. To get its data back, run `appenv undelete`, and import it.")
		}
		return
	}
	m.observe(req.State.Raw.Type(), env)
	rsp.State.Raw = m.value(req.State.Raw.Type())
	warnOfStatus(&rsp.Diagnostics, env)
}

// warnOfStatus says what an empty plan would hide.
func warnOfStatus(diagnostics *diag.Diagnostics, env *restapi.Environment) {
	if env.Phase != v1alpha1.PhaseReady {
		diagnostics.AddWarning(fmt.Sprintf("%s is %s", idOf(env.Key), env.Phase), env.Message)
	}
	for _, change := range env.PendingChanges {
		if change.Approval != "" && change.Approval != env.Approved {
			diagnostics.AddWarning("A change waits for approval", fmt.Sprintf("To let it go ahead, set approve = %q, or use the portal.", change.Approval))
		}
	}
}

// newApproval is empty unless the attribute has changed.
func newApproval(state, planned model) string {
	if planned.text("approve") == state.text("approve") {
		return ""
	}
	return planned.text("approve")
}

func (r environment) Update(ctx context.Context, req resource.UpdateRequest, rsp *resource.UpdateResponse) {
	state, m := modelOf(req.State.Raw), modelOf(req.Plan.Raw)
	wanted, errWanted := m.parameters()
	env, err := r.find(ctx, state)
	if err = cmp.Or(errWanted, err); err == nil {
		err = checkAsPlanned(env, state, wanted)
	}
	if err == nil {
		err = r.change(ctx, env, wanted, newApproval(state, m))
	}
	if report(&rsp.Diagnostics, "Cannot change the environment", err) {
		return
	}
	// The edit is stored, so the state has it however the wait ends.
	latest, err := r.await(ctx, m, env.Key)
	m.complete(cmp.Or(latest, env))
	rsp.State.Raw = m.value(req.Plan.Raw.Type())
	if !report(&rsp.Diagnostics, "The change is stored, and has not taken effect", err) {
		warnOfStatus(&rsp.Diagnostics, latest)
	}
}

// checkAsPlanned keeps a plan from undoing an edit that it never showed.
func checkAsPlanned(env *restapi.Environment, state model, wanted v1alpha1.Parameters) error {
	if env == nil {
		return fmt.Errorf("%s has been deleted since the plan was made; plan again", state.text("id"))
	}
	seen, err := state.parameters()
	moved, _ := patchBetween(seen, env.Parameters)
	left, _ := patchBetween(env.Parameters, wanted)
	if err == nil && len(moved) > 0 && len(left) > 0 {
		err = fmt.Errorf("%s has been edited since the plan was made, so nothing was changed; plan again", state.text("id"))
	}
	return err
}

func (r environment) Delete(ctx context.Context, req resource.DeleteRequest, rsp *resource.DeleteResponse) {
	m := modelOf(req.State.Raw)
	env, err := r.find(ctx, m)
	if err == nil && env != nil && env.Phase != v1alpha1.PhaseDeleting {
		err = r.api.Delete(ctx, env.Key, client.IfMatch(env.ETag))
	}
	if report(&rsp.Diagnostics, "Cannot delete the environment", err) || env == nil {
		return
	}
	patience, _ := m.patience() // It has been validated.
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err = r.api.WaitDeleted(ctx, env.Key, func(left *restapi.Environment) { env = left }); err != nil && ctx.Err() != nil {
		err = fmt.Errorf("the wait for it was interrupted, or outlasted wait_timeout. %s", env.Message)
	}
	report(&rsp.Diagnostics, "The environment is still being deleted", err)
}

func (environment) ImportState(ctx context.Context, req resource.ImportStateRequest, rsp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("id"), req, rsp)
}
