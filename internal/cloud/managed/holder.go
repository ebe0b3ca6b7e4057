package managed

import (
	"slices"

	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// Rotated reports whether a resource has left its first password for a rotation's.
func Rotated(mr object.Object) bool { return mr.Annotation(compose.AnnotationRotatedSecret) != "" }

// A Holder is a managed resource that can be given a rotation's password.
type Holder struct {
	b          *Builder
	key        string
	credential Credential
}

// Holder returns the resource with that key as one.
func (b *Builder) Holder(key string, c Credential) Holder { return Holder{b, key, c} }

// Secret returns the name of the rotation's Secret that it is seen to refer to, or "".
func (h Holder) Secret() string {
	return h.b.Observed[h.key].Annotation(compose.AnnotationRotatedSecret)
}

// Refer has it refer to that Secret, and reports whether the password has been sent.
// A provider sends only a change, so it must first have seen the service without it.
func (h Holder) Refer(secret, password string) (sent bool) {
	observed, c := h.b.Observed[h.key], h.credential
	name := secret
	if !Exists(observed.Object) || !Allows(observed.Object, Update) || (c.Accepts != nil && !c.Accepts(observed.Object)) {
		name = h.Secret()
	}
	if name != "" {
		h.Point(name)
	}
	return h.Secret() == secret && password != "" && c.ValueIn(observed) == password
}

// Point is Refer without the wait.
func (h Holder) Point(secret string) {
	r, c := h.b.Built(h.key), h.credential
	reference := map[string]any{"name": secret, "key": compose.PasswordKey}
	if h.b.Env.ClusterScoped {
		reference["namespace"] = h.b.ApplicationNamespace()
	}
	if r.Object.Set(c.path(), reference); c.Toggle != "" {
		r.Object.Set("spec.forProvider."+c.Toggle, false)
	}
	r.Object.SetAnnotation(compose.AnnotationRotatedSecret, secret)
	delete(r.Object.Child("metadata.annotations"), annotationDoubted)
	r.Fixed = slices.DeleteFunc(r.Fixed, func(path string) bool { return path == c.path()+".name" || path == c.path()+".namespace" })
}
