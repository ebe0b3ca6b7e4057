package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
)

func newListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List environments",
		Example: `  appenv list
  appenv list -A -o wide
  appenv list --deleted`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError(cmd, "list takes no names, and `appenv get` takes one")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var everywhere, deleted bool
	var selector, target string
	cmd.Flags().BoolVarP(&everywhere, "all-namespaces", "A", false, "list every namespace's")
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "list only those with these `labels`, as in kubectl")
	completeFlag(cmd, "selector", cobra.NoFileCompletions)
	output := addOutput(cmd, formatText, formatWide, formatName, formatYAML, formatJSON)
	cmd.Flags().StringVar(&target, "target", "", "list only those that live in the target with this `name`")
	cmd.Flags().BoolVar(&deleted, "deleted", false, "list those that were deleted, and can be undeleted")
	cmd.MarkFlagsMutuallyExclusive("deleted", "selector")
	cluster := addCluster(cmd)
	completeFlag(cmd, "target", cluster.completeOffered(func(o environment.Offer) []string { return o.Targets }))

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		service, namespace, err := cluster.connect(cmd)
		if err != nil {
			return err
		}
		namespace, where := scopeOf(namespace, everywhere)
		if deleted {
			records, err := service.Deleted(cmd.Context(), namespace)
			if err != nil {
				return err
			}
			records = slices.DeleteFunc(records, func(d restapi.Deleted) bool { return target != "" && d.Target != target })
			return writeDeleted(cmd, output.value, records, everywhere, where)
		}
		environments, err := service.Survey(cmd.Context(), namespace, selector)
		if err != nil {
			return err
		}
		if target != "" {
			environments = slices.DeleteFunc(environments, func(env *kube.Environment) bool { return env.Target() != target })
			where += " on target " + target
		}
		if len(environments) == 0 && !isData(output.value) {
			note(cmd, "No environments found in %s.", where)
			return nil
		}
		return writeList(cmd, output.value, environments, everywhere)
	}
	return cmd
}

// scopeOf returns the namespace to list, which is empty for all, and the words for it.
func scopeOf(chosen string, everywhere bool) (namespace, where string) {
	if everywhere {
		return "", "any namespace"
	}
	return chosen, "namespace " + chosen
}

func writeList(cmd *cobra.Command, format string, environments []*kube.Environment, everywhere bool) error {
	if isData(format) {
		items := make([]object.Object, len(environments))
		for i, env := range environments {
			items[i] = withoutManagedFields(env.Object)
		}
		return writeData(cmd.OutOrStdout(), format, object.Object{"apiVersion": "v1", "kind": "List", "items": items})
	}

	var rows [][]string
	targeted := slices.ContainsFunc(environments, func(env *kube.Environment) bool { return env.Target() != "" })
	add := func(namespace, name, phase, cloud, target string, usual, wide []string) {
		row := []string{name, phase, cloud}
		if targeted {
			row = append(row, target)
		}
		row = append(row, usual...)
		switch {
		case format == formatName && everywhere:
			row = []string{namespace + "/" + name}
		case format == formatName:
			row = []string{name}
		case everywhere:
			row = append([]string{namespace}, row...)
		}
		if format == formatWide {
			row = append(row, wide...)
		}
		for i := range row {
			row[i] = cmp.Or(row[i], "-")
		}
		rows = append(rows, row)
	}
	if format != formatName {
		add("NAMESPACE", "NAME", "PHASE", "CLOUD", "TARGET", []string{"TIER", "DATABASE", "CACHE", "EXPIRES", "AGE"}, []string{"TEAM", "PROTECTED", "MONTHLY COST", "MESSAGE"})
	}
	for _, env := range environments {
		p := env.Spec.Parameters
		phase, message := env.Summary()
		add(env.Namespace, env.Name, string(phase), env.Provider(), env.Target(),
			[]string{string(p.Tier), databaseInBrief(p), cacheInBrief(p), expiry(env), age(env)},
			[]string{p.Team, strconv.FormatBool(env.Status.Protected), estimate(env), message})
	}
	return writeTable(cmd.OutOrStdout(), rows)
}

func databaseInBrief(p v1alpha1.Parameters) string {
	switch {
	case !p.Has(v1alpha1.ServiceDatabase):
		return ""
	case p.DBReplicas > 0:
		return fmt.Sprintf("%s + %d read", p.DBSize, p.DBReplicas)
	}
	return string(p.DBSize)
}

func cacheInBrief(p v1alpha1.Parameters) string {
	if !p.Has(v1alpha1.ServiceCache) || p.CacheNodes == 0 {
		return ""
	}
	return fmt.Sprintf("%d x %s", p.CacheNodes, p.CacheSize)
}

func age(env *kube.Environment) string {
	if env.CreationTimestamp.IsZero() {
		return ""
	}
	return duration.HumanDuration(max(0, time.Since(env.CreationTimestamp.Time)))
}

func expiry(env *kube.Environment) string {
	if env.Expiry().IsZero() || env.DeletionTimestamp != nil {
		return ""
	}
	if left := time.Until(env.Expiry()); left > 0 {
		return "in " + duration.HumanDuration(left)
	}
	return "overdue"
}

func estimate(env *kube.Environment) string {
	if env.Status.EstimatedMonthlyCost == nil {
		return ""
	}
	return env.Status.EstimatedMonthlyCost.String()
}
