package postgres

import (
	"cmp"
	"net"
	"strings"

	"github.com/acme/function-appenv/internal/compose"
)

// The keys that come with read replicas.
const (
	KeyReadURL   = "DATABASE_READ_URL"
	KeyReadHosts = "DATABASE_READ_HOSTS"
)

func (d *Database) publish() {
	login := d.report.User
	if d.report.Password == "" { // The published password stays, and so must its user.
		login = cmp.Or(d.b.Connection["PGUSER"], login)
	}
	if !d.b.Publish(map[string]string{
		"PGHOST": d.Running.Host, "PGPORT": compose.Count(d.Running.Port), "PGUSER": login,
		"PGPASSWORD": d.report.Password, "PGDATABASE": d.report.DatabaseName, "PGSSLMODE": "require",
	}) {
		return
	}
	c := d.b.Connection
	user, password, name := compose.Escape(c["PGUSER"]), compose.Escape(c["PGPASSWORD"]), compose.Escape(c["PGDATABASE"])
	url := func(address string) string {
		return "postgresql://" + user + ":" + password + "@" + address + "/" + name + "?sslmode=" + c["PGSSLMODE"]
	}
	primary := net.JoinHostPort(c["PGHOST"], c["PGPORT"])
	c["DATABASE_URL"] = url(primary)
	// node-postgres reads require as verify-full unless it is told otherwise, by
	// a parameter that other clients refuse.
	c["NODE_DATABASE_URL"] = c["DATABASE_URL"] + "&uselibpqcompat=true"
	c["JDBC_DATABASE_URL"] = "jdbc:postgresql://" + primary + "/" + name + "?user=" + user + "&password=" + password + "&sslmode=" + c["PGSSLMODE"]
	if d.report.CACert != "" {
		c["DATABASE_CA_CERT"] = d.report.CACert
	}

	// The primary stands in while no replica serves, so that readers always start.
	if d.b.Env.Parameters.DBReplicas > 0 || c[KeyReadURL] != "" {
		c[KeyReadHosts] = cmp.Or(d.wantedReadHosts(), c["PGHOST"])
		first, _, _ := strings.Cut(c[KeyReadHosts], ",")
		c[KeyReadURL] = url(net.JoinHostPort(first, c["PGPORT"]))
	}
}

// wantedReadHosts leaves out the replicas that are about to be removed.
func (d *Database) wantedReadHosts() string {
	hosts := d.report.ReadHosts
	return strings.Join(hosts[:min(len(hosts), d.b.Env.Parameters.DBReplicas)], ",")
}
