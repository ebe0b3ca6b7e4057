package credentials

import (
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
)

// effects says what the rotation that is under way does to applications.
func (r *rotation) effects(v1alpha1.PendingChange) []compose.Effect {
	e := r.latest
	effects := []compose.Effect{compose.Has(v1alpha1.ImpactNone, "Gives the %s a new password, which is published once it has been proven.", r.service)}
	switch {
	case e.Revoking:
		effects = append(effects, compose.Risks(
			"Every earlier password of the %s then stops working, and its connections are ended. Applications are cut off until they read the Secret again.", r.service))
	case e.number > 1:
		effects = append(effects, compose.Risks(
			"The %s's present password works until the next rotation. The one before it stops now, so applications must have read the Secret since the last.", r.service))
	default:
		effects = append(effects, compose.Has(v1alpha1.ImpactNone, "The %s's present password works until the next rotation.", r.service))
	}
	return append(effects, r.steps.effects(e)...)
}
