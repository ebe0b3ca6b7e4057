package sqljob

import (
	"fmt"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// annotationLogins says, on a clone's database, whether its source's logins are
// open or closed. It is there, and not in the status, to outlast a restore of
// the control plane. A database without it may have logins of its own by now.
const (
	annotationLogins = v1alpha1.Group + "/source-logins"
	open, closed     = "open", "closed"
)

// closeLogins takes the cloud's own roles as a pattern. It tries every role
// before it fails, so that one report names all that it may not change. The
// source's search path comes with a copy, and is not trusted.
const closeLogins = `SET ROLE NONE; SET search_path = pg_catalog;
DO $do$
DECLARE
  copied record;
  refused text[];
BEGIN
  FOR copied IN SELECT oid, rolname FROM pg_roles WHERE rolcanlogin AND NOT rolsuper AND rolname <> session_user AND rolname !~ %s ORDER BY rolname LOOP
    BEGIN
      EXECUTE format('ALTER ROLE %%I NOLOGIN', copied.rolname);
      RAISE NOTICE 'took LOGIN from %%', copied.rolname;
    EXCEPTION WHEN insufficient_privilege THEN
      refused := refused || copied.rolname::text;
    END;
    BEGIN
      PERFORM pg_terminate_backend(pid) FROM pg_stat_activity WHERE usesysid = copied.oid;
    EXCEPTION WHEN insufficient_privilege THEN
      RAISE WARNING 'may not end the sessions of %%', copied.rolname;
    END;
  END LOOP;
  IF refused IS NOT NULL THEN
    RAISE 'may not take LOGIN from %%', array_to_string(refused, ', ');
  END IF;
END
$do$`

// logins takes LOGIN from the roles that a new clone has from its source.
func logins(b *compose.Builder, db *postgres.Database, cloud Cloud) compose.Component {
	var state string
	return compose.Component{
		Name: "database-logins", PartOf: postgres.Name, DependsOn: after(cloud.After),
		Observe: func() compose.State {
			state = loginState(b.Env, b.Observed[db.Key()].Object, db.TakesConnections())
			db.AdmitsOnlyOwner = state != ""
			return compose.State{}
		},
		Build: func() {
			if state == open && (Job{
				Purpose: "logins", Task: "shut out the source's other logins", SQL: fmt.Sprintf(closeLogins, Literal("^("+cloud.OwnRoles+")$")),
				Advice: "To go on with those logins as they are, remove restoreFrom.",
			}).Add(b, db) {
				state = closed
			}
			if state != "" {
				b.Built(db.Key()).Object.SetAnnotation(annotationLogins, state)
			}
		},
	}
}

// loginState is open only for a database that a new environment has had copied.
// One that the provider finds in the cloud instead may have been in use for
// years, and so may whatever follows one that was lost.
func loginState(env *compose.Environment, database object.Object, running bool) string {
	state := database.Annotation(annotationLogins)
	found := database.Annotation(postgres.AnnotationTakenOver) != "" || (running && !managed.CreationRecorded(database))
	switch {
	case database == nil && !env.HasServed(postgres.Name):
		return open
	case state == open && found, state == closed && managed.Creating(database):
		return ""
	}
	return state
}
