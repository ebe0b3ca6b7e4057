package image

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/acme/function-appenv/tools/toolchain"
)

// A Builder makes and pushes the function's packages and the server's images.
type Builder struct {
	// Root is the checkout.
	Root string
	// CLI is the path of the Crossplane CLI, which only packages need.
	CLI string
	// Version is what each program's --version prints.
	Version string
}

// semanticVersion leaves out build metadata, since a tag cannot hold a plus.
var semanticVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

// CheckVersion reports whether version can be a package's tag.
func CheckVersion(version string) error {
	if !semanticVersion.MatchString(version) {
		return fmt.Errorf("cannot use version %q: Crossplane needs a semantic version, such as v1.2.3 or v1.2.3-rc.1", version)
	}
	return nil
}

// goBuild returns the environment and the flags of a static, reproducible build.
func goBuild(platform v1.Platform, version string) (env, flags []string) {
	return []string{"CGO_ENABLED=0", "GOOS=" + platform.OS, "GOARCH=" + platform.Architecture},
		[]string{"-trimpath", "-buildvcs=false", "-ldflags", "-s -w -X github.com/acme/function-appenv/internal/version.Override=" + version}
}

// Build writes the function's package for one platform to file.
func (b Builder) Build(ctx context.Context, platform v1.Platform, file string) error {
	return inWorkFolder(func(work string) error {
		archive := filepath.Join(work, "image.tar")
		if err := b.BuildImage(ctx, Function, platform, archive); err != nil {
			return err
		}
		_, err := toolchain.Output(exec.CommandContext(ctx, b.CLI, "xpkg", "build",
			"--package-root", filepath.Join(b.Root, "package"),
			"--examples-root", filepath.Join(work, "none"),
			"--embed-runtime-image-tarball", archive,
			"--package-file", file))
		if err != nil {
			return fmt.Errorf("cannot build the package: %w", err)
		}
		return nil
	})
}

// Compile writes the binary that the program's image holds to file.
func (b Builder) Compile(ctx context.Context, p Program, platform v1.Platform, file string) error {
	if err := CheckVersion(b.Version); err != nil {
		return err
	}
	return inWorkFolder(func(work string) error {
		env, flags := goBuild(platform, b.Version)
		cmd := exec.CommandContext(ctx, "go", slices.Concat([]string{"build"}, flags, p.buildFlags, []string{"-o", file, p.source})...)
		cmd.Dir = b.Root
		// An interrupted go leaves its temporary files.
		cmd.Env = slices.Concat(os.Environ(), env, []string{"GOTMPDIR=" + work})
		if _, err := toolchain.Output(cmd); err != nil {
			return fmt.Errorf("cannot compile %s for %s: %w", p.name, platform, err)
		}
		return nil
	})
}

// BuildImage writes the program's image for one platform to file, as an
// archive that `docker load` reads.
func (b Builder) BuildImage(ctx context.Context, p Program, platform v1.Platform, file string) error {
	return inWorkFolder(func(work string) error {
		compiled := filepath.Join(work, p.name)
		if err := b.Compile(ctx, p, platform, compiled); err != nil {
			return err
		}
		binary, err := os.ReadFile(compiled)
		if err != nil {
			return fmt.Errorf("cannot read the binary: %w", err)
		}
		img, err := p.image(binary, platform)
		if err != nil {
			return fmt.Errorf("cannot build the image: %w", err)
		}
		tag, err := name.NewTag(p.name + ":" + b.Version)
		if err != nil {
			return fmt.Errorf("cannot name the image: %w", err)
		}
		if err := tarball.WriteToFile(file, tag, img); err != nil {
			return fmt.Errorf("cannot write the image: %w", err)
		}
		return nil
	})
}

func inWorkFolder(do func(folder string) error) error {
	work, err := os.MkdirTemp("", "appenv-image-")
	if err != nil {
		return fmt.Errorf("cannot create a work folder: %w", err)
	}
	defer func() { _ = os.RemoveAll(work) }()
	return do(work)
}

// Push uploads package files, one for each platform, under one tag.
func (b Builder) Push(ctx context.Context, tag string, files ...string) error {
	args := []string{"xpkg", "push"}
	for _, file := range files {
		// The CLI splits this flag at unescaped commas.
		args = append(args, "--package-files", strings.ReplaceAll(file, ",", `\,`))
	}
	if _, err := toolchain.Output(exec.CommandContext(ctx, b.CLI, append(args, tag)...)); err != nil {
		return fmt.Errorf("cannot push %s: %w", tag, err)
	}
	return nil
}
