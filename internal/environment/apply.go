package environment

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// PlanApply says what `kubectl apply` of a manifest would do. The settings come
// from the given Compositions, or with none, from the cluster.
func (s *Service) PlanApply(ctx context.Context, manifest object.Object, given []object.Object) (*restapi.Plan, error) {
	if err := s.checkKind(manifest); err != nil {
		return nil, err
	}
	after, err := s.dryRunApply(ctx, manifest)
	if err != nil {
		return refusal(manifest, err)
	}
	return s.plan(ctx, after, given)
}

func (s *Service) checkKind(manifest object.Object) error {
	if kind := s.cluster.Scope().Kind(); manifest.Kind() != kind {
		return kube.Errorf(restapi.ReasonInvalid, "%q is an %.80s, but this cluster's teams use the kind %s", manifest.Name(), manifest.Kind(), kind)
	}
	return nil
}

func (s *Service) dryRunApply(ctx context.Context, manifest object.Object) (*kube.Environment, error) {
	live, err := s.Get(ctx, manifest.Namespace(), manifest.Name())
	if kube.ReasonOf(err) == restapi.ReasonNotFound {
		return s.cluster.Create(ctx, manifest, dryRun)
	} else if err != nil {
		return nil, err
	}
	patch, err := threeWayPatch(live, manifest)
	if err != nil {
		return nil, err
	}
	return s.cluster.Patch(ctx, live, patch, dryRun)
}

// threeWayPatch merges as kubectl does: a field that the manifest lacks is removed
// only if the last one applied had it.
func threeWayPatch(live *kube.Environment, manifest object.Object) ([]byte, error) {
	// kubectl's record always has annotations. Lacking the key, the manifest would
	// remove them all, whoever set them.
	manifest.Ensure("metadata.annotations")
	modified, errModified := json.Marshal(manifest)
	current, errCurrent := json.Marshal(live.Object)
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(live.Annotations[kube.AnnotationLastApplied]), modified, current)
	if err = errors.Join(errModified, errCurrent, err); err != nil {
		return nil, fmt.Errorf("cannot merge the manifest of %q with its annotation %s: %w", live.Name, kube.AnnotationLastApplied, err)
	}
	return patch, nil
}

// An application is the write that an ApplyRequest comes to: a creation, or else an edit of live.
type application struct {
	creation *CreateRequest
	live     *kube.Environment
	edit     Edit
}

// PreviewApply says what Apply would do.
func (s *Service) PreviewApply(ctx context.Context, r restapi.ApplyRequest) (*Preview, error) {
	switch a, err := s.application(ctx, r, time.Now()); {
	case err != nil:
		return nil, err
	case a.creation != nil:
		return s.PlanCreate(ctx, a.creation)
	default:
		return s.PlanUpdate(ctx, a.live, a.edit)
	}
}

// Apply creates an environment or changes it, and writes nothing if it is as asked already.
func (s *Service) Apply(ctx context.Context, r restapi.ApplyRequest, shown string) (*kube.Environment, error) {
	a, err := s.application(ctx, r, time.Now())
	if err == nil && a.creation != nil {
		a.creation.Shown = shown
		env, _, errCreate := s.Create(ctx, a.creation)
		if kube.ReasonOf(errCreate) != restapi.ReasonExists {
			return env, errCreate
		}
		// Another run of the same pipeline was quicker.
		if a, err = s.application(ctx, r, time.Now()); err == nil && a.live == nil {
			return nil, errCreate
		}
	}
	if err != nil {
		return nil, err
	}
	return s.Update(ctx, a.live, a.edit, shown)
}

func (s *Service) application(ctx context.Context, r restapi.ApplyRequest, now time.Time) (a application, err error) {
	manifest := Applicable(object.Object(r.Manifest).Clone())
	if err := cmp.Or(checkIdentity(manifest), s.checkKind(manifest)); err != nil {
		return a, err
	}
	if a.live, err = s.Get(ctx, manifest.Namespace(), manifest.Name()); err != nil && kube.ReasonOf(err) != restapi.ReasonNotFound {
		return a, err
	}
	if !r.Partial {
		record(manifest)
	}
	var notes []string
	if r.KeepFor != "" {
		if notes, err = s.keep(ctx, manifest, a.live, r.KeepFor, now); err != nil {
			return a, err
		}
	}
	provider := (&kube.Environment{Object: manifest}).Provider()
	if a.live == nil {
		if r.Partial && manifest.Get("spec.parameters.team") == nil {
			manifest.Set("spec.parameters.team", manifest.Namespace())
		}
		key := restapi.Key{Namespace: manifest.Namespace(), Name: manifest.Name()}
		a.creation = &CreateRequest{Key: key, Parameters: manifest.Child("spec.parameters"), Manifest: manifest, Notes: notes}
		if manifest.CrossplaneField("compositionRef.name") == nil {
			a.creation.Provider = provider
		}
		return a, nil
	}
	if has := a.live.Provider(); provider != "" && has != "" && provider != has {
		return a, schema.Problems{{Path: "provider", Message: fmt.Sprintf("%s lives on %s, and an environment never moves; use another name for one on %s", a.live.Name, has, provider)}}
	}
	a.edit, err = editOf(a.live, manifest, r.Partial)
	a.edit.Notes = notes
	return a, err
}

// Applicable removes what only the API server sets, as a saved `get -o yaml` has.
func Applicable(o object.Object) object.Object {
	delete(o, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		delete(o.Child("metadata"), field)
	}
	return o
}

func checkIdentity(manifest object.Object) error {
	var problems schema.Problems
	if !compose.LegalName(manifest.Name()) {
		problems.Addf("metadata.name", "%.80q is not allowed; use 1 to 63 lower-case letters, digits and inner hyphens or dots", manifest.Name())
	}
	if !LegalNamespace(manifest.Namespace()) {
		problems.Addf("metadata.namespace", "%.80q is not allowed; use 1 to 63 lower-case letters, digits and inner hyphens", manifest.Namespace())
	}
	return problems.Err()
}

// record writes the manifest into itself, as kubectl would.
func record(manifest object.Object) {
	delete(manifest.Ensure("metadata.annotations"), kube.AnnotationLastApplied)
	encoded, _ := json.Marshal(manifest) // It came from JSON.
	manifest.SetAnnotation(kube.AnnotationLastApplied, string(encoded)+"\n")
}

func editOf(live *kube.Environment, manifest object.Object, partial bool) (edit Edit, err error) {
	if partial {
		return Edit{UpdateRequest: restapi.UpdateRequest{Parameters: restapi.Patch(manifest.Child("spec.parameters"))}}, nil
	}
	patch, err := threeWayPatch(live, manifest)
	if err == nil {
		err = kjson.Unmarshal(patch, (*map[string]any)(&edit.Others))
	}
	edit.Parameters = restapi.Patch(edit.Others.Child("spec.parameters"))
	return edit, err
}
