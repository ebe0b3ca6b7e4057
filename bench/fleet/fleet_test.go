package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func environment(ready, responsive string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"metadata": map[string]any{"name": "shop-0"},
		"status": map[string]any{"phase": "Ready", "conditions": []any{
			map[string]any{"type": "Synced", "status": "True"},
			map[string]any{"type": "Ready", "status": ready},
			map[string]any{"type": "Responsive", "status": responsive},
		}},
	}}
}

func connection(database, cache string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "shop-0-connection"},
		Data:       map[string][]byte{appenv.databaseKey: []byte(database), appenv.cacheKey: []byte(cache)},
	}
}

func TestProblemsAreNoticedEvenIfTheyPass(t *testing.T) {
	sound, published := environment("True", "True"), connection("a", "b")
	for _, tc := range []struct {
		reason  string
		seen    []any
		deleted any
		inCloud string
		want    string
	}{
		{"Passwords may appear one at a time", []any{connection("a", ""), published, sound}, nil, "a b", ""},
		{"Never Ready", []any{published, environment("False", "True")}, nil, "a b", "1 not Ready at the end, such as shop-0"},
		{"A breaker that has closed again", []any{published, environment("True", "False"), sound}, nil, "a b", "1 reported an open circuit breaker, such as shop-0"},
		{"A password that changed back", []any{published, connection("c", "b"), published, sound}, nil, "a b", "1 passwords changed, such as shop-0-connection/PGPASSWORD"},
		{"A Secret that was deleted", []any{published, sound}, published, "a b", "1 deleted, such as shop-0-connection"},
		{"The cloud has another password", []any{published, sound}, nil, "a c", "1 without passwords of their own that the cloud accepts, such as shop-0"},
		{"A shared password", []any{connection("a", "a"), sound}, nil, "a a", "1 without passwords of their own that the cloud accepts, such as shop-0"},
		{"A stray database", []any{published, sound}, nil, "a b c", "the cloud has 3 passwords instead of 2"},
	} {
		f := newFleet()
		for _, o := range tc.seen {
			f.saw(o)
		}
		if tc.deleted != nil {
			f.sawDeleted(tc.deleted)
		}
		if got := strings.Join(f.problems(appenv, 1, strings.Fields(tc.inCloud)), "; "); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.reason, got, tc.want)
		}
	}
}

func TestAuditLogCountsEachFinishedLineOnce(t *testing.T) {
	line := func(user, resource, group string, code int) string {
		return fmt.Sprintf(`{"user":{"username":%q},"objectRef":{"resource":%q,"apiGroup":%q},"responseStatus":{"code":%d}}`+"\n", user, resource, group, code)
	}
	text := line(crossplaneUser, "events", "", 201) + line(crossplaneUser, "events", "events.k8s.io", 429) +
		line(providerUser, "instances", "rds", 409) + line("member", "instances", "rds", 200)
	log := auditLog{path: filepath.Join(t.TempDir(), "audit.log"), kinds: map[string]writes{}}
	for _, length := range []int{len(text) - 10, len(text), len(text)} {
		if err := os.WriteFile(log.path, []byte(text[:length]), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := log.catchUp(); err != nil {
			t.Fatal(err)
		}
	}
	want := map[string]writes{
		"events":        {requests: [writers]float64{byCrossplane: 2}, changes: 1},
		"instances.rds": {requests: [writers]float64{byProvider: 1, byOthers: 1}},
	}
	if diff := cmp.Diff(want, log.kinds, cmp.AllowUnexported(writes{})); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestVerdicts(t *testing.T) {
	cost := func(requests, changes float64) counts {
		return counts{reconciles: 1, kinds: map[string]writes{"secrets": {requests: [writers]float64{requests}, changes: changes}}}
	}
	got := verdicts([]result{
		{contender: appenv, size: 1, toReady: 2 * time.Second, creation: cost(10, 6), recheck: cost(10, 1)},
		{contender: peer, size: 1, toReady: time.Second, creation: cost(10, 5)},
		{contender: appenv, size: 2, problems: []string{"timed out"}},
		{contender: peer, size: 2, toReady: time.Second, creation: cost(10, 5)},
		{contender: appenv, size: 3, toReady: time.Second, creation: cost(10, 5)},
	})
	const want = `| Environments | Target                                                               | Result |
|--------------|----------------------------------------------------------------------|--------|
| 1            | All Ready, none lost, no password changed, no circuit breaker opened | met    |
| 1            | All Ready no later than the peer's                                   | MISSED |
| 1            | No more write requests than the peer                                 | met    |
| 1            | No more changes than the peer                                        | MISSED |
| 1            | No changes when the settled fleet is rechecked                       | MISSED |
| 2            | All Ready, none lost, no password changed, no circuit breaker opened | MISSED |
| 3            | All Ready, none lost, no password changed, no circuit breaker opened | met    |
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestARecheckLeavesOutTheNudgesAndMustCoverTheFleet(t *testing.T) {
	period := counts{calls: 4, reconciles: 2, kinds: map[string]writes{
		"applicationenvironments.platform.acme.io": {requests: [writers]float64{byCrossplane: 4, byOthers: 2}, changes: 3},
	}}
	if _, err := period.withoutNudges(3); err == nil {
		t.Error("two reconciles passed for a recheck of three environments")
	}
	got, err := period.withoutNudges(2)
	if want := (writes{requests: [writers]float64{byCrossplane: 4}, changes: 1}); err != nil || got.total() != want {
		t.Errorf("got %+v and %v, want %+v", got.total(), err, want)
	}
}
