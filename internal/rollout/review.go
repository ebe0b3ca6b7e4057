package rollout

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/internal/render"
)

// A review is what a move would do to one environment.
type review struct {
	// plan has only what the move causes.
	plan *restapi.Plan
	// stop says why it must not happen, and oneWay what moving back would not undo.
	stop   string
	oneWay []string
	// refusedAlready is true if both sides refuse it in the same words, as for its team's bad edit.
	refusedAlready bool
}

// judge plans an environment under the function and settings that it would move to. here and
// there differ in nothing else. This program's guard checks there's answers, since the
// function's own may be what is broken.
func judge(here, there render.Inputs) (review, error) {
	clouds, now := cloud.All(), time.Now()
	p, after, err := plan.Follow(there, clouds, now)
	if err != nil || (p.Action == restapi.Unchanged && len(p.Changes) == 0) {
		return review{plan: p}, err
	}
	here.Unguarded = true
	anyway, err := plan.Make(here, clouds, now)
	switch {
	case err != nil:
		return review{}, err
	case p.Refusal != nil && anyway.Refusal != nil && anyway.Refusal.Message == p.Refusal.Message:
		return review{plan: &restapi.Plan{Namespace: p.Namespace, Name: p.Name, Action: restapi.Unchanged, Resources: p.Resources, Consequences: p.Consequences}, refusedAlready: true}, nil
	case p.Refusal != nil && anyway.Refusal != nil:
		return review{plan: p, stop: p.Refusal.Message + " (Stable refuses it too, but says: " + anyway.Refusal.Message + ")"}, nil
	case p.Refusal != nil:
		return review{plan: p, stop: p.Refusal.Message}, nil
	}

	subtract(p, anyway)
	describeAddons(p)
	r := review{plan: p, stop: loss(p), oneWay: irreversible(p)}
	if r.stop != "" || p.Action == restapi.Unchanged {
		return r, nil
	}

	after.Input, after.Function, after.Unguarded = here.Input, here.Function, true
	back, err := plan.Make(after, clouds, now)
	if err != nil {
		return review{}, err
	}
	if back.Refusal != nil {
		r.oneWay = append(r.oneWay, "Afterwards, stable would refuse it: "+back.Refusal.Message)
	}
	for _, message := range irreversible(back) {
		r.oneWay = append(r.oneWay, "On moving back: "+message)
	}
	return r, nil
}

// subtract takes out of p what would happen without the move, such as a resize that waits for its window.
func subtract(p, anyway *restapi.Plan) {
	p.Resources, p.Consequences, p.Parameters = without(p.Resources, anyway.Resources), without(p.Consequences, anyway.Consequences), nil
	p.Changes = slices.DeleteFunc(p.Changes, func(c v1alpha1.PendingChange) bool {
		return slices.ContainsFunc(anyway.Changes, func(a v1alpha1.PendingChange) bool {
			return a.Service == c.Service && a.Field == c.Field && a.To == c.To
		})
	})
	if p.Action = restapi.Update; len(p.Resources)+len(p.Changes) == 0 {
		p.Action = restapi.Unchanged
	}
}

// describeAddons goes by the status, which is all that a running function says of them.
func describeAddons(p *restapi.Plan) {
	p.Consequences = slices.DeleteFunc(p.Consequences, func(c restapi.Consequence) bool { return c.Service == v1alpha1.ServiceAddons })
	for _, c := range p.Changes {
		if c.Service == v1alpha1.ServiceAddons {
			plan.Add(p, restapi.Consequence{Kind: restapi.Irreversible, Service: c.Service, Message: "Runs the add-on " + c.Field + " again. Moving back does not undo what it has done."})
		}
	}
}

func without[T any](list, others []T) []T {
	return slices.DeleteFunc(list, func(item T) bool {
		return slices.ContainsFunc(others, func(other T) bool { return reflect.DeepEqual(item, other) })
	})
}

// loss finds what the guard lets through because a team may ask for it. No team has.
func loss(p *restapi.Plan) string {
	for _, c := range p.Changes {
		if c.Impact == v1alpha1.ImpactLosesData {
			return fmt.Sprintf("Changing %s %s from %s to %s loses data.", c.Service, c.Field, c.From, c.To)
		}
	}
	for _, r := range p.Resources {
		for _, field := range r.Fields {
			if key, isValue := strings.CutPrefix(field.Path, "data."); isValue && r.Kind == "Secret" && field.Before != nil && strings.Contains(strings.ToLower(key), "password") {
				return fmt.Sprintf("Changes the password %s in Secret %s.", key, r.Name)
			}
		}
	}
	return ""
}

func irreversible(p *restapi.Plan) (messages []string) {
	for _, c := range p.Consequences {
		if c.Kind == restapi.Irreversible {
			messages = append(messages, c.Message)
		}
	}
	return messages
}

func shortDigest(text string) string { return fmt.Sprintf("%.5x", sha256.Sum256([]byte(text))) }

// tokenOf stands for one irreversible change in a rollout's approvals.
func tokenOf(note v1alpha1.RolloutNote) string {
	return shortDigest(note.Environment + " " + note.Message)
}

func tokensOf(notes []v1alpha1.RolloutNote) []string {
	tokens := make([]string, len(notes))
	for i, note := range notes {
		tokens[i] = tokenOf(note)
	}
	slices.Sort(tokens)
	return tokens
}

// codeFor approves these changes and no others.
func codeFor(notes []v1alpha1.RolloutNote) string {
	if len(notes) == 0 {
		return ""
	}
	return shortDigest(strings.Join(tokensOf(notes), " "))
}
