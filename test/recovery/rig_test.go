//go:build e2e

// Package recovery_test tells the stories of rotation and recovery on the sandbox, through
// the command line, with real PostgreSQL and Valkey behind the simulated clouds.
package recovery_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cli"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sandbox"
	"github.com/acme/function-appenv/test/rigs/sandbox/sandboxtest"
)

const (
	team     = "payments"
	patience = 3 * time.Minute
)

var clouds = []string{"aws", "azure", "gcp", "onprem"}

type (
	fields = map[string]any
	secret = map[string]string
)

type rig struct {
	*sandbox.Sandbox
	kube          client.Client
	member, admin user
}

func start(t *testing.T, options sandbox.Options) *rig {
	t.Helper()
	log.SetLogger(logr.Discard())
	options.Values = fields{"settings": fields{"onprem": fields{"backup": fields{"method": "plugin", "objectStore": "backups"}}}}
	s := sandboxtest.Start(t, sandboxtest.Hurried(options))
	kube, err := client.New(s.Admin.Config, client.Options{})
	must(t, err)
	return &rig{s, kube, user{s.Members[team].Kubeconfig, team}, user{s.Admin.Kubeconfig, team}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(200 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", patience, err)
		}
	}
}

// together runs a test for each name at once, and ends the story if one fails.
func together(t *testing.T, what string, names []string, test func(t *testing.T, name string)) {
	t.Helper()
	if !t.Run(what, func(t *testing.T) {
		done := make(chan bool)
		for _, name := range names {
			go func() { done <- t.Run(name, func(t *testing.T) { test(t, name) }) }()
		}
		for range names {
			<-done
		}
	}) {
		t.FailNow()
	}
}

type user struct{ kubeconfig, namespace string }

// try runs the command with no terminal.
func (u user) try(args string) (stdout, stderr string, status int) {
	var out, errs strings.Builder
	if strings.Contains(args, "--wait") || strings.HasPrefix(args, "restore ") {
		args += " --timeout " + patience.String()
	}
	status = cli.Run(append(strings.Fields(args), "--kubeconfig", u.kubeconfig, "-n", u.namespace), strings.NewReader(""), &out, &errs)
	return out.String(), errs.String(), status
}

func (u user) expect(t *testing.T, status int, args string, texts ...string) string {
	t.Helper()
	stdout, stderr, got := u.try(args)
	if got != status {
		t.Fatalf("%s exited with %d, want %d:\n%s%s", args, got, status, stdout, stderr)
	}
	for _, text := range texts {
		if !strings.Contains(stdout+stderr, text) {
			t.Fatalf("%s did not say %q:\n%s%s", args, text, stdout, stderr)
		}
	}
	return stdout
}

func (u user) run(t *testing.T, args string, texts ...string) string {
	t.Helper()
	return u.expect(t, 0, args, texts...)
}

func (u user) refused(t *testing.T, args string, texts ...string) {
	t.Helper()
	u.expect(t, 1, args, texts...)
}

func read[T any](t *testing.T, u user, args string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(u.run(t, args+" -o json")), &value))
	return value
}

func (u user) get(t *testing.T, name string) v1alpha1.ApplicationEnvironment {
	t.Helper()
	return read[v1alpha1.ApplicationEnvironment](t, u, "get "+name)
}

func (u user) secret(t *testing.T, name string) secret {
	t.Helper()
	return read[secret](t, u, "connection "+name)
}

func (u user) await(t *testing.T, name string, done func(v1alpha1.Status) bool) v1alpha1.Status {
	t.Helper()
	var env v1alpha1.ApplicationEnvironment
	eventually(t, func() error {
		if env = u.get(t, name); !env.RotationSeen() || !done(env.Status) {
			return fmt.Errorf("%s has %+v", name, env.Status)
		}
		return nil
	})
	return env.Status
}

func isReady(s v1alpha1.Status) bool { return s.Phase == v1alpha1.PhaseReady }

func named(apiVersion, kind, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: fields{"apiVersion": apiVersion, "kind": kind, "metadata": fields{"namespace": team, "name": name}}}
}

func (r *rig) all(t *testing.T, apiVersion, kind string) (items []object.Object) {
	t.Helper()
	list := &unstructured.UnstructuredList{Object: fields{"apiVersion": apiVersion, "kind": kind + "List"}}
	must(t, r.kube.List(t.Context(), list, client.InNamespace(team)))
	for _, item := range list.Items {
		items = append(items, item.Object)
	}
	return items
}

// dial stands in for cluster DNS, which on-premises hosts need.
func (r *rig) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if strings.Contains(address, ".svc:") {
		var err error
		if address, err = r.Cluster.Resolve(address); err != nil {
			return nil, err
		}
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

func (r *rig) connect(ctx context.Context, s secret) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(s["DATABASE_URL"] + "&connect_timeout=20")
	if err != nil {
		return nil, err
	}
	config.DialFunc = r.dial
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	return pgx.ConnectConfig(ctx, config)
}

// sql runs statements on a new connection.
func (r *rig) sql(ctx context.Context, s secret, statements string) error {
	conn, err := r.connect(ctx, s)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statements)
	return errors.Join(err, conn.Close(ctx))
}

func (r *rig) expectRows(t *testing.T, s secret, want string) {
	t.Helper()
	conn, err := r.connect(t.Context(), s)
	must(t, err)
	var got string
	must(t, errors.Join(conn.QueryRow(t.Context(), "SELECT string_agg(item, ',' ORDER BY item) FROM orders").Scan(&got), conn.Close(t.Context())))
	if got != want {
		t.Fatalf("the orders are %q, want %q", got, want)
	}
}

const firstOrder = "CREATE TABLE orders (item text); INSERT INTO orders VALUES ('first')"

func (r *rig) ping(ctx context.Context, s secret) error {
	options, err := redis.ParseURL(s["REDIS_URL"])
	if err != nil {
		return err
	}
	if options.MaxRetries, options.ReadTimeout, options.DialTimeout = -1, 20*time.Second, 20*time.Second; options.TLSConfig != nil {
		options.TLSConfig.InsecureSkipVerify = true // Certificates have stories of their own.
	} else {
		options.Dialer = r.dial
	}
	cache := redis.NewClient(options)
	return errors.Join(cache.Ping(ctx).Err(), cache.Close())
}
