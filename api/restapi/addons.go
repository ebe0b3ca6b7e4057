package restapi

// A CatalogAddon is an entry that environments can choose. How it is run is left out.
type CatalogAddon struct {
	Name           string         `json:"name"`
	Kind           string         `json:"kind" enum:"job,helm,kustomize,terraform"`
	Description    string         `json:"description,omitempty"`
	Schema         map[string]any `json:"schema,omitempty" doc:"The JSON Schema of its values. Without one, any are taken."`
	Tiers          []string       `json:"tiers,omitempty" doc:"It is skipped on the others. Absent, all get it."`
	Approval       []string       `json:"approval,omitempty" doc:"The tiers on which each run waits for approval."`
	SnapshotBefore bool           `json:"snapshotBefore,omitempty"`
	HoldsData      bool           `json:"holdsData,omitempty"`
}

// An AddonAction is what will happen to an add-on.
type AddonAction string

// The actions. AddonMaybe is a run that happens only if an earlier one changes its outputs.
const (
	AddonNone   AddonAction = "none"
	AddonRun    AddonAction = "run"
	AddonMaybe  AddonAction = "maybe"
	AddonRemove AddonAction = "remove"
	AddonSkip   AddonAction = "skip"
)

// An AddonStep is one add-on's part in a plan.
type AddonStep struct {
	Name   string      `json:"name"`
	Kind   string      `json:"kind,omitempty"`
	Action AddonAction `json:"action" enum:"none,run,maybe,remove,skip"`
	Stage  int         `json:"stage,omitempty" doc:"From 1. Those of one stage do not depend on each other. Absent if the parameters no longer have it."`
	After  []string    `json:"after,omitempty"`
}
