package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// A parameter is a flag for one field of spec.parameters.
type parameter struct {
	flag, path string
	// zero gives the flag its type.
	zero  any
	usage string
	// choices picks the flag's values from what is offered, for completion.
	choices func(environment.Offer) []string
}

func fixed[T ~string](values ...T) func(environment.Offer) []string {
	return func(environment.Offer) (names []string) {
		for _, value := range values {
			names = append(names, string(value))
		}
		return names
	}
}

var parameters = []parameter{
	{"team", "team", "", "`name` of the team that owns it", nil},
	{"db-size", "dbSize", "", "the database's `size`: small, medium, large, or one that your platform adds", func(o environment.Offer) []string { return o.DBSizes }},
	{"db-version", "dbVersion", "", "PostgreSQL's major `version`, such as 17", nil},
	{"db-storage-gib", "dbStorageGiB", 0, "the least storage for the database, in `GiB`", nil},
	{"db-replicas", "dbReplicas", 0, "`number` of read replicas, from 0 to 5", nil},
	{"db-extensions", "dbExtensions", []string{}, "all the PostgreSQL `extensions` to have, such as pg_trgm,citext", func(o environment.Offer) []string { return o.Extensions }},
	{"cache-nodes", "cacheNodes", 0, "`number` of cache nodes, from 1 to 5", nil},
	{"cache-size", "cacheSize", "", "each cache node's `size`, named as for the database", func(o environment.Offer) []string { return o.CacheSizes }},
	{"cache-eviction", "cacheEviction", "", "which `keys` a full cache throws out: never, volatile or all", fixed(v1alpha1.EvictionNever, v1alpha1.EvictionVolatile, v1alpha1.EvictionAll)},
	{"services", "services", []string{}, "the `services` to have: database, cache, or both", fixed(v1alpha1.ServiceDatabase, v1alpha1.ServiceCache)},
	{"tier", "tier", "", "the `tier`: dev, staging, prod, or one that your platform adds", func(o environment.Offer) []string { return o.Tiers }},
	{"target", "target", "", "at creation, the `name` of the account and region to live in; without it, the tier chooses", func(o environment.Offer) []string { return o.Targets }},
	{"deletion-protection", "deletionProtection", false, "refuse to delete it; switch off with --deletion-protection=false", nil},
	{"ttl", "ttl", "", "let it expire this `duration` after its creation, such as 90m, 72h or 7d", nil},
	{"restore-from", "restoreFrom.environment", "", "at creation, copy the database of this `environment`", nil},
	{"restore-time", "restoreFrom.time", "", "with --restore-from, the RFC 3339 `time` to copy", nil},
	{"restore-snapshot", "restoreFrom.snapshot", "", "with --restore-from, the `snapshot` to copy", nil},
	{"rotate-every", "rotateEvery", "", "replace the passwords after each `duration`, such as 30d, or never", nil},
	{"snapshots", "snapshots", []string{}, "the `labels` of all the snapshots to have", nil},
	{"database-from", "databaseFrom.environment", "", "lead the connection Secret to the database of this `environment`", nil},
	{"import-database", "importFrom.database", "", "at creation, for administrators: take over the database with this cloud `name`", nil},
	{"import-cache", "importFrom.cache", "", "likewise the cache with this `name`", nil},
	{"import-password-secret", "importFrom.passwordSecret", "", "the `Secret` with the passwords of what is imported", nil},
}

func addParameters(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	for _, p := range parameters {
		switch p.zero.(type) {
		case int:
			flags.Int(p.flag, 0, p.usage)
		case bool:
			flags.Bool(p.flag, false, p.usage)
		case []string:
			flags.StringSlice(p.flag, nil, p.usage)
		default:
			flags.String(p.flag, "", p.usage)
		}
	}
}

// givenParameters returns the parameters whose flags were given, and no others.
func givenParameters(cmd *cobra.Command) object.Object {
	given, flags := object.Object{}, cmd.Flags()
	for _, p := range parameters {
		if !flags.Changed(p.flag) {
			continue
		}
		switch p.zero.(type) {
		case int:
			n, _ := flags.GetInt(p.flag)
			given.Set(p.path, int64(n))
		case bool:
			b, _ := flags.GetBool(p.flag)
			given.Set(p.path, b)
		case []string:
			names, _ := flags.GetStringSlice(p.flag)
			given.Set(p.path, object.ListOf(words(names)...))
		default:
			given.Set(p.path, flags.Lookup(p.flag).Value.String())
		}
	}
	return given
}

// unsettable returns the parameters that --unset takes, by their flags.
func unsettable() map[string]string {
	fields := map[string]string{}
	for _, p := range parameters {
		if field := strings.TrimSuffix(p.path, ".environment"); field != "team" && !strings.Contains(field, ".") {
			fields[p.flag] = field
		}
	}
	return fields
}

// unset marks parameters for removal. Each is named by its flag or its field.
func unset(edit restapi.Patch, names []string) error {
	fields := unsettable()
	for _, name := range names {
		field, known := fields[name]
		if slices.Contains(slices.Collect(maps.Values(fields)), name) {
			field, known = name, true
		}
		if !known {
			return fmt.Errorf("--unset: %s", schema.NotOneOf(name, slices.Sorted(maps.Keys(fields))))
		}
		if edit[field] != nil {
			return fmt.Errorf("%s is both set and unset; choose one", name)
		}
		edit[field] = nil
	}
	return nil
}

// byFlag reports each problem in err under the flag that would mend it.
func byFlag(err error) error {
	problems := schema.ProblemsIn(err).Brief()
	if len(problems) == 0 {
		return err
	}
	errs := make([]error, len(problems))
	for i, problem := range problems {
		path := strings.TrimPrefix(problem.Path, "spec.parameters.")
		field, _, _ := strings.Cut(path, "[")
		if j := slices.IndexFunc(parameters, func(p parameter) bool { return p.path == field || p.path == field+".environment" }); j >= 0 {
			path = "--" + parameters[j].flag
		}
		errs[i] = fmt.Errorf("%s: %s", path, problem.Message)
	}
	return failure{errors.Join(errs...), exitRefused}
}
