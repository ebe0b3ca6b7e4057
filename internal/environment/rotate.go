package environment

import (
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/internal/schema"
)

// Rotation returns the edit that asks for new passwords. Its value follows from the
// last request, so two people who ask at once start one rotation.
func Rotation(env *kube.Environment, revoke bool) (Edit, error) {
	var last v1alpha1.Credentials
	if env.Status.Credentials != nil {
		last = *env.Status.Credentials
	}
	switch {
	case env.Status.Management != "":
		return Edit{}, kube.Errorf(restapi.ReasonNotReady, "environment %q is only observed, so its passwords are not appenv's to change", env.Name)
	case !env.Status.Phase.WasUsable():
		return Edit{}, kube.Errorf(restapi.ReasonNotReady, "environment %q has no passwords yet", env.Name)
	case !revoke && (last.State == v1alpha1.Rotating || !env.RotationSeen()):
		return Edit{}, kube.Errorf(restapi.ReasonNotReady, "a rotation of %q is under way, and another would end the password that its applications still use; wait for it", env.Name)
	}
	key := v1alpha1.AnnotationRotate
	if revoke {
		key = v1alpha1.AnnotationRevoke
	}
	return Edit{Annotations: map[string]string{key: digest(env.UID, env.Annotations[key], last.RotatedAt, env.Generation)[:12]}}, nil
}

func (e Edit) rotates() bool { return e.Annotations[v1alpha1.AnnotationRotate] != "" || e.revokes() }
func (e Edit) revokes() bool { return e.Annotations[v1alpha1.AnnotationRevoke] != "" }

// ofRotation refuses one that would change no password. It also makes up for a plan
// that could not be made, or that ends with the rotation before.
func (p *Preview) ofRotation(e Edit) *Preview {
	switch {
	case p.Refusal != nil:
	case p.Unplanned == "" && !slices.ContainsFunc(p.Changes, func(c v1alpha1.PendingChange) bool { return c.Field == "password" }):
		err := schema.Problems{{Path: "rotate", Message: "this environment has no password that its cloud can rotate; a borrowed database is rotated where it belongs"}}
		p.Plan = *plan.Refused(p.Namespace, p.Name, string(restapi.ReasonInvalid), err[0].Message)
		p.Refusal.Cause = err
	case e.revokes() && !slices.ContainsFunc(p.Consequences, func(c restapi.Consequence) bool { return strings.HasPrefix(c.Message, "Every earlier") }):
		p.Action, p.Disruptive = restapi.Update, true
		plan.Add(&p.Plan, restapi.Consequence{Kind: restapi.Risk, Message: "Every earlier password stops working once a new one is published, and its connections are ended."})
	}
	return p
}
