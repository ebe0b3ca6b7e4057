package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/export"
)

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export NAME|FILE --format FORMAT -o DIR",
		Short: "Write an environment as a Helm chart, Kustomize overlays or Terraform",
		Long: `Export writes an environment's manifest for another tool to keep. It holds no
data and no password.

  helm       a chart whose values are the environment, with their schema
  kustomize  a base, and an overlay for each tier
  terraform  configuration for the appenv provider, with an import block

` + nameOrFile,
		Example: `  appenv export shop --format helm -o charts/shop
  appenv export example/addons/environment.yaml --format kustomize -o deploy/shop`,
	}
	var dir string
	var force bool
	format := addChoice(cmd, "format", "", "the `tool` to write for", slices.Sorted(maps.Keys(export.Formats))...)
	cmd.Flags().StringVarP(&dir, "output", "o", "", "the `folder` to write into")
	cmd.Flags().BoolVar(&force, "force", false, "replace files that are there already")
	completeFlag(cmd, "output", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	cluster := addCluster(cmd).takeSource(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if format.value == "" || dir == "" {
			return usageError(cmd, "export needs both --format and -o")
		}
		s, err := cluster.readSource(cmd, args[0])
		if err != nil {
			return err
		}
		files, err := export.Formats[format.value](s.exported())
		if err != nil {
			return err
		}
		written, err := files.Write(dir, force)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%w, so nothing was written; choose another folder, or pass --force", err)
		}
		for _, path := range written {
			say(cmd, "%s", path)
		}
		if err == nil && s.live && format.value == "helm" {
			note(cmd, "%s exists already, so install the chart with --take-ownership.", s.Name)
		}
		return err
	}
	return cmd
}

func (s *source) exported() export.Source {
	from := export.Source{Manifest: s.Object, Cloud: s.Provider(), Offer: v1beta1.Default().Offer()}
	// A file may be the output of kubectl get.
	if s.Object.Text("metadata.uid") != "" {
		from.Manifest = export.Authored(s.Object)
	}
	if s.offer != nil {
		from.Offer = *s.offer
	}
	from.Offer = environment.Widened(from.Offer, s.Object.Child("spec.parameters"))
	return from
}
