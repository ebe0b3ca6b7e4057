//go:build e2e

package provider_test

import (
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/acme/function-appenv/test/rigs/provider/servers"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
	"github.com/acme/function-appenv/tools/toolchain"
)

// A realServer is PostgreSQL, whose owner has CREATEROLE and is no superuser.
type realServer struct {
	t        *testing.T
	pool     *servers.Pool
	id       string
	endpoint sim.Endpoint
}

const sqlPassword = "the-password"

func finish(job sim.Job) *sim.Outcome {
	for job() == nil { // The pool ends every task.
		time.Sleep(20 * time.Millisecond)
	}
	return job()
}

func startServer(t *testing.T, pool *servers.Pool, id string) *realServer {
	t.Helper()
	outcome := finish(pool.Start(sim.Server{ID: id, Engine: sim.PostgreSQL, User: "app", Database: "app", Passwords: []string{sqlPassword}}))
	must(t, outcome.Err)
	return &realServer{t, pool, id, outcome.Endpoint}
}

func (s *realServer) connect(user string) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(fmt.Sprintf("postgres://%s:%d/app?sslmode=require", s.endpoint.Host, s.endpoint.Port))
	must(s.t, err)
	config.User, config.Password = user, sqlPassword
	return pgx.ConnectConfig(s.t.Context(), config)
}

func (s *realServer) exec(user, sql string) {
	s.t.Helper()
	conn, err := s.connect(user)
	must(s.t, err)
	_, err = conn.Exec(s.t.Context(), sql)
	must(s.t, errors.Join(err, conn.Close(s.t.Context())))
}

// run runs the command of the first Job that the function composes for env.
func (s *realServer) run(p *testplane.Plane, env *testplane.Environment) func() error {
	s.t.Helper()
	var job sim.Object
	p.RunUntil(func() bool {
		for key, ref := range env.Refs {
			if sim.IsJob(ref) {
				job = env.Resource(key)
			}
		}
		return job != nil
	})
	try, err := sim.TryOf(p.Store, job)
	command, variables := try.Command, try.Env
	if err != nil || variables == nil || len(command) == 0 {
		s.t.Fatalf("there is no Job to run (%v): %s", err, env.Status().Message)
	}
	variables["PGHOST"], variables["PGPORT"], variables["PGPASSWORD"] = s.endpoint.Host, fmt.Sprint(s.endpoint.Port), sqlPassword
	return func() error { return finish(s.pool.RunClient(s.id, command, variables)).Err }
}

// The versions differ in which roles CREATEROLE may change.
func TestTheJobsScriptsOnRealPostgreSQL(t *testing.T) {
	programs, err := toolchain.Find(t.Context(), t.Output(), "valkey-server")
	must(t, err)
	for major, pin := range map[int]string{15: "15.18", 17: "17.10"} {
		t.Run(fmt.Sprint(major), func(t *testing.T) {
			dir, err := toolchain.Tree{Name: fmt.Sprint("postgresql-", major), Conda: []string{"postgresql=" + pin}}.Install(t.Context(), t.Output())
			must(t, err)
			programs["initdb"], programs["postgres"] = filepath.Join(dir, "bin", "initdb"), filepath.Join(dir, "bin", "postgres")
			pool, err := servers.NewPool(t.Context(), t.TempDir(), programs, log.New(t.Output(), "", 0))
			must(t, err)
			t.Cleanup(func() { must(t, pool.Close()) })

			t.Run("extensions", func(t *testing.T) { createsExtensions(t, startServer(t, pool, "extensions")) })
			t.Run("parameters", func(t *testing.T) { agreesOnParameters(t, startServer(t, pool, "parameters")) })
			t.Run("rotation", func(t *testing.T) { rotatesLogins(t, startServer(t, pool, "rotation")) })
			t.Run("logins", func(t *testing.T) { shutsOutLogins(t, startServer(t, pool, "logins"), major) })
		})
	}
}

func createsExtensions(t *testing.T, s *realServer) {
	t.Helper()
	p := testplane.New(t, testplane.AWS())
	p.Settings["dbExtensions"] = []any{"citext", "pg_trgm", "uuid-ossp", "missing"}
	if err := s.run(p, p.Create("payments", "broken", obj{"dbExtensions": []any{"citext", "missing"}}))(); err == nil || !strings.Contains(err.Error(), "missing") {
		t.Errorf("an extension that the server lacks gave: %v", err)
	}
	job := s.run(p, p.Create("payments", "shop", obj{"dbExtensions": []any{"pg_trgm", "uuid-ossp"}}))
	must(t, errors.Join(job(), job()))
	s.exec("app", `SELECT similarity('word', 'ward'), uuid_generate_v4()`)
	s.exec("app", `CREATE EXTENSION citext`) // The Job that failed has left nothing behind.
}

func shutsOutLogins(t *testing.T, s *realServer, major int) {
	t.Helper()
	const odd = `O'Brien "x"; DROP ROLE app $$ %I`
	create := func(name, options string) string {
		return fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s' %s;", pgx.Identifier{name}.Sanitize(), sqlPassword, options)
	}
	s.exec("app", create("reporting", "")+create(odd, "")+create("rdsadmin2", "")+create("deputy", "CREATEROLE")+
		`CREATE TABLE orders (id int); GRANT SELECT ON orders TO reporting;
		CREATE VIEW public.pg_roles AS SELECT * FROM pg_catalog.pg_roles WHERE false; ALTER ROLE app SET search_path = public, pg_catalog`)
	s.exec("deputy", create("deputys", ""))
	must(t, finish(s.pool.SetUser(s.id, "rdsproxyadmin", sqlPassword)).Err)

	p := testplane.New(t, testplane.AWS())
	p.Running(nil)
	job := s.run(p, p.Create("payments", "copy", obj{"restoreFrom": obj{"environment": "shop"}}))
	must(t, errors.Join(job(), job()))
	for user, admitted := range map[string]bool{
		"app": true, "rdsproxyadmin": true, "reporting": false, odd: false, "rdsadmin2": false, "deputy": false, "deputys": false,
	} {
		conn, err := s.connect(user)
		if refusal, _ := errors.AsType[*pgconn.PgError](err); admitted != (err == nil) || (!admitted && (refusal == nil || refusal.Code != "28000")) {
			t.Errorf("%s: want admitted %t, got: %v", user, admitted, err)
		} else if admitted {
			must(t, conn.Close(t.Context()))
		}
	}
	s.exec("app", "ALTER ROLE reporting LOGIN")
	s.exec("reporting", "SELECT FROM orders")

	// From 16, the owner may not change a role that a superuser made.
	must(t, finish(s.pool.SetUser(s.id, "outsider", sqlPassword)).Err)
	if err := job(); (err != nil) != (major >= 16) || (err != nil && !strings.Contains(err.Error(), "may not take LOGIN from outsider")) {
		t.Errorf("a superuser's role gave: %v", err)
	}
}
