package addons

import (
	"strconv"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/job"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// The function has no clock. A Job that may have no pod is one: it is stamped when it is
// created, and fails at its deadline.

func (a *addon) timerKey() string { return compose.AddonKeys + a.name + ".timer-" + a.was.stamp() }

func (a *addon) momentKey() string {
	return compose.AddonKeys + a.name + ".moment-" + strconv.Itoa(a.was.Taken)
}

func (a *addon) addClocks() {
	if a.was.underWay() && a.was.Timer > 0 {
		a.addClock(a.timerKey(), a.was.Timer)
	}
	if a.was.Next.For != "" && a.was.Next.restorePoint == (restorePoint{}) {
		a.addClock(a.momentKey(), 0)
	}
}

func (a *addon) addClock(key string, deadline int) {
	// Nothing pulls it, but admission may look at its registry.
	image := strings.ReplaceAll(a.b.Env.Settings.SQLImage, "{version}", a.b.Env.Settings.DBVersions[0])
	o := object.Object{"apiVersion": jobKind.apiVersion, "kind": jobKind.kind, "spec": map[string]any{
		"parallelism": 0, "completions": 1, "template": map[string]any(job.Template(jobApp, job.Nobody, object.Object{"name": "clock", "image": image})),
	}}
	if o.Set("metadata.name", a.objectName(strings.TrimPrefix(key, compose.AddonKeys))); deadline > 0 {
		o.Set("spec.activeDeadlineSeconds", deadline)
	}
	if observed := a.b.Observed[key].Object; observed != nil {
		o["spec"] = job.SpecOf(observed)
	}
	a.b.Add(compose.Resource{Key: key, Lifecycle: v1alpha1.LifecycleRunOnce, Object: o})
}
