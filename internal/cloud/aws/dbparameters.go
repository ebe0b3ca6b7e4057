package aws

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/schema"
)

// tuning is the database's parameters and their groups. An environment that has
// never had any has no tuning.
type tuning struct {
	// wanted are the parameters as RDS takes them.
	wanted map[string]string
	// keys are those of the observed groups.
	keys []string
	// major is the version that needs a group, or "" while that is unknown.
	major string
}

var (
	// notOnRDS matches other clouds' own parameters, and those that RDS sets itself.
	notOnRDS = regexp.MustCompile(`^((azure|cloudsql|pg_qs|pgbouncer|pgms_\w+)\..*|hot_standby|logging_collector|wal_level|wal_log_hints)$`)
	// keepsOnAndOff are the parameters for which those are two choices of several.
	keepsOnAndOff = []string{
		"backslash_quote", "compute_query_id", "constraint_exclusion", "debug_parallel_query", "force_parallel_mode", "huge_pages",
		"recovery_prefetch", "synchronous_commit", "wal_compression",
	}
	asDigit = map[string]string{"on": "1", "off": "0"}
)

func (b *builder) findTuning() {
	keys := b.Observed.KeysFrom(dbGroupKeys)
	if (keys == nil && len(b.Database.Parameters) == 0) || !b.Has(postgres.Name) {
		return
	}
	b.tuning = &tuning{keys: keys, wanted: map[string]string{}}
	var leftOut []string
	for _, name := range slices.Sorted(maps.Keys(b.Database.Parameters)) {
		// Refusing it would stop an install that also serves another cloud.
		if notOnRDS.MatchString(name) {
			leftOut = append(leftOut, name)
			continue
		}
		value := b.Database.BareParameter(name)
		if !slices.Contains(keepsOnAndOff, name) {
			value = cmp.Or(asDigit[value], value)
		}
		b.tuning.wanted[name] = value
	}
	if leftOut != nil {
		b.Caveats = append(b.Caveats, fmt.Sprintf("Of the platform's dbParameters, RDS does not take %s.", schema.Join(leftOut, "or")))
	}
}
