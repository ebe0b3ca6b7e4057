package watch

import (
	"context"
	"errors"
	"net/url"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
)

const (
	// redial replaces the informer's own back-off, which grows to a minute.
	redial = time.Second
	// rediscover is how soon the kinds of a newly installed provider are followed.
	rediscover = time.Minute
	// After these, a kind that cannot be listed no longer keeps the server from starting.
	startAttempts = 4
	readTimeout   = 10 * time.Second
)

// Run feeds the fleet from the cluster until ctx ends.
func (f *Fleet) Run(ctx context.Context, cluster *kube.Client) error {
	teams, err := cluster.TeamSource()
	if err != nil {
		return err
	}
	watchHealth := &watchHealth{report: func(connected bool) {
		// A server that is stopping has not lost anything.
		if ctx.Err() == nil {
			f.setConnected(connected)
		}
	}}
	syncs := []cache.InformerSynced{
		inform(ctx, watchHealth.track(cluster.EnvironmentSource()), f.observeEnvironment),
		inform(ctx, teams, f.setTeam),
	}

	followed := map[string]bool{}
	for attempts, synced := 1, false; ; attempts++ {
		sources, err := cluster.ComposedSources(ctx, func(resource string) bool { return followed[resource] })
		for _, src := range sources {
			followed[src.Resource] = true
			syncs = append(syncs, inform(ctx, src, func(o metav1.Object, exists bool) { f.observeComposed(ctx, src, o, exists) }))
		}
		if err != nil && ctx.Err() == nil && (!synced || f.Live()) {
			f.log.Warn("Cannot follow every kind of composed resource", "error", err)
		}
		pause := rediscover
		switch {
		case synced:
		case kube.ReasonOf(err) == restapi.ReasonUnreachable, err != nil && attempts < startAttempts:
			pause = 5 * redial
		case cache.WaitForCacheSync(ctx.Done(), syncs...):
			synced = true
			f.setSynced()
		}
		if !sleep(ctx, pause) {
			return nil
		}
	}
}

func (f *Fleet) observeEnvironment(o metav1.Object, exists bool) {
	key := restapi.Key{Namespace: o.GetNamespace(), Name: o.GetName()}
	u, whole := o.(*unstructured.Unstructured)
	if !whole {
		f.setEnvironment(key, nil)
		return
	}
	env, err := kube.Decode(u.Object)
	var e *Environment
	if err != nil && exists {
		f.log.Error("Cannot read an environment", "namespace", key.Namespace, "name", key.Name, "error", err)
		return
	} else if exists {
		e = Describe(env)
	}
	before := f.setEnvironment(key, e)
	if err == nil && f.OnDeleted != nil && (!exists || env.DeletionTimestamp != nil) && (before == nil || before.Phase != v1alpha1.PhaseDeleting) {
		f.OnDeleted(env)
	}
}

// observeComposed reads the whole of a resource only while it is being deleted, since
// the function no longer reports on it.
func (f *Fleet) observeComposed(ctx context.Context, src kube.Source, o metav1.Object, exists bool) {
	var obstacle managed.Obstacle
	if exists && o.GetDeletionTimestamp() != nil {
		whole, err := retryUntilAnswered(func(ctx context.Context, o metav1.Object) (object.Object, error) {
			ctx, cancel := context.WithTimeout(ctx, readTimeout)
			defer cancel()
			return src.Get(ctx, o)
		})(ctx, o)
		if err != nil && ctx.Err() == nil {
			f.log.Warn("Cannot read a resource that is being deleted", "kind", src.Kind, "namespace", o.GetNamespace(), "name", o.GetName(), "error", err)
		}
		obstacle = managed.ObstacleTo(whole)
	}
	f.setComposed(src, o, exists, obstacle)
}

// inform starts an informer that tells observe of each object, in order.
func inform(ctx context.Context, src kube.Source, observe func(o metav1.Object, exists bool)) cache.InformerSynced {
	tell := func(item any, exists bool) {
		if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
			item = missed.Obj
		}
		if o, ok := item.(metav1.Object); ok {
			observe(o, exists)
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: &cache.ListWatch{ListWithContextFunc: retryUntilAnswered(src.List), WatchFuncWithContext: retryUntilAnswered(src.Watch)},
		ObjectType:    src.Example,
		Transform: func(item any) (any, error) {
			if o, ok := item.(metav1.Object); ok {
				o.SetManagedFields(nil)
			}
			return item, nil
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(item any) { tell(item, true) },
			DeleteFunc: func(item any) { tell(item, false) },
			UpdateFunc: func(_, item any) { tell(item, true) },
		},
	})
	go informer.RunWithContext(ctx)
	return informer.HasSynced
}

// retryUntilAnswered repeats a request until the API server answers it, either way.
func retryUntilAnswered[In, Out any](request func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		for {
			answer, err := request(ctx, in)
			if _, unanswered := errors.AsType[*url.Error](err); !unanswered || !sleep(ctx, redial) {
				return answer, err
			}
		}
	}
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
