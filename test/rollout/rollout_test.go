//go:build rollout

package rollout_test

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sandbox"
	"github.com/acme/function-appenv/tools/toolchain"
)

// running holds each database and cache as the cloud runs it, and each password as it is published.
func (r *rig) running(t *testing.T) map[string]any {
	t.Helper()
	all := map[string]any{}
	for _, db := range r.Provider.Cloud().Databases() {
		db.Busy = ""
		all[db.ID] = db
	}
	for _, cache := range r.Provider.Cloud().Caches() {
		cache.Busy = ""
		all[cache.Name] = cache
	}
	for _, env := range r.environments(t) {
		secret, err := r.cluster.Secret(t.Context(), team, env.Status.ConnectionSecret)
		must(t, err)
		values := secret.SecretData()
		if values["PGPASSWORD"] == "" || values["REDIS_PASSWORD"] == "" {
			t.Fatalf("%s publishes no passwords", env.Name)
		}
		all[env.Name] = values["PGPASSWORD"] + " " + values["REDIS_PASSWORD"]
	}
	return all
}

// expectKept passes over what was made since before.
func (r *rig) expectKept(t *testing.T, before map[string]any) {
	t.Helper()
	now := r.running(t)
	maps.DeleteFunc(now, func(key string, _ any) bool { return before[key] == nil })
	if diff := cmp.Diff(before, now); diff != "" {
		t.Errorf("something was replaced, resized or given another password:\n%s", diff)
	}
}

func (r *rig) expectNoMoves(t *testing.T) {
	t.Helper()
	if moves, _ := r.seen(); moves != nil {
		t.Errorf("these went to the canary: %v", moves)
	}
}

func tiersOf(names []string) string {
	var tiers []string
	for _, name := range names {
		tier, _, _ := strings.Cut(name, "-")
		tiers = append(tiers, tier)
	}
	return strings.Join(slices.Compact(tiers), " ")
}

func expectRefused(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want a refusal with %q", err, text)
	}
}

func TestThirtyEnvironments(t *testing.T) {
	release := t.TempDir()
	must(t, toolchain.ExportRelease(t.Context(), release))
	r := start(t, sandbox.Options{Source: release})
	var manifests []object.Object
	for _, tier := range []string{"dev", "staging", "prod"} {
		for i := range 10 {
			manifests = append(manifests, r.manifest(fmt.Sprint(tier, "-", i)))
		}
	}
	r.apply(t, manifests...).expect(t, 0)
	r.awaitReady(t)
	before := r.running(t)

	step(t, t.Run("upgrading the chart from the release moves nothing", func(t *testing.T) {
		revisions := func() (names []any) {
			for _, env := range r.environments(t) {
				names = append(names, env.Object.CrossplaneField("compositionRevisionRef.name"))
			}
			return names
		}
		had := revisions()
		r.LeaveSource()
		must(t, r.set(t, "canary", nil))
		r.rollout(t, "status").expect(t, 0, "no rollout")
		r.rollout(t, "plan").expect(t, 1, "no canary")
		must(t, r.set(t, "canary.package", r.build(t, v1alpha1.ChannelCanary, "v2.0.0", "")))
		for path, value := range map[string]any{"compositionRef.name": "aws.appenv-canary.environment", "compositionSelector.matchLabels": map[string]any{}} {
			stray := r.manifest("dev-stray")
			stray.Set("spec.crossplane."+path, value)
			r.apply(t, stray).expect(t, 1, "appenv-restrict-canary")
		}
		r.awaitReady(t)
		r.expectNoMoves(t)
		if now := revisions(); !slices.Equal(had, now) {
			t.Errorf("the revisions went from %v to %v", had, now)
		}
	}))

	step(t, t.Run("a good version reaches all in waves, though its run is killed", func(t *testing.T) {
		named := r.manifest("named")
		named.Set("spec.parameters.tier", "dev")
		named.Set("spec.crossplane.compositionRef.name", "aws.standard.environment")
		manifests = append(manifests, named)
		r.apply(t, named).expect(t, 0)
		r.awaitReady(t)
		r.launch(t, r.Members[team], "", r.binary, "rollout start").expect(t, 1, "may not get environmentrollouts")

		first := r.rollout(t, "start --wave dev:2s --wave staging:25s --wave prod:2s:approve --at-once 2")
		eventually(t, func() error {
			if waves := r.status(t).Waves; len(waves) == 0 || waves[0].Moved == 0 {
				return errors.New("nothing has moved")
			}
			return nil
		})
		must(t, first.Process.Kill())
		if said := first.expect(t, -1, "payments/named: Its manifest has a compositionRef"); strings.Contains(said, "Restarted") {
			t.Error("the plan has restarts")
		}
		expectRefused(t, r.set(t, "canary", nil), "while environments are on it")

		manifests = append(manifests, r.manifest("dev-late"), r.manifest("prod-late"))
		r.apply(t, manifests...).expect(t, 0)
		r.launch(t, r.Members[team], "", r.kubectl, "wait --for=condition=Ready --timeout=3m appenv/dev-late appenv/prod-late").expect(t, 0)
		second := r.rollout(t, "resume")
		r.awaitWave(t, 1, restapi.WaveSoaking)
		r.rollout(t, "resume").expect(t, 1, "admin is running the rollout")
		r.rollout(t, "start").expect(t, 1, "admin is running the rollout")
		r.rollout(t, "pause").expect(t, 0, "Paused")
		second.expect(t, 2, "Paused")

		r.rollout(t, "resume").expect(t, 2, "AwaitingApproval", "--approve wave-3")
		r.apply(t, manifests...).expect(t, 0)
		r.awaitReady(t, "dev", "staging")
		r.rollout(t, "resume").expect(t, 1, "--approve wave-3")
		r.rollout(t, "resume --approve wave-3").expect(t, 0, "AwaitingPromotion")
		r.apply(t, manifests...).expect(t, 0)
		r.awaitReady(t, "dev", "staging", "prod")
		if moves, restarts := r.seen(); len(moves) != 32 || tiersOf(moves) != "dev staging prod" || restarts != nil {
			t.Errorf("moved %v, and restarted %v", moves, restarts)
		}
		r.expectKept(t, before)
	}))

	step(t, t.Run("after the promotion all are on stable, and the canary can go", func(t *testing.T) {
		must(t, r.set(t, "function.package", r.build(t, v1alpha1.ChannelStable, "v2.0.0", "")))
		r.rollout(t, "resume").expect(t, 0, "Completed")
		must(t, r.set(t, "canary", nil))
		r.apply(t, manifests...).expect(t, 0)
		r.awaitReady(t)
		r.expectKept(t, before)
		if moves, restarts := r.seen(); moves != nil || restarts != nil {
			t.Errorf("moved %v, and restarted %v", moves, restarts)
		}
	}))

	step(t, t.Run("a version that would drop the caches is stopped by the plan", func(t *testing.T) {
		must(t, r.set(t, "canary.package", r.build(t, v1alpha1.ChannelCanary, "v2.1.0", "drops-the-cache")))
		r.rollout(t, "plan").expect(t, 1, "Stops the rollout", "payments/prod-3: Refusing to delete ReplicationGroup")
		r.rollout(t, "start --yes").expect(t, 1, "lose data in 33 environments, so nothing was moved")
		r.expectNoMoves(t)
	}))

	step(t, t.Run("a version that fails only when running halts in the first wave", func(t *testing.T) {
		must(t, r.set(t, "canary.package", r.build(t, v1alpha1.ChannelCanary, "v2.2.0", "fails-in-the-cloud")))
		r.rollout(t, "plan").expect(t, 2)
		r.rollout(t, "start --yes --soak 15s").expect(t, 1, "Halted", "The wave dev got worse", "Degraded", "30 minutes")
		r.awaitReady(t)
		if moves, _ := r.seen(); tiersOf(moves) != "dev" {
			t.Errorf("moved %v", moves)
		}
		r.expectKept(t, before)
	}))
}

func TestNewSettingsUnderClaims(t *testing.T) {
	r := start(t, sandbox.Options{Scope: sandbox.ScopeClaims})
	r.apply(t, r.manifest("dev-a"), r.manifest("staging-a"), r.manifest("staging-b")).expect(t, 0)
	r.awaitReady(t)
	must(t, r.set(t, "canary.settings.aws.dbSizes.small.storageGiB", 40))

	said := r.rollout(t, "start --yes --wave 33%:2s --wave rest:approve").expect(t, 1, "Cannot be undone", "payments/dev-a: ", "nothing was moved")
	r.expectNoMoves(t)
	code := regexp.MustCompile(`--approve (\w+)`).FindStringSubmatch(said)[1]
	r.rollout(t, "start --yes --wave 33%:2s --wave rest:approve --approve "+code).expect(t, 2, "AwaitingApproval")
	r.awaitReady(t, "dev")
	eventually(t, func() error {
		var grown []string
		for _, env := range r.environments(t) {
			if env.Status.Database.StorageGiB == 40 {
				grown = append(grown, env.Name)
			}
		}
		if !slices.Equal(grown, []string{"dev-a"}) {
			return fmt.Errorf("these have grown: %v", grown)
		}
		return nil
	})

	// What the plan could not have named is asked about before it moves.
	r.apply(t, r.manifest("staging-late")).expect(t, 0)
	r.awaitReady(t, "dev")
	r.rollout(t, "resume --approve wave-2").expect(t, 2, "were not in the plan", "payments/staging-late: ")
	r.launch(t, r.Admin, "", r.kubectl, "delete environmentrollout appenv").expect(t, 0)
	r.rollout(t, "start --yes").expect(t, 1, "has left 1 environment on the canary")
	r.rollout(t, "abort").expect(t, 0, "Aborted")
	r.awaitReady(t)
	if moves, _ := r.seen(); !slices.Equal(moves, []string{"dev-a"}) {
		t.Errorf("moved %v", moves)
	}
}
