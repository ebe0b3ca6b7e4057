package addons

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

var helmKind = kind{
	apiVersion: "helm.m.crossplane.io/v1beta1", kind: "Release", resource: "release.helm.m.crossplane.io", spec: helmSpec, complete: completeRelease, outcome: helmOutcome,
	limit: func(r *run, entry *v1beta1.Addon) {
		object.Object(r.Spec).Set("forProvider.waitTimeout", timeout(entry).String())
	},
}

// exactVersion rules out a range, which the provider would upgrade to for ever.
var exactVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$`)

func helmSpec(r *rendering) object.Object {
	from := r.entry.Helm.Chart
	version := r.text("chart.version", from.Version)
	if path := r.blame("chart.version", from.Version); !exactVersion.MatchString(version) && r.missing == nil && !r.problems.Concern(path) {
		r.problems.Addf(path, "%.80q is not an exact version of a chart; use one such as 1.4.0", version)
	}
	refuseTemplates(r.valuesPath(), r.values, &r.problems)

	release := object.Object{
		"chart":  map[string]any{"repository": from.Repository, "name": from.Name, "version": version},
		"values": r.merged(r.entry.Helm.Values), "namespace": r.a.b.Env.Namespace, "skipCreateNamespace": true, "wait": true,
	}
	if from.PullSecret != "" {
		release.Set("chart.pullSecretRef.name", from.PullSecret)
	}
	if from.PlainHTTP {
		release["plainHTTP"] = true
	}
	return object.Object{"forProvider": map[string]any(release)}
}

// refuseTemplates is there because many charts pass their values through tpl.
func refuseTemplates(path string, value any, problems *schema.Problems) {
	switch v := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			refuseTemplates(path+"."+name, name, problems)
			refuseTemplates(path+"."+name, v[name], problems)
		}
	case []any:
		for i, item := range v {
			refuseTemplates(path+"["+strconv.Itoa(i)+"]", item, problems)
		}
	case string:
		if strings.Contains(v, "{{") {
			problems.Addf(path, "%.80q has {{, which a chart may run as a template; leave it out", v)
		}
	}
}

// completeRelease changes a value for each retry: the provider tries a failed release
// again only when its values differ.
func completeRelease(a *addon, o object.Object) {
	if a.manage(o); a.was.Attempt > 0 {
		o.Set("spec.forProvider.values.global.appenvAttempt", a.was.Attempt)
	}
}

// helmOutcome does without Ready, which after an upgrade waits for the provider's next poll.
func helmOutcome(_ *addon, observed object.Object) outcome {
	switch synced, state := currentCondition(observed, "Synced"), observed.Text("status.atProvider.state"); {
	case synced.IsFalse():
		return outcome{failure: cmp.Or(synced.Message, "the provider reports an error")}
	case synced.IsTrue() && state == "failed":
		return outcome{failure: cmp.Or(observed.Text("status.atProvider.releaseDescription"), "the release failed")}
	default:
		return outcome{succeeded: synced.IsTrue() && state == "deployed"}
	}
}
