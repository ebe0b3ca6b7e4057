package credentials

import (
	"cmp"

	"github.com/acme/function-appenv/internal/component/imports"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/component/sqljob"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// The keys of the Secrets that keep an import's passwords once they are proven. The
// administrator's own Secret may then go.
const (
	keyImportedDatabase = imports.KeyDatabasePassword
	keyImportedCache    = "cache-imported-password"
)

const (
	pathPasswordSecret = "spec.parameters.importFrom.passwordSecret"
	requireGiven       = "imported-passwords"
	keyDatabaseName    = "PGDATABASE"
	correctIt          = "Correct the Secret that importFrom.passwordSecret names."
)

// importedLogins returns the components that prove the passwords which come with an
// import. None goes to the cloud before then, where a wrong one would replace the right
// one. owner gives the database's.
func importedLogins(b *compose.Builder, db *postgres.Database, cache *redis.Cache, cloud Cloud) (components []compose.Component, owner func() string) {
	// An operator keeps its database's password, and only a cache that can be rotated
	// has one that its cloud does not reveal.
	byOperator := cloud.Database.Roles != nil
	if db.Imported() && !byOperator {
		components = append(components, importedDatabase(b, db, cloud.Database.Owner.Secret() != ""))
	}
	if cache.Imported() && cloud.Cache != nil && !byOperator {
		components = append(components, importedCache(b, cache, cloud.Cache.Rotated()))
	}
	if from := b.Env.Parameters.ImportFrom; from != nil && from.PasswordSecret != "" && components == nil {
		b.Problems.Addf(pathPasswordSecret, "%q is not needed, since %s has the password of what is imported; remove it", from.PasswordSecret, b.Env.Settings.Provider)
	}
	return components, func() string { return b.Observed.Password(keyImportedDatabase) }
}

// given returns the administrator's Secret if it has that key, or else nil.
func given(b *compose.Builder, key string) object.Object {
	name := b.Env.Parameters.ImportFrom.PasswordSecret
	if name == "" {
		b.Problems.Addf(pathPasswordSecret, "is required, since the cloud does not reveal a password; name a Secret with the key %s", key)
		return nil
	}
	secret := b.Require(requireGiven, "v1", "Secret", name)
	b.Unshared = append(b.Unshared, requireGiven)
	if secret.SecretValue(key) != "" {
		return secret
	}
	if _, looked := b.Env.Required[requireGiven]; looked && !b.Env.Created().IsZero() {
		b.Problems.Addf(pathPasswordSecret, "%q is not a Secret with the key %s in namespace %q; create it", name, key, b.Env.Namespace)
	}
	return nil
}

func importedDatabase(b *compose.Builder, db *postgres.Database, rotated bool) compose.Component {
	var secret object.Object
	db.Logins = append(db.Logins, func(report *postgres.Report) {
		kept := b.Observed[keyImportedDatabase].Object
		if report.Password = kept.SecretValue(compose.PasswordKey); kept == nil && !rotated {
			secret = given(b, postgres.Service.PasswordKey)
			kept, report.Withheld = secret, append(report.Withheld, secret.SecretValue(postgres.Service.PasswordKey))
		}
		if user := kept.SecretValue(keyUser); user != "" && report.User != "" && user != report.User {
			b.Problems.Addf(pathPasswordSecret, "has the PGUSER %q, and the database's administrator is %q; give that one's password", user, report.User)
		}
		last := b.Env.Previous.Database
		report.User = cmp.Or(report.User, kept.SecretValue(keyUser), last.Owner, "postgres")
		report.DatabaseName = cmp.Or(kept.SecretValue(keyDatabaseName), last.Name, report.DatabaseName, "postgres")
		db.Rename(report.DatabaseName, report.User)
	})
	return compose.Component{Name: "imported-database-password", PartOf: postgres.Name, Build: func() {
		if b.KeepSecret(keyImportedDatabase); b.Observed.Has(keyImportedDatabase) || rotated {
			return
		}
		r := sealed(keyImportedDatabase, secretName(b, keyImportedDatabase), map[string]string{
			keyUser: db.Owner(), keyDatabaseName: db.Name(), compose.PasswordKey: secret.SecretValue(postgres.Service.PasswordKey),
		})
		proof := sqljob.Job{Purpose: "prove-import", Task: "connect with the imported password", SQL: nothing, Advice: correctIt, Variables: []any{versionOf(secret)}}
		if secret == nil || !proof.AddAs(b, db, sqljob.Login{User: db.Owner(), Secret: secret.Name(), Key: postgres.Service.PasswordKey}).Succeeded() {
			r.Wait = "the password has yet to be proven"
		}
		b.Add(r)
	}}
}

func importedCache(b *compose.Builder, cache *redis.Cache, rotated bool) compose.Component {
	cache.Logins = append(cache.Logins, func(report *redis.Report) { report.Password = b.Observed.Password(keyImportedCache) })
	return compose.Component{Name: "imported-cache-password", PartOf: redis.Name, Build: func() {
		if b.KeepSecret(keyImportedCache); b.Observed.Has(keyImportedCache) || rotated {
			return
		}
		secret := given(b, redis.Service.PasswordKey)
		r := sealed(keyImportedCache, secretName(b, keyImportedCache), map[string]string{compose.PasswordKey: secret.SecretValue(redis.Service.PasswordKey)})
		proof := TryCache(b, cache, secret.Name(), redis.Service.PasswordKey)
		proof.Family, proof.Task, proof.Advice = "cache-import", "connect to the cache with the imported password", correctIt
		if proof.Variables = append(proof.Variables, versionOf(secret)); secret == nil || !proof.Add(b).Succeeded() {
			r.Wait = "the password has yet to be proven"
		}
		b.Add(r)
	}}
}

// versionOf makes a corrected Secret give another Job.
func versionOf(secret object.Object) any {
	return map[string]any{"name": "SECRET_VERSION", "value": secret.Text("metadata.resourceVersion")}
}
