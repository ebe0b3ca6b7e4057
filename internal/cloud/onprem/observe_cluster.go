package onprem

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// The operator's phases that are read by name.
const (
	phaseHealthy = "Cluster in healthy state"
	// phaseShort is the phase of a cluster that lacks an instance.
	phaseShort        = "Waiting for the instances to become active"
	phaseMajorUpgrade = "Upgrading Postgres major version"
)

// errorWords mark the phases that need someone's help. Phases are sentences.
var errorWords = []string{"Unable", "unrecoverable", "Not enough", "cannot", "nvalid", "Waiting for user action", "Error"}

// pluginLags is the backup plugin missing what it has just created. It tries again.
var pluginLags = regexp.MustCompile(`plugins.*rbac\.authorization\.k8s\.io "[^"]*"(:.*has been modified| not found| already exists)`)

// A clusterState is a Cluster, with what its primary's pod adds.
type clusterState struct {
	object.Object
	phase, size   string
	ready, wanted int
	asked         instances
	// serving is true when a commit would succeed, which may also take a standby.
	serving, primaryServes bool
	// restarted is true once the primary runs at size, and with its parameters. The
	// phase is still healthy for a moment after a change, and the status has no
	// observedGeneration.
	restarted bool
}

func stateOf(env *compose.Environment, cluster object.Object) clusterState {
	primary := env.Required[requirePrimary]
	s := clusterState{
		Object: cluster, phase: cluster.Text("status.phase"), size: class(sizeOf(cluster.Child("spec.resources"))),
		ready: cluster.Int("status.readyInstances"), wanted: cluster.Int("spec.instances"), asked: instancesOf(cluster),
	}
	current := cluster.Text("status.currentPrimary")
	changingPrimary := cmp.Or(cluster.Text("status.targetPrimary"), current) != current
	saidReady := s.ready > 0 && s.ready == s.wanted
	if instances := cluster.Child("status.instancesStatus"); instances != nil {
		saidReady = slices.Contains(instances.List("healthy"), any(current))
	}
	s.primaryServes = takesConnections(env, requirePrimary, saidReady) && !changingPrimary && !primaryStopped(cluster) && !cluster.Terminating()
	s.serving = s.primaryServes && s.ready > standbysAwaited(cluster)
	s.restarted = primary == nil || (classOfInstance(primary) == s.size && startParametersOf(primary) == startParametersIn(cluster.List("spec.env")))
	return s
}

// primaryCounted reports whether the ready instances include the primary.
func (s clusterState) primaryCounted() bool {
	if instances := s.Child("status.instancesStatus"); instances != nil {
		return slices.Contains(instances.List("healthy"), any(s.Text("status.currentPrimary")))
	}
	return s.primaryServes || s.ready == s.wanted
}

func (b *builder) observeDatabase() (report postgres.Report) {
	env, cluster := b.Env, b.Observed[keyCluster].Object
	if cluster == nil {
		return report
	}
	s := stateOf(env, cluster)
	volume, owner := env.Required[requireVolume], env.Required[requireOwner].SecretData()

	report.Launch = postgres.Launch{Version: majorOf(cluster.Text("spec.imageName")), Committed: true}
	report.Status = v1alpha1.DatabaseStatus{Version: runningVersion(cluster), StorageGiB: gibibytes(volume.Text("status.capacity.storage"))}
	if s.ready > 0 {
		// The operator never starts an existing Cluster afresh, so only a new
		// Cluster is a new database. PostgreSQL's own id changes with an upgrade.
		report.Status.ID = cluster.Text("metadata.uid")
		report.Status.Host = serviceHost(cmp.Or(cluster.Text("status.writeService"), cluster.Name()+"-rw"), env.Namespace)
		report.Status.Port = postgres.Port
	}
	report.Status.PasswordSecretUID = env.Required[requireOwner].Text("metadata.uid")
	report.Serving, report.Password, report.User = s.serving, owner["password"], owner["username"]
	bootstrap := cluster.Child("spec.bootstrap." + bootstrapMethod(cluster))
	report.User = cmp.Or(report.User, bootstrap.Text("owner"))
	report.DatabaseName, report.CACert = cmp.Or(owner["dbname"], bootstrap.Text("database"), postgres.DatabaseName), env.Required[requireCA].SecretData()["ca.crt"]

	health := s.health(env)
	if health.State == v1alpha1.ResourceReady && volume != nil {
		report.Status.Class, report.Status.HighAvailability = s.size, s.asked.base > 1
	}
	s.observeReplicas(&report, env)
	report.Health = map[string]compose.Health{keyCluster: health}
	observeBackups(&report, env, b.Observed)
	observeArchive(&report.Status, env.Previous.Database, cluster)
	report.Status.Closed = closed(env, cluster)
	return report
}

func (s clusterState) health(env *compose.Environment) compose.Health {
	previous := env.Previous.Database
	// A new database counts only once all of its instances have run.
	health := compose.Health{Exists: previous.Class != "" || env.HasServed(postgres.Name)}
	set := func(state v1alpha1.ResourceState, message string) compose.Health {
		health.State, health.Message = state, message
		return health
	}
	said := strings.TrimSuffix(s.phase+": "+s.Text("status.phaseReason"), ": ")
	count := fmt.Sprintf("%d of %d instances are ready", s.ready, s.wanted)
	// A replica that is missing is one still to come, unless it has served.
	growing := previous.Replicas < s.asked.replicas && env.Previous.Phase != v1alpha1.PhaseDegraded
	unchanged := s.size == previous.Class && previous.HighAvailability == (s.asked.base > 1) && !growing
	// The phase trails the count when the last instance comes back.
	idle := s.phase == phaseHealthy || (s.phase == phaseShort && unchanged)

	switch job, stopped := env.Required[requireUpgrade], s.stoppedByHand(); {
	case closing(env):
		return set(v1alpha1.ResourceUnavailable, "it stops for the environment's deletion; to keep it, remove the annotation "+v1alpha1.AnnotationClosing)
	case !health.Exists && pluginLags.MatchString(said):
		return set(v1alpha1.ResourceCreating, "the backup plugin is setting up its rights")
	case slices.ContainsFunc(errorWords, func(word string) bool { return strings.Contains(s.phase, word) }):
		return set(v1alpha1.ResourceError, said)
	case stopped != "":
		return set(v1alpha1.ResourceError, stopped)
	case job.Condition("Failed").IsTrue() && majorOf(s.Text("spec.imageName")) != runningVersion(s.Object):
		// The operator neither tries again nor changes its phase.
		wayBack := "set dbVersion to " + runningVersion(s.Object)
		if upgradedByHand(env, s.Object) {
			wayBack = "set the Cluster's imageName back to " + s.Text("status.pgDataImageInfo.image")
		}
		return set(v1alpha1.ResourceError, fmt.Sprintf("the upgrade to %s failed, and the data is still that of %s; read the logs of job/%s, then %s to start the database again",
			majorOf(s.Text("spec.imageName")), runningVersion(s.Object), job.Name(), wayBack))
	case idle && s.ready == s.wanted && s.serving && s.restarted:
		health.Exists = true
		return set(v1alpha1.ResourceReady, "")
	case !health.Exists && s.ready > 0:
		return set(v1alpha1.ResourceCreating, count)
	case !health.Exists:
		return set(v1alpha1.ResourceCreating, said)
	case idle && unchanged && s.ready < s.wanted:
		return set(v1alpha1.ResourceUnavailable, count)
	case idle && !s.serving:
		return set(v1alpha1.ResourceUnavailable, "its primary is not ready")
	case idle:
		return set(v1alpha1.ResourceUpdating, "the operator has yet to act")
	}
	return set(v1alpha1.ResourceUpdating, said)
}
