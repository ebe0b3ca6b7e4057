package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sandbox"
	"github.com/acme/function-appenv/tools/toolchain"
)

const (
	team     = "payments"
	creators = 10
	// calm is how long nothing must change before a fleet counts as settled. It
	// is longer than an operation in the simulated cloud.
	calm          = 5 * time.Second
	progressEvery = 15 * time.Second
)

// A result is what one fleet cost one contender.
type result struct {
	contender contender
	size      int
	// toReady runs from the first creation until all are Ready. It is zero for
	// a run that has no figures.
	toReady time.Duration
	// creation runs on until the fleet has settled; recheck is one more pass over it.
	creation, recheck counts
	problems          []string
}

func (r result) title() string { return fmt.Sprintf("%s, %d environments", r.contender.name, r.size) }

// A run is one fleet on a control plane of its own.
type run struct {
	result
	options
	sandbox *sandbox.Sandbox
	member  client.Client
	meter   *meter
	fleet   *fleet
}

func measureFleet(ctx context.Context, o options, c contender, size int) (result, error) {
	r := &run{options: o, result: result{contender: c, size: size}}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	r.say("starting the sandbox")
	var err error
	if r.meter, err = newMeter(ctx, o.runDir(c, size)); err != nil {
		return r.result, err
	}
	r.sandbox, err = sandbox.Start(ctx, sandbox.Options{
		Dir: filepath.Join(o.runDir(c, size), "sandbox"), CRDs: o.crds, Package: o.xpkg,
		// The peer's environments have no Role for their members, so ours get none.
		Values:         map[string]any{"membersReadAnySecret": true},
		APIServerFlags: r.meter.apiServerFlags(), CrossplaneFlags: r.meter.crossplaneFlags(),
	})
	if err != nil {
		return r.result, err
	}
	go func() { cancel(r.sandbox.Wait(ctx)) }()

	if err = r.measure(ctx); err != nil {
		// A process that died says more than the request that it failed.
		err = cmp.Or(context.Cause(ctx), err)
	}
	cancel(nil)
	return r.result, errors.Join(err, r.sandbox.Stop())
}

func (r *run) measure(ctx context.Context) (err error) {
	if err := r.installPeer(ctx); err != nil {
		return err
	}
	if err := r.meter.connect(r.sandbox.Admin.Config); err != nil {
		return err
	}
	if r.member, err = client.New(r.sandbox.Members[team].Config, client.Options{}); err != nil {
		return err
	}
	if r.fleet, err = watchFleet(ctx, r.sandbox.Admin.Config); err != nil {
		return err
	}
	_, before, err := r.awaitCalm(ctx)
	if err != nil {
		return err
	}
	if err := r.checkOneRevision(ctx); err != nil {
		return err
	}

	started := time.Now()
	if err := r.createAndAwait(ctx); err != nil {
		return err
	}
	toReady := time.Since(started)
	r.say("all Ready after %s; waiting for the last writes", toReady.Round(time.Second))
	created, calmed, err := r.awaitCalm(ctx)
	if err != nil {
		return err
	}
	r.creation = created.since(before)
	if err := r.creation.checkCounted(r.size); err != nil {
		return err
	}

	end := calmed
	if r.rechecks {
		r.say("settled; having every environment rechecked")
		if err := r.nudge(ctx); err != nil {
			return err
		}
		if _, end, err = r.awaitCalm(ctx); err != nil {
			return err
		}
		if r.recheck, err = end.since(calmed).withoutNudges(r.size); err != nil {
			return err
		}
	}
	r.toReady = toReady
	r.problems = r.fleet.problems(r.contender, r.size, passwordsIn(r.sandbox.Provider.Cloud()))
	if end.breakerOpens > 0 {
		r.problems = append(r.problems, fmt.Sprintf("Crossplane counts %.0f circuit breakers opened", end.breakerOpens))
	}
	return nil
}

func (r *run) installPeer(ctx context.Context) error {
	if r.contender.peer == "" {
		return nil
	}
	composition, err := readManifest(r.contender.file)
	if err != nil {
		return err
	}
	composition.SetName(r.contender.composition)
	return r.sandbox.InstallPeer(ctx, r.contender.peer, composition)
}

// checkOneRevision catches a Composition that Crossplane hashes differently each
// time, since it would move the fleet between the revisions for ever.
func (r *run) checkOneRevision(ctx context.Context) error {
	admin, err := client.New(r.sandbox.Admin.Config, client.Options{})
	if err != nil {
		return err
	}
	revisions := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "apiextensions.crossplane.io/v1", "kind": "CompositionRevisionList"}}
	if err := admin.List(ctx, revisions, client.MatchingLabels{"crossplane.io/composition-name": r.contender.composition}); err != nil {
		return fmt.Errorf("cannot list the Composition's revisions: %w", err)
	}
	if n := len(revisions.Items); n != 1 {
		return fmt.Errorf("there are %d revisions of Composition %s instead of one: look for keys that YAML cannot order, such as 1GiB, 5GiB and 10GiB", n, r.contender.composition)
	}
	return nil
}

// readManifest reads a file of the checkout.
func readManifest(file string) (*unstructured.Unstructured, error) {
	root, err := toolchain.Root()
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(root, file))
	if err != nil {
		return nil, err
	}
	manifest := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(text, manifest); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}
	return manifest, nil
}

func (r *run) createAndAwait(ctx context.Context) error {
	limit := cmp.Or(r.timeout, 3*time.Minute+time.Duration(r.size)*3*time.Second)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return r.create(ctx) })
	g.Go(func() error {
		started, progress := time.Now(), time.Tick(progressEvery)
		for r.fleet.count().ready < r.size {
			select {
			case <-time.After(200 * time.Millisecond):
			case <-progress:
				r.say("%s after %s", r.fleet.count(), time.Since(started).Round(time.Second))
			case <-ctx.Done():
				return fmt.Errorf("only %s within the --timeout of %s", r.fleet.count(), limit)
			}
		}
		return nil
	})
	return g.Wait()
}

// create asks, as a member of the team, for copies of the example environment.
func (r *run) create(ctx context.Context) error {
	example, err := readManifest("example/xr.yaml")
	if err != nil {
		return err
	}
	object.Object(example.Object).Set("spec.crossplane.compositionRef.name", r.contender.composition)
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(creators)
	for i := range r.size {
		xr := example.DeepCopy()
		xr.SetName(environmentName(i))
		g.Go(func() error {
			if err := r.member.Create(ctx, xr); err != nil {
				return fmt.Errorf("cannot create %s: %w", xr.GetName(), err)
			}
			return nil
		})
	}
	return g.Wait()
}

// nudge annotates every environment, which makes Crossplane recheck it now
// instead of in up to ten minutes.
func (r *run) nudge(ctx context.Context) error {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"nudged":"once"}}}`))
	for i := range r.size {
		xr := &unstructured.Unstructured{Object: kube.ScopeNamespaced.Manifest(team, environmentName(i), "", nil)}
		if err := r.member.Patch(ctx, xr, patch); err != nil {
			return fmt.Errorf("cannot annotate %s: %w", xr.GetName(), err)
		}
	}
	return nil
}

func environmentName(i int) string { return fmt.Sprint("shop-", i) }

// awaitCalm waits until nothing changes and Crossplane has worked off its queue.
// It returns the counts at the end of that work, and now. Frequent rechecks can
// keep the queue from ever emptying; then it waits for one pass over the fleet,
// and does not hold that pass against the contender.
func (r *run) awaitCalm(ctx context.Context) (done, now counts, err error) {
	limit := 2*time.Minute + time.Duration(r.size)*time.Second/2
	if done, err = r.meter.read(ctx); err != nil {
		return done, now, err
	}
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); {
		if err := sleep(ctx, calm); err != nil {
			return done, now, err
		}
		if now, err = r.meter.read(ctx); err != nil {
			return done, now, err
		}
		switch recent := now.since(done); {
		case recent.total().changes > 0:
			done = now
		case now.backlog == 0:
			return now, now, nil
		case recent.reconciles >= float64(r.size):
			return done, now, nil
		}
	}
	return done, now, fmt.Errorf("the fleet has not settled after %s", limit)
}

func (r *run) say(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", r.title(), fmt.Sprintf(format, args...))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
