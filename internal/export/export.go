// Package export writes an environment in the form that another tool takes: as a Helm
// chart, a Kustomize base with overlays, or Terraform configuration.
package export

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
)

// A Source is the environment to export.
type Source struct {
	// Manifest has only what its author wrote.
	Manifest object.Object
	// Cloud is "" if the cluster is to choose.
	Cloud string
	// Offer has the sizes and tiers that its parameters may take.
	Offer v1alpha1.Offer
}

// Files are contents by path, with slashes.
type Files map[string][]byte

// Formats holds each way to export, by name.
var Formats = map[string]func(Source) (Files, error){"helm": Helm, "kustomize": Kustomize, "terraform": Terraform}

// Authored returns what a live environment's author would have to write, without what
// Crossplane, appenv and the deployment tools have recorded on it.
func Authored(live object.Object) object.Object {
	o := object.Object{"apiVersion": live.APIVersion(), "kind": live.Kind(), "spec": map[string]any(live.Child("spec").Clone())}
	o.Set("metadata.name", live.Name())
	o.Set("metadata.namespace", live.Namespace())
	for _, field := range []string{"metadata.labels", "metadata.annotations"} {
		for key, value := range live.Child(field) {
			if !isBookkeeping(key) {
				o.Ensure(field)[key] = value
			}
		}
	}

	machinery := o.Child("spec")
	if own := machinery.Child("crossplane"); own != nil {
		machinery = own
	}
	delete(machinery, "resourceRefs")
	delete(machinery, "resourceRef")
	if machinery["compositionSelector"] != nil {
		delete(machinery, "compositionRef")
	}
	// The canary goes when its rollout ends.
	if cloud, channel := v1alpha1.ChannelOf(machinery.Text("compositionRef.name")); channel == v1alpha1.ChannelCanary {
		machinery.Set("compositionRef.name", v1alpha1.ChannelStable.Composition(cloud))
	}
	if machinery.Text("compositionUpdatePolicy") != "Manual" {
		delete(machinery, "compositionUpdatePolicy")
		delete(machinery, "compositionRevisionRef")
	}
	return o
}

var toolDomains = []string{v1alpha1.Group, "crossplane.io", "kubectl.kubernetes.io", "helm.sh", "argoproj.io", "toolkit.fluxcd.io"}

// isBookkeeping spares an accepted loss, on which the names of snapshots depend.
func isBookkeeping(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return key == "app.kubernetes.io/managed-by" ||
		(key != v1alpha1.AnnotationAcceptDataLoss && slices.ContainsFunc(toolDomains, func(tool string) bool { return strings.HasSuffix("."+domain, "."+tool) }))
}

// yamlFiles encodes each value as a document.
func yamlFiles(values map[string]any) (Files, error) {
	files := Files{}
	for path, value := range values {
		var err error
		if files[path], err = yaml.Marshal(value); err != nil {
			return nil, fmt.Errorf("cannot encode %s: %w", path, err)
		}
	}
	return files, nil
}

// Write puts the files into dir, and returns their paths. Unless it may replace them, it
// writes none if any is there already.
func (f Files) Write(dir string, replace bool) (written []string, err error) {
	names := slices.Sorted(maps.Keys(f))
	for _, name := range names {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if _, err := os.Lstat(path); err == nil && !replace {
			return nil, fmt.Errorf("%s: %w", path, fs.ErrExist)
		}
		written = append(written, path)
	}
	for i, path := range written {
		//nolint:gosec // They hold no secret, and are meant for a repository.
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, f[names[i]], 0o644)); err != nil {
			return nil, fmt.Errorf("cannot write into %s: %w", dir, err)
		}
	}
	return written, nil
}
