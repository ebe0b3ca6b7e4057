package guard

import (
	"maps"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// ourKeys are known to be the function's even where managedFields does not say
// so, as in a file or after a restore.
var ourKeys = []string{
	"DATABASE_URL", "NODE_DATABASE_URL", "PGHOST", "PGPORT", "PGUSER", "PGPASSWORD", "PGDATABASE", "PGSSLMODE", "DATABASE_CA_CERT",
	"JDBC_DATABASE_URL", "DATABASE_READ_URL", "DATABASE_READ_HOSTS",
	"REDIS_URL", "REDIS_HOST", "REDIS_PORT", "REDIS_PASSWORD", "REDIS_CA_CERT", "password",
}

// harmToCredentials lets no value go, and only the connection Secret's change.
// Leaving out a key that someone else added removes nothing.
func harmToCredentials(key string, observed, desired object.Object, cacheless bool) string {
	before, after := observed.Child("data"), desired.Child("data")
	// Another environment's database need not have the same keys.
	lender := observed.Annotation(v1alpha1.AnnotationDatabaseFrom)
	swapped := key == compose.KeyConnectionSecret && (lender != "" || desired.Annotation(v1alpha1.AnnotationDatabaseFrom) != "")
	for _, name := range slices.Sorted(maps.Keys(before)) {
		was, _ := before[name].(string)
		switch now, sent := after[name].(string); {
		case was == "" || was == now:
		case cacheless && key == compose.KeyConnectionSecret && strings.HasPrefix(name, "REDIS_"):
		case swapped && !strings.HasPrefix(name, "REDIS_"):
		case now != "" && key != compose.KeyConnectionSecret:
			return "change data." + name + " of"
		case now == "" && (sent || slices.Contains(ourKeys, name) || observed.AppliedFields().Child("f:data")["f:"+name] != nil):
			return "withdraw " + name + " from"
		}
	}
	return ""
}
