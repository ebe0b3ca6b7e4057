package addons

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/internal/schema"
)

// spliced finds a reference within other text, which is surely a mistake.
var spliced = regexp.MustCompile(`\$\{\s*(connectionSecret|(database|cache|environment|addons|values)\.[\w.-]*)\s*\}`)

// A lookup returns what a reference stands for, or nil to leave its field out.
type lookup func(path, reference string) any

// resolve returns a copy of value in which each reference is replaced. What comes
// in its place is never read for references again.
func resolve(path string, value any, find lookup, problems *schema.Problems) any {
	switch v := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(v))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if resolved := resolve(path+"."+name, v[name], find, problems); resolved != nil {
				fields[name] = resolved
			}
		}
		return fields
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = resolve(path+"["+strconv.Itoa(i)+"]", item, find, problems)
		}
		return items
	case string:
		return resolveText(path, v, find, problems)
	}
	return value
}

func resolveText(path, text string, find lookup, problems *schema.Problems) any {
	if !strings.Contains(text, "${") {
		return text
	}
	if _, escaped := referenceIn(strings.TrimPrefix(text, "$")); escaped {
		return text[1:]
	}
	if reference, whole := referenceIn(text); whole {
		return find(path, reference)
	}
	if found := spliced.FindString(text); found != "" {
		problems.Addf(path, "has %s within other text; a reference is a whole value, so give it a value of its own", found)
	}
	return text
}

func referenceIn(text string) (reference string, whole bool) {
	reference, opened := strings.CutPrefix(text, "${")
	reference, closed := strings.CutSuffix(reference, "}")
	return strings.TrimSpace(reference), opened && closed && !strings.Contains(reference, "}")
}

// unknown stands for a reference until its value is known.
func unknown(reference string) schema.Unknown { return schema.Unknown("${" + reference + "}") }

// published are the references to the connection Secret's plain keys.
var published = map[string]string{"database.host": "PGHOST", "database.port": "PGPORT", "cache.host": "REDIS_HOST", "cache.port": "REDIS_PORT"}

var environmentReferences = []string{
	"connectionSecret", "database.host", "database.port", "cache.host", "cache.port",
	"environment.name", "environment.namespace", "environment.team", "environment.tier",
}

// addonReference matches one to another add-on's output, or to the Secret that has them all.
var addonReference = regexp.MustCompile(`^addons\.([^.]+)\.(?:outputs\.([\w-]+)|secret)$`)

func notAReference(reference string, others ...string) string {
	allowed := slices.Concat(environmentReferences, others)
	return "the reference " + schema.NotOneOf(reference, allowed) + "; for plain text, start it with $$"
}
