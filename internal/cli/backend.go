package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/remote"
	"github.com/acme/function-appenv/internal/schema"
)

// A backend is the environment service: in this process, or in a server.
type backend interface {
	reader
	writer
}

type reader interface {
	environment.Getter
	Find(ctx context.Context, namespace, name string) (*kube.Environment, []object.Object, error)
	List(ctx context.Context, namespace, selector string) ([]*kube.Environment, error)
	Survey(ctx context.Context, namespace, selector string) ([]*kube.Environment, error)
	Connection(ctx context.Context, env *kube.Environment) (map[string]string, error)
	Cost(ctx context.Context, namespace string, by restapi.CostGrouping) (_ *restapi.CostReport, warning string, _ error)
	ExpiryHold(ctx context.Context, env *kube.Environment) (string, error)
	Announced(ctx context.Context, env *kube.Environment, now time.Time) (time.Time, error)
	Backups(ctx context.Context, key restapi.Key, now time.Time) (*restapi.Backups, error)
	Deleted(ctx context.Context, namespace string) ([]restapi.Deleted, error)
	PlanApply(ctx context.Context, manifest object.Object, compositions []object.Object) (*restapi.Plan, error)
	PlanAll(ctx context.Context, namespace string, compositions []object.Object) (*environment.FleetPlan, error)
	ComposedResources(ctx context.Context, env *kube.Environment) ([]object.Object, error)
	WaitDeleted(ctx context.Context, objects []object.Object, report func([]object.Object)) error
}

type writer interface {
	PlanCreate(ctx context.Context, r *environment.CreateRequest) (*environment.Preview, error)
	Create(ctx context.Context, r *environment.CreateRequest) (_ *kube.Environment, repeated bool, _ error)
	Restoration(ctx context.Context, env *kube.Environment, r restapi.RestoreRequest) (_ *environment.CreateRequest, existing *kube.Environment, _ error)
	Undeletion(ctx context.Context, key restapi.Key, r restapi.UndeleteRequest) (*environment.CreateRequest, error)
	PlanUpdate(ctx context.Context, env *kube.Environment, r environment.Edit) (*environment.Preview, error)
	Update(ctx context.Context, env *kube.Environment, r environment.Edit, shown string) (*kube.Environment, error)
	PreviewApply(ctx context.Context, r restapi.ApplyRequest) (*environment.Preview, error)
	Apply(ctx context.Context, r restapi.ApplyRequest, shown string) (*kube.Environment, error)
	PlanDelete(ctx context.Context, env *kube.Environment) (*environment.Preview, error)
	Delete(ctx context.Context, env *kube.Environment, shown string) error
	PlanRelease(ctx context.Context, env *kube.Environment) (*environment.Preview, error)
	Release(ctx context.Context, env *kube.Environment, shown string) error
}

// serverURL is empty if the commands are to use the cluster. Flags come before variables.
func (c *cluster) serverURL() string {
	if c.url != "" || cmp.Or(c.kubeconfig, c.context) != "" {
		return c.url
	}
	return os.Getenv("APPENV_URL")
}

// server takes its token from the environment only, since other users can read arguments.
func (c *cluster) server() (*remote.Service, error) {
	token := os.Getenv("APPENV_TOKEN")
	switch {
	case cmp.Or(c.kubeconfig, c.context) != "":
		return nil, errors.New("--url takes the place of --kubeconfig and --context; choose one way")
	case token == "":
		return nil, failure{errors.New("APPENV_TOKEN is empty, and the server needs a bearer token that its cluster accepts"), exitNotAllowed}
	}
	return remote.New(c.serverURL(), token, c.timeout)
}

// connect returns the service, acting as the user, and the namespace to work in.
func (c *cluster) connect(cmd *cobra.Command) (backend, string, error) {
	if c.serverURL() == "" {
		client, namespace, err := c.dial(cmd)
		return environment.New(client, nil), namespace, err
	}
	service, err := c.server()
	if everywhere, _ := cmd.Flags().GetBool("all-namespaces"); err != nil || everywhere {
		return service, "", err
	}
	namespace, err := c.workingNamespace(cmd)
	return service, namespace, err
}

// workingNamespace is, with a server and no -n, that of the user's only team.
func (c *cluster) workingNamespace(cmd *cobra.Command) (string, error) {
	if c.serverURL() == "" || c.namespace != "" {
		return c.chosenNamespace()
	}
	catalog, err := c.catalog(cmd)
	if err != nil {
		return "", err
	}
	switch names := namespacesIn(catalog); len(names) {
	case 0:
		return "", failure{errors.New("the token belongs to no team; choose a namespace with -n, or ask the platform team for access"), exitNotAllowed}
	case 1:
		return names[0], nil
	default:
		return "", fmt.Errorf("the token belongs to several teams; with -n, choose %s", schema.OneOf(names))
	}
}

func (c *cluster) catalog(cmd *cobra.Command) (*restapi.Catalog, error) {
	service, err := c.server()
	if err != nil {
		return nil, err
	}
	return service.Catalog(cmd.Context())
}

func namespacesIn(catalog *restapi.Catalog) (names []string) {
	for _, team := range catalog.Teams {
		names = append(names, team.Namespace)
	}
	return names
}

// installed returns the scope, and a way to ask for the sizes and tiers, which is nil if they are not said.
func (c *cluster) installed(cmd *cobra.Command) (kube.Scope, func() *v1alpha1.Offer, error) {
	if c.serverURL() != "" {
		catalog, err := c.catalog(cmd)
		if err != nil {
			return "", nil, err
		}
		return kube.Scope(catalog.Scope), func() *v1alpha1.Offer { return new(offerIn(catalog).Offer) }, nil
	}
	client, _, err := c.dial(cmd)
	if err != nil {
		return "", nil, err
	}
	return client.Scope(), func() *v1alpha1.Offer { return client.Offer(cmd.Context()) }, nil
}

// offered is what one cloud offers, or with none named, all. Out of reach, it is the defaults.
func (c *cluster) offered(cmd *cobra.Command, provider string) environment.Offer {
	var clouds []kube.Cloud
	if c.serverURL() != "" {
		if catalog, err := c.catalog(cmd); err == nil {
			return offerIn(catalog)
		}
	} else if client, _, err := c.dial(cmd); err == nil {
		clouds, _ = client.Clouds(cmd.Context())
	}
	return environment.OfferOf(slices.DeleteFunc(clouds, func(c kube.Cloud) bool { return provider != "" && c.Name != provider }))
}

func offerIn(catalog *restapi.Catalog) environment.Offer {
	fields := object.Object(catalog.Schema).Child("properties")
	offer := environment.Offer{
		Offer: v1alpha1.Offer{DBSizes: fields.Texts("dbSize.enum"), CacheSizes: fields.Texts("cacheSize.enum"), Tiers: catalog.Tiers},
		Sizes: catalog.Sizes, Targets: fields.Texts("target.enum"), Extensions: fields.Texts("dbExtensions.items.enum"),
	}
	for _, cloud := range catalog.Clouds {
		for _, addon := range cloud.Addons {
			if !slices.Contains(offer.Addons, addon.Name) {
				offer.Addons = append(offer.Addons, addon.Name)
			}
		}
	}
	return offer
}
