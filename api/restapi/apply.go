package restapi

// An ApplyRequest creates an environment or changes it, whichever is needed. It is safe to repeat.
type ApplyRequest struct {
	Manifest map[string]any `json:"manifest" doc:"An ApplicationEnvironment or AppEnv, with its name and namespace."`
	Partial  bool           `json:"partial,omitempty" doc:"It names only what is to change. Otherwise it is merged as by kubectl apply, so a field that the last manifest had and this one lacks is removed."`
	KeepFor  string         `json:"keepFor,omitempty" doc:"Sets ttl so that it expires no sooner than this long from now, such as 3d, as far as the team's maxTtl allows."`
}

// ObjectList holds environments as Kubernetes has them.
type ObjectList struct {
	Items []map[string]any `json:"items"`
}

// An Outcome says how the last write ended. There is none while it is under way.
type Outcome string

// The outcomes.
const (
	// Settled is Ready, or with nothing left but what waits for a window or an approval.
	Settled Outcome = "Settled"
	// Troubled is refused or failing, which may yet pass.
	Troubled Outcome = "Troubled"
	// AddonFailed is Settled but for an add-on.
	AddonFailed Outcome = "AddonFailed"
)
