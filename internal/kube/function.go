package kube

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/object"
)

var (
	functions         = schema.GroupVersionResource{Group: "pkg.crossplane.io", Version: "v1", Resource: "functions"}
	functionRevisions = functions.GroupVersion().WithResource("functionrevisions")
	pods              = schema.GroupVersionResource{Version: "v1", Resource: "pods"}
)

// clientSecret holds the certificate that Crossplane calls functions with, by its chart's name for it.
const clientSecret = "crossplane-tls-client"

// FunctionPackage returns the package that a Function is to run.
func (c *Client) FunctionPackage(ctx context.Context, name string) (string, error) {
	function, err := c.function(ctx, name)
	return function.Text("spec.package"), err
}

func (c *Client) function(ctx context.Context, name string) (object.Object, error) {
	function, err := c.find(ctx, c.dynamic.Resource(functions), name)
	if err == nil && function == nil {
		err = Errorf(restapi.ReasonNotFound, "the cluster has no Function %q", name)
	}
	return function, err
}

// A FunctionRoute leads from this machine to a running function.
type FunctionRoute struct {
	Address string
	TLS     *tls.Config
}

// ReachFunction returns a route that lasts until ctx ends. namespace is Crossplane's.
func (c *Client) ReachFunction(ctx context.Context, namespace, name string) (*FunctionRoute, error) {
	revision, err := c.runningRevision(ctx, name)
	if err != nil {
		return nil, err
	}
	// Crossplane's own runtime gives a Service's name. Any other runs where it says.
	address, inCluster := strings.CutPrefix(revision.Text("status.endpoint"), "dns:///")
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, Errorf(restapi.ReasonFailed, "cannot use the endpoint of Function %q: %v", name, err)
	}
	route := &FunctionRoute{Address: address}
	if route.TLS, err = c.crossplaneCertificate(ctx, namespace, host); err == nil && inCluster {
		route.Address, err = c.forwardToRevision(ctx, namespace, revision.Name(), port)
	}
	return route, err
}

// runningRevision fails until the package that the Function names is the one that answers.
func (c *Client) runningRevision(ctx context.Context, name string) (object.Object, error) {
	function, err := c.function(ctx, name)
	if err != nil {
		return nil, err
	}
	var revision object.Object
	if current := function.Text("status.currentRevision"); current != "" {
		if revision, err = c.find(ctx, c.dynamic.Resource(functionRevisions), current); err != nil {
			return nil, err
		}
	}
	if revision.Text("spec.image") != function.Text("spec.package") || revision.Text("status.endpoint") == "" ||
		!revision.Condition("RuntimeHealthy").IsTrue() || !function.Condition("Healthy").IsTrue() {
		return nil, Errorf(restapi.ReasonNotReady, "Function %q does not yet run %s; see `kubectl describe function %[1]s`", name, function.Text("spec.package"))
	}
	return revision, nil
}

func (c *Client) crossplaneCertificate(ctx context.Context, namespace, host string) (*tls.Config, error) {
	secret, err := c.Secret(ctx, namespace, clientSecret)
	if err != nil {
		return nil, err
	}
	files, authorities := secret.SecretData(), x509.NewCertPool()
	certificate, err := tls.X509KeyPair([]byte(files["tls.crt"]), []byte(files["tls.key"]))
	if err != nil || !authorities.AppendCertsFromPEM([]byte(files["ca.crt"])) {
		return nil, Errorf(restapi.ReasonFailed, "Secret %s/%s is missing, or lacks the certificate that Crossplane calls functions with", namespace, clientSecret)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: authorities, ServerName: host, MinVersion: tls.VersionTLS12}, nil
}

// forwardToRevision does as `kubectl port-forward`, and returns the address on loopback.
func (c *Client) forwardToRevision(ctx context.Context, namespace, revision, port string) (string, error) {
	running, err := c.list(ctx, c.dynamic.Resource(pods).Namespace(namespace), "pkg.crossplane.io/revision="+revision)
	if err != nil {
		return "", err
	}
	ready := slices.IndexFunc(running, func(pod object.Object) bool { return pod.Condition("Ready").IsTrue() && !pod.Terminating() })
	if ready < 0 {
		return "", Errorf(restapi.ReasonNotReady, "no pod of %s is ready in namespace %s", revision, namespace)
	}
	pod := running[ready].Name()
	address, err := c.forward(ctx, namespace, pod, port)
	if err != nil {
		return "", fmt.Errorf("cannot forward a port to pod %s: %w", pod, err)
	}
	return address, nil
}

func (c *Client) forward(ctx context.Context, namespace, pod, port string) (string, error) {
	const loopback = "127.0.0.1"
	config := rest.CopyConfig(c.config)
	config.Timeout = 0 // It would end the tunnel.
	target := c.rest.Post().AbsPath("/api/v1/namespaces", namespace, "pods", pod, "portforward").URL()
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return "", err
	}
	overWebSocket, err := portforward.NewSPDYOverWebsocketDialer(target, config)
	if err != nil {
		return "", err
	}
	dialer := portforward.NewFallbackDialer(overWebSocket, spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, target), httpstream.IsUpgradeFailure)

	listening, ended := make(chan struct{}), make(chan error, 1)
	forwarder, err := portforward.NewOnAddresses(dialer, []string{loopback}, []string{":" + port}, ctx.Done(), listening, io.Discard, io.Discard)
	if err != nil {
		return "", err
	}
	go func() { ended <- forwarder.ForwardPorts() }()
	select {
	case err := <-ended:
		return "", err
	case <-listening:
	}
	ports, err := forwarder.GetPorts()
	if err != nil {
		return "", err
	}
	return net.JoinHostPort(loopback, strconv.Itoa(int(ports[0].Local))), nil
}
