// Package plan says what an edit would do to an environment. It has no model of
// the function: it runs the function's own core, again and again, supposing
// each time that the cloud has done as it was asked.
package plan

import (
	"errors"
	"fmt"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/render"
	"github.com/acme/function-appenv/internal/schema"
)

// Make plans the environment as it stands at now. A refusal is a Plan too.
func Make(inputs render.Inputs, clouds map[string]compose.Cloud, now time.Time) (*restapi.Plan, error) {
	p, _, err := Follow(inputs, clouds, now)
	return p, err
}

// Follow is Make, and also returns the environment as the plan would leave it.
func Follow(inputs render.Inputs, clouds map[string]compose.Cloud, now time.Time) (*restapi.Plan, render.Inputs, error) {
	namespace, name := inputs.Composite.KnownAs()
	run, err := runDry(inputs, clouds)
	if refusal, refused := errors.AsType[*compose.Refusal](err); refused {
		p := Refused(namespace, name, refusal.Reason, refusal.Message)
		p.Refusal.Cause = refusal
		return p, inputs, nil
	} else if err != nil {
		return nil, inputs, err
	}

	p := &restapi.Plan{Namespace: namespace, Name: name, Action: restapi.Update, Target: run.last.Status.Target, Resources: run.changes(), Steps: run.steps}
	p.Addons = published(run.addonSteps())
	if before, known := lastAccepted(inputs.Composite); known {
		history := run.first.Status.History
		p.Parameters = ParameterChanges(before, history[len(history)-1].Parameters)
	}
	for _, c := range run.pending {
		p.Changes = append(p.Changes, c.PendingChange)
	}
	p.Consequences = consequences(run, p, now)
	switch {
	case len(inputs.Observed) == 0:
		p.Action = restapi.Create
	case len(p.Resources) == 0 && len(p.Parameters) == 0:
		p.Action = restapi.Unchanged
	}
	p.Cost = costChange(run.first.RunningCost, run.first.Status.EstimatedMonthlyCost, p.Action == restapi.Create)
	return p, run.inputs, nil
}

// Refused returns the plan of an edit that is refused.
func Refused(namespace, name, reason, message string) *restapi.Plan {
	return &restapi.Plan{
		Namespace: namespace, Name: name, Action: restapi.Refuse, Refusal: &restapi.Refusal{Reason: reason, Message: message},
		Resources: []restapi.ResourceChange{}, Consequences: []restapi.Consequence{},
	}
}

// Deletion plans deleting an environment, from its status alone.
func Deletion(env *v1alpha1.ApplicationEnvironment) *restapi.Plan {
	if env.Status.Management == v1alpha1.ManagementObserved && !env.Status.Protected {
		return leaving(env, restapi.Delete, restapi.Consequence{
			Kind: restapi.Risk, Message: "Deletes the environment and its connection Secret. What it was to import is only observed, and stays as it is.",
		})
	}
	if env.Status.Protected {
		return Refused(env.Namespace, env.Name, "Protected",
			"The environment is protected. Set deletionProtection to false, and wait until status.protected is false.")
	}
	p := &restapi.Plan{Namespace: env.Namespace, Name: env.Name, Action: restapi.Delete, Target: env.Status.Target, Steps: 1, Resources: []restapi.ResourceChange{}}
	for _, r := range env.Status.Resources {
		p.Resources = append(p.Resources, restapi.ResourceChange{Key: r.Key, Kind: r.Kind, Action: restapi.Delete})
	}
	p.Consequences = deletionConsequences(env)
	if cost := env.Status.EstimatedMonthlyCost; cost != nil {
		p.Cost = difference(cost, nothing(cost))
	}
	return p
}

// Release plans releasing an environment.
func Release(env *v1alpha1.ApplicationEnvironment) *restapi.Plan {
	return leaving(env, restapi.Release,
		restapi.Consequence{Kind: restapi.Risk, Message: fmt.Sprintf(
			"Removes the environment, and leaves %s running and charged for. Nothing here then protects, changes or watches them.", schema.Join(servicesOf(env), "and"))},
		restapi.Consequence{Kind: restapi.Note, Message: fmt.Sprintf(
			"Applications stay connected, and keep the Secret %s-connection. The owner's password is left in %[1]s-passwords, for importFrom.passwordSecret.", env.Name)})
}

// leaving is a plan that changes nothing in the cloud.
func leaving(env *v1alpha1.ApplicationEnvironment, action restapi.Action, consequences ...restapi.Consequence) *restapi.Plan {
	return &restapi.Plan{
		Namespace: env.Namespace, Name: env.Name, Action: action, Target: env.Status.Target, Steps: 1, Resources: []restapi.ResourceChange{}, Consequences: consequences,
	}
}

// ExitCode is 1 if a plan is refused, else 2 if one changes anything, else 0.
func ExitCode(plans ...*restapi.Plan) int {
	code := 0
	for _, p := range plans {
		if p.Action == restapi.Refuse {
			return 1
		}
		if p.Action != restapi.Unchanged {
			code = 2
		}
	}
	return code
}
