package sandbox

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/node"
	"github.com/acme/function-appenv/tools/toolchain"
)

// BackupStore names the ObjectStore that [NodeOptions.Backups] gives each team.
const BackupStore = "backups"

// ArchivedTarget names the target whose databases back up to [BackupStore].
const ArchivedTarget = "archived"

const (
	objectStore        = "object-store"
	objectStoreAddress = node.Address + ":9000"
	objectStoreFolder  = "/var/lib/objects"
)

// installBackups runs an S3 server, and the plugin that backs up to it.
func (s *Sandbox) installBackups(ctx context.Context, rclone string) error {
	if err := os.MkdirAll(s.machine.Path(filepath.Join(objectStoreFolder, BackupStore)), 0o700); err != nil {
		return err
	}
	key := rand.Text()
	err := s.launch(objectStore, rclone, []string{"HOME=/run"},
		"serve", "s3", objectStoreFolder, "--addr="+objectStoreAddress, "--auth-key="+key+","+key)
	if err != nil {
		return err
	}
	if err := s.installBarmanPlugin(ctx); err != nil {
		return err
	}

	for _, team := range teams {
		reference := map[string]any{"name": BackupStore, "key": "key"}
		store := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "barmancloud.cnpg.io/v1", "kind": "ObjectStore",
			"metadata": map[string]any{"namespace": team, "name": BackupStore},
			"spec": map[string]any{"configuration": map[string]any{
				"destinationPath": "s3://" + BackupStore + "/" + team,
				"endpointURL":     "http://" + objectStoreAddress,
				"s3Credentials":   map[string]any{"accessKeyId": reference, "secretAccessKey": reference},
			}},
		}}
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: team, Name: BackupStore}, StringData: map[string]string{"key": key}}
		if err := s.create(ctx, secret, store); err != nil {
			return err
		}
	}
	return nil
}

// installBarmanPlugin applies the plugin's manifest, and does cert-manager's part.
func (s *Sandbox) installBarmanPlugin(ctx context.Context) error {
	dir, _, err := toolchain.Module(ctx, toolchain.BarmanPlugin)
	if err != nil {
		return err
	}
	manifests, err := os.ReadFile(filepath.Join(dir, "manifest.yaml"))
	if err != nil {
		return err
	}
	for secret, usage := range map[string]x509.ExtKeyUsage{"barman-cloud-client-tls": x509.ExtKeyUsageClientAuth, "barman-cloud-server-tls": x509.ExtKeyUsageServerAuth} {
		files, err := issue(&x509.Certificate{DNSNames: []string{"barman-cloud"}, ExtKeyUsage: []x509.ExtKeyUsage{usage}}, nil)
		if err != nil {
			return fmt.Errorf("cannot make the plugin's certificate: %w", err)
		}
		if err := s.create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: operatorNamespace, Name: secret}, Type: corev1.SecretTypeTLS, Data: files}); err != nil {
			return err
		}
	}
	err = s.createAll(ctx, manifests, func(o object.Object) bool {
		switch o.Kind() {
		case "Deployment":
			mainContainer(o)["image"] = node.BarmanImage
		case "Secret":
			o.SetSecretData(map[string]string{"SIDECAR_IMAGE": node.BarmanImage})
		}
		return !strings.HasPrefix(o.Text("apiVersion"), "cert-manager.io/")
	})
	if err != nil {
		return err
	}
	return s.awaitDeployments(ctx, operatorNamespace)
}
