package azure_test

import (
	"testing"

	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/sim/azure"
	"github.com/acme/function-appenv/test/rigs/sim/internal/simtest"
)

const (
	typ        = azure.TypeFlexibleServer
	primaryKey = "attribute.default_database.0.primary_access_key"
)

func TestWrittenFieldsExistInRealCRDs(t *testing.T) {
	simtest.FitRealCRDs(t, azure.Install, append(environment(), redundant, parameter("max_connections", "200"), backup))
}

func TestDeletionEndsInAnyOrder(t *testing.T) {
	simtest.DeleteInAnyOrder(t, azure.Install, environment())
}

func TestFaults(t *testing.T) {
	simtest.ObeyFaults(t, azure.Install, []obj{group}, db, obj{"skuName": general})
	simtest.ObeyFaults(t, azure.Install, []obj{group}, cache, obj{"publicNetworkAccess": "Enabled"})
}

func TestConnectionDetails(t *testing.T) {
	r := simtest.New(t, azure.Install, environment()...)
	r.Equal("The user name has the server's.", []any{"app@shop", "5432", r.Observed(db, "fqdn")}, []any{r.Detail(db, "username"), r.Detail(db, "port"), r.Detail(db, "endpoint")})
	r.Equal("The generated password opens the server.", []any{27, r.Find(typ, "shop").Password()}, []any{len(r.Detail(db, "password")), r.Detail(db, "password")})
	r.Equal("The reference gives the ID.", r.Observed(db, "id"), r.Observed(database("shop"), "serverId"))
	r.Equal("The key opens the cache.", []any{r.Find(azure.TypeManagedRedis, "cache").Password(), int64(10000)}, []any{r.Detail(cache, primaryKey), r.Observed(cache, "defaultDatabase.port")})

	r = simtest.New(t, azure.Install, group, with(cache, obj{"defaultDatabase": obj{"accessKeysAuthenticationEnabled": nil}}))
	r.Equal("Keys are off by default.", "", r.Detail(cache, primaryKey))
}

func TestOrderOfResources(t *testing.T) {
	r := simtest.New(t, azure.Install)
	r.Run(with(cache, obj{"resourceGroupName": "group"}))
	r.WantRefusal(cache, "ResourceGroupNotFound", true)

	r = simtest.New(t, azure.Install, group)
	r.Run(with(db, obj{"autoGeneratePassword": false}))
	r.WantRefusal(db, "`administrator_password_wo` is required", true)

	r = simtest.New(t, azure.Install, group, db)
	r.Run(endpoint)
	r.WantRefusal(endpoint, "does not exist", true)
	r.Delete(group)
	r.WantRefusal(group, "still contains Resources", true)
}

func TestChanges(t *testing.T) {
	for _, tc := range []struct {
		reason   string
		from, to obj
		path     string
		want     any
	}{
		{"upgrade", db, with(db, obj{"version": "18"}), "version", "18"},
		{"the tier follows the disk", db, with(db, obj{"storageMb": 131072}), "storageTier", "P10"},
		{"standby added", single, redundant, "highAvailability", obj{"mode": "ZoneRedundant", "standbyAvailabilityZone": "2"}},
		{"standby removed", redundant, single, "highAvailability", nil},
		{"a standby whose zone is in initProvider is never added", single, initialStandby, "highAvailability", nil},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			r := simtest.New(t, azure.Install, group, tc.from)
			r.Write(typ, "shop", "orders")
			r.Run(tc.to)
			r.WantHealthy()
			r.Equal(tc.reason, []any{tc.want, "orders"}, []any{r.Observed(db, tc.path), r.Find(typ, "shop").Data()})
		})
	}
}

func TestAutoGrowBlocksUpdatesUntilTheSpecFollows(t *testing.T) {
	for value, want := range map[string]int64{"": 131072, "200": 262144} {
		r := simtest.New(t, azure.Install, group, db)
		r.Happen(db, sim.GrowStorage, value)
		r.WantRefusal(db, "storage_mb", false)
		r.Run(with(db, obj{"storageMb": want}))
		r.WantHealthy()
	}
}

func TestFailover(t *testing.T) {
	zones := func(r *simtest.Rig) []any {
		return []any{r.Observed(db, "zone"), r.Observed(db, "highAvailability.standbyAvailabilityZone")}
	}
	for _, server := range []obj{redundant, initialStandby} {
		r := simtest.New(t, azure.Install, group, server)
		r.Happen(db, sim.Failover, "")
		r.WantRefusal(db, "an existing `high_availability", false)
		r.Run(standbyIn("1"))
		r.WantHealthy()
		r.Equal("The zones stay swapped once the spec follows.", []any{"2", "1"}, zones(r))
	}

	r := simtest.New(t, azure.Install, group, with(redundant, obj{"zone": "1"}))
	r.Happen(db, sim.Failover, "")
	r.WantHealthy()
	r.Equal("Pinned zones make the provider fail back.", []any{"1", "2"}, zones(r))

	r = simtest.New(t, azure.Install, group, db)
	r.Equal("A single server cannot fail over.", true, r.Trigger(sim.Named("shop"), sim.Failover, "") != nil)
}

func TestRestoreKeepsItsSourcesPassword(t *testing.T) {
	for _, early := range []bool{true, false} {
		r := simtest.New(t, azure.Install, environment()...)
		o := restored(r.Write(typ, "shop", "old"))
		r.Write(typ, "shop", "new")
		if early {
			r.Run(o, database("copy"))
		} else {
			r.Run(with(o, obj{"autoGeneratePassword": nil, "administratorPasswordSecretRef": nil}), database("copy"))
		}
		copied := r.Find(typ, "copy")
		r.Equal("It is a copy.", []any{"old", r.Detail(db, "password"), 1}, []any{copied.Data(), copied.Password(), len(copied.Children())})
		r.Run(o)
		r.WantHealthy()
		r.Equal("Only a password added later opens it.", !early, r.Detail(o, "password") == copied.Password())
	}
}

func TestDestroyedResourcesComeBackEmpty(t *testing.T) {
	for _, victim := range []obj{database("shop"), db, group} {
		r := simtest.New(t, azure.Install, environment()...)
		r.Write(typ, "shop", "orders")
		r.Happen(victim, sim.Destroy, "")
		r.WantHealthy()
		host := r.Find(typ, "shop")
		r.Equal(sim.RefOf(victim).String(), []any{"", 1, r.Detail(db, "password")}, []any{host.Data(), len(host.Children()), host.Password()})
	}
}

func TestResizingACacheWithoutAReplicaEmptiesIt(t *testing.T) {
	alone := with(cache, obj{"highAvailabilityEnabled": false})
	r := simtest.New(t, azure.Install, group, alone)
	r.Write(azure.TypeManagedRedis, "cache", "sessions")
	key := r.Detail(cache, primaryKey)
	r.Run(with(alone, obj{"skuName": "Balanced_B3"}))
	r.WantHealthy()
	r.Equal("The data goes, and the key stays.", []string{"", key}, []string{r.Find(azure.TypeManagedRedis, "cache").Data(), r.Detail(cache, primaryKey)})
}

func TestCacheChanges(t *testing.T) {
	for _, tc := range []struct {
		reason string
		change obj
		data   string
	}{
		{"A new SKU keeps the data.", obj{"skuName": "Balanced_B3"}, "sessions"},
		{"So does a new eviction policy.", obj{"defaultDatabase": obj{"evictionPolicy": "NoEviction"}}, "sessions"},
		{"A new clustering policy wipes it.", obj{"defaultDatabase": obj{"clusteringPolicy": "EnterpriseCluster"}}, ""},
		{"So does leaving the policy out.", obj{"defaultDatabase": obj{"clusteringPolicy": nil}}, ""},
	} {
		r := simtest.New(t, azure.Install, group, cache)
		r.Write(azure.TypeManagedRedis, "cache", "sessions")
		r.Run(with(cache, tc.change))
		r.WantHealthy()
		res := r.Find(azure.TypeManagedRedis, "cache")
		r.Equal(tc.reason, []string{tc.data, res.Password()}, []string{res.Data(), r.Detail(cache, primaryKey)})
	}
}
