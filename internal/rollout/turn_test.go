package rollout

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
)

// A stage stands in for the cluster, Crossplane and both functions, a second at a time.
type stage struct {
	t            *testing.T
	spec         v1alpha1.RolloutSpec
	status       v1alpha1.RolloutStatus
	environments []*kube.Environment
	watch        watch
	now          time.Time
	moves        []string

	stable, canary string
	// behave changes how an environment on the canary does.
	behave func(*kube.Environment)
	// unwell names one that is Degraded on either channel.
	unwell string
	found  func(member, *findings)
}

// newEnvironment takes the tier from the start of the name.
func newEnvironment(name string) *kube.Environment {
	env := &kube.Environment{Object: object.Object{}}
	tier, _, _ := strings.Cut(name, "-")
	env.Namespace, env.Name, env.UID, env.Generation, env.Spec.Parameters.Tier = "payments", name, types.UID(name), 1, v1alpha1.Tier(tier)
	env.Object.Set("spec.crossplane.compositionRef.name", "aws.standard.environment")
	reconcile(env)
	return env
}

func reconcile(env *kube.Environment) {
	if !env.Pinned() {
		env.Object.Set("spec.crossplane.compositionRevisionRef.name", env.Object.Text("spec.crossplane.compositionRef.name")+"-1a2b3c4")
	}
	env.Status = v1alpha1.Status{Phase: v1alpha1.PhaseReady, History: []v1alpha1.Revision{{Parameters: env.Spec.Parameters}}}
	env.Status.Conditions = []metav1.Condition{{Type: "Synced", Status: "True", ObservedGeneration: env.Generation}, {Type: "Ready", Status: "True"}}
}

func newStage(t *testing.T, waves string, names ...string) *stage {
	t.Helper()
	s := &stage{t: t, watch: watch{}, now: time.Unix(1e9, 0), stable: "old", canary: "new", behave: func(*kube.Environment) {}, found: func(member, *findings) {}}
	for _, name := range names {
		s.environments = append(s.environments, newEnvironment(name))
	}
	parsed, err := ParseWaves(strings.Fields(waves), time.Minute, DefaultWaves)
	if err != nil {
		t.Fatal(err)
	}
	s.spec = v1alpha1.RolloutSpec{Fingerprint: "new", Waves: fixShares(parsed, s.environments), AtOnce: 2, Timeout: metav1.Duration{Duration: time.Hour}}
	s.status.Phase = v1alpha1.RolloutRunning
	return s
}

func (s *stage) fingerprints(context.Context) (stable, canary string, err error) {
	return s.stable, s.canary, nil
}

func (s *stage) review(_ context.Context, members fleet, _ v1alpha1.Channel) (*findings, error) {
	if s.found == nil {
		return nil, errors.New("no function answers")
	}
	found := &findings{}
	for _, m := range members {
		s.found(m, found)
	}
	return found, nil
}

func (s *stage) step() {
	s.t.Helper()
	s.now = s.now.Add(time.Second)
	for _, env := range s.environments {
		if reconcile(env); env.Channel() == v1alpha1.ChannelCanary {
			s.behave(env)
		}
		if env.Name == s.unwell {
			degrade(env)
		}
	}
	forward, back, err := (&turn{s.spec, &s.status, newFleet(s.environments, s.spec.Waves), s.watch, s, s.now}).decide(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	for channel, members := range map[v1alpha1.Channel]fleet{v1alpha1.ChannelCanary: forward, v1alpha1.ChannelStable: back} {
		for _, m := range members {
			m.Object.Set("spec.crossplane.compositionRef.name", channel.Composition("aws"))
			m.Generation++
			s.watch.moved(m, channel, s.now)
		}
	}
	for _, m := range forward {
		s.moves = append(s.moves, m.Name)
	}
}

// run goes on as a new runner would, and expects to stop in that phase with those on the canary.
func (s *stage) run(phase v1alpha1.RolloutPhase, onCanary ...string) (took time.Duration) {
	s.t.Helper()
	began := s.now
	if _, returning := afterReturn[s.status.Phase]; !returning {
		s.status.Phase = v1alpha1.RolloutRunning
	}
	for s.watch = (watch{}); underWay(s.status.Phase) && s.now.Sub(began) < 2*time.Hour; {
		s.step()
	}
	var got []string
	for _, env := range s.environments {
		if env.Channel() == v1alpha1.ChannelCanary {
			got = append(got, env.Name)
		}
	}
	if s.status.Phase != phase || !slices.Equal(got, onCanary) {
		s.t.Fatalf("%s with %v on the canary, want %s with %v: %+v", s.status.Phase, got, phase, onCanary, s.status)
	}
	return s.now.Sub(began)
}

func degrade(env *kube.Environment) { env.Status.Phase = v1alpha1.PhaseDegraded }

func refuse(env *kube.Environment) {
	env.Status.Conditions = append(env.Status.Conditions, metav1.Condition{Type: v1alpha1.ConditionValid, Status: "False"})
}

func failAddon(env *kube.Environment) {
	env.Status.Phase, env.Status.Addons = v1alpha1.PhaseDegraded, []v1alpha1.AddonStatus{{State: v1alpha1.AddonFailed}}
}

var three = []string{"dev-a", "staging-a", "prod-a"}

func TestEachWaveSoaksAndThePromotionBringsAllBack(t *testing.T) {
	s := newStage(t, "dev staging:5m prod:approve", "prod-a", "qa-a", "staging-a", "dev-a")
	if took := s.run(v1alpha1.RolloutAwaitingApproval, "staging-a", "dev-a"); took < 6*time.Minute || took > 7*time.Minute {
		t.Errorf("two waves took %s", took)
	}
	s.spec.Approved = s.status.Awaited
	s.run(v1alpha1.RolloutAwaitingPromotion, "prod-a", "qa-a", "staging-a", "dev-a")
	if got := strings.Join(s.moves, " "); got != "dev-a staging-a prod-a qa-a" {
		t.Errorf("they moved as %s", got)
	}
	s.stable = "new"
	s.found = func(m member, f *findings) { f.stops = append(f.stops, noteOn(m.Environment, "another build")) }
	s.run(v1alpha1.RolloutHalted, "prod-a", "qa-a", "staging-a", "dev-a")
	s.found = func(member, *findings) {}
	s.run(v1alpha1.RolloutCompleted)
}

func TestWhatGetsWorseIsMovedBack(t *testing.T) {
	for name, behave := range map[string]func(*stage, *kube.Environment){
		"degraded":          func(_ *stage, env *kube.Environment) { degrade(env) },
		"refused":           func(_ *stage, env *kube.Environment) { refuse(env) },
		"its add-on fails":  func(_ *stage, env *kube.Environment) { failAddon(env) },
		"never settles":     func(_ *stage, env *kube.Environment) { env.Status.Phase = v1alpha1.PhaseUpdating },
		"is not reconciled": func(_ *stage, env *kube.Environment) { env.Status.Conditions[0].ObservedGeneration = 1 },
		"flaps": func(s *stage, env *kube.Environment) {
			if s.now.Unix()%7 == 0 {
				degrade(env)
			}
		},
		"refused, and no function answers": func(s *stage, env *kube.Environment) {
			refuse(env)
			s.found = nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, "dev staging prod", three...)
			s.behave = func(env *kube.Environment) {
				if env.Name == "staging-a" {
					behave(s, env)
				}
			}
			s.run(v1alpha1.RolloutHalted, "dev-a")
			if slices.Contains(s.moves, "prod-a") || len(s.status.Findings) != 1 || s.status.Findings[0].Environment != "payments/staging-a" {
				t.Errorf("moved %v, and found %v", s.moves, s.status.Findings)
			}
			s.behave, s.found = func(*kube.Environment) {}, func(member, *findings) {}
			s.run(v1alpha1.RolloutAwaitingPromotion, three...)
		})
	}
}

func TestAWaveThatHasNotRecoveredIsNotPassedOver(t *testing.T) {
	s := newStage(t, "dev staging prod", three...)
	s.behave = degrade
	s.run(v1alpha1.RolloutHalted)
	if state := describeWaves(s.spec.Waves, s.status, s.now)[0].State; state != restapi.WaveWithdrawn {
		t.Errorf("the wave is %s", state)
	}
	s.behave, s.unwell = func(*kube.Environment) {}, "dev-a"
	s.run(v1alpha1.RolloutRunning)
	s.unwell = ""
	s.run(v1alpha1.RolloutAwaitingPromotion, three...)
}

func TestLateTroubleTakesTheLaterWavesBackToo(t *testing.T) {
	s := newStage(t, "dev staging prod:approve", three...)
	s.run(v1alpha1.RolloutAwaitingApproval, "dev-a", "staging-a")
	s.spec.Approved = s.status.Awaited
	s.behave = func(env *kube.Environment) {
		if env.Name == "dev-a" {
			degrade(env)
		}
	}
	if s.run(v1alpha1.RolloutHalted); slices.Contains(s.moves, "prod-a") {
		t.Error("prod was moved while dev was in trouble")
	}
}

func TestTroubleThatIsNotTheCanarysHaltsNothing(t *testing.T) {
	for name, behave := range map[string]func(*stage, *kube.Environment){
		"a lost race": func(s *stage, env *kube.Environment) {
			if s.now.Unix() < 1e9+15 {
				env.Status.Conditions[0].Status = "False"
			}
		},
		"the team's edit, which stable refuses too": func(s *stage, env *kube.Environment) {
			refuse(env)
			s.found = func(m member, f *findings) { f.refusedAlready = append(f.refusedAlready, m) }
		},
		"the team's next deployment": func(_ *stage, env *kube.Environment) { failAddon(env) },
		"the team's resize":          func(_ *stage, env *kube.Environment) { env.Status.Phase = v1alpha1.PhaseUpdating },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, "dev staging prod", three...)
			s.behave = func(env *kube.Environment) {
				if env.Name == "dev-a" && s.now.Unix() > 1e9+10 {
					behave(s, env)
				}
			}
			s.run(v1alpha1.RolloutAwaitingPromotion, three...)
		})
	}
}

func TestOnlySoManyAreUnsettledAtOnce(t *testing.T) {
	s := newStage(t, "dev", "dev-a", "dev-b", "dev-c", "dev-d")
	s.behave = func(env *kube.Environment) { env.Status.Phase = v1alpha1.PhaseUpdating }
	if s.run(v1alpha1.RolloutHalted); len(s.moves) != s.spec.AtOnce {
		t.Errorf("moved %v", s.moves)
	}
}

func TestEachMoveIsPlannedAgain(t *testing.T) {
	s := newStage(t, "dev staging prod", three...)
	s.found = func(m member, f *findings) {
		switch m.Name {
		case "staging-a":
			f.oneWay = append(f.oneWay, noteOn(m.Environment, "Grows the disk."))
		case "prod-a":
			f.stops = append(f.stops, noteOn(m.Environment, "Loses data."))
		}
	}
	s.run(v1alpha1.RolloutAwaitingApproval, "dev-a")
	s.spec.Approved = s.status.Awaited
	s.run(v1alpha1.RolloutHalted, "dev-a", "staging-a")
}

func TestAChangedCanaryGoesNoFurtherAndAnAbortNeedsNoFunction(t *testing.T) {
	s := newStage(t, "dev staging:approve", three...)
	s.run(v1alpha1.RolloutAwaitingApproval, "dev-a")
	s.spec.Approved, s.canary, s.found = s.status.Awaited, "newer", nil
	s.run(v1alpha1.RolloutHalted, "dev-a")
	s.spec.Request = v1alpha1.RequestAbort
	s.run(v1alpha1.RolloutAborted)
}

func TestEnvironmentsEndUpWithTheirWave(t *testing.T) {
	s := newStage(t, "dev prod:approve", "dev-a", "dev-promoted", "dev-pinned", "dev-named")
	s.environments[2].Object.Set("spec.crossplane.compositionUpdatePolicy", "Manual")
	s.environments[3].Annotations = map[string]string{
		"kubectl.kubernetes.io/last-applied-configuration": `{"spec":{"crossplane":{"compositionRef":{"name":"aws.standard.environment"}}}}`,
	}
	s.run(v1alpha1.RolloutAwaitingApproval, "dev-a", "dev-promoted")
	if len(s.status.LeftOut) != 2 || s.status.Waves[0] != (v1alpha1.WaveProgress{Total: 4, Moved: 2, LeftOut: 2}) {
		t.Errorf("got %+v", s.status)
	}
	s.environments = append(s.environments, newEnvironment("dev-late"), newEnvironment("prod-late"))
	s.environments[1].Spec.Parameters.Tier = v1alpha1.TierProd
	s.run(v1alpha1.RolloutAwaitingApproval, "dev-a", "dev-late")
}

func TestABadCanaryNeverReachesProdHoweverOftenTheRunnerDies(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		var names []string
		for i := range 12 {
			names = append(names, fmt.Sprint(DefaultWaves[i%3], "-", i))
		}
		s := newStage(t, "dev staging prod", names...)
		victim, from := names[3*random.IntN(4)], s.now.Add(time.Duration(random.IntN(100))*time.Second)
		s.behave = func(env *kube.Environment) {
			if env.Name == victim && s.now.After(from) {
				degrade(env)
			}
		}
		for range 300 {
			if random.IntN(10) == 0 {
				s.watch = watch{}
			}
			if underWay(s.status.Phase) {
				s.step()
			}
		}
		if s.run(v1alpha1.RolloutHalted); slices.ContainsFunc(s.moves, func(name string) bool { return strings.HasPrefix(name, "prod") }) {
			t.Fatalf("seed %d moved %v", seed, s.moves)
		}
	}
}
