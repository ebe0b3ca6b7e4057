package compose

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/schema"
)

const maxRevisions = 10

// history adds the parameters to the record, unless they are its newest entry.
// A set that comes back moves to the end, as a Deployment's revision does.
func (e *Environment) history() []v1alpha1.Revision {
	record := e.Previous.History
	next := v1alpha1.Revision{Revision: 1, SHA256: digest(e.Parameters), Parameters: e.Parameters}
	if len(record) > 0 {
		newest := record[len(record)-1]
		if newest.SHA256 == next.SHA256 {
			return record
		}
		next.Revision = newest.Revision + 1
	}
	if i := slices.IndexFunc(record, func(r v1alpha1.Revision) bool { return r.SHA256 == next.SHA256 }); i >= 0 {
		followed := slices.DeleteFunc(record[i].Numbers(), func(number int) bool {
			return !slices.ContainsFunc(record, func(r v1alpha1.Revision) bool { return r.Revision == number+1 })
		})
		if len(followed) > 0 {
			next.Formerly = &followed
		}
	}
	record = slices.DeleteFunc(slices.Clone(record), func(r v1alpha1.Revision) bool { return r.SHA256 == next.SHA256 })
	return append(record[max(0, len(record)-maxRevisions+1):], next)
}

// digest goes through a map, whose keys JSON sorts, so that it does not depend
// on the order of the struct's fields. Valid parameters always encode.
func digest(parameters v1alpha1.Parameters) string {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&parameters)
	encoded, _ := json.Marshal(fields)
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:])
}

// checkTTL repeats the XRD's rules, from the parameters last accepted. Since a
// ttl counts from creation, a new or shorter one could expire at once.
func checkTTL(env *Environment, problems *schema.Problems) {
	last, ttl := env.LastParameters(), env.Parameters.TTL
	if last == nil || ttl == "" {
		return
	}
	switch {
	case last.TTL == "":
		problems.Addf("spec.parameters.ttl", "%q can only be set when the environment is created; remove it", ttl)
	case env.Parameters.Lifetime() < last.Lifetime():
		problems.Addf("spec.parameters.ttl", "%q would shorten the environment's life; use %s or more, or remove it", ttl, last.TTL)
	}
}

// checkImport repeats the XRD's rule. A later importFrom would abandon the database
// that there is, and without it the one that was imported would be rebuilt as ours.
func checkImport(env *Environment, problems *schema.Problems) {
	if last := env.LastParameters(); last != nil && !reflect.DeepEqual(last.ImportFrom, env.Parameters.ImportFrom) {
		problems.Addf("spec.parameters.importFrom", "can only be set when the environment is created, and then stays as it is; put it back as it was")
	}
}

// expiresAt is nil without a running ttl, and for an XR not yet created.
func (e *Environment) expiresAt() *metav1.Time {
	if !e.Expires || e.Created().IsZero() {
		return nil
	}
	return &metav1.Time{Time: e.Created().Add(e.Parameters.Lifetime())}
}

// LastParameters returns those that were last accepted, or nil.
func (e *Environment) LastParameters() *v1alpha1.Parameters {
	if record := e.Previous.History; len(record) > 0 {
		return &record[len(record)-1].Parameters
	}
	return nil
}

// Revision returns the number of the parameters that are being composed.
func (e *Environment) Revision() int {
	record := e.history()
	return record[len(record)-1].Revision
}
