package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
)

func newGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get NAME",
		Short: "Show an environment, and the state of each of its parts",
		Example: `  appenv get shop
  appenv get shop -o yaml`,
	}
	output := addOutput(cmd, formatText, formatYAML, formatJSON)
	cluster := takeName(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		service, namespace, err := cluster.connect(cmd)
		if err != nil {
			return err
		}
		env, _, err := service.Find(cmd.Context(), namespace, args[0])
		if err != nil {
			return err
		}
		if isData(output.value) {
			return writeData(cmd.OutOrStdout(), output.value, withoutManagedFields(env.Object))
		}
		if err := writeTable(cmd.OutOrStdout(), facts(env, describeExpiry(cmd.Context(), service, env))); err != nil || len(env.Status.Resources) == 0 {
			return err
		}
		rows := [][]string{{}, {"RESOURCE", "KIND", "STATE", "MESSAGE"}}
		for _, r := range env.Status.Resources {
			rows = append(rows, []string{r.Key, r.Kind, string(r.State), r.Message})
		}
		return writeTable(cmd.OutOrStdout(), append(rows, addonRows(env.Status.Addons)...))
	}
	return cmd
}

// facts returns a labelled row for each thing that is known.
func facts(env *kube.Environment, expires string) [][]string {
	status := env.Status
	phase, message := env.Summary()
	withoutAddons := env.Spec.Parameters // They have a table of their own.
	withoutAddons.Addons = nil
	asReported := func(fact string) string {
		if fact != "" && env.Stale() {
			return fact + " (as last reported; it may have changed since)"
		}
		return fact
	}
	rows := [][]string{
		{"Name:", env.Name},
		{"Namespace:", env.Namespace},
		{"Phase:", string(phase)},
		{"Message:", message},
		{"Cloud:", env.Provider()},
		{"Target:", env.Target()},
		{"Channel:", describeChannel(env)},
		{"Parameters:", describeParameters(withoutAddons)},
		{"Database:", asReported(describeDatabase(status))},
		{"Database of:", status.DatabaseFrom},
		{"Read replicas:", asReported(strings.ReplaceAll(status.Database.ReadHosts, ",", ", "))},
		{"Extensions:", asReported(strings.ReplaceAll(status.Database.Extensions, ",", ", "))},
		{"Cache:", asReported(describeCache(status.Cache))},
		{"Secret:", status.ConnectionSecret},
		{"Passwords:", describeCredentials(status.Credentials)},
		{"Management:", string(status.Management)},
		{"Protected:", strconv.FormatBool(status.Protected)},
		{"Last backup:", status.Database.LastBackup},
		{"Snapshots:", describeSnapshots(status.Snapshots)},
		{"Final snapshot:", status.Database.FinalSnapshot},
		{"Monthly cost:", estimate(env)},
		{"Age:", age(env)},
		{"Expires:", expires},
	}
	for _, change := range status.PendingChanges {
		rows = append(rows, []string{"Pending:", describePending(env, change)})
	}
	if env.UID == "" { // Only its parts are left, and they do not say.
		rows = rows[:6]
	}
	return slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })
}

func describeChannel(env *kube.Environment) string {
	if env.Channel() == v1alpha1.ChannelCanary {
		return "canary (the platform team is rolling out a new version)"
	}
	return ""
}

func describeExpiry(ctx context.Context, service backend, env *kube.Environment) string {
	at, now := env.Expiry(), time.Now()
	if at.IsZero() || env.DeletionTimestamp != nil {
		return ""
	}
	when := fmt.Sprintf("%s (%s)", at.Format(time.RFC3339), expiry(env))
	if hold, _ := service.ExpiryHold(ctx, env); hold != "" {
		return when + "; it is kept while " + hold
	} else if at.After(now) {
		return when
	}
	if deletion, _ := service.Announced(ctx, env, now); !deletion.IsZero() {
		return fmt.Sprintf("%s; it will be deleted at %s (in %s), unless its ttl is extended or removed", when, deletion.Format(time.RFC3339), duration.HumanDuration(deletion.Sub(now)))
	}
	return when + "; no time is announced, so a server may delete it at any moment"
}

// details collects those of a service's properties that the cloud has reported.
type details []string

func (d *details) add(known bool, format string, args ...any) {
	if known {
		*d = append(*d, fmt.Sprintf(format, args...))
	}
}

func describeDatabase(status v1alpha1.Status) string {
	var d details
	db := status.Database
	if d.add(status.DBEndpoint != "", "%s", status.DBEndpoint); status.DatabaseFrom != "" {
		return status.DBEndpoint // The rest describes its own.
	}
	d.add(db.Version != "", "PostgreSQL %s", db.Version)
	d.add(db.Class != "", "%s", db.Class)
	d.add(db.StorageGiB > 0, "%d GiB", db.StorageGiB)
	d.add(db.HighAvailability, "with a standby")
	return strings.Join(d, ", ")
}

func describeCache(cache v1alpha1.CacheStatus) string {
	var d details
	d.add(cache.Host != "", "%s:%d", cache.Host, cache.Port)
	d.add(cache.Version != "", "version %s", cache.Version)
	d.add(cache.Nodes > 0, "%d x %s", cache.Nodes, cache.Class)
	d.add(cache.Failover, "with failover")
	d.add(cache.Eviction != "", "policy %s", cache.Eviction)
	return strings.Join(d, ", ")
}
