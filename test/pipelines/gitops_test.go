//go:build e2e

package pipelines_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/acme/function-appenv/test/rigs/gitops"
)

// tracked has the marks by which Argo CD and Flux know what to prune.
const tracked = `
apiVersion: platform.acme.io/v1alpha1
kind: ApplicationEnvironment
metadata:
  name: synced
  labels: {app.kubernetes.io/instance: the-application, kustomize.toolkit.fluxcd.io/name: the-application}
  annotations: {argocd.argoproj.io/tracking-id: "the-application:platform.acme.io/ApplicationEnvironment:payments/synced"}
spec:
  crossplane: {compositionSelector: {matchLabels: {provider: aws}}}
  parameters: {team: payments, services: [database], ttl: 7d, rotateEvery: 30d, dbVersion: "%s"}
`

func (r *rig) awaitHealth(t *testing.T, argo, flux, text string) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(200 * time.Millisecond) {
		env := r.get(t, "synced")
		status, message := gitops.ArgoCD(t, env)
		if status == argo && gitops.Flux(t, env) == flux && strings.Contains(message, text) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("Argo CD says %s, %q, and Flux %s", status, message, gitops.Flux(t, env))
		}
	}
}

// reapply applies as Argo CD does, on the client or the server, and as Flux does. It never
// forces, so a field that appenv had taken would be a conflict.
func (r *rig) reapply(t *testing.T) {
	t.Helper()
	const onServer = "kubectl apply --server-side --field-manager gitops -f synced.yaml"
	r.member.write(t, "synced.yaml", fmt.Sprintf(tracked, "17"))
	r.member.run(t, 0, onServer)
	r.awaitHealth(t, "Progressing", "inProgress", "Waiting for")
	r.awaitHealth(t, "Healthy", "current", "ready")

	// This writes the annotation that the server's schedule does.
	r.pipeline.run(t, 0, "appenv rotate synced --yes --wait")
	before, values := r.get(t, "synced"), r.pipeline.run(t, 0, "appenv connection synced")
	r.member.run(t, 0, "kubectl diff --server-side --field-manager gitops -f synced.yaml; "+onServer+"; kubectl apply -f synced.yaml; kubectl diff -f synced.yaml")
	if now := r.get(t, "synced"); now.Int("metadata.generation") != before.Int("metadata.generation") || now.Annotation("platform.acme.io/rotate") != before.Annotation("platform.acme.io/rotate") {
		t.Errorf("applying it again turned %v into %v", before["metadata"], now["metadata"])
	}
	// Flux takes off what kubectl has put on, and `kubectl replace` all that Git lacks.
	r.member.run(t, 0, "kubectl annotate appenv synced platform.acme.io/rotate-; appenv update synced --wait")
	if r.pipeline.run(t, 0, "appenv connection synced") != values {
		t.Error("the passwords changed when the annotation went")
	}
	parts := r.admin.run(t, 0, "kubectl get -n payments secrets,jobs,roles,rolebindings,instances.rds.aws.m.upbound.io,securitygroups.ec2.aws.m.upbound.io -o yaml", "synced-db")
	if strings.Contains(parts, "the-application") {
		t.Error("a part has the marks of the tool, which would prune it")
	}

	r.member.write(t, "synced.yaml", fmt.Sprintf(tracked, "16"))
	r.member.run(t, 0, "kubectl apply -f synced.yaml")
	r.awaitHealth(t, "Degraded", "failed", "Refused: spec.parameters.dbVersion")
	r.member.write(t, "synced.yaml", fmt.Sprintf(tracked, "17"))
	r.member.run(t, 0, "kubectl apply -f synced.yaml")
	r.awaitHealth(t, "Healthy", "current", "ready")
}
