package terraform

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// connection is appenv_connection. Being ephemeral, it is in no state and no plan.
type connection struct{ *appenv }

// connectionKeys are the keys of the Secret that have an attribute of their own.
var connectionKeys = map[string]string{
	"database_url": "DATABASE_URL", "host": "PGHOST", "port": "PGPORT", "username": "PGUSER", "password": "PGPASSWORD", "database": "PGDATABASE", "redis_url": "REDIS_URL",
}

func (connection) Metadata(_ context.Context, _ ephemeral.MetadataRequest, rsp *ephemeral.MetadataResponse) {
	rsp.TypeName = "appenv_connection"
}

func (connection) Schema(_ context.Context, _ ephemeral.SchemaRequest, rsp *ephemeral.SchemaResponse) {
	attributes := map[string]schema.Attribute{
		"id":     schema.StringAttribute{Required: true, Description: "The environment's NAMESPACE/NAME."},
		"values": schema.MapAttribute{Computed: true, Sensitive: true, ElementType: types.StringType, Description: "Every key of the connection Secret."},
	}
	for name, key := range connectionKeys {
		attributes[name] = schema.StringAttribute{Computed: true, Sensitive: true, Description: key + ", or null without that service."}
	}
	rsp.Schema = schema.Schema{Description: "An environment's addresses and passwords, for the length of one run.", Attributes: attributes}
}

func (c connection) Open(ctx context.Context, req ephemeral.OpenRequest, rsp *ephemeral.OpenResponse) {
	env, err := c.get(ctx, modelOf(req.Config.Raw).text("id"))
	var values map[string]string
	if err == nil {
		values, err = c.api.Connection(ctx, env.Key)
	}
	if report(&rsp.Diagnostics, "Cannot read the connection", err) {
		return
	}
	rsp.Diagnostics.Append(rsp.Result.SetAttribute(ctx, path.Root("values"), values)...)
	for name, key := range connectionKeys {
		if values[key] != "" {
			rsp.Diagnostics.Append(rsp.Result.SetAttribute(ctx, path.Root(name), values[key])...)
		}
	}
}
