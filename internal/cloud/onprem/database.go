package onprem

import (
	"cmp"
	"strconv"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const (
	postgresAPI = "postgresql.cnpg.io/v1"
	// smartShutdownSeconds is how long a stopping server waits for its clients to
	// leave. It takes no new ones meanwhile, and a pool never leaves.
	smartShutdownSeconds = 3
	sharedBuffers        = "shared_buffers"
)

// What the operator creates, and the function reads.
const (
	requireOwner   = "postgres-owner"
	requireCA      = "postgres-ca"
	requireVolume  = "postgres-volume"
	requireClass   = "postgres-storage-class"
	requirePrimary = "postgres-primary"
	requireUpgrade = "postgres-upgrade"
)

func (b *builder) addCluster() {
	if b.Database.Imported() {
		b.addImportedCluster()
		return
	}
	env, running, size := b.Env, b.Database.Running, b.dbSize()
	observed, name := b.Observed[keyCluster].Object, b.name(keyCluster, postgres.Suffix)

	asked := sizeOf(observed.Child("spec.resources"))
	held := b.holdsTakenOver(size.OnPremResources)
	if held {
		size.OnPremResources = asked
	}
	resources := b.pass(running.Class, asked, size.OnPremResources)
	version, ownVersion := b.version()
	image := b.image(version)
	// A resize changes a parameter, which the operator refuses along with a new image.
	upgrading := image != observed.Text("spec.imageName") || version != cmp.Or(running.Version, version)
	if upgrading && class(asked) != "" {
		resources = asked
	}
	storage := b.databaseStorage(size.StorageGiB)
	instances := b.instances()

	inherited := b.dataLabels()
	inherited[v1alpha1.LabelTeam] = env.Parameters.Team
	spec := object.Object{
		"instances":            instances.total(),
		"imageName":            image,
		"resources":            requirements(resources),
		"storage":              map[string]any(storage),
		"primaryUpdateMethod":  "switchover",
		"smartShutdownTimeout": smartShutdownSeconds,
		"inheritedMetadata":    map[string]any{"labels": inherited},
		"bootstrap":            map[string]any{"initdb": map[string]any{"database": postgres.DatabaseName, "owner": compose.Login}},
	}
	if instances.base == 1 {
		// Nothing promises a standby to switch to, so the budget could block a drain for ever.
		spec["enablePDB"] = false
	}
	addSharedBuffers(spec, observed)
	addReplication(spec, observed, instances)
	addProbes(spec, observed)
	r := b.resource(postgresAPI, "Cluster", keyCluster, name, v1alpha1.LifecycleData, spec)
	r.Object.SetAnnotation(v1alpha1.AnnotationSentVersion, ownVersion)
	if held {
		r.Object.SetAnnotation(postgres.AnnotationTakenOver, "true")
	}
	if instances.replicas > 0 {
		r.Object.SetAnnotation(annotationReplicas, strconv.Itoa(instances.replicas))
	}
	r.Fixed = []string{"spec.storage.storageClass"}
	b.addClone(&r)
	if len(b.Database.Parameters) > 0 || observed.Annotation(annotationParameters) != "" {
		b.checkParameters(size.OnPremResources, cmp.Or(running.Version, majorOf(spec.Text("imageName"))))
	}
	b.addParameters(r.Object, upgrading || held)
	b.Add(r)
	b.addBackup(spec, name)
	b.addExtensions(name)
	if env.Settings.LogExports {
		b.Caveats = append(b.Caveats, "The database's logs go only to its pods' output, for the cluster's own collector.")
	}
	b.requireOperatorsObjects(observed)
}

func (b *builder) requireOperatorsObjects(observed object.Object) {
	b.Notices = append(b.Notices, pauses(observed)...)
	if observed != nil {
		b.Require(requireOwner, "v1", "Secret", ownerSecret(observed))
		b.Require(requireCA, "v1", "Secret", cmp.Or(observed.Text("spec.certificates.serverCASecret"), observed.Name()+"-ca"))
		// It also holds the authority's key.
		b.Unshared = append(b.Unshared, requireCA)
	}
	if primary := observed.Text("status.currentPrimary"); primary != "" {
		b.Require(requirePrimary, "v1", "Pod", primary)
		if observed.Text("status.phase") == phaseMajorUpgrade {
			b.Require(requireUpgrade, "batch/v1", "Job", primary+"-major-upgrade")
		}
	}
}

// holdsTakenOver keeps a Cluster that was there before its environment as its spec
// has it, and reports whether any difference waits for approval.
func (b *builder) holdsTakenOver(size v1beta1.OnPremResources) bool {
	cluster := b.Observed[keyCluster].Object
	if cluster.Annotation(postgres.AnnotationTakenOver) == "" && (!b.Adopted(keyCluster) || b.Env.HasServed(postgres.Name)) {
		return false
	}
	found := v1alpha1.DatabaseStatus{
		Class: class(sizeOf(cluster.Child("spec.resources"))), Version: majorOf(cluster.Text("spec.imageName")), HighAvailability: instancesOf(cluster).base > 1,
	}
	return b.Database.Hold(&postgres.Goal{Class: class(size)}, found, "", "")
}

// addSharedBuffers gives PostgreSQL's cache a quarter of the memory. A change
// needs a restart, so an existing database gets it along with a resize.
func addSharedBuffers(spec, observed object.Object) {
	const path = pathParameters + "." + sharedBuffers
	value := observed.Text("spec." + path)
	if size := sizeOf(spec.Child("resources")); size != sizeOf(observed.Child("spec.resources")) {
		value = usualSharedBuffers(size)
	}
	if value != "" {
		spec.Set(path, value)
	}
}

func usualSharedBuffers(size v1beta1.OnPremResources) string {
	return strconv.Itoa(size.MemoryMiB/4) + "MB"
}

// addProbes has an instance noticed within seconds of coming or going, not in
// steps of ten. Changing probes restarts the pods, so an existing database gets
// them along with a restart that was asked for.
func addProbes(spec, observed object.Object) {
	restarts := sizeOf(spec.Child("resources")) != sizeOf(observed.Child("spec.resources")) || spec.Text("imageName") != observed.Text("spec.imageName")
	if restarts || observed.Get("spec.probes.readiness.periodSeconds") != nil {
		spec["probes"] = map[string]any{"startup": map[string]any{"periodSeconds": 2}, "readiness": map[string]any{"periodSeconds": 2}}
	}
}
