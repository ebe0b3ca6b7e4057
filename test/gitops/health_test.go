// Package gitops_test holds the health checks to every phase.
package gitops_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/gitops"
)

func TestEveryPhaseShowsAsItIs(t *testing.T) {
	const (
		synced   = "{type: Synced, status: 'True', observedGeneration: 2}"
		well     = "message: own, conditions: [" + synced + ", {type: Valid, status: 'True'}]"
		refused  = "{type: Valid, status: 'False', message: too small}"
		updating = "{phase: Updating, " + well + ", pendingChanges: "
	)
	for name, c := range map[string]struct{ metadata, status, argo, message, flux string }{
		"New":                  {"", "null", "Progressing", "Waiting for Crossplane", "inProgress"},
		"Not yet composed":     {"", "{conditions: [" + synced + "]}", "Progressing", "", "inProgress"},
		"Provisioning":         {"", "{phase: Provisioning, " + well + "}", "Progressing", "own", "inProgress"},
		"Ready":                {"", "{phase: Ready, " + well + "}", "Healthy", "own", "current"},
		"Updating":             {"", updating + "[{field: class}]}", "Progressing", "own", "inProgress"},
		"Updating, unlisted":   {"", updating + "[]}", "Progressing", "own", "inProgress"},
		"Awaiting a window":    {"", updating + "[{window: Sun}]}", "Healthy", "own", "current"},
		"Awaiting approval":    {"", updating + "[{approval: abc}, {window: Sun}]}", "Suspended", "own", "current"},
		"Approved":             {"annotations: {platform.acme.io/approve-changes: abc}", updating + "[{approval: abc}]}", "Progressing", "own", "inProgress"},
		"Partly under way":     {"", updating + "[{field: class}, {approval: abc}]}", "Progressing", "own", "inProgress"},
		"Degraded":             {"", "{phase: Degraded, " + well + "}", "Degraded", "own", "failed"},
		"Failed":               {"", "{phase: Failed, " + well + "}", "Degraded", "own", "failed"},
		"Deleting":             {"deletionTimestamp: now", "{phase: Ready, " + well + "}", "Progressing", "being deleted", "inProgress"},
		"A later phase":        {"", "{phase: Hibernating, " + well + "}", "Progressing", "own", "inProgress"},
		"Refused":              {"", "{phase: Ready, conditions: [{type: Synced, status: 'False', observedGeneration: 2}, " + refused + "]}", "Degraded", "Refused: too small", "failed"},
		"Edited since":         {"", "{phase: Ready, conditions: [{type: Synced, status: 'True', observedGeneration: 1}]}", "Progressing", "Waiting", "inProgress"},
		"Mended since":         {"", "{phase: Ready, conditions: [{type: Synced, status: 'False', observedGeneration: 1}, " + refused + "]}", "Progressing", "Waiting", "inProgress"},
		"The function is down": {"", "{phase: Ready, conditions: [{type: Synced, status: 'False', observedGeneration: 2, message: down}]}", "Degraded", "down", "inProgress"},
		"Down behind a claim":  {"", "{phase: Ready, conditions: [" + synced + ", {type: Valid, status: Unknown, message: down}]}", "Degraded", "down", "inProgress"},
		"Paused": {
			"annotations: {crossplane.io/paused: 'true'}", "{phase: Ready, conditions: [{type: Synced, status: 'False', observedGeneration: 2}]}", "Suspended", "paused", "inProgress",
		},
	} {
		for _, kind := range []string{"ApplicationEnvironment", "AppEnv"} {
			var env object.Object
			if err := yaml.Unmarshal([]byte("{apiVersion: platform.acme.io/v1alpha1, kind: "+kind+", metadata: {generation: 2, "+c.metadata+"}, status: "+c.status+"}"), &env); err != nil {
				t.Fatal(name, err)
			}
			if argo, message := gitops.ArgoCD(t, env); argo != c.argo || !strings.Contains(message, c.message) {
				t.Errorf("%s, %s: Argo CD says %s, %q", name, kind, argo, message)
			}
			if flux := gitops.Flux(t, env); flux != c.flux {
				t.Errorf("%s, %s: Flux says %s", name, kind, flux)
			}
		}
	}
}
