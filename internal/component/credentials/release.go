package credentials

import (
	"maps"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
)

// KeyPasswords is the key of the Secret that a released environment leaves, and ends
// its name. It will do as importFrom.passwordSecret.
const KeyPasswords = "passwords"

func leavePasswords(b *compose.Builder, db *postgres.Database, owner func() string) {
	if !b.Env.Released {
		return
	}
	passwords := map[string]string{redis.Service.PasswordKey: b.Connection[redis.Service.PasswordKey]}
	if password := owner(); password != "" {
		passwords[keyUser], passwords[postgres.Service.PasswordKey], passwords[keyDatabaseName] = db.Owner(), password, db.Name()
	}
	if maps.DeleteFunc(passwords, func(_, value string) bool { return value == "" }); len(passwords) > 0 {
		r := compose.Secret(KeyPasswords, b.ObjectName(KeyPasswords, "-"+KeyPasswords), passwords)
		r.Lifecycle = v1alpha1.LifecycleReplaceable
		b.AddBesideApplications(r)
	}
}
