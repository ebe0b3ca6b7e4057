//go:build e2e

package recovery_test

import (
	"errors"
	"reflect"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/sim/aws"
)

const legacy = "legacy-orders"

// makeByHand leaves an instance in the cloud that nothing manages, and returns how its applications connect.
func (r *rig) makeByHand(t *testing.T) secret {
	t.Helper()
	password := named("v1", "Secret", "legacy-password")
	object.Object(password.Object).SetSecretData(secret{"PGPASSWORD": "chosen-by-hand"})
	instance := named("rds.aws.m.upbound.io/v1beta1", "Instance", "by-hand")
	instance.Object["spec"] = fields{"managementPolicies": []any{"Observe", "Create", "LateInitialize"}, "forProvider": fields{
		"region": "us-west-2", "identifier": legacy, "engine": "postgres", "engineVersion": "16", "instanceClass": "db.m5.4xlarge", "allocatedStorage": int64(2000),
		"multiAz": true, "backupRetentionPeriod": int64(35), "username": "Legacy_Admin", "dbName": "shop", "tags": fields{"owner": "finance"},
		"passwordSecretRef": fields{"name": "legacy-password", "key": "PGPASSWORD"},
	}}
	must(t, errors.Join(r.kube.Create(t.Context(), password), r.kube.Create(t.Context(), instance)))
	var endpoint string
	eventually(t, func() error {
		must(t, r.kube.Get(t.Context(), client.ObjectKeyFromObject(instance), instance))
		if endpoint = object.Object(instance.Object).Text("status.atProvider.endpoint"); endpoint == "" {
			return errors.New("it has no address")
		}
		return nil
	})
	must(t, r.kube.Delete(t.Context(), instance))
	return secret{"DATABASE_URL": "postgresql://Legacy_Admin:chosen-by-hand@" + endpoint + "/shop?sslmode=require"}
}

func (r *rig) legacyFields() (found object.Object) {
	r.Provider.Inspect(func(w *sim.World) {
		for _, instance := range w.All(aws.TypeInstance) {
			if instance.Name == legacy {
				found = sim.Merge(instance.Fields, instance.Pending)
			}
		}
	})
	return found
}

func (r *rig) importAndRelease(t *testing.T) {
	t.Helper()
	application := r.makeByHand(t)
	must(t, r.sql(t.Context(), application, firstOrder))
	open, err := r.connect(t.Context(), application)
	must(t, err)
	before := r.legacyFields()
	flags := " --provider aws --services database --import-database " + legacy + " --import-password-secret "
	observe := func(name, passwords string) (approval string) {
		r.admin.run(t, "create "+name+flags+passwords)
		return r.member.await(t, name, func(s v1alpha1.Status) bool { return len(s.PendingChanges) > 0 && s.Phase.WasUsable() }).PendingChanges[0].Approval
	}

	r.member.refused(t, "create orders"+flags+"legacy-password", "is for administrators")
	observe("orders", "legacy-password")
	r.expectRows(t, r.member.secret(t, "orders"), "first")
	r.member.refused(t, "rotate orders", "only observed")
	r.member.run(t, "delete orders --yes --wait", "stays as it is")
	approval := observe("orders", "legacy-password")
	if now := r.legacyFields(); !reflect.DeepEqual(before, now) {
		t.Fatalf("before approval it went from %v to %v", before, now)
	}

	r.member.refused(t, "update orders --yes --approve "+approval, "Only an administrator may approve an import")
	r.admin.run(t, "update orders --yes --wait --approve "+approval, "takes charge")
	eventually(t, func() error { return sim.Require(r.legacyFields().Text("tags.team") == team, "it is not tagged") })
	for _, field := range []string{"instanceClass", "allocatedStorage", "multiAz", "backupRetentionPeriod", "engineVersion", "tags.owner"} {
		if now := r.legacyFields(); now.Get(field) != before.Get(field) {
			t.Errorf("%s went from %v to %v", field, before.Get(field), now.Get(field))
		}
	}
	user{r.admin.kubeconfig, "search"}.refused(t, "create rival"+flags+"other", "is managed by payments/orders already")
	r.member.run(t, "rotate orders --yes --wait")
	rotated := r.member.secret(t, "orders")
	must(t, r.sql(t.Context(), rotated, "ALTER TABLE orders ADD note text"))

	r.member.refused(t, "release orders --yes", "Only an administrator may release")
	r.admin.run(t, "release orders --yes", "Released orders")
	r.member.refused(t, "get orders", "no environment")
	r.member.refused(t, "undelete orders", "no record")
	r.admin.run(t, "update again --yes --wait --approve "+observe("again", "orders-passwords"))
	must(t, open.Ping(t.Context()))
	for _, s := range []secret{application, rotated, r.member.secret(t, "again")} {
		r.expectRows(t, s, "first")
	}
}
