package rollout

import (
	"slices"
	"strings"
	"testing"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/guard"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/render"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

func withSetting(path string, value any) func(*render.Inputs) {
	return func(there *render.Inputs) {
		there.Input = there.Input.Clone()
		there.Input.Set(path, value)
	}
}

func withFault(harm func(*compose.Result)) func(*render.Inputs) {
	return func(there *render.Inputs) {
		there.Function = func(req *compose.Request) (*compose.Result, error) {
			result, err := compose.Compose(req, cloud.All())
			if err == nil {
				harm(result)
			}
			return result, err
		}
	}
}

func TestAReviewSaysWhatTheMoveWouldDo(t *testing.T) {
	addsPart := withFault(func(result *compose.Result) {
		part := object.Object{"apiVersion": "v1", "kind": "ConfigMap"}
		part.Set("metadata.name", "notes")
		part.SetAnnotation(v1alpha1.AnnotationEnvironment, "payments/shop")
		part.SetAnnotation(v1alpha1.AnnotationLifecycle, string(v1alpha1.LifecyclePermanent))
		result.Desired = append(result.Desired, compose.Desired{Key: "notes", Object: part})
	})
	for name, c := range map[string]struct {
		edit         testplane.Parameters
		canary       func(*render.Inputs)
		action       restapi.Action
		stop, oneWay string
	}{
		"the same":                       {canary: func(*render.Inputs) {}, action: restapi.Unchanged},
		"a resize":                       {canary: withSetting("aws.dbSizes.small.instanceClass", "db.t3.small"), action: restapi.Update},
		"more storage":                   {canary: withSetting("aws.dbSizes.small.storageGiB", 40), action: restapi.Update, oneWay: "40"},
		"a part that stable cannot drop": {canary: addsPart, action: restapi.Update, oneWay: "stable would refuse it: Refusing to delete ConfigMap"},
		"another chart for an add-on":    {canary: withSetting("addons.a2.helm.chart.version", "1.5.0"), action: restapi.Update, oneWay: "Runs the add-on a2 again"},
		"bad settings":                   {canary: withSetting("aws.region", 7), action: restapi.Refuse, stop: "region"},
		"the team's own change":          {edit: testplane.Parameters{"dbStorageGiB": 90}, canary: func(*render.Inputs) {}, action: restapi.Unchanged},
		"the team's own refused edit":    {edit: testplane.Parameters{"dbVersion": "9"}, canary: addsPart, action: restapi.Unchanged},
		"a refusal that hides another": {
			edit: testplane.Parameters{"dbVersion": "9"}, action: restapi.Refuse, stop: "Stable refuses it too, but says: ",
			canary: func(there *render.Inputs) {
				there.Composite = there.Composite.Clone()
				there.Composite.Set("spec.parameters.dbVersion", "8")
			},
		},
		"a new password, with no guard": {action: restapi.Update, stop: "Changes the password PGPASSWORD", canary: withFault(func(result *compose.Result) {
			for _, r := range result.Desired {
				if values := r.Object.SecretData(); values["PGPASSWORD"] != "" {
					values["PGPASSWORD"] = "another"
					r.Object.SetSecretData(values)
				}
			}
		})},
		"no cache, with no guard": {action: restapi.Refuse, stop: "Refusing to delete ReplicationGroup", canary: withFault(func(result *compose.Result) {
			result.Desired = slices.DeleteFunc(result.Desired, func(r compose.Desired) bool { return r.Object.Kind() == "ReplicationGroup" })
		})},
	} {
		t.Run(name, func(t *testing.T) {
			p := testplane.New(t, testplane.AWS())
			p.OfferAddons(3)
			env := p.Running(testplane.WithAddons(3))
			env.Edit(c.edit)
			here, there := env.Inputs(), env.Inputs()
			here.Function = func(req *compose.Request) (*compose.Result, error) {
				result, err := compose.Compose(req, cloud.All())
				if err != nil {
					return nil, err
				}
				return result, guard.Check(req, result)
			}
			withFault(func(result *compose.Result) { result.Steps = nil })(&there) // They do not travel.
			c.canary(&there)
			r, err := judge(here, there)
			if err != nil {
				t.Fatal(err)
			}
			says := func(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
			if r.plan.Action != c.action || !says(r.stop, c.stop) || !says(strings.Join(r.oneWay, " "), c.oneWay) {
				t.Errorf("got %s, stop %q and one-way %q", r.plan.Action, r.stop, r.oneWay)
			}
		})
	}
}
