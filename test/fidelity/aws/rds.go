package aws

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// inherited are the fields that a restored instance takes from its source.
var inherited = []string{"Engine", "EngineVersion", "AllocatedStorage", "MasterUsername", "DBName", "StorageEncrypted", "KmsKeyId", "BackupRetentionPeriod"}

func (s *standIn) serveRDS() {
	s.actions["rds:DescribeDBInstances"] = s.describeInstances
	s.actions["rds:CreateDBInstance"] = func(r request) (element, *apiError) {
		if r["MasterUserPassword"] == "" {
			return nil, refuse(invalidValue, "The parameter MasterUserPassword must be provided and must not be blank.")
		}
		return s.addInstance(r, &instance{fields: r, password: r["MasterUserPassword"]})
	}
	s.actions["rds:RestoreDBInstanceFromDBSnapshot"] = func(r request) (element, *apiError) {
		if snapshot := s.snapshots[r["DBSnapshotIdentifier"]]; snapshot != nil {
			return s.addInstance(r, snapshot)
		}
		return nil, refuse("DBSnapshotNotFound", "DBSnapshot not found: %s", r["DBSnapshotIdentifier"])
	}
	s.actions["rds:DescribeDBSnapshots"] = func(r request) (element, *apiError) {
		name := r["DBSnapshotIdentifier"]
		if s.snapshots[name] == nil {
			return nil, refuse("DBSnapshotNotFound", "DBSnapshot not found: %s", name)
		}
		return element{"DBSnapshots": element{"DBSnapshot": element{
			"DBSnapshotIdentifier": name, "DBSnapshotArn": arn("rds", "snapshot", name), "DBInstanceIdentifier": s.snapshots[name].name(), "Status": "available",
			"EngineVersion": s.snapshots[name].fields["EngineVersion"], "KmsKeyId": s.snapshots[name].fields["KmsKeyId"], "TagList": tagList("Tag", s.tags[arn("rds", "snapshot", name)]),
		}}}, nil
	}
	s.actions["rds:CreateDBSnapshot"] = s.createSnapshot
	s.actions["rds:DeleteDBSnapshot"] = func(r request) (element, *apiError) {
		delete(s.snapshots, r["DBSnapshotIdentifier"])
		return element{}, nil
	}
	s.actions["rds:DescribeDBSnapshotAttributes"] = func(r request) (element, *apiError) {
		return element{"DBSnapshotAttributesResult": element{"DBSnapshotIdentifier": r["DBSnapshotIdentifier"]}}, nil
	}
	s.actions["rds:RestoreDBInstanceToPointInTime"] = s.restoreToPointInTime
	s.onInstance("ModifyDBInstance", func(db *instance, r request) *apiError {
		refusal := s.check(db, r)
		if refusal == nil {
			db.modify(r)
		}
		return refusal
	})
	s.onInstance("RebootDBInstance", func(db *instance, _ request) *apiError {
		s.boot(db)
		return nil
	})
	s.actions["rds:CreateDBInstanceReadReplica"] = s.createReplica
	s.onInstance("DeleteDBInstance", s.deleteInstance)
}

func (s *standIn) createSnapshot(r request) (element, *apiError) {
	name, db := r["DBSnapshotIdentifier"], s.instances[r["DBInstanceIdentifier"]]
	switch {
	case db == nil:
		return nil, instanceNotFound(r["DBInstanceIdentifier"])
	case s.snapshots[name] != nil:
		return nil, refuse("DBSnapshotAlreadyExists", "Cannot create the snapshot because a snapshot with the identifier %s already exists.", name)
	}
	s.snapshots[name], s.tags[arn("rds", "snapshot", name)] = &instance{fields: maps.Clone(db.fields), password: db.password, data: db.data}, r.tags("Tags.Tag")
	return element{"DBSnapshot": element{"DBSnapshotIdentifier": name, "Status": "creating"}}, nil
}

func instanceNotFound(name string) *apiError {
	return refuse("DBInstanceNotFound", "DBInstance %s not found.", name)
}

// onInstance serves an action that needs an available instance.
func (s *standIn) onInstance(name string, act func(*instance, request) *apiError) {
	s.actions["rds:"+name] = func(r request) (element, *apiError) {
		db := s.instances[r["DBInstanceIdentifier"]]
		switch {
		case db == nil:
			return nil, instanceNotFound(r["DBInstanceIdentifier"])
		case db.fields["DBInstanceStatus"] != "available":
			return nil, refuse("InvalidDBInstanceState", "Database instance is not in available state.")
		}
		refusal := act(db, r)
		return element{"DBInstance": db.describe(s.tags[db.arn()])}, refusal
	}
}

// describeInstances finds an instance by its name, or by a filter on its id.
func (s *standIn) describeInstances(r request) (element, *apiError) {
	name := r["DBInstanceIdentifier"]
	found := slices.DeleteFunc(slices.Collect(maps.Values(s.instances)), func(db *instance) bool {
		return db.name() != name && db.fields["DbiResourceId"] != r["Filters.Filter.1.Values.Value.1"]
	})
	if name != "" && len(found) == 0 {
		return nil, instanceNotFound(name)
	}
	return element{"DBInstances": listOf("DBInstance", found, func(db *instance) any { return db.describe(s.tags[db.arn()]) })}, nil
}

// restoreToPointInTime keeps no history: every moment has the present data.
func (s *standIn) restoreToPointInTime(r request) (element, *apiError) {
	source := s.instances[r["SourceDBInstanceIdentifier"]]
	switch {
	case source == nil:
		return nil, instanceNotFound(r["SourceDBInstanceIdentifier"])
	case (r["RestoreTime"] != "") == r.isTrue("UseLatestRestorableTime"):
		return nil, refuse(invalidCombination, "Exactly one of RestoreTime and UseLatestRestorableTime must be given.")
	case r["DBName"] != "":
		return nil, refuse(invalidCombination, "DBName must be null when Restoring for this Engine.")
	}
	return s.addInstance(r, source)
}

// addInstance creates an instance with the data and the password of origin.
func (s *standIn) addInstance(r request, origin *instance) (element, *apiError) {
	name := cmp.Or(r["TargetDBInstanceIdentifier"], r["DBInstanceIdentifier"])
	if s.instances[name] != nil {
		return nil, refuse("DBInstanceAlreadyExists", "DB instance already exists")
	}
	db := &instance{
		pending: request{}, password: origin.password, data: origin.data, securityGroups: r.list("VpcSecurityGroupIds.VpcSecurityGroupId"),
		logs: r.list("EnableCloudwatchLogsExports.member"),
		fields: request{ //nolint:gosec // A key's ARN is no credential.
			"DBInstanceIdentifier": name, "DbiResourceId": s.newID("db"), "DBInstanceStatus": "available", "AvailabilityZone": region + "a",
			"DBSubnetGroupName": cmp.Or(r["DBSubnetGroupName"], "default"), "CACertificateIdentifier": "rds-ca-rsa2048-g1",
			"PreferredBackupWindow": "00:00-00:30", "PreferredMaintenanceWindow": "sun:23:00-sun:23:30", "BackupTarget": "region",
			"LicenseModel": "postgresql-license", "NetworkType": "IPV4", "KmsKeyId": rdsKey,
		},
	}
	if strings.HasPrefix(name, slowPrefix) {
		db.fields["DBInstanceStatus"] = "creating"
	}
	asked := r.only(slices.Concat(deferred, immediate)...)
	maps.Copy(asked, origin.fields.only(inherited...))
	if refusal := cmp.Or(s.check(db, asked), s.checkPlacement(dbSubnets, r["DBSubnetGroupName"], db.securityGroups)); refusal != nil {
		return nil, refusal
	}
	db.set(asked)
	s.boot(db)
	s.instances[name], s.tags[db.arn()] = db, r.tags("Tags.Tag")
	return element{"DBInstance": db.describe(s.tags[db.arn()])}, nil
}

func (s *standIn) deleteInstance(db *instance, r request) *apiError {
	switch snapshot := r["FinalDBSnapshotIdentifier"]; {
	case db.fields.isTrue("DeletionProtection"):
		return refuse(invalidCombination, "Cannot delete protected DB Instance, please disable deletion protection and try again.")
	case snapshot != "" && db.fields[replicaOf] != "":
		return refuse(invalidCombination, "FinalDBSnapshotIdentifier can not be specified when deleting a read replica.")
	case s.snapshots[snapshot] != nil:
		return refuse("DBSnapshotAlreadyExists", "Cannot create the snapshot because a snapshot with the identifier %s already exists.", snapshot)
	case !r.isTrue("SkipFinalSnapshot"):
		s.snapshots[snapshot] = db
	}
	delete(s.instances, db.name())
	return nil
}
