package credentials

import (
	"cmp"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/component/sqljob"
	"github.com/acme/function-appenv/internal/compose"
)

const (
	// ownerSecrets starts the keys of the Secrets with the owner's later passwords.
	ownerSecrets = "db-owner-"
	// annotationProven is "true" on one that has opened the database.
	annotationProven = v1alpha1.Group + "/proven"
)

// An owner is the role that applications began with. It administers the logins, under
// a password that is never published. The cloud or the operator sets that, since they
// would undo what SQL had set, and can also set one that has been lost.
type owner struct {
	b      *compose.Builder
	db     *postgres.Database
	holder Holder
	// wanted is the key of the Secret that renew has composed, or "".
	wanted string
}

// renew gives the owner a password for this database and this request to revoke,
// and returns its login once that is proven.
func (o *owner) renew(revoke string) (_ sqljob.Login, proven bool) {
	b := o.b
	o.wanted = ownerSecrets + compose.ShortHash(b.Env.Life()+o.db.Running.ID+revoke)
	observed := b.Observed[o.wanted].Object
	password := observed.SecretValue(compose.PasswordKey)
	if password == "" {
		password = b.NewPassword(o.wanted)
	}
	r := sealed(o.wanted, secretName(b, o.wanted), map[string]string{keyUsername: cmp.Or(observed.SecretValue(keyUsername), o.db.Owner()), compose.PasswordKey: password})
	as := sqljob.Login{User: o.db.Owner(), Secret: r.Object.Name(), Key: compose.PasswordKey}
	proven = observed.Annotation(annotationProven) != ""

	if observed == nil {
		o.keepReference()
	} else if sent := o.holder.Refer(as.Secret, password); proven || (sent && proveOwner.AddAs(b, o.db, as).Succeeded()) {
		r.Object.SetAnnotation(annotationProven, "true")
	}
	b.AddBesideApplications(r)
	return as, proven
}

// keepReference goes on referring to the last Secret: left out, the reference would
// fall back on the first password.
func (o *owner) keepReference() {
	if name := o.holder.Secret(); name != "" {
		o.holder.Refer(name, o.password())
	}
}

// build keeps the Secret that is referred to, and any that is about to be.
func (o *owner) build() {
	b := o.b
	if o.wanted == "" {
		o.keepReference()
	}
	for _, key := range b.Observed.KeysFrom(ownerSecrets) {
		observed := b.Observed[key].Object
		r := sealed(key, observed.Name(), observed.SecretData())
		proven := observed.Annotation(annotationProven)
		if proven != "" {
			r.Object.SetAnnotation(annotationProven, proven)
		}
		switch {
		case key == o.wanted:
		case observed.Name() == o.holder.Secret(), o.wanted != "" && !b.Observed.Has(o.wanted):
			b.AddBesideApplications(r)
		default:
			discard(b, r, observed)
		}
	}
}

// password returns the one that is referred to, or "".
func (o *owner) password() string {
	for _, key := range o.b.Observed.KeysFrom(ownerSecrets) {
		if o.b.Observed[key].Name() == o.holder.Secret() {
			return o.b.Observed.Password(key)
		}
	}
	return ""
}

func (o *owner) passwords() (all []string) {
	for _, key := range o.b.Observed.KeysFrom(ownerSecrets) {
		all = append(all, o.b.Observed.Password(key))
	}
	return all
}
