//go:build e2e

package recovery_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	rest "github.com/acme/function-appenv/client"
	"github.com/acme/function-appenv/internal/object"
)

// An application opens ten connections a second to each service, with the Secret that it holds.
type application struct {
	held   atomic.Pointer[secret]
	opened atomic.Int64
	// stop returns the first failure.
	stop func() error
	// all are the Secrets that it has held.
	all []secret
}

func (r *rig) startApplication(t *testing.T, s secret) *application {
	t.Helper()
	a := &application{}
	a.hold(s)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	var failure atomic.Pointer[error]
	running.Go(func() {
		for tick := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-tick {
			s, ctx := *a.held.Load(), context.WithoutCancel(ctx)
			if err := errors.Join(r.sql(ctx, s, "SELECT FROM orders"), r.ping(ctx, s)); err != nil {
				failure.CompareAndSwap(nil, &err)
			}
			a.opened.Add(1)
		}
	})
	a.stop = func() error {
		cancel()
		if running.Wait(); failure.Load() != nil {
			return *failure.Load()
		}
		return nil
	}
	t.Cleanup(func() { _ = a.stop() })
	return a
}

func (a *application) hold(s secret) {
	a.held.Store(&s)
	a.all = append(a.all, s)
}

// rotateUnderLoad has applications read the Secret as late as they may: once a rotation is over.
func rotateUnderLoad(t *testing.T, r *rig) {
	t.Helper()
	applications := map[string]*application{}
	for _, cloud := range clouds {
		applications[cloud] = r.startApplication(t, r.member.secret(t, cloud))
	}
	for i, accident := range []struct {
		name   string
		happen func(*testing.T)
	}{
		{"nothing", func(*testing.T) {}},
		{"each Job", r.killJobs},
		{"the function", func(t *testing.T) { t.Helper(); r.awaitJob(t); r.KillFunction(); must(t, r.StartFunction(t.Context())) }},
		{"Crossplane", func(t *testing.T) { t.Helper(); r.awaitJob(t); must(t, r.RestartCrossplane(t.Context())) }},
		{"the server", func(t *testing.T) { t.Helper(); r.KillServer(0); must(t, r.StartServer(t.Context(), 0)) }},
	} {
		r.askForRotations(t, accident.name == "the server")
		accident.happen(t)
		together(t, "a rotation in which "+accident.name+" is killed", clouds, func(t *testing.T, cloud string) {
			t.Helper()
			r.member.await(t, cloud, func(s v1alpha1.Status) bool { return isReady(s) && s.Credentials.State == v1alpha1.Rotated })
			a, now := applications[cloud], r.member.secret(t, cloud)
			before := a.all[i]
			if now["PGUSER"] == before["PGUSER"] || now["PGPASSWORD"] == before["PGPASSWORD"] || (now["REDIS_PASSWORD"] != before["REDIS_PASSWORD"]) != rotatesCache(cloud) {
				t.Fatalf("the Secret went from %v to %v", before, now)
			}
			for j, logins := range [][2]secret{{before, now}, {now, before}} {
				table := fmt.Sprintf("made_%d_%d", i, j)
				must(t, r.sql(t.Context(), logins[0], "CREATE TABLE "+table+" (id serial)"))
				must(t, r.sql(t.Context(), logins[1], "ALTER TABLE "+table+" ADD note text; INSERT INTO "+table+" DEFAULT VALUES; COMMENT ON TABLE orders IS 'ours'"))
			}
			a.hold(now)
		})
	}
	together(t, "a revocation ends every earlier password", clouds, func(t *testing.T, cloud string) {
		t.Helper()
		a := applications[cloud]
		must(t, a.stop())
		t.Logf("%d connections to each service, and none failed", a.opened.Load())
		r.revoke(t, cloud, a.all)
	})
}

func rotatesCache(cloud string) bool { return cloud == "aws" || cloud == "onprem" }

func (r *rig) askForRotations(t *testing.T, throughServer bool) {
	t.Helper()
	api, err := rest.New(r.ServerURL(0), r.Members[team].Config.BearerToken, nil)
	must(t, err)
	for _, cloud := range clouds {
		if throughServer {
			_, err := api.Rotate(t.Context(), restapi.Key{Namespace: team, Name: cloud}, restapi.RotateRequest{})
			must(t, err)
		} else {
			r.member.run(t, "rotate --yes "+cloud, "published once it has been proven")
		}
	}
	r.member.refused(t, "rotate --yes "+clouds[len(clouds)-1], "is under way")
}

func (r *rig) awaitJob(t *testing.T) {
	t.Helper()
	eventually(t, func() error {
		if len(r.all(t, "batch/v1", "Job")) == 0 {
			return errors.New("there is no Job")
		}
		return nil
	})
}

// killJobs deletes each Job the first time that it is seen, until the rotations are over.
func (r *rig) killJobs(t *testing.T) {
	t.Helper()
	killed := map[string]bool{}
	eventually(t, func() error {
		for _, job := range r.all(t, "batch/v1", "Job") {
			if !killed[job.Name()] {
				killed[job.Name()] = true
				must(t, client.IgnoreNotFound(r.kube.Delete(t.Context(), named("batch/v1", "Job", job.Name()), client.PropagationPolicy("Background"))))
			}
		}
		for _, env := range r.all(t, v1alpha1.APIVersion, v1alpha1.Kind) {
			if len(killed) == 0 || env.Text("status.credentials.state") != string(v1alpha1.Rotated) {
				return fmt.Errorf("%s: %s", env.Name(), env.Text("status.message"))
			}
		}
		return nil
	})
}

func (r *rig) revoke(t *testing.T, cloud string, earlier []secret) {
	t.Helper()
	open, err := r.connect(t.Context(), earlier[len(earlier)-1])
	must(t, err)
	r.member.refused(t, "rotate --revoke "+cloud, "Every earlier password", "pass --yes")
	r.member.run(t, "rotate --revoke --yes --wait "+cloud)
	r.member.run(t, "get "+cloud, "earlier ones revoked at")
	if err := open.Ping(t.Context()); err == nil {
		t.Error("a connection outlived its password")
	}
	for i, s := range earlier {
		if err := r.sql(t.Context(), s, "SELECT"); err == nil || !strings.Contains(err.Error(), "SQLSTATE 28") {
			t.Errorf("the database answers password %d with %v", i, err)
		}
		if err := r.ping(t.Context(), s); rotatesCache(cloud) && (err == nil || !strings.Contains(err.Error(), "WRONGPASS")) {
			t.Errorf("the cache answers password %d with %v", i, err)
		}
	}
	now := r.member.secret(t, cloud)
	r.expectRows(t, now, "first")
	must(t, r.ping(t.Context(), now))
	r.expectUnlogged(t, append(earlier, now))
}

func (r *rig) expectUnlogged(t *testing.T, secrets []secret) {
	t.Helper()
	logs := os.DirFS(filepath.Dir(r.ServerLog(0)))
	names, err := fs.Glob(logs, "*.log")
	if must(t, err); len(names) == 0 {
		t.Fatal("there are no logs")
	}
	for _, name := range names {
		log, err := fs.ReadFile(logs, name)
		must(t, err)
		for _, s := range secrets {
			if strings.Contains(string(log), s["PGPASSWORD"]) || strings.Contains(string(log), s["REDIS_PASSWORD"]) {
				t.Errorf("a password is in %s", name)
			}
		}
	}
}

// beginSchedule returns the check, so that other stories fill the wait.
func beginSchedule(t *testing.T, r *rig) func(*testing.T) {
	t.Helper()
	r.member.run(t, "create scheduled --services database --rotate-every 1m")
	due := r.member.await(t, "scheduled", func(s v1alpha1.Status) bool { return s.Credentials != nil && s.Credentials.DueAt != nil }).Credentials.DueAt
	return func(t *testing.T) {
		t.Helper()
		r.member.await(t, "scheduled", func(s v1alpha1.Status) bool { return s.Credentials.RotatedAt != nil })
		r.member.run(t, "update scheduled --rotate-every never --yes --wait")
		asked := map[string]int{}
		for replica := range 2 {
			log, err := os.ReadFile(r.ServerLog(replica))
			must(t, err)
			for line := range strings.Lines(string(log)) {
				if _, rest, scheduled := strings.Cut(line, "dueAt"); scheduled && strings.Contains(line, "OK") {
					asked[strings.Trim(rest, `":= `)[:len("2006-01-02T15:04:05")]]++
				}
			}
		}
		// A slow machine may see the next one fall due.
		var entries int
		for _, s := range r.all(t, "v1", "Secret") {
			if key := s.Annotation(object.AnnotationKey); strings.HasPrefix(s.Name(), "scheduled-db-login-") {
				_, _ = fmt.Sscanf(key, "db-login-%d", &entries)
			}
		}
		if asked[due.UTC().Format("2006-01-02T15:04:05")] != 1 || entries != len(asked) {
			t.Errorf("two replicas asked %v, for the first at %s, and there were %d rotations", asked, due, entries)
		}

		config := *r.Admin.Config
		config.Impersonate.UserName = "system:serviceaccount:crossplane-system:appenv-server"
		server, err := client.New(&config, client.Options{})
		must(t, err)
		for _, patch := range []string{`{"spec":{"parameters":{"dbSize":"large"}}}`, `{"metadata":{"annotations":{"platform.acme.io/revoke":"1"}}}`} {
			err := server.Patch(t.Context(), named(v1alpha1.APIVersion, v1alpha1.Kind, "scheduled"), client.RawPatch(types.MergePatchType, []byte(patch)))
			if err == nil || !strings.Contains(err.Error(), "The server may change nothing but") {
				t.Errorf("the server's patch %s gave %v", patch, err)
			}
		}
	}
}
