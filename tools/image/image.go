// Package image builds the function's Crossplane package and the server's
// container image, with no Docker daemon and no base image.
package image

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// A Program is what one image runs.
type Program struct {
	name, source string
	arguments    []string
	ports        []string
	buildFlags   []string
}

// The Dockerfile repeats these and the user, and a test keeps the two in step.
var (
	// Function is the composition function. gRPC's trace pages use templates, for whose sake
	// the linker would keep every method of every type.
	Function = Program{name: "function", source: ".", ports: []string{"9443/tcp"}, buildFlags: []string{"-tags", "grpcnotrace"}}
	// Server is the appenv command, which serves unless given other arguments.
	Server = Program{name: "appenv", source: "./cmd/appenv", arguments: []string{"serve"}, ports: []string{"8080/tcp", "9090/tcp"}}
)

// Provider is the Terraform provider, which is compiled like them and has no image.
var Provider = Program{name: "the Terraform provider", source: "./cmd/terraform-provider-appenv"}

// user is numeric, so that Kubernetes can verify runAsNonRoot.
const user = "65532:65532"

// image returns an image that holds nothing but the binary. It records no
// time, so the same binary always gives the same digest.
func (p Program) image(binary []byte, platform v1.Platform) (v1.Image, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	err := w.WriteHeader(&tar.Header{
		Name:    p.name,
		Mode:    0o755,
		Size:    int64(len(binary)),
		ModTime: time.Unix(0, 0),
	})
	if err != nil {
		return nil, err
	}
	if _, err := w.Write(binary); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(archive.Bytes())), nil
	}, tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}

	ports := map[string]struct{}{}
	for _, port := range p.ports {
		ports[port] = struct{}{}
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           platform.OS,
		Architecture: platform.Architecture,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:         user,
			Entrypoint:   []string{"/" + p.name},
			Cmd:          p.arguments,
			ExposedPorts: ports,
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// ReadFile returns the file at an absolute path in the image.
func ReadFile(img v1.Image, path string) ([]byte, error) {
	files := mutate.Extract(img)
	defer func() { _ = files.Close() }()
	for r := tar.NewReader(files); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("cannot find %s in the image", path)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the image: %w", err)
		}
		if "/"+strings.TrimPrefix(header.Name, "/") == path {
			return io.ReadAll(r)
		}
	}
}

// ExtractEntrypoint writes the program that the image runs to file.
func ExtractEntrypoint(img v1.Image, file string) error {
	config, err := img.ConfigFile()
	if err != nil {
		return fmt.Errorf("cannot read the image's configuration: %w", err)
	}
	if len(config.Config.Entrypoint) == 0 {
		return errors.New("cannot run the image: it has no entrypoint")
	}
	binary, err := ReadFile(img, config.Config.Entrypoint[0])
	if err != nil {
		return err
	}
	return os.WriteFile(file, binary, 0o700) //nolint:gosec // It is a program.
}
