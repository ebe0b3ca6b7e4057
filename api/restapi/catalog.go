package restapi

import "github.com/acme/function-appenv/input/v1beta1"

// A Catalog says what the caller can ask for.
type Catalog struct {
	Scope  string         `json:"scope" enum:"namespaced,claims"`
	Clouds []Cloud        `json:"clouds"`
	Sizes  []string       `json:"sizes" doc:"Those of any database or cache, smallest first."`
	Tiers  []string       `json:"tiers"`
	Teams  []Team         `json:"teams" doc:"The labelled namespaces in which the caller may create."`
	Schema map[string]any `json:"schema" doc:"The JSON Schema of the parameters, with the sizes, tiers, targets and extensions that any cloud offers."`

	Administrator bool `json:"administrator,omitempty" doc:"The caller may import and release."`
}

// A Cloud is an installed one, with what the sizes and tiers mean on it.
type Cloud struct {
	Name       string         `json:"name"`
	Default    bool           `json:"default"`
	Problem    string         `json:"problem,omitempty" doc:"Why a request that names this cloud is refused for now."`
	DBVersions []string       `json:"dbVersions" doc:"The first is for new environments."`
	Tiers      v1beta1.Tiers  `json:"tiers"`
	DBSizes    map[string]any `json:"dbSizes" doc:"By size, in the cloud's own terms."`
	CacheSizes map[string]any `json:"cacheSizes" doc:"By size, in the cloud's own terms."`

	DBSizeOrder    []string       `json:"dbSizeOrder" doc:"The names in dbSizes, smallest first."`
	CacheSizeOrder []string       `json:"cacheSizeOrder" doc:"The names in cacheSizes, smallest first."`
	DBExtensions   []string       `json:"dbExtensions"`
	Region         string         `json:"region,omitempty"`
	Addons         []CatalogAddon `json:"addons,omitempty"`
	Targets        []Target       `json:"targets" doc:"The cloud's other fields hold for an environment that has no target."`
}

// A Target is one of the places where a cloud's environments can live, and what it offers.
type Target struct {
	Name           string         `json:"name"`
	Tiers          []string       `json:"tiers" doc:"Those that may live here."`
	DefaultFor     []string       `json:"defaultFor" doc:"The tiers that come here when an environment names no target."`
	Region         string         `json:"region,omitempty"`
	DBVersions     []string       `json:"dbVersions" doc:"The first is for new environments."`
	DBExtensions   []string       `json:"dbExtensions"`
	DBSizes        map[string]any `json:"dbSizes" doc:"By size, in the cloud's own terms."`
	CacheSizes     map[string]any `json:"cacheSizes" doc:"By size, in the cloud's own terms."`
	DBSizeOrder    []string       `json:"dbSizeOrder" doc:"The names in dbSizes, smallest first."`
	CacheSizeOrder []string       `json:"cacheSizeOrder" doc:"The names in cacheSizes, smallest first."`
}

// A Team is a name, and where its environments go.
type Team struct {
	Name      string    `json:"name"`
	Namespace string    `json:"namespace"`
	Targets   *[]string `json:"targets,omitempty" doc:"The only targets that the team may use; an empty name stands for a cloud's top-level settings. Absent, it may use any."` // A pointer keeps Team comparable.
	Addons    *[]string `json:"addons,omitempty" doc:"The only add-ons that the team may use. Absent, it may use any."`
}

// A Session is a browser's sign-in, as the portal's routes under /auth give it.
type Session struct {
	SignedIn  bool   `json:"signedIn"`
	OIDC      bool   `json:"oidc"`
	User      string `json:"user,omitempty"`
	CSRFToken string `json:"csrfToken,omitempty"`
}
