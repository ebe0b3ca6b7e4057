// Package credentials is the components that give applications passwords other
// than a service's first: rotated ones, and those that come with an import.
//
// A rotation stores a new password, has the service accept it beside the published
// one, proves it by connecting, and only then publishes it. Each step is taken once
// the record of the one before is observed, so any of them may be repeated.
package credentials

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
)

// A Cloud is what differs between clouds.
type Cloud struct {
	Database Database
	// Cache is nil if the cache cannot have two passwords at once.
	Cache Cache
}

// Wanted reports whether an environment needs any of Components, which most do not.
// rotated is true if its cloud's resources refer to a rotation's Secret.
func Wanted(b *compose.Builder, rotated bool) bool {
	env := b.Env
	return rotated || env.Parameters.ImportFrom != nil || cmp.Or(env.Parameters.RotateEvery, env.Tier.RotateEvery) != "" ||
		env.Released || asked(env) || b.Observed.KeysFrom(databaseEntries) != nil || b.Observed.KeysFrom(cacheEntries) != nil ||
		isLogin(b.Observed.OwnConnection().SecretValue(keyUser))
}

func asked(env *compose.Environment) bool {
	return env.Annotation(v1alpha1.AnnotationRotate) != "" || env.Annotation(v1alpha1.AnnotationRevoke) != ""
}

// Components lists them. They go after the services' own.
func Components(b *compose.Builder, db *postgres.Database, cache *redis.Cache, cloud Cloud) []compose.Component {
	s := &summary{b: b}
	components, owner := importedLogins(b, db, cache, cloud)
	if b.Has(postgres.Name) {
		d := newDatabase(b, db, cloud.Database)
		s.rotations, components = append(s.rotations, d.rotation), append(components, d.component())
		owner = d.ownerPassword(owner)
	}
	if b.Has(redis.Name) && cloud.Cache != nil {
		c := newCache(b, cache, cloud.Cache)
		s.rotations, components = append(s.rotations, c.rotation), append(components, c.component())
	}
	s.cacheStays = b.Has(redis.Name) && cloud.Cache == nil
	return append(components, compose.Component{Name: "credentials", WriteStatus: s.writeStatus, Build: func() {
		s.explain()
		leavePasswords(b, db, owner)
	}})
}

// A summary speaks for all of an environment's rotations. The first sets the schedule.
type summary struct {
	b         *compose.Builder
	rotations []*rotation
	// cacheStays is true if there is a cache, and its password cannot be rotated.
	cacheStays bool
}

func (s *summary) explain() {
	b, env := s.b, s.b.Env
	if !s.cacheStays {
		return
	}
	sentence := "The cache's password is neither rotated nor revoked on " + env.Settings.Provider + ", whose provider cannot give it a second."
	switch {
	case len(s.rotations) == 0 && v1alpha1.Span(env.Parameters.RotateEvery) > 0:
		b.Problems.Addf("spec.parameters.rotateEvery", "%q has nothing to rotate, since a cache's password cannot be on %s; remove it", env.Parameters.RotateEvery, env.Settings.Provider)
	case len(s.rotations) > 0 && s.rotations[0].busy:
		b.Cautions, b.Notes = append(b.Cautions, sentence), append(b.Notes, sentence)
	case asked(env):
		b.Caveats = append(b.Caveats, sentence)
	}
}

func (s *summary) writeStatus(status *v1alpha1.Status) {
	env := s.b.Env
	c := v1alpha1.Credentials{Rotate: env.Annotation(v1alpha1.AnnotationRotate), Revoke: env.Annotation(v1alpha1.AnnotationRevoke)}
	if len(s.rotations) > 0 {
		lead := s.rotations[0]
		c.Login, c.RotatedAt, c.RevokedAt = lead.offer.user, moment(lead.latest.RotatedAt), moment(lead.latest.RevokedAt)
		c.State, c.DueAt = s.state(), s.due(lead)
	}
	if c != (v1alpha1.Credentials{}) {
		status.Credentials = &c
	}
}

func (s *summary) state() v1alpha1.RotationState {
	switch {
	case slices.ContainsFunc(s.rotations, func(r *rotation) bool { return r.busy && r.failing }):
		return v1alpha1.RotationFailed
	case slices.ContainsFunc(s.rotations, func(r *rotation) bool { return r.busy }):
		return v1alpha1.Rotating
	case s.rotations[0].latest.RotatedAt != "":
		return v1alpha1.Rotated
	}
	return ""
}

// due leaves out a tier's schedule for what was imported: appenv does not know who
// else holds its password.
func (s *summary) due(lead *rotation) *metav1.Time {
	env, every := s.b.Env, s.b.Env.Parameters.RotateEvery
	if every == "" && env.Parameters.ImportFrom == nil {
		every = env.Tier.RotateEvery
	}
	last := cmp.Or(moment(lead.latest.RotatedAt), &metav1.Time{Time: env.Created()})
	if v1alpha1.Span(every) == 0 || lead.busy || !lead.mayBegin() || last.IsZero() {
		return nil
	}
	return &metav1.Time{Time: last.Add(v1alpha1.Span(every))}
}

func moment(text string) *metav1.Time {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return nil
	}
	return &metav1.Time{Time: at}
}
