// Command function-appenv is a Crossplane composition function that turns an
// ApplicationEnvironment into a PostgreSQL database and a Redis cache.
package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	sdk "github.com/crossplane/function-sdk-go"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel"

	"github.com/acme/function-appenv/internal/cloud"
	"github.com/acme/function-appenv/internal/function"
	"github.com/acme/function-appenv/internal/function/fastpath"
	"github.com/acme/function-appenv/internal/telemetry"
	"github.com/acme/function-appenv/internal/version"
)

const (
	mebibyte = 1 << 20
	// flushTimeout is how long the last spans may delay an exit.
	flushTimeout = 5 * time.Second
	// ballast is memory that is never touched, and so never resident. The real
	// heap is so small that the collector would run every few calls. Unlike a
	// higher GOGC, this adds a fixed amount of room, however large the requests.
	ballast = 2 * mebibyte
)

func (f *flags) run() error {
	log, err := sdk.NewLogger(bool(f.debug))
	if err != nil {
		return fmt.Errorf("cannot create a logger: %w", err)
	}
	defer runtime.KeepAlive(make([]byte, ballast))
	// One core answers far more calls than Crossplane makes, and handing each between two costs a quarter more.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	fastpath.Register()

	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	stopTracing, err := telemetry.Start(ctx, function.Name)
	if err != nil {
		return err
	}
	warn := func(err error) { log.Info("Cannot send traces", "error", err) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))

	if err := tryListening(ctx, f.metricsAddress); err != nil {
		log.Info("Cannot serve metrics; set --metrics-address", "error", err)
	}

	failed := make(chan error, 1)
	go func() {
		failed <- f.serve(&Function{log: log, recorder: function.NewRecorder(log, prometheus.DefaultRegisterer), clouds: cloud.All()})
	}()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	flush, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	if err := stopTracing(flush); err != nil {
		warn(err)
	}
	return err
}

// tryListening finds the error that the SDK would keep to itself.
func tryListening(ctx context.Context, address string) error {
	if address == "" {
		return nil
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return listener.Close()
}

func (f *flags) serve(fn *Function) error {
	certificates := f.certsDir
	if f.insecure {
		certificates = ""
	}
	return sdk.Serve(fn,
		sdk.Listen(f.network, f.address),
		sdk.MTLSCertificates(certificates),
		sdk.Insecure(bool(f.insecure)),
		sdk.MaxRecvMessageSize(f.maxRequestMiB*mebibyte),
		sdk.WithMetricsServer(f.metricsAddress))
}

func main() {
	f, err := parseFlags(os.Args[1:])
	switch {
	case err != nil:
	case bool(f.help):
		fmt.Print(f.usage)
	case bool(f.version):
		fmt.Println(version.String())
	default:
		err = f.run()
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: error: %v\n", function.Name, err)
		os.Exit(1)
	}
}
