package environment

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// An Offer is all that any of some clouds offers, on any of its targets.
type Offer struct {
	v1alpha1.Offer
	// Sizes has those of the database and of the cache. Each list of sizes starts with the smallest.
	Sizes, Targets, Extensions, Addons []string
}

// OfferOf joins the clouds' offers. With no cloud, it is the defaults'.
func OfferOf(clouds []kube.Cloud) Offer {
	if len(clouds) == 0 {
		clouds = []kube.Cloud{{Settings: v1beta1.Default()}}
	}
	var all Offer
	var order v1beta1.Input
	for _, c := range clouds {
		all.Targets, order.SizeOrder = union(all.Targets, c.Settings.Offered()...), union(order.SizeOrder, c.Settings.SizeOrder...)
		all.Addons = union(all.Addons, slices.Sorted(maps.Keys(c.Settings.Addons))...)
		for _, target := range append([]string{""}, c.Settings.Offered()...) {
			settings := c.Settings.For(target)
			own := settings.Offer()
			all.DBSizes, all.CacheSizes = union(all.DBSizes, own.DBSizes...), union(all.CacheSizes, own.CacheSizes...)
			all.Tiers, all.Extensions = union(all.Tiers, own.Tiers...), union(all.Extensions, settings.DBExtensions...)
		}
	}
	all.Sizes = order.OrderSizes(union(all.DBSizes, all.CacheSizes...))
	all.DBSizes, all.CacheSizes = order.OrderSizes(all.DBSizes), order.OrderSizes(all.CacheSizes)
	return all
}

// union returns a new list, in the order in which each name first comes.
func union(names []string, more ...string) (all []string) {
	for _, name := range slices.Concat(names, more) {
		if name != "" && !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}

// ParseParameters validates a request's. It asks for the cluster's offer only on
// meeting a size or a tier that is neither a usual one, nor one that the
// environment has. If that gives nil, any legal name is left for admission to judge.
func ParseParameters(raw, has object.Object, offered func() *v1alpha1.Offer) (v1alpha1.Parameters, error) {
	usual := v1beta1.Default().Offer()
	parameters, err := Widened(usual, has).Parse(map[string]any(raw))
	if !slices.ContainsFunc([]string{"dbSize", "cacheSize", "tier"}, func(name string) bool { return schema.ProblemsIn(err).Concern("spec.parameters." + name) }) {
		return parameters, err
	}
	return Widened(*cmp.Or(offered(), new(Widened(usual, raw))), has).Parse(map[string]any(raw))
}

// Widened adds the legal names in some parameters to an offer.
func Widened(offer v1alpha1.Offer, parameters object.Object) v1alpha1.Offer {
	add := func(names []string, parameter string) []string {
		if name := parameters.Text(parameter); len(validation.IsDNS1123Label(name)) == 0 {
			return union(names, name)
		}
		return names
	}
	return v1alpha1.Offer{DBSizes: add(offer.DBSizes, "dbSize"), CacheSizes: add(offer.CacheSizes, "cacheSize"), Tiers: add(offer.Tiers, "tier")}
}

func (s *Service) parseParameters(ctx context.Context, raw, has object.Object) (v1alpha1.Parameters, error) {
	return ParseParameters(raw, has, func() *v1alpha1.Offer {
		if s.platform != nil {
			return s.platform.Cluster.Offer(ctx)
		}
		return s.cluster.Offer(ctx)
	})
}

// Catalogue describes a cloud's add-ons, by name. It leaves out a faulty entry, which nobody can choose.
func Catalogue(c kube.Cloud) (entries []restapi.CatalogAddon) {
	written := c.Input.Child("addons")
	for _, name := range slices.Sorted(maps.Keys(written)) {
		if a, err := c.Settings.ParseAddon(name, written[name]); err == nil {
			entries = append(entries, restapi.CatalogAddon{
				Name: name, Kind: a.Kind(), Description: a.Description, Schema: a.Schema,
				Tiers: a.Tiers, Approval: a.Approval, SnapshotBefore: a.SnapshotBefore, HoldsData: a.HoldsData,
			})
		}
	}
	return entries
}
