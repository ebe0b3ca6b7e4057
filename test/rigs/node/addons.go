package node

import (
	"context"
	"io"
	"path/filepath"

	"github.com/acme/function-appenv/tools/toolchain"
)

// StandInImage has a shell, helm, tofu with its Kubernetes provider, and /standin.
const StandInImage = "node.invalid/standin:pinned"

// ExampleRegistry is a name under which the node pulls from the sandbox's registry.
const ExampleRegistry = "registry.example.com"

var kubernetesProviderTree = toolchain.Tree{Name: "terraform-provider-kubernetes", Conda: []string{"terraform-provider-kubernetes=3.1.0"}}

const tofuConfiguration = `provider_installation {
  filesystem_mirror { path = "/plugins" }
}
`

// InstallStandIns returns an archive of StandInImage. programs has the paths of standin, helm and tofu.
func InstallStandIns(ctx context.Context, progress io.Writer, root string, programs map[string]string) (string, error) {
	shellDir, err := shellTree.Install(ctx, progress)
	if err != nil {
		return "", err
	}
	shell, err := shellLayers(ctx, shellDir)
	if err != nil {
		return "", err
	}
	provider, err := kubernetesProviderTree.Install(ctx, progress)
	if err != nil {
		return "", err
	}
	tools := layer{
		Copies: map[string]string{
			"opt/helm": programs["helm"], "opt/tofu": programs[toolchain.OpenTofu], "standin": programs["standin"],
			"plugins/registry.opentofu.org": filepath.Join(provider, "plugins", "registry.terraform.io"),
		},
		Texts: map[string]string{"etc/tofurc": tofuConfiguration},
	}
	standIn := image{Tag: StandInImage, User: "65532", Path: "/opt:/bin", Entrypoint: []string{"/standin"}, Layers: append(shell, tools)}
	return assemble(ctx, progress, filepath.Join(root, ".tools", "images", "standin"), []image{standIn})
}
