package aws

import (
	"maps"
	"slices"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// A parameter group fits one family of versions and can never change it, so each
// family has its own, under its own key.
const (
	dbGroupKeys    = "db-parameters-"
	cacheGroupKeys = "cache-parameters-"

	// defaultGroups starts the names of those that AWS provides.
	defaultGroups = "default."
)

// groupNamed returns the one of keys whose group has that cloud name, or "".
func (b *builder) groupNamed(keys []string, name string) string {
	for _, key := range keys {
		if name != "" && observedCloudName(b.Observed[key].Object) == name {
			return key
		}
	}
	return ""
}

// attachedGroup returns the parameter group that a service reports, and askedGroup
// the one in its spec.
func attachedGroup(mr object.Object) string { return mr.Text("status.atProvider.parameterGroupName") }
func askedGroup(mr object.Object) string    { return mr.Text("spec.forProvider.parameterGroupName") }

// valuesIn reads a group's list of parameters.
func valuesIn(list []any) map[string]string {
	values := make(map[string]string, len(list))
	for _, item := range list {
		values[object.From(item).Text("name")] = object.From(item).Text("value")
	}
	return values
}

// reportedValues returns what a group holds, if that is known.
func reportedValues(group object.Object) (values map[string]string, known bool) {
	return valuesIn(group.List("status.atProvider.parameter")), managed.Exists(group) && group.Text("status.atProvider.id") != ""
}

// holds reports whether AWS has a group, with just those values.
func holds(group object.Object, values map[string]string) bool {
	reported, known := reportedValues(group)
	return known && maps.Equal(reported, values)
}

// differing returns the names whose values differ, in order.
func differing(a, b map[string]string) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return a[name] == b[name] })
}

// parameterGroup returns a group of that family, which is its own once it exists.
func (b *builder) parameterGroup(k kind, key, suffix, family string, list []any) compose.Resource {
	name := b.cloudName(key, suffix)
	parameters := object.Object{"family": family, "description": "Parameters of " + b.stem}
	if len(list) > 0 {
		parameters["parameter"] = list
	}
	if k == kindCacheGroup {
		parameters["name"] = name
	}
	r := b.resource(k, key, suffix, v1alpha1.LifecycleReplaceable, parameters)
	r.Object.SetAnnotation(object.AnnotationExternalName, name)
	r.Supporting = true
	b.Follow(&r, "family", "description")
	// It would copy the parameters, and so put back the last one to be removed.
	managed.SkipLateInitialize(&r)
	b.Shelter(&r)
	return r
}
