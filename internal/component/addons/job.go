package addons

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/component/job"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

var jobKind = kind{
	apiVersion: "batch/v1", kind: "Job", resource: "job", spec: jobSpec, complete: completeJob, outcome: jobOutcome,
	limit: func(r *run, entry *v1beta1.Addon) {
		r.Spec["backoffLimit"], r.Spec["activeDeadlineSeconds"] = entry.Retries, int(timeout(entry).Seconds())
	},
}

// jobApp labels the pods, for network policies to admit.
const jobApp = "appenv-addon"

const labelJobUID = "batch.kubernetes.io/controller-uid"

func jobSpec(r *rendering) object.Object {
	entry := r.entry.Job
	image := r.text("image", entry.Image)
	if path := r.blame("image", entry.Image); (image == "" || strings.ContainsFunc(image, unicode.IsSpace)) && !r.problems.Concern(path) {
		r.problems.Addf(path, "%.80q is not an image; use one such as registry.example.com/shop:42", image)
	}
	memory := strconv.Itoa(cmp.Or(entry.MemoryMiB, 512)) + "Mi"
	container := object.Object{
		"name": r.a.name, "image": image,
		"envFrom": []any{map[string]any{"secretRef": map[string]any{"name": r.a.connectionSecret()}}},
		"resources": map[string]any{
			"requests": map[string]any{"cpu": strconv.Itoa(cmp.Or(entry.MilliCPU, 100)) + "m", "memory": memory}, "limits": map[string]any{"memory": memory},
		},
	}
	addWords(r, container, "command", entry.Command)
	addWords(r, container, "args", entry.Args)
	for _, name := range slices.Sorted(maps.Keys(entry.Env)) {
		if r.fromEntry("env."+name, entry.Env[name]) != nil {
			container["env"] = append(container.List("env"), job.Value(name, r.text("env."+name, entry.Env[name])))
		}
	}
	template := job.Template(jobApp, cmp.Or(entry.RunAsUser, job.Nobody), container)
	template.Set("spec.serviceAccountName", serviceAccount)
	// Otherwise a retry would begin while an evicted pod still runs.
	return object.Object{"template": map[string]any(template), "podReplacementPolicy": "Failed"}
}

func addWords(r *rendering, container object.Object, field string, words []string) {
	for i, word := range words {
		container[field] = append(container.List(field), job.Verbatim(r.text(field+"["+strconv.Itoa(i)+"]", word)))
	}
}

// completeJob lets a Job run only while the record has its UID. The API server refuses a new Job
// with another's selector, so an apply from a lagging cache cannot make a deleted one again.
// (metadata.uid would do that too, but Crossplane then fails to record its resources.)
func completeJob(a *addon, o object.Object) {
	observed := a.observed()
	if observed != nil {
		o["spec"] = job.SpecOf(observed)
		o.Set("spec.selector", map[string]any{"matchLabels": map[string]any{labelJobUID: observed.Text("metadata.uid")}})
	}
	o.Set("spec.suspend", a.was.Job == "" || !a.was.underWay())
}

func jobOutcome(a *addon, observed object.Object) outcome {
	if observed.Condition("Complete").IsTrue() {
		return outcome{succeeded: true}
	}
	failure := observed.Condition("Failed")
	switch {
	case !failure.IsTrue():
		return outcome{}
	case failure.Reason == "DeadlineExceeded":
		return outcome{failure: fmt.Sprintf("it did not finish within %s; if its pod never started, `kubectl events -n %s` says why",
			seconds(observed.Int("spec.activeDeadlineSeconds")), observed.Namespace())}
	}
	return outcome{failure: cmp.Or(a.lastWords(observed), "its pod failed") + fmt.Sprintf("; see `kubectl logs job/%s -n %s`", observed.Name(), observed.Namespace())}
}

// maxLastWords is in characters.
const maxLastWords = 300

// lastWords tells how the Job's latest pod ended, with the end of its log.
func (a *addon) lastWords(failedJob object.Object) string {
	pods, _ := a.b.Search("addon-"+a.name, compose.Search{APIVersion: "v1", Kind: "Pod", Label: labelJobUID, Value: failedJob.Text("metadata.uid")})
	var ending object.Object
	for _, pod := range pods {
		for _, status := range pod.List("status.containerStatuses") {
			// Anyone can put that label on a pod.
			if ended := object.From(status).Child("state.terminated"); pod.Namespace() == failedJob.Namespace() && ended.Int("exitCode") != 0 && ended.Text("finishedAt") >= ending.Text("finishedAt") {
				ending = ended
			}
		}
	}
	if ending == nil {
		return ""
	}
	how := fmt.Sprintf("it exited with status %d", ending.Int("exitCode"))
	if reason := ending.Text("reason"); reason != "" && reason != "Error" {
		how += " (" + reason + ")"
	}
	log := []rune(strings.Join(strings.Fields(a.outlook.Redact(ending.Text("message"))), " "))
	if len(log) > maxLastWords {
		log = append([]rune("…"), log[len(log)-maxLastWords:]...)
	}
	return strings.TrimSuffix(how+": "+string(log), ": ")
}
