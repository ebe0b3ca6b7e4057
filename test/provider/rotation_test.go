//go:build e2e

package provider_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

// rotatesLogins runs each of a simulated rotation's Jobs twice on the real server, whose
// owner keeps its password, since only a cloud changes that.
func rotatesLogins(t *testing.T, s *realServer) {
	t.Helper()
	p := testplane.New(t, testplane.AWS())
	env, ran := p.Running(obj{"services": []any{"database"}}), map[string]bool{}
	rotate := func(annotation, value string) map[string]string {
		env.Annotate(annotation, value)
		p.RunUntil(func() bool {
			for key, ref := range env.Refs {
				if job := env.Resource(key); sim.IsJob(ref) && job != nil && !ran[key] {
					try, err := sim.TryOf(p.Store, job)
					must(t, err)
					if try.Env["PGHOST"], try.Env["PGPORT"], ran[key] = s.endpoint.Host, fmt.Sprint(s.endpoint.Port), true; try.Env["PGUSER"] == "app" {
						try.Env["PGPASSWORD"] = sqlPassword
					}
					must(t, errors.Join(finish(s.pool.RunClient(s.id, try.Command, try.Env)).Err, finish(s.pool.RunClient(s.id, try.Command, try.Env)).Err))
				}
			}
			return false
		})
		return env.Secret()
	}
	as := func(secret map[string]string, sql string) error {
		return finish(s.pool.RunClient(s.id, []string{"psql", "--no-password", "--set=ON_ERROR_STOP=1", "--command", sql}, map[string]string{
			"PGHOST": s.endpoint.Host, "PGPORT": fmt.Sprint(s.endpoint.Port), "PGDATABASE": "app", "PGUSER": secret["PGUSER"], "PGPASSWORD": secret["PGPASSWORD"],
		})).Err
	}

	s.exec("app", `CREATE SCHEMA "O'Brien ""x"""; CREATE TABLE "O'Brien ""x""".old (id serial); CREATE ROLE reader; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader`)
	first := rotate(v1alpha1.AnnotationRotate, "1")
	s.exec("app", "CREATE TABLE by_owner ()")
	must(t, as(first, `CREATE TABLE by_first (); ALTER TABLE by_owner ADD note text; ALTER TABLE "O'Brien ""x""".old ADD note text`))
	second := rotate(v1alpha1.AnnotationRotate, "2")
	must(t, as(second, "ALTER TABLE by_first ADD note text; CREATE TABLE by_second (); SELECT 1 / has_table_privilege('reader', 'by_second', 'SELECT')::int"))
	must(t, as(first, "ALTER TABLE by_second ADD note text"))

	must(t, as(rotate(v1alpha1.AnnotationRevoke, "1"), "DROP TABLE by_owner, by_first, by_second"))
	for _, earlier := range []map[string]string{first, second} {
		if err := as(earlier, "SELECT"); err == nil || !strings.Contains(err.Error(), "password authentication failed") {
			t.Errorf("the revoked password of %s gave %v", earlier["PGUSER"], err)
		}
	}
}
