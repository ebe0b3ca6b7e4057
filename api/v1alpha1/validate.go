package v1alpha1

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

//go:embed zz_generated.parameters.json
var parametersJSON []byte

var parametersSchema = schema.MustParse(parametersJSON)

// ParametersSchema returns the JSON Schema of spec.parameters.
func ParametersSchema() []byte { return slices.Clone(parametersJSON) }

// ParseParameters validates spec.parameters, as decoded from JSON or YAML, and
// fills in the defaults. The error lists every problem; the parameters that
// come with it have their default in place of each bad value.
func ParseParameters(raw any) (Parameters, error) { return Offer{}.Parse(raw) }

// An Offer is the sizes and tiers of one platform. An empty list stands for the
// usual three.
//
// +kubebuilder:object:generate=false
type Offer struct {
	DBSizes, CacheSizes, Tiers []string
}

func (o Offer) lists(yield func(parameter string, names []string) bool) {
	_ = yield("dbSize", o.DBSizes) && yield("cacheSize", o.CacheSizes) && yield("tier", o.Tiers)
}

// Schema is ParametersSchema with the offer's names.
func (o Offer) Schema() []byte {
	var s object.Object
	_ = json.Unmarshal(parametersJSON, &s) // It was parsed at start-up.
	for parameter, names := range o.lists {
		if len(names) > 0 {
			s.Set("properties."+parameter+".enum", names)
		}
	}
	encoded, _ := json.Marshal(s)
	return encoded
}

// Parse is ParseParameters with the offer's names.
func (o Offer) Parse(raw any) (Parameters, error) {
	s := parametersSchema
	for parameter, names := range o.lists {
		if len(names) > 0 {
			s = s.WithChoices(parameter, names)
		}
	}
	var p Parameters
	problems := s.Decode("spec.parameters", raw, &p)
	if !p.Has(ServiceDatabase) {
		p.refuseDatabaseParameters(&problems)
	}
	if r := p.RestoreFrom; r != nil && r.Time != "" && r.Snapshot != "" {
		problems.Addf("spec.parameters.restoreFrom", "time %q and snapshot %q are both set; set time or snapshot, not both", r.Time, r.Snapshot)
	}
	if p.TTL != "" && p.DeletionProtection != nil && *p.DeletionProtection {
		problems.Addf("spec.parameters.ttl", "%q cannot go with deletionProtection: true; remove one of them", p.TTL)
	}
	if p.ImportFrom != nil {
		p.checkImport(&problems)
	}
	if p.Addons != nil {
		p.checkAddons(&problems)
	}
	return p, problems.Err()
}

func (p *Parameters) checkImport(problems *schema.Problems) {
	refuse := func(applies bool, parameter, why string) {
		if applies {
			problems.Addf("spec.parameters."+parameter, "%s; remove it", why)
		}
	}
	database, cache := p.ImportFrom.Database != "", p.ImportFrom.Cache != ""
	refuse(!database && !cache && !problems.Concern("spec.parameters.importFrom"), "importFrom", "names neither a database nor a cache")
	refuse(database && !p.Has(ServiceDatabase), "importFrom.database", "needs database in services")
	refuse(p.TTL != "", "ttl", "cannot go with importFrom, since what is imported never expires")
	refuse(database && p.RestoreFrom != nil, "restoreFrom", "cannot go with an imported database")
	refuse(database && p.DBReplicas > 0, "dbReplicas", "is not offered for an imported database, whose network is not appenv's")
	const keeps = "does not apply to an imported cache, which stays as the cloud has it"
	refuse(cache && p.CacheSize != SizeSmall, "cacheSize", keeps)
	refuse(cache && p.CacheNodes != 1, "cacheNodes", keeps)
	refuse(cache && p.CacheEviction != "", "cacheEviction", keeps)
	if cache && !p.Has(ServiceCache) {
		problems.Addf("spec.parameters.services", "lacks the cache that importFrom names, and an imported one is never dropped; put cache back")
	}
}

func (p *Parameters) refuseDatabaseParameters(problems *schema.Problems) {
	refuse := func(parameter string, value any) {
		problems.Addf("spec.parameters."+parameter, "%v needs a database, and services has none; remove %s, or add database to services", value, parameter)
	}
	if len(p.Extensions()) > 0 {
		refuse("dbExtensions", p.Extensions())
	}
	if p.DBReplicas > 0 {
		refuse("dbReplicas", p.DBReplicas)
	}
	if len(p.SnapshotLabels()) > 0 {
		refuse("snapshots", p.SnapshotLabels())
	}
	if p.RestoreFrom != nil {
		refuse("restoreFrom", strconv.Quote(p.RestoreFrom.Environment))
	}
}

// Lifetime returns the ttl, or zero if there is no valid one.
func (p *Parameters) Lifetime() time.Duration { return Span(p.TTL) }

// Span reads a length of time such as 90m, 72h or 7d. Anything else is zero.
func Span(text string) time.Duration {
	if text == "" {
		return 0
	}
	last := len(text) - 1
	count, _ := strconv.Atoi(text[:last])
	return time.Duration(count) * map[byte]time.Duration{'m': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour}[text[last]]
}
