package aws

import (
	"cmp"
	"slices"
	"strings"

	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const (
	evictionParameter = "maxmemory-policy"
	defaultEviction   = "volatile-lru"
)

// cacheFamily returns the parameter group family of an engine's version.
func cacheFamily(engine, version string) string {
	if major := compose.Major(version); major != "6" {
		return engine + major
	}
	return "redis6.x"
}

// runningEviction returns the cache's policy, or "" while that is unknown, as it
// is with a group that was attached by hand.
func (b *builder) runningEviction(keys []string) string {
	attached := attachedGroup(b.Observed[keyCache].Object)
	if values, known := reportedValues(b.Observed[b.groupNamed(keys, attached)].Object); known || strings.HasPrefix(attached, defaultGroups) {
		return cmp.Or(values[evictionParameter], defaultEviction)
	}
	return ""
}

// shownEviction is runningEviction for the status, which has none for a cache that
// is left to its default.
func (b *builder) shownEviction() string {
	keys := b.Observed.KeysFrom(cacheGroupKeys)
	if keys == nil && b.Cache.Policy() == "" {
		return ""
	}
	if running := b.runningEviction(keys); running != defaultEviction || b.Cache.Policy() != "" {
		return running
	}
	return ""
}

// setEviction gives r, the cache, the group of its engine's family, and returns
// the groups to compose. Once there is one it stays, and holds nothing if no
// policy is asked for.
func (b *builder) setEviction(r *compose.Resource) (groups []compose.Resource) {
	policy, keys := b.Cache.Policy(), b.Observed.KeysFrom(cacheGroupKeys)
	if policy == "" && keys == nil {
		return nil
	}
	cache, parameters := b.Observed[keyCache].Object, r.Object.Child("spec.forProvider")
	family := cacheFamily(parameters.Text("engine"), parameters.Text("engineVersion"))
	current := cacheGroupKeys + strings.ReplaceAll(family, ".", "")
	// The provider reads back only what differs from the default.
	var list []any
	if cmp.Or(policy, defaultEviction) != defaultEviction {
		list = []any{map[string]any{"name": evictionParameter, "value": policy}}
	}
	b.compareEviction(keys, window(parameters, cache.At("status.atProvider")))

	if policy != "" && !slices.Contains(keys, current) {
		keys = append(keys, current)
	}
	for _, key := range keys {
		observed := b.Observed[key].Object
		group := b.parameterGroup(kindCacheGroup, key, redis.Suffix+"-"+strings.TrimPrefix(key, cacheGroupKeys), family, list)
		name := observedCloudName(group.Object)
		if key == current {
			nameCacheGroup(r, cache, name, policy != "", holds(observed, valuesIn(list)))
		} else if cache == nil || (askedGroup(cache) != name && cmp.Or(attachedGroup(cache), name) != name) {
			continue
		}
		groups = append(groups, group)
	}
	return groups
}

// nameCacheGroup attaches a group once it holds the policy, so that a cache never
// runs with another on the way.
func nameCacheGroup(r *compose.Resource, cache object.Object, name string, needed, ready bool) {
	switch {
	case cache == nil && !ready:
		r.Wait = "its parameter group is not ready yet"
	case askedGroup(cache) == name:
	case !needed || !ready || managed.Launching(cache):
		return
	}
	r.Object.Set("spec.forProvider.parameterGroupName", name)
}

// compareEviction goes by the attached group. A change within it applies at once,
// and only attaching it waits for the window.
func (b *builder) compareEviction(keys []string, window string) {
	policy, running, attached := b.Cache.Policy(), b.runningEviction(keys), attachedGroup(b.Observed[keyCache].Object)
	switch ours := b.groupNamed(keys, attached) != ""; {
	case ours:
		window = ""
	case policy == "":
		return
	case attached != "" && !strings.HasPrefix(attached, defaultGroups):
		running = "that of " + attached
		sentence := "The cache's parameter group " + attached + " is replaced, and whatever else it sets is lost."
		b.caution(sentence)
	}
	b.Compare(redis.Eviction, running, cmp.Or(policy, defaultEviction), window)
}
