// Package borrowed is the component behind databaseFrom: it leads the connection
// Secret to another environment's database, and keeps the keys of the environment's
// own in a second Secret.
package borrowed

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"strconv"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const (
	name = "borrowed database"
	path = "spec.parameters.databaseFrom.environment"
	// own and none stand for a lender in a pending change. Neither is a legal name.
	own, none = "(its own)", "(none)"
)

// service has no password of its own to wait for.
var service = &compose.Service{Condition: v1alpha1.ConditionDatabaseReady, URLKey: postgres.Service.URLKey}

// A lender is an environment whose database is used, or is to be.
type lender struct {
	name        string
	environment object.Object
	// keys are its database's, from its connection Secret.
	keys   map[string]string
	looked bool
}

func (l lender) serves() bool {
	return l.keys[service.URLKey] != "" && l.environment.Condition(v1alpha1.ConditionDatabaseReady).IsTrue() && !l.environment.Terminating()
}

type borrower struct {
	b               *compose.Builder
	current, wanted lender
	hasOwn          bool
	// vacant is true while the Secret leads nowhere. It must then wait for the wanted
	// database, or applications would write to the wrong one.
	vacant bool
}

// Component is zero for an environment that borrows nothing.
func Component(b *compose.Builder) compose.Component {
	current, wanted := b.Observed.Lender(), b.Env.Parameters.Lender()
	if (current == "" && wanted == "" && !b.Observed.Has(compose.KeyOwnConnection)) || b.Env.ClusterScoped {
		return compose.Component{}
	}
	w := &borrower{b: b, hasOwn: b.Has(postgres.Name)}
	w.current, w.wanted = w.lookUp(current), w.lookUp(wanted)
	c := compose.Component{Name: name, Observe: w.observe, Build: w.build, WriteStatus: w.writeStatus}
	// Until the swap, applications go on with what they have.
	w.vacant = wanted != "" && !b.Observed.PublishesDatabase()
	if wasUsable := b.Env.Previous.Phase.WasUsable(); current != "" || (w.vacant && (w.hasOwn || !wasUsable)) {
		if c.Service = service; w.hasOwn && wasUsable {
			c.Replaces = postgres.Name
		}
	}
	return c
}

func (w *borrower) lookUp(name string) lender {
	l := lender{name: name}
	if name != "" {
		l.environment = w.b.Require("lender-"+name, v1alpha1.APIVersion, v1alpha1.Kind, name)
		_, l.looked = w.b.Env.Required["lender-"+name]
		// Anyone could have made a Secret of that name, but only its owner says so.
		if secret := w.b.Require("lent-"+name, "v1", "Secret", name+"-connection"); secret.ControllerUID() == l.environment.Text("metadata.uid") {
			l.keys = databaseKeys(secret.SecretData())
		}
	}
	return l
}

func databaseKeys(connection map[string]string) map[string]string {
	keys := maps.Clone(connection)
	maps.DeleteFunc(keys, func(key, _ string) bool { return !postgres.Service.Has(key) })
	return keys
}

func (w *borrower) observe() compose.State {
	used := w.current
	if used.name == "" {
		used = w.wanted
	}
	state := compose.State{Serving: used.serves()}
	switch {
	case state.Serving || w.current.name == "":
	case used.environment == nil:
		state.Aftermath = fmt.Sprintf("Environment %q, whose database this one uses, is gone; change or remove databaseFrom.", used.name)
	default:
		state.Aftermath = fmt.Sprintf("The database of %q, which this one uses, is not ready; see `appenv get %s`.", used.name, used.name)
	}
	if w.wanted.name != "" && w.wanted.name != w.current.name {
		if objection := w.objection(); objection != "" {
			state.Problems.Addf(path, "%q %s", w.wanted.name, objection)
		}
	}
	return state
}

// objection says why the wanted environment cannot lend its database, or is "".
func (w *borrower) objection() string {
	l, env := w.wanted, w.b.Env
	services := l.environment.Texts("spec.parameters.services")
	switch {
	case l.name == env.Name:
		return "is this environment; name another, or remove databaseFrom to use its own database"
	case l.environment == nil && l.looked && !env.Created().IsZero():
		return fmt.Sprintf("is not an environment in namespace %q; name one that is", env.Namespace)
	case len(services) == 1 && services[0] != postgres.Name:
		return "has no database of its own; name an environment that has"
	}
	// This also rules out a circle.
	if next := cmp.Or(l.environment.Text(path), l.environment.Text("status.databaseFrom")); next != "" {
		return fmt.Sprintf("itself uses the database of %q; name an environment that uses its own", next)
	}
	return ""
}

func (w *borrower) build() {
	b := w.b
	ownKeys := databaseKeys(b.Connection)
	if w.current.name == "" && w.wanted.name == "" {
		return // The swap back is complete, and the second Secret goes.
	}
	if len(ownKeys) > 0 {
		r := compose.Secret(compose.KeyOwnConnection, b.ObjectName(compose.KeyOwnConnection, "-"+compose.KeyOwnConnection), ownKeys)
		r.Lifecycle = v1alpha1.LifecycleReplaceable
		b.Add(r)
	}

	used := w.current
	if w.wanted.name != w.current.name {
		if why := w.hindrance(ownKeys); why != "" {
			b.Cautions, b.Notes = append(b.Cautions, why), append(b.Notes, why)
		} else {
			used = w.wanted
		}
		b.CompareFor(postgres.Name, swap, w.label(w.current), w.label(w.wanted))
	}
	if used.name != "" || w.vacant {
		maps.DeleteFunc(b.Connection, func(key, _ string) bool { return postgres.Service.Has(key) })
	}
	if used.name != "" {
		w.publish(used)
	}
}

// hindrance says why the swap must wait, or is "". It never leads applications
// from a database to nothing, unless that is what is asked.
func (w *borrower) hindrance(ownKeys map[string]string) string {
	switch {
	case w.wanted.name == "" && w.hasOwn && ownKeys[service.URLKey] == "":
		return "The swap waits for this environment's own database."
	case w.wanted.name == "":
	case !w.wanted.serves():
		return fmt.Sprintf("The swap waits for the database of %q to be ready.", w.wanted.name)
	case len(ownKeys) > 0 && !w.saved(ownKeys):
		return "The keys of this environment's own database are first saved in the Secret " + w.b.Env.Name + "-" + compose.KeyOwnConnection + "."
	}
	return ""
}

// saved looks at the password too: a lagging cache may still show the Secret of an earlier swap.
func (w *borrower) saved(ownKeys map[string]string) bool {
	secret, key := w.b.Observed[compose.KeyOwnConnection].Object, postgres.Service.PasswordKey
	return secret != nil && (w.current.name != "" || secret.SecretValue(key) == ownKeys[key])
}

func (w *borrower) label(l lender) string {
	if w.hasOwn && !w.vacant {
		return cmp.Or(l.name, own)
	}
	return cmp.Or(l.name, none)
}

// publish keeps what is published while the lender's Secret is missing.
func (w *borrower) publish(l lender) {
	b, keys := w.b, l.keys
	published := databaseKeys(b.Observed[compose.KeyConnectionSecret].SecretData())
	if keys[service.URLKey] == "" {
		keys = published
	}
	maps.Copy(b.Connection, keys)
	if keys[postgres.KeyReadURL] == "" && published[postgres.KeyReadURL] != "" { // Readers must still start.
		b.Connection[postgres.KeyReadURL], b.Connection[postgres.KeyReadHosts] = keys[service.URLKey], keys["PGHOST"]
	}
	port, _ := strconv.Atoi(keys["PGPORT"])
	b.LentRestorable = l.environment.Text("status.database.restorableSince") != "" || l.environment.Int("status.database.restorableDays") > 0
	b.Lender, b.Lent = l.name, compose.Address{Host: keys["PGHOST"], Port: port, ReadHosts: l.environment.Text("status.database.readHosts")}
}

func (w *borrower) writeStatus(status *v1alpha1.Status) {
	if b := w.b; b.Lender != "" {
		status.DatabaseFrom, status.DBEndpoint = b.Lender, net.JoinHostPort(b.Lent.Host, strconv.Itoa(b.Lent.Port))
	}
}

var swap = compose.Property{Name: "source", Noun: "swap", Effects: func(c v1alpha1.PendingChange) []compose.Effect {
	describe := func(lender string) string {
		if lender == own {
			return "this environment's own database"
		}
		return "the database of " + lender
	}
	switch {
	case c.To == none:
		return []compose.Effect{compose.Risks("Takes the keys of %s out of the connection Secret. That database stays as it is.", describe(c.From))}
	case c.From == none:
		return []compose.Effect{compose.Has(v1alpha1.ImpactNone, "The connection Secret leads to %s, which cannot be deleted while it does.", describe(c.To))}
	}
	return []compose.Effect{
		compose.Risks("The connection Secret leads to %s in place of %s. Neither is deleted, and no row is copied from one to the other.", describe(c.To), describe(c.From)),
		compose.Risks("Applications go on writing to %s until they read the Secret again, so restart them together.", describe(c.From)),
	}
}}
