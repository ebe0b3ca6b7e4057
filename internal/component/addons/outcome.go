package addons

import (
	"cmp"

	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/component/job"
	"github.com/acme/function-appenv/internal/compose"
)

// readOutcome records how the latest run has gone, and retries or rolls back a failure.
func (a *addon) readOutcome() {
	r := &a.now
	if r.Spec == nil || r.Leaving == dropped || (r.Kind == v1beta1.AddonJob && !r.underWay()) {
		return
	}
	result := a.latestOutcome()
	failure := compose.OneLine(a.outlook.Redact(result.failure))
	switch {
	case result.succeeded && (r.Stage == reverting || r.Stage == reverted || r.Stage == unreverted):
		r.Stage = reverted
	case result.succeeded:
		// Flux and the providers go on trying, so even a run that failed can come right.
		r.Stage, r.Failure, r.Worked = done, "", r.Asked
		a.keepGood()
	case failure == "", r.Stage == unreverted:
	case r.Stage == reverting || r.Stage == reverted:
		r.Stage, r.Failure = unreverted, compose.OneLine(r.Failure+". The earlier values fail too: "+failure)
	case r.Stage == running:
		a.fail(failure)
	default:
		// The wording may differ at each of their tries, and would rewrite the status.
		r.Failure = cmp.Or(r.Failure, failure)
	}
}

func (a *addon) latestOutcome() outcome {
	r, observed := &a.now, a.observed()
	if uid := observed.Text("metadata.uid"); r.Kind == v1beta1.AddonJob {
		switch {
		case r.Job == "":
			r.Job = uid
			return outcome{}
		case r.Job != uid:
			return outcome{failure: lostJob}
		}
	}
	var result outcome
	if observed.Annotation(annotationRun) == r.annotation() && !observed.Terminating() {
		result = kinds[r.Kind].outcome(a, observed)
	}
	if result == (outcome{}) && r.underWay() && job.Failed(a.b.Observed[a.timerKey()].Object) {
		result.failure = "it did not finish within " + seconds(r.Timer) + ", and its provider may still be at work"
	}
	return result
}

const lostJob = "its Job was deleted before its end was seen, so it may or may not have done its work"

// policy is the entry's, or the defaults for an add-on that is held or leaving.
func (a *addon) policy() *v1beta1.Addon {
	if a.choice == nil || a.choice.entry == nil || a.choice.skipped {
		return &v1beta1.Addon{}
	}
	return a.choice.entry
}

func (a *addon) keepGood() {
	if a.policy().OnFailure == v1beta1.OnFailureRollback {
		a.now.Good = a.now.Spec
	} else if a.policy().Kind() != "" {
		a.now.Good = nil
	}
}

func (a *addon) fail(failure string) {
	r, policy := &a.now, a.policy()
	switch {
	// Kubernetes retries a Job itself.
	case r.Kind != v1beta1.AddonJob && r.Retries < policy.Retries:
		r.Retries++
		r.Attempt++
	case policy.OnFailure == v1beta1.OnFailureRollback && r.Good != nil && failure != lostJob:
		r.Number++
		r.Stage, r.Failure, r.Spec, r.Job = reverting, failure, r.Good, ""
		r.Attempt = 0
	default:
		r.Stage, r.Failure = failed, failure
	}
}
