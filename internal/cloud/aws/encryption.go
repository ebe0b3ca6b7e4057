package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acme/function-appenv/internal/compose"
)

// annotationKey records the customer's key that an environment was created with.
// An instance's own kmsKeyId cannot: without one, it names a key that is RDS's.
const annotationKey = "platform.acme.io/encryption-key"

const pathKey = "input.aws.encryptionKey"

// findKey reads the environment's key back. The settings decide only for a new one.
func (b *builder) findKey() {
	if slices.ContainsFunc(b.ownSides(), func(s side) bool { return b.Observed.Has(s.key) }) {
		b.key = cmp.Or(b.Observed[keyDatabase].Annotation(annotationKey), b.Observed[keyCache].Annotation(annotationKey))
		return
	}
	b.key = b.Env.Settings.AWS.EncryptionKey
	if b.key == "" {
		return
	}
	// The schema has checked that it is an ARN.
	if home := strings.Split(b.key, ":")[3]; home != b.region {
		b.Problems.Addf(pathKey, "%q is a key in %s, and this environment lives in %s; use a key of that region, in each target its own", b.key, home, b.region)
	}
}

// encrypt gives the key to a database or a cache. One that turns out to have
// another keeps it, since a change of key is a replacement.
func (b *builder) encrypt(r *compose.Resource, service string) {
	reported := b.Observed[r.Key].Get("status.atProvider.kmsKeyId")
	if b.key == "" {
		// Unlike an instance's, a cache's key cannot be left out once it has one.
		if r.Key == keyCache && cmp.Or(b.Observed[r.Key].Text("spec.forProvider.kmsKeyId"), b.Observed[r.Key].Text("status.atProvider.kmsKeyId")) != "" {
			b.Follow(r, "kmsKeyId")
		}
		return
	}
	r.Object.SetAnnotation(annotationKey, b.key)
	if !isCopy(r.Object.Child("spec.forProvider")) {
		r.Object.Set("spec.forProvider.kmsKeyId", b.key)
	}
	b.Follow(r, "kmsKeyId")
	if reported != nil && reported != b.key {
		b.Caveats = append(b.Caveats, fmt.Sprintf("The %s is not encrypted with %s: it keeps the key that its data had before this environment.", service, b.key))
	}
}
