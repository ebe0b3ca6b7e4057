package compose

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"regexp"
	"strings"
)

const (
	// maxStem leaves room for the longer suffix within 40 characters, the limit
	// of ElastiCache and Memorystore.
	maxStem = 40 - len("-cache")
	// hashLength gives 55 bits.
	hashLength = 11
)

var (
	legalStem    = regexp.MustCompile(`^[a-z](-?[a-z0-9])*$`)
	notLegal     = regexp.MustCompile(`[^a-z0-9]+`)
	startsAsUID  = regexp.MustCompile(`^[0-9a-f]{8}`)
	hashEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567")
)

// CloudStem returns what the cloud names of the environment called name start
// with. Cloud names ignore namespaces, so a hash keeps teams apart.
func CloudStem(prefix, namespace, name string) string {
	readable := name
	if prefix != "" {
		readable = strings.TrimSuffix(prefix, "-") + "-" + name
	}
	if namespace == "" && len(readable) <= maxStem && legalStem.MatchString(readable) {
		return readable
	}

	readable = notLegal.ReplaceAllString(strings.ToLower(readable), "-")
	if readable == "" || readable[0] < 'a' {
		readable = "env-" + strings.TrimPrefix(readable, "-")
	}
	readable = strings.TrimSuffix(readable[:min(len(readable), maxStem-hashLength-1)], "-")
	sum := sha256.Sum256([]byte(namespace + "/" + name))
	return readable + "-" + hashEncoding.EncodeToString(sum[:])[:hashLength]
}

// CloudStem returns what this environment's cloud names start with, if it is
// new. An existing one reads its names back from what is observed.
func (e *Environment) CloudStem() string {
	return CloudStem(e.Settings.NamePrefix, e.Namespace, e.Name)
}

// ObjectName returns the Kubernetes name of a composed resource. It depends on
// no setting and no UID, so a restored control plane finds the resource again.
func (e *Environment) ObjectName(suffix string) string {
	if e.ClusterScoped {
		return CloudStem("", e.Namespace, e.Name) + suffix
	}
	return e.Name + suffix
}

// UniqueSuffix tells this environment's data from that of earlier ones of the
// same name, in 8 hex digits. It goes into names that must not be reused, such
// as a final snapshot's.
func (e *Environment) UniqueSuffix() string {
	if e.AcceptedLoss == "" && startsAsUID.MatchString(e.uid) {
		return e.uid[:8]
	}
	return ShortHash(e.uid + e.AcceptedLoss)
}

// Life tells this object from a namesake, even from its own restored copy, in 8 hex digits.
func (e *Environment) Life() string { return ShortHash(e.uid) }

// ShortHash returns 8 hex digits that stand for text within one environment.
func ShortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}

// identity is the value of the environment annotation.
func (e *Environment) identity() string { return e.Namespace + "/" + e.Name }
