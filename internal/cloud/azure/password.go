package azure

import (
	"github.com/acme/function-appenv/internal/cloud/managed"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const (
	fieldPassword  = "administratorPasswordSecretRef"
	fieldGenerator = "autoGeneratePassword"
	suffixPassword = postgres.Suffix + "-password"
	// reissued ends the key and the name of the Secret that managed.Builder adds
	// for a server that never got its first password.
	reissued = "-reissued"
)

var (
	passwordDetails = []string{"password", "attribute.administrator_password"}

	// madePassword is the function's own. About 1 in 115 of the provider's has no
	// digit, which Azure refuses.
	madePassword = managed.Credential{Made: keyPassword, Reference: fieldPassword, Word: compose.PasswordKey, Details: passwordDetails, Skipped: restoringAgain}
	// givenPassword is in any other Secret: one that the provider generated for an
	// earlier release, or an administrator's.
	givenPassword = managed.Credential{Toggle: fieldGenerator, Reference: fieldPassword, Word: compose.PasswordKey, Details: passwordDetails, Skipped: restoringAgain}
)

// restoringAgain reports whether a lost copy is coming back with its source's
// password, while its spec has its own.
func restoringAgain(server object.Object) bool {
	asked := server.Child("spec.forProvider")
	return managed.Creating(server) && asked["createMode"] == modeRestore && asked[fieldPassword] != nil
}

// passwordOf returns the kind of password that a server refers to.
func passwordOf(env *compose.Environment, server object.Object) managed.Credential {
	switch made := env.ObjectName(suffixPassword); server.Text("spec.forProvider." + fieldPassword + ".name") {
	case "", made, made + reissued:
		return madePassword
	}
	return givenPassword
}

func (b *builder) addPassword(r *compose.Resource, isCopy bool) {
	if b.Database.Imported() {
		return
	}
	if passwordOf(b.Env, b.Observed[keyServer].Object).Made != "" || b.generatedPasswordIsRefused() {
		if made := b.AddMadePassword(keyServer, madePassword); b.TakesPassword(keyServer, fieldPassword, isCopy) {
			b.AddMadeCredential(r, madePassword, made)
		}
		return
	}
	b.AddCredential(r, givenPassword, postgres.Suffix, postgres.Service)
	b.KeepMadePassword(madePassword)
}

// generatedPasswordIsRefused reports whether the server is failing with a password
// of the provider's that breaks Azure's rule, and that is not in use.
func (b *builder) generatedPasswordIsRefused() bool {
	server := b.Observed[keyServer]
	if !server.Bool("spec.forProvider."+fieldGenerator) || !failing(server.Object) {
		return false
	}
	reference := server.Child("spec.forProvider." + fieldPassword)
	password := b.Require("generated-password", "v1", "Secret", reference.Text("name")).SecretData()[reference.Text("key")]
	return password != "" && password != givenPassword.ValueIn(server) && !compose.AcceptedEverywhere(password)
}
