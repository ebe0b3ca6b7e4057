package contract_test

import (
	"strings"
	"testing"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

// emptyControlPlane leaves only the cloud. The provider forgets what it knew too.
func emptyControlPlane(p *testplane.Plane) {
	p.Store = p.Sim.NewStore()
	p.Store.SetTime(p.Now)
	if provider, ok := p.Sim.(interface{ Restart() }); ok {
		provider.Restart()
	}
}

// restoreBackup brings back the chosen objects as a backup tool does, without
// their status or owners, and then the environment.
func restoreBackup(t *testing.T, p *testplane.Plane, old *testplane.Environment, chosen func(sim.Ref) bool) *testplane.Environment {
	t.Helper()
	var backup []object.Object
	for _, ref := range p.Store.Refs() {
		if o, _ := p.Store.Get(ref); chosen(ref) {
			backup = append(backup, o)
		}
	}
	emptyControlPlane(p)
	old.Delete()
	for _, o := range backup {
		bare := sim.Object{"status": nil, "metadata": sim.Object{"ownerReferences": nil, "uid": nil, "resourceVersion": nil, "managedFields": nil, "generation": nil}}
		if _, err := p.Store.Apply("backup", sim.Merge(o, bare)); err != nil {
			t.Fatal(err)
		}
	}
	env := p.Create("payments", old.XR.Name(), old.XR.Child("spec.parameters"))
	env.XR.Set("metadata.annotations", map[string]any(old.XR.Ensure("metadata.annotations")))
	return env
}

func TestABackupWithoutSecretsIsNeverReadyOnAPasswordThatFails(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		skipWithoutProvider(t, p)
		old := p.Running(nil)
		old.Write("orders")
		env := restoreBackup(t, p, old, func(ref sim.Ref) bool { return ref.Kind != "Secret" })
		settleTruthfully(t, p, env)
		env.Expect(v1alpha1.PhaseReady, "The database's password was lost")
		env.ExpectData("orders")
	})
}

func TestAnOperatorsNewPasswordIsToldOfAfterARestore(t *testing.T) {
	p := testplane.New(t, testplane.OnPrem())
	env := p.Running(nil)
	deleteSecrets(t, p, func(secret object.Object) bool { return strings.HasSuffix(secret.Name(), "-app") })
	delete(env.XR, "status")
	p.Settle()
	env.Expect(v1alpha1.PhaseReady, "The database's password was lost")
}

func TestABackupFromBeforeASwitchoverDoesNotPublishTheRetiredDatabase(t *testing.T) {
	p := testplane.New(t, testplane.AWS())
	old := p.Running(nil)
	host := old.Secret()["PGHOST"]
	old.Trigger(p.Cloud.Database.Key, sim.SwitchOver, "keep")
	env := restoreBackup(t, p, old, func(sim.Ref) bool { return true })
	p.Settle()
	if env.Expect(v1alpha1.PhaseFailed, "blue/green switchover"); env.Secret()["PGHOST"] != host {
		t.Errorf("the host went from %s to %s", host, env.Secret()["PGHOST"])
	}
}

func TestADatabaseThatIsTakenOverExpiresOnlyWithApproval(t *testing.T) {
	for how, takeOver := range takeOvers {
		t.Run(how, func(t *testing.T) {
			onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
				env := takeOver(t, p, p.Running(nil), parameters{"ttl": "90m"})
				p.RunUntil(func() bool {
					reported := env.Resource(p.Cloud.Database.Key).Child("status.atProvider")
					if env.Status().ExpiresAt != nil || reported.Bool("skipFinalSnapshot") || reported.Get("settings.finalBackupConfig.enabled") == false {
						t.Fatalf("it expires at %v, with %v", env.Status().ExpiresAt, reported)
					}
					return false
				})
				env.Expect(v1alpha1.PhaseUpdating, "expires from false to true", "was there before")
				if p.LetChangesThrough(); env.Status().ExpiresAt == nil {
					t.Errorf("once approved it does not expire: %s", env.Status().Message)
				}
			})
		})
	}
}
