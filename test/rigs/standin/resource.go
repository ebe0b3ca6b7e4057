package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/internal/object"
)

// A managedResource is a Release or a Workspace.
type managedResource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		xpv2.ManagedResourceSpec `json:",inline"`

		ForProvider object.Object `json:"forProvider"`
	} `json:"spec"`
	Status struct {
		xpv2.ManagedResourceStatus `json:",inline"`

		AtProvider object.Object `json:"atProvider,omitempty"`
	} `json:"status"`
}

type managedList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []managedResource `json:"items"`
}

func copyOf[T any](original *T) *T {
	var copied T
	encoded, _ := json.Marshal(original) // It came from JSON.
	_ = json.Unmarshal(encoded, &copied)
	return &copied
}

func (l *managedList) DeepCopyObject() runtime.Object     { return copyOf(l) }
func (r *managedResource) DeepCopyObject() runtime.Object { return copyOf(r) }

func (r *managedResource) SetConditions(c ...xpv2.Condition) { r.Status.SetConditions(c...) }
func (r *managedResource) GetCondition(t xpv2.ConditionType) xpv2.Condition {
	return r.Status.GetCondition(t)
}

func (r *managedResource) SetManagementPolicies(p xpv2.ManagementPolicies) {
	r.Spec.ManagementPolicies = p
}
func (r *managedResource) GetManagementPolicies() xpv2.ManagementPolicies {
	return r.Spec.ManagementPolicies
}

func (r *managedResource) SetWriteConnectionSecretToReference(s *xpv2.LocalSecretReference) {
	r.Spec.WriteConnectionSecretToReference = s
}

func (r *managedResource) GetWriteConnectionSecretToReference() *xpv2.LocalSecretReference {
	return r.Spec.WriteConnectionSecretToReference
}

func (r *managedResource) SetProviderConfigReference(p *xpv2.ProviderConfigReference) {
	r.Spec.ProviderConfigReference = p
}

func (r *managedResource) GetProviderConfigReference() *xpv2.ProviderConfigReference {
	return r.Spec.ProviderConfigReference
}

// configuration returns the spec of the resource's ClusterProviderConfig.
func configuration(ctx context.Context, kube client.Reader, group string, r *managedResource) (object.Object, error) {
	ref := r.Spec.ProviderConfigReference
	found := &unstructured.Unstructured{Object: map[string]any{"apiVersion": group + "/v1beta1", "kind": ref.Kind}}
	if err := kube.Get(ctx, client.ObjectKey{Name: ref.Name}, found); err != nil {
		return nil, fmt.Errorf("cannot get provider config: %w", err)
	}
	return object.From(found.Object["spec"]), nil
}

// writeCredentials saves those that a configuration takes from a Secret.
func writeCredentials(ctx context.Context, kube client.Reader, credentials object.Object, path string) error {
	secret, ref := &corev1.Secret{}, credentials.Child("secretRef")
	if err := kube.Get(ctx, client.ObjectKey{Namespace: ref.Text("namespace"), Name: ref.Text("name")}, secret); err != nil {
		return fmt.Errorf("cannot get credentials: %w", err)
	}
	return os.WriteFile(path, secret.Data[ref.Text("key")], 0o600)
}

// A commandError has what a program printed as it failed.
type commandError struct {
	status int
	text   string
}

func (e *commandError) Error() string { return e.text }

func output(cmd *exec.Cmd) ([]byte, error) {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState != nil {
		err = &commandError{cmd.ProcessState.ExitCode(), string(bytes.TrimSpace(complaints.Bytes()))}
	}
	return out, err
}
