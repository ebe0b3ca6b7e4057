package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/addons"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/manifest"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// A source is one environment, from the cluster or from a file.
type source struct {
	*kube.Environment
	live bool
	// offer is nil for a file, or if the cluster does not say.
	offer *v1alpha1.Offer
	nodes []addons.Node
}

const nameOrFile = `An argument that ends in .yaml, .yml or .json, has a slash, or is - for standard
input, is a file with one environment. That needs no cluster.`

// takeSource makes cmd take an environment's name or file.
func (c *cluster) takeSource(cmd *cobra.Command) *cluster {
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		names, _ := c.completeNames(cmd, args, typed)
		return names, cobra.ShellCompDirectiveDefault
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return usageError(cmd, "%s takes one environment's name or file, not %d", cmd.Name(), len(args))
		}
		return nil
	}
	return c
}

func isFile(argument string) bool {
	return !compose.LegalName(argument) || slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(argument))
}

func (c *cluster) readSource(cmd *cobra.Command, argument string) (*source, error) {
	if isFile(argument) {
		return c.readSourceFile(cmd, argument)
	}
	_, env, err := c.get(cmd, argument)
	if err != nil {
		return nil, err
	}
	_, offered, err := c.installed(cmd)
	if err != nil {
		return nil, err
	}
	nodes, problems := addons.Order(env.Spec.Parameters.ChosenAddons())
	return &source{Environment: env, live: true, offer: offered(), nodes: nodes}, problems.Err()
}

func (c *cluster) readSourceFile(cmd *cobra.Command, path string) (*source, error) {
	files, err := (&filePaths{environments: &path}).read(cmd, c)
	if err != nil {
		return nil, err
	}
	loaded, err := files.Check()
	if err != nil {
		return nil, err
	}
	if n := len(loaded.Manifests); n != 1 {
		return nil, fmt.Errorf("%s: holds %d environments, and %s takes one", manifest.NameOf(path), n, cmd.Name())
	}
	written := loaded.Manifests[0]
	// Only a cluster knows which sizes and tiers it adds.
	parameters, err := environment.ParseParameters(written.Child("spec.parameters"), nil, func() *v1alpha1.Offer { return nil })
	nodes, problems := addons.Order(parameters.ChosenAddons())
	if problems = append(schema.ProblemsIn(err), problems...); problems != nil {
		return nil, loaded.Locate(0, problems)
	}
	dropNulls(written)
	env := &kube.Environment{Object: written}
	env.Name, env.Namespace, env.Spec.Parameters = written.Name(), written.Namespace(), parameters
	return &source{Environment: env, nodes: nodes}, nil
}

// dropNulls reads a null as the API server does: as absent, or for an add-on as no values.
func dropNulls(o object.Object) {
	for name, addon := range o.Child("spec.parameters.addons") {
		if addon == nil {
			o.Child("spec.parameters.addons")[name] = map[string]any{}
		}
	}
	var drop func(fields object.Object)
	drop = func(fields object.Object) {
		for name, value := range fields {
			if drop(object.From(value)); value == nil {
				delete(fields, name)
			}
		}
	}
	drop(o)
}

func withCommas(names []string) string { return strings.Join(names, ", ") }
