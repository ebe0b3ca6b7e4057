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
)

var kustomizeKind = kind{
	apiVersion: "kustomize.toolkit.fluxcd.io/v1", kind: "Kustomization", resource: "kustomization.kustomize.toolkit.fluxcd.io",
	spec: kustomizeSpec, complete: completeKustomization, outcome: kustomizeOutcome,
	limit: func(r *run, entry *v1beta1.Addon) { r.Spec["timeout"] = timeout(entry).String() },
}

// annotationRequested asks Flux for a reconcile, and comes back in the status once that has ended.
const annotationRequested = "reconcile.fluxcd.io/requestedAt"

func kustomizeSpec(r *rendering) object.Object {
	entry := r.entry.Kustomize
	spec := object.Object{
		"sourceRef": map[string]any{"kind": entry.Source.Kind, "name": entry.Source.Name, "namespace": cmp.Or(entry.Source.Namespace, "flux-system")},
		"path":      cmp.Or(entry.Path, "./"), "targetNamespace": r.a.b.Env.Namespace, "serviceAccountName": serviceAccount,
		"interval": "1h", "retryInterval": "1m", "prune": true, "wait": true, "deletionPolicy": "WaitForTermination",
	}
	values := r.merged(entry.Values)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		path := r.valuesPath() + "." + name
		if _, given := r.values[name]; !given {
			path = r.blame("values."+name, object.Object(entry.Values).Text(name))
		}
		text, isScalar := scalarText(values[name])
		_, isText := values[name].(string)
		switch {
		case !variableName.MatchString(name):
			r.problems.Addf(path, "cannot be the name of a Flux variable; use letters, digits and underscores")
		case !isScalar:
			r.problems.Addf(path, "is a list or a block; Flux takes only text, numbers and booleans")
		case isText && !strings.HasPrefix(path, "input.") && !staysText(text):
			r.problems.Addf(path, "%.80q may not stay text, since Flux pastes it into YAML; use letters, digits, single spaces and . _ / : @ + = -, that do not read as a number or a boolean", text)
		default:
			spec.Set("postBuild.substitute."+name, text)
		}
	}
	return spec
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	plainYAML    = regexp.MustCompile(`^[\pL\pN_./]([ :]?[\pL\pN_./@+=-])*$`)
	yamlWords    = []string{"y", "yes", "n", "no", "true", "false", "on", "off", "null", ".inf", ".nan"}
)

// staysText reports whether YAML reads text as itself, with or without quotes around it.
func staysText(text string) bool {
	digits := strings.ReplaceAll(text, "_", "")
	_, errFloat := strconv.ParseFloat(digits, 64)
	_, errInt := strconv.ParseUint(digits, 0, 64)
	return plainYAML.MatchString(text) && errFloat != nil && errInt != nil && !slices.Contains(yamlWords, strings.ToLower(text))
}

func completeKustomization(a *addon, o object.Object) {
	if o.SetAnnotation(annotationRequested, a.was.stamp()); a.b.Env.Released {
		o.Set("spec.deletionPolicy", "Orphan")
	}
}

func kustomizeOutcome(a *addon, observed object.Object) outcome {
	ready := currentCondition(observed, "Ready")
	switch {
	case observed.Text("status.lastHandledReconcileAt") != a.was.stamp():
	case ready.IsTrue():
		return outcome{succeeded: true}
	case ready.IsFalse() && ready.Reason != "HealthCheckCanceled":
		return outcome{failure: cmp.Or(ready.Message, ready.Reason)}
	}
	return outcome{}
}
