package aws

import (
	"cmp"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

func (b *builder) observeDatabase() postgres.Report {
	db := b.Observed[keyDatabase]
	report := postgres.Report{
		Status: databaseStatus(db),
		Launch: postgres.Launch{
			Version: compose.Major(db.Text("spec.forProvider.engineVersion")), StorageGiB: db.Int("spec.forProvider.allocatedStorage"),
			Committed: managed.Launching(db.Object),
		},
		Creating:     managed.Creating(db.Object),
		Successor:    "a blue/green switchover or a restore under the same name",
		User:         cmp.Or(db.Text("status.atProvider.username"), db.Details["username"], db.Text("spec.forProvider.username"), compose.Login),
		DatabaseName: cmp.Or(db.Text("status.atProvider.dbName"), db.Text("spec.forProvider.dbName"), postgres.DatabaseName),
		CACert:       b.Env.Settings.AWS.CACert,
	}
	if b.Database.Imported() {
		report.User = cmp.Or(db.Text("status.atProvider.username"), b.Env.Previous.Database.Owner)
	}
	if db.Get("status.atProvider.dbName") == "" && managed.Exists(db.Object) {
		report.DatabaseName = "postgres" // One that was taken over may have no other.
	}
	report.State = managed.Serving(b.Observed, keyDatabase, report.Status.Host)
	health, up := instanceHealth(db.Object, b.inNetwork(databaseSide, report.Health[keyDatabase]))
	if news := b.renamed(db.Object); news != "" {
		report.Status.Host, health.State, health.Message, up = "", v1alpha1.ResourceError, news, false
	}
	report.Health[keyDatabase], report.Serving = withAdvice(db.Object, health), report.Serving && up
	report.ReadHosts, report.Status.Replicas = b.readHosts()
	report.Protected = managed.Protected(db.Object, b.Env.Previous, "deletionProtection")
	databasePassword.Report(b.Env, b.Observed, keyDatabase, &report.State)
	return report
}

func (b *builder) observeCache() redis.Report {
	report := redis.Report{Status: cacheStatus(b.Observed[keyCache].Object)}
	report.Status.Eviction = b.shownEviction()
	report.State = b.CacheState(keyCache, report.Status.Host)
	report.Health[keyCache] = b.inNetwork(cacheSide, report.Health[keyCache])
	cacheToken.Report(b.Env, b.Observed, keyCache, &report.State)
	return report
}

func databaseStatus(db compose.ObservedResource) v1alpha1.DatabaseStatus {
	reported := db.At("status.atProvider")
	// Unlike address, endpoint already holds the port.
	endpointHost, endpointPort, _ := net.SplitHostPort(reported.Text("endpoint"))
	port, _ := strconv.Atoi(endpointPort)

	status := v1alpha1.DatabaseStatus{
		Host:             cmp.Or(reported.Text("address"), endpointHost),
		Version:          runningVersion(db.Object),
		Class:            reported.Text("instanceClass"),
		StorageGiB:       reported.Int("allocatedStorage"),
		HighAvailability: reported.Bool("multiAz"),
		ID:               cmp.Or(reported.Text("resourceId"), reported.Text("id")),
		RestorableSince:  managed.CreatedAt(db.Object),
		RestorableDays:   reported.Int("backupRetentionPeriod"),
	}
	if status.Host != "" {
		status.Port = cmp.Or(reported.Int("port"), port, postgres.Port)
	}
	return status
}

// runningVersion prefers engineVersionActual: engineVersion echoes the spec
// while an upgrade waits for its window.
func runningVersion(mr object.Object) string {
	return cmp.Or(mr.Text("status.atProvider.engineVersionActual"), mr.Text("status.atProvider.engineVersion"))
}

func cacheStatus(cache object.Object) v1alpha1.CacheStatus {
	reported := cache.At("status.atProvider")
	status := v1alpha1.CacheStatus{
		Host:     reported.Text("primaryEndpointAddress"),
		Version:  runningVersion(cache),
		Class:    reported.Text("nodeType"),
		Nodes:    cmp.Or(len(cache.List("status.atProvider.memberClusters")), reported.Int("numCacheClusters")),
		Failover: reported.Bool("automaticFailoverEnabled"),
	}
	if status.Host != "" {
		status.Port = cmp.Or(reported.Int("port"), cachePort)
	}
	return status
}

// RDS statuses, by what they mean for applications. Any other is an operation
// during which the database keeps serving.
var (
	settledStatuses      = []string{"", "available", "backing-up", "storage-optimization"}
	disruptiveStatuses   = []string{"maintenance", "rebooting", "upgrading"}
	startingStatuses     = []string{"creating", "starting"}
	brokenStatusPrefixes = []string{"deleting", "failed", "inaccessible-", "incompatible-", "insufficient-", "restore-error", "stopp", "storage-full", "upgrade-failed"}
)

// impatience matches the errors of a provider that has stopped waiting for an
// instance, and tries to update it too soon. A large restore takes that long.
var impatience = regexp.MustCompile(`timeout while waiting|InvalidDBInstanceState`)

func settled(db object.Object) bool {
	return slices.Contains(settledStatuses, db.Text("status.atProvider.status"))
}

// instanceHealth refines the provider's conditions with RDS's own status, and
// reports whether the instance is up.
func instanceHealth(db object.Object, health compose.Health) (compose.Health, bool) {
	status := db.Text("status.atProvider.status")
	state, message, up := v1alpha1.ResourceUpdating, "RDS reports "+status, health.Exists
	switch {
	case settled(db):
		return health, up
	case slices.ContainsFunc(brokenStatusPrefixes, func(prefix string) bool { return strings.HasPrefix(status, prefix) }):
		state, up = v1alpha1.ResourceError, false
	case slices.Contains(startingStatuses, status):
		if state, up = v1alpha1.ResourceCreating, false; impatience.MatchString(health.Message) {
			health.State = state
		}
	case slices.Contains(disruptiveStatuses, status):
		message += ", which interrupts connections"
	}

	if health.State == v1alpha1.ResourceError {
		message += "; " + health.Message
		state = health.State
	}
	return compose.Health{State: state, Exists: health.Exists, Message: message}, up
}

// AssumeSynced makes a resource report what its spec asks for.
func (Cloud) AssumeSynced(mr object.Object) []object.Object {
	port := mr.Get("status.atProvider.port")
	reported := managed.AssumeSynced(mr)
	if port != nil {
		reported["port"] = port // It never moves.
	}
	if version := reported.Text("engineVersion"); compose.Major(version) != compose.Major(reported.Text("engineVersionActual")) {
		reported["engineVersionActual"] = version
	}
	for _, list := range []string{"parameter", logExports} {
		if mr.Get("spec.forProvider."+list) == nil {
			delete(reported, list)
		}
	}
	if major := mr.Annotation(annotationSourceVersion); major != "" {
		assumeReplicated(reported, major, askedGroup(mr))
	}
	delete(reported, "memberClusters") // Which leaves numCacheClusters to count.
	return nil
}

func assumeReplicated(reported object.Object, major, group string) {
	if reported["address"] == nil {
		reported["address"] = managed.KnownLater // Which counts it as serving.
	}
	if compose.Major(reported.Text("engineVersionActual")) != major {
		reported["engineVersion"], reported["engineVersionActual"] = major, major
		if reported["parameterGroupName"] != nil {
			reported["parameterGroupName"] = cmp.Or(group, defaultParameterGroup+major)
		}
	}
}
