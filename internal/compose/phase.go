package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/schema"
)

// phase is the phase table. usable is true when every service serves, but for
// one that is still being added.
func (g *graph) phase() (phase v1alpha1.Phase, message string, usable bool) {
	usable = !slices.ContainsFunc(g.services, func(n *node) bool { return !n.joining && !n.replaced && !g.serves(n) })
	wasUsable := usable || g.Env.Previous.Phase.WasUsable()
	failing, waiting := firstFailing(g.parts), awaited(g.parts)
	unavailable := g.partsWhere(func(p part) bool { return p.State == v1alpha1.ResourceUnavailable })

	switch lost := slices.IndexFunc(g.nodes, func(n *node) bool { return n.DataLoss != "" }); {
	case lost >= 0:
		return v1alpha1.PhaseDegraded, strings.TrimSpace(g.nodes[lost].DataLoss + " " + failing), false
	case !usable && wasUsable:
		return v1alpha1.PhaseDegraded, g.outageMessage(), false
	case failing != "" && wasUsable:
		return v1alpha1.PhaseDegraded, failing, true
	case failing != "":
		return v1alpha1.PhaseFailed, failing + g.outdatedAdvice(), false
	case !usable:
		return v1alpha1.PhaseProvisioning, waiting, false
	case len(unavailable) > 0:
		return v1alpha1.PhaseDegraded, awaited(unavailable), true
	case len(g.Changes) > 0 || waiting != "":
		return v1alpha1.PhaseUpdating, strings.Join(append([]string{cmp.Or(describe(g.Changes), waiting)}, g.Cautions...), " "), true
	}
	return v1alpha1.PhaseReady, strings.Join(append([]string{g.readyMessage()}, g.Caveats...), " "), true
}

func (g *graph) readyMessage() string {
	names := make([]string, 0, len(g.services))
	for _, n := range g.services {
		if !n.replaced {
			names = append(names, n.Name)
		}
	}
	if len(names) == 1 {
		return "The " + names[0] + " is ready."
	}
	return "The " + schema.Join(names, "and") + " are ready."
}

// outageMessage blames only the services that are down.
func (g *graph) outageMessage() string {
	down := g.partsWhere(func(p part) bool { return p.node.service() == "" || !g.serves(g.node(p.node.service())) })
	message := firstFailing(down)
	if message == "" {
		message = strings.TrimSpace("Unavailable. " + awaited(down) + " " + firstFailing(g.parts))
	}
	for _, n := range g.services {
		if n.Aftermath != "" {
			message = strings.TrimSuffix(message, ".") + ". " + n.Aftermath
		}
	}
	return message
}

// firstFailing returns the first error that a part reports, or "".
func firstFailing(parts []part) string {
	for _, p := range parts {
		if p.State == v1alpha1.ResourceError {
			return p.Key + ": " + p.Message
		}
	}
	return ""
}

// maxAwaitedNames keeps the message to a line; status.resources has the rest.
const maxAwaitedNames = 2

// awaited names the parts that are not Ready, or returns "".
func awaited(parts []part) string {
	var keys []string
	var reason string
	for _, p := range parts {
		// The Secret follows the others, so it is news only when it is alone.
		if p.State == v1alpha1.ResourceReady || (p.Key == KeyConnectionSecret && len(keys) > 0) {
			continue
		}
		if keys = append(keys, p.Key); len(keys) == 1 && p.Message != "" {
			reason = fmt.Sprintf("Waiting for %s: %s.", p.Key, strings.TrimSuffix(p.Message, "."))
		}
	}
	if reason != "" || len(keys) == 0 {
		return reason
	}
	if more := len(keys) - maxAwaitedNames; more > 0 {
		keys = append(keys[:maxAwaitedNames], fmt.Sprintf("%d more", more))
	}
	return "Waiting for " + schema.Join(keys, "and") + "."
}

// outdatedAdvice is for an environment that failed on a setting which has since
// been corrected, and which it keeps all the same. It may hold data even so: a
// restored control plane has forgotten that it was ever usable.
func (g *graph) outdatedAdvice() string {
	anew, err := buildGraph(g.Env, g.cloud, Observed{}, g.without)
	if err != nil {
		return ""
	}
	for _, fresh := range anew.Resources {
		for _, path := range fresh.Fixed {
			was, now := g.Observed[fresh.Key].Text(path), fresh.Object.Text(path)
			fromSettings := !strings.Contains(now, g.Env.UniqueSuffix())
			if was != "" && now != "" && was != now && fromSettings {
				return fmt.Sprintf(" It keeps %q, though the settings now say %q. Only a new environment follows them.", was, now)
			}
		}
	}
	return ""
}
