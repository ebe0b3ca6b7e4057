package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A cluster has at most one rollout, of this kind and name.
const (
	RolloutKind = "EnvironmentRollout"
	RolloutName = "appenv"
)

// An EnvironmentRollout is the state of `appenv rollout`, which alone acts on it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'appenv'",message="a cluster has one rollout, named appenv"
// +kubebuilder:printcolumn:name="PACKAGE",type=string,JSONPath=`.spec.package`
// +kubebuilder:printcolumn:name="PHASE",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="REQUEST",type=string,JSONPath=`.spec.request`
// +kubebuilder:printcolumn:name="MESSAGE",type=string,JSONPath=`.status.message`
type EnvironmentRollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// What was asked for.
	Spec RolloutSpec `json:"spec"`

	// How far it has come.
	Status RolloutStatus `json:"status"`

	// The command that is carrying it out. No other may write the status.
	Runner *Runner `json:"runner,omitempty"`
}

// A RolloutSpec says what is rolled out, and how.
type RolloutSpec struct {
	// The canary's package.
	Package string `json:"package"`

	// A digest of the canary's version and settings when the rollout began.
	Fingerprint string `json:"fingerprint"`

	// Where Crossplane runs.
	CrossplaneNamespace string `json:"crossplaneNamespace"`

	// An environment belongs to the first that takes it. The last takes all.
	//
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	Waves []Wave `json:"waves"`

	// How many moved environments may be unsettled at a time.
	//
	// +kubebuilder:validation:Minimum=1
	AtOnce int `json:"atOnce"`

	// How long one may take to settle.
	Timeout metav1.Duration `json:"timeout"`

	// Pause, Abort or empty.
	Request RolloutRequest `json:"request"`

	// The waves and the irreversible changes that were approved.
	//
	// +listType=atomic
	Approved []string `json:"approved,omitempty"`

	// Who began it.
	StartedBy string `json:"startedBy"`

	// When it began.
	StartedAt metav1.Time `json:"startedAt"`
}

// A RolloutRequest interrupts a rollout.
type RolloutRequest string

// The requests.
const (
	RequestPause RolloutRequest = "Pause"
	RequestAbort RolloutRequest = "Abort"
)

// A Wave is environments that move together. With no tier, selector or percentage, it takes all.
type Wave struct {
	// As it was typed.
	Name string `json:"name"`

	// It takes the environments of this tier.
	Tier Tier `json:"tier,omitempty"`

	// It takes those with these labels.
	Selector string `json:"selector,omitempty"`

	// It brings the share of moved environments up to this.
	Percent int `json:"percent,omitempty"`

	// The last place in line that the percentage came to when the rollout began.
	Until string `json:"until,omitempty"`

	// How long it is watched, once settled, before the next begins.
	Soak metav1.Duration `json:"soak"`

	// Whether it waits for an approval before it begins.
	Approval bool `json:"approval,omitempty"`
}

// A RolloutPhase sums a rollout up in one word.
type RolloutPhase string

// The phases of a rollout.
const (
	RolloutRunning           RolloutPhase = "Running"
	RolloutAwaitingApproval  RolloutPhase = "AwaitingApproval"
	RolloutAwaitingPromotion RolloutPhase = "AwaitingPromotion"
	// RolloutPaused is never stored. Clients see it for a running one with RequestPause.
	RolloutPaused RolloutPhase = "Paused"
	// These three move environments back to stable, and lead to the three below.
	RolloutHalting    RolloutPhase = "Halting"
	RolloutAborting   RolloutPhase = "Aborting"
	RolloutCompleting RolloutPhase = "Completing"
	RolloutHalted     RolloutPhase = "Halted"
	RolloutAborted    RolloutPhase = "Aborted"
	RolloutCompleted  RolloutPhase = "Completed"
)

// A RolloutStatus is how far a rollout has come.
type RolloutStatus struct {
	// One word for it.
	Phase RolloutPhase `json:"phase"`

	// What it is doing, or why it has stopped.
	Message string `json:"message"`

	// How many waves have begun. Their environments belong on the canary, and no others.
	//
	// +kubebuilder:validation:Minimum=0
	Reached int `json:"reached"`

	// When the latest of them has soaked. Absent until it has settled.
	SoakEnds *metav1.Time `json:"soakEnds,omitempty"`

	// Whether the next wave has got worse, and was moved back.
	Withdrawn bool `json:"withdrawn,omitempty"`

	// The code that lets it go on.
	Approval string `json:"approval,omitempty"`

	// What that code adds to spec.approved.
	//
	// +listType=atomic
	Awaited []string `json:"awaited,omitempty"`

	// One for each wave.
	//
	// +listType=atomic
	Waves []WaveProgress `json:"waves,omitempty"`

	// Why it has halted, or what it wants approved: the first 50.
	//
	// +listType=atomic
	Findings []RolloutNote `json:"findings,omitempty"`

	// Environments that it does not move for now: the first 50.
	//
	// +listType=atomic
	LeftOut []RolloutNote `json:"leftOut,omitempty"`
}

// A WaveProgress counts a wave's environments.
type WaveProgress struct {
	// All that belong to it.
	Total int `json:"total"`

	// Those on the canary.
	Moved int `json:"moved"`

	// Those that stay where they are for now.
	LeftOut int `json:"leftOut"`
}

// A RolloutNote says something of one environment.
type RolloutNote struct {
	// As <namespace>/<name>.
	Environment string `json:"environment"`

	// A sentence.
	Message string `json:"message"`
}

// A Runner is a command at work on a rollout.
type Runner struct {
	// Made up for each run.
	ID string `json:"id"`

	// Who runs it.
	User string `json:"user"`

	// Its last sign of life.
	SeenAt metav1.Time `json:"seenAt"`
}
