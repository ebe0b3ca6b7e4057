package v1beta1

import (
	_ "embed"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

//go:embed zz_generated.input.json
var inputJSON []byte

var inputSchema = schema.MustParse(inputJSON)

// Default returns the settings that hold when a Composition gives none.
func Default() *Input {
	return &Input{ //nolint:gosec // SecretNamespace is a name, not a credential.
		TypeMeta:          metav1.TypeMeta{APIVersion: APIVersion, Kind: Kind},
		Provider:          "aws",
		ProviderConfigRef: ProviderConfigRef{Kind: "ClusterProviderConfig", Name: "default"},
		SecretNamespace:   "crossplane-system",
		DBVersions:        []string{"17", "16", "15"},
		DBExtensions:      []string{"citext", "hstore", "pg_trgm", "pgcrypto", "uuid-ossp"},
		SQLImage:          "postgres:{version}-alpine",
		CacheClientImage:  "valkey/valkey:9.0",
		Tiers: Tiers{
			Dev:     Tier{BackupDays: 1, ApplyImmediately: true},
			Staging: Tier{BackupDays: 7, ApplyImmediately: true},
			Prod:    Tier{BackupDays: 14, HighAvailability: true, DeletionProtection: true},
		},
		AWS:    defaultAWS(),
		GCP:    defaultGCP(),
		Azure:  defaultAzure(),
		OnPrem: defaultOnPrem(),
	}
}

// Parse validates an input, as decoded from JSON or YAML, and lays it over the
// defaults. The error lists every problem; the settings that come with it have
// their default in place of each bad value.
func Parse(raw map[string]any) (*Input, error) {
	if len(raw) == 0 {
		return Default(), nil
	}
	// Metadata means nothing here, but tools such as Kustomize add it.
	raw = maps.Clone(raw)
	delete(raw, "metadata")

	if in := recent.find(raw); in != nil {
		return in, nil
	}
	// What is remembered must not share memory with the caller's request.
	raw = object.Object(raw).Clone()
	in, err := parse(raw)
	if err == nil {
		recent.add(raw, in)
	}
	return in, err
}

func parse(raw map[string]any) (*Input, error) {
	in, problems := decode(raw)
	return in, append(problems, in.resolveTargets(raw, problems)...).Err()
}

func decode(raw map[string]any) (*Input, schema.Problems) {
	in := Default()
	problems := inputSchema.Decode("input", raw, in)
	if in.APIVersion != APIVersion {
		problems.Addf("input.apiVersion", "%q is not supported; use %s", in.APIVersion, APIVersion)
	}
	if in.Kind != Kind {
		problems.Addf("input.kind", "%q is not supported; use %s", in.Kind, Kind)
	}
	in.checkAdded(raw, &problems)
	in.checkDBParameters(&problems)
	in.checkTags(&problems)
	for _, name := range slices.Sorted(maps.Keys(in.Addons)) {
		if entry, path := in.Addons[name], "input.addons."+name; !problems.Concern(path) {
			entry.check(path, in.Tiers.Names(), &problems)
		}
	}
	return in, problems
}
