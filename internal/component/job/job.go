// Package job composes the Jobs that do what the function cannot: connect to an
// environment's database or cache, from the environment's namespace.
package job

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const (
	// retries take about two and a half minutes, as Kubernetes spaces them.
	retries = 4
	// limitMinutes ends a Job whose pod never starts, so that the status says so.
	limitMinutes = 10
	// keptMinutes is how long a failed Job stays. It is then composed again.
	keptMinutes = 10
	// Nobody needs no entry in the image: the clients are told their user.
	Nobody = 65534
)

// A Job runs one command, which may be run more than once and holds no secret.
type Job struct {
	// Family starts the Job's key, and goes into its name.
	Family string
	// Task says what it does, to follow "to": "create the extensions".
	Task string
	// Advice, if set, follows the report of a failure.
	Advice string

	// App is the pod's label app.kubernetes.io/name, for network policies to admit.
	App, Image string
	Command    []string
	Variables  []any
	// Scope is whatever else the result depends on, such as the database's id.
	Scope string
	// Wait says why it cannot start yet.
	Wait string
}

// An Outcome is how a Job has ended. It is zero until then.
type Outcome struct {
	// Began is when a Job that has succeeded was started, in RFC 3339.
	Began  string
	Failed bool
}

// Succeeded reports whether the Job has done its work.
func (o Outcome) Succeeded() bool { return o.Began != "" }

// Add composes the Job. Record its success, and stop adding it once that record is
// observed: Crossplane then removes it.
//
// A Job cannot be changed, so its key stands for all that it depends on. Another
// command, scope or setting gives another Job.
func (j Job) Add(b *compose.Builder) Outcome {
	env, spec := b.Env, j.spec()
	inputs, _ := json.Marshal([]any{spec, env.UniqueSuffix(), j.Scope, env.PatchesOf(j.Family)}) // All are plain values.
	hash := compose.ShortHash(string(inputs))

	r := compose.Resource{
		Key: j.Family + "-" + hash, Lifecycle: v1alpha1.LifecycleRunOnce, Health: j.health, Supporting: true, Wait: j.Wait,
		Object: object.Object{"apiVersion": "batch/v1", "kind": "Job", "spec": spec},
	}
	// The name becomes a label, so it must be short.
	r.Object.Set("metadata.name", compose.CloudStem("", env.Namespace, env.Name)+"-"+strings.TrimPrefix(r.Key, "db-"))
	observed := b.Observed[r.Key].Object
	if observed != nil {
		r.Object["spec"] = SpecOf(observed)
	}
	b.AddBesideApplications(r)
	if observed.Condition("Complete").IsTrue() {
		return Outcome{Began: cmp.Or(observed.Text("status.startTime"), observed.Text("metadata.creationTimestamp"), time.Time{}.Format(time.RFC3339))}
	}
	return Outcome{Failed: Failed(observed)}
}

// Failed reports whether an observed Job has given up.
func Failed(job object.Object) bool { return job.Condition("Failed").IsTrue() }

// Value returns a variable that holds text as it is.
func Value(name, text string) any { return map[string]any{"name": name, "value": Verbatim(text)} }

// FromSecret returns a variable that holds one key of a Secret.
func FromSecret(name, secret, key string) any {
	return map[string]any{"name": name, "valueFrom": map[string]any{"secretKeyRef": map[string]any{"name": secret, "key": key}}}
}

func (j Job) spec() map[string]any {
	command := make([]any, len(j.Command))
	for i, word := range j.Command {
		command[i] = Verbatim(word)
	}
	container := map[string]any{
		"name": j.Command[0], "image": j.Image, "command": command, "env": j.Variables,
		"resources": map[string]any{
			"requests": map[string]any{"cpu": "50m", "memory": "64Mi"}, "limits": map[string]any{"cpu": "500m", "memory": "64Mi"},
		},
		"securityContext": map[string]any{"readOnlyRootFilesystem": true},
	}
	return map[string]any{
		"backoffLimit": retries, "activeDeadlineSeconds": limitMinutes * 60, "ttlSecondsAfterFinished": keptMinutes * 60,
		"template": map[string]any(Template(j.App, Nobody, container)),
	}
}

// Template returns a pod for one container, which meets the restricted Pod Security Standard.
func Template(app string, user int, container object.Object) object.Object {
	container["terminationMessagePolicy"] = "FallbackToLogsOnError"
	container.Set("securityContext.allowPrivilegeEscalation", false)
	container.Set("securityContext.capabilities.drop", []any{"ALL"})
	return object.Object{
		"metadata": map[string]any{"labels": map[string]any{"app.kubernetes.io/name": app}},
		"spec": map[string]any{
			"containers": []any{map[string]any(container)}, "restartPolicy": "Never", "automountServiceAccountToken": false, "enableServiceLinks": false,
			"securityContext": map[string]any{
				"runAsNonRoot": true, "runAsUser": user, "runAsGroup": user, "seccompProfile": map[string]any{"type": "RuntimeDefault"},
			},
		},
	}
}

// Verbatim keeps the kubelet from expanding $(NAME) and $$.
func Verbatim(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// SpecOf returns a Job's spec as admission has left it, which a webhook may have
// changed for good. What ties it to its pods is left out, so that the spec would
// also do for a successor.
func SpecOf(job object.Object) map[string]any {
	spec := job.Child("spec").Clone()
	delete(spec, "selector")
	maps.DeleteFunc(spec.Child("template.metadata.labels"), func(name string, _ any) bool {
		name = strings.TrimPrefix(name, "batch.kubernetes.io/")
		return name == "controller-uid" || name == "job-name"
	})
	return spec
}

func (j Job) health(job object.Object) compose.Health {
	if job.Condition("Complete").IsTrue() {
		return compose.Health{State: v1alpha1.ResourceReady, Exists: true}
	}
	failed := job.Condition("Failed")
	if !failed.IsTrue() {
		return compose.Health{State: v1alpha1.ResourceCreating, Message: "a Job is trying to " + j.Task}
	}
	why := fmt.Sprintf("failed to %s; see `kubectl logs job/%s -n %s`", j.Task, job.Name(), job.Namespace())
	if failed.Reason == "DeadlineExceeded" {
		why = fmt.Sprintf("did not %s within %d minutes, perhaps because its pod could not start; see `kubectl events -n %s`", j.Task, limitMinutes, job.Namespace())
	}
	return compose.Health{State: v1alpha1.ResourceError, Message: strings.TrimSpace(fmt.Sprintf(
		"the Job %s. It is tried again in %d minutes, or as soon as it is deleted. %s", why, keptMinutes, j.Advice))}
}
