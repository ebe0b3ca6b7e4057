// Command release builds the command line and the Terraform provider for each platform, packs
// the chart, and writes the checksums of a release. `make release` runs it after `make xpkg`.
package main

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/acme/function-appenv/tools/image"
	"github.com/acme/function-appenv/tools/toolchain"
)

const everyPlatform = "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64"

func main() {
	dist := flag.String("dist", "dist", "folder to write to")
	version := flag.String("version", "", "semantic version, such as v1.2.3")
	platforms := flag.String("platforms", "", "with spaces between (default "+everyPlatform+")")
	flag.Parse()
	if err := run(*dist, *version, strings.Fields(cmp.Or(*platforms, everyPlatform))); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(dist, version string, platforms []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root, err := toolchain.Root()
	if err := cmp.Or(err, image.CheckVersion(version), os.MkdirAll(dist, 0o750)); err != nil {
		return err
	}
	programs, err := toolchain.Find(ctx, os.Stderr, "helm")
	if err != nil {
		return err
	}
	number, builder := strings.TrimPrefix(version, "v"), image.Builder{Root: root, Version: version}
	files := []string{filepath.Join(dist, "appenv-"+number+".tgz")}
	if _, err := toolchain.Output(exec.CommandContext(ctx, programs["helm"], "package", filepath.Join(root, "deploy", "chart"), "--version", number, "--app-version", version, "--destination", dist)); err != nil {
		return err
	}
	for _, platform := range platforms {
		system, architecture, _ := strings.Cut(platform, "/")
		for name, program := range map[string]image.Program{"appenv": image.Server, "terraform-provider-appenv": image.Provider} {
			// The provider's archive is named as a mirror or a registry expects.
			archive := filepath.Join(dist, strings.Join([]string{name, number, system, architecture}, "_")+".zip")
			if system == "windows" {
				name += ".exe"
			}
			fmt.Println("Building", archive)
			if err := pack(archive, name, func(file string) error {
				return builder.Compile(ctx, program, v1.Platform{OS: system, Architecture: architecture}, file)
			}); err != nil {
				return err
			}
			files = append(files, archive)
		}
	}
	for _, pattern := range []string{"function-appenv-*.xpkg", "appenv-*.tar"} {
		packages, _ := filepath.Glob(filepath.Join(dist, pattern)) // The patterns are sound.
		files = append(files, packages...)
	}
	return writeChecksums(filepath.Join(dist, "SHA256SUMS"), files)
}

// pack records no time, so the same program always gives the same archive.
func pack(archive, name string, compile func(file string) error) error {
	work, err := os.MkdirTemp("", "appenv-release-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	if err := compile(filepath.Join(work, name)); err != nil {
		return err
	}
	program, errRead := os.ReadFile(filepath.Join(work, name))
	file, err := os.Create(archive)
	if err = cmp.Or(errRead, err); err != nil {
		return err
	}
	packed, header := zip.NewWriter(file), &zip.FileHeader{Name: name, Method: zip.Deflate}
	header.SetMode(0o755)
	entry, err := packed.CreateHeader(header)
	if err == nil {
		_, err = entry.Write(program)
	}
	return cmp.Or(err, packed.Close(), file.Close())
}

func writeChecksums(path string, files []string) error {
	var sums strings.Builder
	for _, file := range slices.Sorted(slices.Values(files)) {
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(content), filepath.Base(file))
	}
	fmt.Println("Writing", path)
	return os.WriteFile(path, []byte(sums.String()), 0o600)
}
