package v1beta1

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// A Target is a place for environments, such as an account and a region. Its other
// fields override the top-level settings key by key, but a network is taken whole.
// One with a block for some cloud is offered only on the clouds that it has a
// block for.
//
// +kubebuilder:pruning:PreserveUnknownFields
type Target struct {
	// The tiers that may live here. Unset, any may. Use the names of tiers.
	Tiers []string `json:"tiers,omitempty"`

	// The tiers that come here when an environment names no target. Use the names
	// of tiers.
	DefaultFor []string `json:"defaultFor,omitempty"`

	// Settings holds the other fields, which stand beside these in JSON.
	Settings map[string]json.RawMessage `json:"-"`

	// resolved is set by Parse.
	resolved *Input `json:"-"` // The CRD's generator wants a tag on every field.
}

// topLevelOnly are the settings that no target can override.
var topLevelOnly = []string{"apiVersion", "kind", "provider", "targets", "sizeOrder", "secretNamespace", "membersFrom", "addons"}

// MarshalJSON writes the settings beside the target's own fields.
func (t Target) MarshalJSON() ([]byte, error) {
	fields := map[string]any{}
	for name, value := range t.Settings {
		fields[name] = value
	}
	for name, tiers := range map[string][]string{"tiers": t.Tiers, "defaultFor": t.DefaultFor} {
		if len(tiers) > 0 {
			fields[name] = tiers
		}
	}
	return json.Marshal(fields)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (t *Target) UnmarshalJSON(data []byte) error {
	type own Target
	if err := json.Unmarshal(data, (*own)(t)); err != nil {
		return err
	}
	err := json.Unmarshal(data, &t.Settings)
	delete(t.Settings, "tiers")
	delete(t.Settings, "defaultFor")
	return err
}

// Takes reports whether environments of a tier may live in the target.
func (t Target) Takes(tier v1alpha1.Tier) bool {
	return len(t.Tiers) == 0 || slices.Contains(t.Tiers, string(tier))
}

func (t Target) offeredOn(provider string) bool {
	has := func(cloud string) bool { return t.Settings[cloud] != nil }
	return has(provider) || !slices.ContainsFunc(clouds, has)
}

// Offered lists the targets of the input's provider, by name.
func (in *Input) Offered() []string {
	var names []string
	for name, target := range in.Targets {
		if target.offeredOn(in.Provider) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// DefaultTarget returns where a tier goes unasked, or "" for the top level.
func (in *Input) DefaultTarget(tier v1alpha1.Tier) string {
	for _, name := range in.Offered() {
		if slices.Contains(in.Targets[name].DefaultFor, string(tier)) {
			return name
		}
	}
	return ""
}

// For returns the settings that hold in a target of a parsed input. For "", and
// for a target that is not offered, they are the input's own.
func (in *Input) For(target string) *Input {
	if resolved := in.Targets[target].resolved; resolved != nil {
		return resolved
	}
	return in
}

// resolveTargets lays each target over the top level, whose problems are known.
func (in *Input) resolveTargets(raw object.Object, known schema.Problems) (problems schema.Problems) {
	top, defaults := maps.Clone(raw), map[string]string{}
	delete(top, "targets")
	for _, name := range slices.Sorted(maps.Keys(in.Targets)) {
		target, path := in.Targets[name], "input.targets."+name
		resolved, found := decode(overlay(top, ownSettings(object.From(raw.Child("targets")[name]), path, &problems), false))
		for _, p := range found {
			if !slices.Contains(known, p) {
				problems.Addf(path+strings.TrimPrefix(p.Path, "input"), "%s", p.Message)
			}
		}
		target.checkTiers(path, in.Tiers.Names(), &problems)
		if !target.offeredOn(in.Provider) {
			continue
		}
		for _, tier := range target.DefaultFor {
			if other := defaults[tier]; other != "" && other != name {
				problems.Addf(path+".defaultFor", "has %q, and so has target %s; give each tier one default", tier, other)
			}
			defaults[tier] = name
		}
		target.resolved = resolved
		in.Targets[name] = target
	}
	return problems
}

// ownSettings returns those of a target's fields that override the top level.
func ownSettings(target object.Object, path string, problems *schema.Problems) object.Object {
	target = maps.Clone(target)
	delete(target, "tiers")
	delete(target, "defaultFor")
	for _, name := range slices.Sorted(maps.Keys(target)) {
		switch {
		case slices.Contains(topLevelOnly, name):
			problems.Addf(path+"."+name, "is the same for every target; set it at the top level")
		case inputSchema.Properties[name] == nil:
			allowed := slices.DeleteFunc(slices.Sorted(maps.Keys(inputSchema.Properties)), func(s string) bool { return slices.Contains(topLevelOnly, s) })
			problems.Addf(path+"."+name, "%s", schema.UnknownField(name, append(allowed, "defaultFor")))
		default:
			continue
		}
		delete(target, name)
	}
	return target
}

// overlay returns top with own laid over it, and changes neither. Half of one
// network and half of another would be no network.
func overlay(top, own map[string]any, inCloud bool) map[string]any {
	merged := make(map[string]any, len(top)+len(own))
	maps.Copy(merged, top)
	for name, value := range own {
		below, above := object.From(merged[name]), object.From(value)
		if merged[name] = value; below != nil && above != nil && (!inCloud || name != "network") {
			merged[name] = overlay(below, above, slices.Contains(clouds, name))
		}
	}
	return merged
}

func (t Target) checkTiers(path string, known []string, problems *schema.Problems) {
	for _, tier := range t.Tiers {
		if !slices.Contains(known, tier) {
			problems.Addf(path+".tiers", "%s", schema.NotOneOf(tier, known))
		}
	}
	for _, tier := range t.DefaultFor {
		switch {
		case !slices.Contains(known, tier):
			problems.Addf(path+".defaultFor", "%s", schema.NotOneOf(tier, known))
		case !t.Takes(v1alpha1.Tier(tier)):
			problems.Addf(path+".defaultFor", "has %q, which the target's tiers leave out; add it there, or use %s", tier, schema.OneOf(t.Tiers))
		}
	}
}
