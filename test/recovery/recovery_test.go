//go:build e2e

package recovery_test

import (
	"testing"

	"github.com/acme/function-appenv/test/rigs/sandbox"
)

// One control plane serves every story, and is lost in the last.
func TestRotationAndRecovery(t *testing.T) {
	r := start(t, sandbox.Options{Servers: true, Replicas: 2})
	together(t, "an environment on each cloud", clouds, func(t *testing.T, cloud string) {
		t.Helper()
		r.member.run(t, "create "+cloud+" --provider "+cloud+" --db-size large --cache-nodes 2 --wait")
		must(t, r.sql(t.Context(), r.member.secret(t, cloud), firstOrder))
	})
	rotateUnderLoad(t, r)

	expectOneRotation := beginSchedule(t, r)
	together(t, "a dropped table comes back under the same Secret", append([]string{"REST"}, clouds...), func(t *testing.T, name string) {
		t.Helper()
		if name == "REST" {
			r.throughREST(t)
		} else {
			r.restoreAndSwap(t, name)
		}
	})
	together(t, "a deleted environment comes back", []string{"aws", "onprem"}, r.undelete)
	stories := map[string]func(*testing.T){"schedule": expectOneRotation, "records": r.boundRecords, "import": r.importAndRelease}
	together(t, "meanwhile", []string{"schedule", "records", "import"}, func(t *testing.T, name string) { t.Helper(); stories[name](t) })
	t.Run("a release leaves everything", r.release)
	t.Run("the control plane is lost", r.loseControlPlane)
}
