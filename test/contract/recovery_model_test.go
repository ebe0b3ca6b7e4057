package contract_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

var operations = flag.Int("operations", 0, "random operations of rotation and recovery on all clouds together, in place of the usual number")

const operationsPerLife = 500

// Each seed is a subtest: -run 'TestRandomOperations/aws/seed=17$' -operations 10000 replays one.
func TestRandomOperationsLoseNoRowAndPublishNoDeadPassword(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		done := map[string]int{}
		for seed := range cmp.Or(*operations/operationsPerLife/len(testplane.Clouds()), usualSequences()/20) {
			passed := t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) {
				l := newLife(t, p.Cloud, uint64(seed), done)
				for range operationsPerLife {
					l.act()
					l.check()
				}
				l.calmDown()
			})
			if !passed {
				return
			}
		}
		t.Log(done)
	})
}

// A life is an environment's, and its restored copy's, with what must stay true of them.
type life struct {
	t      *testing.T
	random *rand.Rand
	plane  *testplane.Plane
	// shop is what applications use. Its copy may be nil.
	shop, copied *holder
	// serial makes names and values new, and done counts the operations that applied.
	serial int
	done   map[string]int
	story  []string
}

// A holder is an environment, with what its own database must hold.
type holder struct {
	*testplane.Environment
	// rows is the last thing written. A copy may begin with any of possible.
	rows     string
	possible []string
	// snapshots has, for each label, all that the database held while it was being taken.
	snapshots map[string][]string
	// leaked are the Secrets from before the last request to revoke.
	leaked []secret
}

func newLife(t *testing.T, c *testplane.Cloud, seed uint64, done map[string]int) *life {
	t.Helper()
	l := &life{t: t, random: rand.New(rand.NewPCG(seed, 1)), plane: testplane.New(t, c), done: done}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("\n" + strings.Join(l.story[max(0, len(l.story)-120):], "\n"))
		}
	})
	l.plane.Archive()
	l.shop = l.hold(l.plane.Running(parameters{"dbSize": "large", "cacheNodes": 1 + l.random.IntN(2)}), "")
	return l
}

func (l *life) hold(env *testplane.Environment, possible ...string) *holder {
	return &holder{Environment: env, possible: possible, snapshots: map[string][]string{}}
}

func (l *life) next() string {
	l.serial++
	return strconv.Itoa(l.serial)
}

func (l *life) holders() []*holder {
	return slices.DeleteFunc([]*holder{l.copied, l.shop}, func(h *holder) bool { return h == nil })
}

func (l *life) any() *holder { return l.holders()[l.random.IntN(len(l.holders()))] }

// act does one operation that applies: a user's, a fault, or a step of Crossplane or the provider.
func (l *life) act() {
	type operation struct {
		name   string
		weight int
		do     func() (applies bool)
	}
	all := []operation{
		{"write", 20, l.write}, {"rotate", 10, l.rotate}, {"revoke", 5, l.revoke}, {"snapshot", 3, l.snapshot}, {"drop a snapshot", 2, l.dropSnapshot},
		{"restore", 5, l.restore}, {"swap", 8, l.swap}, {"delete the copy", 2, l.deleteCopy},
		{"undelete", 1, l.undelete}, {"release and import", 1, l.reimport}, {"restore the control plane", 1, l.loseControlPlane},
		{"fault", 8, l.fault}, {"kill a Job", 10, l.killJob}, {"restart the provider", 3, l.restartProvider}, {"unsettle Crossplane", 5, l.unsettle}, {"lift faults", 12, l.lift},
	}
	all = append(all, operation{"reconcile", 120, func() bool { l.reconcile(l.any()); return true }}, operation{"step", 140, func() bool { l.plane.Step(); return true }})
	for {
		if op := all[l.random.IntN(len(all))]; l.random.IntN(140) < op.weight {
			if l.story = append(l.story, op.name); op.do() {
				l.done[op.name]++
				break
			}
			l.story = l.story[:len(l.story)-1]
		}
	}
}

func (l *life) reconcile(h *holder) {
	h.Reconcile()
	l.story = append(l.story, fmt.Sprintf("  %s as %s: %s: %s %v", h.XR.Name(), h.Secret()["PGUSER"], h.Status().Phase, h.Status().Message, h.Refusal))
}

// check asserts the promises that hold at every moment.
func (l *life) check() {
	l.t.Helper()
	for _, h := range l.holders() {
		if h.Refusal != nil && h.Refusal.Reason != v1alpha1.ReasonInvalidParameters {
			l.t.Fatalf("%s is refused with %s: %s", h.XR.Name(), h.Refusal.Reason, h.Refusal.Message)
		}
		l.checkRows(h)
		l.checkSecret(h)
	}
}

func (l *life) checkRows(h *holder) {
	l.t.Helper()
	db, exists := h.Database()
	switch {
	case h.possible == nil && (!exists || db.Data != h.rows):
		l.t.Fatalf("the database of %s holds %q, want %q", h.XR.Name(), db.Data, h.rows)
	case h.possible != nil && h.XR.Text("status.phase") == "Ready":
		if !slices.Contains(h.possible, db.Data) {
			l.t.Fatalf("the database of %s begins with %q, want one of %q", h.XR.Name(), db.Data, h.possible)
		}
		h.rows, h.possible = db.Data, nil
	}
}

func (l *life) checkSecret(h *holder) {
	l.t.Helper()
	// A borrower's Secret is a copy, and follows its lender's by one reconcile.
	if owner := l.ownerOf(h); owner != h && owner != nil {
		if db, _ := owner.Database(); !db.Opens(h.Secret()) {
			lagging, killed := h.Lagging, h.Killed
			h.Lagging, h.Killed = nil, nil
			l.reconcile(h)
			h.Lagging, h.Killed = lagging, killed
		}
	}
	s := h.Secret()
	owner := l.ownerOf(h)
	// A copy that has yet to be Ready says so, and may be given its first password again.
	if h.possible != nil && (s["PGPASSWORD"] == "" || owner == nil || h == l.copied) {
		return
	}
	if owner == nil {
		l.t.Fatalf("the Secret of %s leads to no database: %v", h.XR.Name(), s)
	}
	if db, _ := owner.Database(); !db.Opens(s) {
		l.t.Fatalf("the published password of %s, for %s, does not open the database of %s", h.XR.Name(), s["PGUSER"], owner.XR.Name())
	}
	if cache, exists := h.Cache(); exists && s["REDIS_PASSWORD"] != "" && !slices.Contains(cache.Passwords, s["REDIS_PASSWORD"]) {
		l.t.Fatalf("the published password of %s does not open its cache", h.XR.Name())
	}
}

// ownerOf returns the one to whose database h's Secret leads, or nil.
func (l *life) ownerOf(h *holder) *holder {
	for _, other := range l.holders() {
		if host := other.Status().Database.Host; host != "" && host == h.Secret()["PGHOST"] {
			return other
		}
	}
	return nil
}

func (l *life) settle() {
	l.plane.RunUntil(func() bool {
		l.check()
		return false
	})
}

// calmDown ends the faults, does what the status advises, and expects all that was asked for.
func (l *life) calmDown() {
	l.t.Helper()
	l.story = append(l.story, "calm down")
	l.lift()
	for range 4 {
		l.settle()
		for _, h := range l.holders() {
			l.reconcile(h)
			l.followAdvice(h)
		}
		if !slices.ContainsFunc(l.holders(), func(h *holder) bool { return h.Refusal != nil || h.Status().Phase != "Ready" }) {
			break
		}
	}
	for _, h := range l.holders() {
		h.Expect("Ready")
		if c := h.Status().Credentials; c != nil && (c.State == v1alpha1.Rotating || c.State == v1alpha1.RotationFailed) {
			l.t.Fatalf("the rotation of %s has not ended: %+v", h.XR.Name(), c)
		}
		expectRefused(l.t, l.plane, h.Environment, h.leaked...)
	}
	if asked := l.shop.XR.Text("spec.parameters.databaseFrom.environment"); l.ownerOf(l.shop).XR.Name() != cmp.Or(asked, l.shop.XR.Name()) {
		l.t.Fatalf("databaseFrom is %q, and the Secret leads to %s", asked, l.ownerOf(l.shop).XR.Name())
	}
	l.settle()
	l.plane.ExpectRest()
}

func (l *life) followAdvice(h *holder) {
	for _, c := range h.Status().PendingChanges {
		if c.Approval != "" {
			h.Annotate(v1alpha1.AnnotationApproveChanges, c.Approval)
		}
	}
	for key, ref := range h.Refs {
		if !sim.IsJob(ref) || !h.Resource(key).Condition("Failed").IsTrue() {
			continue
		}
		// One that fails with no fault has a password that a restarted provider never sent.
		if _ = l.plane.Store.Delete(ref); strings.HasPrefix(key, "db-prove-owner") || strings.HasPrefix(key, "cache-revoke") {
			h.Annotate(v1alpha1.AnnotationRevoke, l.next())
		}
	}
}
