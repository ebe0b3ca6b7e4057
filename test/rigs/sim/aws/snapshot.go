package aws

import (
	"cmp"
	"slices"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// snapshot is an RDS snapshot. Its fields are its instance's, and the two of its own.
type snapshot struct{}

func (snapshot) Schema() sim.Schema {
	return schema(sim.Schema{Service: "rds", Kind: "Snapshot", Plural: "snapshots", ClusterVersion: "v1beta1", Fields: []sim.Field{{Name: "dbInstanceIdentifier", Immutable: true}}})
}

func (snapshot) Plan(*sim.Call) error { return nil }

func (snapshot) Create(c *sim.Call) (sim.Operation, error) {
	name, of := c.ExternalName, sim.Str(c.Spec, "dbInstanceIdentifier")
	source := c.FindNamed(TypeInstance, c.Location, of)
	if err := cmp.Or(checkIdentifier("DBSnapshotIdentifier", name, 255), require(source != nil, "DBInstanceNotFound", "DBInstance %s not found.", of)); err != nil {
		return refuse("creating RDS DB Snapshot", name, err)
	}
	if source.Busy != "" || source.Stopped() {
		return refuse("creating RDS DB Snapshot", name, sim.Transient(apiError("InvalidDBInstanceState", "The instance %s is not available.", of)))
	}
	server, job := c.CopyServer(source)
	r := c.Add(name, name, sim.Merge(sim.Merge(source.Fields, sim.Object{"tags": nil, "server": server}), c.Given()))
	r.Passwords, r.Logins, r.History = source.Passwords, source.Logins, slices.Clone(source.History)
	return sim.Operation{Job: job}, nil
}

func (snapshot) Update(c *sim.Call) (sim.Operation, error) { return c.Apply(sim.Operation{}), nil }
func (snapshot) Delete(*sim.Call) (sim.Operation, error)   { return sim.Operation{}, nil }

func (snapshot) Report(c *sim.Call, atProvider sim.Object) map[string]string {
	clear(atProvider)
	r := c.Resource
	atProvider["id"], atProvider["dbInstanceIdentifier"], atProvider["status"] = r.ID, r.Fields["identifier"], cmp.Or(r.Busy, "available")
	atProvider["engineVersion"], atProvider["kmsKeyId"] = r.Fields["engineVersion"], sim.Str(r.Fields, "kmsKeyId")
	return nil
}
