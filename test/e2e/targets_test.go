//go:build e2e

package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sim"
)

// addAccounts creates the provider configs that testdata/company.yaml names.
func (r *rig) addAccounts(t *testing.T, apiVersion, kind string) {
	t.Helper()
	for _, name := range []string{"dev", "prod"} {
		must(t, r.admin.Create(t.Context(), named(apiVersion, kind, "", name)))
	}
}

// fingerprint changes if a part is replaced or relabelled, or its spec changes.
// It waits for them to rest, since a new database's spec is tidied just after it is Ready.
func (e *environment) fingerprint(t *testing.T) (prints map[string]string) {
	t.Helper()
	within(t, patience, time.Second, func(context.Context) error {
		previous, tidying := prints, false
		prints = map[string]string{}
		for key, part := range e.parts(t) {
			prints[key] = fmt.Sprint(part.GetUID(), part.GetGeneration(), part.GetLabels(), part.GetDeletionTimestamp())
			tidying = tidying || strings.HasPrefix(part.GetAnnotations()["platform.acme.io/withheld-action"], "Update")
		}
		if tidying || !cmp.Equal(previous, prints) {
			return errors.New("the parts do not come to rest")
		}
		return nil
	})
	return prints
}

func (e *environment) expectFingerprint(t *testing.T, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, e.fingerprint(t)); diff != "" {
		t.Errorf("the parts of %s changed (-before +after):\n%s", e.name, diff)
	}
}

// expectPlace asks the simulated cloud where the database and the cache are.
func (e *environment) expectPlace(t *testing.T, target, config, region string) {
	t.Helper()
	account := sim.Ref{APIVersion: "aws.m.upbound.io/v1beta1", Kind: "ClusterProviderConfig", Name: config}
	if e.kind == v1alpha1.ClaimKind {
		account = sim.Ref{APIVersion: "aws.upbound.io/v1beta1", Kind: "ProviderConfig", Name: config}
	}
	parts, want := e.parts(t), sim.Location{Account: sim.Account(account), Region: region}
	if database, _ := e.Provider.Cloud().Database(object.Object(parts["rds-database"].Object).Text("spec.forProvider.identifier")); database.Location != want {
		t.Errorf("%s has its database in %v, want %v", e.name, database.Location, want)
	}
	if part := parts["redis-cache"]; part != nil {
		if cache, _ := e.Provider.Cloud().Cache(part.GetAnnotations()["crossplane.io/external-name"]); cache.Location != want {
			t.Errorf("%s has its cache in %v, want %v", e.name, cache.Location, want)
		}
	}
	if s := e.awaitReady(t); s.Target != target {
		t.Errorf("the status of %s has the target %q, want %q", e.name, s.Target, target)
	}
	for key, part := range parts {
		if got := part.GetLabels()[v1alpha1.LabelTarget]; got != target {
			t.Errorf("%s of %s is labelled with the target %q, want %q", key, e.name, got, target)
		}
	}
}

// references returns what Crossplane has begun to create for an environment.
func (r *rig) references(t *testing.T, namespace, name string) []any {
	t.Helper()
	xr := named(v1alpha1.APIVersion, v1alpha1.Kind, namespace, name)
	must(t, r.admin.Get(t.Context(), client.ObjectKeyFromObject(xr), xr))
	return object.Object(xr.Object).List("spec.crossplane.resourceRefs")
}

func testTargets(t *testing.T, r *rig) {
	dev, staging, prod := r.create(t, "dev", fields{}), r.create(t, "staging", fields{"tier": "staging"}), r.create(t, "prod", fields{"tier": "prod"})
	expectPlaces := func(t *testing.T) {
		t.Helper()
		for _, e := range []*environment{dev, staging, prod} {
			e.awaitReady(t)
		}
		dev.expectPlace(t, "dev-us", "dev", "us-west-2")
		staging.expectPlace(t, "dev-us", "dev", "us-west-2")
		prod.expectPlace(t, "prod-eu", "prod", "eu-west-1")
	}
	step(t, t.Run("each tier goes to its account and region", func(t *testing.T) {
		expectPlaces(t)
		dev.write(t, row)
	}))

	t.Run("a restore crosses targets only where the cloud can", func(t *testing.T) {
		from := fields{"environment": dev.name}
		near := r.create(t, "near", fields{"target": "lab", "restoreFrom": from})
		far := r.create(t, "far", fields{"tier": "prod", "deletionProtection": false, "restoreFrom": from})
		near.awaitReady(t)
		near.expectPlace(t, "lab", "dev", "us-west-2")
		near.expectRows(t, row)
		far.await(t, v1alpha1.PhaseFailed, "restoreFrom")
		if begun := r.references(t, team, far.name); len(begun) > 0 {
			t.Errorf("the refused copy has %v", begun)
		}
		near.delete(t)
		far.delete(t)
	})

	t.Run("no edit of an environment moves it", func(t *testing.T) {
		expectRefused(t, dev.tryEdit(t.Context(), fields{"target": "lab"}), "target")
		expectRefused(t, dev.tryEdit(t.Context(), fields{"tier": "prod"}), "target dev-us only takes dev, staging")
	})

	// The team search creates this while its default is allowed, and holds it back.
	waiting := named(v1alpha1.APIVersion, v1alpha1.Kind, "search", "waiting")
	t.Run("a team reaches no other target", func(t *testing.T) {
		const rule = "but team search may only use dev-us"
		expectRefused(t, r.asSearch(t, "named", fields{"team": "search", "target": "lab"}), "target is lab, "+rule)
		expectRefused(t, r.asSearch(t, "default", fields{"team": "search", "tier": "prod"}), "goes to prod-eu, "+rule)
		waiting.SetAnnotations(map[string]string{"crossplane.io/paused": "true"})
		object.Object(waiting.Object).Set("spec.parameters.team", "search")
		must(t, r.searchMember(t).Create(t.Context(), waiting))
		expectRefused(t, patch(t.Context(), r.searchMember(t), waiting, fields{"spec": fields{"parameters": fields{"tier": "prod"}}}), rule)
	})

	before := dev.fingerprint(t)
	t.Run("no edit of the settings moves one", func(t *testing.T) {
		dev.useValues(t, company(t, fields{
			"settings.targets.dev-us.defaultFor": []string{}, "settings.targets.lab.defaultFor": []string{"dev", "staging"},
			"settings.targets.dev-us.providerConfigRef.name": "prod", "settings.targets.dev-us.aws.region": "eu-central-1",
			"settings.targets.prod-eu.providerConfigRef.name": "dev", "settings.targets.prod-eu.aws.region": "us-east-1",
		}))
		// A new revision in the history shows that the function has run since.
		staging.edit(t, fields{"tier": "dev"})
		staging.awaitReady(t, func(s status) bool { return len(s.History) == 2 })
		expectPlaces(t)
		dev.expectFingerprint(t, before)
	})
	t.Run("nor takes a team where it may not go", func(t *testing.T) {
		member := r.searchMember(t)
		eventually(t, func(context.Context) error {
			if r.asSearch(t, "probe", fields{"team": "search"}, client.DryRunAll) == nil {
				return fmt.Errorf("the new default of %s is not in force", v1alpha1.TierDev)
			}
			return nil
		})
		must(t, patch(t.Context(), member, waiting, fields{"metadata": fields{"annotations": nil}}))
		eventually(t, func(ctx context.Context) error {
			if err := member.Get(ctx, client.ObjectKeyFromObject(waiting), waiting); err != nil || !strings.Contains(fmt.Sprint(waiting.Object["status"]), "tier dev goes to lab") {
				return fmt.Errorf("its status is %v (%w)", waiting.Object["status"], err)
			}
			return nil
		})
		if begun := r.references(t, "search", waiting.GetName()); len(begun) > 0 {
			t.Errorf("it has %v", begun)
		}
		must(t, member.Delete(t.Context(), waiting))
	})

	t.Run("removing a target that is in use is refused", func(t *testing.T) {
		values := company(t, fields{"teams": object.Object(company(t)).List("teams")[:1]})
		delete(object.Object(values).Child("settings.targets"), "dev-us")
		dev.useValues(t, values)
		dev.await(t, v1alpha1.PhaseDegraded, "dev-us")
		dev.expectFingerprint(t, before)
		dev.expectWritten(t)
	})
	dev.useValues(t, company(t))
	expectPlaces(t)

	prod.edit(t, fields{"deletionProtection": false})
	prod.awaitReady(t, func(s status) bool { return !s.Protected })
	for _, e := range []*environment{dev, staging, prod} {
		e.delete(t)
	}
}
