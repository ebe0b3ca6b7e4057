package environment

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/cloud"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/render"
)

// Find is Get for a caller with no watcher. Once an environment is being deleted, it
// describes the parts that are left, and returns them too, until the last is gone.
func (s *Service) Find(ctx context.Context, namespace, name string) (*kube.Environment, []object.Object, error) {
	env, err := s.Get(ctx, namespace, name)
	if kube.ReasonOf(err) != restapi.ReasonNotFound && (err != nil || env.DeletionTimestamp == nil) {
		return env, nil, err
	}
	key := restapi.Key{Namespace: namespace, Name: name}
	parts, unlisted := s.cluster.Leaving(ctx, namespace)
	if unlisted != nil {
		parts = append(parts, s.partsByName(ctx, key)...)
	}
	if parts = byEnvironment(parts)[key]; len(parts) == 0 {
		return env, nil, err
	}
	return s.remains(env, parts), parts, nil
}

// Survey is List, with those that are gone but for some parts. Their labels went with them.
func (s *Service) Survey(ctx context.Context, namespace, selector string) ([]*kube.Environment, error) {
	environments, err := s.List(ctx, namespace, selector)
	if err != nil || selector != "" {
		return environments, err
	}
	return s.WithRemains(ctx, namespace, environments), nil
}

// WithRemains adds, to the environments of a namespace or of all, those that are gone but for some parts.
func (s *Service) WithRemains(ctx context.Context, namespace string, environments []*kube.Environment) []*kube.Environment {
	parts, unlisted := s.cluster.Leaving(ctx, namespace)
	if unlisted != nil {
		parts = append(parts, s.partsInEvents(ctx, namespace)...)
	}
	left, all := byEnvironment(parts), slices.Clone(environments)
	for i, env := range all {
		if env.DeletionTimestamp != nil && left[env.Key()] != nil {
			all[i] = s.remains(env, left[env.Key()])
		}
		delete(left, env.Key())
	}
	for key, parts := range left {
		if cmp.Or(namespace, key.Namespace) == key.Namespace {
			all = append(all, s.remains(nil, parts))
		}
	}
	slices.SortStableFunc(all, func(a, b *kube.Environment) int { return a.Key().Compare(b.Key()) })
	return all
}

func partOf(o object.Object) (Part, bool) {
	return PartFrom(o.Kind(), &unstructured.Unstructured{Object: o}, managed.ObstacleTo(o))
}

// byEnvironment takes each object once, however it was found.
func byEnvironment(objects []object.Object) map[restapi.Key][]object.Object {
	grouped, seen := map[restapi.Key][]object.Object{}, map[Part]bool{}
	for _, o := range objects {
		if p, counts := partOf(o); counts && p.Leaving() && !seen[p] {
			grouped[p.Of], seen[p] = append(grouped[p.Of], o), true
		}
	}
	return grouped
}

// remains gives env the status that its last parts imply. If env is gone, it is nil.
func (s *Service) remains(env *kube.Environment, objects []object.Object) *kube.Environment {
	parts := make([]Part, len(objects))
	for i, o := range objects {
		parts[i], _ = partOf(o)
	}
	e := Deleting(nil, parts)
	if env == nil {
		env = &kube.Environment{Object: s.cluster.Scope().Manifest(e.Namespace, e.Name, e.Provider, map[string]any{"team": e.Team, "tier": e.Parameters.Tier})}
		env.Namespace, env.Name, env.Spec.Parameters, env.DeletionTimestamp = e.Namespace, e.Name, e.Parameters, new(metav1.NewTime(e.DeletedAt))
		env.Object.Set("metadata.deletionTimestamp", env.DeletionTimestamp)
		env.Object["status"] = v1alpha1.Status{Phase: e.Phase, Message: e.Message, Target: e.Target, Resources: e.Resources}
		env.Status.Target = e.Target
	}
	env.Status.Phase, env.Status.Message, env.Status.Resources, env.Status.Addons = e.Phase, e.Message, e.Resources, nil
	return env
}

// partsByName is for members, who may get parts and not list them. The function
// asks for each by name before it makes a new environment, so it knows the names.
func (s *Service) partsByName(ctx context.Context, key restapi.Key) []object.Object {
	found := map[compose.Selector]object.Object{}
	note := func(l compose.Selector) object.Object {
		if _, asked := found[l]; !asked && l.Kind != "Secret" {
			found[l], _ = s.cluster.LookUp(ctx, l)
		}
		return nil
	}
	clouds, _ := s.cluster.Clouds(ctx)
	for _, c := range clouds {
		for _, parameters := range shapesOf(c.Settings) {
			xr := s.cluster.Scope().Manifest(key.Namespace, key.Name, "", parameters)
			if s.cluster.Scope() == kube.ScopeClaims {
				xr = render.CompositeFor(xr)
			}
			_, _ = render.Reconcile(render.Inputs{Composite: xr, Input: c.Input, Get: note}, cloud.All())
		}
	}
	return slices.Collect(maps.Values(found))
}

// shapesOf returns parameters that between them call for the parts that an environment can have.
func shapesOf(settings *v1beta1.Input) (shapes []map[string]any) {
	for _, target := range append([]string{""}, settings.Offered()...) {
		for _, tier := range settings.Tiers.Names() {
			for _, more := range []map[string]any{{}, {"dbReplicas": int64(5)}, {"cacheEviction": string(v1alpha1.EvictionNever)}} {
				if more["team"], more["tier"] = "any", tier; target != "" {
					more["target"] = target
				}
				shapes = append(shapes, more)
			}
		}
	}
	return shapes
}

// maxPartsInEvents bounds the requests that a list makes.
const maxPartsInEvents = 50

// partsInEvents is for members too. A provider records an event on each attempt at a deletion.
func (s *Service) partsInEvents(ctx context.Context, namespace string) []object.Object {
	found := map[compose.Selector]object.Object{}
	events, _ := s.cluster.Events(ctx, namespace, nil)
	for _, event := range events {
		about, reason := event.Child("involvedObject"), event.Text("reason")
		l := compose.Selector{APIVersion: about.APIVersion(), Kind: about.Kind(), Namespace: about.Text("namespace"), Name: about.Text("name")}
		attempt := reason == "DeletedExternalResource" || (strings.HasPrefix(reason, "Cannot") && strings.Contains(l.APIVersion, ".upbound.io/"))
		if _, asked := found[l]; attempt && !asked && len(found) < maxPartsInEvents {
			found[l], _ = s.cluster.LookUp(ctx, l)
		}
	}
	return slices.Collect(maps.Values(found))
}
