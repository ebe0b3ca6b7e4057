package compose

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/acme/function-appenv/api/v1alpha1"
)

const (
	// Login is the user that applications connect as.
	Login = "app"
	// PasswordKey is the key of a generated password in its Secret.
	PasswordKey = "password"
	// AnnotationRotatedSecret names the rotation's Secret from which a resource now
	// takes its password, in place of the first.
	AnnotationRotatedSecret = v1alpha1.Group + "/rotated-secret"
)

// Password returns the password in the observed Secret with that key. One that
// was only just generated may yet lose a race, and must not be published.
func (o Observed) Password(key string) string { return o[key].SecretData()[PasswordKey] }

// A Password is one that the function makes for a service.
type Password struct {
	// Key is its Secret's, and Suffix ends the names of the service's resources.
	Key, Suffix string
	// InUse is true if the service has been given it.
	InUse bool
	// Copy is the password, if it is published or the service's provider has kept it.
	Copy string
}

const (
	// annotationReplaces marks a resource whose password takes the place of a
	// lost one. Its value tells one such password from the next.
	annotationReplaces = v1alpha1.Group + "/replaces-lost-password"
	acknowledged       = "-acknowledged"
)

// Replacement returns a name for the password in the Secret with that key, if it
// replaces a lost one, or else "".
func (o Observed) Replacement(key string) string {
	return strings.TrimSuffix(o[key].Annotation(annotationReplaces), acknowledged)
}

// AddPassword composes a Secret with the password, and returns its name. lost is
// true in the one call that replaces a password in use, of which no copy is left.
//
// The Secret is immutable because Crossplane's view can lag: a second password,
// generated while the first is not yet observed, is then refused by the API server.
func (b *Builder) AddPassword(p Password) (name string, lost bool) {
	password := cmp.Or(b.Observed.Password(p.Key), p.Copy)
	if password == "" {
		password, lost = b.NewPassword(p.Key), p.InUse
	}
	r := Secret(p.Key, b.ObjectName(p.Key, p.Suffix+"-password"), map[string]string{PasswordKey: password})
	r.Object["immutable"] = true
	b.TrackReplacement(&r, lost)
	b.Add(r)
	return r.Object.Name(), lost
}

// NewPassword makes one for the Secret with that key. It differs on every call.
func (b *Builder) NewPassword(key string) string {
	password, err := b.Env.generatePassword()
	if err != nil {
		b.Refuse(v1alpha1.ReasonInternalError, "Cannot generate a password: for %s: %v.", key, err)
	}
	return password
}

// KeepSecret composes an observed Secret as it is, if there is one.
func (b *Builder) KeepSecret(key string) {
	if observed := b.Observed[key]; observed.Object != nil {
		secret := Secret(key, observed.Name(), observed.SecretData())
		secret.Object["type"] = cmp.Or(observed.Text("type"), "Opaque")
		if observed.Bool("immutable") {
			secret.Object["immutable"] = true
		}
		b.Add(secret)
	}
}

// TrackReplacement records on r that its password replaces a lost one, from the
// call in which lost is true, and tells the user so.
func (b *Builder) TrackReplacement(r *Resource, lost bool) {
	replaces := b.Observed[r.Key].Annotation(annotationReplaces)
	if lost {
		replaces = ShortHash(r.Key + b.Env.composite.Text("metadata.resourceVersion"))
	}
	if replaces == "" {
		return
	}
	if !strings.HasSuffix(replaces, acknowledged) && b.TellOfLostPassword(replaces) {
		replaces += acknowledged
	}
	r.Object.SetAnnotation(annotationReplaces, replaces)
}

// TellOfLostPassword has the environment's message say that the service being
// built gets a new password, until the user acknowledges it. It reports whether
// they have. id tells one replacement from the next.
func (b *Builder) TellOfLostPassword(id string) bool {
	approval := b.Env.MissingApproval("lost password", id)
	if approval != "" {
		b.Notices = append(b.Notices, fmt.Sprintf(
			"The %s's password was lost with its Secrets, and a new one replaces it. Restart the applications that hold the old one, then annotate the environment with %s=%s.",
			b.service, v1alpha1.AnnotationApproveChanges, approval))
	}
	return approval == ""
}

// AcceptedEverywhere reports whether a password of letters and digits meets the
// strictest rule, which is Azure's: both cases and a digit, without the login.
func AcceptedEverywhere(password string) bool {
	return strings.ContainsFunc(password, unicode.IsUpper) && strings.ContainsFunc(password, unicode.IsLower) &&
		strings.ContainsFunc(password, unicode.IsDigit) && !strings.Contains(strings.ToLower(password), Login)
}

// maxAttempts only stops a broken generator: a sound one fails about once in 100.
const maxAttempts = 20

func (e *Environment) generatePassword() (string, error) {
	for range maxAttempts {
		if password, err := e.newPassword(); err != nil || AcceptedEverywhere(password) {
			return password, err
		}
	}
	return "", errors.New("none has upper-case letters, lower-case letters and digits")
}
