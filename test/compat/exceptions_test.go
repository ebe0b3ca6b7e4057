//go:build compat

package compat_test

import "slices"

// This file lists every difference from the release that is meant. Empty it
// when the release moves.

var changedDefaults = []exception{{
	`input\.azure\.location went from "westus2" to "centralus"`,
	"westus2 takes no new zone-redundant servers. Environments stay where they are, and the chart keeps the old default on upgrade.",
}}

var automatedSnapshots = exception{
	".*restoreFrom/snapshot`.* to `\\^\\(rds:\\)\\?\\[a-z\\].*",
	"The pattern only gained the prefix of RDS's automated snapshots.",
}

var changedXRDs = []exception{automatedSnapshots, {
	`v1alpha1\.spec\.parameters has the new rule !has\(self\.(target|services)\) \|\| .*`,
	"Each holds unless its parameter is set, and the release has neither.",
}, {
	`v1alpha1\.spec\.parameters has the new rule (!has\(self\.(importFrom|databaseFrom|addons)\)|has\(self\.importFrom\) == has\(oldSelf\.importFrom\) .*)`,
	"Likewise.",
}}

const addedNames = "The release refused every name but the three usual ones, which still pass."

var changedInput = []exception{{`v1beta1\.(tiers|\w+\.(db|cache)Sizes): x-kubernetes-preserve-unknown-fields went from <nil> to true`, addedNames}}

var changedValues = []exception{
	{"PUT /: added 'propertyNames' constraint to the request property `settings/(tiers|\\w+/(db|cache)Sizes)` .*", addedNames},
	{"PUT /: the `guardrails/(maxSize|tiers/items)` request property('s minLength was set to `1`| `type` changed from `any` to `string).*", addedNames},
}

var changedRoutes = []exception{automatedSnapshots, {
	"POST /api/v1/plan: the `revision` request property `format` changed from `none` to `int64` .*",
	"Only the description changed: the server never took a larger number.",
}, {
	"POST /api/v1/plan: the response property `cost/before` became nullable .*",
	"Only the description changed: the server always sent null for a cost that it did not know.",
}}

// specField excuses a change to fields of one resource's spec, and never what
// follows from it: a restart, or any work in the cloud, is a break of its own.
func specField(key, fields, reason string) exception {
	return exception{key + `: spec\.(` + fields + `) (is gone|went from .*|was set to .*)`, reason}
}

// quietMends change a spec on every tier, and leave what runs untouched.
var quietMends = map[string][]exception{
	"aws": {specField("rds-database", `managementPolicies\[\d\]|forProvider\.(caCertIdentifier|iops|storageThroughput|optionGroupName|parameterGroupName)`,
		"The provider copied these from RDS and then enforced them. Late initialisation is switched off, and its copies are taken out.")},
	"gcp": {specField("sql-(user|database)", `managementPolicies\[\d\]`,
		"They go with their instance. Deleting them one by one could hold up a teardown for ever.")},
	"onprem": {
		specField("postgres-cluster", `smartShutdownTimeout|postgresql\.parameters\.wal_retrieve_retry_interval`,
			"These shorten restarts and failovers, and are taken without one."),
		specField("postgres-cluster", `inheritedMetadata\.labels\.platform\.acme\.io/class`, "The size is read from the primary's pod instead."),
	},
}

// standbyMends do the same to a database with a standby, which only prod has.
var standbyMends = map[string][]exception{
	"azure": {specField("postgres-server", `(forProvider|initProvider)\.highAvailability\.standbyAvailabilityZone`,
		"In initProvider, it made the provider refuse every update after a failover. The spec now follows the observed zone.")},
	"onprem": {specField("postgres-cluster", `postgresql\.synchronous\.\w+`,
		"A failover could lose commits, which now wait for a standby. PostgreSQL reloads the setting.")},
}

// singleMends do the same to a database without one.
var singleMends = map[string][]exception{
	"onprem": {specField("postgres-cluster", `enablePDB`, "The operator's disruption budget blocked every drain. It is only deleted.")},
}

const cacheScripts = "The on-premises cache forked for snapshots that it never read, was ready before its data had loaded, did not listen on loopback, and could not take a second password."

var correctedValues = []exception{{
	`(connection-secret: data\.|connection details: )REDIS_URL went from "rediss?://:.*" to "rediss?://default:.*"`,
	"valkey-cli sent the empty user as it was, and was refused. The old URL goes on working.",
}}

// A mend that restarts something comes only as the tier's timing allows. There
// is one: dev and staging take it at once, and prod only after an approval.
var (
	restartsAtOnce = map[string][]exception{"onprem": {
		specField("redis-cache", `template\.spec\.containers\[0\]\.(readinessProbe\.exec\.)?command\[2\]`, cacheScripts),
		specField("redis-cache", `template\.spec\.containers\[0\]\.env\[[567]\]\.[\w.]+`, cacheScripts),
		{`redis-cache: pods went from .*`, cacheScripts},
		{`pending: cache configuration, needs approval: false`, cacheScripts},
		{`status\.phase went from "Ready" to "(Updating|Degraded)"`, cacheScripts},
	}}
	awaitsApproval = map[string][]exception{"onprem": {
		{`pending: cache configuration, needs approval: true`, cacheScripts},
		{`status\.phase went from "Ready" to "Updating"|it ends as Updating`, cacheScripts},
	}}
)

func upgradeExceptions(cloud, tier string) []exception {
	if tier == "prod" {
		return slices.Concat(correctedValues, quietMends[cloud], standbyMends[cloud], awaitsApproval[cloud])
	}
	return slices.Concat(correctedValues, quietMends[cloud], singleMends[cloud], restartsAtOnce[cloud])
}
