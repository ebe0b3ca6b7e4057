package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/server/auth"
)

func (s *Server) catalog(ctx context.Context, caller *auth.Caller, _ *struct{}) (*output[restapi.Catalog], error) {
	clouds, err := caller.Cluster.Clouds(ctx)
	if err != nil {
		return nil, err
	}
	offer := environment.OfferOf(clouds)
	catalog := restapi.Catalog{Scope: string(s.cluster.Scope()), Clouds: []restapi.Cloud{}, Sizes: offer.Sizes, Tiers: offer.Tiers}
	if catalog.Administrator, err = caller.Cluster.Administers(ctx); err != nil {
		return nil, err
	}
	if catalog.Schema, err = s.schemaOf(offer, catalog.Administrator); err != nil {
		return nil, err
	}
	for _, c := range clouds {
		described, err := describeCloud(c)
		if err != nil {
			return nil, err
		}
		catalog.Clouds = append(catalog.Clouds, described)
	}
	catalog.Teams, err = s.teamsOf(ctx, caller)
	return &output[restapi.Catalog]{catalog}, err
}

// schemaOf leaves out the parameters that could have no value.
func (s *Server) schemaOf(offer environment.Offer, administrator bool) (object.Object, error) {
	var parameters object.Object
	if err := json.Unmarshal(offer.Schema(), &parameters); err != nil {
		return nil, fmt.Errorf("cannot read the generated schema: %w", err)
	}
	properties := parameters.Child("properties")
	properties.Set("target.enum", offer.Targets)
	properties.Set("dbExtensions.items.enum", offer.Extensions)
	namespaced := s.cluster.Scope() != kube.ScopeClaims
	for name, offered := range map[string]bool{
		"target": len(offer.Targets) > 0, "dbExtensions": len(offer.Extensions) > 0,
		"restoreFrom": namespaced, "databaseFrom": namespaced, "importFrom": namespaced && administrator,
		"addons": namespaced && len(offer.Addons) > 0,
	} {
		if !offered {
			delete(properties, name)
		}
	}
	return parameters, nil
}

func describeCloud(c kube.Cloud) (restapi.Cloud, error) {
	top, err := describeSettings(c.Settings)
	if err != nil {
		return restapi.Cloud{}, err
	}
	cloud := restapi.Cloud{
		Name: c.Name, Default: c.Default, Problem: c.Problem, Tiers: c.Settings.Tiers, Targets: []restapi.Target{},
		Region: top.Region, DBVersions: top.DBVersions, DBExtensions: top.DBExtensions,
		DBSizes: top.DBSizes, DBSizeOrder: top.DBSizeOrder, CacheSizes: top.CacheSizes, CacheSizeOrder: top.CacheSizeOrder,
		Addons: environment.Catalogue(c),
	}
	for _, name := range c.Settings.Offered() {
		target, err := describeSettings(c.Settings.For(name))
		if err != nil {
			return restapi.Cloud{}, err
		}
		own := c.Settings.Targets[name]
		target.Name, target.DefaultFor = name, append([]string{}, own.DefaultFor...)
		target.Tiers = slices.DeleteFunc(c.Settings.Tiers.Names(), func(tier string) bool { return !own.Takes(v1alpha1.Tier(tier)) })
		cloud.Targets = append(cloud.Targets, target)
	}
	return cloud, nil
}

// describeSettings gives out what can be chosen, and not the account or the network.
func describeSettings(in *v1beta1.Input) (restapi.Target, error) {
	var settings object.Object
	encoded, err := json.Marshal(in)
	if err == nil {
		err = json.Unmarshal(encoded, &settings)
	}
	if err != nil {
		return restapi.Target{}, fmt.Errorf("cannot convert the settings of %s: %w", in.Provider, err)
	}
	own := object.From(settings[in.Provider])
	return restapi.Target{
		Region: cmp.Or(own.Text("region"), own.Text("location")), DBVersions: in.DBVersions, DBExtensions: append([]string{}, in.DBExtensions...),
		DBSizes: own.Child("dbSizes"), DBSizeOrder: in.DBSizeNames(), CacheSizes: own.Child("cacheSizes"), CacheSizeOrder: in.CacheSizeNames(),
	}, nil
}

func (s *Server) teamsOf(ctx context.Context, caller *auth.Caller) ([]restapi.Team, error) {
	labelled := s.fleet.Teams()
	view, err := caller.AllowedNamespaces(ctx, "create", slices.Collect(maps.Keys(labelled)), rememberRefusals)
	teams := []restapi.Team{}
	for namespace, name := range labelled {
		if view.Has(namespace) {
			limits := s.fleet.Guardrails(namespace)
			teams = append(teams, restapi.Team{Name: name, Namespace: namespace, Targets: limits.Targets, Addons: limits.Addons})
		}
	}
	slices.SortFunc(teams, func(a, b restapi.Team) int { return cmp.Compare(a.Namespace, b.Namespace) })
	return teams, err
}
