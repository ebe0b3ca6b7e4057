package restapi

import (
	"encoding/json"
	"maps"

	"github.com/acme/function-appenv/api/v1alpha1"
)

// A CreateRequest asks for an environment. Only the team is required.
type CreateRequest struct {
	Name      string `json:"name,omitempty" doc:"The default is the lower-case team, a hyphen and 8 hex digits."`
	Namespace string `json:"namespace,omitempty" doc:"The default is the team's."`
	Provider  string `json:"provider,omitempty" doc:"One of the catalog's clouds."`
	v1alpha1.Parameters
}

// Created says which environment a request made.
type Created struct {
	Message      string `json:"message"`
	ResourceName string `json:"resourceName"`
	Namespace    string `json:"namespace"`
}

// A Patch is a JSON merge patch of the parameters (RFC 7386): maps are merged
// key by key, lists are replaced, and nil unsets. In a request's JSON its fields
// stand beside the request's own.
type Patch map[string]any

// An UpdateRequest changes parameters, approves pending changes, or both.
type UpdateRequest struct {
	Approve    string `json:"approve,omitempty" doc:"The approval code of pending changes that may go ahead."`
	Parameters Patch  `json:"-"`
}

// MarshalJSON writes the flat body.
func (r UpdateRequest) MarshalJSON() ([]byte, error) {
	type own UpdateRequest
	return flatten(own(r), r.Parameters)
}

// A RollbackRequest chooses the revision whose parameters come back.
type RollbackRequest struct {
	Revision int `json:"revision,omitempty" minimum:"1" doc:"The default is the newest that would change something."`
}

// Accepted says that something has begun.
type Accepted struct {
	Message string `json:"message"`
}

// A PlanRequest asks what an action would do.
type PlanRequest struct {
	Action     Action `json:"action,omitempty" enum:"create,update,rollback,delete,rotate,revoke,restore,undelete,release" doc:"The default is update if the environment exists, and otherwise create."`
	Name       string `json:"name,omitempty" doc:"Optional for a new environment."`
	Namespace  string `json:"namespace,omitempty" doc:"The default is the team's."`
	Provider   string `json:"provider,omitempty" doc:"For a new environment, one of the catalog's clouds."`
	Approve    string `json:"approve,omitempty" doc:"For an update: the approval code of pending changes that may go ahead."`
	Revision   int    `json:"revision,omitempty" doc:"For a rollback. The default is the newest that would change something."`
	Time       string `json:"time,omitempty" doc:"For a restore."`
	Snapshot   string `json:"snapshot,omitempty" doc:"For a restore or an undeletion."`
	Into       string `json:"into,omitempty" doc:"For a restore or an undeletion."`
	UID        string `json:"uid,omitempty" doc:"For an undeletion."`
	Empty      bool   `json:"empty,omitempty" doc:"For an undeletion."`
	Parameters Patch  `json:"-"`
}

// Rollback is an action that only a PlanRequest has. Its plan is an update's.
const Rollback Action = "rollback"

// MarshalJSON writes the flat body.
func (r PlanRequest) MarshalJSON() ([]byte, error) {
	type own PlanRequest
	return flatten(own(r), r.Parameters)
}

// A Preview is the plan that the command line prints, and what a form needs besides.
type Preview struct {
	Plan
	Disruptive bool           `json:"disruptive" doc:"The user should be asked first."`
	NoOp       bool           `json:"noOp,omitempty" doc:"The request would store nothing new."`
	Digest     string         `json:"digest" doc:"Stands for what this plan shows and what it started from. Send it as the query parameter plan, to apply this plan or nothing."`
	ETag       string         `json:"etag,omitempty" doc:"Of the environment that was planned. Send it as If-Match."`
	UID        string         `json:"uid,omitempty" doc:"Of that environment, which may have replaced a namesake."`
	Unplanned  string         `json:"unplanned,omitempty" doc:"Why only the parameters could be compared."`
	Errors     []FieldProblem `json:"errors,omitempty" doc:"The fields behind a refusal."`
}

func flatten(request any, parameters Patch) ([]byte, error) {
	fields := map[string]any{}
	maps.Copy(fields, parameters)
	encoded, err := json.Marshal(request)
	if err == nil {
		err = json.Unmarshal(encoded, &fields)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
