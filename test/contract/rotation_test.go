package contract_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/crdtest"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

type secret = map[string]string

func opens(env *testplane.Environment, s secret) (database, cache bool) {
	db, _ := env.Database()
	redis, _ := env.Cache()
	return db.Opens(s), slices.Contains(redis.Passwords, s["REDIS_PASSWORD"])
}

// rotate settles, and fails if the published passwords, or those that must last, ever stop working.
func rotate(t *testing.T, p *testplane.Plane, env *testplane.Environment, annotation string, lasting ...secret) secret {
	t.Helper()
	before := env.Secret()
	env.Annotate(annotation, p.Now.String())
	p.RunUntil(func() bool {
		for i, s := range append(lasting, env.Secret()) {
			if database, cache := opens(env, s); !database || !cache {
				t.Fatalf("Secret %d of %d opens the database: %t, the cache: %t; %s", i, len(lasting), database, cache, env.Status().Message)
			}
		}
		return false
	})
	env.Expect("Ready")
	now := env.Secret()
	if now["PGPASSWORD"] == before["PGPASSWORD"] || (now["REDIS_PASSWORD"] != before["REDIS_PASSWORD"]) != p.Cloud.RotatesCache {
		t.Fatalf("the passwords went from %v to %v", before, now)
	}
	if c := env.Status().Credentials; c.State != v1alpha1.Rotated || c.RotatedAt == nil || c.Login != now["PGUSER"] {
		t.Fatalf("the status has %+v", c)
	}
	return now
}

func expectRefused(t *testing.T, p *testplane.Plane, env *testplane.Environment, earlier ...secret) {
	t.Helper()
	for i, s := range earlier {
		if database, cache := opens(env, s); database || (cache && p.Cloud.RotatesCache) {
			t.Errorf("Secret %d still opens the database: %t, the cache: %t", i, database, cache)
		}
	}
}

func TestThePreviousPasswordWorksUntilTheRotationAfterAndNoneAfterARevocation(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		env := p.Running(parameters{"cacheNodes": 2})
		env.Write("orders")
		all := []secret{env.Secret()}
		for i := range 5 {
			all = append(all, rotate(t, p, env, v1alpha1.AnnotationRotate, all[i]))
			if expectRefused(t, p, env, all[:i]...); all[i+1]["PGUSER"] != []string{"appenv_a", "appenv_b"}[i%2] {
				t.Errorf("rotation %d published the login %s", i+1, all[i+1]["PGUSER"])
			}
		}
		last := rotate(t, p, env, v1alpha1.AnnotationRevoke)
		if expectRefused(t, p, env, all...); env.Status().Credentials.RevokedAt == nil {
			t.Error("the status has no time for the revocation")
		}
		rotate(t, p, env, v1alpha1.AnnotationRotate, last)
		env.ExpectData("orders")
		p.ExpectNoMistakes()
		if p.Round() || len(env.Refs) > len(p.Cloud.Kinds)+8 {
			t.Errorf("it does not rest, or keeps too much: %v", env.Refs)
		}
	})
}

func TestARevocationEndsTheFirstPassword(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		env := p.Running(nil)
		first := env.Secret()
		rotate(t, p, env, v1alpha1.AnnotationRevoke)
		expectRefused(t, p, env, first)
		p.ExpectNoMistakes()
	})
}

func TestAFailingRotationLeavesThePasswordAndIsTriedAgain(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		env := p.Running(nil)
		first := env.Secret()
		p.Sim.Inject(sim.Target{}, sim.FailJob, "")
		env.Annotate(v1alpha1.AnnotationRotate, "1")
		p.Settle()
		if database, cache := opens(env, first); !database || !cache || env.Secret()["PGPASSWORD"] != first["PGPASSWORD"] {
			t.Fatal("the published passwords changed, or stopped working")
		}
		if env.Expect("Degraded", "kubectl logs job/"); env.Status().Credentials.State != v1alpha1.RotationFailed || !env.Result.Usable {
			t.Errorf("the status has %+v", env.Status().Credentials)
		}
		p.Sim.LiftAll()
		rotate(t, p, env, v1alpha1.AnnotationRotate, first)
	})
}

func TestARequestThatComesBackAsksForNothing(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		env := p.Running(nil)
		rotate(t, p, env, v1alpha1.AnnotationRotate)
		inGit := env.XR.Annotation(v1alpha1.AnnotationRotate)
		env.Annotate(v1alpha1.AnnotationRotate, v1alpha1.ScheduledPrefix+"today")
		p.Settle()
		expectUntouched(t, env, func() {
			env.Annotate(v1alpha1.AnnotationRotate, inGit)
			p.Settle()
		})
	})
}

func TestTheNextRotationIsDueByTheParameterOrTheTier(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		p.Settings.Set("tiers.dev.rotateEvery", "30d")
		created := p.Now
		env := p.Running(nil)
		if due := env.Status().Credentials.DueAt; !due.Time.Equal(created.AddDate(0, 0, 30)) {
			t.Errorf("the first is due at %s", due)
		}
		env.Edit(parameters{"rotateEvery": "2h"})
		rotate(t, p, env, v1alpha1.AnnotationRotate)
		if c := env.Status().Credentials; c.DueAt.Sub(c.RotatedAt.Time) != 2*time.Hour {
			t.Errorf("the status has %+v", c)
		}
		env.Edit(parameters{"rotateEvery": "never"})
		if p.Settle(); env.Status().Credentials.DueAt != nil {
			t.Error("one is due, with rotateEvery: never")
		}
	})
}

func TestACloneAcceptsNoneOfItsSourcesLoginsAndRotatesItsOwn(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		source := p.Running(nil)
		source.Write("orders")
		all := []secret{source.Secret(), rotate(t, p, source, v1alpha1.AnnotationRotate), rotate(t, p, source, v1alpha1.AnnotationRotate)}
		clone := p.Create("payments", "copy", cloneOf(p, "shop"))
		p.Settle()
		clone.Expect("Ready")
		for range 3 {
			expectRefused(t, p, clone, all...)
			rotate(t, p, clone, v1alpha1.AnnotationRotate, clone.Secret())
		}
		clone.ExpectData("orders")
		p.ExpectNoMistakes()
	})
}

func TestARotationPassesTheRealCRDsAndKeepsPasswordsInSecrets(t *testing.T) {
	providers := crdtest.RealProviders(t)
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		env := p.Running(nil)
		var passwords, public []string
		for i, annotation := range []string{v1alpha1.AnnotationRotate, v1alpha1.AnnotationRotate, v1alpha1.AnnotationRevoke} {
			env.Annotate(annotation, fmt.Sprint(i))
			p.SettleChecking(env, func(o object.Object) error {
				if o.Kind() == "Secret" {
					passwords = append(passwords, o.SecretValue("password"), o.SecretValue("verifier"), o.SecretValue("PGPASSWORD"))
					o = object.Object{"metadata": o["metadata"]}
				} else if err := providers.Check(o); err != nil {
					return err
				}
				encoded, err := json.Marshal([]any{o, env.XR, env.Result.Events})
				public = append(public, string(encoded))
				return err
			})
		}
		shown := strings.Join(public, "")
		for _, password := range passwords {
			if password != "" && strings.Contains(shown, password) {
				t.Errorf("the password %s is outside a Secret's data", password)
			}
		}
	})
}
