package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/cloud"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
)

type applyCommand struct {
	*change
	addons        *addonFlags
	provider      *choice
	name, keepFor string
}

func newApplyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply NAME|FILE",
		Short: "Create an environment or change it, whichever is needed",
		Long: `Apply is safe to repeat, and writes nothing when all is as asked. With a name, it
changes only the parameters that you give. A file is merged as by "kubectl apply",
with any flags laid over it.

An argument that ends in .yaml, .yml or .json, has a slash, or is - for standard
input, is a file.`,
		Example: `  appenv apply shop --db-size medium --wait
  appenv apply shop.yaml --yes --wait

  # A pull request's own, until three days after its last push
  appenv apply preview.yaml --name shop-pr-42 --keep-for 3d --yes --wait`,
	}
	addParameters(cmd)
	c := &applyCommand{provider: addChoice(cmd, "provider", "", "the `cloud`", slices.Sorted(maps.Keys(cloud.All()))...)}
	cmd.Flags().StringVar(&c.name, "name", "", "give the file's environment this `name`")
	cmd.Flags().StringVar(&c.keepFor, "keep-for", "", "let it expire this `duration` from now, such as 3d, within the team's maxTtl")
	cmd.MarkFlagsMutuallyExclusive("keep-for", "ttl")
	completeFlag(cmd, "name", cobra.NoFileCompletions)
	completeFlag(cmd, "keep-for", cobra.NoFileCompletions)
	output := addOutput(cmd, formatText, formatMarkdown)
	c.change = addChange(cmd, untilApplied)
	c.output = output
	c.cluster.takeSource(cmd)
	c.cluster.completeParameters(cmd)
	c.addons = c.cluster.addAddonFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) }
	return cmd
}

func (c *applyCommand) run(cmd *cobra.Command, argument string) error {
	manifests, err := c.manifests(cmd, argument)
	if err != nil {
		return err
	}
	// A file that names its namespace needs no default.
	if c.cluster.namespace == "" && !slices.ContainsFunc(manifests, func(m object.Object) bool { return m.Namespace() == "" }) {
		c.cluster.namespace = manifests[0].Namespace()
	}
	service, namespace, err := c.cluster.connect(cmd)
	if err != nil {
		return err
	}
	var written []*kube.Environment
	for _, manifest := range manifests {
		manifest.Set("metadata.namespace", cmp.Or(manifest.Namespace(), namespace))
		env, err := c.apply(cmd, service, restapi.ApplyRequest{Manifest: manifest, Partial: !isFile(argument), KeepFor: c.keepFor})
		if err != nil {
			return err
		}
		if env != nil {
			written = append(written, env)
		}
	}
	for _, env := range written {
		if _, err := c.waiting.forWrite(cmd, service, env); err != nil {
			return err
		}
	}
	return nil
}

func (c *applyCommand) manifests(cmd *cobra.Command, argument string) ([]object.Object, error) {
	given := givenParameters(cmd)
	if err := c.addons.addTo(given); err != nil {
		return nil, err
	}
	for _, name := range []string{"name", "keep-for"} {
		// An unset shell variable must not send a pull request to the file's own environment.
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return nil, usageError(cmd, "--%s is empty", name)
		}
	}
	switch {
	case isFile(argument) && c.provider.value != "":
		return nil, usageError(cmd, "--provider is only for a name; a file has its own selector")
	case isFile(argument):
		return c.read(cmd, argument, given)
	case c.name != "":
		return nil, usageError(cmd, "--name is only for a file")
	}
	scope, _, err := c.cluster.installed(cmd)
	return []object.Object{scope.Manifest("", argument, c.provider.value, given)}, err
}

func (c *applyCommand) read(cmd *cobra.Command, path string, given object.Object) ([]object.Object, error) {
	files, err := (&filePaths{environments: &path}).read(cmd, c.cluster)
	if err != nil {
		return nil, err
	}
	loaded, err := files.Check()
	if err != nil {
		return nil, failure{err, exitRefused}
	}
	if warn(cmd, loaded); c.name != "" && len(loaded.Manifests) > 1 {
		return nil, usageError(cmd, "--name is for a file with one environment, and this has %d", len(loaded.Manifests))
	}
	for _, manifest := range loaded.Manifests {
		manifest.Set("metadata.name", cmp.Or(c.name, manifest.Name()))
		layOver(manifest.Ensure("spec.parameters"), given)
		dropNulls(manifest)
	}
	return loaded.Manifests, nil
}

func layOver(below, above object.Object) {
	for name, value := range above.Clone() {
		if under, over := object.From(below[name]), object.From(value); under != nil && over != nil {
			layOver(under, over)
		} else {
			below[name] = value
		}
	}
}

// apply returns nil after a dry run.
func (c *applyCommand) apply(cmd *cobra.Command, service backend, r restapi.ApplyRequest) (written *kube.Environment, err error) {
	subject, done := &kube.Environment{}, "Updated"
	subject.Namespace, subject.Name = object.Object(r.Manifest).Namespace(), object.Object(r.Manifest).Name()
	applied, err := c.agree(cmd, nil, subject, func(*kube.Environment) (*proposal, error) {
		preview, err := service.PreviewApply(cmd.Context(), r)
		switch {
		case err != nil:
			return nil, fmt.Errorf("cannot apply %s: %w", subject.Name, byOwnFlag(cmd, err))
		case preview.NoOp && preview.Action != restapi.Refuse && !c.dryRun:
			note(cmd, "%s is as asked already.", subject.Name)
			written, err = service.Get(cmd.Context(), subject.Namespace, subject.Name)
			return nil, err
		case preview.Action == restapi.Create && !c.dryRun:
			// The resources are those of any new environment, and there is nothing to disrupt yet.
			preview.Resources, preview.Disruptive, done = nil, false, "Created"
		}
		return &proposal{Preview: preview, confirm: func() error { return confirmChange(cmd, subject) }, apply: func() (err error) {
			if written, err = service.Apply(cmd.Context(), r, preview.Digest); err != nil {
				return fmt.Errorf("cannot apply %s: %w", subject.Name, err)
			}
			return nil
		}}, nil
	})
	if applied {
		note(cmd, "%s %s in namespace %s.", done, subject.Name, subject.Namespace)
	}
	return written, err
}
