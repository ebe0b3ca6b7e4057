package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// replicaKeys is followed by a replica's number, from 1.
const replicaKeys = "rds-replica-"

// annotationSourceVersion tells a plan that RDS upgrades a replica with its source.
// Its change also has the provider look at the replica before its next poll.
const annotationSourceVersion = "platform.acme.io/source-version"

// A replica is one that is asked for, or that exists. Object is nil until it does.
type replica struct {
	object.Object
	key    string
	health compose.Health
	// wanted is false for one that is to go.
	wanted, serves bool
	// promoted is true once it is a database of its own, by hand or because its
	// source was deleted.
	promoted bool
}

// findReplicas keeps those that exist, lowest number first, and gives new ones the
// lowest numbers that are free. So another takes the place of a promoted one.
func (b *builder) findReplicas() {
	lacking := b.Env.Parameters.DBReplicas
	for _, key := range b.Observed.KeysFrom(replicaKeys) {
		db := b.Observed[key].Object
		r := replica{Object: db, key: key}
		r.promoted = db.Annotation(v1alpha1.AnnotationLifecycle) == string(v1alpha1.LifecycleData) ||
			(db.Text("status.atProvider.status") != "" && db.Text("status.atProvider.replicateSourceDb") == "")
		if !r.promoted {
			r.health, r.serves = replicaHealth(db)
			r.wanted, lacking = lacking > 0, lacking-1
		}
		b.replicas = append(b.replicas, r)
	}
	for n := 1; lacking > 0; n++ {
		if key := replicaKeys + strconv.Itoa(n); !b.Observed.Has(key) {
			b.replicas, lacking = append(b.replicas, replica{key: key, wanted: true}), lacking-1
		}
	}
}

func (r replica) suffix() string {
	return postgres.Suffix + "-replica-" + strings.TrimPrefix(r.key, replicaKeys)
}

func replicaHealth(db object.Object) (compose.Health, bool) {
	health, up := instanceHealth(db, managed.Health(db))
	name, now := db.Text("spec.forProvider.identifier"), db.Text("status.atProvider.identifier")
	switch {
	case !health.Exists && health.State == v1alpha1.ResourceError && impatience.MatchString(health.Message):
		health.State = v1alpha1.ResourceWaiting // Its source is busy, and the provider tries again.
	case now != "" && !strings.EqualFold(now, name):
		health.State, up = v1alpha1.ResourceError, false
		health.Message = fmt.Sprintf("it was renamed to %s in AWS. If another replica is called %s now, an administrator restarts the provider", now, name)
	}
	return health, up && !db.Terminating()
}

// readHosts leaves out a replica that is to go, so that nobody is sent to it.
func (b *builder) readHosts() (hosts []string, serving int) {
	for _, r := range b.replicas {
		if host := r.Text("status.atProvider.address"); r.serves && host != "" {
			if serving++; r.wanted {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts, serving
}

func (b *builder) addReplicas() {
	wait := b.sourceBusy()
	for _, r := range b.replicas {
		switch {
		case r.promoted:
			b.keepPromoted(r)
		case r.wanted:
			b.addReplica(r, wait)
			// The source is busy with each in turn.
			if !r.health.Exists {
				wait = cmp.Or(wait, r.key+" is created first")
			}
		default:
			b.removeReplica(r)
		}
	}
	b.compareReplicas()
	if running := compose.Major(b.Database.Running.Version); b.Database.Running.Replicas > 0 && running != b.Database.Version {
		sentence := "The read replicas are upgraded too, and are down meanwhile."
		if b.tuning != nil && len(b.tuning.wanted) > 0 {
			sentence += " They may then need one more restart to run with the platform's parameters."
		}
		b.caution(sentence)
	}
}

// sourceBusy returns why RDS would refuse a new replica now, or "".
func (b *builder) sourceBusy() string {
	db := b.Observed[keyDatabase].Object
	switch {
	case !managed.Exists(db) || db.Terminating() || b.Database.Running.Class == "" || b.Database.Running.LostID != "":
		return "the database is not running yet"
	case !settled(db), slices.ContainsFunc(b.Changes, func(c compose.Change) bool {
		return c.Service == postgres.Name && c.Window == "" && c.Approval == "" && c.Field != postgres.Replicas.Name
	}):
		return "the database is being changed"
	}
	return ""
}

// addReplica leaves the version, the subnets and the key to RDS, which gives a
// replica its source's and upgrades the two together.
func (b *builder) addReplica(observed replica, wait string) {
	name := b.cloudName(observed.key, observed.suffix())
	parameters := object.Object{
		"identifier": name, "replicateSourceDb": b.primary["identifier"], "instanceClass": b.primary["instanceClass"],
		"applyImmediately": b.Env.Tier.ApplyImmediately, "multiAz": false, "deletionProtection": false,
		"skipFinalSnapshot": true, // RDS takes none of a replica.
	}
	for _, shared := range []string{"publiclyAccessible", "storageEncrypted", "autoMinorVersionUpgrade", "maintenanceWindow", "enabledCloudwatchLogsExports"} {
		if value := b.primary[shared]; value != nil {
			parameters[shared] = value
		}
	}
	if b.primary["storageType"] == "gp3" { // Any other was taken over, and may need its IOPS named too.
		parameters["storageType"] = "gp3"
	}
	r := b.resource(kindInstance, observed.key, observed.suffix(), v1alpha1.LifecycleReplaceable, parameters)
	// The provider takes a name for an id, so there is no id to save or to lose, and
	// no need to have the source's settings copied into the spec.
	b.Name(&r, name)
	managed.SkipLateInitialize(&r)
	b.Keep(&r, "identifier", "storageEncrypted")
	if major := compose.Major(b.Database.Running.Version); major != "" {
		r.Object.SetAnnotation(annotationSourceVersion, major)
	}
	r.Wait, r.Health = wait, func(object.Object) compose.Health { return observed.health }
	// The provider fails on any other source than the one reported.
	parameters["replicateSourceDb"] = cmp.Or(observed.Text("status.atProvider.replicateSourceDb"), parameters.Text("replicateSourceDb"))
	if b.network != nil {
		b.linkSecurityGroup(parameters, databaseSide, observed.key)
	}
	b.setReplicaStorage(parameters, observed)
	// An upgrade chooses the replica's group, which must not be undone meanwhile.
	if group, _ := b.dbGroup(compose.Major(runningVersion(observed.Object))); group != "" && group == b.primary["parameterGroupName"] && observed.health.Exists {
		parameters["parameterGroupName"] = group
	}
	b.Add(r)
}

// setReplicaStorage keeps a replica at least as large as its source is asked to
// be. It starts with its source's storage, and may have grown by itself since.
func (b *builder) setReplicaStorage(parameters object.Object, observed replica) {
	reported := observed.Int("status.atProvider.allocatedStorage")
	has := cmp.Or(reported, observed.Int("spec.forProvider.allocatedStorage"))
	storage := b.primary.Int("allocatedStorage")
	if has >= storage {
		storage = has
	} else if has > 0 {
		storage = max(storage, aTenthMore(has))
	}
	parameters["maxAllocatedStorage"] = b.ceilingGiB(observed.Object, has, storage)
	if has > 0 && !managed.Creating(observed.Object) {
		if reported == 0 && observed.Int("spec.forProvider.iops") != 0 {
			has = 0 // The growth that those IOPS are for may be yet to come.
		}
		setStorage(parameters, observed.Object, has, storage)
	}
	if observed.Text("status.atProvider.status") == "storage-full" && storage > has {
		parameters["applyImmediately"], parameters["instanceClass"] = true, observed.Text("status.atProvider.instanceClass")
	}
}

var (
	replicaClass = compose.Property{Name: "replicaClass", Noun: "resize of replicas", Effects: func(c v1alpha1.PendingChange) []compose.Effect {
		return []compose.Effect{compose.Has(v1alpha1.ImpactRestart, "Restarts the read replicas, to resize them from %s to %s.", c.From, c.To)}
	}}
	replicaStorage = compose.Property{Name: "replicaStorageGiB", Noun: "new storage of replicas", Effects: func(c v1alpha1.PendingChange) []compose.Effect {
		return []compose.Effect{compose.Has(v1alpha1.ImpactNone, "The read replicas' storage grows from %s to %s GiB.", c.From, c.To)}
	}}
)

// compareReplicas reports the first replica that is behind in each respect.
func (b *builder) compareReplicas() {
	var resizes, grows bool
	for _, r := range b.replicas {
		if !r.wanted || r.promoted || !r.health.Exists {
			continue
		}
		reported := r.At("status.atProvider")
		when := window(object.Object{"applyImmediately": b.Env.Tier.ApplyImmediately, "maintenanceWindow": b.primary["maintenanceWindow"]}, reported)
		resizes = resizes || b.Compare(replicaClass, reported.Text("instanceClass"), b.Requested(compose.Class), when) != nil
		if has, storage := reported.Int("allocatedStorage"), b.primary.Int("allocatedStorage"); !grows && has < storage {
			grows = b.Compare(replicaStorage, compose.Count(has), strconv.Itoa(max(storage, aTenthMore(has))), when) != nil
		}
	}
}
