//go:build e2e

package recovery_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/object"
)

func (r *rig) restoreAndSwap(t *testing.T, name string) {
	t.Helper()
	own := r.member.secret(t, name)
	if name == "gcp" {
		r.member.refused(t, "snapshot gcp early", "on gcp")
	} else {
		r.member.run(t, "snapshot "+name+" early --wait", "Takes the snapshot early")
		r.member.refused(t, "snapshot "+name+" early", "never taken again")
	}
	must(t, r.sql(t.Context(), own, "INSERT INTO orders VALUES ('second')"))
	moment := time.Now().Truncate(time.Second).Add(time.Second)
	time.Sleep(time.Until(moment.Add(100 * time.Millisecond)))
	must(t, r.sql(t.Context(), own, "DROP TABLE orders; CREATE TABLE orders (item text); INSERT INTO orders VALUES ('after the drop')"))

	r.member.run(t, "backups "+name, "Any moment from")
	r.member.refused(t, "restore "+name+" --time 2001-01-01T00:00:00Z", "--time: ", "is before the oldest backup")
	r.member.refused(t, "restore "+name+" --snapshot never", "--snapshot: ", "is not among those")
	restore, copied := "restore "+name+" --time "+moment.UTC().Format(time.RFC3339), name+"-restored"
	r.member.refused(t, restore, "To look at the copy", "Neither is deleted", "was not swapped in")
	r.expectRows(t, r.member.secret(t, copied), "first,second")
	r.expectRows(t, r.member.secret(t, name), "after the drop")

	r.member.run(t, restore+" --yes", "is that copy already", "To swap back")
	swapped := r.member.secret(t, name)
	if r.expectRows(t, swapped, "first,second"); swapped["REDIS_URL"] != own["REDIS_URL"] {
		t.Error("the swap changed the cache")
	}
	r.member.refused(t, "delete --yes "+copied, "uses the database of "+copied)
	r.member.run(t, "rotate --revoke --yes --wait "+copied)
	eventually(t, func() error {
		if s := r.member.secret(t, name); s["PGPASSWORD"] == swapped["PGPASSWORD"] {
			return errors.New("the Secret has not followed its lender's rotation")
		}
		return nil
	})
	must(t, r.sql(t.Context(), r.member.secret(t, name), "ALTER TABLE orders ADD note text"))

	r.member.run(t, "restore "+name+" --back --yes")
	r.expectRows(t, r.member.secret(t, name), "after the drop")
	r.expectRows(t, r.member.secret(t, copied), "first,second")
	r.member.run(t, "delete --yes --wait "+copied)
}

// undelete has a member delete, in one case past appenv, and someone else bring it back.
func (r *rig) undelete(t *testing.T, name string) {
	t.Helper()
	before, passwords := r.member.get(t, name), r.member.secret(t, name)
	r.admin.refused(t, "undelete "+name, "no record")
	if name == "aws" {
		r.member.run(t, "delete --yes --wait aws", "appenv undelete aws")
	} else {
		must(t, r.kube.Delete(t.Context(), named(v1alpha1.APIVersion, v1alpha1.Kind, name)))
	}
	var record restapi.Deleted
	eventually(t, func() error {
		for _, record = range read[restapi.DeletedList](t, r.admin, "list --deleted").Items {
			if _, _, status := r.admin.try("get " + name); record.Name == name && status != 0 {
				return nil
			}
		}
		return errors.New("it has no record, or is not gone")
	})
	encoded, _ := json.Marshal(r.all(t, v1alpha1.APIVersion, v1alpha1.DeletedKind))
	if (record.DeletedBy != "") != (name == "aws") || strings.Contains(string(encoded), passwords["PGPASSWORD"]) || strings.Contains(string(encoded), passwords["REDIS_PASSWORD"]) {
		t.Errorf("the records are %s", encoded)
	}
	r.admin.run(t, "list --deleted", before.Status.Database.FinalSnapshot)
	r.admin.run(t, "backups "+name, "--snapshot "+before.Status.Database.FinalSnapshot, "--snapshot "+before.Status.Snapshots[0].Name)

	r.admin.run(t, "undelete --wait "+name, "starts from the snapshot")
	r.expectRows(t, r.member.secret(t, name), "after the drop")
	want, got := before.Spec.Parameters, r.member.get(t, name).Spec.Parameters
	if want.Snapshots, got.RestoreFrom = nil, nil; !reflect.DeepEqual(want, got) {
		t.Errorf("the parameters went from %+v to %+v", want, got)
	}
	r.admin.refused(t, "undelete "+name, "--into: ")
	r.admin.run(t, fmt.Sprintf("undelete %s --snapshot early --into %[1]s-early --wait", name))
	r.expectRows(t, r.member.secret(t, name+"-early"), "first")
	r.member.run(t, "delete --yes --wait "+name+"-early")
}

func (r *rig) boundRecords(t *testing.T) {
	t.Helper()
	member, err := client.New(r.Members[team].Config, client.Options{})
	must(t, err)
	record := func(name, by string) error {
		o := named(v1alpha1.APIVersion, v1alpha1.DeletedKind, name)
		object.Object(o.Object).Set("spec", fields{"name": name, "uid": name, "parameters": fields{"team": team}, "deletedBy": by, "deletedAt": time.Now().UTC().Format(time.RFC3339)})
		return member.Create(t.Context(), o)
	}
	if err := record("forged", "somebody-else"); err == nil || !strings.Contains(err.Error(), "somebody else's name") {
		t.Errorf("a record in another's name gave %v", err)
	}
	for i := range environment.MaxRecords {
		must(t, record(fmt.Sprint("preview-", i), ""))
	}
	r.member.run(t, "delete --yes --wait gcp", "final backup")
	r.member.refused(t, "undelete gcp", "only your platform team can restore", "ask for it empty")
	if listed := r.member.run(t, "list --deleted -o name", "aws\n", "onprem\n", "gcp\n"); strings.Count(listed, "\n") != environment.MaxRecords {
		t.Errorf("the records are not bounded:\n%s", listed)
	}
	r.member.run(t, "undelete gcp --empty --wait", "starts empty")
	must(t, r.sql(t.Context(), r.member.secret(t, "gcp"), "CREATE TABLE orders (item text); INSERT INTO orders VALUES ('after the drop')"))
}
