package compose

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
)

const (
	// KeyConnectionSecret is the key of the Secret that applications read.
	KeyConnectionSecret = "connection-secret"
	// KeyOwnConnection is that of the Secret with the keys of the environment's own
	// database, while the first leads to another's. It also ends its name.
	KeyOwnConnection = "own-connection"
)

// Lender returns the environment whose database the connection Secret leads to now, or "".
func (o Observed) Lender() string {
	return o[KeyConnectionSecret].Annotation(v1alpha1.AnnotationDatabaseFrom)
}

// OwnConnection returns the Secret in which the environment's own database is published.
func (o Observed) OwnConnection() object.Object {
	if o.keepsOwnApart() {
		return o[KeyOwnConnection].Object
	}
	return o[KeyConnectionSecret].Object
}

func (o Observed) keepsOwnApart() bool {
	return o.Lender() != "" || (o.Has(KeyOwnConnection) && !o.PublishesDatabase())
}

// PublishesDatabase reports whether the connection Secret leads to any database.
func (o Observed) PublishesDatabase() bool {
	return o[KeyConnectionSecret].Text("data.DATABASE_URL") != ""
}

// ApplicationNamespace returns where the connection Secret is.
func (b *Builder) ApplicationNamespace() string {
	return cmp.Or(b.Observed[KeyConnectionSecret].Namespace(), b.Env.Namespace, b.Env.Settings.SecretNamespace)
}

// AddBesideApplications composes r in that namespace.
func (b *Builder) AddBesideApplications(r Resource) {
	if b.Env.ClusterScoped {
		r.Object.Set("metadata.namespace", b.ApplicationNamespace())
	}
	b.Add(r)
}

// Has reports whether a key of the connection Secret is the service's.
func (s *Service) Has(key string) bool {
	return key == s.URLKey || key == s.PasswordKey || slices.Contains(s.OtherKeys, key)
}

// ConnectionSecret is the component that holds what those before it publish.
func ConnectionSecret(b *Builder) Component {
	return Component{Name: KeyConnectionSecret, Build: func() {
		r := Secret(KeyConnectionSecret, b.Env.Name+"-connection", b.Connection)
		if b.Lender != "" {
			r.Object.SetAnnotation(v1alpha1.AnnotationDatabaseFrom, b.Lender)
		}
		if len(b.Connection) == 0 {
			// A pod waits for a missing Secret, but would start with an empty one.
			r.Wait = "no credentials have been published yet"
		}
		b.AddBesideApplications(r)
	}}
}

// Secret returns a Secret that holds credentials.
func Secret(key, name string, data map[string]string) Resource {
	secret := object.Object{"apiVersion": "v1", "kind": "Secret", "type": "Opaque", "metadata": map[string]any{"name": name}}
	secret.SetSecretData(data)
	return Resource{Key: key, Lifecycle: v1alpha1.LifecycleCredential, Object: secret}
}

// keepPublished starts from what is published, so that nothing is withdrawn
// while its source is missing. Other keys belong to whoever added them.
func (g *graph) keepPublished() {
	g.Connection = make(map[string]string, len(g.published))
	for _, n := range g.services {
		published := g.published
		if n.Name == database && g.Observed.keepsOwnApart() {
			published = g.Observed.OwnConnection().SecretData()
		}
		for key, value := range published {
			if n.Service.Has(key) {
				g.Connection[key] = value
			}
		}
	}
}

// Publish puts values into the connection Secret, keeping the published one in
// place of each that is empty. If any is then still unknown, it puts in none and
// returns false: keys that belong together first appear together.
func (b *Builder) Publish(values map[string]string) bool {
	for key, value := range values {
		if values[key] = cmp.Or(value, b.Connection[key]); values[key] == "" {
			return false
		}
	}
	maps.Copy(b.Connection, values)
	return true
}

// Escape encodes every reserved character. URL parsers disagree about those
// that net/url leaves alone in a password.
func Escape(text string) string {
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}
