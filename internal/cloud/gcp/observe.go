package gcp

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const detailCACert = "serverCACertificateCert"

func (b *builder) observeDatabase() postgres.Report {
	instance, database := b.Observed[keyInstance], b.Observed[keyDatabase].Object
	if b.Database.Imported() {
		database = instance.Object // What is within it has no resource.
	}
	asked := instance.Child("spec.forProvider")
	report := postgres.Report{
		Status: databaseStatus(instance.Object),
		Launch: postgres.Launch{
			Version: majorOf(asked), StorageGiB: asked.Int("settings.diskSize"),
			Committed: managed.Launching(instance.Object) || asked["clone"] != nil,
		},
		Creating: managed.Creating(instance.Object) || managed.Creating(database),
		CACert:   instance.Details[detailCACert],
	}
	if !b.Database.Imported() {
		name, owner := b.Database.Inherited()
		report.DatabaseName = cmp.Or(database.Annotation(object.AnnotationExternalName), name)
		report.User = cmp.Or(b.Observed[keyUser].Annotation(object.AnnotationExternalName), owner)
	}
	if report.CACert == "" && len(instance.Details) > 0 { // Without any details, they are only late.
		report.CACert = b.Env.Settings.GCP.CACert
	}
	b.observeReplicas(&report)
	report.Status.ID = managed.Incarnation(b.Env.Previous.Database.ID, instance.Object, database)
	report.State = managed.Serving(b.Observed, keyInstance, report.Status.Host)
	report.Protected = managed.Protected(instance.Object, b.Env.Previous, "deletionProtection", "settings.deletionProtectionEnabled")
	if !managed.Exists(instance.Object) {
		report.Blocking = "the instance is not running yet"
	} else if !managed.Allows(instance.Object, managed.Update) {
		report.Blocking = "the instance is only observed" // A new user resource would set the password.
	}
	if b.Observed.Has(keyUser) {
		report.Health[keyUser] = managed.Health(b.Observed[keyUser].Object)
		userPassword(b.Observed).Report(b.Env, b.Observed, keyUser, &report.State)
	}
	report.Serving = report.Serving && managed.Exists(database) && (report.Health[keyUser].Exists || b.Database.Imported())
	if stopped(instance.Object) {
		report.Serving, report.Health[keyInstance] = false, stoppedHealth
	}
	return report
}

var stoppedHealth = compose.Health{State: v1alpha1.ResourceError, Exists: true, Message: "Cloud SQL reports it stopped"}

func stopped(instance object.Object) bool {
	return instance.Text("status.atProvider.settings.activationPolicy") == "NEVER"
}

func (b *builder) observeCache() redis.Report {
	cache := b.Observed[keyCache]
	report := redis.Report{Status: cacheStatus(cache.Child("status.atProvider")), CACert: cacheAuthorities(cache.Details)}
	report.State = b.CacheState(keyCache, report.Status.Host)
	report.Password, report.Plaintext = cache.Details["attribute.auth_string"], cache.Text("status.atProvider.transitEncryptionMode") == "DISABLED"
	return report
}

// majorOf reads the version from an instance's spec or observation.
func majorOf(instance object.Object) string {
	return strings.TrimPrefix(instance.Text("databaseVersion"), versionPrefix)
}

func regional(instance object.Object) bool {
	return instance.Text("settings.availabilityType") == "REGIONAL"
}

// backupDays allows for the daily backup that covering whole days takes besides.
func backupDays(instance object.Object) string {
	return compose.Count(max(0, instance.Int("settings.backupConfiguration.backupRetentionSettings.retainedBackups")-1))
}

func shapeOf(instance object.Object) managed.Shape {
	shape := managed.Shape{
		StorageGiB: compose.Count(instance.Int("settings.diskSize")), BackupDays: backupDays(instance),
		Protected: managed.Show(instance.Get("settings.deletionProtectionEnabled")),
	}
	if instance.Text("settings.availabilityType") != "" {
		shape.HighAvailability = managed.Show(regional(instance))
	}
	return shape
}

// minorVersion finds 17 and 6 in POSTGRES_17_6.R20260101.01_00.
var minorVersion = regexp.MustCompile(`^POSTGRES_(\d+)_(\d+)\.`)

func databaseStatus(instance object.Object) v1alpha1.DatabaseStatus {
	reported := instance.Child("status.atProvider")
	status := v1alpha1.DatabaseStatus{
		Host:             reported.Text("privateIpAddress"),
		RestorableSince:  managed.CreatedAt(instance),
		Version:          majorOf(reported),
		Class:            reported.Text("settings.tier"),
		StorageGiB:       reported.Int("settings.diskSize"),
		HighAvailability: regional(reported),
	}
	if backups := reported.Child("settings.backupConfiguration"); backups.Bool("pointInTimeRecoveryEnabled") {
		status.RestorableDays = backups.Int("transactionLogRetentionDays")
	}
	if status.Host == "" && reported.Text(pathNetwork) == "" { // One that was imported may have no other.
		status.Host = reported.Text("publicIpAddress")
	}
	if parts := minorVersion.FindStringSubmatch(reported.Text("maintenanceVersion")); parts != nil && parts[1] == status.Version {
		status.Version += "." + parts[2]
	}
	if status.Host != "" {
		status.Port = postgres.Port
	}
	return status
}

func cacheStatus(reported object.Object) v1alpha1.CacheStatus {
	status := v1alpha1.CacheStatus{
		Host:     reported.Text("host"),
		Port:     reported.Int("port"),
		Version:  strings.ReplaceAll(strings.TrimPrefix(reported.Text("redisVersion"), "REDIS_"), "_", "."),
		Class:    cacheClass(reported.Int("memorySizeGb")),
		Failover: reported.Text("tier") == tierReplicated,
		Eviction: reported.Text(pathPolicy),
	}
	if status.Failover {
		status.Nodes = 1 + max(1, reported.Int("replicaCount"))
	} else if reported.Text("tier") != "" {
		status.Nodes = 1
	}
	return status
}

// cacheAuthorities joins the cache's CA certificates. During a rotation there
// are two, and clients must trust both.
func cacheAuthorities(details map[string]string) string {
	return joinCertificates(details["server_ca_certs_0_cert"], details["server_ca_certs_1_cert"])
}

func joinCertificates(first, next string) string {
	if strings.Contains(first, next) {
		return first
	}
	return strings.TrimRight(first, "\n") + "\n" + next
}

// AssumeSynced makes a resource report what its spec asks for.
func (Cloud) AssumeSynced(mr object.Object) []object.Object {
	if reported := managed.AssumeSynced(mr); mr.Get("spec.forProvider.redisConfigs") == nil {
		delete(reported, "redisConfigs")
	}
	return nil
}
