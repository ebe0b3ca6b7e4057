package aws

import (
	"slices"

	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/credentials"
	"github.com/acme/function-appenv/internal/component/job"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
)

func (b *builder) credentials() []compose.Component {
	if !credentials.Wanted(b.Builder.Builder, managed.Rotated(b.Observed[keyDatabase].Object) || managed.Rotated(b.Observed[keyCache].Object)) {
		return nil
	}
	return credentials.Components(b.Builder.Builder, b.Database, b.Cache, credentials.Cloud{
		Database: credentials.Database{Owner: b.Holder(keyDatabase, databasePassword)},
		Cache:    tokens{b, b.Holder(keyCache, cacheToken)},
	})
}

// ElastiCache's strategies: ROTATE adds a token beside the newest, and SET then keeps only that.
const (
	pathStrategy      = "authTokenUpdateStrategy"
	addToken, oneOnly = "ROTATE", "SET"
)

// tokens implements credentials.Cache.
type tokens struct {
	*builder
	holder managed.Holder
}

func (t tokens) Rotated() bool { return t.holder.Secret() != "" }

func (t tokens) Keep(p credentials.Passwords) bool {
	cache, current := t.Observed[keyCache].Object, t.holder.Secret()
	strategy := cache.Text("spec.forProvider." + pathStrategy)
	// The provider sends a token with ApplyImmediately, whatever the spec says.
	scheduled := slices.ContainsFunc(t.Changes, func(c compose.Change) bool { return c.Service == redis.Name && c.Window != "" })
	var sent bool
	switch {
	case cache == nil && p.Secret != "":
		t.holder.Point(p.Secret)
	case p.Secret == "", p.Secret != current && scheduled && !p.Urgent:
		if current != "" {
			t.holder.Point(current)
		}
		if p.Secret != "" {
			t.caution("The cache's new token waits for its other changes, which it would apply at once.")
		}
	default:
		sent = t.holder.Refer(p.Secret, p.New)
	}

	r := t.Built(keyCache).Object
	switch {
	case r.Annotation(compose.AnnotationRotatedSecret) != current:
		strategy = addToken
	case sent && p.Ends:
		strategy = oneOnly
	}
	if strategy != "" {
		r.Set("spec.forProvider."+pathStrategy, strategy)
	}
	return sent && (!p.Ends || cache.Text("status.atProvider."+pathStrategy) == oneOnly)
}

func (t tokens) Prove(p credentials.Passwords) job.Outcome {
	return credentials.TryCache(t.Builder.Builder, t.Cache, p.Secret, compose.PasswordKey).Add(t.Builder.Builder)
}

// Unsent finds a token that a restarted provider takes for sent. Only another is sent
// then, which would push out the published one if the first had arrived after all.
func (t tokens) Unsent(p credentials.Passwords) bool {
	j := credentials.TryCache(t.Builder.Builder, t.Cache, p.Secret, credentials.KeyPrevious)
	j.Task, j.Variables = "see whether the cache has got its new token", append(j.Variables, job.FromSecret("REVOKED", p.Secret, compose.PasswordKey))
	return p.Previous == "" || j.Add(t.Builder.Builder).Succeeded()
}

func (t tokens) Revoke(p credentials.Passwords) job.Outcome {
	j := credentials.TryCache(t.Builder.Builder, t.Cache, p.Secret, compose.PasswordKey)
	j.Family, j.Task = credentials.FamilyRevokeCache, "see that the cache refuses its earlier token"
	if p.Previous != "" {
		j.Variables = append(j.Variables, job.FromSecret("REVOKED", p.Secret, credentials.KeyPrevious))
	}
	j.Variables = append(j.Variables, job.Value("END_CONNECTIONS", "true"))
	return j.Add(t.Builder.Builder)
}
