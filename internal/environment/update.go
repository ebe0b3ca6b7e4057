package environment

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/internal/schema"
	"github.com/acme/function-appenv/internal/telemetry"
)

// Validate returns the parameters that an update would leave, or all its problems.
func (s *Service) Validate(ctx context.Context, env *kube.Environment, r restapi.UpdateRequest) (v1alpha1.Parameters, error) {
	var problems schema.Problems
	// With other changes, the code is that of their plan.
	awaited := slices.ContainsFunc(env.Status.PendingChanges, func(c v1alpha1.PendingChange) bool { return c.Approval == r.Approve })
	awaited = awaited || slices.ContainsFunc(env.Status.Addons, func(a v1alpha1.AddonStatus) bool { return a.Approval == r.Approve })
	if r.Approve != "" && len(r.Parameters) == 0 && !awaited {
		problems.Addf("approve", "no pending change waits for %.80q; use the approval in pendingChanges", r.Approve)
	}
	merged, err := mergePatch(env.Object.Child("spec.parameters"), r.Parameters)
	if err != nil {
		return v1alpha1.Parameters{}, err
	}
	parameters, err := s.parseParameters(ctx, merged, env.Object.Child("spec.parameters"))
	return parameters, append(problems, schema.ProblemsIn(err)...).Err()
}

// PlanUpdate says what Update would do.
func (s *Service) PlanUpdate(ctx context.Context, env *kube.Environment, r Edit) (*Preview, error) {
	parameters, err := s.Validate(ctx, env, r.UpdateRequest)
	if err != nil {
		return nil, err
	}
	p, err := s.planUpdate(ctx, env, r)
	if err != nil {
		return nil, err
	}
	p.AddNotes(r.Notes)
	if r.rotates() {
		return p.ofRotation(r).sealFor(env, r.Annotations), nil
	}
	return p.sealFor(env, parameters, r.Approve), nil
}

func (s *Service) planUpdate(ctx context.Context, env *kube.Environment, r Edit) (*Preview, error) {
	var after *kube.Environment
	err := s.retryOnConflict(ctx, env, checkUnedited, func(latest *kube.Environment) (err error) {
		after, err = s.patch(ctx, latest, r, nil, dryRun)
		return err
	})
	if err != nil {
		return refusedByAdmission(env.Object, err)
	}
	from, to := env.Spec.Parameters, after.Spec.Parameters
	changes := plan.ParameterChanges(from, to)
	p, err := s.planAdmitted(ctx, after, restapi.Update)
	// Trouble that the edit did not cause is no reason to refuse it.
	switch reason := kube.ReasonOf(err); {
	case reason == restapi.ReasonFailed || reason == restapi.ReasonInvalid:
		p = unplanned(after, restapi.Update, err)
	case err != nil:
		return nil, err
	case p.Err() != nil && s.refusedAlready(ctx, env, p.Err()):
		p = unplanned(after, restapi.Update, p.Err())
	}
	switch {
	case p.Unplanned != "":
		p.Parameters, p.Disruptive = changes, mayDisrupt(from, to)
		if dropsCache(from, to) {
			plan.Add(&p.Plan, restapi.Consequence{
				Kind: restapi.Irreversible, Service: string(v1alpha1.ServiceCache), Message: "Dropping the cache erases its data, and waits for your approval.",
			})
		}
	case p.Action == restapi.Unchanged && len(changes) > 0:
		// Undoing a refused edit changes no resource, but it is still an edit.
		p.Action, p.Parameters = restapi.Update, changes
	}
	p.Disruptive, p.NoOp = p.Disruptive || r.Approve != "", len(changes) == 0 && r.Approve == "" && len(r.Annotations) == 0 && len(r.Others) == 0
	return p, nil
}

// Update changes the environment that was read as env, unless the function would
// refuse the change. With the digest of a plan that was shown, it does that or
// returns a *PlanChangedError. Without, an edit since env was read is a Conflict.
// A namesake always is.
func (s *Service) Update(ctx context.Context, env *kube.Environment, r Edit, shown string) (updated *kube.Environment, err error) {
	var parameters v1alpha1.Parameters
	judge := func(latest *kube.Environment) (err error) {
		if latest.DeletionTimestamp != nil {
			return ErrDeleting(env.Name)
		}
		if parameters, err = s.Validate(ctx, latest, r.UpdateRequest); err != nil {
			return err
		}
		p, err := s.PlanUpdate(ctx, latest, r)
		if err != nil && shown == "" {
			return nil // Whatever keeps a plan from being made must not keep a ttl from being extended.
		}
		if err != nil {
			return err
		}
		return cmp.Or(p.check(shown), p.Err())
	}
	err = s.writeAsJudged(ctx, env, shown, judge, func(latest *kube.Environment) (err error) {
		updated, err = s.patch(ctx, latest, r, telemetry.Mark(ctx, parameters), persist)
		return err
	})
	return updated, err
}

// refusedAlready reports whether the function refuses env as it is, and finds no
// new fault in the parameters after an edit. The status may be too old to say.
func (s *Service) refusedAlready(ctx context.Context, env *kube.Environment, afterEdit error) bool {
	now, _ := errors.AsType[*compose.Refusal](afterEdit)
	p, err := s.planAdmitted(ctx, env, restapi.Update)
	if err != nil || now == nil {
		return false
	}
	before, refused := errors.AsType[*compose.Refusal](p.Err())
	return refused && (now.Reason != v1alpha1.ReasonInvalidParameters ||
		!slices.ContainsFunc(now.Problems, func(problem schema.Problem) bool { return !slices.Contains(before.Problems, problem) }))
}

// mayDisrupt stands in for a plan, and errs on the side of asking. More storage
// counts, since it never shrinks; so does the size's in place of a figure.
func mayDisrupt(from, to v1alpha1.Parameters) bool {
	lifts := !ptr.Equal(from.DeletionProtection, to.DeletionProtection) && !ptr.Deref(to.DeletionProtection, false)
	grows := from.DBStorageGiB < to.DBStorageGiB || (from.DBStorageGiB != 0 && to.DBStorageGiB == 0)
	drops := dropsCache(from, to) || to.DBReplicas < from.DBReplicas
	drops = drops || !reflect.DeepEqual(from.Addons, to.Addons)
	return lifts || grows || drops || from.Lender() != to.Lender() || from.CacheEviction != to.CacheEviction ||
		from.DBSize != to.DBSize || from.CacheSize != to.CacheSize || from.CacheNodes != to.CacheNodes ||
		from.DBVersion != to.DBVersion || from.Tier != to.Tier || !ptr.Equal(from.RestoreFrom, to.RestoreFrom)
}

func dropsCache(from, to v1alpha1.Parameters) bool {
	return from.Has(v1alpha1.ServiceCache) && !to.Has(v1alpha1.ServiceCache)
}

// patch changes the very version that was read as env.
func (s *Service) patch(ctx context.Context, env *kube.Environment, r Edit, trace map[string]string, dryRun bool) (*kube.Environment, error) {
	patch := object.Object{}
	maps.Copy(patch, r.Others.Clone())
	if len(r.Parameters) > 0 {
		patch.Set("spec.parameters", r.Parameters)
	}
	if r.Approve != "" {
		patch.SetAnnotation(v1alpha1.AnnotationApproveChanges, r.Approve)
	}
	for _, annotations := range []map[string]string{r.Annotations, trace} {
		for key, value := range annotations {
			patch.SetAnnotation(key, value)
		}
	}
	patch.Set("metadata.resourceVersion", env.ResourceVersion)
	encoded, err := json.Marshal(patch)
	if err != nil {
		return nil, fmt.Errorf("cannot encode the edit: %w", err)
	}
	return s.cluster.Patch(ctx, env, encoded, dryRun)
}
