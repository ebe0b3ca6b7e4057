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
	"regexp"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/internal/object"
)

// tofu works in a folder that lasts for one reconcile, so all that it remembers is in its backend.
type tofu struct {
	dir       string
	variables []string
}

const variablesFile = "-var-file=crossplane.tfvars.json"

func connectTofu(ctx context.Context, kube client.Reader, r *managedResource) (managed.TypedExternalClient[*managedResource], error) {
	t, asked := tofu{dir: filepath.Join(os.TempDir(), string(r.UID)), variables: os.Environ()}, r.Spec.ForProvider
	config, err := configuration(ctx, kube, "opentofu.m.upbound.io", r)
	if err := cmp.Or(err, os.RemoveAll(t.dir), os.Mkdir(t.dir, 0o700)); err != nil {
		return nil, err
	}
	for _, item := range asked.List("env") {
		t.variables = append(t.variables, object.From(item).Text("name")+"="+object.From(item).Text("value"))
	}
	if _, err := t.run(ctx, "init", "-from-module="+asked.Text("module"), "-backend=false"); err != nil {
		return nil, fmt.Errorf("cannot get remote tofu module: %w", err)
	}

	values, err := json.Marshal(asked.Ensure("varmap"))
	errs := []error{err, t.write("crossplane.tfvars.json", values), t.write("crossplane-provider-config.tf", []byte(config.Text("configuration")))}
	for _, item := range config.List("credentials") {
		errs = append(errs, writeCredentials(ctx, kube, object.From(item), filepath.Join(t.dir, object.From(item).Text("filename"))))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if _, err := t.run(ctx, "init", "-input=false"); err != nil {
		return nil, fmt.Errorf("cannot initialize tofu configuration: %w", err)
	}
	_, err = t.run(ctx, "workspace", "select", "-or-create", meta.GetExternalName(r))
	return t, err
}

func (t tofu) write(name string, content []byte) error {
	return os.WriteFile(filepath.Join(t.dir, name), content, 0o600)
}

var errorSummary = regexp.MustCompile(`Error: (.+)`)

// run words an error as the provider does.
func (t tofu) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "tofu", args...)
	cmd.Dir, cmd.Env = t.dir, append(t.variables, "TF_CLI_ARGS=-no-color") //nolint:gocritic // Each call has its own copy.
	out, err := output(cmd)
	if failure, ok := errors.AsType[*commandError](err); ok {
		fmt.Fprintln(os.Stderr, failure.text)
		if summary := errorSummary.FindStringSubmatch(failure.text); summary != nil {
			failure.text = "OpenTofu encountered an error. Summary: " + summary[1] + ". To see the full error, read the stand-in's log"
		}
	}
	return out, err
}

// outputs puts the plain ones into the status, and returns them all.
func (t tofu) outputs(ctx context.Context, r *managedResource) (managed.ConnectionDetails, error) {
	out, err := t.run(ctx, "output", "-json")
	var all map[string]struct {
		Sensitive bool
		Value     any
	}
	if err := cmp.Or(err, json.Unmarshal(out, &all)); err != nil {
		return nil, fmt.Errorf("cannot list tofu outputs: %w", err)
	}
	plain, details := map[string]any{}, managed.ConnectionDetails{}
	for name, o := range all {
		details[name], _ = json.Marshal(o.Value) // It came from JSON.
		if text, isText := o.Value.(string); isText {
			details[name] = []byte(text)
		}
		if !o.Sensitive {
			plain[name] = o.Value
		}
	}
	r.Status.AtProvider = object.Object{"outputs": plain}
	return details, nil
}

func (t tofu) Observe(ctx context.Context, r *managedResource) (managed.ExternalObservation, error) {
	const changes = 2
	_, err := t.run(ctx, "plan", "-input=false", "-detailed-exitcode", "-lock=false", variablesFile)
	failure, _ := errors.AsType[*commandError](err)
	differs := failure != nil && failure.status == changes
	if err != nil && !differs && !meta.WasDeleted(r) {
		return managed.ExternalObservation{}, fmt.Errorf("cannot diff (i.e. plan) tofu configuration: %w", err)
	}
	resources, err := t.run(ctx, "state", "list")
	if resources = bytes.TrimSpace(resources); err == nil && len(resources) == 0 && meta.WasDeleted(r) {
		return managed.ExternalObservation{}, t.deleteState(ctx, r)
	}
	details, errOutputs := t.outputs(ctx, r)
	if !differs {
		r.SetConditions(xpv2.Available())
	}
	return managed.ExternalObservation{ResourceExists: len(resources)+len(details) > 0, ResourceUpToDate: !differs, ConnectionDetails: details}, cmp.Or(err, errOutputs)
}

func (t tofu) deleteState(ctx context.Context, r *managedResource) error {
	_, err := t.run(ctx, "workspace", "select", "default")
	if err == nil {
		_, err = t.run(ctx, "workspace", "delete", meta.GetExternalName(r))
	}
	return err
}

func (t tofu) Create(ctx context.Context, r *managedResource) (managed.ExternalCreation, error) {
	updated, err := t.Update(ctx, r)
	return managed.ExternalCreation(updated), err
}

func (t tofu) Update(ctx context.Context, r *managedResource) (managed.ExternalUpdate, error) {
	if _, err := t.run(ctx, "apply", "-auto-approve", "-input=false", variablesFile); err != nil {
		return managed.ExternalUpdate{}, fmt.Errorf("cannot apply tofu configuration: %w", err)
	}
	details, err := t.outputs(ctx, r)
	r.SetConditions(xpv2.Available())
	return managed.ExternalUpdate{ConnectionDetails: details}, err
}

func (t tofu) Delete(ctx context.Context, _ *managedResource) (managed.ExternalDelete, error) {
	_, err := t.run(ctx, "destroy", "-auto-approve", "-input=false", variablesFile)
	return managed.ExternalDelete{}, err
}

func (t tofu) Disconnect(context.Context) error { return os.RemoveAll(t.dir) }
