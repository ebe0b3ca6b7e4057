package managed

import (
	"cmp"
	"fmt"

	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// A Credential is a password that a provider publishes, and may generate.
type Credential struct {
	// Toggle and Reference are the parameters that switch the generator on and
	// name the Secret it fills.
	Toggle, Reference string
	// Word names that Secret and its key. The chart's admission policy
	// recognises the Secret by it.
	Word string
	// Details are the connection details that may hold the password.
	Details []string

	// Made is the key of the composed Secret, for a database password that the
	// function makes. There is then no Toggle.
	Made string
	// Skipped, if set, reports whether the resource may come to exist without the
	// password having been sent, though the provider set about creating it.
	Skipped func(mr object.Object) bool
	// Accepts, if set, reports whether the service can take a new password now.
	Accepts func(mr object.Object) bool
	// Hurries is true if a new password also applies whatever waits for the
	// maintenance window. On a tier that waits, it then needs approval.
	Hurries bool
}

func (c Credential) path() string { return "spec.forProvider." + c.Reference }

// ValueIn returns the password that the provider publishes, or "". The service
// may not have it; see Report.
func (c Credential) ValueIn(observed compose.ObservedResource) string {
	for _, detail := range c.Details {
		if value := observed.Details[detail]; value != "" {
			return value
		}
	}
	return ""
}

// AddCredential has the provider generate r's password.
func (b *Builder) AddCredential(r *compose.Resource, c Credential, suffix string, service *compose.Service) {
	if Rotated(b.Observed[r.Key].Object) {
		return // See Holder.
	}
	observed, reference, t := b.Observed[r.Key], c.path(), c.trust(b.Env, b.Observed, r.Key)
	b.nameSecret(r, reference, suffix+"-"+c.Word)
	secret := r.Object.Child(reference)

	// Left on, the generator would silently replace a lost Secret. Once off it
	// stays off, even while the connection details are missing.
	published, switchedOff := c.ValueIn(observed), observed.Get("spec.forProvider."+c.Toggle) == false
	inUse := published != "" && !t.withheld && Exists(observed.Object)
	suspect := switchedOff && Exists(observed.Object) && (published == "" || problemOf(observed.Object) != "")

	// Dropping the requirement as soon as its answer ends the doubt would bring it back.
	if suspect || t.doubted != "" || observed.Annotation(annotationDoubted) != "" {
		b.Requirements[c.reissuedKey()] = compose.Selector{
			APIVersion: "v1", Kind: "Secret", Namespace: cmp.Or(secret.Text("namespace"), b.Env.Namespace), Name: secret.Text("name"),
		}
	}
	stored, answered := b.Env.Required[c.reissuedKey()]
	lost := suspect && answered && stored == nil && takenOn(observed.Object)
	if lost && cmp.Or(published, b.Connection[service.PasswordKey]) != "" {
		lost = false
		b.Notices = append(b.Notices, fmt.Sprintf("Secret %s is gone. An administrator must create it again, with the connection Secret's %s under the key %s.",
			secret.Text("name"), service.PasswordKey, t.key))
	}

	// An apply that arrives just after a deletion creates the resource afresh,
	// and its Secret has gone with the old one.
	r.Object.Set("spec.forProvider."+c.Toggle, (!inUse && !switchedOff) || lost || t.doubted != "" || observed.Terminating())
	secret["key"] = b.reissue(r, c, t)
	if b.TrackReplacement(r, lost); lost {
		c.Doubt(r)
	}
}

// TakesPassword reports whether a resource may be given its password, in the
// parameter called reference. A copy keeps its source's, and the provider would
// publish ours without ever setting it. Added once the copy exists, it is a
// change, which the provider does apply.
func (b *Builder) TakesPassword(key, reference string, isCopy bool) bool {
	observed := b.Observed[key]
	return !isCopy || observed.Condition("Ready").IsTrue() || observed.Get("spec.forProvider."+reference) != nil
}

// PublishDetails has the provider write r's connection details.
func (b *Builder) PublishDetails(r *compose.Resource, suffix string) {
	b.nameSecret(r, "spec.writeConnectionSecretToRef", suffix+"-details")
}

// nameSecret fills in the Secret reference at path. A new name is unique to
// this life of the environment, so that a predecessor's Secret, not yet
// collected, is never mistaken for ours.
func (b *Builder) nameSecret(r *compose.Resource, path, suffix string) {
	observed := b.Observed[r.Key].Child(path)
	r.Object.Set(path+".name", cmp.Or(observed.Text("name"), b.Env.ObjectName(suffix+"-"+b.Env.UniqueSuffix())))
	r.Fixed = append(r.Fixed, path+".name")
	if b.Env.ClusterScoped {
		r.Object.Set(path+".namespace", cmp.Or(observed.Text("namespace"), b.secretNamespace))
		r.Fixed = append(r.Fixed, path+".namespace")
	}
}
