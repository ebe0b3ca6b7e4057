package restapi

import (
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
)

// A Rollout is the progress of a new version through the environments.
type Rollout struct {
	Package   string                 `json:"package" doc:"The canary's function."`
	Phase     v1alpha1.RolloutPhase  `json:"phase" enum:"Running,Paused,AwaitingApproval,AwaitingPromotion,Halting,Halted,Aborting,Aborted,Completing,Completed"`
	Message   string                 `json:"message"`
	RunBy     string                 `json:"runBy,omitempty" doc:"Who is running appenv rollout now. While nobody is, nothing moves, nothing is watched, and the counts are as they last were."`
	Approval  string                 `json:"approval,omitempty" doc:"The code for appenv rollout resume --approve."`
	StartedBy string                 `json:"startedBy"`
	StartedAt time.Time              `json:"startedAt"`
	Waves     []RolloutWave          `json:"waves"`
	Findings  []v1alpha1.RolloutNote `json:"findings,omitempty" doc:"Why it has halted, or what it wants approved: the first 50."`
	LeftOut   []v1alpha1.RolloutNote `json:"leftOut,omitempty" doc:"Environments that it does not move for now: the first 50."`
}

// A WaveState says how far one wave has come.
type WaveState string

// The states of a wave.
const (
	WaveWaiting   WaveState = "Waiting"
	WaveMoving    WaveState = "Moving"
	WaveSoaking   WaveState = "Soaking"
	WaveDone      WaveState = "Done"
	WaveWithdrawn WaveState = "Withdrawn"
)

// A RolloutWave is environments that move together.
type RolloutWave struct {
	Name  string    `json:"name"`
	State WaveState `json:"state" enum:"Waiting,Moving,Soaking,Done,Withdrawn"`
	v1alpha1.WaveProgress
	Soak     string    `json:"soak" doc:"How long it is watched once it has settled, such as 10m."`
	SoakEnds time.Time `json:"soakEnds,omitzero"`
	Approval bool      `json:"approval,omitempty" doc:"It begins only once it is approved."`
}

// RolloutState holds the latest rollout, if there has been one.
type RolloutState struct {
	Rollout *Rollout `json:"rollout,omitempty"`
}

// A RolloutPlan is what a rollout would do.
type RolloutPlan struct {
	Package string        `json:"package"`
	Waves   []RolloutWave `json:"waves"`
	// Plans has one for each environment, with only what the canary would do and stable would not.
	Plans []*Plan `json:"plans"`
	// Stops are refusals and losses of data. With any, the rollout cannot start.
	Stops []v1alpha1.RolloutNote `json:"stops,omitempty"`
	// Irreversible is what moving back would not undo. Approval is the code that accepts it.
	Irreversible []v1alpha1.RolloutNote `json:"irreversible,omitempty"`
	Approval     string                 `json:"approval,omitempty"`
	LeftOut      []v1alpha1.RolloutNote `json:"leftOut,omitempty"`
}
