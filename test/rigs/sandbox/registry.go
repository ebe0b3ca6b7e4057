package sandbox

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"runtime"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/tools/image"
)

const packageVersion = "v0.0.0-sandbox"

func (s *Sandbox) packageTag() string {
	return address(s.ports.registry) + "/acme/function-appenv:" + packageVersion
}

// publishFunction pushes the package to the sandbox's registry, pulls it back
// and unpacks its binary, so that what runs is what a cluster would run.
func (s *Sandbox) publishFunction(ctx context.Context) error {
	if _, err := s.startRegistry(ctx); err != nil {
		return fmt.Errorf("cannot start the registry: %w", err)
	}
	if err := s.writeFiles("function", nil); err != nil {
		return err
	}

	builder := image.Builder{Root: s.source, CLI: s.programs["crossplane"], Version: packageVersion}
	file := s.options.Package
	if file == "" {
		file = s.path("function", "function-appenv.xpkg")
		if err := builder.Build(ctx, host, file); err != nil {
			return err
		}
	}
	if err := builder.Push(ctx, s.packageTag(), file); err != nil {
		return err
	}
	return unpack(ctx, s.packageTag(), file, s.functionBinary())
}

// Publish builds this checkout's function under a version, and pushes it to a channel's
// repository. It returns the package, for the chart's values. Without a node, it also runs
// it at once, in place of the channel's last.
func (s *Sandbox) Publish(ctx context.Context, channel v1alpha1.Channel, version string) (string, error) {
	function, part, start := functionName, Function, s.StartFunction
	if channel == v1alpha1.ChannelCanary {
		function, part, start = canaryName, Canary, s.startCanary
	}
	builder := image.Builder{Root: s.root, CLI: s.programs["crossplane"], Version: version}
	file, path := s.path(function+"-"+version+".xpkg"), "/acme/"+function+":"+version
	tag := address(s.ports.registry) + path
	if err := builder.Build(ctx, host, file); err != nil {
		return "", err
	}
	if err := builder.Push(ctx, tag, file); err != nil || s.machine != nil {
		return nodeRegistry + path, err
	}
	s.kill(part)
	if err := unpack(ctx, tag, file, s.path("function", function)); err != nil {
		return "", err
	}
	return tag, start(ctx)
}

var host = v1.Platform{OS: runtime.GOOS, Architecture: runtime.GOARCH}

// unpack pulls the package that was pushed from file, and writes its program to binary.
func unpack(ctx context.Context, reference, file, binary string) error {
	tag, err := name.NewTag(reference)
	if err != nil {
		return err
	}
	img, err := remote.Image(tag, remote.WithContext(ctx))
	if err != nil {
		return fmt.Errorf("cannot pull %s: %w", tag, err)
	}
	config, err := img.ConfigFile()
	if err != nil {
		return fmt.Errorf("cannot pull %s: %w", tag, err)
	}
	if platform := config.Platform(); platform == nil || !platform.Satisfies(host) {
		return fmt.Errorf("%s is for %s/%s, and this machine is %s", file, config.OS, config.Architecture, host)
	}
	return image.ExtractEntrypoint(img, binary)
}

func (s *Sandbox) startRegistry(ctx context.Context) (*http.Server, error) {
	out, err := s.openLog(Registry)
	if err != nil {
		return nil, err
	}
	s.onStop(out.Close)
	listener, err := listen(ctx, s.ports.registry)
	if err != nil {
		return nil, err
	}
	logger := log.New(out, "", log.LstdFlags)
	server := &http.Server{Handler: registry.New(registry.Logger(logger)), ErrorLog: logger, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	s.onStop(server.Close)
	return server, nil
}
