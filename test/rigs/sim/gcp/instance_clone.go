package gcp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// An origin is what a clone starts from.
type origin struct {
	source *sim.Resource
	data   string
	until  time.Time
}

// findOrigin returns nil for an empty instance. For a clone it also replaces,
// in f, the fields that come from the source.
func findOrigin(c *sim.Call, f sim.Object) (*origin, error) {
	clone := sim.Map(f, "clone")
	if clone == nil {
		return nil, nil
	}
	name := sim.Str(clone, "sourceInstanceName")
	// Every account may read every project.
	all, id := c.All(TypeDatabaseInstance), cmp.Or(sim.Str(clone, "sourceProject"), project(c))+":"+name
	i := slices.IndexFunc(all, func(r *sim.Resource) bool { return r.ID == id })
	if i < 0 {
		return nil, fmt.Errorf("instanceDoesNotExist: the source instance %q does not exist", name)
	}
	source := all[i]
	if err := sim.CheckReady(source, "the source instance "+name); err != nil {
		return nil, err
	}
	from, inherited := &origin{source: source, data: source.Data()}, sim.Map(source.Fields, "settings")
	if moment := sim.Str(clone, "pointInTime"); moment != "" {
		backups := sim.Map(inherited, "backupConfiguration")
		if !sim.Bool(backups, "pointInTimeRecoveryEnabled") {
			return nil, errors.New("point-in-time recovery is not enabled on the source instance")
		}
		var err error
		if from.data, from.until, err = source.DataAt(moment, c.Now, sim.Int(backups, "transactionLogRetentionDays")); err != nil {
			return nil, err
		}
	}
	for _, field := range []string{"databaseVersion", "maintenanceVersion", "region", keyField} {
		if f[field] = source.Fields[field]; f[field] == nil {
			delete(f, field)
		}
	}
	settings := sim.Overlay(inherited, sim.Map(f, "settings"), "userLabels")
	settings["diskSize"], settings["diskType"] = max(sim.Int(settings, "diskSize"), sim.Int(inherited, "diskSize")), inherited["diskType"]
	f["settings"] = settings
	return from, nil
}

// copyTo gives the new instance its source's data, databases and users.
func (o *origin) copyTo(c *sim.Call, server *sim.Server) {
	clone := c.Resource
	clone.Logins = o.source.Logins
	clone.History, server.Source, server.Until = []sim.Marker{{Time: c.Now, Data: o.data}}, o.source.ServerID, o.until
	for _, child := range o.source.Children() {
		copied := &sim.Resource{
			Type: child.Type, Location: clone.Location, ID: clone.ID + "/" + child.Name, Name: child.Name, Created: c.Now,
			Fields: sim.Merge(child.Fields, sim.Object{"instance": clone.Name, "project": clone.Fields["project"]}), Passwords: slices.Clone(child.Passwords),
		}
		if c.Insert(copied); child.Type == TypeUser {
			nestUser(c.World, clone, copied)
			server.Users[child.Name] = child.Password()
		} else {
			c.NestDatabase(clone, copied)
			server.Databases = append(server.Databases, child.Name)
		}
	}
}
