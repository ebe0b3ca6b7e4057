package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/sim/onprem"
)

const (
	fieldManager  = "sim.acme.io/cluster"
	providerLabel = "platform.acme.io/provider"
)

var (
	secrets  = sim.Ref{APIVersion: "v1", Kind: "Secret"}
	services = sim.Ref{APIVersion: "v1", Kind: "Service"}
	claims   = sim.Ref{APIVersion: "v1", Kind: "PersistentVolumeClaim"}
	pods     = sim.Ref{APIVersion: "v1", Kind: "Pod"}
)

func kindOf(ref sim.Ref) sim.Ref { return sim.Ref{APIVersion: ref.APIVersion, Kind: ref.Kind} }

func resourceOf(ref sim.Ref) schema.GroupVersionResource {
	plural, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)) // It is right for these kinds.
	return plural
}

// A store is a sim.Store on an API server. Reads come from watches, overlaid
// with its own writes.
type store struct {
	ctx     context.Context // The simulator is pure and takes no context.
	client  dynamic.Interface
	watches map[sim.Ref]cache.SharedIndexInformer
	newest  map[sim.Ref]cache.MutationCache
}

func newStore(ctx context.Context, cfg *rest.Config) (*store, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.QPS, cfg.RateLimiter, cfg.UserAgent = -1, nil, "simulated-cluster" // One worker bounds the load.
	cfg.WarningHandler = rest.NoWarnings{}                                 // The replication certificate is knowingly a placeholder.
	client, err := dynamic.NewForConfig(cfg)
	if err != nil {
		return nil, fmt.Errorf("cannot create a client: %w", err)
	}
	s := &store{ctx, client, map[sim.Ref]cache.SharedIndexInformer{}, map[sim.Ref]cache.MutationCache{}}
	for _, kind := range append([]sim.Ref{onprem.Clusters, onprem.StatefulSets, sim.JobKind, secrets, services, claims, pods}, onprem.Dependents...) {
		informer := cache.NewSharedIndexInformer(&cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
				return s.api(kind).List(ctx, o)
			},
			WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
				return s.api(kind).Watch(ctx, o)
			},
		}, &unstructured.Unstructured{}, 0, cache.Indexers{})
		s.watches[kind] = informer
		s.newest[kind] = cache.NewIntegerResourceVersionMutationCache(log.Log.WithSink(log.NullLogSink{}), informer.GetStore(), nil, time.Minute, false)
	}
	return s, nil
}

func (s *store) api(ref sim.Ref) dynamic.ResourceInterface {
	return s.client.Resource(resourceOf(ref)).Namespace(ref.Namespace)
}

// hidden reports whether obj is a StatefulSet that the simulation must not run.
func hidden(obj sim.Object) bool {
	return kindOf(sim.RefOf(obj)) == onprem.StatefulSets && sim.Str(obj, "metadata", "labels", providerLabel) != "onprem"
}

// cached returns the newest known version of an object, or nil.
func (s *store) cached(ref sim.Ref) sim.Object {
	if known := s.newest[kindOf(ref)]; known != nil {
		item, _, _ := known.GetByKey(cache.NewObjectName(ref.Namespace, ref.Name).String()) // An informer's store never fails.
		if u, ok := item.(*unstructured.Unstructured); ok {
			return u.Object
		}
	}
	return nil
}

// Get asks the API server before calling an object missing, because a missing
// volume means lost data and the watch may only be late.
func (s *store) Get(ref sim.Ref) (sim.Object, error) {
	obj := s.cached(ref)
	if obj == nil && ref.Name != "" {
		u, err := s.api(ref).Get(s.ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return nil, classify(err)
		}
		obj = u.Object
	}
	if obj == nil || hidden(obj) {
		return nil, fmt.Errorf("%s: %w", ref, sim.ErrNotFound)
	}
	return obj, nil
}

func (s *store) List(apiVersion, kind, namespace string) ([]sim.Object, error) {
	if s.watches[sim.Ref{APIVersion: apiVersion, Kind: kind}] == nil {
		return nil, fmt.Errorf("cannot list %s: the kind is not watched", kind)
	}
	return s.all(sim.Ref{APIVersion: apiVersion, Kind: kind}, namespace), nil
}

// all returns the objects of a watched kind, by name.
func (s *store) all(kind sim.Ref, namespace string) []sim.Object {
	var out []sim.Object
	for _, key := range slices.Sorted(slices.Values(s.watches[kind].GetStore().ListKeys())) {
		ref := kind
		ref.Namespace, ref.Name, _ = cache.SplitMetaNamespaceKey(key) // The informer made the key.
		if namespace != "" && ref.Namespace != namespace {
			continue
		}
		if obj := s.cached(ref); obj != nil && !hidden(obj) {
			out = append(out, obj)
		}
	}
	return out
}

func (s *store) Create(obj sim.Object) error {
	ref := sim.RefOf(obj)
	_, err := s.written(s.api(ref).Create(s.ctx, &unstructured.Unstructured{Object: sim.Clone(obj)}, metav1.CreateOptions{FieldManager: fieldManager}))
	return err
}

func (s *store) Patch(obj, patch sim.Object) (sim.Object, error) {
	// sim.Merge would drop the patch's nulls.
	metadata := sim.Object{"resourceVersion": sim.Str(obj, "metadata", "resourceVersion")}
	maps.Copy(metadata, sim.Map(patch, "metadata"))
	patch = maps.Clone(patch)
	patch["metadata"] = metadata
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, fmt.Errorf("cannot encode a patch: %w", err)
	}
	ref := sim.RefOf(obj)
	return s.written(s.api(ref).Patch(s.ctx, ref.Name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: fieldManager}))
}

func (s *store) SetStatus(obj, status sim.Object) error {
	next := maps.Clone(obj)
	next["status"] = sim.Clone(status)
	_, err := s.written(s.api(sim.RefOf(obj)).UpdateStatus(s.ctx, &unstructured.Unstructured{Object: next}, metav1.UpdateOptions{FieldManager: fieldManager}))
	return err
}

// Delete implements onprem.Deleter. It looks again afterwards, so that the
// next read does not take the object to be alive.
func (s *store) Delete(ref sim.Ref) error {
	err := s.api(ref).Delete(s.ctx, ref.Name, metav1.DeleteOptions{})
	if err == nil {
		_, err = s.written(s.api(ref).Get(s.ctx, ref.Name, metav1.GetOptions{}))
	}
	return classify(err)
}

// written makes the result of a request visible to reads.
func (s *store) written(u *unstructured.Unstructured, err error) (sim.Object, error) {
	if err != nil {
		return nil, classify(err)
	}
	if known := s.newest[kindOf(sim.RefOf(u.Object))]; known != nil {
		known.Mutation(u)
	}
	return u.Object, nil
}

// classify gives the API server's errors the meanings of a sim.Store's.
func classify(err error) error {
	switch apierrors.ReasonForError(err) {
	case metav1.StatusReasonNotFound:
		return fmt.Errorf("%w: %w", sim.ErrNotFound, err)
	case metav1.StatusReasonConflict, metav1.StatusReasonAlreadyExists:
		return fmt.Errorf("%w: %w", sim.ErrConflict, err)
	default:
		return err
	}
}
