//go:build e2e

package recovery_test

import (
	"fmt"
	"testing"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/client"
	"github.com/acme/function-appenv/internal/environment"
)

// throughREST has a program do it all, to an environment that is to expire.
func (r *rig) throughREST(t *testing.T) {
	t.Helper()
	ctx, key := t.Context(), restapi.Key{Namespace: team, Name: "lent"}
	api, err := client.New(r.ServerURL(1), r.Members[team].Config.BearerToken, nil)
	must(t, err)
	await := func(key restapi.Key, done func(*restapi.Environment) bool) {
		t.Helper()
		eventually(t, func() error {
			if env, err := api.Get(ctx, key); err != nil || env.Phase != "Ready" || !done(env) {
				return fmt.Errorf("%s is %+v: %w", key.Name, env, err)
			}
			return nil
		})
	}
	r.member.run(t, "create lent --provider aws --services database --ttl 1d --snapshots first --wait")
	_, err = api.Rotate(ctx, key, restapi.RotateRequest{Revoke: true})
	must(t, err)
	await(key, func(e *restapi.Environment) bool { return e.Credentials != nil && e.Credentials.RevokedAt != nil })

	backups, err := api.Backups(ctx, key)
	must(t, err)
	copied, err := api.Restore(ctx, key, restapi.RestoreRequest{Snapshot: backups.Snapshots[0].Label})
	must(t, err)
	_, err = api.Update(ctx, key, restapi.UpdateRequest{Parameters: restapi.Patch{"databaseFrom": fields{"environment": copied.Name}}})
	must(t, err)
	await(copied, func(e *restapi.Environment) bool { return e.ExpiryHeld == environment.HoldForBorrower })
	if err := api.Release(ctx, key); client.ReasonOf(err) != restapi.ReasonDenied {
		t.Errorf("a member's release gave %v", err)
	}

	r.member.run(t, "delete --yes --wait lent")
	await(copied, func(e *restapi.Environment) bool { return e.ExpiryHeld == "" })
	must(t, api.Delete(ctx, copied))
	if deleted, err := api.Deleted(ctx, team); err != nil || len(deleted.Items) == 0 {
		t.Fatalf("the records are %v: %v", deleted, err)
	}
	_, err = api.Undelete(ctx, key, restapi.UndeleteRequest{Snapshot: "first"})
	must(t, err)
	await(key, func(e *restapi.Environment) bool {
		return e.Parameters.RestoreFrom.Snapshot == backups.Snapshots[0].Name
	})
	r.member.run(t, "delete --yes --wait lent")
}
