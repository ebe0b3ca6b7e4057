package postgres

import (
	"cmp"
	"strings"

	"github.com/acme/function-appenv/internal/compose"
)

// Key returns the key of the resource that holds the data.
func (d *Database) Key() string { return d.key }

// Runs reports whether the database would let in someone who has a password.
func (d *Database) Runs() bool { return d.runs && d.Running.ID != "" && d.Running.Host != "" }

// TakesConnections reports whether the password that is published opens the
// database now. Applications may have more to wait for.
func (d *Database) TakesConnections() bool {
	return d.Runs() && d.report.Serving && d.report.Password != ""
}

// ReadHosts returns those of the replicas that serve.
func (d *Database) ReadHosts() []string { return d.report.ReadHosts }

// Name returns the name of the database within its server.
func (d *Database) Name() string { return cmp.Or(d.Running.Name, DatabaseName) }

// Owner returns the role whose password the cloud or the operator sets.
func (d *Database) Owner() string { return cmp.Or(d.Running.Owner, compose.Login) }

// Rename records the database's name and owner, where they are known.
func (d *Database) Rename(name, owner string) {
	unless := func(usual, value, was string) string {
		if value == usual {
			return ""
		}
		return cmp.Or(value, was)
	}
	d.Running.Name, d.Running.Owner = unless(DatabaseName, name, d.Running.Name), unless(compose.Login, owner, d.Running.Owner)
}

// Inherited returns the name and owner that the database is expected to have. Only
// one that was imported, or copied from such a one, has other than the usual.
func (d *Database) Inherited() (name, owner string) {
	last, source := d.b.Env.Previous.Database, d.b.Env.Required[requireSourceEnvironment]
	return cmp.Or(last.Name, source.Text("status.database.name"), DatabaseName), cmp.Or(last.Owner, source.Text("status.database.owner"), compose.Login)
}

// RotatedLogins starts the names of the logins that a rotation makes.
const RotatedLogins = "appenv_"

// OwnersPassword returns the owner's password if it is the one that is published, or else "".
func OwnersPassword(observed compose.Observed) string {
	published := observed.OwnConnection()
	if strings.HasPrefix(published.SecretValue("PGUSER"), RotatedLogins) {
		return ""
	}
	return published.SecretValue(Service.PasswordKey)
}
