package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/acme/function-appenv/test/rigs/node"
	"github.com/acme/function-appenv/tools/toolchain"
)

// NodeOptions say how to start a sandbox with a real node.
type NodeOptions struct {
	// Backups adds the Barman Cloud plugin, and an ObjectStore named
	// [BackupStore] in each team's namespace.
	Backups bool
	// Addons adds Flux, stand-ins for provider-helm and provider-opentofu, and all that
	// example/addons deploys. It needs [Options.CRDs].
	Addons bool
	// Java adds [node.JavaImage] to the node's images.
	Java bool
}

// The parts of a node that keep a log.
const (
	Machine    = "machine"
	Containerd = "containerd"
	Kubelet    = "kubelet"
	Proxy      = "kube-proxy"
	Scheduler  = "kube-scheduler"
	DNS        = "coredns"
	Volumes    = "volumes"
)

var nodeUsers = []struct{ part, name, group string }{
	{Kubelet, "system:node:" + node.Name, "system:nodes"},
	{Proxy, "system:kube-proxy", "system:authenticated"},
	{Scheduler, "system:kube-scheduler", "system:authenticated"},
	// It needs what kube-proxy's role reads, and namespaces.
	{DNS, "coredns", "system:masters"},
}

// apiServerForPods overrides the flags that keep the API server on loopback.
// The machine has no other network than its pods'.
var apiServerForPods = []string{
	"--bind-address=0.0.0.0", "--advertise-address=" + node.Address,
	"--endpoint-reconciler-type=lease", "--kubelet-preferred-address-types=InternalIP",
}

func (s *Sandbox) startOnNode(ctx context.Context) error {
	o := s.options
	if o.Scope != ScopeNamespaced {
		return errors.New("cannot serve claims on a node: they work only on AWS")
	}
	if err := node.ThisHost().Check(s.root, o.Dir); err != nil {
		return err
	}
	if err := s.claim(ctx); err != nil {
		return err
	}
	var err error
	if s.programs, err = toolchain.Find(ctx, o.Progress, "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "helm", "crossplane"); err != nil {
		return err
	}
	parts, err := node.Install(ctx, o.Progress, s.root, o.Node.Backups)
	if err != nil {
		return err
	}
	if o.Node.Java {
		archive, err := node.InstallJava(ctx, o.Progress, s.root)
		if err != nil {
			return err
		}
		parts.Images = append(parts.Images, archive)
	}
	if o.Node.Addons {
		archive, err := s.prepareAddons(ctx)
		if err != nil {
			return err
		}
		parts.Images = append(parts.Images, archive)
	}
	if err := s.choosePorts(ctx); err != nil {
		return err
	}
	if err := s.step(ctx, "make the node's namespaces", s.bootMachine); err != nil {
		return err
	}

	g, gctx := errgroup.WithContext(ctx)
	g.Go(func() error {
		return s.step(gctx, "publish appenv's packages", func(ctx context.Context) error { return s.publish(ctx, s.source) })
	})
	g.Go(func() error {
		if err := s.step(gctx, "start Kubernetes and the kubelet", func(ctx context.Context) error { return s.startNode(ctx, parts) }); err != nil {
			return err
		}
		g.Go(func() error { return s.step(gctx, "install CloudNativePG", s.installOperator) })
		return s.step(gctx, "install Crossplane", s.installCrossplane)
	})
	if err := g.Wait(); err != nil {
		return err
	}
	return s.installOnNode(ctx, parts)
}

func (s *Sandbox) installOnNode(ctx context.Context, parts node.Parts) error {
	o := s.options
	if o.Node.Addons {
		if err := s.step(ctx, "start Flux and the providers' stand-ins", s.installAddonControllers); err != nil {
			return err
		}
		if err := s.step(ctx, "publish the example's add-ons", s.publishExample); err != nil {
			return err
		}
	}
	if err := s.step(ctx, "install the chart", s.installChartOnNode); err != nil || !o.Node.Backups {
		return err
	}
	return s.step(ctx, "set up backups", func(ctx context.Context) error { return s.installBackups(ctx, parts.Rclone) })
}

// bootMachine also opens the only ways in, on the host's loopback: the API
// server, and the registry, which pods see at the node's address.
func (s *Sandbox) bootMachine(ctx context.Context) error {
	log, err := s.openLog(Machine)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	if s.machine, err = node.Boot(s.path("node"), s.path("logs", "pods"), log); err != nil {
		return fmt.Errorf("%w\n%s", err, s.logTail(Machine))
	}
	s.onStop(s.machine.Stop)

	registry, err := s.startRegistry(ctx)
	if err != nil {
		return fmt.Errorf("cannot start the registry: %w", err)
	}
	forPods, err := s.machine.Listen(ctx, nodeRegistry)
	if err != nil {
		return err
	}
	go func() { _ = registry.Serve(forPods) }()
	return s.forward(ctx, s.ports.apiServer, address(s.ports.apiServer))
}

func (s *Sandbox) forward(ctx context.Context, port int, to string) error {
	listener, err := listen(ctx, port)
	if err != nil {
		return err
	}
	s.onStop(listener.Close)
	go s.machine.Forward(s.life, listener, to)
	return nil
}

// DialNode connects to an address on the node's networks, such as a pod's.
func (s *Sandbox) DialNode(ctx context.Context, network, address string) (net.Conn, error) {
	return s.machine.Dial(ctx, network, address)
}

func (s *Sandbox) startNode(ctx context.Context, parts node.Parts) error {
	files, err := node.Config{
		Dir: s.path("node"), Runtime: parts.Runtime, Registry: nodeRegistry,
		ProxyKubeconfig: s.kubeconfig(Proxy), DNSKubeconfig: s.kubeconfig(DNS),
	}.Files()
	if err != nil {
		return err
	}
	if err := s.writeFiles("node", files); err != nil {
		return err
	}
	usr := filepath.Join(parts.Runtime, "usr")
	env := []string{"PATH=" + usr + "/bin:" + usr + "/sbin:" + os.Getenv("PATH")}

	g, gctx := errgroup.WithContext(ctx)
	g.Go(func() error { return s.startKubernetes(gctx) })
	g.Go(func() error { return s.startContainerd(gctx, usr+"/bin", env, parts.Images) })
	if err := g.Wait(); err != nil {
		return err
	}

	program := func(name string) string { return filepath.Join(parts.Kubelet, name) }
	nftLibraries := "LD_LIBRARY_PATH=" + usr + "/lib/x86_64-linux-gnu:" + parts.Runtime + "/lib/x86_64-linux-gnu"
	err = errors.Join(
		s.launch(Kubelet, program(Kubelet), env, "--config="+s.path("node", "kubelet.yaml"), "--kubeconfig="+s.kubeconfig(Kubelet), "--node-ip="+node.Address),
		s.launch(Scheduler, s.programs[Scheduler], nil, "--kubeconfig="+s.kubeconfig(Scheduler), "--leader-elect=false", "--secure-port=0"),
		s.launch(Proxy, program(Proxy), append(env, nftLibraries), "--config="+s.path("node", "kube-proxy.yaml")),
		s.launch(DNS, program(DNS), nil, "-conf", s.path("node", "Corefile")),
		s.create(ctx, node.StorageClass()))
	if err != nil {
		return err
	}
	log, err := s.openLog(Volumes)
	if err != nil {
		return err
	}
	s.onStop(log.Close)
	go s.machine.ProvisionVolumes(s.life, s.kube, log)
	return s.await(ctx, Kubelet, s.allReport("v1", "Node", "Ready", nameIs(node.Name)))
}

func (s *Sandbox) startContainerd(ctx context.Context, bin string, env, archives []string) error {
	if err := s.launch(Containerd, filepath.Join(bin, "containerd"), env, "--config", s.path("node", "containerd.toml")); err != nil {
		return err
	}
	for _, archive := range archives {
		ctr, args := s.machine.Enter(filepath.Join(bin, "ctr"), "--namespace=k8s.io", "--connect-timeout="+time.Minute.String(), "images", "import", archive)
		if _, err := toolchain.Output(s.command(ctx, ctr, env, args...)); err != nil {
			return fmt.Errorf("cannot import the images: %w\n%s", err, s.logTail(Containerd))
		}
	}
	return nil
}
