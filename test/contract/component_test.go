package contract_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/cloud"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

// A queue is a third service, of a kind that nothing outside this file knows.
type queue struct {
	// shards is what is requested. The rest is what its operator would report.
	shards           int
	running, failure string
}

var (
	queueService = &compose.Service{Condition: "QueueReady", URLKey: "QUEUE_URL", PasswordKey: "QUEUE_PASSWORD"}
	queueShards  = compose.Property{Name: "shards", Noun: "resharding", Effects: func(c v1alpha1.PendingChange) []compose.Effect {
		return []compose.Effect{compose.Has(v1alpha1.ImpactLosesData, "Empties the queue, to give it %s shards.", c.To)}
	}}
)

func (q *queue) component(b *compose.Builder) compose.Component {
	password := b.Observed.Password("queue-password")
	return compose.Component{
		Name: "queue", Service: queueService, DependsOn: []string{postgres.Name},
		Observe: func() compose.State {
			return compose.State{Serving: q.running != "" && q.failure == "", Password: password}
		},
		Build: func() {
			b.AddPassword(compose.Password{Key: "queue-password", Suffix: "-queue"})
			wanted := strconv.Itoa(q.shards)
			o := object.Object{"apiVersion": "example.org/v1", "kind": "Queue"}
			o.Set("metadata.name", b.ObjectName("queue", "-queue"))
			o.Set("spec.shards", b.NewGate(wanted).Pass(queueShards, q.running, b.Observed["queue"].Text("spec.shards"), wanted))
			b.Add(compose.Resource{Key: "queue", Lifecycle: v1alpha1.LifecycleData, Object: o, Health: q.health})
			if q.running != "" && b.Publish(map[string]string{"QUEUE_PASSWORD": password}) {
				b.Publish(map[string]string{"QUEUE_URL": "amqp://:" + b.Connection["QUEUE_PASSWORD"] + "@" + o.Name()})
			}
			charge := func(shards int) []compose.Charge {
				return []compose.Charge{{List: "queues", Prices: map[string]v1beta1.Price{"shard": 7}, Name: "shard", Count: shards}}
			}
			running, _ := strconv.Atoi(q.running)
			b.AddCharges(charge(q.shards), charge(running))
		},
	}
}

func (q *queue) health(object.Object) compose.Health {
	switch {
	case q.failure != "":
		return compose.Health{State: v1alpha1.ResourceError, Exists: true, Message: q.failure}
	case q.running == "":
		return compose.Health{State: v1alpha1.ResourceCreating}
	}
	return compose.Health{State: v1alpha1.ResourceReady, Exists: true}
}

func withQueue(p *testplane.Plane) (*queue, *testplane.Environment) {
	q := &queue{shards: 1}
	p.Clouds = cloud.All(q.component)
	return q, p.Create("payments", "shop", nil)
}

func runningQueue(p *testplane.Plane) (*queue, *testplane.Environment) {
	q, env := withQueue(p)
	p.Settle()
	q.running = "1"
	p.Settle()
	env.Expect(v1alpha1.PhaseReady, "The database, cache and queue are ready.")
	return q, env
}

func conditionOf(env *testplane.Environment, conditionType string) compose.Condition {
	return env.Result.Conditions[slices.IndexFunc(env.Result.Conditions, func(c compose.Condition) bool { return c.Type == conditionType })]
}

func TestANewComponentWaitsForWhatItDependsOn(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		_, env := withQueue(p)
		env.Reconcile()
		if !slices.ContainsFunc(env.Status().Resources, func(r v1alpha1.ResourceStatus) bool {
			return r.Key == "queue" && r.Service == "queue" && r.State == v1alpha1.ResourceWaiting && r.Message != ""
		}) || env.Resource("queue-password") == nil {
			t.Errorf("the queue should wait, and its password not: %v", env.Status().Resources)
		}
		if !p.RunUntil(func() bool { return env.Resource("queue") != nil }) || !conditionOf(env, v1alpha1.ConditionDatabaseReady).Holds {
			t.Fatalf("the queue should come once the database serves: %s", env.Status().Message)
		}
		p.Settle()
		env.Expect(v1alpha1.PhaseProvisioning, "Waiting for queue")
	})
}

func TestANewComponentCountsInThePhaseAndTheSecret(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		q, env := runningQueue(p)
		published := env.Secret()
		if password := published["QUEUE_PASSWORD"]; password == "" || !strings.Contains(published["QUEUE_URL"], password) || !conditionOf(env, "QueueReady").Holds {
			t.Fatalf("got %v with %v", published, env.Result.Conditions)
		}

		q.running, q.failure = "", "cannot log in with "+published["QUEUE_PASSWORD"]
		expectUntouched(t, env, p.Settle)
		env.Expect(v1alpha1.PhaseDegraded, "queue: cannot log in with [redacted]")
		if env.Result.Usable || conditionOf(env, "QueueReady").Reason != "Error" || !conditionOf(env, v1alpha1.ConditionCacheReady).Holds {
			t.Errorf("only the queue should be down: %v", env.Result.Conditions)
		}
	})
}

func TestANewComponentsChangeIsPlannedPricedAndHeld(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		q, env := runningQueue(p)
		status := env.Status()
		p.Settings["prices"] = map[string]any{
			"currency": "EUR", "databases": map[string]any{status.Database.Class: 0}, "caches": map[string]any{status.Cache.Class: 0},
			"storageGiB": map[string]any{p.Cloud.Name: 0},
		}
		q.shards = 3
		planned, err := plan.Make(env.Inputs(), p.Clouds, p.Now)
		if err != nil {
			t.Fatal(err)
		}
		want := restapi.Consequence{Kind: restapi.Irreversible, Service: "queue", Message: "Empties the queue, to give it 3 shards."}
		if !slices.Contains(planned.Consequences, want) || !planned.Has(restapi.Approval) || planned.Cost.Change != "+14.00" || len(planned.Resources) != 1 {
			t.Errorf("got %+v, costing %+v", planned, planned.Cost)
		}

		// Even on dev, since it loses data.
		expectUntouched(t, env, p.Settle)
		pending := env.Status().PendingChanges
		if diff := cmp.Diff(planned.Changes, pending); diff != "" || pending[0].Impact != v1alpha1.ImpactLosesData {
			t.Fatalf("got %+v (-plan +status):\n%s", pending, diff)
		}
		env.Annotate(v1alpha1.AnnotationApproveChanges, pending[0].Approval)
		if p.Settle(); env.Resource("queue").Text("spec.shards") != "3" {
			t.Errorf("the approved change was not sent: %v", env.Resource("queue"))
		}
	})
}

func TestANewComponentIsGuarded(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		_, env := runningQueue(p)
		env.Edit(parameters{"deletionProtection": true})
		if p.Settle(); env.Resource("queue").Label(v1alpha1.LabelProtected) != "true" {
			t.Errorf("the queue is not protected: %v", env.Resource("queue"))
		}
		p.Clouds = cloud.All()
		expectUntouched(t, env, p.Settle)
		env.ExpectRefusal(v1alpha1.ReasonUnsafeChange, "Refusing to")
	})
}

func TestComponentsComeAfterTheirDependencies(t *testing.T) {
	component := func(name string, dependsOn ...string) cloud.Factory {
		return func(b *compose.Builder) compose.Component {
			return compose.Component{Name: name, DependsOn: dependsOn, Build: func() {
				o := object.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": name}}
				b.Add(compose.Resource{Key: name, Lifecycle: v1alpha1.LifecycleReplaceable, Object: o})
			}}
		}
	}
	p := testplane.New(t, testplane.AWS())
	env := p.Create("payments", "shop", nil)

	p.Clouds = cloud.All(component("web", "schema"), component("schema", "seed"), component("seed", "web"))
	env.Reconcile()
	env.ExpectRefusal(v1alpha1.ReasonInternalError, "web -> schema -> seed -> web")
	p.Clouds = cloud.All(component("web", "schema"))
	env.Reconcile()
	env.ExpectRefusal(v1alpha1.ReasonInternalError, "web depends on schema")

	p.Clouds = cloud.All(component("web", "schema"), component("schema"))
	if env.Reconcile(); env.Resource("schema") == nil || env.Resource("web") != nil {
		t.Errorf("only the schema should come first: %v", env.Refs)
	}
	if env.Reconcile(); env.Resource("web") == nil {
		t.Errorf("web should follow: %v", env.Refs)
	}
}
