//go:build e2e

package pipelines_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/joho/godotenv"

	"github.com/acme/function-appenv/test/rigs/sim"
)

const manifest = `
apiVersion: platform.acme.io/v1alpha1
kind: ApplicationEnvironment
metadata:
  name: jobs
  labels: {cost-centre: "42"}
spec:
  parameters:
    team: payments
    services: [cache]
`

func (r *rig) apply(t *testing.T) {
	t.Helper()
	r.pipeline.write(t, "jobs.yaml", manifest+"    rotateEvery: 30d\n")
	r.pipeline.run(t, 0, "appenv apply jobs.yaml --wait & first=$!; appenv apply jobs.yaml --wait; wait $first", "Created jobs")
	settled := r.get(t, "jobs")
	for _, sh := range []shell{r.pipeline, r.member} {
		sh.run(t, 0, "appenv apply jobs.yaml; appenv apply jobs --services cache; appenv plan jobs.yaml", "jobs is as asked already.\njobs is as asked already.", "no changes")
	}
	r.member.run(t, 0, "kubectl diff -f jobs.yaml")
	if now := r.get(t, "jobs"); now.Int("metadata.generation") != settled.Int("metadata.generation") || now.Label("cost-centre") != "42" {
		t.Errorf("repeats turned %v into %v", settled["metadata"], now["metadata"])
	}

	// What leaves the file is removed, and what was set by other means stays.
	r.pipeline.run(t, 0, "appenv apply jobs --cache-nodes 2 --yes --wait")
	r.pipeline.write(t, "jobs.yaml", manifest)
	r.pipeline.run(t, 2, "appenv plan jobs.yaml -o markdown", `| rotateEvery | "30d" | (unset) |`)
	r.pipeline.run(t, 0, "appenv apply jobs.yaml --keep-for 1h --wait", "Updated jobs", "It has no ttl")
	if now := r.get(t, "jobs").Child("spec.parameters"); now["rotateEvery"] != nil || now["ttl"] != nil || now.Int("cacheNodes") != 2 {
		t.Errorf("the parameters are %v", now)
	}
	r.pipeline.run(t, 1, "appenv apply jobs --provider gcp", "an environment never moves")

	search := r.pipeline.with("APPENV_TOKEN=" + r.Members["search"].Config.BearerToken)
	search.run(t, 0, "appenv apply index --services cache --keep-for 3d; appenv get index", "maxTtl ends an environment 2d after", "ttl: 2d", "team: search")
	search.run(t, 0, "appenv apply index --keep-for 3d", "as asked already")
	r.member.run(t, 0, "kubectl auth can-i list pods")
	r.admin.run(t, 1, "kubectl auth can-i list pods -n search --as system:serviceaccount:payments:pipeline")
}

func (r *rig) fail(t *testing.T) {
	t.Helper()
	r.Provider.Inject(sim.Target{}, sim.FailCreate, "no capacity")
	defer r.Provider.LiftAll()
	r.pipeline.write(t, "moved.yaml", manifest+"    ttl: 1h\n")
	for command, status := range map[string]int{
		"update jobs --cache-nodes 9": 3, "apply jobs --ttl 1h": 3, "plan moved.yaml": 3, "create jobs": 3, "delete jobs": 3, "apply new --db-version 99": 3,
		"apply stuck --services cache --wait --timeout 100ms": 4, "get nothing": 5, "delete nothing --yes": 5, "get index -n search": 6, "get": 1,
	} {
		for _, sh := range []shell{r.pipeline, r.member} {
			sh.run(t, 1, "appenv "+command)
			sh.run(t, status, "appenv --detailed-exit-codes "+command)
		}
	}
	detailed := r.pipeline.with("APPENV_DETAILED_EXIT_CODES=true")
	expired, err := r.ExpiredToken()
	must(t, err)
	detailed.with("APPENV_TOKEN="+expired).run(t, 6, "appenv list", "may have expired")
	detailed.run(t, 1, `APPENV_URL=$APPENV_URL/api/v1 appenv delete jobs -n payments --ignore-not-found --yes`, "Check the URL")
	detailed.run(t, 1, "appenv run stuck -- true", "no connection values")
	r.pipeline.run(t, 0, "appenv delete stuck --yes")
}

func (r *rig) useEveryCommand(t *testing.T) {
	t.Helper()
	sh := r.pipeline
	sh.run(t, 0, "appenv create shop --wait", "shop is Ready")
	sh.run(t, 0, `appenv run shop -- psql -c "create table kept as select 'a row'"`)
	sh.run(t, 42, `appenv run shop -- sh -c 'exit 42'`)
	sh.run(t, 9, `appenv run shop -- sh -c 'trap "exit 9" TERM; kill $PPID; while sleep 0.1; do :; done'`)
	sh.run(t, 0, "appenv update shop --rotate-every 30d --wait; appenv rollback shop --wait; appenv history shop", "rotateEvery")
	sh.run(t, 0, "appenv rotate shop --yes --wait; appenv snapshot shop first --wait; appenv backups shop", "--snapshot first")
	sh.run(t, 0, "appenv restore shop --snapshot first --yes; appenv restore shop --snapshot first --yes; appenv run shop -- psql -c 'table kept'", "is that copy already", "a row")
	sh.run(t, 0, "appenv restore shop --back --yes")

	for _, command := range []string{
		"get shop -o json | grep -v resourceVersion", "list -o name", "connection shop", "history shop -o json", "graph shop", "backups shop -o json", "cost -o csv", "update shop --db-size large --dry-run",
		"delete shop --dry-run", "create other --dry-run", "export shop --format kustomize -o out --force; cat out/base/*", "__complete get '' 2>&1", "__complete update shop --tier '' 2>&1",
	} {
		if diff := cmp.Diff(r.member.run(t, 0, "appenv "+command), sh.run(t, 0, "appenv "+command)); diff != "" {
			t.Errorf("%s: -cluster +server:\n%s", command, diff)
		}
	}

	got, err := godotenv.Unmarshal(sh.run(t, 0, "appenv connection shop -o dotenv"))
	must(t, err)
	for key, want := range parse(t, sh.run(t, 0, "appenv connection shop -o json")) {
		if got[key] != want {
			t.Errorf("%s is %q in the dotenv file, want %q", key, got[key], want)
		}
	}

	sh.run(t, 0, "appenv delete shop-restored --yes --wait; appenv list --deleted", "its parts are gone", "system:serviceaccount:payments:pipeline")
	sh.run(t, 0, "appenv undelete shop-restored --wait; appenv run shop-restored -- psql -c 'table kept'", "a row")
	released := sh.with("APPENV_TOKEN="+r.Admin.Config.BearerToken).run(t, 0, "appenv release shop-restored -n payments --yes; appenv list -A", "Released", "search")
	if strings.Contains(released, "no prices") {
		t.Errorf("the platform has prices, and it says:\n%s", released)
	}
}
