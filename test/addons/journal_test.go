//go:build node

package addons_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/internal/object"
)

// A journal has every version of the objects that add-ons touch. One etcd numbers them
// all, so it gives their true order without asking appenv.
type journal struct {
	mu      sync.Mutex
	entries []entry
}

type entry struct {
	object.Object
	gone bool
}

func keepJournal(t *testing.T, kube client.WithWatch) *journal {
	t.Helper()
	j := &journal{}
	for kind, apiVersion := range map[string]string{
		"Job": "batch/v1", "Backup": "postgresql.cnpg.io/v1", "Cluster": "postgresql.cnpg.io/v1", "PersistentVolumeClaim": "v1", "Secret": "v1", "ConfigMap": "v1",
		"Release": "helm.m.crossplane.io/v1beta1", "Workspace": "opentofu.m.upbound.io/v1beta1", "Kustomization": "kustomize.toolkit.fluxcd.io/v1",
	} {
		w, err := kube.Watch(t.Context(), &unstructured.UnstructuredList{Object: fields{"apiVersion": apiVersion, "kind": kind + "List"}})
		must(t, err)
		go func() {
			for event := range w.ResultChan() {
				if o, ok := event.Object.(*unstructured.Unstructured); ok {
					j.mu.Lock()
					j.entries = append(j.entries, entry{o.Object, event.Type == watch.Deleted})
					j.mu.Unlock()
				}
			}
		}()
	}
	return j
}

// An event is the first version of an object of that kind, with that in its name, that matches.
type event struct {
	kind, name, what string
	matches          func(entry) bool
}

func created(kind, name string) event {
	return event{kind, name, "is created", func(entry) bool { return true }}
}
func gone(kind, name string) event {
	return event{kind, name, "is gone", func(e entry) bool { return e.gone }}
}

func deleted(kind, name string) event {
	return event{kind, name, "is deleted", func(e entry) bool { return e.gone || e.Terminating() }}
}

func reports(kind, name, condition string) event {
	return event{kind, name, "is " + condition, func(e entry) bool { return e.Condition(condition).IsTrue() }}
}

func has(kind, name, path string, value any) event {
	return event{kind, name, fmt.Sprintf("has %s %v", path, value), func(e entry) bool { return fmt.Sprint(e.Get(path)) == fmt.Sprint(value) }}
}

func (j *journal) all(e event) []entry {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.entries), func(other entry) bool {
		return other.Kind() != e.kind || !strings.Contains(other.Name(), e.name) || !e.matches(other)
	})
}

func (j *journal) expectOrder(t *testing.T, events ...event) {
	t.Helper()
	last := 0
	for i, e := range events {
		eventually(t, func() error {
			if len(j.all(e)) == 0 {
				return fmt.Errorf("no %s %s %s", e.kind, e.name, e.what)
			}
			return nil
		})
		version := j.all(e)[0].Int("metadata.resourceVersion")
		if before := events[max(0, i-1)]; version < last {
			t.Errorf("%s %s %s before %s %s %s", e.kind, e.name, e.what, before.kind, before.name, before.what)
		}
		last = version
	}
}

// objects counts those that there have ever been.
func (j *journal) objects(kind, name string) int {
	uids := map[string]bool{}
	for _, e := range j.all(created(kind, name)) {
		uids[e.Text("metadata.uid")] = true
	}
	return len(uids)
}
