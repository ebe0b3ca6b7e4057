package restapi

import (
	"cmp"
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
)

// A Key names an environment.
type Key struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Compare orders keys by namespace and name.
func (k Key) Compare(other Key) int {
	if order := cmp.Compare(k.Namespace, other.Namespace); order != 0 {
		return order
	}
	return cmp.Compare(k.Name, other.Name)
}

// An Environment is what clients are told of one, the same in both scopes.
type Environment struct {
	Key
	UID        string              `json:"uid,omitempty"`
	ETag       string              `json:"etag,omitempty" doc:"Changes with the parameters, not with the status. Send it as If-Match."`
	Team       string              `json:"team"`
	Provider   string              `json:"provider,omitempty" doc:"Absent until the cluster has chosen its default."`
	Target     string              `json:"target,omitempty" doc:"Where it lives. Absent on the cloud's top-level settings."`
	Channel    v1alpha1.Channel    `json:"channel,omitempty" enum:"canary" doc:"Set while a rollout has it on a new version."`
	Phase      v1alpha1.Phase      `json:"phase" enum:"Provisioning,Ready,Updating,Degraded,Failed,Deleting"`
	Message    string              `json:"message,omitempty" doc:"What is awaited, or the cloud's own error."`
	Outcome    Outcome             `json:"outcome,omitempty" enum:"Settled,Troubled,AddonFailed" doc:"How the last write ended. Absent while it is under way. Settled may leave changes that wait for a window or an approval, and Troubled may yet pass."`
	Retriable  bool                `json:"retriable,omitempty" doc:"It was created with an Idempotency-Key, which still leads to it."`
	Refused    bool                `json:"refused,omitempty" doc:"The function refuses the parameters or settings, and changes nothing."`
	Stale      bool                `json:"stale,omitempty" doc:"The function is refusing or failing, so it reports nothing new. The database, cache, resources, pending changes and cost are as they last were, and may since have changed in the cloud."`
	CreatedAt  time.Time           `json:"createdAt,omitzero"`
	DeletedAt  time.Time           `json:"deletedAt,omitzero" doc:"When its deletion began."`
	Parameters v1alpha1.Parameters `json:"parameters"`
	Revision   int                 `json:"revision,omitempty" doc:"The newest in its history."`

	DBEndpoint           string                    `json:"dbEndpoint,omitempty"`
	CacheEndpoint        string                    `json:"cacheEndpoint,omitempty"`
	Database             v1alpha1.DatabaseStatus   `json:"database,omitzero"`
	Cache                v1alpha1.CacheStatus      `json:"cache,omitzero"`
	Resources            []v1alpha1.ResourceStatus `json:"resources" doc:"While Deleting, only those that are left."`
	ConnectionSecret     string                    `json:"connectionSecret,omitempty"`
	PendingChanges       []v1alpha1.PendingChange  `json:"pendingChanges,omitempty"`
	Approved             string                    `json:"approved,omitempty" doc:"The approval code that was last given."`
	Protected            bool                      `json:"protected"`
	ExpiresAt            time.Time                 `json:"expiresAt,omitzero"`
	DeletesAt            time.Time                 `json:"deletesAt,omitzero" doc:"When it will be deleted, if it was found overdue and given an hour's notice."`
	ExpiryHeld           string                    `json:"expiryHeld,omitempty" doc:"Why it will not be deleted for now, whatever expiresAt says."`
	EstimatedMonthlyCost *v1alpha1.Cost            `json:"estimatedMonthlyCost,omitempty"`

	DatabaseFrom string                 `json:"databaseFrom,omitempty" doc:"The environment whose database its Secret leads to, if that is not its own."`
	Credentials  *v1alpha1.Credentials  `json:"credentials,omitempty"`
	Snapshots    []v1alpha1.Snapshot    `json:"snapshots,omitempty"`
	Addons       []v1alpha1.AddonStatus `json:"addons,omitempty" doc:"In the order in which they run."`
	Management   v1alpha1.Management    `json:"management,omitempty" enum:"Observed,Released" doc:"Set while nothing is changed in its cloud."`
}

// EnvironmentList is one page, by namespace and name.
type EnvironmentList struct {
	Items    []*Environment `json:"items"`
	Total    int            `json:"total" doc:"How many match, on all pages."`
	Continue string         `json:"continue,omitempty" doc:"Set if there is another page."`
}

// History lists an environment's revisions, newest first.
type History struct {
	Items []HistoryEntry `json:"items"`
}

// A HistoryEntry is a revision, with what it changed.
type HistoryEntry struct {
	v1alpha1.Revision
	Current bool          `json:"current" doc:"These are the parameters that are requested now."`
	Changes []FieldChange `json:"changes" doc:"Those from the revision in since."`
	Since   int           `json:"since,omitempty" doc:"The revision before this one or, if its parameters are forgotten, the next older entry. Absent if there is neither."`
}

// An EventType says which of an Event's fields are set.
type EventType string

// The types of event. A client ignores one that it does not know.
const (
	EventSnapshot EventType = "snapshot"
	EventChanged  EventType = "changed"
	EventRemoved  EventType = "removed"
	EventStatus   EventType = "status"
)

// An Event is one message of the watch stream.
type Event struct {
	Type         EventType      `json:"type" enum:"snapshot,changed,removed,status"`
	Environments []*Environment `json:"environments,omitempty" doc:"With snapshot: they replace all that the client had."`
	Environment  *Environment   `json:"environment,omitempty" doc:"With changed: it is new, has changed, or has come into view."`
	Namespace    string         `json:"namespace,omitempty" doc:"With removed."`
	Name         string         `json:"name,omitempty" doc:"With removed: its last resource is gone."`
	Live         bool           `json:"live,omitempty" doc:"With status: whether the server is keeping up with the cluster."`
}

// The WebSocket close codes of the stream's own.
const (
	CloseExpired = 4401 // The token or the session has expired.
	CloseRevoked = 4403 // A permission was revoked.
)
