package onprem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// bootstrapMethod returns the settings of initdb, pg_basebackup or recovery.
func (r *run) bootstrapMethod() sim.Object {
	for _, method := range []string{"pg_basebackup", "recovery"} {
		if settings := sim.Map(r.spec(), "bootstrap", method); settings != nil {
			return settings
		}
	}
	return sim.Map(r.spec(), "bootstrap", "initdb")
}

func (r *run) application() (database, owner string) {
	database = cmp.Or(sim.Str(r.bootstrapMethod(), "database"), "app")
	return database, cmp.Or(sim.Str(r.bootstrapMethod(), "owner"), database)
}

func (r *run) firstPrimary() condition {
	return condition{phase: phaseFirstPrimary, reason: "Creating primary instance " + r.instanceName(1)}
}

// bootstrap starts the primary. A clone that cannot start is refused and
// waits, as its job would keep failing.
func (r *run) bootstrap(password string) error {
	database, owner := r.application()
	server := sim.Server{ID: "cnpg-" + r.uid, Engine: sim.PostgreSQL, User: owner, Database: database, Passwords: []string{password}}
	var source *backup
	var systemID string
	if recovery := sim.Map(r.spec(), "bootstrap", "recovery"); recovery != nil {
		if source = r.recoverySource(recovery); source == nil {
			return nil
		}
		server.Until, _ = time.Parse(time.RFC3339, sim.Str(recovery, "recoveryTarget", "targetTime")) // Zero without one.
	} else if name := sim.Str(r.bootstrapMethod(), "source"); name != "" {
		live, err := r.cloneSource(named(name, r.spec(), "externalClusters"))
		if live == nil {
			return err
		}
		source, systemID = live.backup(), live.systemID
	}
	r.resource = &sim.Resource{Type: TypeDatabase, ID: r.uid, Name: r.ref.Name, Created: r.now, Passwords: server.Passwords, Fields: sim.Object{"instances": int64(1)}}
	r.instances = 1
	r.adopt(r.spec())
	if source != nil {
		r.resource.Set(sim.Object{"extensions": source.resource.Fields["extensions"]})
		r.resource.History = slices.DeleteFunc(slices.Clone(source.resource.History), func(m sim.Marker) bool { return !server.Until.IsZero() && m.Time.After(server.Until) })
		r.systemID, r.roles, server.Source = cmp.Or(systemID, r.systemID), source.roles, source.resource.ServerID
	}
	if r.servers != nil {
		r.resource.ServerID, r.job = server.ID, r.servers.Start(server)
	}
	r.begin(r.firstPrimary(), func(r *run) { r.bootstrapped = true })
	r.resource.Busy = "creating"
	return nil
}

// cloneSource returns the Cluster to copy, or nil after logging why not.
func (r *run) cloneSource(external sim.Object) (*tracker, error) {
	refuse := func(transient bool, err error) (*tracker, error) {
		r.refuse(fmt.Errorf("pg_basebackup: %w", err), transient)
		return nil, nil
	}
	host := sim.Str(external, "connectionParameters", "host")
	service, domain, _ := strings.Cut(host, ".")
	name, isPrimary := strings.CutSuffix(service, "-rw")
	if ns := r.ref.Namespace; !isPrimary || !slices.Contains([]string{"", ns, ns + ".svc", ns + ".svc.cluster.local"}, domain) {
		return refuse(false, fmt.Errorf("host %q is not the -rw Service of a Cluster in this namespace", host))
	}
	if sim.Str(external, "connectionParameters", "user") != "streaming_replica" {
		return refuse(false, errors.New("only the user streaming_replica may copy a cluster"))
	}
	for _, want := range []struct{ field, secret, key string }{
		{"sslKey", name + "-replication", "tls.key"}, {"sslCert", name + "-replication", "tls.crt"}, {"sslRootCert", name + "-ca", "ca.crt"},
	} {
		if sim.Str(external, want.field, "name") != want.secret || sim.Str(external, want.field, "key") != want.key {
			return refuse(false, fmt.Errorf("%s must be the key %s of the Secret %s", want.field, want.key, want.secret))
		}
		secret, err := r.lookUp(r.sibling("Secret", want.secret))
		if err != nil {
			return nil, err
		}
		if sim.SecretValue(secret, want.key) == "" {
			return refuse(true, fmt.Errorf("the Secret %s is missing, or has no %s", want.secret, want.key))
		}
	}
	source := r.servingCluster(r.ref.Namespace, name)
	if source == nil {
		return refuse(true, fmt.Errorf("cannot connect to %s", host))
	}
	if major := versionOf(r.spec()).major; major != source.version.major {
		return refuse(false, fmt.Errorf("the source has PostgreSQL %d, not %d", source.version.major, major))
	}
	// The model has no measure of the data, so it takes the source to be full.
	if size := sim.Int(source.resource.Fields, "storageGiB"); bytesOf(sim.At(r.spec(), "storage", "size"))>>30 < size {
		return refuse(false, fmt.Errorf("no space for the source's %dGi", size))
	}
	return source, nil
}
