package expiry

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/watch"
)

var (
	created = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	due     = created.Add(3 * time.Hour)
)

func expiring() *kube.Environment {
	env := &kube.Environment{}
	env.ObjectMeta = metav1.ObjectMeta{Namespace: "payments", Name: "shop", UID: "first", CreationTimestamp: metav1.NewTime(created)}
	env.Spec.Parameters = v1alpha1.Parameters{Team: "payments", TTL: "3h"}
	env.Status = v1alpha1.Status{ExpiresAt: &metav1.Time{Time: due}, History: []v1alpha1.Revision{{Parameters: env.Spec.Parameters}}}
	return env
}

// A fakeCluster records what is done to its one environment.
type fakeCluster struct {
	env                *kube.Environment
	warnErr, deleteErr error
	cutOff             bool
	done               []string
	// watched is the watcher's copy. announced is the time in an earlier notice, and postponed the last one told.
	watched              *kube.Environment
	announced, postponed time.Time
}

func (c *fakeCluster) Get(context.Context, string, string) (*kube.Environment, error) {
	if c.env == nil {
		return nil, &kube.Error{Reason: restapi.ReasonNotFound}
	}
	return c.env, nil
}

func (c *fakeCluster) Warn(_ context.Context, _ *kube.Environment, reason, _ string) error {
	c.done = append(c.done, reason)
	return c.warnErr
}

func (c *fakeCluster) Announced(context.Context, *kube.Environment, time.Time) (time.Time, error) {
	return c.announced, nil
}

func (*fakeCluster) ExpiryHold(_ context.Context, env *kube.Environment) (string, error) {
	return env.ExpiryHold(), nil
}

func (c *fakeCluster) DeleteExactly(context.Context, *kube.Environment) error {
	if c.done = append(c.done, "delete"); c.deleteErr == nil {
		c.env = nil
	}
	return c.deleteErr
}

// sweeps runs one at each of those times after the expiry. The watcher's copy
// usually says that the environment is due, however stale that is.
func (c *fakeCluster) sweeps(s *Sweeper, times ...time.Duration) string {
	c.done = nil
	s.Cluster, s.Service, s.Log = c, c, slog.New(slog.DiscardHandler)
	s.Report = func(_ *watch.Environment, err error) {
		c.done = append(c.done, map[bool]string{true: "OK", false: "failed"}[err == nil])
	}
	s.Postponed = func(_ *watch.Environment, until time.Time) { c.postponed = until }
	s.Candidates = func() []*watch.Environment {
		if c.cutOff {
			return nil
		}
		return []*watch.Environment{watch.Describe(cmp.Or(c.watched, expiring()))}
	}
	for _, after := range times {
		s.sweep(context.Background(), due.Add(after))
	}
	return strings.Join(c.done, " ")
}

const second = time.Second

func TestAWarningComesWellBeforeEveryDeletion(t *testing.T) {
	const late = 30 * 24 * time.Hour
	for reason, tc := range map[string]struct {
		sweeps []time.Duration
		want   string
	}{
		"long before, nothing":                {[]time.Duration{-61 * time.Minute}, ""},
		"one warning, then deletion":          {[]time.Duration{-time.Hour, -time.Minute, -second, 0, second}, "ExpiresSoon Expired delete OK"},
		"one found overdue is only warned":    {[]time.Duration{late, late + second, late + time.Hour - second}, "ExpiresSoon"},
		"and deleted once it has had an hour": {[]time.Duration{late, late + time.Hour}, "ExpiresSoon Expired delete OK"},
	} {
		if got := (&fakeCluster{env: expiring()}).sweeps(&Sweeper{}, tc.sweeps...); got != tc.want {
			t.Errorf("%s: got %q, want %q", reason, got, tc.want)
		}
	}

	cluster, s := &fakeCluster{env: expiring(), warnErr: &kube.Error{Reason: restapi.ReasonForbidden}}, &Sweeper{}
	cluster.sweeps(s, -time.Hour)
	if cluster.warnErr = nil; cluster.sweeps(s, 0, second) != "ExpiresSoon" {
		t.Errorf("after a warning that failed: got %q", cluster.done)
	}
	cluster.cutOff = true
	cluster.sweeps(s, time.Minute)
	if cluster.cutOff = false; cluster.sweeps(s, time.Hour) != "Expired delete OK" {
		t.Errorf("after a time without the cluster: got %q", cluster.done)
	}
}

func TestOnlyWhatHasReallyExpiredIsDeleted(t *testing.T) {
	for reason, tc := range map[string]struct {
		change func(*fakeCluster)
		sweeps []time.Duration
		want   string
	}{
		"it was just extended":       {func(c *fakeCluster) { c.env.Spec.Parameters.TTL = "4h" }, []time.Duration{0}, ""},
		"its ttl was just removed":   {func(c *fakeCluster) { c.env.Spec.Parameters.TTL = "" }, []time.Duration{0}, ""},
		"it was just recreated":      {func(c *fakeCluster) { c.env.UID = "second" }, []time.Duration{0}, ""},
		"it was just protected":      {func(c *fakeCluster) { c.env.Status.Protected = true }, []time.Duration{0}, ""},
		"another replica deleted it": {func(c *fakeCluster) { c.env.DeletionTimestamp = &metav1.Time{Time: due} }, []time.Duration{0}, ""},
		"a change during the deletion is no failure": {
			func(c *fakeCluster) { c.deleteErr = &kube.Error{Reason: restapi.ReasonConflict} }, []time.Duration{0, second}, "Expired delete Expired delete",
		},
		"without the event, it stays": {
			func(c *fakeCluster) { c.warnErr = &kube.Error{Reason: restapi.ReasonForbidden} }, []time.Duration{0, second}, "Expired failed",
		},
		"a refusal is told, and tried again later": {
			func(c *fakeCluster) { c.deleteErr = &kube.Error{Reason: restapi.ReasonDenied} }, []time.Duration{0, second, retry},
			"Expired delete ExpiryBlocked failed Expired delete ExpiryBlocked failed",
		},
	} {
		cluster, s := &fakeCluster{env: expiring()}, &Sweeper{}
		cluster.sweeps(s, -time.Hour)
		tc.change(cluster)
		if got := cluster.sweeps(s, tc.sweeps...); got != tc.want {
			t.Errorf("%s: got %q, want %q", reason, got, tc.want)
		}
	}
}

func TestWhatIsRefusedOrOutOfDateIsKept(t *testing.T) {
	condition := func(kind string, status metav1.ConditionStatus) func(*kube.Environment) {
		return func(env *kube.Environment) { env.Status.Conditions = []metav1.Condition{{Type: kind, Status: status}} }
	}
	for reason, spoil := range map[string]func(*kube.Environment){
		"refused":                  condition(v1alpha1.ConditionValid, metav1.ConditionFalse),
		"a claim's pipeline fails": condition(v1alpha1.ConditionValid, metav1.ConditionUnknown),
		"the function is down":     condition("Synced", metav1.ConditionFalse),
		"paused":                   func(env *kube.Environment) { env.Annotations = map[string]string{"crossplane.io/paused": "true"} },
		"an edit is not taken up":  func(env *kube.Environment) { env.Spec.Parameters.DBSize = v1alpha1.SizeLarge },
		"nor is a generation":      func(env *kube.Environment) { env.Generation = 1; condition("Synced", metav1.ConditionTrue)(env) },
	} {
		cluster, s := &fakeCluster{env: expiring()}, &Sweeper{}
		cluster.sweeps(s, -time.Hour)
		spoil(cluster.env)
		got := []string{cluster.sweeps(s, 0)} // The watcher has not seen it yet.
		cluster.watched = cluster.env
		got = append(got, cluster.sweeps(s, second, 2*second, 9*time.Hour))
		cluster.env, cluster.watched = expiring(), nil
		got = append(got, cluster.sweeps(s, 10*time.Hour, 11*time.Hour-second), cluster.sweeps(s, 11*time.Hour))
		if want := "|ExpiryBlocked ExpiryBlocked|ExpiresSoon|Expired delete OK"; strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, want %q", reason, got, want)
		}
	}
}

func TestARestartKeepsToTheTimeAnnounced(t *testing.T) {
	cluster := &fakeCluster{env: expiring(), announced: due.Add(30 * time.Minute)}
	if got := cluster.sweeps(&Sweeper{}, time.Minute, 30*time.Minute-second, 30*time.Minute); got != "ExpiresSoon Expired delete OK" || !cluster.postponed.Equal(cluster.announced) {
		t.Errorf("got %q, and told of %s", got, cluster.postponed)
	}
}
