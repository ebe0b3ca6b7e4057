package azure

import (
	"cmp"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const cachePort = 10000

// observeDatabase leaves Protected false: Azure has no protection switch.
func (b *builder) observeDatabase() postgres.Report {
	server, database := b.Observed[keyServer].Object, b.Observed[keyDatabase].Object
	name, owner := b.Database.Inherited()
	if name = cmp.Or(database.Annotation(object.AnnotationExternalName), name); b.Database.Imported() {
		database, name, owner = server, "", b.Env.Previous.Database.Owner // What is within it has no resource.
	}
	asked := server.Child("spec.forProvider")
	report := postgres.Report{
		Status: databaseStatus(server),
		Launch: postgres.Launch{
			Version: asked.Text("version"), StorageGiB: storageGiB(asked),
			Committed: managed.Launching(server) || asked["createMode"] == modeRestore,
		},
		Creating: managed.Creating(server) || managed.Creating(database),
		// Not the published username: flexible servers refuse its login@server form.
		User:         cmp.Or(server.Text("status.atProvider.administratorLogin"), asked.Text("administratorLogin"), owner),
		DatabaseName: name, CACert: b.Env.Settings.Azure.CACert,
	}
	report.Status.ID = managed.Incarnation(b.Env.Previous.Database.ID, server, database)
	report.State = managed.Serving(b.Observed, keyServer, report.Status.Host)
	report.Serving = report.Serving && managed.Exists(database)
	passwordOf(b.Env, server).Report(b.Env, b.Observed, keyServer, &report.State)
	explainServer(&report, b.Observed)
	report.ReadHosts = b.readHosts()
	report.Status.Replicas = len(report.ReadHosts)
	b.primary.runs = managed.Exists(server) && managed.Exists(database) && !server.Terminating() && report.Health[keyServer].State != v1alpha1.ResourceError
	return report
}

func (b *builder) observeCache() redis.Report {
	cache := b.Observed[keyCache]
	report := redis.Report{Status: cacheStatus(cache.Child("status.atProvider"))}
	report.Status.Eviction = b.runningEviction()
	report.State = b.CacheState(keyCache, report.Status.Host)
	report.Serving = report.Serving && (managed.Exists(b.Observed[keyEndpoint].Object) || b.Cache.Imported())
	report.Plaintext = cache.Text("status.atProvider.defaultDatabase.clientProtocol") == "Plaintext"
	report.Password = cache.Details["attribute.default_database.0.primary_access_key"]
	if cache.Text("status.atProvider.id") == "" {
		report.Blocking = "the cache is not running yet"
	}
	explainCache(&report)
	return report
}

// storageGiB and redundant read a server's spec or observation.
func storageGiB(server object.Object) int { return server.Int("storageMb") / mibPerGiB }

func redundant(server object.Object) bool { return server.Text(pathMode) != "" }

func capacityOf(server object.Object) managed.Shape {
	return managed.Shape{StorageGiB: compose.Count(storageGiB(server)), HighAvailability: managed.Show(redundant(server)), BackupDays: managed.Show(server["backupRetentionDays"])}
}

func databaseStatus(server object.Object) v1alpha1.DatabaseStatus {
	reported := server.Child("status.atProvider")
	status := v1alpha1.DatabaseStatus{
		Host:             reported.Text("fqdn"),
		Version:          reported.Text("version"),
		Class:            reported.Text("skuName"),
		StorageGiB:       storageGiB(reported),
		HighAvailability: redundant(reported),
		RestorableSince:  managed.CreatedAt(server),
		RestorableDays:   reported.Int("backupRetentionDays"),
	}
	if status.Host != "" {
		status.Port = postgres.Port
	}
	return status
}

func cacheStatus(reported object.Object) v1alpha1.CacheStatus {
	status := v1alpha1.CacheStatus{Host: reported.Text("hostname"), Class: reported.Text("skuName"), Failover: reported.Bool("highAvailabilityEnabled")}
	if status.Host != "" {
		status.Port, status.Nodes = cmp.Or(reported.Int("defaultDatabase.port"), cachePort), 1
	}
	if status.Failover {
		status.Nodes = 2
	}
	return status
}

// AssumeSynced makes a resource report what its spec asks for.
func (Cloud) AssumeSynced(mr object.Object) []object.Object {
	port := mr.Get("status.atProvider.defaultDatabase.port")
	reported := managed.AssumeSynced(mr)
	if !redundant(mr.Child("spec.forProvider")) {
		delete(reported, "highAvailability")
	}
	if port != nil { // It never moves.
		reported["defaultDatabase"] = map[string]any(reported.Child("defaultDatabase").Clone())
		reported.Set("defaultDatabase.port", port)
	}
	if mr.Text("spec.forProvider.createMode") == modeReplica && mr.Text("status.atProvider.fqdn") == "" {
		mr.Set("status.atProvider.fqdn", managed.KnownLater)
	}
	return nil
}
