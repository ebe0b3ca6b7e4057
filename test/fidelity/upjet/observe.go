package upjet

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/fidelity/terraform"
	"github.com/acme/function-appenv/test/rigs/sim"
)

// A client is upjet's external client for one managed resource. The managed
// reconciler never observes while an operation runs, so it needs no lock.
type client struct {
	controller *Controller
	kind       Kind
	resource   *terraform.Resource
	// generator is the field that asks for a password, which is no argument.
	generator string

	ref     sim.Ref
	state   terraform.State
	deleted bool
	// lateInitialized has the arguments that came from the cloud.
	lateInitialized Object

	// What the last observation was asked, and found.
	asked     request
	seen      *sim.Observation
	arguments Object
	plan      *terraform.Plan
	changes   []string

	attempts attempts
}

// A request is all that an observation depends on, apart from the cloud.
type request struct {
	arguments    Object
	externalName string
	deleting     bool
	// onlyObserved spares the plan, as upjet does.
	onlyObserved bool
	polls        int
}

// Observe implements sim.Client. Like a real controller it asks the cloud only
// when the spec has changed, an operation has ended, or it is time to poll.
func (c *client) Observe(store sim.Store, managed Object) (sim.Observation, error) {
	c.ref = sim.RefOf(managed)
	if c.deleted {
		return sim.Observation{}, nil
	}
	seen, err := c.observe(store, managed)
	if err != nil {
		c.controller.refuse(c.ref, "observe", err)
	}
	return seen, err
}

func (c *client) observe(store sim.Store, managed object.Object) (_ sim.Observation, err error) {
	secret := func(link Object) string {
		ref := sim.SecretRef(c.ref.Namespace, sim.Str(link, "name"))
		if ref.Namespace == "" {
			ref.Namespace = sim.Str(link, "namespace")
		}
		found, _ := store.Get(ref) // A missing Secret reads as empty.
		return sim.SecretValue(found, sim.Str(link, "key"))
	}
	fields := sim.Merge(managed.Child("spec.initProvider"), managed.Child("spec.forProvider"))
	delete(fields, c.generator)
	asked := request{
		externalName: managed.Annotation(object.AnnotationExternalName),
		deleting:     managed.Get("metadata.deletionTimestamp") != nil, polls: c.controller.polls,
		onlyObserved: slices.Equal(managed.Texts("spec.managementPolicies"), []string{"Observe"}),
	}
	if asked.arguments, err = toTerraform(c.resource.Schema, fields, secret); err != nil {
		return sim.Observation{}, fmt.Errorf("%s: %w", invalid, err)
	}
	if c.kind.NameArgument != "" {
		asked.arguments[c.kind.NameArgument] = asked.externalName
	}
	if c.seen == nil || !reflect.DeepEqual(asked, c.asked) {
		c.asked, c.seen = asked, nil
		if err := c.refresh(managed); err != nil {
			return sim.Observation{}, fmt.Errorf("failed to observe the resource: %w", err)
		}
		if err := c.diff(managed); err != nil {
			return sim.Observation{}, fmt.Errorf("cannot compute the instance diff: failed to get *terraform.InstanceDiff: %w", err)
		}
		c.seen = c.report(managed)
	}
	seen := *c.seen
	seen.UpToDate = len(c.changes) == 0 || c.resentInVain()
	return seen, nil
}

// refresh reads the cloud, starting from a guess if it knows no state. That is
// how what exists is adopted, and its password assumed to be the spec's.
func (c *client) refresh(managed object.Object) error {
	state := c.state
	if state.Values == nil {
		id := c.kind.id(c.asked.externalName, c.asked.arguments)
		if id == "" {
			return nil
		}
		guess, err := c.guessState(managed.Child("status.atProvider"))
		if err != nil {
			return err
		}
		state.Values = sim.Merge(guess, Object{"id": id})
	}
	state, err := c.resource.Read(c.controller.ctx, state)
	if err == nil {
		c.state = state
	}
	return err
}

func (c *client) guessState(atProvider Object) (Object, error) {
	if len(atProvider) == 0 {
		return c.asked.arguments, nil
	}
	guess, err := toTerraform(c.resource.Schema, atProvider, nil)
	if err != nil {
		return nil, err
	}
	for _, a := range c.resource.Schema.Attributes {
		if a.Sensitive || a.Name == c.kind.NameArgument {
			guess[a.Name] = c.asked.arguments[a.Name]
		}
	}
	return guess, nil
}

func (c *client) diff(managed object.Object) (err error) {
	if c.changes = nil; c.asked.onlyObserved {
		return nil
	}
	c.arguments = sim.Clone(c.asked.arguments)
	// Once the resource exists, what only initProvider sets is left as it is.
	// upjet does not extend that to fields inside a block that both set. It drops
	// the change of that block's length instead, so the block is never added.
	for name := range c.arguments {
		field := camel(name)
		neverAdded := managed.Child("spec.initProvider."+field) != nil && sim.Equal(c.state.Values[name], []any{})
		if c.state.Values != nil && managed.Child("spec.initProvider")[field] != nil && (managed.Child("spec.forProvider")[field] == nil || neverAdded) {
			c.arguments[name] = c.state.Values[name]
		}
	}
	if c.kind.Adjust != nil {
		c.kind.Adjust(c.arguments, c.state.Values)
	}
	if c.plan, err = c.resource.Plan(c.controller.ctx, c.state, c.arguments); err != nil {
		return err
	}
	c.changes = differences("", c.state.Values, c.plan.Planned)
	return nil
}

func (c *client) report(managed object.Object) *sim.Observation {
	state := c.state.Values
	if state == nil {
		return &sim.Observation{}
	}
	seen := &sim.Observation{
		Exists: true, ExternalName: c.kind.externalName(state), Details: map[string]string{},
		AtProvider: fromTerraform(c.resource.Schema, state, func(terraform.Attribute, any) bool { return true }),
		LateInit:   c.lateInitialize(managed.Child("spec.forProvider")),
	}
	addSensitive(seen.Details, "attribute.", c.resource.Schema, state)
	if c.kind.Details != nil {
		maps.Copy(seen.Details, c.kind.Details(state))
	}
	return seen
}

// lateInitialize returns the state's arguments that are neither zero nor in
// the spec. Like upjet, it does not look inside a block that the spec has.
func (c *client) lateInitialize(forProvider Object) Object {
	if c.asked.onlyObserved {
		return nil
	}
	unset := maps.Clone(c.state.Values)
	maps.DeleteFunc(unset, func(name string, _ any) bool {
		return forProvider[camel(name)] != nil || slices.Contains(c.kind.NoLateInit, name) ||
			slices.Contains([]string{"id", "tags_all", c.kind.NameArgument}, name)
	})
	fields := fromTerraform(c.resource.Schema, unset, func(a terraform.Attribute, value any) bool {
		empty := reflect.ValueOf(value).IsZero() || sim.Equal(value, []any{}) || sim.Equal(value, Object{})
		return (a.Optional || a.Required) && !empty
	})
	arguments, _ := toTerraform(c.resource.Schema, fields, nil) // They have just come from the same schema.
	maps.Copy(c.lateInitialized, arguments)
	return fields
}
