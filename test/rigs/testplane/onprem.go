package testplane

import (
	"strings"

	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/sim/onprem"
)

// OnPrem returns CloudNativePG and Valkey.
func OnPrem() *Cloud {
	// The stand-in knows only memory, which tells the default sizes apart.
	databaseClasses := map[string]string{"1Gi": "1024Mi-500m", "4Gi": "4096Mi-1000m", "8Gi": "8192Mi-2000m"}
	cacheClasses := map[string]string{"512Mi": "512Mi-100m", "2Gi": "2048Mi-250m", "4Gi": "4096Mi-500m"}

	return &Cloud{
		Name:     "onprem",
		Simulate: func(o sim.Options) Simulator { return onprem.New(o) },
		Settings: func() object.Object {
			return object.Object{"provider": "onprem", "onprem": map[string]any{"backup": map[string]any{"method": "volumeSnapshot"}}}
		},
		Move: func(settings object.Object) {
			settings.Set("onprem.storageClass", "other")
			settings.Set("onprem.dbImage", "registry.example.com/postgres:{version}")
			settings.Set("onprem.cacheImage", "registry.example.com/valkey:8.1")
			settings.Set("onprem.cacheStorageGiB", 30)
		},
		Essential:   "onprem.backup.method",
		CloneLatest: true, Snapshots: true, CloneAtTime: true, Labelled: true, RotatesCache: true,
		Archiving: func(settings object.Object) {
			settings.Set("onprem.backup", map[string]any{"method": "plugin", "objectStore": "backups"})
		},
		Kinds: map[string]string{
			"postgres-cluster":        "Cluster.postgresql.cnpg.io",
			"postgres-backup":         "ScheduledBackup.postgresql.cnpg.io",
			"cache-password":          "Secret.",
			"redis-cache":             "StatefulSet.apps",
			"cache-service":           "Service.",
			"cache-nodes":             "Service.",
			"cache-disruption-budget": "PodDisruptionBudget.policy",
			"cache-network-policy":    "NetworkPolicy.networking.k8s.io",
			"connection-secret":       "Secret.",
		},
		Database: Service{
			Key: "postgres-cluster", Type: onprem.TypeDatabase, CloudName: object.Object.Name,
			Shape: func(r *sim.Resource) Shape {
				fields := object.Object(r.Fields)
				return Shape{
					Class: databaseClasses[fields.Text("memory")], Version: compose.Major(fields.Text("version")),
					StorageGiB: fields.Int("storageGiB"), Redundant: fields.Int("instances") > 1 && !fields.Bool("neverFailsOver"),
				}
			},
		},
		Cache: Service{
			Key: "redis-cache", Type: onprem.TypeCache, CloudName: object.Object.Name,
			Shape: func(r *sim.Resource) Shape {
				fields := object.Object(r.Fields)
				_, tag, _ := strings.Cut(fields.Text("image"), ":")
				return Shape{Class: cacheClasses[fields.Text("memory")], Version: tag, Nodes: fields.Int("nodes")}
			},
		},
	}
}
