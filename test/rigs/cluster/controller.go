package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/sim/onprem"
)

const claimProtection = "kubernetes.io/pvc-protection"

// A queue has objects to reconcile. A Service without a name stands for all
// those in its namespace.
type queue = workqueue.TypedRateLimitingInterface[sim.Ref]

func newQueue() queue {
	return workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[sim.Ref](50*time.Millisecond, 3*time.Second))
}

func (c *Cluster) watch(start, life context.Context) error {
	var synced []cache.InformerSynced
	for kind, informer := range c.store.watches {
		// An informer would retry a missing CRD or permission for ever.
		if _, err := c.store.api(kind).List(start, metav1.ListOptions{Limit: 1}); err != nil {
			return fmt.Errorf("cannot list %s: %w", resourceOf(kind).GroupResource(), err)
		}
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(item any) { c.notice(item, false) },
			UpdateFunc: func(_, item any) { c.notice(item, false) },
			DeleteFunc: func(item any) { c.notice(item, true) },
		}); err != nil {
			return fmt.Errorf("cannot watch %s: %w", resourceOf(kind).GroupResource(), err)
		}
		c.running.Go(func() { informer.RunWithContext(life) })
		synced = append(synced, informer.HasSynced)
	}
	if !cache.WaitForCacheSync(start.Done(), synced...) {
		return fmt.Errorf("cannot sync the caches: %w", context.Cause(start))
	}
	return nil
}

// notice queues what a change may affect. Whatever waits for an object to
// appear retries by itself.
func (c *Cluster) notice(item any, deleted bool) {
	if last, ok := item.(cache.DeletedFinalStateUnknown); ok {
		item = last.Obj
	}
	u, ok := item.(*unstructured.Unstructured)
	if !ok {
		return
	}
	ref, owner := sim.RefOf(u.Object), metav1.GetControllerOf(u)
	if c.simulator.Manages(ref) {
		c.queue.Add(ref)
	}
	if owner != nil {
		if parent := (sim.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: ref.Namespace, Name: owner.Name}); c.simulator.Manages(parent) {
			c.queue.Add(parent)
		}
	}
	switch kindOf(ref) {
	case services:
		c.enqueueServices(ref.Namespace)
	case onprem.Clusters:
		for _, kind := range onprem.Dependents {
			for _, dependent := range c.store.all(kind, ref.Namespace) {
				if sim.Str(dependent, "spec", "cluster", "name") == ref.Name {
					c.queue.Add(sim.RefOf(dependent))
				}
			}
		}
	case claims:
		c.queue.Add(ref)
		if deleted && c.kubelet != nil {
			c.kubelet.dropVolume(string(u.GetUID()))
		}
		if owner == nil { // A retained claim does not say whose it is.
			for _, set := range c.store.all(onprem.StatefulSets, ref.Namespace) {
				c.queue.Add(sim.RefOf(set))
			}
		}
	}
}

func (c *Cluster) simulated() []sim.Ref {
	var refs []sim.Ref
	for _, kind := range append([]sim.Ref{onprem.Clusters, onprem.StatefulSets}, onprem.Dependents...) {
		for _, obj := range c.store.all(kind, "") {
			refs = append(refs, sim.RefOf(obj))
		}
	}
	return refs
}

func (c *Cluster) enqueueAll() {
	for _, ref := range c.simulated() {
		c.queue.Add(ref)
	}
}

// enqueueServices waits a moment, so that a burst of changes costs one pass.
func (c *Cluster) enqueueServices(namespace string) {
	if c.kubelet != nil {
		c.queue.AddAfter(sim.Ref{APIVersion: services.APIVersion, Kind: services.Kind, Namespace: namespace}, 200*time.Millisecond)
	}
}

func (c *Cluster) work(ctx context.Context) {
	for ctx.Err() == nil {
		if ref, closed := c.queue.Get(); !closed {
			c.reconcile(ref)
			c.queue.Done(ref)
		}
	}
}

func (c *Cluster) reconcile(ref sim.Ref) {
	var result sim.Result
	var err error
	switch kindOf(ref) {
	case services:
		err = c.annotateServices(ref.Namespace)
	case claims:
		err = c.releaseClaim(ref)
	default:
		result, err = c.simulator.Reconcile(c.store, ref, time.Now())
		c.enqueueServices(ref.Namespace)
	}
	if err != nil && !errors.Is(err, sim.ErrConflict) && !errors.Is(err, sim.ErrNotFound) && !errors.Is(err, context.Canceled) {
		c.log.Printf("cannot reconcile %s: %v", ref, err)
	}
	if err != nil || result.Retry {
		c.queue.AddRateLimited(ref)
	} else {
		c.queue.Forget(ref)
	}
	if result.After > 0 {
		c.queue.AddAfter(ref, result.After)
	}
}

// releaseClaim lets a deleted claim go. Admission adds the finalizer, and the
// controller that would remove it does not run here.
func (c *Cluster) releaseClaim(ref sim.Ref) error {
	claim := c.store.cached(ref)
	finalizers := sim.Strings(claim, "metadata", "finalizers")
	at := slices.Index(finalizers, claimProtection)
	if at < 0 || sim.At(claim, "metadata", "deletionTimestamp") == nil {
		return nil
	}
	_, err := c.store.Patch(claim, sim.Object{"metadata": sim.Object{"finalizers": slices.Delete(finalizers, at, at+1)}})
	return err
}
