package azure

import (
	"strings"
	"time"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// backup is an on-demand backup. It holds nothing: a restore goes by its time.
type backup struct{}

func (backup) Schema() sim.Schema {
	return sim.Schema{
		Family: family, Service: "dbforpostgresql", Kind: "FlexibleServerBackup", Plural: "flexibleserverbackups",
		Assigned: true, NameField: "name", Fields: sim.Fields(sim.Field{Immutable: true}, "name", "serverId"),
	}
}

func (backup) Plan(*sim.Call) error { return nil }

func (backup) Create(c *sim.Call) (sim.Operation, error) {
	name, id := sim.Str(c.Spec, "name"), sim.Str(c.Spec, "serverId")
	host := c.Find(TypeFlexibleServer, c.Location, id)
	err := sim.CheckReady(host, "the server "+id)
	if err == nil {
		err = sim.Require(!strings.HasPrefix(sim.Str(host.Fields, "skuName"), "B_"), "a burstable server has no on-demand backups")
	}
	if err != nil {
		return refuse("creating Backup", name, err)
	}
	c.Nest(host, c.Add(id+"/backups/"+name, name, c.Given()))
	return sim.Operation{}, nil
}

// Update is never reached: every field is immutable.
func (backup) Update(c *sim.Call) (sim.Operation, error) { return c.Apply(sim.Operation{}), nil }
func (backup) Delete(*sim.Call) (sim.Operation, error)   { return sim.Operation{}, nil }

func (backup) Report(c *sim.Call, atProvider sim.Object) map[string]string {
	if atProvider["id"] = c.Resource.ID; c.Resource.Busy == "" {
		atProvider["completedTime"] = c.Resource.Created.UTC().Add(time.Second).Format(time.RFC3339)
	}
	return nil
}
