package compose

import (
	"slices"
	"strings"
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
)

// Crossplane calls again on every change that it watches, and each call costs
// the API server an apply of every resource. These only cover what it misses.
const (
	recheckSettled = 10 * time.Minute
	// No watch tells of a provider's password, or of the end of a refusal.
	recheckUnwatched = 30 * time.Second
	// An open circuit breaker drops edits and outages alike, and never replays them.
	// A failover can open it. This is the rate of updates that a closed one allows.
	recheckThrottled = 2 * time.Second
)

func (g *graph) result() *Result {
	env := g.Env
	g.holdUnmanaged()
	for i := range g.parts {
		p := &g.parts[i]
		if p.follows() {
			p.Health = Health{State: v1alpha1.ResourceReady, Exists: true}
		} else if g.withheld(p.Resource) {
			p.Health = Health{State: v1alpha1.ResourceWaiting, Message: p.Wait}
		}
		p.Message = OneLine(g.redact(p.Message))
	}

	result := &Result{
		Provider:   env.Settings.Provider,
		Status:     v1alpha1.Status{Target: env.Target, Protected: env.Protect, History: env.history()},
		Conditions: []Condition{{Type: v1alpha1.ConditionValid, Holds: true, Reason: v1alpha1.ReasonAccepted}},
		Notes:      g.Notes,
		Events:     append(g.withdrawn(), g.events...),
		Recheck:    g.recheck(),
	}
	status := &result.Status
	for _, n := range g.nodes {
		status.Protected = status.Protected || n.Protected
		if n.Service != nil && !n.replaced {
			result.Conditions = append(result.Conditions, g.serviceCondition(n))
		}
		if n.WriteStatus != nil {
			n.WriteStatus(status)
		}
	}
	result.Conditions = append(result.Conditions, g.formerConditions()...)
	g.conclude(result)
	for _, c := range result.Changes {
		status.PendingChanges = append(status.PendingChanges, c.PendingChange)
	}
	status.EstimatedMonthlyCost, result.RunningCost = g.bill.totals(env.Settings.Prices)
	if !status.Protected {
		status.ExpiresAt = env.expiresAt()
	}
	status.Management = g.management()
	if result.Database = g.Lent; g.Lender == "" {
		result.Database = Address{Host: status.Database.Host, Port: status.Database.Port, ReadHosts: status.Database.ReadHosts}
	}
	if env.ClusterScoped {
		result.Details = g.Connection
	}
	g.addResources(result)
	return result
}

// conclude gives the result its phase and its changes.
func (g *graph) conclude(result *Result) {
	status := &result.Status
	verdict := g.follow(status)
	if verdict.Condition.Type != "" {
		result.Conditions = append(result.Conditions, verdict.Condition)
	}
	result.Changes, result.Steps = append(g.Changes, verdict.Changes...), verdict.Steps //nolint:gocritic // The graph is done with them.

	status.Phase, status.Message, result.Usable = g.phase()
	status.Phase, status.Message = verdict.amend(status.Phase, status.Message)
	if g.Env.Released {
		g.Notices = append(g.Notices, releasedNotice)
	}
	status.Message = strings.Join(append([]string{status.Message}, g.Notices...), " ")
	if status.Phase != g.Env.Previous.Phase {
		warning := status.Phase == v1alpha1.PhaseFailed || status.Phase == v1alpha1.PhaseDegraded
		result.Events = append(result.Events, Event{Warning: warning, Reason: string(status.Phase), Message: status.Message})
	}
}

func (g *graph) withheld(r *Resource) bool { return r.Wait != "" && !g.Observed.Has(r.Key) }

func (g *graph) recheck() time.Duration {
	switch {
	case g.Env.throttled:
		return recheckThrottled
	case g.Env.refused != nil || slices.ContainsFunc(g.services, g.awaitsPassword):
		return recheckUnwatched
	}
	return recheckSettled
}

func (g *graph) addResources(result *Result) {
	result.Desired, result.Status.Resources = make([]Desired, 0, len(g.parts)), make([]v1alpha1.ResourceStatus, 0, len(g.parts))
	for _, p := range g.parts {
		if p.Key == KeyConnectionSecret {
			result.Status.ConnectionSecret = p.Object.Name()
		}
		if !p.follows() {
			result.Status.Resources = append(result.Status.Resources,
				v1alpha1.ResourceStatus{Key: p.Key, Kind: p.Object.Kind(), Service: p.node.service(), State: p.State, Message: p.Message})
		}
		if g.withheld(p.Resource) || p.Unclaimed {
			continue
		}
		g.Env.label(p.Resource, result.Status.Protected && !g.Env.Released && p.Object.Annotation(v1alpha1.AnnotationDropped) == "")
		// Crossplane makes the XR Ready when every resource is. Vouching for
		// ours, and not for the XR, leaves other steps their say.
		ready := result.Usable || p.State == v1alpha1.ResourceReady || (p.Supporting && p.State != v1alpha1.ResourceError)
		result.Desired = append(result.Desired, Desired{Key: p.Key, Object: p.Object, Fixed: p.Fixed, Ready: ready})
	}
}

func (e *Environment) label(r *Resource, protected bool) {
	labels, annotations := r.Object.Ensure("metadata.labels"), r.Object.Ensure("metadata.annotations")
	labels[v1alpha1.LabelTeam], labels[v1alpha1.LabelProvider] = e.Parameters.Team, e.Settings.Provider
	labels[v1alpha1.LabelTier] = string(e.Parameters.Tier)
	if e.Target != "" {
		labels[v1alpha1.LabelTarget] = e.Target
	}
	annotations[v1alpha1.AnnotationEnvironment], annotations[v1alpha1.AnnotationLifecycle] = e.identity(), string(r.Lifecycle)
	switch {
	case r.disposable():
		// A release that knows no lifecycles reads this, after a rollback.
		annotations[v1alpha1.AnnotationDisposable] = "true"
	case protected:
		labels[v1alpha1.LabelProtected] = "true"
	}
}
