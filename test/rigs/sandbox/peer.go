package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/tools/image"
	"github.com/acme/function-appenv/tools/toolchain"
)

// InstallPeer installs another function, such as [toolchain.PatchAndTransform],
// and a Composition that calls it. Like ours, it has a revision of its own and
// is called over mutual TLS. Its log goes by its name.
func (s *Sandbox) InstallPeer(ctx context.Context, name string, composition *unstructured.Unstructured) error {
	return s.step(ctx, "install "+name, func(ctx context.Context) error {
		endpoint, err := s.startPeer(ctx, name)
		if err != nil {
			return err
		}
		tag, err := s.publishPeer(ctx, name)
		if err != nil {
			return err
		}
		function := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "pkg.crossplane.io/v1", "kind": "Function",
			"metadata": map[string]any{"name": name}, "spec": map[string]any{"package": tag},
		}}
		if err := s.create(ctx, function); err != nil {
			return err
		}
		healthy := s.allReport("pkg.crossplane.io/v1", "Function", "Healthy", client.MatchingFields{"metadata.name": name})
		err = s.await(ctx, Crossplane, func(ctx context.Context) error {
			return errors.Join(s.announcePeer(ctx, name, endpoint), healthy(ctx))
		})
		if err != nil {
			return err
		}
		if err := s.create(ctx, composition); err != nil {
			return err
		}
		revisions := client.MatchingLabels{"crossplane.io/composition-name": composition.GetName()}
		return s.await(ctx, Crossplane, s.allReport("apiextensions.crossplane.io/v1", "CompositionRevision", "ValidPipeline", revisions))
	})
}

// startPeer lends it our function's certificate, which is for loopback.
func (s *Sandbox) startPeer(ctx context.Context, name string) (endpoint string, err error) {
	programs, err := toolchain.Find(ctx, s.options.Progress, name)
	if err != nil {
		return "", err
	}
	free, err := listen(ctx, 0)
	if err != nil {
		return "", fmt.Errorf("cannot find a free port: %w", err)
	}
	port := free.Addr().(*net.TCPAddr).Port //nolint:forcetypeassert // The listener is a TCP one.
	if err := free.Close(); err != nil {
		return "", err
	}
	endpoint = address(port)
	if err := s.launch(name, programs[name], nil, "--address="+endpoint, "--tls-certs-dir="+s.path("function", "tls")); err != nil {
		return "", err
	}
	return endpoint, s.await(ctx, name, s.accepts(port))
}

// publishPeer pushes a package that only names the function: no pod runs it.
func (s *Sandbox) publishPeer(ctx context.Context, name string) (tag string, err error) {
	const metadata = `{apiVersion: meta.pkg.crossplane.io/v1, kind: Function, metadata: {name: %q}, spec: {capabilities: [composition]}}`
	if err := s.writeFiles(name, map[string][]byte{"crossplane.yaml": fmt.Appendf([]byte("---\n"), metadata, name)}); err != nil {
		return "", err
	}
	cli, file := s.programs["crossplane"], s.path(name+".xpkg")
	if _, err := toolchain.Output(s.command(ctx, cli, nil, "xpkg", "build", "--package-root", s.path(name), "--package-file", file)); err != nil {
		return "", fmt.Errorf("cannot build its package: %w", err)
	}
	tag = address(s.ports.registry) + "/peers/" + name + ":" + packageVersion
	return tag, image.Builder{CLI: cli}.Push(ctx, tag, file)
}

// announcePeer writes the peer's address to its revision, once there is one.
func (s *Sandbox) announcePeer(ctx context.Context, name, endpoint string) error {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(functionRevisions)
	if err := s.kube.List(ctx, list, client.MatchingLabels{"pkg.crossplane.io/package": name}); err != nil {
		return err
	}
	if len(list.Items) == 0 {
		return fmt.Errorf("%s has no revision", name)
	}
	return s.announce(ctx, list.Items[0], endpoint)
}
