package v1alpha1

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// The limits on an environment's add-ons.
const (
	MaxAddons = 100
	// MaxAddonBytes is for all of them as JSON, since the history keeps ten copies.
	MaxAddonBytes = 48 << 10
	// MaxValueDepth is how far one add-on's values may be nested.
	MaxValueDepth = 16
)

// ConditionAddonsReady says whether every add-on has run with its present values.
const ConditionAddonsReady = "AddonsReady"

// ServiceAddons is the service of an add-on's pending change, whose field is the add-on's name.
const ServiceAddons = "addons"

// AddonRemoved is what such a change goes to, if it is a removal.
const AddonRemoved = "removed"

// An Addon is one choice from the platform's catalogue.
type Addon struct {
	// What the entry's schema asks for. A whole value may be a reference, such as
	// ${database.host}, ${connectionSecret} or ${addons.bucket.outputs.name}.
	//
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Values Values `json:"values,omitzero"`

	// Add-ons that must succeed first, besides those that the values refer to. Use
	// the names of this environment's add-ons.
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=24
	// +kubebuilder:validation:items:Pattern=`^[a-z](-?[a-z0-9])*$`
	After []string `json:"after,omitzero"`
}

// Values are any JSON object.
//
// +kubebuilder:object:generate=false
type Values map[string]any

// UnmarshalJSON gives equal values one form: every number is a float64, and a null
// field is absent, as it would be after a merge patch.
func (v *Values) UnmarshalJSON(data []byte) error {
	var fields map[string]any
	err := json.Unmarshal(data, &fields)
	dropNulls(fields)
	*v = fields
	return err
}

func dropNulls(fields map[string]any) {
	for name, value := range fields {
		if dropNulls(object.From(value)); value == nil {
			delete(fields, name)
		}
	}
}

// DeepCopy returns values that share nothing with v.
func (v Values) DeepCopy() Values { return Values(object.Object(v).Clone()) }

// DeepCopyInto is DeepCopy, for generated code.
func (v Values) DeepCopyInto(out *Values) { *out = v.DeepCopy() }

// ChosenAddons returns addons, or nil.
func (p *Parameters) ChosenAddons() map[string]Addon {
	if p.Addons == nil {
		return nil
	}
	return *p.Addons
}

// checkAddons forgets add-ons that are past a limit, so that nothing more is spent on them.
func (p *Parameters) checkAddons(problems *schema.Problems) {
	const path = "spec.parameters.addons"
	if encoded, _ := json.Marshal(p.Addons); len(encoded) > MaxAddonBytes { // They came from JSON.
		problems.Addf(path, "take %d KiB as JSON; keep them within %d KiB", (len(encoded)+1023)>>10, MaxAddonBytes>>10)
		p.Addons = nil
	}
	for _, name := range slices.Sorted(maps.Keys(p.ChosenAddons())) {
		checkValue(path+"."+name+".values", map[string]any((*p.Addons)[name].Values), 0, problems)
	}
}

func checkValue(path string, value any, depth int, problems *schema.Problems) {
	if depth > MaxValueDepth {
		problems.Addf(path, "is nested more than %d deep", MaxValueDepth)
		return
	}
	switch v := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			checkValue(path+"."+name, v[name], depth+1, problems)
		}
	case []any:
		for i, item := range v {
			checkValue(path+"["+strconv.Itoa(i)+"]", item, depth+1, problems)
		}
	case float64:
		// Crossplane passes every number on as a float.
		if math.Abs(v) >= 1<<53 {
			problems.Addf(path, "has more digits than a number can keep; put it in quotes")
		}
	}
}

// An AddonState says how an add-on is doing.
type AddonState string

// The states of an add-on.
const (
	AddonWaiting    AddonState = "Waiting"
	AddonRunning    AddonState = "Running"
	AddonReady      AddonState = "Ready"
	AddonFailed     AddonState = "Failed"
	AddonRolledBack AddonState = "RolledBack"
	AddonSkipped    AddonState = "Skipped"
	AddonRemoving   AddonState = "Removing"
)

// Failing reports whether the add-on's latest values do not work.
func (s AddonState) Failing() bool { return s == AddonFailed || s == AddonRolledBack }

// AddonStatus describes one add-on.
type AddonStatus struct {
	// Its name in the catalogue.
	Name string `json:"name"`

	// job, helm, kustomize or terraform.
	Kind string `json:"kind,omitempty"`

	// Waiting, Running, Ready, Failed, RolledBack, Skipped or Removing.
	State AddonState `json:"state"`

	// What it waits for, or why it failed.
	Message string `json:"message,omitempty"`

	// The add-ons that it comes after.
	//
	// +listType=atomic
	After []string `json:"after,omitempty"`

	// The object that does the work, as kubectl names it.
	Resource string `json:"resource,omitempty"`

	// How many runs have begun.
	Runs int `json:"runs,omitempty"`

	// Its plain outputs. Sensitive ones are only in its Secret.
	//
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Outputs Values `json:"outputs,omitempty"`

	// The value of the annotation platform.acme.io/approve-changes that lets it go
	// ahead or, after a failure, run again.
	Approval string `json:"approval,omitempty"`

	// The label of the snapshot from before its latest run.
	Snapshot string `json:"snapshot,omitempty"`

	// The moment before its latest run, in RFC 3339, where that stands in for a snapshot.
	RestoreTime string `json:"restoreTime,omitempty"`

	// Whether removing it loses data.
	HoldsData bool `json:"holdsData,omitempty"`
}
