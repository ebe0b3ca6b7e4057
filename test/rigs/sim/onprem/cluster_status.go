package onprem

import "github.com/acme/function-appenv/test/rigs/sim"

// hibernation names both the annotation that orders it and its condition.
const hibernation = "cnpg.io/hibernation"

func (r *run) clusterStatus(c condition) sim.Object {
	// The data's image follows the spec at once, except across major versions.
	data := r.spec()
	if r.running != nil && versionOf(data).major != r.version.major {
		data = r.running
	}
	status := sim.Object{
		"phase": c.phase, "phaseReason": c.reason, "conditions": r.conditions(c),
		"instances": r.instances, "readyInstances": c.ready, "writeService": r.ref.Name + "-rw",
		"image":           r.spec()["imageName"],
		"pgDataImageInfo": sim.Object{"image": data["imageName"], "majorVersion": versionOf(data).major},
	}
	if r.resource != nil {
		status["targetPrimary"], status["resizingPVC"] = r.instanceName(1), r.resizing
	}
	if r.bootstrapped {
		status["currentPrimary"] = r.instanceName(1)
	}
	// Only running instances can tell the operator their system ID.
	if c.ready > 0 {
		status["systemID"] = r.systemID
	}
	return omitEmpty(status)
}

// conditions derives Ready from the phase alone, as the operator does.
func (r *run) conditions(c condition) []any {
	out := []any{r.statusCondition("Ready", "False", "ClusterIsNotReady", "Cluster Is Not Ready")}
	if c.phase == phaseHealthy {
		out[0] = r.statusCondition("Ready", "True", "ClusterIsReady", "Cluster is Ready")
	}
	if r.lastBackup != "" {
		out = append(out, sim.Object{"type": "LastBackupSucceeded", "status": "True", "reason": "LastBackupSucceeded", "message": "Backup was successful", "lastTransitionTime": r.lastBackup})
	}
	if c.hibernated {
		out = append(out, r.statusCondition(hibernation, "True", "Hibernated", "Cluster has been hibernated"))
	}
	return out
}

func (r *run) statusCondition(conditionType, status, reason, message string) sim.Object {
	old := sim.Condition(r.obj, conditionType)
	if old["status"] == status {
		return old
	}
	return sim.Object{"type": conditionType, "status": status, "reason": reason, "message": message, "lastTransitionTime": r.timestamp()}
}
