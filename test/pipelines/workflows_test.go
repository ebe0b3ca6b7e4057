//go:build e2e

package pipelines_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/acme/function-appenv/internal/object"
)

const examples = "../../example/pipelines"

// installs is true of the commands that need a network. test/packaging runs `go install`.
func installs(command string) bool {
	return strings.HasPrefix(command, "go install ") || strings.HasPrefix(command, "apt-get ")
}

var (
	expression   = regexp.MustCompile(`\$\{\{ (\S+) \}\}`)
	setForOthers = regexp.MustCompile(`(?s)(\w+)<<APPENV_\w+\n(.*?)\nAPPENV_\w+\n`)
)

// githubJob does as a runner would with the steps that are commands. It returns the masked log.
func (r *rig) githubJob(t *testing.T, name string) (log string) {
	t.Helper()
	known := map[string]string{"github.event.number": "7", "github.token": "unused"}
	runner := shell{dir: r.pipeline.dir, env: []string{"GITHUB_ENV=" + filepath.Join(r.pipeline.dir, "github-env")}}
	for _, variable := range r.pipeline.env {
		if key, value, _ := strings.Cut(variable, "="); strings.HasPrefix(key, "APPENV_") {
			known["vars."+key], known["secrets."+key] = value, value
		} else {
			runner = runner.with(variable)
		}
	}
	variables := func(block object.Object) (all []string) {
		for key := range block {
			all = append(all, key+"="+expression.ReplaceAllStringFunc(block.Text(key), func(e string) string { return known[expression.FindStringSubmatch(e)[1]] }))
		}
		return all
	}
	workflow, masks := parse(t, read(t, examples, "github.yaml")), []string{}
	runner = runner.with(variables(workflow.Child("env"))...)
	for _, item := range workflow.List("jobs." + name + ".steps") {
		step := object.From(item)
		if step.Text("run") == "" || installs(step.Text("run")) {
			continue
		}
		runner.write(t, "github-env", "")
		for line := range strings.Lines(runner.with(variables(step.Child("env"))...).run(t, 0, step.Text("run"))) {
			if secret, masked := strings.CutPrefix(line, "::add-mask::"); masked {
				masks = append(masks, strings.ReplaceAll(strings.TrimSpace(secret), "%25", "%"), "***")
			} else {
				log += line
			}
		}
		for _, set := range setForOthers.FindAllStringSubmatch(read(t, runner.dir, "github-env"), -1) {
			runner = runner.with(set[1] + "=" + set[2])
		}
	}
	// What a careless step might print.
	return strings.NewReplacer(masks...).Replace(log + runner.run(t, 0, "env"))
}

func (r *rig) runGitHub(t *testing.T) {
	t.Helper()
	log := r.githubJob(t, "test")
	values := parse(t, r.pipeline.run(t, 0, "appenv connection shop-pr-7 -o json"))
	if !strings.Contains(log, "the tests have a database") || !strings.Contains(log, "PGPORT="+values.Text("PGPORT")) ||
		strings.Contains(log, values.Text("PGPASSWORD")) || strings.Contains(log, values.Text("REDIS_PASSWORD")) {
		t.Errorf("the log is:\n%s", log)
	}
	r.pipeline.run(t, 0, "cat comment.md", "### payments/shop-pr-7: create", "Monthly cost")

	first := r.get(t, "shop-pr-7")
	r.githubJob(t, "test")
	if now := r.get(t, "shop-pr-7"); first.Text("spec.parameters.ttl") != "3d" || now.Text("spec.parameters.ttl") != "73h" || now.Text("metadata.uid") != first.Text("metadata.uid") {
		t.Errorf("a second push turned %v into %v", first["spec"], now["spec"])
	}
	r.githubJob(t, "remove")
	r.githubJob(t, "remove")
	r.pipeline.run(t, 0, "appenv delete shop-pr-7 --ignore-not-found --wait")
	r.pipeline.run(t, 1, "appenv get shop-pr-7", "no environment")
}

func (r *rig) runGitLab(t *testing.T) {
	t.Helper()
	pipeline := parse(t, read(t, examples, "gitlab.yaml"))
	job := func(name string, texts ...string) {
		script := append([]string{"CI_MERGE_REQUEST_IID=9", "PREVIEW=" + pipeline.Text("variables.PREVIEW")}, pipeline.Texts(name+".script")...)
		r.pipeline.run(t, 0, strings.Join(script, "\n"), texts...)
	}
	job("test", "the tests have a database")
	r.pipeline.run(t, 0, "cat plan.md", "### payments/shop-mr-9: create")
	job("remove", "Deleting shop-mr-9")
}
