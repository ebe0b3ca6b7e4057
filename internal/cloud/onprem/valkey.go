package onprem

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// startScript passes the configuration on standard input, which keeps the
// password out of the process list and off the disk. The log alone keeps the
// data: save points would fork the server again for a file that it never reads.
// Loopback is where kubectl port-forward and a mesh's sidecar arrive. The probe has
// a user of its own, which can read no key, so that it outlasts a rotation.
const startScript = `set -eu
role="replicaof $PRIMARY_HOST 6379"
case "$POD_NAME" in *-0) role="" ;; esac
older=${OLDER_PASSWORD:-$REDISCLI_AUTH}
exec valkey-server - <<EOF
bind $POD_IP 127.0.0.1
port 6379
dir .
appendonly yes
save ""
maxmemory $MAX_MEMORY
maxmemory-policy ` + usualPolicy + `
user default on ">$older" ">${NEWER_PASSWORD:-$older}" ~* &* +@all
user probe on ">$POD_UID" +ping +info
masterauth "$older"
$role
EOF
`

// readyScript passes once the data is loaded, before which INFO answers and
// PING does not. A replica must also follow the primary.
const readyScript = `export REDISCLI_AUTH="$POD_UID"
valkey-cli -h "$POD_IP" --user probe ping | grep -q PONG &&
valkey-cli -h "$POD_IP" --user probe info replication | grep -Eq '^(role:master|master_link_status:up)'`

var configuration = compose.Property{Name: "configuration", Effects: func(v1alpha1.PendingChange) []compose.Effect {
	return []compose.Effect{compose.Has(v1alpha1.ImpactRestart, "Restarts the cache, to give it this release's configuration.")}
}}

// scripts returns the commands of the cache's container and its probe, and the
// eviction policy in them. Changing one restarts the pods, so an existing cache
// takes new ones through the gate.
func (b *builder) scripts() (start, ready []any, policy string) {
	const current, outdated = "current", "outdated"
	container := containerOf(b.Observed[keyCache].Object)
	hasStart, hasReady, hasPolicy := container.List("command"), container.List("readinessProbe.exec.command"), policyOf(container)
	policy = b.evictionPolicy(hasPolicy)
	start, ready = object.ListOf("sh", "-c", withPolicy(startScript, policy)), object.ListOf("sh", "-c", readyScript)
	if container == nil || runsCurrentScripts(container) || b.gate().Pass(configuration, outdated, outdated, current) == current {
		return start, ready, policy
	}
	return hasStart, hasReady, hasPolicy
}

func runsCurrentScripts(container object.Object) bool {
	return slices.Equal(container.Texts("command"), []string{"sh", "-c", withPolicy(startScript, policyOf(container))}) &&
		slices.Equal(container.Texts("readinessProbe.exec.command"), []string{"sh", "-c", readyScript})
}

// valkeyUser is the one in the official image.
const valkeyUser = 999

var podUser = compose.Property{Name: "user", Noun: "change of user", Effects: func(v1alpha1.PendingChange) []compose.Effect {
	return []compose.Effect{compose.Has(v1alpha1.ImpactRestart, "Restarts the cache, to run it as another user.")}
}}

func userOf(assigned bool) string {
	if assigned {
		return "assigned"
	}
	return "fixed"
}

// podSecurity changes the user of a cache that has run only through the gate.
// One whose pods were never admitted has nothing to restart.
func (b *builder) podSecurity() map[string]any {
	var asked string
	if observed := b.Observed[keyCache].Child("spec.template.spec.securityContext"); observed != nil && b.Cache.Running.Class != "" {
		asked = userOf(observed.Get("runAsUser") == nil)
	}
	context := map[string]any{"runAsNonRoot": true, "seccompProfile": map[string]any{"type": "RuntimeDefault"}}
	if b.gate().Pass(podUser, asked, asked, userOf(b.Env.Settings.OnPrem.ClusterAssignsUser)) == userOf(false) {
		context["runAsUser"], context["runAsGroup"], context["fsGroup"] = valkeyUser, valkeyUser, valkeyUser
	}
	return context
}

// containerOf returns the container of a StatefulSet, or nil.
func containerOf(set object.Object) object.Object { return first(set, "spec.template.spec.containers") }

func first(o object.Object, path string) object.Object {
	if list := o.List(path); len(list) > 0 {
		return object.From(list[0])
	}
	return nil
}

func (b *builder) valkeyPod(labels map[string]any, size v1beta1.OnPremResources, passwordSecret, primaryHost string) map[string]any {
	field := func(name, path string) map[string]any {
		return map[string]any{"name": name, "valueFrom": map[string]any{"fieldRef": map[string]any{"fieldPath": path}}}
	}
	start, ready, policy := b.scripts()
	container := map[string]any{
		"name":       "valkey",
		"image":      cmp.Or(containerOf(b.Observed[keyCache].Object).Text("image"), b.Env.Settings.OnPrem.CacheImage),
		"command":    start,
		"workingDir": "/data",
		"env": []any{
			field("POD_NAME", "metadata.name"),
			field("POD_IP", "status.podIP"),
			map[string]any{"name": "PRIMARY_HOST", "value": primaryHost},
			map[string]any{"name": "MAX_MEMORY", "value": fmt.Sprintf("%dmb", maxMemoryMiB(size, policy))},
			// The first password. Under this name valkey-cli reads it too.
			map[string]any{"name": "REDISCLI_AUTH", "valueFrom": map[string]any{"secretKeyRef": map[string]any{"name": passwordSecret, "key": compose.PasswordKey}}},
		},
		"ports":          []any{map[string]any{"name": "redis", "protocol": "TCP", "containerPort": cachePort}},
		"readinessProbe": map[string]any{"exec": map[string]any{"command": ready}, "periodSeconds": 5, "timeoutSeconds": 3},
		"resources":      requirements(size),
		"volumeMounts":   []any{map[string]any{"name": "data", "mountPath": "/data"}},
		"securityContext": map[string]any{
			"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": map[string]any{"drop": []any{"ALL"}},
		},
	}
	if runsCurrentScripts(container) {
		rotated := func(name, key string) map[string]any {
			return map[string]any{"name": name, "valueFrom": map[string]any{"secretKeyRef": map[string]any{"name": b.accessSecret(), "key": key, "optional": true}}}
		}
		container["env"] = append(object.Object(container).List("env"), field("POD_UID", "metadata.uid"), rotated("OLDER_PASSWORD", keyOlder), rotated("NEWER_PASSWORD", keyNewer))
	}
	return map[string]any{
		// Nothing here follows team or the tags: a change would restart the pods.
		"metadata": map[string]any{"labels": labels},
		"spec": map[string]any{
			"containers":                   []any{container},
			"automountServiceAccountToken": false,
			"securityContext":              b.podSecurity(),
			"topologySpreadConstraints": []any{map[string]any{
				"topologyKey": "kubernetes.io/hostname", "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway",
				"labelSelector": map[string]any{"matchLabels": labels},
			}},
		},
	}
}

// valkeyVolume keeps an existing template's values: Kubernetes refuses a change.
func (b *builder) valkeyVolume() map[string]any {
	const sizePath, classPath = "spec.resources.requests.storage", "spec.storageClassName"
	existing := first(b.Observed[keyCache].Object, "spec.volumeClaimTemplates")
	volume := object.Object{"metadata": map[string]any{"name": "data", "labels": b.dataLabels()}}
	volume.Set("spec.accessModes", []any{"ReadWriteOnce"})
	volume.Set(sizePath, cmp.Or(existing.Text(sizePath), storageSize(b.Env.Settings.OnPrem.CacheStorageGiB)))
	if storageClass := b.storageClass(existing, classPath); storageClass != "" {
		volume.Set(classPath, storageClass)
	}
	return volume
}
