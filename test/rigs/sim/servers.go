package sim

import "time"

// Servers runs real programs behind the simulated databases and caches. Its
// methods must not block, and take effect on each server in the order called.
type Servers interface {
	// Start creates a server. The job's outcome has its endpoint.
	Start(s Server) Job
	// SetPasswords makes a server accept only these passwords.
	SetPasswords(id string, passwords []string) Job
	// SetUser creates a PostgreSQL user, if it is missing, and sets its password.
	SetUser(id, name, password string) Job
	// DropUser removes a PostgreSQL user, unless it owns something.
	DropUser(id, name string) Job
	// CreateDatabase adds a database that all of a server's users may fill.
	CreateDatabase(id, name string) Job
	// DropDatabase removes a database and its data.
	DropDatabase(id, name string) Job
	// Flush empties a cache.
	Flush(id string) Job
	// Authority returns the PEM certificate that signed the servers' own.
	Authority() string
	// SetRunning stops a server, or starts it again with its data and port.
	SetRunning(id string, running bool)
	// Snapshot stops a server for good and keeps its data, even after Remove,
	// for other servers to start from.
	Snapshot(id string) Job
	// Copy is Snapshot for a PostgreSQL that goes on running, under a new ID.
	Copy(id, source string) Job
	// SetRole makes a PostgreSQL role as described.
	SetRole(id string, role Role) Job
	// Remove stops a server and drops its data.
	Remove(id string)
}

// An Engine is a kind of server.
type Engine string

// The engines.
const (
	PostgreSQL Engine = "postgres"
	Redis      Engine = "redis"
)

// A Server is a database or cache to run.
type Server struct {
	ID             string
	Engine         Engine
	User, Database string
	Passwords      []string
	// Users, with their passwords, and Databases exist besides those.
	Users     map[string]string
	Databases []string
	// OwnAddress gives a database an address to itself, so that it can have
	// PostgreSQL's standard port.
	OwnAddress bool
	// Plaintext turns a cache's TLS off.
	Plaintext bool
	// Source is the ID of the server, live or kept as a snapshot, whose data
	// this one starts with. Until, if set, leaves out what was committed later.
	Source string
	Until  time.Time
}

// A Role is a member of exactly InRoles. An empty Password is left as it is, unless
// the role is Locked.
type Role struct {
	Name, Password string
	Locked         bool
	InRoles        []string
}

// An Endpoint is where a server listens.
type Endpoint struct {
	Host string
	Port int64
}

// A Job reports, without blocking, how work on a server ended. It returns nil
// until then.
type Job func() *Outcome

// An Outcome is the end of a Job.
type Outcome struct {
	Endpoint Endpoint
	Err      error
}
