package sandbox

import (
	"context"
	"fmt"
	"net"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/test/rigs/node"
	"github.com/acme/function-appenv/tools/image"
)

// nodeRegistry is where the node reaches the sandbox's registry.
const nodeRegistry = node.Address + ":5000"

// publish does what `make push` does in a checkout, for this machine's platform.
func (s *Sandbox) publish(ctx context.Context, checkout string) error {
	if err := s.writeFiles("packages", nil); err != nil {
		return err
	}
	// Crossplane and the kubelet fetch a tag only once.
	version := fmt.Sprintf("%s.%d", packageVersion, time.Now().Unix())
	builder := image.Builder{Root: checkout, CLI: s.programs["crossplane"], Version: version}
	platform := v1.Platform{OS: "linux", Architecture: "amd64"}
	function, server := "/acme/function-appenv:"+version, "/acme/appenv:"+version
	s.source, s.published.function = checkout, nodeRegistry+function

	file := s.path("packages", "function-appenv.xpkg")
	if err := builder.Build(ctx, platform, file); err != nil {
		return err
	}
	if err := builder.Push(ctx, address(s.ports.registry)+function, file); err != nil || len(s.replicas) == 0 {
		return err
	}
	file, s.published.server = s.path("packages", "appenv.tar"), nodeRegistry+server
	if err := builder.BuildImage(ctx, image.Server, platform, file); err != nil {
		return err
	}
	return image.PushImages(ctx, address(s.ports.registry)+server, file)
}

func (s *Sandbox) nodeValues() map[string]any {
	// The scheduler adds requests up, and the usual ones would fill two cores.
	sizes := map[string]any{}
	for i, size := range []string{"small", "medium", "large"} {
		sizes[size] = map[string]any{"milliCpu": 50 + 10*i, "memoryMiB": 256 << i}
	}
	server := map[string]any{}
	if s.published.server != "" {
		server = map[string]any{"image": s.published.server, "replicas": 1}
	}
	settings := map[string]any{"dbVersions": []string{"17", "16"}, "onprem": map[string]any{
		"dbImage": node.PostgresImage, "cacheImage": node.ValkeyImage, "dbSizes": sizes, "cacheSizes": sizes,
	}}
	if s.options.Node.Backups {
		backup := map[string]any{"method": "plugin", "objectStore": BackupStore}
		settings["targets"] = map[string]any{ArchivedTarget: map[string]any{"onprem": map[string]any{"backup": backup}}}
	}
	return map[string]any{
		"function": map[string]any{"package": s.published.function},
		"server":   server,
		"teams":    sampleTeams(),
		"clouds":   map[string]any{"aws": map[string]any{"enabled": false}, "onprem": map[string]any{"enabled": true}},
		"settings": settings,
	}
}

// UpgradeOnNode publishes this checkout and upgrades the chart to it, after a
// start from [Options.Source]. It returns once only the new pods run.
func (s *Sandbox) UpgradeOnNode(ctx context.Context) error {
	if err := s.publish(ctx, s.root); err != nil {
		return err
	}
	if err := s.UpgradeChart(ctx, s.options.Values); err != nil {
		return err
	}
	return s.await(ctx, Kubelet, func(ctx context.Context) error {
		pods := &corev1.PodList{}
		if err := s.kube.List(ctx, pods, client.InNamespace(systemNamespace), client.MatchingLabels{"pkg.crossplane.io/function": functionName}); err != nil {
			return err
		}
		for _, pod := range pods.Items {
			if running := pod.Spec.Containers[0].Image; running != s.published.function {
				return fmt.Errorf("pod %s runs %s", pod.Name, running)
			}
		}
		return s.allReport("v1", "Pod", "Ready", client.MatchingLabels{"pkg.crossplane.io/function": functionName})(ctx)
	})
}

func (s *Sandbox) installChartOnNode(ctx context.Context) error {
	if err := s.firstInstall(ctx); err != nil {
		return err
	}
	if err := s.awaitDeployments(ctx, systemNamespace); err != nil || len(s.replicas) == 0 {
		return err
	}
	service := &corev1.Service{}
	if err := s.kube.Get(ctx, client.ObjectKey{Namespace: systemNamespace, Name: serverAccount}, service); err != nil {
		return err
	}
	portal := s.replicas[0]
	if portal.release != nil {
		if err := portal.release(); err != nil {
			return err
		}
	}
	if err := s.forward(ctx, portal.port, net.JoinHostPort(service.Spec.ClusterIP, "80")); err != nil {
		return err
	}
	return s.await(ctx, Proxy, answers(s.ServerURL(0)+"/readyz"))
}
