// Package postgres is the database as a component: all that is the same on
// every cloud. A cloud supplies its observation and its resources.
package postgres

import (
	"cmp"
	"net"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
)

// The same on every cloud. None can rename the database or its owner.
const (
	// Name is the component's and the service's.
	Name = "database"
	// Suffix ends the names of its resources.
	Suffix       = "-db"
	DatabaseName = "app"
	Port         = 5432
)

// Service is how the database appears to applications.
var Service = &compose.Service{
	Condition: v1alpha1.ConditionDatabaseReady, URLKey: "DATABASE_URL", PasswordKey: "PGPASSWORD",
	OtherKeys: []string{
		"NODE_DATABASE_URL", "JDBC_DATABASE_URL", "PGHOST", "PGPORT", "PGUSER", "PGDATABASE", "PGSSLMODE", "DATABASE_CA_CERT", KeyReadURL, KeyReadHosts,
	},
}

// A Report is what a cloud says of its database. Unknown values are left zero.
type Report struct {
	compose.State
	Status v1alpha1.DatabaseStatus
	// Launch stands in for the running values until those are known.
	Launch Launch
	// Creating is true while the provider is making the database. If there was
	// one before, that one is gone.
	Creating bool
	// Successor, if set, is how a database gets another id and keeps its data.
	Successor string

	User, DatabaseName string
	// CACert signs the server's certificate, where that is known.
	CACert string
	// ReadHosts are those of the replicas that serve, which Status.Replicas counts.
	ReadHosts []string
}

// Launch is the first request for a database.
type Launch struct {
	// Version is a major version.
	Version    string
	StorageGiB int
	// Committed is true once the database will come up this way, whatever is
	// asked from now on.
	Committed bool
}

// A Database is one environment's. Its values are set once it is observed.
type Database struct {
	// Running is what runs, as far as is known. The cloud adds what deleting it
	// would leave.
	Running v1alpha1.DatabaseStatus
	// Version is the major version to run.
	Version string
	// SendVersion is Version, unless the database is still coming up with
	// another: only once that runs is a change known to be an upgrade.
	SendVersion string
	// StorageFloorGiB is the storage that the database has, or is about to have.
	StorageFloorGiB int
	// HighAvailability is whether to run with a standby.
	HighAvailability bool
	// Standbys is how many instances high availability adds.
	Standbys int
	// Parameters are PostgreSQL's own settings, by name. It is nil if there are none.
	Parameters map[string]string
	// AdmitsOnlyOwner is true if a clone shuts out its source's other roles.
	AdmitsOnlyOwner bool
	// Unclaimed is true while its resource is observed, and is not the environment's.
	Unclaimed bool
	// ClientImage, if set, is the image that the database runs. It has psql and is pulled already, so Jobs use it.
	ClientImage string
	// Logins may each put another user and password into the report, in turn.
	Logins []func(*Report)

	b      *compose.Builder
	key    string
	report Report
	// runs is what the cloud says, whichever password is known.
	runs bool
}

// New returns the database whose data is in the resource with that key.
func New(b *compose.Builder, key string) *Database {
	d := &Database{b: b, key: key, Standbys: 1, Parameters: b.Env.Settings.ParametersFor(b.Env.Parameters.Tier)}
	if d.Imported() {
		d.Parameters = nil
	}
	return d
}

// Component puts a cloud's two halves together with what every database needs.
func (d *Database) Component(observe func() Report, build func()) compose.Component {
	return compose.Component{
		Name: Name, Service: Service, WriteStatus: d.writeStatus,
		Observe: func() compose.State {
			d.report = observe()
			d.remember()
			d.followSource()
			d.runs = d.report.Serving
			d.Rename(d.report.DatabaseName, d.report.User)
			for _, login := range d.Logins {
				login(&d.report)
			}
			d.report.DataLoss, d.report.Problems = d.dataLoss(), append(d.checkVersion(), d.checkExtensions()...)
			return d.report.State
		},
		Build: func() {
			build()
			d.checkExists()
			d.watchPasswordSecret(d.b.Env.Previous.Database.PasswordSecretUID)
			d.compareReplicas()
			d.publish()
			d.charge()
			d.tellOfLogins()
		},
	}
}

// StorageGiB returns the storage to ask for, given the size map's.
func (d *Database) StorageGiB(ofSize int) int {
	return max(cmp.Or(d.b.Env.Parameters.DBStorageGiB, ofSize), d.StorageFloorGiB)
}

// remember records what is running. A provider's status can be empty for a
// while, so the last known value stands in for each one that the report lacks.
func (d *Database) remember() {
	env, db, last := d.b.Env, d.report.Status, d.b.Env.Previous.Database
	if !d.b.Observed.Has(d.key) && d.originalID() == "" {
		last = v1alpha1.DatabaseStatus{} // It is gone, and its successor starts afresh.
	}
	if db.Class == "" {
		db.Class, db.HighAvailability = last.Class, last.HighAvailability
	}
	db.Host, db.Port = cmp.Or(db.Host, last.Host), cmp.Or(db.Port, last.Port)
	db.Version, db.StorageGiB = cmp.Or(db.Version, last.Version), cmp.Or(db.StorageGiB, last.StorageGiB)
	db.LastBackup = cmp.Or(db.LastBackup, last.LastBackup)
	if d.report.Status.Class == "" {
		db.RestorableSince, db.RestorableDays = last.RestorableSince, last.RestorableDays
	}
	db.Name, db.Owner = last.Name, last.Owner
	if db.ID = cmp.Or(db.ID, last.ID); d.report.Creating {
		db.ID = "" // The provider goes on reporting the one that it lost.
	}
	if original := d.originalID(); original != db.ID {
		db.LostID = original
	}
	if last.ID == "" || db.ID == last.ID {
		db.Extensions = last.Extensions
	}
	db.ReadHosts = strings.Join(d.report.ReadHosts, ",")
	d.Running, d.HighAvailability = db, env.Tier.HighAvailability

	launch := d.report.Launch
	d.Version = cmp.Or(env.Parameters.DBVersion, compose.Major(db.Version), launch.Version, env.Settings.DBVersions[0])
	d.SendVersion, d.StorageFloorGiB = d.Version, db.StorageGiB
	if launch.Committed {
		if db.Version == "" {
			d.SendVersion = cmp.Or(launch.Version, d.Version)
		}
		d.StorageFloorGiB = cmp.Or(db.StorageGiB, launch.StorageGiB)
	}
}

// watchPasswordSecret goes on reporting the last Secret until the user has heard
// of its replacement. A new database has a new one anyway.
func (d *Database) watchPasswordSecret(last string) {
	now := cmp.Or(d.Running.PasswordSecretUID, last)
	// A restored control plane has forgotten the Secret, but not what it published.
	published, previousID := d.b.Connection[Service.PasswordKey], d.b.Env.Previous.Database.ID
	if cmp.Or(d.report.User, d.Owner()) != d.Owner() {
		return // Applications have a login of their own.
	}
	if last == "" && now != "" && published != "" && published != d.report.Password {
		last, previousID = "unknown", d.Running.ID
	}
	if last != "" && now != last && d.Running.ID != "" && d.Running.ID == previousID && !d.b.TellOfLostPassword(now) {
		now = last
	}
	d.Running.PasswordSecretUID = now
}

func (d *Database) charge() {
	settings := d.b.Env.Settings
	if settings.Prices == nil {
		return
	}
	charges := func(class string, storageGiB, replicas int, highAvailability bool) []compose.Charge {
		if class == "" {
			return nil
		}
		// Each standby and replica has its own instance and its own storage.
		instances := 1 + replicas
		if highAvailability {
			instances += d.Standbys
		}
		return []compose.Charge{
			{List: "databases", Prices: settings.Prices.Databases, Name: class, Count: instances},
			{List: "storageGiB", Prices: settings.Prices.StorageGiB, Name: settings.Provider, Count: instances * storageGiB},
		}
	}
	storage, _ := strconv.Atoi(d.b.Requested(Storage))
	d.b.AddCharges(charges(d.b.Requested(compose.Class), storage, d.b.Env.Parameters.DBReplicas, d.b.Env.Tier.HighAvailability || d.HighAvailability),
		charges(d.Running.Class, d.Running.StorageGiB, d.Running.Replicas, d.Running.HighAvailability))
}

func (d *Database) writeStatus(status *v1alpha1.Status) {
	if status.Database = d.Running; d.Running.Host != "" && d.Running.Port != 0 {
		status.DBEndpoint = net.JoinHostPort(d.Running.Host, strconv.Itoa(d.Running.Port))
	}
}
