package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/node"
	"github.com/acme/function-appenv/tools/toolchain"
)

// The Deployments of the stand-ins, in Crossplane's namespace.
const (
	HelmStandIn = "provider-helm"
	TofuStandIn = "provider-opentofu"
)

const fluxNamespace = "flux-system"

// prepareAddons gets the programs that add-ons need, and returns the stand-ins' image.
func (s *Sandbox) prepareAddons(ctx context.Context) (archive string, err error) {
	if s.options.CRDs == "" {
		return "", errors.New("add-ons need the providers' real CRDs: run `make crds`, and set APPENV_PROVIDER_CRDS to the folder that it prints")
	}
	found, err := toolchain.Find(ctx, s.options.Progress, toolchain.OpenTofu, toolchain.SourceController, toolchain.KustomizeController)
	if err != nil {
		return "", err
	}
	maps.Copy(s.programs, found)
	if s.programs["standin"], err = s.compile(ctx, "./test/rigs/standin"); err != nil {
		return "", err
	}
	return node.InstallStandIns(ctx, s.options.Progress, s.root, s.programs)
}

// compile builds a program for the node. Go leaves an up-to-date one as it is.
func (s *Sandbox) compile(ctx context.Context, pkg string) (string, error) {
	path := filepath.Join(s.root, ".tools", "bin", filepath.Base(pkg))
	cmd := exec.CommandContext(ctx, "go", "build", "-o", path, pkg)
	cmd.Dir, cmd.Env = s.root, append(os.Environ(), "CGO_ENABLED=0")
	_, err := toolchain.Output(cmd)
	return path, err
}

func (s *Sandbox) installAddonControllers(ctx context.Context) error {
	crds := []string{filepath.Join(s.options.CRDs, "helm"), filepath.Join(s.options.CRDs, "opentofu")}
	for _, name := range []string{toolchain.SourceController, toolchain.KustomizeController} {
		dir, _, err := toolchain.Module(ctx, name)
		if err != nil {
			return err
		}
		crds = append(crds, filepath.Join(dir, "config", "crd", "bases"))
	}
	if _, err := envtest.InstallCRDs(s.Admin.Config, envtest.CRDInstallOptions{Paths: crds, ErrorIfPathMissing: true, MaxTime: patience}); err != nil {
		return fmt.Errorf("cannot install the CRDs: %w", err)
	}
	for name, words := range map[string][]string{HelmStandIn: {"helm", "helm.m.crossplane.io"}, TofuStandIn: {"tofu", "opentofu.m.upbound.io"}} {
		manifests := strings.NewReplacer("NAME", name, "MODE", words[0], "GROUP", words[1], "IMAGE", node.StandInImage).Replace(standInManifests)
		if err := s.createAll(ctx, []byte(manifests), func(object.Object) bool { return true }); err != nil {
			return err
		}
	}
	return errors.Join(s.startFlux(ctx), s.serveModules(ctx))
}

// standInManifests give a stand-in what Crossplane's RBAC manager gives a provider.
const standInManifests = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: NAME, namespace: crossplane-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: NAME}
rules:
  - {apiGroups: [GROUP], resources: ["*"], verbs: [get, list, watch, update, patch, create]}
  - {apiGroups: ["", coordination.k8s.io], resources: [secrets, configmaps, events, leases], verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: NAME}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: NAME}
subjects: [{kind: ServiceAccount, name: NAME, namespace: crossplane-system}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME, namespace: crossplane-system}
spec:
  selector: {matchLabels: {app: NAME}}
  strategy: {type: Recreate}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      serviceAccountName: NAME
      volumes: [{name: tmp, emptyDir: {}}]
      containers:
        - name: standin
          image: IMAGE
          args: [MODE]
          volumeMounts: [{name: tmp, mountPath: /tmp}]
          resources: {requests: {cpu: 100m}}
          env:
            - {name: HOME, value: /tmp}
            - {name: TF_CLI_CONFIG_FILE, value: /etc/tofurc}
            - {name: CHECKPOINT_DISABLE, value: "1"}
`

// startFlux runs the two controllers as processes of the node, as cluster administrators,
// which is how Flux installs them.
func (s *Sandbox) startFlux(ctx context.Context) error {
	// They link the clouds' libraries, which must not look for a metadata service.
	env := []string{
		"KUBECONFIG=" + s.Admin.Kubeconfig, "HOME=/run", "RUNTIME_NAMESPACE=" + fluxNamespace,
		"AWS_EC2_METADATA_DISABLED=true", "GCE_METADATA_HOST=" + moduleServer,
	}
	const storage, artifacts = "/var/lib/flux", loopback + ":9090"
	quiet := []string{"--metrics-addr=0", "--health-addr=0"}
	return errors.Join(
		s.create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fluxNamespace}}),
		os.MkdirAll(s.machine.Path(storage), 0o700),
		s.launch(toolchain.SourceController, s.programs[toolchain.SourceController], env,
			append(quiet, "--storage-path="+storage, "--storage-addr="+artifacts, "--storage-adv-addr="+artifacts)...),
		s.launch(toolchain.KustomizeController, s.programs[toolchain.KustomizeController], env, quiet...))
}

// RestartPods deletes the pods in Crossplane's namespace with that app label, such as
// [TofuStandIn] or [Crossplane], and returns once their successors are ready.
func (s *Sandbox) RestartPods(ctx context.Context, app string) error {
	selected := []client.ListOption{client.InNamespace(systemNamespace), client.MatchingLabels{"app": app}}
	old := &corev1.PodList{}
	if err := s.kube.List(ctx, old, selected...); err != nil || len(old.Items) == 0 {
		return errors.Join(err, fmt.Errorf("cannot find a pod of %s", app))
	}
	for _, pod := range old.Items {
		if err := s.kube.Delete(ctx, &pod, client.GracePeriodSeconds(1)); err != nil {
			return err
		}
	}
	return s.await(ctx, Kubelet, func(ctx context.Context) error {
		for _, pod := range old.Items {
			if s.kube.Get(ctx, client.ObjectKeyFromObject(&pod), &corev1.Pod{}) == nil {
				return fmt.Errorf("pod %s is still there", pod.Name)
			}
		}
		return s.allReport("v1", "Pod", "Ready", selected[1])(ctx)
	})
}
