package environment

import (
	"context"
	"errors"
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
)

// closingTime fits in a request to the server. A database that cannot stop must still be deletable.
const closingTime = 20 * time.Second

// needsClosing is true where the final snapshot is an archive, which trails a running database.
func needsClosing(env *kube.Environment) bool {
	return env.Provider() == "onprem" && env.Status.Database.FinalSnapshot != "" && env.Status.Management == "" && env.DeletionTimestamp == nil
}

func (s *Service) beginClosing(ctx context.Context, env *kube.Environment) error {
	if err := s.cluster.Delete(ctx, env, dryRun); err != nil {
		return err
	}
	_, err := s.patch(ctx, env, Edit{Annotations: map[string]string{v1alpha1.AnnotationClosing: string(env.UID)}}, nil, persist)
	return err
}

// finishClosing deletes the environment once its database has stopped, or has had its time.
func (s *Service) finishClosing(ctx context.Context, env *kube.Environment) error {
	waiting, cancel := context.WithTimeout(ctx, closingTime)
	defer cancel()
	if err := poll(waiting, func(time.Time) (bool, error) {
		latest, err := s.Get(waiting, env.Namespace, env.Name)
		return err == nil && latest.Status.Database.Closed, err
	}); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return s.retryOnConflict(ctx, env, checkUnedited, func(latest *kube.Environment) error { return s.DeleteExactly(ctx, latest) })
}
