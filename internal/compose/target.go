package compose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/schema"
)

const pathTarget = "spec.parameters.target"

// place sets the environment's target, and the settings that hold there. The
// parameters and the settings choose only for a new environment.
func (e *Environment) place(all *v1beta1.Input, observed Observed) (problems schema.Problems) {
	home, settled := e.home(observed)
	asked := e.composite.Text(pathTarget)
	if e.Settings = all; home == "" && asked == "" && (settled || len(all.Targets) == 0) {
		return nil
	}

	tier := v1alpha1.Tier(cmp.Or(e.composite.Text("spec.parameters.tier"), string(v1alpha1.TierDev)))
	if e.Target = home; !settled {
		e.Target = cmp.Or(asked, all.DefaultTarget(tier))
	}
	offered := all.Offered()
	e.Settings, e.homeless = all.For(e.Target), e.Target != "" && !slices.Contains(offered, e.Target)
	switch target := all.Targets[e.Target]; {
	case e.homeless && settled:
		problems.Addf("input.targets", "lacks %q on %s, and this environment lives there; put it back, or delete its environments first", home, all.Provider)
	case e.homeless && len(offered) == 0:
		problems.Addf(pathTarget, "%q is not allowed, since the platform has no targets on %s; remove it", asked, all.Provider)
	case e.homeless:
		problems.Addf(pathTarget, "%s", schema.NotOneOf(asked, offered))
	case asked != "" && asked != e.Target:
		problems.Addf(pathTarget, "%q would move the environment from %s, and data cannot move; remove it, or restore into a new environment",
			asked, cmp.Or(home, "the top-level settings"))
	// Narrowing a target's tiers strands no environment that is there already.
	case !target.Takes(tier) && (!settled || tier != e.lastTier(observed)):
		problems.Addf("spec.parameters.tier", "%q is not taken by target %s; use %s, or create an environment in another target", tier, e.Target, schema.OneOf(target.Tiers))
	}
	return problems
}

// home returns the target that the environment lives in. settled is false if it
// has none yet, not even the top level.
func (e *Environment) home(observed Observed) (target string, settled bool) {
	for _, r := range observed {
		// Other pipeline steps' resources may come first, and live elsewhere.
		if r.Label(v1alpha1.LabelProvider) != "" {
			target, settled = max(target, r.Label(v1alpha1.LabelTarget)), true
		}
	}
	target = cmp.Or(target, e.Previous.Target)
	return target, settled || target != "" || e.Previous.Phase != ""
}

func (e *Environment) lastTier(observed Observed) v1alpha1.Tier {
	if last := e.LastParameters(); last != nil {
		return last.Tier
	}
	var tier string
	for _, r := range observed {
		tier = max(tier, r.Label(v1alpha1.LabelTier))
	}
	return v1alpha1.Tier(tier)
}

// blameTarget moves problems with settings to the target, where it sets them.
func (e *Environment) blameTarget(problems schema.Problems) {
	if e.Target == "" {
		return
	}
	own := e.input.Child("targets." + e.Target)
	for i, p := range problems {
		path, isSetting := strings.CutPrefix(p.Path, "input.")
		if field, _, _ := strings.Cut(path, "["); isSetting && own.Get(field) != nil {
			problems[i].Path = "input.targets." + e.Target + "." + path
		}
	}
}
