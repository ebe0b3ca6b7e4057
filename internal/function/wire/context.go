package wire

import (
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/function/fastpath"
)

// contextKey is where later pipeline steps find the environment's report.
const contextKey = "appenv.fn.acme.io/environment"

// writeContext adds the report to earlier steps' context. It names the
// connection Secret, and holds none of its secrets.
func writeContext(earlier *structpb.Struct, result *compose.Result) (*structpb.Struct, error) {
	status := &result.Status
	report := [...]fastpath.Field{
		{Name: "provider", Value: result.Provider},
		{Name: "target", Value: status.Target},
		{Name: "phase", Value: string(status.Phase)},
		{Name: "ready", Value: result.Usable},
		{Name: "connectionSecret", Value: status.ConnectionSecret},
		{Name: "database"},
		{Name: "cache"},
	}
	const database, cache = 5, 6
	if ready, has := holds(result, v1alpha1.ConditionDatabaseReady); has {
		fields := service(ready, result.Database.Host, result.Database.Port)
		fields[3] = fastpath.Field{Name: "readHosts", Value: result.Database.ReadHosts}
		report[database].Value = fields[:]
	}
	if ready, has := holds(result, v1alpha1.ConditionCacheReady); has {
		fields := service(ready, status.Cache.Host, status.Cache.Port)
		report[cache].Value = fields[:]
	}
	return fastpath.Extend(earlier, contextKey, report[:])
}

func service(ready bool, host string, port int) [4]fastpath.Field {
	fields := [4]fastpath.Field{{Name: "ready", Value: ready}, {Name: "host", Value: host}, {Name: "port", Value: port}}
	if port == 0 {
		fields[2].Value = nil
	}
	return fields
}

func holds(result *compose.Result, conditionType string) (isTrue, found bool) {
	for _, c := range result.Conditions {
		// A service that the environment lacks has no condition, unless it was dropped.
		if c.Type == conditionType && c.Reason != compose.ReasonNotRequested {
			return c.Holds, true
		}
	}
	return false, false
}
