package sim

import (
	"errors"
	"regexp"
	"slices"
	"sync"
	"time"
)

// JobKind is the kind of the Jobs in which an environment runs a client.
var JobKind = Ref{APIVersion: "batch/v1", Kind: "Job"}

// FailJob makes a Job use up its tries.
const FailJob Fault = "fail-job"

// IsJob reports whether ref is a Job.
func IsJob(ref Ref) bool { return ref.APIVersion == JobKind.APIVersion && ref.Kind == JobKind.Kind }

// Jobs plays the Job controller and the kubelet for environments' Jobs.
type Jobs struct {
	Delay time.Duration
	// OnPrem picks the Jobs of on-premises environments in place of all others.
	OnPrem bool
	// Fails reports whether FailJob applies.
	Fails func(job Ref) bool
	// Start begins one try. While it returns nil, as it does if the server is out of
	// reach, nothing is counted: real tries are spread over minutes.
	Start func(t Try) Job

	mu   sync.Mutex
	runs map[Ref]*jobRun
}

// A Try is one run of a Job's container.
type Try struct {
	Namespace string
	Command   []string
	Env       map[string]string
	// Verified is the password that the variable VERIFIER stands for.
	Verified string
}

type jobRun struct {
	uid      string
	running  Job
	failures int64
	due      time.Time
}

// Reconcile takes a Job one step towards its end.
func (j *Jobs) Reconcile(store Store, ref Ref, now time.Time) (Result, error) {
	job, err := store.Get(ref)
	if errors.Is(err, ErrNotFound) || jobEnded(job) != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.runs, ref)
		return Result{}, nil
	} else if err != nil {
		return Result{}, err
	}
	if Str(job, "metadata", "annotations", "platform.acme.io/environment") == "" || (Str(job, "metadata", "labels", "platform.acme.io/provider") == "onprem") != j.OnPrem {
		return Result{}, nil
	}
	if isAddonJob(job) {
		return j.reconcileAddon(store, job, now)
	}
	try, err := TryOf(store, job)
	if len(try.Command) == 0 {
		return Result{}, err
	}
	started, err := time.Parse(time.RFC3339, Str(job, "status", "startTime"))
	if err != nil {
		return Result{After: j.Delay}, store.SetStatus(job, Object{"startTime": timestamp(now), "active": 1})
	}

	limit := Int(job, "spec", "activeDeadlineSeconds")
	succeeded, failures := j.follow(job, try, now)
	switch {
	case succeeded:
		return Result{}, store.SetStatus(job, completed(job, now))
	case failures > Int(job, "spec", "backoffLimit"):
		return Result{}, store.SetStatus(job, outOfTries(job, now))
	case limit > 0 && now.Sub(started).Seconds() > float64(limit):
		return Result{}, store.SetStatus(job, outOfTime(job, now))
	}
	return Result{After: j.Delay}, nil
}

// Step is Reconcile, and then deletes a Job whose time is up.
func (j *Jobs) Step(store *Memory, ref Ref, now time.Time) (Result, error) {
	job, _ := store.Get(ref) // Reconcile minds the error.
	if expiry := JobExpiry(job); !expiry.IsZero() && now.After(expiry) {
		return Result{}, store.Delete(ref)
	}
	return j.Reconcile(store, ref, now)
}

func (j *Jobs) follow(job Object, try Try, now time.Time) (succeeded bool, failures int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	ref, uid := RefOf(job), Str(job, "metadata", "uid")
	run := j.runs[ref]
	if run == nil || run.uid != uid {
		if run = (&jobRun{uid: uid}); j.runs == nil {
			j.runs = map[Ref]*jobRun{}
		}
		j.runs[ref] = run
	}
	if j.Fails(ref) {
		return false, Int(job, "spec", "backoffLimit") + 1
	}
	if run.running == nil && try.Env != nil && !now.Before(run.due) {
		run.running = j.Start(try)
	}
	if run.running == nil {
		return false, run.failures
	}
	outcome := run.running()
	if outcome != nil && outcome.Err != nil {
		run.running, run.failures, run.due = nil, run.failures+1, now.Add(j.Delay)
	}
	return outcome != nil && outcome.Err == nil, run.failures
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand does what the kubelet does to a command: $(NAME) becomes a variable's
// value, and $$ one $.
func expand(arg string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(arg, func(found string) string {
		if found == "$$" {
			return "$"
		}
		if value, set := env[found[2:len(found)-1]]; set {
			return value
		}
		return found
	})
}

// TryOf returns a Job's command and environment as the kubelet would, given the
// Secrets in store. The environment is nil while one of those is missing.
func TryOf(store Store, job Object) (Try, error) {
	container := firstObject(List(job, "spec", "template", "spec", "containers"))
	t := Try{Namespace: RefOf(job).Namespace, Env: map[string]string{}}
	for _, item := range List(container, "env") {
		variable, _ := item.(Object)
		name, value := Str(variable, "name"), expand(Str(variable, "value"), t.Env)
		if from := Map(variable, "valueFrom", "secretKeyRef"); from != nil {
			secret, err := store.Get(SecretRef(t.Namespace, Str(from, "name")))
			if err != nil && !errors.Is(err, ErrNotFound) {
				return Try{}, err
			}
			if value = SecretValue(secret, Str(from, "key")); value == "" {
				t.Env = nil
				break
			}
			if name == "VERIFIER" {
				t.Verified = SecretValue(secret, "password")
			}
		}
		t.Env[name] = value
	}
	for _, arg := range slices.Concat(Strings(container, "command"), Strings(container, "args")) {
		t.Command = append(t.Command, expand(arg, t.Env))
	}
	return t, nil
}

func firstObject(list []any) Object {
	if len(list) == 0 {
		return nil
	}
	first, _ := list[0].(Object)
	return first
}

// jobEnded returns the condition that ended a Job, or nil.
func jobEnded(job Object) Object {
	if complete := Condition(job, "Complete"); complete != nil {
		return complete
	}
	return Condition(job, "Failed")
}

func completed(job Object, now time.Time) Object {
	return endedStatus(job, now, "SuccessCriteriaMet", "Complete", "CompletionsReached", "Reached expected number of succeeded pods")
}

func outOfTries(job Object, now time.Time) Object {
	return endedStatus(job, now, "FailureTarget", "Failed", "BackoffLimitExceeded", "Job has reached the specified backoff limit")
}

func outOfTime(job Object, now time.Time) Object {
	return endedStatus(job, now, "FailureTarget", "Failed", "DeadlineExceeded", "Job was active longer than specified deadline")
}

// endedStatus has both conditions, since the API server wants the one before the other.
func endedStatus(job Object, now time.Time, interim, final, reason, message string) Object {
	var conditions []any
	for _, name := range []string{interim, final} {
		conditions = append(conditions, Object{"type": name, "status": "True", "reason": reason, "message": message, "lastTransitionTime": timestamp(now)})
	}
	status := Object{"startTime": Str(job, "status", "startTime"), "conditions": conditions}
	if final == "Complete" {
		status["succeeded"], status["completionTime"] = 1, timestamp(now)
	}
	return status
}

// JobExpiry returns when Kubernetes deletes a Job that has ended, or zero.
func JobExpiry(job Object) time.Time {
	ended, err := time.Parse(time.RFC3339, Str(jobEnded(job), "lastTransitionTime"))
	if err != nil || At(job, "spec", "ttlSecondsAfterFinished") == nil {
		return time.Time{}
	}
	return ended.Add(time.Duration(Int(job, "spec", "ttlSecondsAfterFinished")) * time.Second)
}
