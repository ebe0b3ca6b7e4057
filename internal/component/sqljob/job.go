package sqljob

import (
	"cmp"
	"strings"

	"github.com/acme/function-appenv/internal/component/job"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
)

// A Job runs SQL in an environment's database, in one transaction. The SQL may be
// run more than once, and must hold no secret.
type Job struct {
	// Purpose is a word or two, which go into the Job's key and name.
	Purpose string
	// Task says what it does, to follow "to": "create the extensions".
	Task string
	SQL  string
	// Advice, if set, follows the report of a failure.
	Advice string

	// Then, if set, runs once SQL is committed: on the primary, and on each of Standbys.
	Then     string
	Standbys []string
	// Variables are added to psql's environment.
	Variables []any
}

// A Login is a user, and the key of a Secret that has its password.
type Login struct{ User, Secret, Key string }

// Published returns the login that the environment's own database is published with.
func Published(b *compose.Builder) Login {
	return Login{b.Connection["PGUSER"], cmp.Or(b.Observed.OwnConnection().Name(), b.Env.Name+"-connection"), postgres.Service.PasswordKey}
}

// Add composes the Job as the published login, once the database takes connections,
// and reports whether it has succeeded. See job.Job's Add.
func (j Job) Add(b *compose.Builder, db *postgres.Database) (succeeded bool) {
	composed := j.connected(b, db, Published(b))
	if composed.Wait = b.Unmanaged; !db.TakesConnections() {
		composed.Wait = notYet
	}
	return composed.Add(b).Succeeded()
}

const notYet = "the database takes no connections yet"

// AddAs is Add for another login.
func (j Job) AddAs(b *compose.Builder, db *postgres.Database, as Login) job.Outcome {
	composed := j.connected(b, db, as)
	if !db.Runs() {
		composed.Wait = notYet
	}
	return composed.Add(b)
}

func (j Job) connected(b *compose.Builder, db *postgres.Database, as Login) job.Job {
	major := cmp.Or(compose.Major(db.Running.Version), db.Version)
	// Only the password comes from a Secret, which could still name an earlier database.
	composed := j.With(cmp.Or(db.ClientImage, strings.ReplaceAll(b.Env.Settings.SQLImage, "{version}", major)),
		job.Value("PGHOST", db.Running.Host), job.Value("PGPORT", compose.Count(db.Running.Port)), job.Value("PGUSER", as.User),
		job.Value("PGDATABASE", db.Name()), job.Value("PGSSLMODE", "require"), job.FromSecret("PGPASSWORD", as.Secret, as.Key))
	composed.Scope = db.Running.ID
	return composed
}

// With returns the Job for the database that the variables lead to.
func (j Job) With(image string, connection ...any) job.Job {
	command := []string{"psql", "--no-psqlrc", "--no-password", "--set=ON_ERROR_STOP=1", "--command", j.SQL}
	if j.Then != "" {
		command = append(command, "--command", j.Then)
		for _, host := range j.Standbys {
			command = append(command, "--command", `\connect - - `+Identifier(host), "--command", j.Then)
		}
	}
	return job.Job{
		Family: "db-" + j.Purpose, Task: j.Task, Advice: j.Advice, App: "appenv-sql",
		Image:     image,
		Command:   command,
		Variables: append(append([]any{job.Value("PGCONNECT_TIMEOUT", "10")}, connection...), j.Variables...),
	}
}

// Identifier quotes a name for SQL.
func Identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Literal quotes text for SQL, whatever standard_conforming_strings says.
func Literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}
