// Package environment is the one implementation of what can be done to an
// environment: create, read, update, rotate, restore, delete and the rest, each with the
// caller's own rights. The command line and the REST server only translate to it.
//
// Bad input comes back as schema.Problems, the function's refusal as a
// *compose.Refusal, and the cluster's as a *kube.Error.
package environment

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/plan"
)

// A Service acts for one caller. It is safe for concurrent use.
type Service struct {
	cluster  *kube.Client
	platform *Platform
}

// A Platform is what a server adds to its callers' rights. It changes no environment.
type Platform struct {
	// Cluster reads the installed clouds and, with claims, what a plan needs.
	Cluster *kube.Client
	// NamespaceOf returns where a team's environments go, unless a request says.
	NamespaceOf func(team string) string
	// Budgets is Service.Budgets, which the caller may lack the rights for.
	Budgets func(namespace string) map[string]string
	// TakeTurn waits until no other request is using a key, and holds them off until done is called.
	// The same request need not wait for itself.
	TakeTurn func(ctx context.Context, key, request string) (done func(), err error)
}

// New returns the service of whoever cluster signs in as. platform may be nil.
func New(cluster *kube.Client, platform *Platform) *Service {
	return &Service{cluster: cluster, platform: platform}
}

// Get returns an environment.
func (s *Service) Get(ctx context.Context, namespace, name string) (*kube.Environment, error) {
	return s.cluster.Get(ctx, namespace, name)
}

// List returns those that match a label selector. An empty namespace means all of them.
func (s *Service) List(ctx context.Context, namespace, selector string) ([]*kube.Environment, error) {
	return s.cluster.List(ctx, namespace, selector)
}

// Connection returns the values in the environment's connection Secret. While
// the environment is being created, it may hold only one service's.
func (s *Service) Connection(ctx context.Context, env *kube.Environment) (map[string]string, error) {
	if name := env.Status.ConnectionSecret; name != "" {
		secret, err := s.cluster.Secret(ctx, env.Namespace, name)
		if values := secret.SecretData(); err != nil || len(values) > 0 {
			return values, err
		}
	}
	phase, message := env.Summary()
	return nil, kube.Errorf(restapi.ReasonNotReady, "environment %q has no connection values; it is %s: %s", env.Name, phase, message)
}

// History returns an environment's revisions, newest first, with what each changed.
func History(env *kube.Environment) []restapi.HistoryEntry {
	revisions, entries := env.Status.History, []restapi.HistoryEntry{}
	for i, r := range slices.Backward(revisions) {
		entry := restapi.HistoryEntry{Revision: r, Current: reflect.DeepEqual(r.Parameters, env.Spec.Parameters), Changes: []restapi.FieldChange{}}
		entry.Since = r.Revision - 1
		before := slices.IndexFunc(revisions, func(other v1alpha1.Revision) bool { return had(other, entry.Since) })
		if before < 0 && i > 0 {
			before, entry.Since = i-1, revisions[i-1].Revision
		}
		if before < 0 {
			entry.Since = 0
		} else {
			entry.Changes = append(entry.Changes, plan.ParameterChanges(revisions[before].Parameters, r.Parameters)...)
		}
		entries = append(entries, entry)
	}
	return entries
}

// had reports whether r has that number, or had it before it came back.
func had(r v1alpha1.Revision, number int) bool {
	return slices.Contains(r.Numbers(), number)
}

// Describe returns what clients are told of env.
func Describe(env *kube.Environment) *restapi.Environment {
	status := env.Status
	e := &restapi.Environment{
		Key: env.Key(), UID: string(env.UID), ETag: ETag(env), Team: env.Spec.Parameters.Team, Provider: env.Provider(),
		Refused: meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionValid), CreatedAt: env.CreationTimestamp.UTC(),
		Target: env.Target(), Stale: env.Stale(), Parameters: env.Spec.Parameters,

		DBEndpoint: status.DBEndpoint, CacheEndpoint: status.CacheEndpoint, Database: status.Database, Cache: status.Cache,
		Resources: append([]v1alpha1.ResourceStatus{}, status.Resources...), ConnectionSecret: status.ConnectionSecret,
		PendingChanges: status.PendingChanges, Approved: env.Annotations[v1alpha1.AnnotationApproveChanges],
		Protected: status.Protected, ExpiresAt: env.Expiry(), ExpiryHeld: env.ExpiryHold(), EstimatedMonthlyCost: status.EstimatedMonthlyCost,
		DatabaseFrom: status.DatabaseFrom, Credentials: status.Credentials, Snapshots: status.Snapshots, Management: status.Management,
		Addons: status.Addons, Outcome: outcomeOf(env), Retriable: env.Labels[labelIdempotencyKey] != "",
	}
	e.Phase, e.Message = env.Summary()
	if env.Channel() == v1alpha1.ChannelCanary {
		e.Channel = v1alpha1.ChannelCanary
	}
	if env.DeletionTimestamp != nil {
		e.DeletedAt = env.DeletionTimestamp.UTC()
	}
	if n := len(status.History); n > 0 {
		e.Revision = status.History[n-1].Revision
	}
	return e
}

// ETag identifies one life of an environment with one set of parameters. The
// resourceVersion would not do: every new status would make an edit stale.
func ETag(env *kube.Environment) string {
	parameters, _ := json.Marshal(env.Spec.Parameters) // Plain fields always encode.
	sum := sha256.Sum256(append(parameters, env.UID...))
	return fmt.Sprintf(`"%x"`, sum[:12])
}

// ErrDeleting is the error for a request that comes after an environment's deletion.
func ErrDeleting(name string) error {
	return kube.Errorf(restapi.ReasonDeleting, "environment %q is being deleted", name)
}
