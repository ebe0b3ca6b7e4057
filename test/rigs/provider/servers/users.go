package servers

import (
	"cmp"
	"context"
	"fmt"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// ownersRole owns the databases of a server that has no master user. As on
// Cloud SQL, every user is a member, so users and databases come in any order.
const ownersRole = "cloudsqlsuperuser"

// SetUser implements sim.Servers.
func (p *Pool) SetUser(id, name, password string) sim.Job {
	return p.queue(id, func(ctx context.Context, s *server) error { return p.setUser(ctx, s, name, password) })
}

// SetRole implements sim.Servers.
func (p *Pool) SetRole(id string, role sim.Role) sim.Job {
	return p.queue(id, func(ctx context.Context, s *server) error {
		return p.execute(ctx, s, `SELECT concat_ws(';',
			CASE WHEN to_regrole($1::text) IS NULL THEN format('CREATE ROLE %I', $1::text) END,
			format(CASE WHEN $3 THEN 'ALTER ROLE %I NOLOGIN PASSWORD NULL' WHEN $2::text = '' THEN 'ALTER ROLE %I LOGIN' ELSE 'ALTER ROLE %I LOGIN PASSWORD %L' END, $1::text, $2::text),
			(SELECT string_agg(format('REVOKE %s FROM %I', roleid::regrole, $1::text), ';') FROM pg_auth_members WHERE member = to_regrole($1::text)),
			(SELECT string_agg(format('GRANT %I TO %I', name, $1::text), ';') FROM unnest($4::text[]) name))`, role.Name, role.Password, role.Locked, role.InRoles)
	})
}

// DropUser implements sim.Servers.
func (p *Pool) DropUser(id, name string) sim.Job {
	return p.queue(id, func(ctx context.Context, s *server) error {
		return p.execute(ctx, s, `SELECT format('DROP ROLE IF EXISTS %I', $1::text)`, name)
	})
}

// CreateDatabase implements sim.Servers.
func (p *Pool) CreateDatabase(id, name string) sim.Job {
	return p.queue(id, func(ctx context.Context, s *server) error { return p.addDatabase(ctx, s, name) })
}

// DropDatabase implements sim.Servers.
func (p *Pool) DropDatabase(id, name string) sim.Job {
	return p.queue(id, func(ctx context.Context, s *server) error {
		return p.execute(ctx, s, `SELECT format('DROP DATABASE IF EXISTS %I WITH (FORCE)', $1::text)`, name)
	})
}

// addUsersAndDatabases adds what a new server lacks. A restore's moment may be
// from before its source had them.
func (p *Pool) addUsersAndDatabases(ctx context.Context, s *server) error {
	if s.User == "" {
		if err := p.execute(ctx, s, `SELECT format('CREATE ROLE %I', $1::text)
			WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = $1::text)`, ownersRole); err != nil {
			return fmt.Errorf("cannot create the role %s: %w", ownersRole, err)
		}
	}
	for name, password := range s.Users {
		if err := p.setUser(ctx, s, name, password); err != nil {
			return err
		}
	}
	for _, name := range s.Databases {
		if err := p.addDatabase(ctx, s, name); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) owner() string { return cmp.Or(s.User, ownersRole) }

func (p *Pool) setUser(ctx context.Context, s *server, name, password string) error {
	if name == adminUser || name == s.owner() {
		return fmt.Errorf("cannot set up the user %s: the name is reserved", name)
	}
	if err := p.execute(ctx, s, `SELECT format(CASE WHEN EXISTS (SELECT FROM pg_roles WHERE rolname = $1::text)
		THEN 'ALTER ROLE %I PASSWORD %L' ELSE 'CREATE ROLE %I LOGIN CREATEDB CREATEROLE PASSWORD %L IN ROLE %I' END,
		$1::text, $2::text, $3::text)`, name, password, s.owner()); err != nil {
		return fmt.Errorf("cannot set up the user %s: %w", name, err)
	}
	return nil
}

func (p *Pool) addDatabase(ctx context.Context, s *server, name string) error {
	if err := p.execute(ctx, s, `SELECT format('CREATE DATABASE %I OWNER %I', $1::text, $2::text)
		WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = $1::text)`, name, s.owner()); err != nil {
		return fmt.Errorf("cannot create the database %s: %w", name, err)
	}
	return nil
}
