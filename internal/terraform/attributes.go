package terraform

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/export"
)

// A field is one part of the parameters' schema, which is generated from their Go types.
type field struct {
	Type        string            `json:"type"`
	Description string            `json:"description"`
	Default     any               `json:"default"`
	Required    []string          `json:"required"`
	Properties  map[string]*field `json:"properties"`
	Items       *field            `json:"items"`
	Each        *field            `json:"additionalProperties"`
}

var parameters = func() (all *field) {
	if err := json.Unmarshal(v1alpha1.ParametersSchema(), &all); err != nil {
		panic(err) // It is generated.
	}
	return all
}()

// isJSON is true of a block that may hold anything, which Terraform can only take as text.
func (f *field) isJSON() bool { return f.Each != nil && f.Each.Type == "" }

// attributes leaves the values' checks to the server, which knows what the platform offers.
func (f *field) attributes() map[string]schema.Attribute {
	all := map[string]schema.Attribute{}
	for name, property := range f.Properties {
		all[export.Attribute(name)] = property.attribute(slices.Contains(f.Required, name))
	}
	return all
}

func (f *field) attribute(required bool) schema.Attribute {
	about, optional := strings.Join(strings.Fields(f.Description), " "), !required
	if f.Default != nil {
		about += fmt.Sprintf(" The default is %v.", f.Default)
	}
	switch {
	case f.isJSON():
		return schema.StringAttribute{Required: required, Optional: optional, Description: about + " Give it with jsonencode, and write $${ for ${."}
	case f.Type == "string":
		a := schema.StringAttribute{Required: required, Optional: optional, Description: about}
		if text, has := f.Default.(string); has {
			a.Computed, a.Default = true, stringdefault.StaticString(text)
		}
		return a
	case f.Type == "integer":
		a := schema.Int64Attribute{Required: required, Optional: optional, Description: about}
		if number, has := f.Default.(float64); has {
			a.Computed, a.Default = true, int64default.StaticInt64(int64(number))
		}
		return a
	case f.Type == "boolean" && f.Default == nil:
		return schema.BoolAttribute{Required: required, Optional: optional, Description: about}
	case f.Type == "array" && f.Items.Type == "string" && f.Default == nil:
		return schema.SetAttribute{Required: required, Optional: optional, Description: about, ElementType: types.StringType}
	case f.Each != nil && f.Each.Properties != nil:
		return schema.MapNestedAttribute{Required: required, Optional: optional, Description: about, NestedObject: schema.NestedAttributeObject{Attributes: f.Each.attributes()}}
	case f.Properties != nil:
		return schema.SingleNestedAttribute{Required: required, Optional: optional, Description: about, Attributes: f.attributes()}
	}
	panic("no attribute has the type of this parameter: " + about)
}

// reported are the attributes that only the server sets. All are text.
var reported = map[string]string{
	"id":                "NAMESPACE/NAME, which is also the id to import it by.",
	"uid":               "Tells it from an earlier or later environment of the same name.",
	"phase":             "Provisioning, Ready, Updating, Degraded or Failed.",
	"db_endpoint":       "The database's host and port. Empty if it has none.",
	"cache_endpoint":    "The cache's host. Empty if it has none.",
	"connection_secret": "The name of the Secret with the connection values, in its namespace.",
	"addon_outputs":     "The plain outputs of its add-ons, by name, as JSON.",
}

// pathOf returns the attribute that a field in the server's answer belongs to. It goes no
// deeper, since OpenTofu then points at the whole resource.
func pathOf(field string) (at path.Path, known bool) {
	name, _, _ := strings.Cut(strings.Replace(field, "[", ".", 1), ".")
	if name == "provider" {
		return path.Root("cloud"), true
	}
	return path.Root(export.Attribute(name)), parameters.Properties[name] != nil || slices.Contains([]string{"name", "namespace", "approve"}, name)
}
