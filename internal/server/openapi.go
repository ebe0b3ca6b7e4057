package server

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/environment"
)

//go:generate go run ../../tools/openapi ../../api/restapi/openapi.json

// OpenAPI returns the document that a server gives, with the API's version for the program's.
func OpenAPI() ([]byte, error) {
	document, err := json.MarshalIndent(new(Server).addAPI(http.NewServeMux(), "v1"), "", "  ")
	return append(document, '\n'), err
}

// huma takes these from variables of its package. No list is ever sent as null.
var configureHuma = sync.OnceFunc(func() { huma.NewError, huma.DefaultArrayNullable = fromHuma, false })

func humaConfig(version string) huma.Config {
	configureHuma()
	config := huma.DefaultConfig("appenv", version)
	config.Info.Description = "A PostgreSQL database and a Redis cache from three fields. The cluster's RBAC decides every request, as the caller."
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = openAPIPath, "", "", nil
	config.RejectUnknownQueryParameters = true
	format := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: unmarshal}
	config.Formats = map[string]huma.Format{"application/json": format, "json": format}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer", Description: "A token that the cluster accepts."}}
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[metav1.Time](), reflect.TypeFor[time.Time]())
	config.Security = []map[string][]string{{"bearer": {}}}
	return config
}

// completeSchemas adds what the routes' types and their tags cannot say.
func completeSchemas(schemas map[string]*huma.Schema) {
	schemas["PendingChange"].Properties["impact"].Enum = []any{v1alpha1.ImpactNone, v1alpha1.ImpactRestart, v1alpha1.ImpactIrreversible, v1alpha1.ImpactLosesData}
	schemas["ResourceStatus"].Properties["state"].Enum = []any{
		v1alpha1.ResourceWaiting, v1alpha1.ResourceCreating, v1alpha1.ResourceReady, v1alpha1.ResourceUpdating,
		v1alpha1.ResourceUnavailable, v1alpha1.ResourceError, environment.ResourceDeleting,
	}
	schemas["Snapshot"].Properties["state"].Enum = []any{v1alpha1.SnapshotCreating, v1alpha1.SnapshotAvailable, v1alpha1.SnapshotFailed, v1alpha1.SnapshotGone}
	schemas["AddonStatus"].Properties["state"].Enum = []any{
		v1alpha1.AddonWaiting, v1alpha1.AddonRunning, v1alpha1.AddonReady, v1alpha1.AddonFailed, v1alpha1.AddonRolledBack, v1alpha1.AddonSkipped, v1alpha1.AddonRemoving,
	}
	schemas["Credentials"].Properties["state"].Enum = []any{v1alpha1.Rotating, v1alpha1.Rotated, v1alpha1.RotationFailed}
	schemas["Tiers"].AdditionalProperties = &huma.Schema{Ref: "#/components/schemas/Tier"}
	before := *schemas["Cost"]
	before.Description, before.Nullable = "null when what is running is not known.", true
	schemas["CostChange"].Properties["before"] = &before
}

// Schema joins the Request's own fields with the parameters, as the XRD has them.
func (flatBody[Request]) Schema(registry huma.Registry) *huma.Schema {
	request, s := reflect.TypeFor[Request](), &huma.Schema{}
	if err := json.Unmarshal(v1alpha1.ParametersSchema(), s); err != nil {
		panic(fmt.Errorf("cannot read the generated schema: %w", err))
	}
	s.Description, s.AdditionalProperties = "The parameters. Only team is required.", false
	for _, name := range []string{"dbSize", "cacheSize", "tier"} {
		s.Properties[name].Enum = nil
		s.Properties[name].Description += " The catalog has the names."
	}
	own := huma.SchemaFromType(registry, request).Properties
	maps.Copy(own, s.Properties)
	s.Properties = own
	if request != reflect.TypeFor[restapi.CreateRequest]() {
		s.Description = "The parameters are a JSON merge patch: maps are merged key by key, and null unsets."
		asMergePatch(s)
	}
	s.PrecomputeMessages()
	registry.Map()[request.Name()] = s
	return &huma.Schema{Ref: "#/components/schemas/" + request.Name()}
}

// asMergePatch also drops the defaults, which a generated client would send as changes.
func asMergePatch(s *huma.Schema) {
	s.Required = nil
	for _, property := range s.Properties {
		property.Default, property.Nullable = nil, true
		asMergePatch(property)
	}
}
