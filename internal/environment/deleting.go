package environment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// ResourceDeleting is a state that only clients see: the function has stopped.
const ResourceDeleting v1alpha1.ResourceState = "Deleting"

// A Part is a composed resource. It outlasts its environment, and is then all
// that can be known of it.
type Part struct {
	Of                           restapi.Key
	key, kind                    string
	team, tier, provider, target string
	deletedAt                    time.Time
	obstacle                     managed.Obstacle
}

// PartFrom returns false for what will not go with any environment, such as a
// resource that was released or orphaned. Deleting that is no environment's deletion.
func PartFrom(kind string, o metav1.Object, obstacle managed.Obstacle) (Part, bool) {
	annotations, labels := o.GetAnnotations(), o.GetLabels()
	namespace, name, _ := strings.Cut(annotations[v1alpha1.AnnotationEnvironment], "/")
	p := Part{
		Of: restapi.Key{Namespace: namespace, Name: name}, key: cmp.Or(annotations[object.AnnotationKey], o.GetName()), kind: kind, obstacle: obstacle,
		team: labels[v1alpha1.LabelTeam], tier: labels[v1alpha1.LabelTier], provider: labels[v1alpha1.LabelProvider], target: labels[v1alpha1.LabelTarget],
	}
	if deleted := o.GetDeletionTimestamp(); deleted != nil {
		p.deletedAt = deleted.UTC()
	} else if labels[v1alpha1.LabelProtected] == "true" {
		p.obstacle = managed.Obstacle{Message: "it is protected, and stays until an administrator deletes it", Failure: true}
	}
	// Whoever can write an annotation must not reach another namespace with it.
	own := namespace != "" && name != "" && cmp.Or(o.GetNamespace(), namespace) == namespace
	return p, own && metav1.GetControllerOfNoCopy(o) != nil
}

// Leaving reports whether the part's deletion has begun.
func (p Part) Leaving() bool { return !p.deletedAt.IsZero() }

// Deleting describes an environment of which these resources are left. last is
// what was known of it before, or nil.
func Deleting(last *restapi.Environment, left []Part) *restapi.Environment {
	slices.SortFunc(left, func(a, b Part) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.kind, b.kind)) })
	var e restapi.Environment
	if last != nil {
		e = *last
	} else {
		p := left[0]
		e = restapi.Environment{Key: p.Of, Team: p.team, Provider: p.provider, Target: p.target, Parameters: v1alpha1.Parameters{Team: p.team, Tier: v1alpha1.Tier(p.tier)}}
	}
	known := e.Resources
	e.Phase, e.Message, e.Refused = v1alpha1.PhaseDeleting, "The environment is being deleted.", false
	e.Resources, e.PendingChanges, e.Addons, e.Stale = []v1alpha1.ResourceStatus{}, nil, nil, false
	e.ExpiresAt, e.DeletesAt, e.ExpiryHeld, e.Outcome = time.Time{}, time.Time{}, "", ""

	var keys []string
	for _, p := range left {
		r := v1alpha1.ResourceStatus{Key: p.key, Kind: p.kind, State: ResourceDeleting, Message: p.obstacle.Message}
		if p.obstacle.Failure {
			r.State = v1alpha1.ResourceError
		}
		if i := slices.IndexFunc(known, func(r v1alpha1.ResourceStatus) bool { return r.Key == p.key }); i >= 0 {
			r.Service = known[i].Service
		}
		e.Resources, keys = append(e.Resources, r), append(keys, p.key)
		if e.DeletedAt.IsZero() {
			e.DeletedAt = p.deletedAt
		}
	}
	switch failing := slices.IndexFunc(left, func(p Part) bool { return p.obstacle.Failure }); {
	case failing >= 0:
		e.Message = fmt.Sprintf("Cannot delete %s: %s", left[failing].key, left[failing].obstacle.Message)
	case len(keys) > 3:
		e.Message = fmt.Sprintf("Waiting for %d resources to be deleted.", len(keys))
	case len(keys) > 0:
		e.Message = fmt.Sprintf("Waiting for %s to be deleted.", schema.Join(keys, "and"))
	}
	return &e
}
