package compose

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// An Override is one of the settings' patches on one resource, for the guard to
// judge. The resource may still be withheld.
type Override struct {
	// Setting is the patch's name in the settings, and Key is the resource's.
	Setting, Key         string
	Patch, Before, After object.Object
	// Locate moves problems with the patch to the target, if that is what sets it.
	Locate func(schema.Problems)
}

// Keys lists the keys that environments can have, which one environment cannot
// tell. A key that stands for several has the pattern of their endings.
type Keys map[string]*regexp.Regexp

// A Catalogue is a Cloud that knows every cloud's keys.
type Catalogue interface {
	Keys() map[string]Keys
}

// has reports whether name is a key, or stands for several.
func (k Keys) has(name string) bool {
	for family := range k {
		if name == family || k.isIn(family, name) {
			return true
		}
	}
	return false
}

func (k Keys) isIn(family, key string) bool {
	ending, found := strings.CutPrefix(key, family+"-")
	return found && k[family] != nil && k[family].MatchString(ending)
}

func (g *graph) catalogue() map[string]Keys {
	if c, knows := g.cloud.(Catalogue); knows {
		return c.Keys()
	}
	return nil
}

// checkOverrides refuses a name that no environment could have. The settings
// serve every cloud and shape, so one that this environment lacks is no fault.
func (g *graph) checkOverrides(problems *schema.Problems) {
	if len(g.Env.Settings.Overrides) == 0 {
		return
	}
	catalogue := g.catalogue()
	for _, name := range slices.Sorted(maps.Keys(g.Env.Settings.Overrides)) {
		cloud, key, forOne := strings.Cut(name, "/")
		candidates := []Keys{catalogue[cloud]}
		if !forOne {
			cloud, key, candidates = g.Env.Settings.Provider, name, slices.Collect(maps.Values(catalogue))
		}
		composed := cloud == g.Env.Settings.Provider && slices.ContainsFunc(g.Resources, func(r Resource) bool { return r.Key == key && !IsAddonKey(key) })
		switch {
		case composed, slices.ContainsFunc(candidates, func(k Keys) bool { return k.has(key) }):
		case forOne && catalogue[cloud] == nil:
			problems.Addf("input.overrides."+name, "the cloud %s", schema.NotOneOf(cloud, slices.Sorted(maps.Keys(catalogue))))
		default:
			problems.Addf("input.overrides."+name, "on %s, the key %s", cloud, schema.NotOneOf(key, slices.Sorted(maps.Keys(catalogue[cloud]))))
		}
	}
}

// PatchesOf returns the settings' patches with that name, for a resource whose
// key must change with them.
func (e *Environment) PatchesOf(name string) []json.RawMessage {
	return []json.RawMessage{e.Settings.Overrides[name].Raw, e.Settings.Overrides[e.Settings.Provider+"/"+name].Raw}
}

// override patches the result's resources, from the most general name to the most
// particular. It comes last, so that the guard sees all that a patch would undo.
func (g *graph) override(result *Result) {
	settings := g.Env.Settings
	if len(settings.Overrides) == 0 {
		return
	}
	keys := g.catalogue()[settings.Provider]
	for _, p := range g.parts {
		if p.follows() {
			continue // The catalogue says all that there is to say of these.
		}
		patched, observed := p.Object, g.Observed[p.Key].Object
		families := slices.DeleteFunc(slices.Sorted(maps.Keys(keys)), func(family string) bool { return !keys.isIn(family, p.Key) })
		for _, name := range append(families, p.Key) {
			for _, setting := range []string{name, settings.Provider + "/" + name} {
				var patch object.Object
				if json.Unmarshal(settings.Overrides[setting].Raw, &patch) != nil {
					continue // There is none: the schema has checked those that there are.
				}
				if p.Lifecycle == v1alpha1.LifecycleRunOnce && observed != nil {
					delete(patch, "spec") // It was created with it, and cannot change.
				}
				before := patched
				patched = mergePatch(before, patch)
				result.Overrides = append(result.Overrides, Override{setting, p.Key, patch, before, patched, g.Env.blameTarget})
				if spec := patch.Get("spec"); observed != nil && spec != nil && !object.Covers(observed.Get("spec"), spec) {
					result.Notes = append(result.Notes, fmt.Sprintf("The platform's override of %s waits for no approval, and may restart what it changes.", p.Key))
				}
			}
		}
		if i := slices.IndexFunc(result.Desired, func(d Desired) bool { return d.Key == p.Key }); i >= 0 {
			result.Desired[i].Object = patched
		}
	}
}

// mergePatch is RFC 7386, and changes neither of its arguments. A trip through a
// library's JSON would change the type of every number that the guard compares.
func mergePatch(target, patch map[string]any) map[string]any {
	merged := make(map[string]any, len(target)+len(patch))
	maps.Copy(merged, target)
	for name, value := range patch {
		switch block, isBlock := value.(map[string]any); {
		case value == nil:
			delete(merged, name)
		case isBlock:
			merged[name] = mergePatch(object.From(target[name]), block)
		default:
			merged[name] = value
		}
	}
	return merged
}
