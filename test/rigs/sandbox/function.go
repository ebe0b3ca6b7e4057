package sandbox

import (
	"context"
	"crypto/x509"
	"fmt"
	"net"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource/unstructured/composed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	functionName   = "function-appenv"
	canaryName     = functionName + "-canary"
	functionSecret = functionName + "-tls-server"
)

var functionRevisions = schema.GroupVersionKind{Group: "pkg.crossplane.io", Version: "v1", Kind: "FunctionRevisionList"}

func (s *Sandbox) functionBinary() string { return s.path("function", functionName) }

// installFunction does the work of Crossplane's package runtime: it gives the
// function a certificate, runs it, and tells Crossplane where it is.
func (s *Sandbox) installFunction(ctx context.Context) error {
	authority, err := s.systemSecret(ctx, authoritySecret)
	if err != nil {
		return err
	}
	certificates, err := issue(&x509.Certificate{IPAddresses: []net.IP{net.ParseIP(loopback)}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}, authority)
	if err != nil {
		return fmt.Errorf("cannot sign its certificate: %w", err)
	}
	if err := s.writeFiles("function/tls", certificates); err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: functionSecret}, Data: certificates}
	if err := s.create(ctx, secret); err != nil {
		return err
	}
	// This goes on, since installing the chart again makes a new revision.
	for name, port := range map[string]int{functionName: s.ports.function, canaryName: s.ports.canary} {
		go wait.UntilWithContext(s.life, func(ctx context.Context) { s.announceFunction(ctx, name, address(port)) }, pollInterval)
	}
	return s.StartFunction(ctx)
}

// StartFunction starts the function at its usual address, in place of any that
// is running, and returns once it listens.
func (s *Sandbox) StartFunction(ctx context.Context) error {
	err := s.launch(Function, s.functionBinary(), s.options.FunctionEnv,
		"--address="+address(s.ports.function), "--tls-certs-dir="+s.path("function", "tls"), "--metrics-address="+address(s.ports.functionMetrics))
	if err != nil {
		return err
	}
	return s.await(ctx, Function, s.accepts(s.ports.function))
}

// startCanary lends it the function's certificate, which is for loopback.
func (s *Sandbox) startCanary(ctx context.Context) error {
	err := s.launch(Canary, s.path("function", canaryName), s.options.FunctionEnv,
		"--address="+address(s.ports.canary), "--tls-certs-dir="+s.path("function", "tls"), "--metrics-address=")
	if err != nil {
		return err
	}
	return s.await(ctx, Canary, s.accepts(s.ports.canary))
}

// FunctionMetricsURL returns the URL to scrape, path included.
func (s *Sandbox) FunctionMetricsURL() string {
	return "http://" + address(s.ports.functionMetrics) + "/metrics"
}

// KillFunction kills the function and waits until it is gone.
func (s *Sandbox) KillFunction() { s.kill(Function) }

// announceFunction writes the function's address to each revision that lacks
// it. It returns on any error, to be called again.
func (s *Sandbox) announceFunction(ctx context.Context, name, endpoint string) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(functionRevisions)
	fromCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	watcher, err := s.kube.Watch(ctx, list, fromCache, client.MatchingLabels{"pkg.crossplane.io/package": name})
	if err != nil {
		return
	}
	defer watcher.Stop()

	for event := range watcher.ResultChan() {
		object, ok := event.Object.(*unstructured.Unstructured)
		if !ok {
			return
		}
		if s.announce(ctx, *object, endpoint) != nil {
			return
		}
	}
}

// announce does for a function's revision what the runtime of its pods would.
func (s *Sandbox) announce(ctx context.Context, object unstructured.Unstructured, endpoint string) error {
	revision := &composed.Unstructured{Unstructured: object}
	if current, _, _ := unstructured.NestedString(revision.Object, "status", "endpoint"); current == endpoint {
		return nil
	}
	_ = unstructured.SetNestedField(revision.Object, endpoint, "status", "endpoint")
	_ = unstructured.SetNestedField(revision.Object, functionSecret, "status", "tlsServerSecretName")
	revision.SetConditions(xpv2.Condition{Type: "RuntimeHealthy", Status: corev1.ConditionTrue, Reason: "RunBySandbox", LastTransitionTime: metav1.Now()})
	return s.kube.Status().Update(ctx, &revision.Unstructured)
}
