package contract_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

func TestMembersGetAnEnvironmentsSecretsAndNoPrivateKey(t *testing.T) {
	onEveryCloud(t, func(t *testing.T, p *testplane.Plane) {
		setMembers := func(groups ...string) (subjects []any) {
			for _, group := range groups {
				subjects = append(subjects, sim.Object{"kind": "Group", "name": group})
			}
			if _, err := p.Store.Apply("helm", sim.Object{
				"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding",
				"metadata": sim.Object{"namespace": "payments", "name": "members"}, "subjects": subjects,
			}); err != nil {
				t.Fatal(err)
			}
			p.Settle()
			return subjects
		}
		p.Settings["membersFrom"] = "members"
		env := p.Running(nil)

		for _, groups := range [][]string{{"developers", "operators"}, {"developers"}} {
			want := setMembers(groups...)
			env.Expect("Ready")
			if diff := cmp.Diff(want, env.Resource("secrets-binding").List("subjects")); diff != "" {
				t.Errorf("subjects (-want +got):\n%s", diff)
			}
		}

		readable := object.From(env.Resource("secrets-role").List("rules")[0]).List("resourceNames")
		if !slices.Contains(readable, any(env.Status().ConnectionSecret)) {
			t.Errorf("members cannot read the connection Secret, only %v", readable)
		}
		for _, name := range readable {
			secret, _ := p.Store.Get(sim.Ref{APIVersion: "v1", Kind: "Secret", Namespace: "payments", Name: fmt.Sprint(name)})
			for key, value := range object.Object(secret).SecretData() {
				if strings.Contains(value, "PRIVATE KEY") {
					t.Errorf("members can read %s of %s", key, name)
				}
			}
		}

		setMembers()
		if env.Expect("Ready"); env.Resource("secrets-binding").Get("subjects") != nil {
			t.Error("the last member has gone, and is still in the binding")
		}
	})
}
