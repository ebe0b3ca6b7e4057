package environment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
)

// An environment itself is the record of the request that made it. Both hold digests.
const (
	labelIdempotencyKey = v1alpha1.Group + "/idempotency-key"
	annotationRequest   = v1alpha1.Group + "/request"
)

// LongestTurn is how long a create may keep others from its idempotency key. It
// outlasts a request and its last write.
const LongestTurn = time.Minute

// A KeyUsedError says that an idempotency key has made an environment, from another request.
type KeyUsedError struct{ Created restapi.Key }

func (e *KeyUsedError) Error() string {
	return fmt.Sprintf("this Idempotency-Key made environment %q, from a different request. Use a new key for a new request", e.Created.Name)
}

// createOnce is Create with an idempotency key. The same request gives the same
// name, and the API server lets only one create it. An edited one may give
// another name, and so must wait its turn to see what the first has made.
func (s *Service) createOnce(ctx context.Context, r *CreateRequest, parameters v1alpha1.Parameters) (env *kube.Environment, repeated bool, err error) {
	// Environments hold these digests, so what goes into them is permanent.
	key, request := digest(r.User, r.IdempotencyKey), digest(struct {
		restapi.Key
		Provider   string
		Parameters v1alpha1.Parameters
	}{r.Key, r.Provider, parameters})

	done, busy := func() {}, error(nil)
	if s.platform != nil {
		done, busy = s.platform.TakeTurn(ctx, key, request)
	}
	unanswered := false
	defer func() {
		switch {
		case busy != nil:
		case unanswered: // The API server may yet store it.
			time.AfterFunc(LongestTurn, done)
		default:
			done()
		}
	}()
	// First, because a quota or a policy could refuse what has been made already.
	if env, err = s.createdEarlier(ctx, r.Namespace, key, request); env != nil || err != nil {
		return env, true, err
	} else if busy != nil {
		return nil, false, busy
	}
	manifest := s.manifest(r, parameters, key)
	manifest.SetLabel(labelIdempotencyKey, key)
	manifest.SetAnnotation(annotationRequest, request)
	if err = s.admit(ctx, r, manifest); err == nil {
		if env, err = s.store(ctx, manifest, parameters); err == nil {
			return env, false, nil
		}
		unanswered = errors.Is(err, context.DeadlineExceeded)
	}
	if twin, mismatch := s.createdEarlier(ctx, r.Namespace, key, request); twin != nil || mismatch != nil {
		return twin, true, mismatch
	}
	return nil, false, err
}

func (s *Service) createdEarlier(ctx context.Context, namespace, key, request string) (*kube.Environment, error) {
	reader := s.cluster
	// The request may have been edited to another team. The key is this caller's own.
	if s.platform != nil {
		reader, namespace = s.platform.Cluster, ""
	}
	found, err := reader.List(ctx, namespace, labelIdempotencyKey+"="+key)
	if err == nil && len(found) > 0 {
		found[0], err = s.Get(ctx, found[0].Namespace, found[0].Name)
	}
	switch {
	case kube.ReasonOf(err) == restapi.ReasonForbidden, kube.ReasonOf(err) == restapi.ReasonNotFound:
		return nil, nil // Creating will say what the caller lacks.
	case err != nil || len(found) == 0:
		return nil, err
	case found[0].Annotations[annotationRequest] != request:
		return nil, &KeyUsedError{Created: restapi.Key{Namespace: found[0].Namespace, Name: found[0].Name}}
	case found[0].DeletionTimestamp != nil:
		return nil, ErrDeleting(found[0].Name)
	}
	return found[0], nil
}

// ForgetKey ends the retries of the request that made env. Of several callers, one succeeds.
func (s *Service) ForgetKey(ctx context.Context, env *kube.Environment) (updated *kube.Environment, err error) {
	forget := Edit{Others: object.Object{"metadata": map[string]any{
		"labels": map[string]any{labelIdempotencyKey: nil}, "annotations": map[string]any{annotationRequest: nil},
	}}}
	err = s.retryOnConflict(ctx, env, checkNotReplaced, func(latest *kube.Environment) (err error) {
		if latest.Labels[labelIdempotencyKey] == "" {
			return errNoKey
		}
		updated, err = s.patch(ctx, latest, forget, nil, persist)
		return err
	})
	if errors.Is(err, errNoKey) {
		return nil, kube.Errorf(restapi.ReasonConflict, "environment %q has no Idempotency-Key to forget", env.Name)
	}
	return updated, err
}

var errNoKey = errors.New("no key")
