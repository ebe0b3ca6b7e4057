package credentials

import (
	_ "embed"
	"strings"

	"github.com/acme/function-appenv/internal/component/job"
	"github.com/acme/function-appenv/internal/component/sqljob"
)

// The scripts take their values as settings of the session, so no name is ever part of
// their text, and no log of statements has the verifier.
var (
	//go:embed sql/set-login.sql
	setLoginSQL string
	//go:embed sql/prove-login.sql
	proveLoginSQL string
	//go:embed sql/lock-login.sql
	lockLoginSQL string
	//go:embed sql/end-sessions.sql
	endSessionsSQL string
)

const (
	nothing = "SELECT"

	purposeSet    = "set-login"
	purposeProve  = "prove-login"
	purposeRevoke = "revoke"
	purposeOwner  = "prove-owner"

	stillWorks = "The published password still works."
	startOver  = "If the password is refused, `appenv rotate --revoke` sets new ones."
)

// settings returns the variable that gives a session those names and values. It may
// end with more.
func settings(more string, pairs ...string) any {
	// libpq splits at spaces, and the kubelet expands $(NAME).
	escape := strings.NewReplacer(`\`, `\\`, " ", `\ `, "\t", "\\\t", "\n", "\\\n", "$", "$$")
	var options []string
	for i := 0; i+1 < len(pairs); i += 2 {
		options = append(options, "-c appenv."+pairs[i]+"="+escape.Replace(pairs[i+1]))
	}
	return map[string]any{"name": "PGOPTIONS", "value": strings.Join(options, " ") + more}
}

func setLogin(e *entry) sqljob.Job {
	return sqljob.Job{
		Purpose: purposeSet, Task: "give the idle login its new password", SQL: setLoginSQL, Advice: stillWorks + " " + startOver,
		Variables: []any{job.FromSecret("VERIFIER", e.name, keyVerifier), settings(" -c appenv.verifier=$(VERIFIER)", "login", e.login().user)},
	}
}

// proveLogin also has the login act as role, with the settings of the first owner.
func proveLogin(owner, role string) sqljob.Job {
	return sqljob.Job{
		Purpose: purposeProve, Task: "connect with the rotated login", SQL: proveLoginSQL, Then: nothing, Advice: startOver,
		Variables: []any{settings("", "owner", owner, "role", role)},
	}
}

func revokeLogins(e *entry, owner string) sqljob.Job {
	user := e.login().user
	return sqljob.Job{
		Purpose: purposeRevoke, Task: "end the earlier passwords", SQL: lockLoginSQL, Then: endSessionsSQL, Advice: "Until then they may still work.",
		Variables: []any{settings("", "owner", owner, "login", user, "other", otherThan(user), "since", e.RotatedAt)},
	}
}

var proveOwner = sqljob.Job{Purpose: purposeOwner, Task: "connect with the owner's new password", SQL: nothing, Advice: "Its old one may still work. " + startOver}
