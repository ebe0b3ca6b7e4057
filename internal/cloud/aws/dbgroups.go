package aws

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

func dbGroupSuffix(major string) string { return postgres.Suffix + "-postgres" + major }

// dbGroup returns the name and the resource of a version's group, or "" if it
// needs none. One that is no longer needed stays, empty, until the next upgrade:
// going back to the default group would take a restart.
func (b *builder) dbGroup(major string) (string, object.Object) {
	if b.tuning == nil || major == "" {
		return "", nil
	}
	key := dbGroupKeys + major
	if !b.Observed.Has(key) && (len(b.tuning.wanted) == 0 || major != b.tuning.major) {
		return "", nil
	}
	return b.cloudName(key, dbGroupSuffix(major)), b.Observed[key].Object
}

// chooseGroupVersion goes by a copy's origin, or by what its restore has named,
// until the copy runs.
func (b *builder) chooseGroupVersion(versionKnown bool) {
	switch {
	case b.tuning == nil:
	case versionKnown:
		b.tuning.major = b.Database.SendVersion
	default:
		named := b.groupNamed(b.tuning.keys, askedGroup(b.Observed[keyDatabase].Object))
		b.tuning.major = cmp.Or(b.origin.major, strings.TrimPrefix(named, dbGroupKeys))
	}
}

func (b *builder) attachedByHand(group string) bool {
	return group != "" && !strings.HasPrefix(group, defaultGroups) && (b.tuning == nil || b.groupNamed(b.tuning.keys, group) == "")
}

// upgradeGroup returns the group to name along with an upgrade to major, and
// whether the upgrade must still wait for its own.
func (b *builder) upgradeGroup(major string) (name string, waits bool) {
	name, group := b.dbGroup(major)
	if name != "" && (askedGroup(b.Observed[keyDatabase].Object) == name || holds(group, b.tuning.wanted)) {
		return name, false
	}
	return defaultParameterGroup + major, name != ""
}

// nameGroup gives the database the group of the version that it runs, or is
// about to, unless an upgrade has named another.
func (b *builder) nameGroup(r *compose.Resource, takenOver bool) {
	if b.tuning == nil {
		return
	}
	db, parameters := b.Observed[keyDatabase].Object, r.Object.Child("spec.forProvider")
	name, group := b.dbGroup(cmp.Or(parameters.Text("engineVersion"), b.tuning.major))
	switch attached := attachedGroup(db); {
	case name == "" || parameters["parameterGroupName"] != nil:
		return
	case db == nil || (b.Database.Running.Version == "" && !managed.Committed(db)):
		if !holds(group, b.tuning.wanted) && askedGroup(db) != name {
			r.Wait = cmp.Or(r.Wait, "its parameter group is not ready yet")
			if db != nil {
				return // It cannot be held back any more.
			}
		}
	case b.attachedByHand(attached) && (takenOver || askedGroup(db) != name):
		if !b.mayReplaceGroup(attached, name) || !managed.Exists(group) {
			return
		}
	case askedGroup(db) != name && (attached == "" || !managed.Exists(group)):
		return
	}
	parameters["parameterGroupName"] = name
}

var replacedGroup = compose.Property{Name: parameterGroup.Name, Noun: parameterGroup.Noun, Effects: func(c v1alpha1.PendingChange) []compose.Effect {
	return []compose.Effect{compose.Risks("The parameter group %s is replaced by %s. What only the first one sets is lost at the database's next restart.", c.From, c.To)}
}}

// mayReplaceGroup lets ours take the place of one that was attached by hand only
// with approval, and not at all for want of parameters.
func (b *builder) mayReplaceGroup(attached, name string) bool {
	if len(b.tuning.wanted) == 0 {
		return false
	}
	change := b.Compare(replacedGroup, attached, name, "")
	if change.Approval = b.Env.MissingApproval("replace", attached, name); change.Approval != "" {
		change.Why = "the platform's dbParameters need a group of their own, and what only " + attached + " sets would be lost"
	}
	return change.Approval == ""
}

// addDBGroups composes the group that is needed, and keeps an earlier one for
// as long as an instance has it. A later one may belong to an upgrade that was
// withdrawn, and that RDS makes all the same.
func (b *builder) addDBGroups() {
	keys := b.tuning.keys
	if name, group := b.dbGroup(b.tuning.major); name != "" && group == nil {
		keys = append(slices.Clone(keys), dbGroupKeys+b.tuning.major)
	}
	for _, key := range keys {
		major := strings.TrimPrefix(key, dbGroupKeys)
		name, group := b.dbGroup(major)
		if major < compose.Major(b.Database.Running.Version) && !b.anyInstanceMayHave(name) {
			continue
		}
		b.Add(b.parameterGroup(kindDatabaseGroup, key, dbGroupSuffix(major), "postgres"+major, parameterList(b.valuesFor(major), group)))
	}
	b.compareParameters()
	b.trackRestarts()
}

func (b *builder) anyInstanceMayHave(name string) bool {
	return slices.ContainsFunc(append(b.Observed.KeysFrom(replicaKeys), keyDatabase), func(key string) bool {
		db := b.Observed[key].Object
		return askedGroup(db) == name || cmp.Or(attachedGroup(db), name) == name
	})
}

// valuesFor returns what a version's group is to hold. Attaching a group applies
// none of it before a restart, while changing an attached one applies the dynamic
// parameters at once. So a running database gets its group empty.
func (b *builder) valuesFor(major string) map[string]string {
	name, group := b.dbGroup(major)
	db := b.Observed[keyDatabase].Object
	if group.List("spec.forProvider.parameter") != nil || !managed.Committed(db) || major > cmp.Or(compose.Major(b.Database.Running.Version), major) {
		return b.tuning.wanted
	}
	if attachedGroup(db) != name || slices.ContainsFunc(b.replicas, func(r replica) bool { return r.serves && attachedGroup(r.Object) != name }) {
		return nil
	}
	return b.tuning.wanted
}

// parameterList repeats the method of a value that the group has already. RDS
// ignores a change of method alone, as for a value that is its default, and the
// provider would send it for ever.
func parameterList(values map[string]string, group object.Object) (list []any) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		method := "immediate"
		if postgres.NeedsRestart(name) {
			method = "pending-reboot"
		}
		for _, item := range group.List("status.atProvider.parameter") {
			if has := object.From(item); has.Text("name") == name && has.Text("value") == values[name] {
				method = cmp.Or(has.Text("applyMethod"), method)
			}
		}
		list = append(list, map[string]any{"name": name, "value": values[name], "applyMethod": method})
	}
	return list
}

func (b *builder) compareParameters() {
	db := b.Observed[keyDatabase].Object
	key := b.groupNamed(b.tuning.keys, attachedGroup(db))
	running, known := reportedValues(b.Observed[key].Object)
	if attachedGroup(db) == "" || (key != "" && !known) {
		return
	}
	// Without a group of ours, they come with the upgrade that is asked for.
	var when string
	if key == "" && b.tuning.major != compose.Major(b.Database.Running.Version) {
		when = window(b.primary, db.At("status.atProvider"))
	}
	var static []string
	for _, name := range differing(running, b.tuning.wanted) {
		b.Compare(postgres.Parameter(name), cmp.Or(running[name], postgres.Unset), cmp.Or(b.Database.Parameters[name], postgres.Unset), when)
		if postgres.NeedsRestart(name) {
			static = append(static, name)
		}
	}
	if static != nil && b.tuning.major == compose.Major(b.Database.Running.Version) {
		sentence := restartRule(static)
		b.caution(sentence)
	}
}
