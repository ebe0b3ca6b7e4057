package onprem

import (
	"fmt"
	"slices"
	"time"

	"github.com/acme/function-appenv/test/rigs/sim"
)

// The operator's values of status.phase.
const (
	phaseHealthy        = "Cluster in healthy state"
	phaseFirstPrimary   = "Setting up primary"
	phaseNewReplica     = "Creating a new replica"
	phaseWaiting        = "Waiting for the instances to become active"
	phaseRollout        = "Upgrading cluster"
	phasePrimaryRestart = "Primary instance is being restarted without a switchover"
	phaseMajorUpgrade   = "Upgrading Postgres major version"
	phaseFailover       = "Failing over"
	phaseCannotCreate   = "Unable to create required cluster objects"
	phaseDiskFull       = "Not enough disk space"
	phaseUnrecoverable  = "Cluster is unrecoverable and needs manual intervention"
)

// serverPoll is how often work on a real server is checked.
const serverPoll = 100 * time.Millisecond

// podFields are the parts of a spec whose change restarts the instances.
var podFields = []string{"imageName", "resources", "probes", "affinity", "env", "envFrom", "priorityClassName", "topologySpreadConstraints", "plugins"}

// A database is the state of a Cluster.
type database struct {
	// running is the spec that the instances were last started with.
	running  sim.Object
	version  version
	systemID string
	// instances counts those with a volume, even one that is still joining.
	instances int64
	// bootstrapped means that the primary has run, and hadVolume that it had a volume.
	bootstrapped, hadVolume bool
	resizing                []any
	operation               *operation
	// roles has the password of each DatabaseRole that may log in. Replace it whole.
	roles map[string]string
	// backedUp is the folder of the archive, once that has a backup.
	backedUp, lastBackup string
	// job is unfinished work on the real server, and broken says how it failed.
	job     sim.Job
	broken  string
	stopped bool
	// wedged means that a volume has been asked to grow, and cannot.
	wedged bool
	// failingOver is set from outside, and upgradeFailed lasts until the image goes back.
	failingOver, upgradeFailed bool
}

// A condition is how a Cluster is doing.
type condition struct {
	phase, reason string
	ready         int64
	hibernated    bool
	// primaryDown means that the ready instances do not include the primary. The
	// count trails its pod, so this can hold even for a single instance.
	primaryDown bool
}

// An operation holds a Cluster in a condition for a while.
type operation struct {
	condition
	until  time.Time
	finish func(*run)
}

func (r *run) reconcileCluster() error {
	if sim.Str(r.obj, "metadata", "annotations", "cnpg.io/reconciliationLoop") == "disabled" {
		return nil
	}
	c, err := r.advanceCluster()
	if stale(err) {
		return err
	}
	if err != nil {
		r.refuse(err, true)
		c = condition{phase: phaseCannotCreate, reason: err.Error(), ready: r.readyInstances()}
	}
	if err := r.publishPrimary(c); err != nil {
		return err
	}
	return r.report(r.clusterStatus(c))
}

func (r *run) advanceCluster() (condition, error) {
	if err := r.noticeLostVolumes(); err != nil {
		return condition{}, err
	}
	if r.wipe {
		return condition{phase: phaseUnrecoverable, reason: "Instances were created before, but no PersistentVolumeClaims exist. Restore the cluster from a backup."}, r.deleteInstanceVolumes(0)
	}
	if message, on := r.fault(sim.FailCreate); on && r.resource == nil {
		return condition{phase: phaseCannotCreate, reason: message}, nil
	}
	password, err := r.ensureClusterObjects()
	if err != nil {
		return condition{}, err
	}
	if r.resource == nil {
		if err := r.bootstrap(password); err != nil || r.resource == nil {
			return r.firstPrimary(), err
		}
	}
	if c, halted := r.halt(); halted {
		return c, nil
	}
	if stalls(r.spec()) && r.spec()["imageName"] == r.running["imageName"] { // The real one says so only in its log.
		return condition{phase: phaseCannotCreate, reason: "unrecognized configuration parameter"}, nil
	}
	r.setPassword(password)
	r.admitRoles(r.spec())
	if c, stuck, err := r.failUpgrade(); stuck || err != nil {
		return c, err
	}
	c := r.nextCondition()
	r.reload()
	if c.phase == phaseCannotCreate {
		return c, nil
	}
	return c, r.ensureInstanceVolumes()
}

// halt stops a Cluster that is out of space or told to hibernate.
func (r *run) halt() (condition, bool) {
	status, _ := r.fault(sim.CloudStatus)
	var c condition
	switch {
	case !r.bootstrapped:
		return c, false
	case status == StatusStorageFull:
		c = condition{phase: phaseDiskFull, reason: "Insufficient disk space is preventing PostgreSQL from running."}
	case r.operation == nil && (status == StatusStopped || sim.Str(r.obj, "metadata", "annotations", hibernation) == "on"):
		// The operator leaves the phase, and so Ready, as they were.
		c = condition{phase: phaseHealthy, hibernated: true}
	default:
		return c, false
	}
	r.setStopped(true)
	return c, true
}

// failUpgrade holds a Cluster whose pg_upgrade has failed. The operator keeps
// its phase, and tries nothing until the image goes back.
func (r *run) failUpgrade() (c condition, stuck bool, err error) {
	_, fails := r.fault(FailUpgrade)
	failed := (fails || r.upgradeFailed) && versionOf(r.spec()).major > r.version.major
	if failed != r.upgradeFailed {
		if err := r.publishFailedUpgrade(failed); err != nil {
			return c, false, err
		}
	}
	if r.upgradeFailed = failed; failed {
		r.setStopped(true)
	}
	return condition{phase: phaseMajorUpgrade}, failed, nil
}

// nextCondition ends the operation that is due and starts the next one.
func (r *run) nextCondition() condition {
	if op := r.operation; op != nil {
		r.setStopped(op.phase == phaseMajorUpgrade)
		if !r.reached(op.until) || !r.serverIdle() {
			return op.condition
		}
		r.operation, r.resource.Busy = nil, ""
		op.finish(r)
	}
	r.setStopped(false)
	if !r.serverIdle() {
		return condition{phase: phaseWaiting}
	}
	if r.broken != "" {
		return condition{phase: phaseUnrecoverable, reason: r.broken}
	}
	if message, on := r.fault(sim.FailUpdate); on && r.changeWanted() {
		return condition{phase: phaseCannotCreate, reason: message, ready: r.instances}
	}
	if r.startChange(); r.operation != nil {
		return r.operation.condition
	}
	return condition{phase: phaseHealthy, ready: r.instances}
}

func (r *run) wantedInstances() int64 { return max(1, sim.Int(r.spec(), "instances")) }

func (r *run) restartWanted() bool {
	return !sim.Equal(readAtStart(r.spec()), readAtStart(r.running)) ||
		slices.ContainsFunc(podFields, func(f string) bool { return !sim.Equal(r.spec()[f], r.running[f]) })
}

func (r *run) changeWanted() bool {
	return r.restartWanted() || r.instances != r.wantedInstances() ||
		sim.Int(r.resource.Fields, "storageGiB") < bytesOf(sim.At(r.spec(), "storage", "size"))>>30
}

// startChange takes changes in the operator's order. Growing a volume is not
// among them: that happens online, in any phase.
func (r *run) startChange() {
	spec := r.spec()
	restarted := func(r *run) { r.adopt(spec) }
	counted := func(r *run) { r.resource.Set(sim.Object{"instances": r.instances}) }
	switch major := versionOf(spec).major; {
	case r.failingOver:
		r.failingOver = false
		r.begin(condition{phase: phaseFailover, ready: r.instances - 1, primaryDown: true}, counted)
	case r.wedged:
	case major > r.version.major:
		r.setStopped(true)
		r.begin(condition{phase: phaseMajorUpgrade, reason: fmt.Sprintf("Upgrading cluster to major version %d", major)}, func(r *run) {
			// Going back to the old image in time calls the upgrade off.
			if versionOf(r.spec()).major >= major {
				r.adopt(spec)
			}
		})
	case r.instances < r.wantedInstances():
		r.instances++
		r.begin(condition{phase: phaseNewReplica, reason: "Creating replica " + r.instanceName(r.instances) + "-join", ready: r.instances - 1}, counted)
	case r.instances > r.wantedInstances():
		r.begin(condition{phase: phaseWaiting, reason: "Some instances are not yet active. Please wait.", ready: r.wantedInstances()}, counted)
	case r.restartWanted() && r.instances == 1:
		r.begin(condition{phase: phasePrimaryRestart, reason: "The primary needs a new pod", ready: 1, primaryDown: true}, restarted)
	case r.restartWanted():
		r.begin(condition{phase: phaseRollout, reason: "Restarting instance " + r.instanceName(r.instances), ready: r.instances - 1}, restarted)
	}
}

func (r *run) begin(c condition, finish func(*run)) {
	r.operation, r.resource.Busy = &operation{c, r.now.Add(r.delay), finish}, "modifying"
	wakeAfter(&r.result, r.delay)
}

// adopt makes spec the one that the instances run.
func (r *run) adopt(spec sim.Object) {
	next := versionOf(spec)
	if next.major != r.version.major {
		r.systemID = fmt.Sprintf("7%018d", r.random.Int64N(1e18)) // pg_upgrade starts from a new initdb.
	}
	if spec["imageName"] != r.running["imageName"] {
		r.version = next
	}
	r.running = spec
	r.reload()
	r.resource.Set(sim.Object{"memory": sim.Str(spec, "resources", "requests", "memory"), "version": r.version.String()})
}

func (r *run) instanceName(serial int64) string { return fmt.Sprintf("%s-%d", r.ref.Name, serial) }

func (t *tracker) serving() bool {
	return t.resource != nil && t.bootstrapped && !t.stopped && t.job == nil && t.broken == ""
}

func (r *run) readyInstances() int64 {
	switch {
	case !r.serving():
		return 0
	case r.operation != nil:
		return r.operation.ready
	}
	return r.instances
}

func (r *run) setPassword(password string) {
	if password == r.resource.Password() || !r.serving() {
		return
	}
	r.resource.Passwords = []string{password}
	if r.servers != nil { // It goes on serving, and any client that is run later waits its turn.
		r.servers.SetPasswords(r.resource.ServerID, r.resource.Passwords)
	}
}

func (r *run) setStopped(stopped bool) {
	if stopped == r.stopped {
		return
	}
	if r.stopped = stopped; r.servers == nil {
		return
	}
	if r.servers.SetRunning(r.resource.ServerID, !stopped); !stopped {
		// SetRunning has no job, so queue one behind it to learn when it is done.
		r.job = r.servers.SetPasswords(r.resource.ServerID, r.resource.Passwords)
	}
}

// serverIdle reports whether the real server, if any, has no work left.
func (r *run) serverIdle() bool {
	if r.job == nil {
		return true
	}
	outcome := r.job()
	if outcome == nil {
		wakeAfter(&r.result, serverPoll)
		return false
	}
	r.job, r.resource.Endpoint, r.broken = nil, outcome.Endpoint, ""
	if outcome.Err != nil {
		r.broken = outcome.Err.Error()
	}
	return true
}
