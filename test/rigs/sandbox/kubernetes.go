package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"strconv"
	"strings"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/test/rigs/node"
	"github.com/acme/function-appenv/tools/toolchain"
)

// startKubernetes runs etcd and the API server itself rather than through
// envtest, whose processes cannot be interrupted while they start and outlive
// a parent that is killed.
func (s *Sandbox) startKubernetes(ctx context.Context) error {
	if err := s.startEtcd(); err != nil {
		return err
	}
	if err := s.writeCredentials(); err != nil {
		return fmt.Errorf("cannot write credentials: %w", err)
	}
	if err := s.await(ctx, Etcd, s.accepts(s.ports.etcd)); err != nil {
		return err
	}
	if err := s.StartAPIServer(ctx); err != nil {
		return err
	}
	var err error
	if s.kube, err = client.NewWithWatch(s.Admin.Config, client.Options{FieldOwner: "sandbox"}); err != nil {
		return err
	}
	if err := s.createSystemNamespace(ctx); err != nil {
		return err
	}
	if s.machine != nil {
		return s.startControllers("*")
	}
	return s.startControllers()
}

func (s *Sandbox) startEtcd() error {
	clients, peers := "http://"+address(s.ports.etcd), "http://"+address(s.ports.etcdPeer)
	data := s.path("etcd")
	if s.machine != nil {
		data = "/var/lib/etcd"
	}
	// The API server cannot ask an older etcd for its progress, and without these
	// reports it times out any watch that names no resource version. Newer ones
	// have renamed the flag, but ignore the variable.
	const reportProgress = "ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL=1s"
	return s.launch(Etcd, s.programs["etcd"], []string{toolchain.EtcdOnArm, reportProgress},
		"--data-dir="+data,
		"--listen-client-urls="+clients,
		"--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers,
		"--initial-advertise-peer-urls="+peers,
		"--initial-cluster=default="+peers,
		"--unsafe-no-fsync")
}

// writeCredentials makes the API server's keys, and a token and a kubeconfig
// for each user.
func (s *Sandbox) writeCredentials() error {
	chain, key, err := cert.GenerateSelfSignedCertKey(loopback, []net.IP{net.ParseIP(node.APIService)}, []string{"kubernetes.default.svc"})
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	s.authority = chain

	var tokens []byte
	add := func(file, name, group, namespace string) (User, error) {
		token := rand.Text()
		tokens = fmt.Appendf(tokens, "%s,%s,%s,%s\n", token, name, name, group)
		return s.newUser(file, token, namespace)
	}
	if s.Admin, err = add("admin", "admin", "system:masters", "default"); err != nil {
		return err
	}
	if _, err := add(ControllerManager, "system:kube-controller-manager", "system:authenticated", "kube-system"); err != nil {
		return err
	}
	if s.machine != nil {
		for _, user := range nodeUsers {
			if _, err := add(user.part, user.name, user.group, "kube-system"); err != nil {
				return err
			}
		}
	}
	s.Members = map[string]User{}
	for _, team := range teams {
		if s.Members[team], err = add(team, team+"-developer", teamGroup(team), team); err != nil {
			return err
		}
	}
	return s.writeFiles("kubernetes", map[string][]byte{"tls.crt": chain, "tls.key": key, "signing.key": signingKey, "tokens.csv": tokens})
}

// lazyCollection trades memory for time: the API server is the bottleneck, and
// by default spends a third of its CPU collecting garbage.
const lazyCollection = "GOGC=300"

// StopAPIServer kills the API server and waits until it is gone. Everything
// else keeps running, and etcd keeps the data.
func (s *Sandbox) StopAPIServer() { s.kill(APIServer) }

// StartAPIServer starts the API server at its usual address, in place of any
// that is running, and returns once it is ready. Controllers reconnect by
// themselves, after a pause that grows with the outage.
func (s *Sandbox) StartAPIServer(ctx context.Context) error {
	args := []string{
		"--etcd-servers=http://" + address(s.ports.etcd),
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		"--secure-port=" + strconv.Itoa(s.ports.apiServer),
		// The reconciler refuses to publish a loopback address.
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=" + node.ServiceCIDR,
		"--tls-cert-file=" + s.path("kubernetes", "tls.crt"),
		"--tls-private-key-file=" + s.path("kubernetes", "tls.key"),
		"--token-auth-file=" + s.path("kubernetes", "tokens.csv"),
		"--authorization-mode=Node,RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + s.path("kubernetes", "signing.key"),
		"--service-account-signing-key-file=" + s.path("kubernetes", "signing.key"),
	}
	if s.machine != nil {
		args = append(args, apiServerForPods...)
	}
	if err := s.launch(APIServer, s.programs["kube-apiserver"], []string{lazyCollection}, append(args, s.options.APIServerFlags...)...); err != nil {
		return err
	}
	server, err := discovery.NewDiscoveryClientForConfig(s.Admin.Config)
	if err != nil {
		return err
	}
	return s.await(ctx, APIServer, func(ctx context.Context) error {
		return server.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

// lateControllers look for new kinds only every 30 seconds, so they start once
// every kind exists. Otherwise the first environment deleted would linger.
var lateControllers = []string{
	"garbage-collector-controller",
	"namespace-controller",
	"resourcequota-controller",
	"validatingadmissionpolicy-status-controller",
}

// startControllers starts or restarts the controller manager, with the
// controllers that Crossplane needs to start and any others.
func (s *Sandbox) startControllers(others ...string) error {
	controllers := append([]string{"clusterrole-aggregation-controller", "serviceaccount-controller", "serviceaccount-token-controller"}, others...)
	return s.launch(ControllerManager, s.programs["kube-controller-manager"], nil,
		"--kubeconfig="+s.kubeconfig(ControllerManager),
		"--controllers="+strings.Join(controllers, ","),
		"--use-service-account-credentials",
		"--service-account-private-key-file="+s.path("kubernetes", "signing.key"),
		"--root-ca-file="+s.path("kubernetes", "tls.crt"),
		// It would create the usual one on the host.
		"--flex-volume-plugin-dir="+s.path("kubernetes"),
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=200",
		"--kube-api-burst=400")
}
