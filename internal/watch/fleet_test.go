package watch

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
)

var (
	shop      = restapi.Key{Namespace: "payments", Name: "shop"}
	instances = instancesThatReport()
)

func instancesThatReport(conditions ...any) kube.Source {
	return kube.Source{Resource: "instances", Kind: "Instance", Get: func(context.Context, metav1.Object) (object.Object, error) {
		return object.Object{"metadata": map[string]any{"deletionTimestamp": "2030-01-01T00:00:00Z"}, "status": map[string]any{"conditions": conditions}}, nil
	}}
}

func (f *Fleet) see(part metav1.Object, exists bool) {
	f.observeComposed(context.Background(), instances, part, exists)
}

func partNamed(key string) *metav1.ObjectMeta {
	return &metav1.ObjectMeta{
		Namespace: shop.Namespace, Name: "shop-" + key, Labels: map[string]string{v1alpha1.LabelTeam: "Payments", v1alpha1.LabelProvider: "aws"},
		Annotations:     map[string]string{v1alpha1.AnnotationEnvironment: "payments/shop", object.AnnotationKey: key},
		OwnerReferences: []metav1.OwnerReference{{Controller: new(true)}},
	}
}

func TestDeletingLastsUntilTheLastPartIsGone(t *testing.T) {
	inPhase := func(f *Fleet, uid string, phase v1alpha1.Phase) {
		f.setEnvironment(shop, &Environment{Environment: restapi.Environment{Key: shop, UID: uid, Phase: phase}})
	}
	for reason, tc := range map[string]struct {
		events func(f *Fleet, db, cache *metav1.ObjectMeta)
		want   string
	}{
		"the parts outlast it": {func(f *Fleet, db, cache *metav1.ObjectMeta) {
			f.setEnvironment(shop, nil)
			f.see(cache, false)
			f.see(db, false)
		}, "shop:Deleting shop:Deleting removed"},
		"it outlasts the parts": {func(f *Fleet, db, cache *metav1.ObjectMeta) {
			f.see(cache, false)
			inPhase(f, "first", v1alpha1.PhaseDeleting)
			f.see(db, false)
			f.setEnvironment(shop, nil)
		}, "shop:Deleting shop:Deleting removed"},
		"a namesake takes its place": {func(f *Fleet, db, cache *metav1.ObjectMeta) {
			f.setEnvironment(shop, nil)
			inPhase(f, "second", v1alpha1.PhaseProvisioning)
			f.see(cache, false)
			f.see(db, false)
		}, "shop:Deleting shop:Provisioning"},
		"orphans are not being deleted": {func(f *Fleet, db, cache *metav1.ObjectMeta) {
			db.OwnerReferences, cache.OwnerReferences = nil, nil
			f.see(db, true)
			f.see(cache, true)
			f.setEnvironment(shop, nil)
		}, "removed"},
		"deleting what was released brings no environment back": {func(f *Fleet, db, cache *metav1.ObjectMeta) {
			db.OwnerReferences, cache.OwnerReferences = nil, nil
			f.see(db, true)
			f.see(cache, true)
			f.setEnvironment(shop, nil)
			db.DeletionTimestamp = new(metav1.Now())
			f.see(db, true)
			f.see(db, false)
		}, "removed"},
		"a part cannot speak for another namespace": {func(f *Fleet, db, _ *metav1.ObjectMeta) {
			db.Name, db.Annotations[v1alpha1.AnnotationEnvironment] = "forged", "search/index"
			db.DeletionTimestamp = new(metav1.Now())
			f.see(db, true)
		}, ""},
		"parts with no claim are no deletion": {func(f *Fleet, db, _ *metav1.ObjectMeta) {
			db.Name, db.Annotations[v1alpha1.AnnotationEnvironment] = "cart-db", "payments/cart"
			f.see(db, true)
		}, ""},
		"a new environment's part is no deletion while cut off": {func(f *Fleet, db, _ *metav1.ObjectMeta) {
			f.setConnected(false)
			db.Name, db.Annotations[v1alpha1.AnnotationEnvironment] = "cart-db", "payments/cart"
			db.DeletionTimestamp = new(metav1.Now())
			f.see(db, true)
			f.setEnvironment(restapi.Key{Namespace: "payments", Name: "cart"}, &Environment{Environment: restapi.Environment{Key: restapi.Key{Namespace: "payments", Name: "cart"}, Phase: v1alpha1.PhaseProvisioning}})
			f.setConnected(true)
		}, "live=false cart:Provisioning live=true"},
	} {
		synctest.Test(t, func(t *testing.T) {
			f, sink, db, cache := NewFleet(slog.New(slog.DiscardHandler), func(*Environment) {}), &recorder{}, partNamed("db"), partNamed("cache")
			f.setConnected(true)
			f.see(db, true)
			f.see(cache, true)
			inPhase(f, "first", v1alpha1.PhaseReady)
			f.setSynced()
			f.Subscribe(everything, sink)
			tc.events(f, db, cache)
			synctest.Wait()
			if sink.messages = sink.messages[1:]; sink.summary() != tc.want {
				t.Errorf("%s: got %q, want %q", reason, sink.summary(), tc.want)
			}
		})
	}
}

func TestAServerThatStartsDuringADeletionKnowsOfIt(t *testing.T) {
	f, db, began := NewFleet(slog.New(slog.DiscardHandler), nil), partNamed("db"), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	db.DeletionTimestamp = &metav1.Time{Time: began}
	f.see(db, true)
	f.setSynced()
	f.setConnected(true)
	want := []*Environment{{Environment: restapi.Environment{
		Key: shop, Team: "Payments", Provider: "aws", Phase: v1alpha1.PhaseDeleting, Message: "Waiting for db to be deleted.", DeletedAt: began,
		Parameters: v1alpha1.Parameters{Team: "Payments"}, Resources: []v1alpha1.ResourceStatus{{Key: "db", Kind: "Instance", State: "Deleting"}},
	}}}
	if diff := cmp.Diff(want, f.List(everything)); diff != "" {
		t.Error(diff)
	}
}

func TestADeletionSaysWhatHoldsItUp(t *testing.T) {
	refusing := func(message string) kube.Source {
		return instancesThatReport(map[string]any{"type": "LastAsyncOperation", "status": "False", "reason": "AsyncDeleteFailure", "message": message})
	}
	f, db, subnets := NewFleet(slog.New(slog.DiscardHandler), nil), partNamed("db"), partNamed("subnets")
	db.DeletionTimestamp, subnets.DeletionTimestamp = new(metav1.Now()), new(metav1.Now())
	f.setSynced()
	f.setConnected(true)
	f.observeComposed(t.Context(), refusing("SubnetGroupInUse"), subnets, true)
	waiting := v1alpha1.ResourceStatus{Key: "subnets", Kind: "Instance", State: "Deleting", Message: "it is still in use"}

	for _, step := range []struct {
		src     kube.Source
		message string
		db      v1alpha1.ResourceStatus
	}{
		{refusing("snapshot exists"), "Cannot delete db: snapshot exists", v1alpha1.ResourceStatus{Key: "db", Kind: "Instance", State: "Error", Message: "snapshot exists"}},
		{instances, "Waiting for db and subnets to be deleted.", v1alpha1.ResourceStatus{Key: "db", Kind: "Instance", State: "Deleting"}},
	} {
		f.observeComposed(t.Context(), step.src, db, true)
		got := f.Get(shop)
		if diff := cmp.Diff([]v1alpha1.ResourceStatus{step.db, waiting}, got.Resources); diff != "" || got.Message != step.message || got.Phase != v1alpha1.PhaseDeleting {
			t.Errorf("got %s %q, want Deleting %q: %s", got.Phase, got.Message, step.message, diff)
		}
	}
}

func TestAProtectedPartIsNotSaidToBeGoing(t *testing.T) {
	f, db := NewFleet(slog.New(slog.DiscardHandler), nil), partNamed("db")
	db.Labels[v1alpha1.LabelProtected] = "true"
	f.setSynced()
	f.setEnvironment(shop, &Environment{Environment: restapi.Environment{Key: shop}})
	f.see(db, true)
	f.setEnvironment(shop, nil)
	if got := f.Get(shop).Message; got != "Cannot delete db: it is protected, and stays until an administrator deletes it" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyTheFirstReadyCounts(t *testing.T) {
	count := 0
	f := NewFleet(slog.New(slog.DiscardHandler), func(*Environment) { count++ })
	f.setEnvironment(restapi.Key{Namespace: "payments", Name: "old"}, &Environment{Environment: restapi.Environment{Phase: v1alpha1.PhaseReady}})
	for _, phase := range []v1alpha1.Phase{"Provisioning", "Failed", "Ready", "Updating", "Ready", "Degraded", "Ready"} {
		f.setEnvironment(shop, &Environment{Environment: restapi.Environment{Phase: phase}})
	}
	if count != 1 {
		t.Errorf("counted %d", count)
	}
}

func TestALinkIgnoresBriefWatchesAndBriefGaps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reports := make(chan bool, 10)
		src := (&watchHealth{report: func(connected bool) { reports <- connected }}).track(kube.Source{
			Watch: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return watch.NewFake(), nil },
		})
		for _, step := range []struct{ open, gap time.Duration }{{time.Minute, time.Millisecond}, {time.Minute, time.Minute}, {time.Millisecond, time.Minute}} {
			w, _ := src.Watch(t.Context(), metav1.ListOptions{})
			time.Sleep(step.open)
			w.Stop()
			time.Sleep(step.gap)
		}
		if len(reports) != 2 || !<-reports || <-reports {
			t.Error("want one connection and one loss")
		}
	})
}

func TestALinkWaitsForTheEndOfAStreamedList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reports, cluster := make(chan bool, 10), watch.NewFake()
		src := (&watchHealth{report: func(connected bool) { reports <- connected }}).track(kube.Source{
			Watch: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return cluster, nil },
		})
		w, _ := src.Watch(t.Context(), metav1.ListOptions{SendInitialEvents: new(true)})
		defer w.Stop()
		end := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}}
		for i, event := range []watch.Event{{Type: watch.Added, Object: end}, {Type: watch.Bookmark, Object: end}} {
			cluster.Action(event.Type, event.Object)
			got := <-w.ResultChan()
			if time.Sleep(time.Minute); got != event || len(reports) != i {
				t.Errorf("after %s: got %s and %d reports", event.Type, got.Type, len(reports))
			}
		}
	})
}
