package azure

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// An origin is what a restored server or a replica starts from.
type origin struct {
	source *sim.Resource
	data   string
	until  time.Time
}

// findOrigin returns nil for an empty server. For a restore it also replaces,
// in f, the fields that come from the source.
func findOrigin(c *sim.Call, f sim.Object) (*origin, error) {
	if f["createMode"] == "Replica" {
		return findPrimary(c, f)
	}
	if f["createMode"] != "PointInTimeRestore" {
		return nil, checkOneOf(f, "createMode", "", "Default", "PointInTimeRestore", "Replica")
	}
	id, moment := sim.Str(f, "sourceServerId"), sim.Str(f, "pointInTimeRestoreTimeInUtc")
	if id == "" || moment == "" {
		return nil, errors.New("`source_server_id` and `point_in_time_restore_time_in_utc` are required when `create_mode` is `PointInTimeRestore`")
	}
	source := findServer(c.World, id)
	if source == nil {
		return nil, fmt.Errorf("ResourceNotFound: the source server %s does not exist", id)
	}
	data, until, err := source.DataAt(moment, c.Now, sim.Int(source.Fields, "backupRetentionDays"))
	if err := cmp.Or(err,
		sim.Require(location(f) == location(source.Fields), "a point-in-time restore must be in its source's location"),
		sim.Require((f["delegatedSubnetId"] == nil) == (source.Fields["delegatedSubnetId"] == nil), "a restore cannot change between public and private access"),
		sim.CheckReady(source, "the source server "+source.Name),
	); err != nil {
		return nil, err
	}
	for _, field := range []string{"administratorLogin", "version", "skuName", "storageMb", "storageTier"} {
		f[field] = source.Fields[field]
	}
	delete(f, availability) // A restored server starts without a standby.
	return &origin{source, data, until}, nil
}

// findServer looks in every subscription, or returns nil.
func findServer(w *sim.World, id string) *sim.Resource {
	for _, r := range w.All(TypeFlexibleServer) {
		if r.ID == id {
			return r
		}
	}
	return nil
}

// copyTo gives the new server its source's data, password and databases.
func (o *origin) copyTo(c *sim.Call, program *sim.Server) {
	r := c.Resource
	r.Passwords, r.Logins, r.History = []string{o.source.Password()}, o.source.Logins, []sim.Marker{{Time: c.Now, Data: o.data}}
	program.Source, program.Until = o.source.ServerID, o.until
	for _, child := range o.source.Children() {
		if child.Type != TypeFlexibleServerDatabase {
			continue
		}
		copied := &sim.Resource{
			Type: child.Type, Location: r.Location, ID: databaseID(r.ID, child.Name), Name: child.Name, Created: c.Now,
			Fields: sim.Merge(child.Fields, sim.Object{"serverId": r.ID}),
		}
		c.Insert(copied)
		c.NestDatabase(r, copied)
		program.Databases = append(program.Databases, child.Name)
	}
}
