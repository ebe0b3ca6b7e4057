package sim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"time"
)

// observe reads the cloud and works out what differs. The call's Resource is
// nil if there is none.
func (r *run) observe(account string) (*Call, map[string]string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.injectedError(FailObserve); err != nil {
		return nil, nil, diagnostic("observe", err)
	}
	forProvider := Map(r.obj, "spec", "forProvider")
	c := &Call{
		World: &r.world, Now: r.now, ExternalName: r.annotation(externalName),
		Spec: forProvider, Password: r.password, schema: &r.kind.schema,
	}
	if c.Initial = Map(r.obj, "spec", "initProvider"); len(c.Initial) > 0 {
		c.Spec = Merge(c.Initial, forProvider)
	}
	c.Location = Location{account, Str(c.Spec, c.schema.RegionField)}
	if c.schema.RegionField != "" && c.Location.Region == "" {
		err := fmt.Errorf("spec.forProvider.%s is a required parameter", c.schema.RegionField)
		r.logRefusal("observe", err)
		return nil, nil, err
	}
	c.Status, _ = r.fault(CloudStatus)
	_, c.TimesOut = r.fault(TimeOutRestore)

	c.Resource = r.lookUp(c)
	if guest, ok := r.kind.Kind.(Guest); ok && c.Resource == nil {
		if err := guest.ReadHost(c); err != nil {
			return nil, nil, diagnostic("observe", err)
		}
	}
	if c.Resource != nil {
		r.runCloudSide(c)
		if reader, ok := r.kind.Kind.(Reader); ok {
			if err := reader.Read(c); err != nil {
				return nil, nil, diagnostic("observe", err)
			}
		}
		c.diff(forProvider)
	} else if r.policy == mayObserve {
		return nil, nil, errors.New("external resource does not exist")
	}
	c.SentPassword = r.tracker.password
	if r.policy != mayObserve {
		if err := r.kind.Plan(c); err != nil {
			r.logRefusal("observe", err)
			return nil, nil, fmt.Errorf("cannot compute the instance diff: failed to get *terraform.InstanceDiff: %w", err)
		}
	}
	if c.Resource == nil {
		return c, nil, nil
	}
	r.set(ready("True", "Available"))
	r.atProvider = maps.Clone(c.Resource.Fields)
	details := r.kind.Report(c, r.atProvider)
	c.Resource.noteReport(r.atProvider, details)
	return c, details, nil
}

// lookUp prefers the ID in the provider's memory to the annotation.
func (r *run) lookUp(c *Call) *Resource {
	id, known := c.ExternalName, r.tracker.resource
	switch locator, nested := r.kind.Kind.(Locator); {
	case known != nil && (c.schema.Assigned || nested && known.Name == id && r.world.has(known)):
		id = known.ID
		// RDS's provider falls back on the name that the instance last had.
		if nested && !r.world.has(known) {
			id = cmp.Or(r.world.FindNamed(r.kind.typ, c.Location, known.Name), known).ID
		}
	case nested:
		id = locator.ID(c)
	}
	found := r.world.Find(r.kind.typ, c.Location, id)
	if found == nil {
		return nil
	}
	if r.tracker.resource == nil {
		// A password cannot be read back, so the provider assumes its own.
		r.tracker.password = c.Password
	}
	r.tracker.resource = found
	return found
}

// runCloudSide opens a window that is due, and stops or starts the server.
func (r *run) runCloudSide(c *Call) {
	res := c.Resource
	if stopped := c.Status == "stopped" || res.SwitchedOff; stopped != res.stopped {
		if res.stopped = stopped; res.ServerID != "" {
			r.world.Servers.SetRunning(res.ServerID, !stopped)
		}
	}
	switch {
	case len(res.Pending) == 0 || r.options.MaintenanceAfter == 0:
		res.windowAt = time.Time{}
	case res.windowAt.IsZero():
		res.windowAt = r.now.Add(r.options.MaintenanceAfter)
	case !r.now.Before(res.windowAt):
		_ = r.handle(res, Maintenance, "") // Only kinds that handle it have pending changes.
	}
	if !res.windowAt.IsZero() {
		r.result.After = res.windowAt.Sub(r.now)
	}
}

func (r *run) create(begin func() error) error {
	if !r.policy.has(mayCreate) {
		r.set(synced(nil))
		return nil
	}
	r.mu.Lock()
	outcome := createSucceeded
	if r.tracker.last.status == "False" {
		outcome = createFailed
	}
	_, lose := r.fault(LoseCreateResult)
	r.mu.Unlock()

	r.edit(timestamp(r.now), "metadata", "annotations", createPending)
	if lose {
		r.edit(nil, "metadata", "annotations", createSucceeded)
		r.edit(nil, "metadata", "annotations", createFailed)
		r.result.Retry = true
	} else {
		r.edit(timestamp(r.now), "metadata", "annotations", outcome)
	}
	// This write fails for a stale object, which must not create anything.
	if err := r.save(); err != nil {
		return err
	}
	r.tracker.lostCreate = lose
	r.set(ready("False", "Creating"))
	return begin()
}

func (r *run) update(c *Call) error {
	if r.upToDate(c) || !r.policy.has(mayUpdate) {
		r.set(synced(nil))
		return nil
	}
	return r.begin(updating, c, r.kind.Update)
}

// upToDate also holds while the only differences wait for the maintenance
// window. The real provider would send them again and again, to no effect.
func (r *run) upToDate(c *Call) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.Password != c.SentPassword {
		return false
	}
	for name, want := range c.Changes {
		if pending, ok := c.Resource.Pending[name]; !ok || !Equal(pending, want) {
			return false
		}
	}
	r.tracker.last, r.tracker.refused = asyncSuccess(), ""
	r.set(r.tracker.last)
	return true
}

func (r *run) delete(exists bool, begin func() error) error {
	if len(List(r.obj, "metadata", "finalizers")) > 1 {
		r.result.Retry = true // Crossplane lets other finalizers go first.
		return nil
	}
	if !exists || r.tracker.abandoned {
		r.release()
		return nil
	}
	r.set(ready("False", "Deleting"))
	return begin()
}
