// Package compose is the function's pure core: an environment, the settings
// and what is observed go in; desired resources and status come out. It does
// no I/O, reads no clock, and knows an environment only as a graph of components.
package compose

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// A Request is one call from Crossplane.
type Request struct {
	// Composite is the observed ApplicationEnvironment.
	Composite object.Object
	// Input is the Composition's settings; nil means the defaults.
	Input    object.Object
	Observed Observed
	// Required answers earlier requirements. A nil object was not found; an absent
	// key was not asked for.
	Required map[string]object.Object
	// Found answers earlier searches.
	Found map[string][]object.Object
	// CanRequire is true when Crossplane promises to answer requirements before it
	// applies a response.
	CanRequire bool
	// NewPassword is the core's only source of randomness.
	NewPassword func() (string, error)
	// Earlier holds the keys that earlier pipeline steps desire.
	Earlier []string
}

// A Result is the answer to a request that was not refused.
type Result struct {
	// Provider is the cloud that the settings chose.
	Provider   string
	Desired    []Desired
	Status     v1alpha1.Status
	Conditions []Condition
	// Changes are those in the status, with their effects.
	Changes []Change
	// Steps are the add-ons', in order.
	Steps []Step
	// Overrides are the patches that Desired already has.
	Overrides []Override
	// Notes are for a plan; see Builder.
	Notes []string
	// OnlyAtVersion, if set, keeps the status from being written once the XR has
	// moved on from that resourceVersion.
	OnlyAtVersion string
	// RunningCost is the estimate for what runs now, where that is known.
	RunningCost *v1alpha1.Cost
	// Usable is true when applications can use every service.
	Usable bool
	// Details are a cluster-scoped environment's connection details.
	Details      map[string]string
	Requirements map[string]Selector
	Searches     map[string]Search
	// Database is the one that the connection Secret leads to.
	Database Address
	// Events mark transitions only: Crossplane records them on every call.
	Events []Event
	// Recheck is how long to wait for the next call if nothing changes.
	Recheck time.Duration
}

// An Address is where a database is.
type Address struct {
	Host, ReadHosts string
	Port            int
}

// Desired is a resource to apply.
type Desired struct {
	Key    string
	Object object.Object
	Fixed  []string
	Ready  bool
}

// A Condition is shown on the environment and on its claim.
type Condition struct {
	Type            string
	Holds           bool
	Reason, Message string
}

// An Event is recorded on the environment and on its claim.
type Event struct {
	Warning         bool
	Reason, Message string
}

// Compose works out what an environment needs and how it is doing. Every error
// is a *Refusal. Pass the result through the guard before acting on it.
func Compose(req *Request, clouds map[string]Cloud) (*Result, error) {
	env := readEnvironment(req, req.Observed)
	cloud, offered := clouds[env.Settings.Provider]
	if !offered {
		env.Problems.Addf("input.provider", "%s", schema.NotOneOf(env.Settings.Provider, slices.Sorted(maps.Keys(clouds))))
		return nil, invalid(env.Problems)
	}
	if err := checkSameCloud(env, req.Observed); err != nil {
		return nil, err
	}

	g, err := buildWanted(env, cloud, req.Observed)
	if err != nil {
		return nil, err
	}
	existing := g.findExisting()
	if len(existing.adopted) > 0 {
		if g, err = existing.adopt(req, cloud); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(g.checkParameters(), existing.check(g.Env), g.refusal); err != nil {
		return nil, err
	}

	g.readHealth()
	g.awaitDependencies()
	g.compareServices()
	existing.holdBack(g)
	result := g.result()
	g.override(result)
	result.Requirements, result.Searches = g.Requirements, g.searches
	maps.Copy(result.Requirements, existing.requirements)
	g.watchDetails()
	// Crossplane's cache can lag. It would then write old conditions over newer
	// ones, and each such write causes another call. But listing a new resource in
	// the XR moves the version on, so then there is nothing to compare with.
	if !slices.ContainsFunc(result.Desired, func(r Desired) bool { return !g.Observed.Has(r.Key) }) {
		result.OnlyAtVersion = req.Composite.Text("metadata.resourceVersion")
	}
	return result, nil
}

// checkParameters reports every problem together. Of those that needed the
// cloud or the running state, it leaves out any that follows from a known one.
func (g *graph) checkParameters() error {
	// Judged by other settings than its own, it would only seem to have more.
	if g.Env.homeless {
		return invalid(g.Env.Problems)
	}
	var found schema.Problems
	for _, n := range g.nodes {
		found = append(found, n.Problems...)
	}
	checkLeavingTier(g.Env, g.Observed, &found)
	checkTTL(g.Env, &found)
	checkImport(g.Env, &found)
	g.checkKeepsDatabase(&found)
	g.checkOverrides(&found)
	found = slices.DeleteFunc(append(found, g.Problems...), func(p schema.Problem) bool { return g.Env.Problems.Concern(p.Path) })
	g.Env.blameTarget(found)
	if problems := slices.Concat(g.Env.Problems, found); len(problems) > 0 {
		return invalid(problems)
	}
	return nil
}

// checkSameCloud gives the commonest unsafe change a message of its own.
func checkSameCloud(env *Environment, observed Observed) error {
	for _, key := range slices.Sorted(maps.Keys(observed)) {
		if home := observed[key].Label(v1alpha1.LabelProvider); home != "" && home != env.Settings.Provider {
			return Refuse(v1alpha1.ReasonUnsafeChange,
				"This environment runs on %s, and its Composition now builds on %s. Data cannot move between clouds; go back to a Composition for %s.",
				home, env.Settings.Provider, home)
		}
	}
	return nil
}

// watchDetails requires the providers' connection Secrets, only because
// Crossplane then watches them: a rotated password changes nothing else.
func (g *graph) watchDetails() {
	for _, r := range g.Resources {
		if ref := r.Object.Child("spec.writeConnectionSecretToRef"); ref != nil && g.Observed.Has(r.Key) {
			g.Requirements["details-"+r.Key] = Selector{APIVersion: "v1", Kind: "Secret", Namespace: cmp.Or(ref.Text("namespace"), g.Env.Namespace), Name: ref.Text("name")}
		}
	}
}
