package gcp

import (
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/credentials"
	"github.com/acme/function-appenv/internal/compose"
)

// credentials leaves the cache out: Memorystore has one password at a time.
func (b *builder) credentials() []compose.Component {
	if !credentials.Wanted(b.Builder.Builder, managed.Rotated(b.Observed[keyUser].Object)) {
		return nil
	}
	return credentials.Components(b.Builder.Builder, b.Database, b.Cache, credentials.Cloud{
		Database: credentials.Database{Owner: owner{b.Holder(keyUser, userPassword(b.Observed)), b}},
	})
}

// owner gives an imported database's user a resource only once it needs a password.
type owner struct {
	managed.Holder
	b *builder
}

func (o owner) Refer(secret, password string) bool {
	if o.b.Built(keyUser) == nil {
		o.b.Add(o.b.user())
	}
	return o.Holder.Refer(secret, password)
}
