package terraform

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
)

// environmentData is the data source appenv_environment.
type environmentData struct{ *appenv }

func (environmentData) Metadata(_ context.Context, _ datasource.MetadataRequest, rsp *datasource.MetadataResponse) {
	rsp.TypeName = "appenv_environment"
}

func (environmentData) Schema(_ context.Context, _ datasource.SchemaRequest, rsp *datasource.SchemaResponse) {
	attributes := map[string]schema.Attribute{
		"name":      readOnly(types.StringType, "The environment's name."),
		"namespace": readOnly(types.StringType, "Its namespace."),
		"cloud":     readOnly(types.StringType, "The cloud that it lives on."),
	}
	for name, a := range parameters.attributes() {
		attributes[name] = readOnly(a.GetType(), "As in the resource.")
	}
	for name, about := range reported {
		attributes[name] = readOnly(types.StringType, about)
	}
	attributes["id"] = schema.StringAttribute{Required: true, Description: "NAMESPACE/NAME."}
	rsp.Schema = schema.Schema{Description: "An environment that is managed elsewhere.", Attributes: attributes}
}

func readOnly(of attr.Type, about string) schema.Attribute {
	switch t := of.(type) {
	case types.SetType:
		return schema.SetAttribute{Computed: true, Description: about, ElementType: t.ElemType}
	case types.MapType:
		return schema.MapAttribute{Computed: true, Description: about, ElementType: t.ElemType}
	case types.ObjectType:
		return schema.ObjectAttribute{Computed: true, Description: about, AttributeTypes: t.AttrTypes}
	}
	switch of {
	case types.BoolType:
		return schema.BoolAttribute{Computed: true, Description: about}
	case types.Int64Type:
		return schema.Int64Attribute{Computed: true, Description: about}
	}
	return schema.StringAttribute{Computed: true, Description: about}
}

func (d environmentData) Read(ctx context.Context, req datasource.ReadRequest, rsp *datasource.ReadResponse) {
	m := modelOf(req.Config.Raw)
	env, err := d.get(ctx, m.text("id"))
	if err == nil && env.Phase == v1alpha1.PhaseDeleting {
		err = errors.New(env.Message)
	}
	if !report(&rsp.Diagnostics, "Cannot read the environment", err) {
		m.observe(req.Config.Raw.Type(), env)
		rsp.State.Raw = m.value(req.Config.Raw.Type())
	}
}

// catalog is the data source appenv_catalog.
type catalog struct{ *appenv }

type catalogModel struct {
	Tiers      []string              `tfsdk:"tiers"`
	Namespaces map[string]string     `tfsdk:"namespaces"`
	Clouds     map[string]cloudModel `tfsdk:"clouds"`
}

type cloudModel struct {
	Default      bool                  `tfsdk:"default"`
	DBSizes      []string              `tfsdk:"db_sizes"`
	CacheSizes   []string              `tfsdk:"cache_sizes"`
	DBVersions   []string              `tfsdk:"db_versions"`
	DBExtensions []string              `tfsdk:"db_extensions"`
	Targets      []string              `tfsdk:"targets"`
	Addons       map[string]addonModel `tfsdk:"addons"`
}

type addonModel struct {
	Kind        string `tfsdk:"kind"`
	Description string `tfsdk:"description"`
	Schema      string `tfsdk:"schema"`
}

func (catalog) Metadata(_ context.Context, _ datasource.MetadataRequest, rsp *datasource.MetadataResponse) {
	rsp.TypeName = "appenv_catalog"
}

func (catalog) Schema(_ context.Context, _ datasource.SchemaRequest, rsp *datasource.SchemaResponse) {
	names := func(about string) schema.Attribute {
		return schema.ListAttribute{Computed: true, ElementType: types.StringType, Description: about}
	}
	byName := func(about string, attributes map[string]schema.Attribute) schema.Attribute {
		return schema.MapNestedAttribute{Computed: true, Description: about, NestedObject: schema.NestedAttributeObject{Attributes: attributes}}
	}
	rsp.Schema = schema.Schema{Description: "What the platform offers to the token's holder.", Attributes: map[string]schema.Attribute{
		"tiers":      names("The tiers."),
		"namespaces": readOnly(types.MapType{ElemType: types.StringType}, "Those in which it may create environments, each with its team."),
		"clouds": byName("The installed clouds, by name.", map[string]schema.Attribute{
			"default":       readOnly(types.BoolType, "Whether an environment that names none gets this one."),
			"db_sizes":      names("Smallest first."),
			"cache_sizes":   names("Smallest first."),
			"db_versions":   names("The first is for new environments."),
			"db_extensions": names("PostgreSQL's extensions."),
			"targets":       names("Its accounts and regions."),
			"addons": byName("The catalogue, by name.", map[string]schema.Attribute{
				"kind":        readOnly(types.StringType, "job, helm, kustomize or terraform."),
				"description": readOnly(types.StringType, "What it is for."),
				"schema":      readOnly(types.StringType, "The JSON Schema of its values, as JSON."),
			}),
		}),
	}}
}

func (d catalog) Read(ctx context.Context, _ datasource.ReadRequest, rsp *datasource.ReadResponse) {
	offered, err := (*restapi.Catalog)(nil), errUnconfigured
	if d.api != nil {
		offered, err = d.api.Catalog(ctx)
	}
	if report(&rsp.Diagnostics, "Cannot read the catalog", err) {
		return
	}
	m := catalogModel{Tiers: offered.Tiers, Namespaces: map[string]string{}, Clouds: map[string]cloudModel{}}
	for _, team := range offered.Teams {
		m.Namespaces[team.Namespace] = team.Name
	}
	for _, c := range offered.Clouds {
		cloud := cloudModel{c.Default, c.DBSizeOrder, c.CacheSizeOrder, c.DBVersions, c.DBExtensions, []string{}, map[string]addonModel{}}
		for _, target := range c.Targets {
			cloud.Targets = append(cloud.Targets, target.Name)
		}
		for _, addon := range c.Addons {
			encoded, _ := json.Marshal(addon.Schema) // It came from JSON.
			cloud.Addons[addon.Name] = addonModel{addon.Kind, addon.Description, string(encoded)}
		}
		m.Clouds[c.Name] = cloud
	}
	rsp.Diagnostics.Append(rsp.State.Set(ctx, m)...)
}
