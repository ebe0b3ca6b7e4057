package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/internal/object"
)

// helm acts with one kubeconfig. Like the provider, it counts a failed release as up to date
// if its chart and values are.
type helm struct{ kubeconfig string }

func connectHelm(ctx context.Context, kube client.Reader, r *managedResource) (managed.TypedExternalClient[*managedResource], error) {
	h := helm{filepath.Join(os.TempDir(), string(r.UID))}
	config, err := configuration(ctx, kube, "helm.m.crossplane.io", r)
	if err != nil {
		return nil, err
	}
	return h, writeCredentials(ctx, kube, config.Child("credentials"), h.kubeconfig)
}

func (h helm) run(ctx context.Context, r *managedResource, input []byte, args ...string) (object.Object, error) {
	namespace := cmp.Or(r.Spec.ForProvider.Text("namespace"), r.Namespace)
	cmd := exec.CommandContext(ctx, "helm", append(args, "--kubeconfig="+h.kubeconfig, "--namespace="+namespace)...)
	// Otherwise Helm would take the pod's own account where the kubeconfig is silent.
	cmd.Stdin, cmd.Env = bytes.NewReader(input), append(os.Environ(), "KUBERNETES_SERVICE_HOST=")
	out, err := output(cmd)
	var printed object.Object
	if start := bytes.IndexByte(out, '{'); err == nil && start >= 0 {
		err = json.Unmarshal(out[start:], &printed)
	}
	return printed, err
}

func (h helm) Observe(ctx context.Context, r *managedResource) (managed.ExternalObservation, error) {
	release, err := h.run(ctx, r, nil, "status", meta.GetExternalName(r), "--output=json")
	if err != nil && strings.Contains(err.Error(), "release: not found") {
		return managed.ExternalObservation{}, nil
	}
	chart, errChart := h.run(ctx, r, nil, "get", "metadata", meta.GetExternalName(r), "--output=json")
	if err := cmp.Or(err, errChart); err != nil {
		return managed.ExternalObservation{}, fmt.Errorf("failed to get last helm release: %w", err)
	}
	report(r, release)

	asked, state := r.Spec.ForProvider, release.Text("info.status")
	current := !strings.HasPrefix(state, "pending") && chart.Text("chart") == asked.Text("chart.name") && chart.Text("version") == asked.Text("chart.version") &&
		object.Equal(map[string]any(release.Child("config")), map[string]any(asked.Child("values")))
	if r.SetConditions(xpv2.Unavailable()); current && state == "deployed" {
		r.SetConditions(xpv2.Available())
	}
	return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: current}, nil
}

func report(r *managedResource, release object.Object) {
	r.Status.AtProvider = object.Object{"state": release.Text("info.status"), "releaseDescription": release.Text("info.description"), "revision": release.Int("version")}
}

func (h helm) deploy(ctx context.Context, r *managedResource, action string) error {
	asked := r.Spec.ForProvider
	args := []string{
		action, meta.GetExternalName(r), asked.Text("chart.repository") + "/" + asked.Text("chart.name"), "--version=" + asked.Text("chart.version"),
		"--values=-", "--output=json", "--timeout=" + cmp.Or(asked.Text("waitTimeout"), "5m"), "--plain-http=" + strconv.FormatBool(asked.Bool("plainHTTP")),
	}
	if asked.Bool("wait") {
		args = append(args, "--wait")
	}
	if action == "upgrade" {
		args = append(args, "--reset-values")
	} else if !asked.Bool("skipCreateNamespace") {
		args = append(args, "--create-namespace")
	}
	values, errValues := json.Marshal(asked.Ensure("values"))
	release, err := h.run(ctx, r, values, args...)
	if err := errors.Join(errValues, err); err != nil {
		// The library, which the provider calls, prints no progress before its error.
		_, cause, _ := strings.Cut(err.Error(), "Error: ")
		return fmt.Errorf("failed to %s release: %s", action, cmp.Or(cause, err.Error()))
	}
	report(r, release)
	return nil
}

func (h helm) Create(ctx context.Context, r *managedResource) (managed.ExternalCreation, error) {
	return managed.ExternalCreation{}, h.deploy(ctx, r, "install")
}

func (h helm) Update(ctx context.Context, r *managedResource) (managed.ExternalUpdate, error) {
	return managed.ExternalUpdate{}, h.deploy(ctx, r, "upgrade")
}

func (h helm) Delete(ctx context.Context, r *managedResource) (managed.ExternalDelete, error) {
	args := []string{"uninstall", meta.GetExternalName(r)}
	if r.Spec.ForProvider.Bool("wait") {
		args = append(args, "--wait")
	}
	_, err := h.run(ctx, r, nil, args...)
	return managed.ExternalDelete{}, err
}

func (h helm) Disconnect(context.Context) error { return os.Remove(h.kubeconfig) }
