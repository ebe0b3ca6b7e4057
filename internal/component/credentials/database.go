package credentials

import (
	"github.com/acme/function-appenv/internal/component/job"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/sqljob"
	"github.com/acme/function-appenv/internal/compose"
)

// Logins are the two roles that take turns.
var Logins = [2]string{postgres.RotatedLogins + "a", postgres.RotatedLogins + "b"}

// groupRole owns the objects where SQL makes the logins. From PostgreSQL 16 the first
// owner cannot grant itself to anyone, since no role administers itself.
const groupRole = "appenv_owner"

const keyUser = "PGUSER"

func isLogin(user string) bool { return user == Logins[0] || user == Logins[1] }

func otherThan(user string) string {
	if user == Logins[0] {
		return Logins[1]
	}
	return Logins[0]
}

// A Database is a cloud's part in rotating the database's passwords.
type Database struct {
	// Owner sets the password of the first owner.
	Owner Holder
	// Roles, if set, has an operator keep the logins, which Jobs do otherwise. It
	// reports whether they are as asked.
	Roles func(roles ...Role) bool
	// Standbys, if set, returns the servers beside the primary that take connections.
	// They are otherwise the read replicas.
	Standbys func() []string
}

// A Holder is a resource through which a service is given a password from a Secret.
type Holder interface {
	// Secret returns the name of the rotation's Secret that it is seen to refer to, or "".
	Secret() string
	// Refer has it refer to that Secret, and reports whether the password has been sent.
	Refer(secret, password string) (sent bool)
}

// A Role is one of the logins, as an operator is to keep it.
type Role struct {
	Name string
	// Secret has its new password. Without one it keeps what it has.
	Secret string
	// Locked roles have no password and cannot log in. Signals is true while it is to
	// end others' connections.
	Locked, Signals bool
}

type database struct {
	*rotation
	db    *postgres.Database
	cloud Database
	owner *owner
	// rolesHold is true if the operator has done as Roles asked.
	rolesHold bool
}

func newDatabase(b *compose.Builder, db *postgres.Database, cloud Database) *database {
	published := b.Observed.OwnConnection()
	d := &database{db: db, cloud: cloud, rotation: newRotation(b, postgres.Name, databaseEntries,
		login{published.SecretValue(keyUser), published.SecretValue(postgres.Service.PasswordKey)},
		"db-"+purposeSet, "db-"+purposeProve, "db-"+purposeRevoke, "db-"+purposeOwner)}
	d.steps, d.owner = d, &owner{b: b, db: db, holder: cloud.Owner}
	db.Logins = append(db.Logins, d.report)
	return d
}

func (d *database) component() compose.Component {
	return compose.Component{Name: "database-rotation", PartOf: postgres.Name, Build: func() {
		d.keepRoles()
		d.build()
		d.owner.build()
	}}
}

// report puts the login to publish in the place of the owner's.
func (d *database) report(report *postgres.Report) {
	replaced := d.cloud.Owner.Secret() != ""
	// An import may find the Secret of a released namesake, and must rotate nothing unasked.
	if d.choose(replaced || (isLogin(d.published.user) && !d.db.Imported())); !isLogin(d.offer.user) && !replaced {
		// Until the first login is proven, the cloud knows the owner's password best.
		if d.offer = (login{}); d.stray {
			d.offer, d.stray = d.latest.login(), false
		}
	}
	for _, e := range d.entries {
		report.Withheld = append(report.Withheld, e.login().password, e.previous().password)
	}
	report.Withheld = append(report.Withheld, d.owner.passwords()...)
	if d.offer.password == "" && !replaced {
		return
	}
	report.Withheld = append(report.Withheld, report.Password)
	report.User, report.Password = d.offer.user, d.offer.password

	// A database that replaced another lacks the login, and a restored Secret may be out of date.
	e, id := d.latest, d.db.Running.ID
	absent := e.proven() && id != "" && e.SetFor != id
	unconfirmed := !d.b.Env.HasServed(postgres.Name) && (!e.proven() || e.ProvenFor != d.provenIn())
	report.Serving = report.Serving && !absent && !unconfirmed && (!d.failing || !e.proven() || e.ProvenFor == d.provenIn())
}

func (d *database) provenIn() string { return compose.ShortHash(d.db.Running.ID + d.b.Env.Life()) }

func (d *database) scopes() (set, prove string) { return d.db.Running.ID, d.provenIn() }

func (d *database) fill(e *entry) {
	e.data[keyUsername], e.data[keyVerifier] = otherThan(d.published.user), verifier(e.login().password)
	if e.previous().password != "" {
		e.data[keyPreviousUsername] = d.published.user
	}
}

func (d *database) keepRoles() {
	e := d.stored()
	if d.cloud.Roles == nil || e == nil {
		return
	}
	user, ends := e.login().user, d.ends(e)
	d.rolesHold = d.cloud.Roles(
		Role{Name: user, Secret: e.name, Signals: ends && e.Revoking},
		Role{Name: otherThan(user), Locked: ends || e.previous().user != otherThan(user)},
	)
}

// asOwner returns the owner's login. The password that applications have held is used
// only while they still are to hold it, and is otherwise replaced first.
func (d *database) asOwner(e *entry) (_ sqljob.Login, usable bool) {
	if d.published.user == d.db.Owner() && d.cloud.Owner.Secret() == "" {
		return sqljob.Published(d.b), d.db.TakesConnections()
	}
	return d.owner.renew(e.Revoke)
}

func (d *database) set(e *entry) bool {
	as, usable := d.asOwner(e)
	if d.cloud.Roles != nil || !usable {
		return usable && d.rolesHold
	}
	return setLogin(e).AddAs(d.b, d.db, as).Succeeded()
}

func (d *database) prove(e *entry) job.Outcome {
	role := groupRole
	if d.cloud.Roles != nil {
		role = d.db.Owner()
	}
	j := proveLogin(d.db.Owner(), role)
	j.Standbys = d.standbys()
	return j.AddAs(d.b, d.db, e.sqlLogin())
}

func (d *database) unsent(*entry) bool { return false }

func (d *database) revoke(e *entry) job.Outcome {
	as, usable := d.asOwner(e)
	j := revokeLogins(e, d.db.Owner())
	j.Standbys = d.standbys()
	if d.cloud.Roles != nil {
		as, usable, j.SQL = e.sqlLogin(), usable && d.rolesHold, nothing
	}
	if !usable {
		return job.Outcome{}
	}
	return j.AddAs(d.b, d.db, as)
}

func (e *entry) sqlLogin() sqljob.Login {
	return sqljob.Login{User: e.login().user, Secret: e.name, Key: compose.PasswordKey}
}

func (d *database) standbys() []string {
	if d.cloud.Standbys != nil {
		return d.cloud.Standbys()
	}
	return d.db.ReadHosts()
}

func (d *database) effects(e *entry) (effects []compose.Effect) {
	if e.number == 1 && d.cloud.Roles == nil {
		effects = append(effects, compose.Risks("The first rotation hands what %s owns to the role %s, as which every login then acts. That locks each table for a moment.", d.db.Owner(), groupRole))
	}
	if lender := d.b.Observed.Lender(); lender != "" {
		effects = append(effects, compose.Risks("This concerns the environment's own database. Its applications use that of %s, which is rotated there.", lender))
	}
	return effects
}

// ownerPassword returns a function that gives the owner's password, or "" if that is
// unknown. first gives the one that it had before any rotation.
func (d *database) ownerPassword(first func() string) func() string {
	return func() string {
		switch {
		case d.cloud.Owner.Secret() != "":
			return d.owner.password()
		case d.latest.previous().user == d.db.Owner():
			return d.latest.previous().password
		case d.published.user == d.db.Owner():
			return d.published.password
		}
		return first()
	}
}
