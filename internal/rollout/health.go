package rollout

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
)

// patience is how long trouble must last, or keep coming back. Crossplane's own errors mostly pass sooner.
const patience = 20 * time.Second

// A watch remembers how the environments on the canary have done under this runner.
type watch map[types.UID]*record

type record struct {
	since time.Time
	// arrived is true once it has settled on the canary. Its team's later edits then hold nothing up.
	arrived                   bool
	firstTrouble, lastTrouble time.Time
	// excused is the generation that stable refuses too.
	excused int64
}

// A checkup sorts the environments on the canary. Most are in none of its lists.
type checkup struct {
	unsettled, doubtful, worse fleet
}

// check takes one look. Those in the first soaked waves have arrived under an earlier runner.
func (w watch) check(moved fleet, soaked int, timeout time.Duration, now time.Time) (c checkup) {
	for _, m := range moved {
		r := w[m.UID]
		if r == nil {
			r = &record{since: now, arrived: m.wave < soaked && m.RunsOn(v1alpha1.ChannelCanary)}
			w[m.UID] = r
		}
		if m.Object.Paused() || m.Pinned() || (r.excused == m.Generation && m.refused) {
			continue
		}
		r.arrived = r.arrived || (m.outcome == restapi.Settled && m.RunsOn(v1alpha1.ChannelCanary))
		if m.troubled(r.arrived) {
			if r.lastTrouble = now; r.firstTrouble.IsZero() {
				r.firstTrouble = now
			}
		} else if now.Sub(r.lastTrouble) > patience {
			r.firstTrouble = time.Time{}
		}
		switch {
		case !r.firstTrouble.IsZero() && r.lastTrouble.Sub(r.firstTrouble) >= patience:
			c.worse = append(c.worse, m)
		case !r.firstTrouble.IsZero():
			c.doubtful = append(c.doubtful, m)
		case !r.arrived && now.Sub(r.since) > timeout:
			m.message = fmt.Sprintf("It has not settled within %s. %s", brief(timeout), m.message)
			c.worse = append(c.worse, m)
		case !r.arrived:
			c.unsettled = append(c.unsettled, m)
		}
	}
	return c
}

func (w watch) moved(m member, to v1alpha1.Channel, now time.Time) {
	if w[m.UID] = (&record{since: now}); to == v1alpha1.ChannelStable {
		delete(w, m.UID)
	}
}

func (w watch) excuse(m member) { w[m.UID] = &record{arrived: true, excused: m.Generation} }

// troubled leaves an add-on that fails after the arrival to its team, whose own change it runs.
func (m member) troubled(arrived bool) bool {
	if m.outcome == restapi.Troubled {
		return true
	}
	if slices.ContainsFunc(m.Status.Addons, func(a v1alpha1.AddonStatus) bool { return a.State.Failing() }) {
		return !arrived || !meta.IsStatusConditionTrue(m.Status.Conditions, "Ready")
	}
	return m.phase == v1alpha1.PhaseDegraded
}
