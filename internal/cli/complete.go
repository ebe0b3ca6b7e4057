package cli

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/internal/environment"
)

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // The flag is not defined, or already has one.
	}
}

// offer returns the candidates that start with what was typed. Completion has
// nowhere to show an error, so one only makes for fewer candidates.
func offer(candidates []string, typed string) ([]string, cobra.ShellCompDirective) {
	candidates = slices.DeleteFunc(candidates, func(c string) bool { return c == "" || c != oneLine(c) || !strings.HasPrefix(c, typed) })
	return slices.Compact(slices.Sorted(slices.Values(candidates))), cobra.ShellCompDirectiveNoFileComp
}

// briefly returns the same cluster, with little patience.
func (c *cluster) briefly() *cluster {
	brief := *c
	brief.timeout = min(c.timeout, briefTimeout)
	if brief.timeout <= 0 {
		brief.timeout = briefTimeout
	}
	return &brief
}

func (c *cluster) completeNames(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return offer(nil, typed)
	}
	var names []string
	if service, namespace, err := c.briefly().connect(cmd); err == nil {
		environments, _ := service.List(cmd.Context(), namespace, "")
		for _, env := range environments {
			names = append(names, env.Name)
		}
	}
	return offer(names, typed)
}

// completeNamespaces includes the kubeconfig's, since members may not list them.
func (c *cluster) completeNamespaces(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if c.serverURL() != "" {
		if catalog, err := c.briefly().catalog(cmd); err == nil {
			names = namespacesIn(catalog)
		}
		return offer(names, typed)
	}
	if client, _, err := c.briefly().dial(cmd); err == nil {
		names, _ = client.Namespaces(cmd.Context())
	}
	config, _ := c.config().RawConfig()
	for _, context := range config.Contexts {
		names = append(names, context.Namespace)
	}
	return offer(names, typed)
}

func (c *cluster) completeContexts(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	config, _ := c.config().RawConfig()
	return offer(slices.Collect(maps.Keys(config.Contexts)), typed)
}

func (c *cluster) completeRevisions(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) != 1 {
		return offer(nil, typed)
	}
	var revisions []string
	if _, env, err := c.briefly().get(cmd, args[0]); err == nil {
		for _, r := range env.Status.History {
			revisions = append(revisions, strconv.Itoa(r.Revision))
		}
	}
	return offer(revisions, typed)
}

// completeParameters completes the flags of addParameters.
func (c *cluster) completeParameters(cmd *cobra.Command) {
	for _, p := range parameters {
		if p.choices == nil {
			completeFlag(cmd, p.flag, cobra.NoFileCompletions)
			continue
		}
		completeFlag(cmd, p.flag, c.completeOffered(p.choices))
	}
}

// completeOffered goes on after a list's last comma.
// With no cluster in reach, it has the defaults.
func (c *cluster) completeOffered(choices func(environment.Offer) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		provider, _ := cmd.Flags().GetString("provider")
		listed := typed[:strings.LastIndexByte(typed, ',')+1]
		var candidates []string
		for _, name := range choices(c.briefly().offered(cmd, provider)) {
			if strings.HasPrefix(listed+name, typed) && name == oneLine(name) && !slices.Contains(strings.Split(listed, ","), name) {
				candidates = append(candidates, listed+name)
			}
		}
		return candidates, cobra.ShellCompDirectiveNoFileComp
	}
}
