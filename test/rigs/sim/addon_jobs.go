package sim

import (
	"strings"
	"time"
)

// isAddonJob reports whether a Job runs an image that no simulation knows.
func isAddonJob(job Object) bool {
	return Str(job, "spec", "template", "metadata", "labels", "app.kubernetes.io/name") == "appenv-addon"
}

// reconcileAddon runs nothing. The Job fails if its image ends in :broken, runs out of time if
// that ends in :slow or it may have no pod, and otherwise succeeds.
func (j *Jobs) reconcileAddon(store Store, job Object, now time.Time) (Result, error) {
	if Bool(job, "spec", "suspend") {
		return Result{}, nil
	}
	started, err := time.Parse(time.RFC3339, Str(job, "status", "startTime"))
	if err != nil {
		return Result{After: j.Delay}, store.SetStatus(job, Object{"startTime": timestamp(now)})
	}
	image, limit := Str(firstObject(List(job, "spec", "template", "spec", "containers")), "image"), Int(job, "spec", "activeDeadlineSeconds")
	endless := strings.HasSuffix(image, ":slow") || (At(job, "spec", "parallelism") != nil && Int(job, "spec", "parallelism") == 0)
	switch elapsed := now.Sub(started); {
	case limit > 0 && elapsed.Seconds() > float64(limit):
		return Result{}, store.SetStatus(job, outOfTime(job, now))
	case endless || elapsed < j.Delay:
		return Result{After: j.Delay}, nil
	case strings.HasSuffix(image, ":broken"):
		return Result{}, store.SetStatus(job, outOfTries(job, now))
	}
	return Result{}, store.SetStatus(job, completed(job, now))
}
