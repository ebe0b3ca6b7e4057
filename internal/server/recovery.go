package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"k8s.io/utils/ptr"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/server/auth"
)

func (s *Server) addRecovery(api huma.API) {
	refusals := func() []int { return []int{http.StatusNotFound, http.StatusConflict, http.StatusPreconditionFailed} }
	handle(s, api, s.rotate, huma.Operation{
		OperationID: "rotate", Method: http.MethodPost, Path: environmentPath + "/rotate", Summary: "Replace the passwords", Errors: refusals(),
	})
	handle(s, api, s.backups, huma.Operation{
		OperationID: "getBackups", Method: http.MethodGet, Path: environmentPath + "/backups", Summary: "Say what can be restored", Errors: []int{http.StatusNotFound},
	})
	handle(s, api, s.restore, huma.Operation{
		OperationID: "restore", Method: http.MethodPost, Path: environmentPath + "/restore", Summary: "Copy the database, as it was, into a second environment",
		Description:   "The same request again names the same copy. To swap it in, set databaseFrom on the first environment.",
		DefaultStatus: http.StatusAccepted, Errors: refusals(),
	})
	handle(s, api, s.deleted, huma.Operation{
		OperationID: "listDeleted", Method: http.MethodGet, Path: apiPath + "/deleted", Summary: "List the deleted environments that the caller may see",
	})
	handle(s, api, s.undelete, huma.Operation{
		OperationID: "undelete", Method: http.MethodPost, Path: environmentPath + "/undelete", Summary: "Bring a deleted environment back",
		DefaultStatus: http.StatusAccepted, Errors: []int{http.StatusNotFound, http.StatusConflict},
	})
	handle(s, api, s.release, huma.Operation{
		OperationID: "release", Method: http.MethodPost, Path: environmentPath + "/release", Summary: "Remove an environment, and leave its database and cache running",
		Description: "For administrators. After a 409 with the reason NotReady, send it again.", Errors: refusals(),
	})
}

type rotateInput struct {
	Conditional
	Body *restapi.RotateRequest
}

func (s *Server) rotate(ctx context.Context, caller *auth.Caller, in *rotateInput) (*environmentOutput, error) {
	action := restapi.Rotate
	if in.Body != nil && in.Body.Revoke {
		action = restapi.Revoke
	}
	return s.change(ctx, caller, action, in.Conditional, func(env *kube.Environment) (environment.Edit, error) {
		return environment.Rotation(env, action == restapi.Revoke)
	})
}

func (s *Server) backups(ctx context.Context, caller *auth.Caller, in *Target) (*output[*restapi.Backups], error) {
	backups, err := s.as(caller).Backups(ctx, in.key(), time.Now())
	return &output[*restapi.Backups]{backups}, err
}

type restoreInput struct {
	Conditional
	Body restapi.RestoreRequest
}

func (s *Server) restore(ctx context.Context, caller *auth.Caller, in *restoreInput) (_ *createOutput, err error) {
	entry := s.audit(ctx, caller, string(restapi.Restore), in.key())
	defer entry.write(&err)
	env, err := s.loadIf(ctx, caller, in.Conditional)
	if err != nil {
		return nil, err
	}
	r, existing, err := s.as(caller).Restoration(ctx, env, in.Body)
	switch {
	case err != nil:
		return nil, err
	case existing != nil:
		entry.add("repeated", true)
		return created(existing), nil
	}
	r.Shown = in.Plan
	return s.store(ctx, caller, r, entry)
}

type deletedInput struct {
	Namespace string `query:"namespace" maxLength:"63" pattern:"^[a-z0-9]([a-z0-9-]*[a-z0-9])?$" patternDescription:"lower-case letters, digits and inner hyphens"`
}

func (s *Server) deleted(ctx context.Context, caller *auth.Caller, in *deletedInput) (*output[restapi.DeletedList], error) {
	view, err := s.listable(ctx, caller, in.Namespace)
	if err != nil {
		return nil, err
	}
	namespaces, list := view.Namespaces, restapi.DeletedList{Items: []restapi.Deleted{}}
	if view.All {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		items, err := s.as(caller).Deleted(ctx, namespace)
		if err != nil {
			return nil, err
		}
		list.Items = append(list.Items, items...)
	}
	slices.SortStableFunc(list.Items, func(a, b restapi.Deleted) int { return b.DeletedAt.Compare(a.DeletedAt.Time) })
	return &output[restapi.DeletedList]{list}, nil
}

type undeleteInput struct {
	Target
	Planned
	Body *restapi.UndeleteRequest
}

func (s *Server) undelete(ctx context.Context, caller *auth.Caller, in *undeleteInput) (_ *createOutput, err error) {
	entry := s.audit(ctx, caller, string(restapi.Undelete), in.key())
	defer entry.write(&err)
	r, err := s.as(caller).Undeletion(ctx, in.key(), ptr.Deref(in.Body, restapi.UndeleteRequest{}))
	if err != nil {
		return nil, in.explain(in.key(), err)
	}
	r.Shown = in.Plan
	return s.store(ctx, caller, r, entry)
}

func (s *Server) release(ctx context.Context, caller *auth.Caller, in *Conditional) (_ *output[restapi.Accepted], err error) {
	entry := s.audit(ctx, caller, string(restapi.Release), in.key())
	defer entry.write(&err)
	env, err := s.loadIf(ctx, caller, *in)
	if err != nil {
		return nil, err
	}
	switch err := s.as(caller).Release(ctx, env, in.Plan); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, kube.Errorf(restapi.ReasonNotReady, "the release of %q has begun, and waits for Crossplane; send this again", env.Name)
	case err != nil:
		return nil, in.explain(err)
	}
	return &output[restapi.Accepted]{restapi.Accepted{Message: "Environment released."}}, nil
}

func previewRestore(ctx context.Context, service *environment.Service, env *kube.Environment, f *form) (*environment.Preview, error) {
	asked := restapi.RestoreRequest{Time: f.takeText("time"), Snapshot: f.takeText("snapshot"), Into: f.takeText("into")}
	if err := f.refuseParameters(restapi.Restore); err != nil {
		return nil, err
	}
	r, existing, err := service.Restoration(ctx, env, asked)
	switch {
	case err != nil:
		return nil, err
	case existing != nil:
		return nil, kube.Errorf(restapi.ReasonExists, "environment %q is that copy already", existing.Name)
	}
	return service.PlanCreate(ctx, r)
}

func previewUndelete(ctx context.Context, service *environment.Service, key restapi.Key, f *form) (*environment.Preview, error) {
	asked := restapi.UndeleteRequest{UID: f.takeText("uid"), Snapshot: f.takeText("snapshot"), Into: f.takeText("into"), Empty: f.takeFlag("empty")}
	if err := f.refuseParameters(restapi.Undelete); err != nil {
		return nil, err
	}
	r, err := service.Undeletion(ctx, key, asked)
	if err != nil {
		return nil, err
	}
	return service.PlanCreate(ctx, r)
}
