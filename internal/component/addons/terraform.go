package addons

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/object"
)

var terraformKind = kind{
	apiVersion: "opentofu.m.upbound.io/v1beta1", kind: "Workspace", resource: "workspace.opentofu.m.upbound.io",
	spec: terraformSpec, complete: completeWorkspace, outcome: terraformOutcome,
	limit: func(r *run, entry *v1beta1.Addon) {
		if entry.Timeout != "" {
			r.Timer = int(timeout(entry).Seconds())
		}
	},
}

// terraformSpec uses varmap, which becomes a JSON file. OpenTofu evaluates nothing in one,
// as it may in vars.
func terraformSpec(r *rendering) object.Object {
	entry := r.entry.Terraform
	if strings.Contains(entry.Module, "${") {
		r.problems.Addf(r.blame("module", ""), "cannot have a reference, since a module runs with the platform's credentials; write its address out")
	}
	return object.Object{
		"forProvider":                map[string]any{"source": "Remote", "module": entry.Module, "varmap": r.merged(entry.Values)},
		"writeConnectionSecretToRef": map[string]any{"name": r.a.outputSecret()},
	}
}

// outputSecret has every output, the sensitive ones too.
func (a *addon) outputSecret() string { return a.stem() + "-outputs" }

// outputs are the plain ones, as the provider last reported them.
func (a *addon) outputs() map[string]any { return a.observed().Child("status.atProvider.outputs") }

// completeWorkspace gives each retry a spec of its own, and so a condition of its own.
func completeWorkspace(a *addon, o object.Object) {
	a.manage(o)
	o.Set("spec.forProvider.env", []any{
		// The chart's configuration writes this file, so that a module's Kubernetes provider acts as the add-on.
		map[string]any{"name": "KUBE_CONFIG_PATH", "value": "kubeconfig"},
		map[string]any{"name": "APPENV_ATTEMPT", "value": strconv.Itoa(a.was.Attempt + 1)},
	})
}

func terraformOutcome(_ *addon, observed object.Object) outcome {
	synced := currentCondition(observed, "Synced")
	if synced.IsFalse() {
		return outcome{failure: cmp.Or(withoutDump(synced.Message), "the provider reports an error")}
	}
	return outcome{succeeded: synced.IsTrue() && observed.Condition("Ready").IsTrue()}
}

// withoutDump cuts off the compressed log with which the provider ends an error.
func withoutDump(message string) string {
	if summary, _, cut := strings.Cut(message, ". To see the full error"); cut {
		return summary + "; the Workspace's condition Synced has the whole error"
	}
	return message
}
