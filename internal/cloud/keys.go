package cloud

import (
	"maps"
	"regexp"
	"sync"

	"github.com/acme/function-appenv/internal/compose"
)

// Keys implements compose.Catalogue.
func (whole) Keys() map[string]compose.Keys { return keys() }

// keys are the names that overrides may have. A test holds them to what the
// clouds compose.
var keys = sync.OnceValue(func() map[string]compose.Keys {
	var (
		hash      = regexp.MustCompile(`^[0-9a-f]{8}$`)
		number    = regexp.MustCompile(`^[1-5]$`)
		parameter = regexp.MustCompile(`^[a-z][a-z0-9_.-]*$`)
	)
	all := map[string]compose.Keys{
		"aws": {
			"rds-database": nil, "rds-replica": number, "restore-snapshot": nil, "db-parameters": regexp.MustCompile(`^\d+$`),
			"db-subnets": nil, "db-security-group": nil, "db-ingress": hash, "db-extensions": hash, "db-logins": hash,
			"cache-subnets": nil, "cache-security-group": nil, "cache-ingress": hash, "cache-parameters": regexp.MustCompile(`^(redis|valkey)\w+$`),
			"cache-prove": hash, "cache-revoke": hash, "cache-import": hash,
		},
		"azure": {
			"resource-group": nil, "postgres-server": nil, "postgres-database": nil, "postgres-replica": number, "postgres-extensions": nil,
			"postgres-parameter": parameter, "db-password": nil, "db-password-reissued": nil, "db-extensions": hash, "db-logins": hash, "cache-endpoint": nil,
		},
		"gcp": {
			"sql-instance": nil, "sql-database": nil, "sql-user": nil, "sql-replica": number,
			"db-password": nil, "db-password-reissued": nil, "db-extensions": hash, "db-logins": hash,
		},
		"onprem": {
			"postgres-cluster": nil, "postgres-backup": nil, "postgres-extensions": nil,
			"cache-password": nil, "cache-service": nil, "cache-nodes": nil, "cache-disruption-budget": nil, "cache-network-policy": nil,
			"cache-prove": hash, "cache-revoke": hash, "db-archive": hash,
		},
	}
	for _, replica := range "12345" {
		all["azure"]["postgres-replica-"+string(replica)+"-parameter"] = parameter
	}
	for cloud, own := range all {
		maps.Copy(own, compose.Keys{"db-prove-owner": hash, "db-prove-login": hash, "db-revoke": hash})
		if cloud != "onprem" {
			own["db-set-login"], own["db-prove-import"] = hash, hash
		}
		if cloud != "gcp" {
			own["db-snapshot"] = parameter
		}
		maps.Copy(own, compose.Keys{"redis-cache": nil, compose.KeyConnectionSecret: nil, "secrets-role": nil, "secrets-binding": nil})
	}
	return all
})
