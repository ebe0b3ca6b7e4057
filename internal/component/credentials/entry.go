package credentials

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// The keys of the entries start with these, and end in a number from 1.
const (
	databaseEntries = "db-login-"
	cacheEntries    = "cache-login-"
)

// AnnotationProgress is where an entry records how far its rotation has come.
const AnnotationProgress = v1alpha1.Group + "/rotation"

// The keys in an entry, besides compose.PasswordKey.
const (
	keyUsername         = "username"
	keyPrevious         = "previous"
	keyPreviousUsername = "previous-username"
	keyVerifier         = "verifier"
)

// A login is a password, with its user if the service has several.
type login struct{ user, password string }

// An entry is the Secret of one rotation. It is immutable, so of two calls that each
// made a password for it, the API server keeps the first.
type entry struct {
	progress
	number    int
	key, name string
	data      map[string]string
	// stored is true once it is observed. Until then its password may lose that race.
	stored bool
}

func (e *entry) login() login    { return login{e.data[keyUsername], e.data[compose.PasswordKey]} }
func (e *entry) previous() login { return login{e.data[keyPreviousUsername], e.data[keyPrevious]} }

// progress is kept on the Secret, and not in the status, to outlast a restore.
type progress struct {
	// Answered holds digests of the latest requests. An earlier one that comes back,
	// as when GitOps undoes the server's, asks for nothing.
	Answered []string `json:"answered,omitempty"`
	// Revoke is the digest of the last request to revoke, and Revoking is true until
	// that is done. Ended is true if it was done after this entry was published.
	Revoke   string `json:"revoke,omitempty"`
	Revoking bool   `json:"revoking,omitempty"`
	Ended    bool   `json:"ended,omitempty"`
	// SetFor and ProvenFor are the scopes in which those steps were taken.
	SetFor    string `json:"setFor,omitempty"`
	ProvenFor string `json:"provenFor,omitempty"`

	RotatedAt string `json:"rotatedAt,omitempty"`
	RevokedAt string `json:"revokedAt,omitempty"`
}

func (p *progress) proven() bool { return p.ProvenFor != "" }

// requests returns the digests of the two annotations, or "" for one that is unset
// or answered.
func (p *progress) requests(env *compose.Environment) (rotate, revoke string) {
	unanswered := func(annotation string) string {
		value := env.Annotation(annotation)
		digest := compose.ShortHash(annotation + value)
		if strings.HasPrefix(value, v1alpha1.ScheduledPrefix) {
			digest = v1alpha1.ScheduledPrefix + digest
		}
		if value == "" || slices.Contains(p.Answered, digest) {
			return ""
		}
		return digest
	}
	return unanswered(v1alpha1.AnnotationRotate), unanswered(v1alpha1.AnnotationRevoke)
}

const maxAnswered = 32

// answer records the requests. Scheduled ones never come back, so they push no other out.
func (p *progress) answer(rotate, revoke string) {
	answered := slices.DeleteFunc(append(slices.Clone(p.Answered), rotate, revoke), func(digest string) bool {
		return digest == "" || (rotate != "" && digest != rotate && strings.HasPrefix(digest, v1alpha1.ScheduledPrefix))
	})
	p.Answered = answered[max(0, len(answered)-maxAnswered):]
	p.Revoke, p.Revoking = cmp.Or(revoke, p.Revoke), p.Revoking || revoke != ""
}

// readEntries returns the observed ones, oldest first.
func readEntries(observed compose.Observed, prefix string) (entries []*entry) {
	for _, key := range observed.KeysFrom(prefix) {
		secret := observed[key].Object
		e := &entry{key: key, name: secret.Name(), data: secret.SecretData(), stored: true}
		_ = json.Unmarshal([]byte(secret.Annotation(AnnotationProgress)), &e.progress) // Without it, every step is taken again.
		if e.number, _ = strconv.Atoi(strings.TrimPrefix(key, prefix)); e.number > 0 {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b *entry) int { return a.number - b.number })
	return entries
}

func (e *entry) resource() compose.Resource {
	r := sealed(e.key, e.name, e.data)
	encoded, _ := json.Marshal(e.progress) // Plain fields always encode.
	r.Object.SetAnnotation(AnnotationProgress, string(encoded))
	return r
}

// sealed returns an immutable Secret. An operator takes one with a user only as basic-auth.
func sealed(key, name string, data map[string]string) compose.Resource {
	r := compose.Secret(key, name, data)
	if r.Object["immutable"] = true; data[keyUsername] != "" {
		r.Object["type"] = "kubernetes.io/basic-auth"
	}
	return r
}

// discard lets a Secret go in two calls: admission must first see it unprotected.
func discard(b *compose.Builder, r compose.Resource, observed object.Object) {
	if observed.Annotation(v1alpha1.AnnotationDropped) == "" {
		r.Object.SetAnnotation(v1alpha1.AnnotationDropped, "out of use")
		b.AddBesideApplications(r)
	}
}

// secretName is unique to this life of the environment. One that a restore or a
// release left behind must never pass for a later one.
func secretName(b *compose.Builder, key string) string {
	return b.ObjectName(key, "-"+key+"-"+b.Env.Life())
}
