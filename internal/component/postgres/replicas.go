package postgres

import (
	"fmt"
	"strconv"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
)

// Replicas is the number of read replicas.
var Replicas = compose.Property{Name: "replicas", Noun: "change of replicas", Effects: func(c change) effects {
	if Lowers(c.From, c.To) {
		return effects{compose.Has(v1alpha1.ImpactNone,
			"Read replicas go from %s to %s. No data is lost, but applications that read from one that goes must restart.", c.From, c.To)}
	}
	return effects{compose.Has(v1alpha1.ImpactNone, "Read replicas go from %s to %s. %s follows them.", c.From, c.To, KeyReadURL)}
}}

func (d *Database) compareReplicas() {
	if running, wanted := d.Running.Replicas, d.b.Env.Parameters.DBReplicas; running != wanted && d.Running.Class != "" {
		d.b.Compare(Replicas, strconv.Itoa(running), strconv.Itoa(wanted), "")
	}
}

// Promoted returns the notice for a replica that has become a database of its own.
func Promoted(key string) string {
	return fmt.Sprintf("%s was promoted and may hold data of its own, so it is kept, and no longer counts as a replica. An administrator can delete its resource once that data is safe.", key)
}
