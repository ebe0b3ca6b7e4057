// Package terraform is the provider for Terraform and OpenTofu, over the REST API.
package terraform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/client"
	"github.com/acme/function-appenv/internal/version"
)

//go:generate go run ../../tools/tfdocs ../../docs/terraform

const requestTimeout = time.Minute

// appenv is the provider. What it serves shares it, and so its client.
type appenv struct {
	// api is nil while the provider's own arguments are not known.
	api *client.Client
}

// New returns the provider.
func New() provider.Provider { return &appenv{} }

func (*appenv) Metadata(_ context.Context, _ provider.MetadataRequest, rsp *provider.MetadataResponse) {
	rsp.TypeName, rsp.Version = "appenv", version.String()
}

func (*appenv) Schema(_ context.Context, _ provider.SchemaRequest, rsp *provider.SchemaResponse) {
	rsp.Schema = schema.Schema{Description: "Manages environments through an appenv server, with the rights of one token.", Attributes: map[string]schema.Attribute{
		"url": schema.StringAttribute{Optional: true, Description: "The server, such as https://appenv.example.com. The default is APPENV_URL."},
		"token": schema.StringAttribute{
			Optional: true, Sensitive: true, Description: "A bearer token that the cluster accepts. The default is APPENV_TOKEN, which keeps it out of plan files.",
		},
	}}
}

func (p *appenv) Configure(ctx context.Context, req provider.ConfigureRequest, rsp *provider.ConfigureResponse) {
	var config struct {
		URL   types.String `tfsdk:"url"`
		Token types.String `tfsdk:"token"`
	}
	if rsp.Diagnostics.Append(req.Config.Get(ctx, &config)...); rsp.Diagnostics.HasError() || !req.Config.Raw.IsFullyKnown() {
		return
	}
	url, token := cmp.Or(config.URL.ValueString(), os.Getenv("APPENV_URL")), cmp.Or(config.Token.ValueString(), os.Getenv("APPENV_TOKEN"))
	var err error
	if p.api, err = client.New(url, token, &http.Client{Transport: client.Patient{}, Timeout: requestTimeout}); err != nil {
		rsp.Diagnostics.AddAttributeError(path.Root("url"), "No server", "Set url or APPENV_URL: "+err.Error()+".")
	}
	if token == "" {
		rsp.Diagnostics.AddAttributeError(path.Root("token"), "No token", "Set APPENV_TOKEN to a bearer token that the cluster accepts.")
	}
}

func (p *appenv) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{func() resource.Resource { return environment{p} }}
}

func (p *appenv) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource { return environmentData{p} }, func() datasource.DataSource { return catalog{p} }}
}

func (p *appenv) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return connection{p} }}
}

var errUnconfigured = errors.New("the provider's url or token is not known yet")

// get takes an id, which is NAMESPACE/NAME.
func (p *appenv) get(ctx context.Context, id string) (*restapi.Environment, error) {
	namespace, name, _ := strings.Cut(id, "/")
	switch {
	case p.api == nil:
		return nil, errUnconfigured
	case namespace == "" || name == "" || strings.Contains(name, "/"):
		return nil, fmt.Errorf("%.130q is not an environment's id; use NAMESPACE/NAME, such as payments/shop", id)
	}
	return p.api.Get(ctx, restapi.Key{Namespace: namespace, Name: name})
}

func idOf(key restapi.Key) string { return key.Namespace + "/" + key.Name }

// report adds an error, at the attributes that it concerns if it names any. It returns whether there was one.
func report(diagnostics *diag.Diagnostics, summary string, err error) bool {
	problem, fromServer := errors.AsType[*restapi.Problem](err)
	switch {
	case err == nil:
		return false
	case fromServer && problem.Reason == restapi.ReasonUnauthenticated:
		diagnostics.AddError(summary, "The server does not accept the token, which may have expired. Set a new one in APPENV_TOKEN, and run this again.")
	case fromServer && problem.Errors != nil:
		for _, e := range problem.Errors {
			if at, known := pathOf(e.Field); known {
				diagnostics.AddAttributeError(at, summary, e.Field+": "+e.Message)
			} else {
				diagnostics.AddError(summary, e.Field+": "+e.Message)
			}
		}
	default:
		diagnostics.AddError(summary, err.Error())
	}
	return true
}
