package guard

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

var rotationKey = regexp.MustCompile(`^(db-login|db-owner|cache-login)-[0-9a-f]+$`)

var addonGroups = []string{"helm.m.crossplane.io", "kustomize.toolkit.fluxcd.io", "opentofu.m.upbound.io"}

// spent reports whether a kept resource may go, after an earlier response has marked
// it: a snapshot that the user no longer lists, an add-on whose removal was approved, or
// a rotation's password that nothing uses.
func spent(key string, req *compose.Request, result *compose.Result) bool {
	observed := req.Observed[key].Object
	if observed.Annotation(v1alpha1.AnnotationDropped) == "" {
		return false
	}
	if strings.HasPrefix(key, "addon-") {
		return slices.Contains(addonGroups, observed.Group())
	}
	if label, isSnapshot := strings.CutPrefix(key, "db-snapshot-"); isSnapshot {
		return !rulesFor(observed).holdsData && !slices.Contains(req.Composite.Texts("spec.parameters.snapshots"), label)
	}
	password := observed.Text("data.password")
	return rotationKey.MatchString(key) && observed.Kind() == "Secret" && !slices.ContainsFunc(result.Desired, func(r compose.Desired) bool {
		return r.Object.Annotation(compose.AnnotationRotatedSecret) == observed.Name() ||
			r.Object.Text("data.PGPASSWORD") == password || r.Object.Text("data.REDIS_PASSWORD") == password
	})
}

// rotates reports whether path is a reference that moves to a rotation's password. A
// provider reads a Secret that is not there yet as empty.
func rotates(path string, desired object.Object, req *compose.Request) bool {
	if !strings.HasSuffix(path, "SecretRef.name") {
		return false
	}
	known := slices.Collect(maps.Values(req.Required)) // One that is being adopted is among these.
	for _, observed := range req.Observed {
		known = append(known, observed.Object)
	}
	return slices.ContainsFunc(known, func(secret object.Object) bool {
		return rotationKey.MatchString(secret.Annotation(object.AnnotationKey)) && secret.Name() == desired.Text(path) && secret.Text("data.password") != ""
	})
}
