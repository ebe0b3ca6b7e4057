package onprem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/acme/function-appenv/test/rigs/sim"
)

func validateScheduledBackup(old, backup sim.Object) error {
	if old != nil && sim.Str(old, "spec", "cluster", "name") != sim.Str(backup, "spec", "cluster", "name") {
		return errors.New("spec.cluster: immutable")
	}
	return nil
}

// reconcileScheduledBackup checks that backups could be taken. Of an archive, it takes the first.
func (r *run) reconcileScheduledBackup() error {
	ref := Clusters
	ref.Namespace, ref.Name = r.ref.Namespace, sim.Str(r.spec(), "cluster", "name")
	cluster, err := r.lookUp(ref)
	if err != nil {
		return err
	}
	if cluster == nil {
		r.refuse(fmt.Errorf("spec.cluster: there is no %s", ref), true)
		return nil
	}
	method := cmp.Or(sim.Str(r.spec(), "method"), "barmanObjectStore")
	configured := sim.Map(cluster, "spec", "backup", method) != nil
	if method == "plugin" {
		plugin := named(sim.Str(r.spec(), "pluginConfiguration", "name"), cluster, "spec", "plugins")
		configured = plugin != nil && plugin["enabled"] != false
	}
	if !configured {
		r.refuse(fmt.Errorf("spec.method: %s is not configured for %s", ref, method), false)
		return nil
	}
	if t := r.cluster(); t != nil && method == "plugin" && t.backedUp != archiveFolder(t.running) {
		t.backedUp, t.lastBackup = archiveFolder(t.running), r.timestamp()
		// The write wakes the Cluster's own reconcile, which reports the backup.
		if _, err := r.amend(cluster, sim.Object{"metadata": sim.Object{"annotations": sim.Object{"sim.acme.io/backed-up": t.lastBackup}}}); err != nil {
			return err
		}
	}
	return r.report(sim.Object{"lastCheckTime": cmp.Or(sim.Str(r.obj, "status", "lastCheckTime"), r.timestamp())})
}

// A backup is a database as it was: a Backup's, or the end of an archive.
type backup struct {
	resource sim.Resource
	roles    map[string]string
	version  version
}

func (t *tracker) backup() *backup {
	b := &backup{*t.resource, t.roles, t.version}
	b.resource.History = slices.Clone(t.resource.History)
	return b
}

// archiveFolder returns where a Cluster with that spec archives, or "".
func archiveFolder(spec sim.Object) string {
	for _, plugin := range objects(spec, "plugins") {
		return sim.Str(plugin, "parameters", "serverName")
	}
	return ""
}

// keepArchive supposes that the last of the log is archived as a Cluster stops.
func (s *Simulator) keepArchive(t *tracker) {
	if t.resource == nil || t.backedUp == "" {
		return
	}
	if s.saved[[2]string{t.ref.Namespace, t.backedUp}] = t.backup(); t.resource.ServerID != "" {
		s.servers.Snapshot(t.resource.ServerID)
	}
}

func (r *run) reconcileBackup() error {
	cluster := r.cluster()
	if sim.Str(r.obj, "status", "phase") == "completed" || (cluster == nil && r.work == nil) {
		return nil
	}
	if message, fails := r.fault(sim.FailCreate); fails {
		return r.report(sim.Object{"phase": "failed", "error": message})
	}
	outcome := r.once(func() sim.Job {
		name, b := r.ref.Name, cluster.backup()
		if r.lastBackup = r.now.UTC().Format("20060102T150405"); sim.Str(r.spec(), "method") == "plugin" {
			name = archiveFolder(cluster.running) + "/" + r.lastBackup
		}
		if r.saved[[2]string{r.ref.Namespace, name}] = b; r.servers == nil {
			return sim.Done(nil)
		}
		b.resource.ServerID = "backup-" + r.uid
		return r.servers.Copy(b.resource.ServerID, cluster.resource.ServerID)
	})
	switch {
	case outcome == nil:
		return nil
	case outcome.Err != nil:
		return r.report(sim.Object{"phase": "failed", "error": outcome.Err.Error()})
	}
	return r.report(sim.Object{"phase": "completed", "backupId": r.lastBackup, "stoppedAt": r.timestamp()})
}

// recoverySource returns what bootstrap.recovery names, or nil after logging why not.
func (r *run) recoverySource(recovery sim.Object) *backup {
	name := sim.Str(recovery, "volumeSnapshots", "storage", "name")
	if name == "" {
		name = sim.Str(named(sim.Str(recovery, "source"), r.spec(), "externalClusters"), "plugin", "parameters", "serverName")
	}
	if id := sim.Str(recovery, "recoveryTarget", "backupID"); id != "" {
		name += "/" + id
	}
	found := r.saved[[2]string{r.ref.Namespace, name}]
	for _, t := range r.order {
		if t.ref.Namespace == r.ref.Namespace && t.backedUp == name && t.resource != nil {
			found = t.backup()
		}
	}
	switch major := versionOf(r.spec()).major; {
	case found == nil:
		r.refuse(fmt.Errorf("recovery: there is no backup %s", name), false)
	case found.version.major != major:
		r.refuse(fmt.Errorf("recovery: the backup has PostgreSQL %d, not %d", found.version.major, major), false)
	case name == archiveFolder(r.spec()):
		r.refuse(errors.New("recovery: the archive to write to is not empty"), false)
	default:
		return found
	}
	return nil
}
