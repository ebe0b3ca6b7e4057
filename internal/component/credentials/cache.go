package credentials

import (
	"github.com/acme/function-appenv/internal/component/job"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
)

// The families of the cache's Jobs.
const (
	FamilyProveCache  = "cache-prove"
	FamilyRevokeCache = "cache-revoke"
)

// Passwords are the two that a cache accepts.
type Passwords struct {
	// Secret holds New under compose.PasswordKey, and Previous under KeyPrevious.
	Secret        string
	New, Previous string
	// Ends is true once Previous is to be refused.
	Ends bool
	// Urgent is true of a rotation that revokes.
	Urgent bool
}

// KeyPrevious is absent if no password was published before.
const KeyPrevious = keyPrevious

// A Cache is a cloud's part in rotating the cache's password.
type Cache interface {
	// Rotated reports whether the cache is seen to have left its first password.
	Rotated() bool
	// Keep asks for the passwords on every call, and reports whether that has been
	// taken up. They are zero if their Secret is lost.
	Keep(p Passwords) bool
	// Prove connects with the new password, and Revoke sees that only that works.
	Prove(p Passwords) job.Outcome
	Revoke(p Passwords) job.Outcome
	// Unsent reports that the previous password is seen to work, and the new one not to.
	Unsent(p Passwords) bool
}

type cache struct {
	*rotation
	cache *redis.Cache
	cloud Cache
	// held is what Keep reported.
	held bool
}

func newCache(b *compose.Builder, service *redis.Cache, cloud Cache) *cache {
	published := login{password: b.Observed[compose.KeyConnectionSecret].SecretValue(redis.Service.PasswordKey)}
	c := &cache{cache: service, cloud: cloud, rotation: newRotation(b, redis.Name, cacheEntries, published, FamilyProveCache, FamilyRevokeCache)}
	c.steps, service.Logins = c, append(service.Logins, c.report)
	return c
}

func (c *cache) component() compose.Component {
	return compose.Component{Name: "cache-rotation", PartOf: redis.Name, Build: func() {
		if e := c.stored(); e != nil {
			c.held = c.cloud.Keep(c.passwords(e))
		} else if c.cloud.Rotated() {
			c.cloud.Keep(Passwords{})
		}
		c.build()
	}}
}

func (c *cache) report(report *redis.Report) {
	if c.choose(c.cloud.Rotated()); c.latest.number == 0 && !c.stray {
		return
	}
	report.Withheld = append(report.Withheld, report.Password, c.latest.login().password, c.latest.previous().password)
	report.Password = c.offer.password
	if _, provenIn := c.scopes(); c.latest.ProvenFor != provenIn && (!c.b.Env.HasServed(redis.Name) || (c.failing && c.latest.proven())) {
		report.Serving = false
	}
}

func (c *cache) passwords(e *entry) Passwords {
	return Passwords{Secret: e.name, New: e.login().password, Previous: e.previous().password, Ends: c.ends(e), Urgent: e.Revoking}
}

// scopes has a restored environment prove its password again. A cache that is
// created again is given its passwords as it starts.
func (c *cache) scopes() (set, prove string) { return "any", c.b.Env.Life() }

func (c *cache) fill(*entry)                     {}
func (c *cache) effects(*entry) []compose.Effect { return nil }
func (c *cache) set(*entry) bool                 { return c.held }
func (c *cache) prove(e *entry) job.Outcome      { return c.cloud.Prove(c.passwords(e)) }

func (c *cache) unsent(e *entry) bool { return c.cloud.Unsent(c.passwords(e)) }

func (c *cache) revoke(e *entry) job.Outcome {
	if !c.held {
		return job.Outcome{}
	}
	return c.cloud.Revoke(c.passwords(e))
}

// tryCache needs no authority's certificate, and so protects the password as
// sslmode=require does the database's.
const tryCache = `set -eu
answer() { REDISCLI_AUTH=$1 valkey-cli $TLS -h "$REDIS_HOST" -p "$REDIS_PORT" ping 2>&1 || true; }
answer "$PASSWORD" | grep -qx PONG || { answer "$PASSWORD"; exit 1; }
if [ -n "${REVOKED:-}" ] && answer "$REVOKED" | grep -qx PONG; then
  echo "The earlier password still works."
  exit 1
fi
# Not every cloud lets its users end connections.
[ -z "${END_CONNECTIONS:-}" ] || REDISCLI_AUTH=$PASSWORD valkey-cli $TLS -h "$REDIS_HOST" -p "$REDIS_PORT" client kill type normal || true
`

// TryCache returns the Job that connects to a cloud's cache with a Secret's key.
func TryCache(b *compose.Builder, cache *redis.Cache, secret, key string) job.Job {
	tls := "--tls --insecure"
	if cache.Plaintext() {
		tls = ""
	}
	j := job.Job{
		Family: FamilyProveCache, Task: "connect to the cache with its new password", App: "appenv-cache", Image: b.Env.Settings.CacheClientImage,
		Command: []string{"sh", "-c", tryCache},
		Variables: []any{
			job.Value("REDIS_HOST", cache.Running.Host), job.Value("REDIS_PORT", compose.Count(cache.Running.Port)), job.Value("TLS", tls), job.FromSecret("PASSWORD", secret, key),
		},
	}
	if !cache.Runs() {
		j.Wait = "the cache takes no connections yet"
	}
	return j
}
