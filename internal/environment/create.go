package environment

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
	"github.com/acme/function-appenv/internal/telemetry"
)

// A CreateRequest is a request for a new environment, as its caller wrote it.
type CreateRequest struct {
	// Key may lack a name, which is then made up. With a Platform it may lack a
	// namespace, which is then filled in.
	restapi.Key
	Provider   string
	Parameters map[string]any
	// Manifest, if set, has the environment's other fields, such as its labels.
	Manifest object.Object
	// Origin is the restore or undeletion that it stands for, where a server is to work out the rest.
	Origin *restapi.PlanRequest
	// Problems were found in reading the request. They are reported with the rest.
	Problems schema.Problems
	// Notes go into its plan.
	Notes []string
	// With an IdempotencyKey, a User's retry makes no second environment.
	User, IdempotencyKey string
	// Shown, if set, is the digest of the only plan that may be applied.
	Shown string
	// Plan is set by Create, to the one that it applied.
	Plan *restapi.Plan
}

// LegalNamespace reports whether Kubernetes allows a namespace's name.
func LegalNamespace(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

// PlanCreate says what Create would do.
func (s *Service) PlanCreate(ctx context.Context, r *CreateRequest) (*Preview, error) {
	parameters, err := s.validateCreate(ctx, r)
	if err != nil {
		return nil, err
	}
	return s.planManifest(ctx, r, s.manifest(r, parameters, rand.Text()))
}

// Create makes an environment, unless the function would only refuse it.
func (s *Service) Create(ctx context.Context, r *CreateRequest) (env *kube.Environment, repeated bool, err error) {
	parameters, err := s.validateCreate(ctx, r)
	if err != nil {
		return nil, false, err
	}
	if r.IdempotencyKey != "" {
		return s.createOnce(ctx, r, parameters)
	}
	manifest := s.manifest(r, parameters, rand.Text())
	if err = s.admit(ctx, r, manifest); err == nil {
		env, err = s.store(ctx, manifest, parameters)
	}
	return env, false, err
}

func (s *Service) validateCreate(ctx context.Context, r *CreateRequest) (v1alpha1.Parameters, error) {
	parameters, err := s.parseParameters(ctx, r.Parameters, nil)
	problems := slices.Concat(r.Problems, schema.ProblemsIn(err))
	// Members may be unable to list clouds. Admission and the plan then refuse a missing one.
	if s.platform == nil {
		return parameters, problems.Err()
	}
	if team := parameters.Team; r.Namespace == "" && team != "" {
		if r.Namespace = s.platform.NamespaceOf(team); !LegalNamespace(r.Namespace) {
			problems.Addf("team", "%q makes the namespace %q, which is too long; use a shorter name", team, r.Namespace)
		}
	}
	// Crossplane would accept the environment, and then never call the function.
	clouds, err := s.platform.Cluster.Clouds(ctx)
	if reason := kube.ReasonOf(err); reason == restapi.ReasonUnauthenticated || reason == restapi.ReasonForbidden {
		return parameters, kube.Errorf(restapi.ReasonFailed, "the server's own account was refused: %v", err)
	} else if err != nil {
		return parameters, err
	}
	checkCloud(r.Provider, clouds, &problems)
	return parameters, problems.Err()
}

func checkCloud(provider string, clouds []kube.Cloud, problems *schema.Problems) {
	var names []string
	for _, c := range clouds {
		if c.Name == provider && c.Problem != "" {
			problems.Addf("provider", "%s", c.Problem)
		}
		if c.Name == provider || (provider == "" && c.Default) {
			return
		}
		names = append(names, c.Name)
	}
	switch {
	case len(names) == 0:
		problems.Addf("provider", "no cloud is installed; ask the platform team to enable one")
	case provider == "":
		problems.Addf("provider", "is required, since there is no default cloud; use %s", schema.OneOf(names))
	default:
		problems.Addf("provider", "%.80q is not installed; use %s", provider, schema.OneOf(names))
	}
}

// manifest takes a made-up name's suffix from seed.
func (s *Service) manifest(r *CreateRequest, parameters v1alpha1.Parameters, seed string) object.Object {
	given := maps.Clone(r.Parameters)
	maps.DeleteFunc(given, func(_ string, value any) bool { return value == nil })
	if r.Manifest != nil {
		whole := r.Manifest.Clone()
		whole.Set("spec.parameters", given)
		return whole
	}
	name := cmp.Or(r.Name, strings.ToLower(parameters.Team)+"-"+digest(r.Namespace, seed)[:8])
	return s.cluster.Scope().Manifest(r.Namespace, name, r.Provider, given)
}

// standInUID takes the place of one that is not known, or that a dry run makes up.
const standInUID = "00000000-0000-0000-0000-000000000000"

func (s *Service) planManifest(ctx context.Context, r *CreateRequest, manifest object.Object) (*Preview, error) {
	var p *Preview
	after, err := s.cluster.Create(ctx, manifest, dryRun)
	if err != nil {
		p, err = refusedByAdmission(manifest, s.blameTeam(r, err))
	} else {
		p, err = s.planAdmitted(ctx, after, restapi.Create)
	}
	if err != nil {
		return nil, err
	}
	if p.Refusal != nil {
		p.Digest = digest(r.Key, r.Provider, r.Parameters, p.Refusal.Reason)
		return p, nil
	}

	p.AddNotes(r.Notes)

	// The digest is that of a twin which lacks all that differs with each request.
	after.Name = cmp.Or(r.Name, "unnamed-"+standInUID[:8])
	after.Object["metadata"] = map[string]any{"namespace": after.Namespace, "name": after.Name, "uid": standInUID}
	twin, err := s.planAdmitted(ctx, after, restapi.Create)
	if err != nil {
		return nil, err
	}
	p.Digest = twin.Seal(r.Provider, after.Spec.Parameters).Digest
	return p, nil
}

// blameTeam names the field that chose a namespace where the caller may not create.
// It does not say whether the team exists, which RBAC keeps to itself.
func (s *Service) blameTeam(r *CreateRequest, err error) error {
	team, _ := r.Parameters["team"].(string)
	if e, ok := errors.AsType[*kube.Error](err); ok && e.Reason == restapi.ReasonForbidden && s.platform != nil && r.Namespace == s.platform.NamespaceOf(team) {
		e.Problems.Addf("team", "%q is not a team of yours; check its spelling, or ask the platform team for access", team)
	}
	return err
}

// admit fails unless the manifest's plan is the one that was shown, and no refusal.
func (s *Service) admit(ctx context.Context, r *CreateRequest, manifest object.Object) error {
	p, err := s.planManifest(ctx, r, manifest)
	if err != nil {
		return err
	}
	r.Plan = &p.Plan
	return cmp.Or(p.check(r.Shown), p.Err(), ctx.Err())
}

const storeTimeout = 20 * time.Second

// store waits for the answer even if its caller does not, who may then try again.
func (s *Service) store(ctx context.Context, manifest object.Object, parameters v1alpha1.Parameters) (*kube.Environment, error) {
	for key, value := range telemetry.Mark(ctx, parameters) {
		manifest.SetAnnotation(key, value)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	return s.cluster.Create(ctx, manifest, persist)
}
