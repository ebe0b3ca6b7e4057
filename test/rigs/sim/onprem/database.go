package onprem

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// shippedExtensions are some of those in the operator's standard image.
var shippedExtensions = strings.Fields(`btree_gin btree_gist citext cube earthdistance fuzzystrmatch hstore intarray ltree
	pg_stat_statements pg_trgm pgaudit pgcrypto postgres_fdw tablefunc unaccent uuid-ossp vector`)

// validateDatabase also refuses what would drop data, so that a test hears of it.
func validateDatabase(old, database sim.Object) error {
	spec := sim.Map(database, "spec")
	switch {
	case old != nil && (sim.Str(old, "spec", "name") != spec["name"] || !sim.Equal(sim.At(old, "spec", "cluster"), spec["cluster"])):
		return errors.New("spec.name, spec.cluster: immutable")
	case spec["ensure"] == "absent" || spec["databaseReclaimPolicy"] == "delete":
		return errors.New("spec: dropping a database is not simulated")
	case slices.ContainsFunc(objects(spec, "extensions"), func(extension sim.Object) bool { return extension["ensure"] == "absent" }):
		return errors.New("spec.extensions: dropping one is not simulated")
	}
	return nil
}

// reconcileDatabase records extensions on the Cluster's resource. As with the
// operator, only success moves observedGeneration on.
func (r *run) reconcileDatabase() error {
	cluster := r.cluster()
	if cluster == nil {
		return nil
	}
	status := sim.Object{"applied": true, "observedGeneration": sim.Int(r.accepted, "metadata", "generation")}
	installed, results := sim.Strings(cluster.resource.Fields, "extensions"), []any{}
	for _, extension := range objects(r.spec(), "extensions") {
		name := sim.Str(extension, "name")
		outcome := r.createExtension(cluster, name)
		if outcome == nil {
			wakeAfter(&r.result, serverPoll)
			return nil
		}
		result := sim.Object{"name": name, "applied": outcome.Err == nil}
		if results = append(results, result); outcome.Err == nil {
			installed = append(installed, name)
			continue
		}
		result["message"] = outcome.Err.Error()
		status = sim.Object{"applied": false, "observedGeneration": sim.Int(r.obj, "status", "observedGeneration"), "message": "database object reconciliation failed"}
	}
	var names []any
	for _, name := range slices.Compact(slices.Sorted(slices.Values(installed))) {
		names = append(names, name)
	}
	cluster.resource.Set(sim.Object{"extensions": names})
	status["extensions"] = results
	return r.report(omitEmpty(status))
}

// createExtension returns nil while a real server is at work. That one is asked
// once, by the database's owner, who may create only trusted extensions.
func (r *run) createExtension(cluster *tracker, name string) *sim.Outcome {
	runner, isReal := r.servers.(sim.Runner)
	switch {
	case !slices.Contains(shippedExtensions, name):
		return &sim.Outcome{Err: fmt.Errorf("ERROR: extension %q is not available (SQLSTATE 0A000)", name)}
	case !isReal:
		return &sim.Outcome{}
	case cluster.creations[name] == nil:
		at := cluster.resource.Endpoint
		cluster.creations[name] = runner.RunClient(cluster.resource.ServerID, []string{"psql", "--command", fmt.Sprintf("CREATE EXTENSION IF NOT EXISTS %q", name)}, map[string]string{
			"PGHOST": at.Host, "PGPORT": strconv.FormatInt(at.Port, 10),
			"PGDATABASE": sim.Str(r.spec(), "name"), "PGUSER": sim.Str(r.spec(), "owner"), "PGPASSWORD": cluster.resource.Password(),
		})
	}
	return cluster.creations[name]()
}
