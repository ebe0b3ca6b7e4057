package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/server"
	"github.com/acme/function-appenv/internal/watch"
)

// childVariable makes this program one of the servers, in a process of its own.
const childVariable = "APPENV_BENCH_CHILD"

// A tap sits between a server and the API server.
type tap struct {
	calls atomic.Int64
	// arrived is when the watch of environments first had news, in Unix nanoseconds.
	arrived atomic.Int64
}

type tappedTransport struct {
	*tap
	next http.RoundTripper
}

func (t tappedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	t.calls.Add(1)
	rsp, err := t.next.RoundTrip(req)
	if err == nil && req.URL.Query().Has("watch") && strings.HasSuffix(req.URL.Path, "/applicationenvironments") {
		rsp.Body = tappedBody{rsp.Body, t.tap}
	}
	return rsp, err
}

type tappedBody struct {
	io.ReadCloser
	*tap
}

func (b tappedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.arrived.CompareAndSwap(0, time.Now().UnixNano())
	return n, err
}

// runChild answers each line of its input with the tap's readings since the
// line before, and ends with its input.
func runChild(name, kubeconfig, address string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	t := &tap{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tappedTransport{t, next} })
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			fmt.Println(t.calls.Swap(0), t.arrived.Swap(0))
		}
		os.Exit(0)
	}()

	ctx := context.Background()
	if name == bare {
		return broadcast(ctx, config, address)
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	limits := server.DefaultLimits
	limits.MaxStreams = mostClients()
	s, err := server.New(ctx, config, server.Options{Address: address, Expiry: true, Limits: limits}, log)
	if err != nil {
		return err
	}
	return s.Run(ctx)
}

// broadcast is the bare loop: the same message, written to each connection in
// turn, with no sign-in, snapshot, queue or time limit.
func broadcast(ctx context.Context, config *rest.Config, address string) error {
	cluster, err := kube.Connect(ctx, config)
	if err != nil {
		return err
	}
	events, err := cluster.EnvironmentSource().Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var mu sync.Mutex
	var conns []*websocket.Conn
	go func() {
		for event := range events.ResultChan() {
			u, _ := event.Object.(*unstructured.Unstructured)
			env, err := kube.Decode(u.UnstructuredContent())
			exit(err)
			message, err := json.Marshal(map[string]any{"type": "changed", "environment": watch.Describe(env)})
			exit(err)
			mu.Lock()
			for _, conn := range conns {
				exit(conn.Write(ctx, websocket.MessageText, message))
			}
			mu.Unlock()
		}
	}()

	mux := http.NewServeMux()
	mux.HandleFunc("/readyz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc(watchPath, func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		exit(err)
		conn.CloseRead(ctx)
		mu.Lock()
		defer mu.Unlock()
		conns = append(conns, conn)
		exit(conn.Write(ctx, websocket.MessageText, []byte(`{"type":"snapshot"}`)))
	})
	return (&http.Server{Addr: address, Handler: mux, ReadHeaderTimeout: time.Minute}).ListenAndServe()
}
