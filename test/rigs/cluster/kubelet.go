package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/sim/onprem"
)

// leasePort is the UDP port whose holder owns a loopback address. It keeps two
// sandboxes from giving the same address to their pods.
const leasePort = 61379

// A kubelet runs pods as local processes. It implements onprem.Runtime.
type kubelet struct {
	dir string
	log *log.Logger
	// lookUpHost turns a cluster DNS name into a pod's address.
	lookUpHost func(host string) (string, error)
	// changed is called with a StatefulSet when a pod's readiness changes.
	changed func(owner sim.Ref)

	ctx     context.Context // Pods outlive the calls that start them.
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu sync.Mutex
	// workers has the newest worker of each pod, and users that of each volume.
	workers map[podKey]*worker
	users   map[string]*worker
	// leases last until close: a replica is told its primary's address only once.
	leases map[podKey]*net.UDPConn
}

type podKey struct{ namespace, name string }

func keyOf(p onprem.Pod) podKey { return podKey{p.Owner.Namespace, p.Name} }

func newKubelet(dir, server string, logger *log.Logger, lookUpHost func(string) (string, error), changed func(sim.Ref)) (*kubelet, error) {
	k := &kubelet{
		dir: dir, log: logger, lookUpHost: lookUpHost, changed: changed,
		workers: map[podKey]*worker{}, users: map[string]*worker{}, leases: map[podKey]*net.UDPConn{},
	}
	if err := errors.Join(makeFolder(dir), makeFolder(k.bin()), installPrograms(k.bin(), server)); err != nil {
		return nil, fmt.Errorf("cannot prepare to run pods: %w", err)
	}
	k.ctx, k.cancel = context.WithCancel(context.Background())
	return k, nil
}

func (k *kubelet) bin() string { return filepath.Join(k.dir, "bin") }

// installPrograms gives the server and its client the names they have in
// Valkey's image, even if they are Redis's.
func installPrograms(bin, server string) error {
	if err := os.Symlink(server, filepath.Join(bin, "valkey-server")); err != nil {
		return err
	}
	for _, name := range []string{"valkey-cli", "redis-cli"} {
		client := filepath.Join(filepath.Dir(server), name)
		if _, err := os.Stat(client); err == nil {
			return os.Symlink(client, filepath.Join(bin, "valkey-cli"))
		}
	}
	return fmt.Errorf("neither valkey-cli nor redis-cli is beside %s", server)
}

// close kills every pod and waits for it.
func (k *kubelet) close() {
	k.cancel()
	k.running.Wait()
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, lease := range k.leases {
		if lease == nil {
			continue
		}
		_ = lease.Close() // Nothing was sent through it.
	}
}

// Start implements onprem.Runtime.
func (k *kubelet) Start(p onprem.Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	ip, errIP := k.lease(keyOf(p))
	loopback, errLoopback := k.lease(podKey{p.Owner.Namespace, p.Name + "/loopback"})
	if err := errors.Join(errIP, errLoopback); err != nil {
		k.log.Printf("pod %s/%s: %v", p.Owner.Namespace, p.Name, err)
		return
	}
	ctx, cancel := context.WithCancel(k.ctx)
	w, previous := &worker{kubelet: k, pod: p, ip: ip, loopback: loopback, stop: cancel, done: make(chan struct{})}, k.workers[keyOf(p)]
	k.workers[keyOf(p)] = w
	for _, uid := range p.Volumes {
		k.users[uid] = w
	}
	k.running.Go(func() {
		defer close(w.done)
		if previous != nil {
			previous.stop()
			<-previous.done
		}
		w.run(ctx)
	})
}

// Ready implements onprem.Runtime.
func (k *kubelet) Ready(p onprem.Pod) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	w := k.workers[keyOf(p)]
	return w != nil && w.ready.Load()
}

// Stop implements onprem.Runtime.
func (k *kubelet) Stop(p onprem.Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if w := k.workers[keyOf(p)]; w != nil {
		w.stop()
	}
}

// Run implements onprem.Runtime.
func (k *kubelet) Run(t sim.Try) sim.Job {
	var outcome atomic.Pointer[sim.Outcome]
	k.running.Go(func() {
		env, output := environment(t.Env), ""
		err := env.resolve(nil, k.lookUpHost)
		if err == nil {
			output, err = shell{dir: k.dir, path: k.bin() + ":/usr/bin:/bin", env: env.list()}.run(k.ctx, t.Command)
		}
		if err != nil {
			k.log.Printf("a Job in %s ended with %v: %s", t.Namespace, err, output)
		}
		outcome.Store(&sim.Outcome{Err: err})
	})
	return outcome.Load
}

// dropVolume removes a claim's folder once no process uses it.
func (k *kubelet) dropVolume(uid string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	user := k.users[uid]
	if user == nil {
		return
	}
	delete(k.users, uid)
	k.running.Go(func() {
		<-user.done
		if err := os.RemoveAll(filepath.Join(k.dir, uid)); err != nil {
			k.log.Printf("cannot remove a volume: %v", err)
		}
	})
}

// addressOf returns the address of a StatefulSet's pod, or "" if it never started.
func (k *kubelet) addressOf(p onprem.Pod) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if w := k.workers[keyOf(p)]; w != nil && w.pod.Owner == p.Owner {
		return w.ip
	}
	return ""
}

// lease returns a pod's own loopback address. The lock must be held.
func (k *kubelet) lease(key podKey) (string, error) {
	var err error
	for attempt := 0; k.leases[key] == nil; attempt++ {
		if attempt == 10 {
			return "", fmt.Errorf("cannot get a loopback address of its own; all of 127.0.0.0/8 must be usable, as it is on Linux: %w", err)
		}
		var b [3]byte
		_, _ = rand.Read(b[:]) // It never fails.
		// 127.0.0.0/16 is left to the system.
		k.leases[key], err = net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 1+b[0]%254, b[1], 1+b[2]%254), Port: leasePort})
	}
	host, _, err := net.SplitHostPort(k.leases[key].LocalAddr().String())
	return host, err
}
