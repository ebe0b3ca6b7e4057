package compose

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// An Environment is a request, validated and resolved against the settings.
type Environment struct {
	// Name and Namespace are those that the developer knows: the claim's, if
	// there is one. An unclaimed cluster-scoped environment has no Namespace.
	Name, Namespace string
	// ClusterScoped is true for a cluster-scoped XR, claimed or not.
	ClusterScoped bool

	Parameters v1alpha1.Parameters
	// Settings are those that hold in Target, which is "" for the top level.
	Settings *v1beta1.Input
	Target   string
	// Tier is the settings of the chosen tier.
	Tier v1beta1.Tier
	// Protect is whether deletion protection is requested.
	Protect bool
	// Expires is true while a ttl runs. Such an environment is meant to be thrown
	// away, and leaves no final snapshot. A database that it took over suspends that.
	Expires bool
	// Released is true if the environment's resources are to outlast it.
	Released bool
	// Problems are those that the parameters and settings show by themselves.
	Problems schema.Problems

	// Previous is the status that the last call wrote.
	Previous v1alpha1.Status
	// Required answers the requirements of earlier calls; see Request.Required.
	Required map[string]object.Object
	// AcceptedLoss is the cloud id of something whose loss the user has accepted.
	AcceptedLoss string

	composite, input object.Object
	found            map[string][]object.Object
	uid, approval    string
	canRequire       bool
	// homeless is true if the settings lack the environment's target.
	homeless bool
	// throttled is true while Crossplane's circuit breaker drops the XR's events.
	throttled bool
	// refused holds the keys of the resources that Crossplane could not apply.
	refused     []string
	newPassword func() (string, error)
}

// Tags returns the cloud tags of every resource.
func (e *Environment) Tags() map[string]any {
	tags := make(map[string]any, len(e.Settings.Tags)+1)
	for _, source := range e.TagSources() {
		for key, value := range source {
			tags[key] = value
		}
	}
	tags[v1alpha1.LabelTeam] = e.Parameters.Team
	return tags
}

// TagSources yields the settings' tags that apply, each map with its path. The
// later one wins.
func (e *Environment) TagSources() iter.Seq2[string, map[string]string] {
	return func(yield func(string, map[string]string) bool) {
		if name, team := e.Settings.Team(e.Parameters.Team); yield("input.tags", e.Settings.Tags) && len(team.Tags) > 0 {
			yield("input.teams."+name+".tags", team.Tags)
		}
	}
}

// Created returns when the environment was created, or zero for one in a file.
func (e *Environment) Created() time.Time {
	created, _ := time.Parse(time.RFC3339, e.composite.Text("metadata.creationTimestamp"))
	return created
}

// Annotation returns one of the environment's own.
func (e *Environment) Annotation(key string) string { return e.composite.Annotation(key) }

// Owns reports whether this very environment controls o.
func (e *Environment) Owns(o object.Object) bool { return e.uid != "" && o.ControllerUID() == e.uid }

// ShownReady reports whether the XR's Ready condition is true. A Fatal result
// would leave it so.
func (e *Environment) ShownReady() bool { return e.composite.Condition("Ready").IsTrue() }

// Major returns the major part of a version such as 17.6.
func Major(version string) string {
	major, _, _ := strings.Cut(version, ".")
	return major
}

// readEnvironment always returns an Environment: bad values become defaults.
func readEnvironment(req *Request, observed Observed) *Environment {
	xr := req.Composite
	env := &Environment{
		ClusterScoped: xr.Namespace() == "",
		Previous:      previousStatus(xr),
		Required:      req.Required,
		found:         req.Found,
		Released:      xr.Annotation(v1alpha1.AnnotationRelease) == "true",
		uid:           xr.Text("metadata.uid"),
		AcceptedLoss:  xr.Annotation(v1alpha1.AnnotationAcceptDataLoss),
		approval:      xr.Annotation(v1alpha1.AnnotationApproveChanges),
		throttled:     xr.Condition("Responsive").IsFalse(),
		refused:       refusedKeys(xr),
		newPassword:   req.NewPassword,
		composite:     xr,
		input:         req.Input,
		canRequire:    req.CanRequire,
	}
	env.Namespace, env.Name = xr.KnownAs()

	problems := checkName(env.Name)
	all, errSettings := v1beta1.Parse(withoutCatalogue(req.Input))
	misplaced := env.place(all, observed)
	var err error
	env.Parameters, err = env.parseParameters()
	problems = append(problems, schema.ProblemsIn(err)...)
	if env.ClusterScoped {
		refuseWithoutNamespace(&env.Parameters, &problems)
	}
	problems = append(problems, schema.ProblemsIn(errSettings)...)
	for _, p := range misplaced {
		if !problems.Concern(p.Path) {
			problems = append(problems, p)
		}
	}

	env.Tier = env.Settings.Tiers.Get(env.Parameters.Tier)
	env.Protect = env.Tier.DeletionProtection
	if explicit := env.Parameters.DeletionProtection; explicit != nil {
		env.Protect = *explicit
	}
	env.Expires = env.Parameters.TTL != "" && !env.Protect && !env.Released
	env.Problems = problems
	return env
}

// withoutCatalogue leaves each entry to the environments that choose it.
func withoutCatalogue(input object.Object) object.Object {
	if _, has := input[SettingAddons]; has {
		input = maps.Clone(input)
		delete(input, SettingAddons)
	}
	return input
}

// SettingAddons holds the catalogue. In a request it may be deferred.
const SettingAddons = "addons"

// Catalogue returns the entries as they are written.
func (e *Environment) Catalogue() object.Object { return e.input.Child(SettingAddons) }

// Refused reports whether Kubernetes found a resource invalid in the last reconcile.
func (e *Environment) Refused(key string) bool { return slices.Contains(e.refused, key) }

// HasCondition reports whether the XR has one of that type, which Crossplane never removes.
func (e *Environment) HasCondition(conditionType string) bool {
	return e.composite.Condition(conditionType).Status != ""
}

// refuseWithoutNamespace is for the parameters that reach for what is beside the environment.
func refuseWithoutNamespace(p *v1alpha1.Parameters, problems *schema.Problems) {
	refuse := func(name string, set bool) {
		if set {
			problems.Addf("spec.parameters."+name, "is not offered with claims or cluster-scoped environments; remove it")
		}
	}
	refuse("addons", p.Addons != nil)
	refuse("databaseFrom", p.DatabaseFrom != nil)
	refuse("importFrom", p.ImportFrom != nil)
	refuse("restoreFrom", p.RestoreFrom != nil)
}

// parseParameters looks for added sizes and tiers only if the usual ones do not do.
func (e *Environment) parseParameters() (v1alpha1.Parameters, error) {
	raw := e.composite.Get("spec.parameters")
	if parameters, err := v1alpha1.ParseParameters(raw); err == nil {
		return parameters, nil
	}
	return e.Settings.Offer().Parse(raw)
}

// previousStatus reads the parts of status that serve as memory.
func previousStatus(xr object.Object) v1alpha1.Status {
	status := xr.At("status")
	previous := v1alpha1.Status{Phase: v1alpha1.Phase(status.Text("phase")), Protected: status.Bool("protected"), Target: status.Text("target")}
	previous.Management = v1alpha1.Management(status.Text("management"))
	// The API server has checked these against the schema; a field of the wrong
	// type, in a hand-written file, is simply not remembered.
	_ = object.Fill(&previous, map[string]any{
		"database": xr.Get("status.database"), "cache": xr.Get("status.cache"), "pendingChanges": xr.Get("status.pendingChanges"), "history": xr.Get("status.history"),
	})
	return previous
}

// refusedKeys returns the resources that the API server or a webhook found
// invalid in the last reconcile. Crossplane tells the function in no other way.
func refusedKeys(xr object.Object) []string {
	keys, listed := strings.CutPrefix(xr.Condition("Synced").Message, "Unsynced resources: ")
	if !listed {
		return nil
	}
	return strings.Fields(strings.ReplaceAll(keys, ",", " "))
}

// LegalName repeats the API server's rule for an environment's name, for
// callers that have not met one.
func LegalName(name string) bool {
	return len(name) <= validation.LabelValueMaxLength && len(validation.IsDNS1123Subdomain(name)) == 0
}

func checkName(name string) schema.Problems {
	var problems schema.Problems
	if !LegalName(name) {
		problems.Addf("metadata.name", "%q is not allowed; use 1 to 63 lower-case letters, digits and inner hyphens or dots", name)
	}
	return problems
}

// checkLeavingTier repeats the XRD's rules, from the tier last composed.
func checkLeavingTier(env *Environment, observed Observed, problems *schema.Problems) {
	if env.Parameters.DeletionProtection != nil {
		return
	}
	var left v1alpha1.Tier
	for _, r := range observed {
		tier := v1alpha1.Tier(r.Label(v1alpha1.LabelTier))
		if tier == "" || tier == env.Parameters.Tier {
			continue
		}
		// A tier that the settings no longer have cannot say that it was harmless.
		if tier == v1alpha1.TierProd || !slices.Contains(env.Settings.Tiers.Names(), string(tier)) || env.Settings.Tiers.Get(tier).LeavingNeedsExplicitProtection {
			left = max(left, tier)
		}
	}
	if left != "" {
		problems.Addf("spec.parameters.tier", "%q leaves %s, which could lift deletion protection; set deletionProtection to true or false, or keep tier %[2]s", env.Parameters.Tier, left)
	}
}
