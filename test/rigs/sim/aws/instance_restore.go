package aws

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// An origin is what a restored instance starts from.
type origin struct {
	fields    sim.Object
	passwords []string
	logins    map[string]string
	data      string
	server    string
	until     time.Time
}

// findOrigin returns nil for an empty instance. For a restore it also replaces,
// in f, the fields that come from the source.
func findOrigin(c *sim.Call, f sim.Object) (*origin, error) {
	var from *origin
	var err error
	switch snapshot, point := sim.Str(f, "snapshotIdentifier"), sim.Map(f, "restoreToPointInTime"); {
	case snapshot != "" && point != nil:
		err = errors.New(`"restore_to_point_in_time": conflicts with snapshot_identifier`)
	case f[replicaOf] != nil:
		from, err = replicaOrigin(c, f)
	case snapshot != "":
		from, err = snapshotOrigin(c, snapshot)
	case point != nil && f["dbName"] != nil:
		err = apiError(invalidCombination, "DBName must be null when Restoring for this Engine.")
	case point != nil:
		from, err = pointInTimeOrigin(c, point)
	}
	if from == nil {
		return nil, err
	}
	if asked := sim.Str(f, "engineVersion"); asked != "" {
		v, _ := parseVersion(asked)
		source := versionOf(from.fields)
		lower := v.major < source.major || v.minor >= 0 && source.after(v)
		err = cmp.Or(checkVersion(asked), require(!lower, invalidCombination, "Cannot upgrade postgres from %s to %s", source, asked))
	}
	if f["allocatedStorage"] != nil {
		err = cmp.Or(err, checkNotSmaller(f, from.fields))
	}
	for _, name := range []string{"engine", "engineVersion", "allocatedStorage", "dbName", "username", "storageEncrypted", "kmsKeyId"} {
		if f[name] = from.fields[name]; f[name] == nil {
			delete(f, name)
		}
	}
	fill(f, sim.Object{"storageType": from.fields["storageType"], "backupRetentionPeriod": from.fields["backupRetentionPeriod"]})
	return from, err
}

func snapshotOrigin(c *sim.Call, name string) (*origin, error) {
	s := c.Find(TypeDBSnapshot, c.Location, strings.ToLower(name))
	if s == nil {
		return nil, apiError("DBSnapshotNotFound", "DBSnapshot not found: %s", name)
	}
	if s.Busy != "" {
		return nil, sim.Transient(apiError("InvalidDBSnapshotState", "The snapshot %s is %s.", name, s.Busy))
	}
	return &origin{fields: s.Fields, passwords: s.Passwords, logins: s.Logins, data: s.Data(), server: sim.Str(s.Fields, "server")}, nil
}

func pointInTimeOrigin(c *sim.Call, point sim.Object) (*origin, error) {
	name, id := sim.Str(point, "sourceDbInstanceIdentifier"), sim.Str(point, "sourceDbiResourceId")
	when := sim.Str(point, "restoreTime")
	if (when != "") == sim.Bool(point, "useLatestRestorableTime") {
		return nil, apiError(invalidCombination, "Exactly one of RestoreTime and UseLatestRestorableTime must be given.")
	}
	source := cmp.Or(c.FindNamed(TypeInstance, c.Location, strings.ToLower(name)), c.Find(TypeInstance, c.Location, id))
	if source == nil {
		return nil, apiError("DBInstanceNotFound", "DBInstance %s not found.", cmp.Or(name, id))
	}
	days := sim.Int(source.Fields, "backupRetentionPeriod")
	if days == 0 {
		return nil, apiError("PointInTimeRestoreNotEnabled", "Point-in-time restore is not enabled for %s: it has no backups.", source.Name)
	}
	if source.Busy == "creating" || source.Busy == "deleting" {
		return nil, sim.Transient(apiError("InvalidDBInstanceState", "The source %s is %s.", source.Name, source.Busy))
	}
	from := &origin{fields: source.Fields, passwords: source.Passwords, logins: source.Logins, data: source.Data(), server: source.ServerID}
	if when == "" {
		return from, nil
	}
	var err error
	switch from.until, err = time.Parse(time.RFC3339, when); {
	case err != nil:
		return nil, apiError(invalidValue, "The restore time %q is not in RFC 3339 form.", when)
	case from.until.After(c.Now):
		return nil, apiError("InvalidRestoreFault", "The restore time %s is after the latest restorable time.", when)
	case from.until.Before(source.Created) || from.until.Before(c.Now.AddDate(0, 0, -int(days))):
		return nil, apiError("InvalidRestoreFault", "The restore time %s is before the earliest restorable time.", when)
	}
	from.data = ""
	for _, m := range source.History {
		if !m.Time.After(from.until) {
			from.data = m.Data
		}
	}
	return from, nil
}

// Copy implements sim.Copier. A real server's data cannot be copied at once.
func (instance) Copy(w *sim.World, r *sim.Resource, event sim.Event, value string) error {
	if r.Busy != "" || r.ServerID != "" {
		return sim.ErrNotApplicable
	}
	twin := *r
	twin.History = slices.Clone(r.History)
	twin.Forget()
	switch {
	case event == sim.Snapshot:
		twin.Type, twin.ID, twin.Name = TypeDBSnapshot, value, value
	case value == "keep":
		twin.ID = newInstanceID(w)
		applyToInstance(r, sim.Object{"identifier": r.Name + "-old1"})
	default:
		twin.ID = newInstanceID(w)
		w.Remove(r)
	}
	w.Insert(&twin)
	return nil
}
