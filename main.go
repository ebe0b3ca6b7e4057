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

	"github.com/alecthomas/kong"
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

type flags struct {
	Debug              bool             `help:"Log every call." short:"d"`
	Network            string           `default:"tcp" help:"Network to serve gRPC on."`
	Address            string           `default:":9443" help:"Address to serve gRPC on."`
	TLSCertsDir        string           `env:"TLS_SERVER_CERTS_DIR" help:"Folder with the server's tls.crt and tls.key, and the clients' ca.crt."`
	Insecure           bool             `help:"Serve without mTLS, for development."`
	MaxRecvMessageSize int              `default:"4" help:"Largest request to accept, in MiB."`
	MetricsAddress     string           `default:":8080" help:"Address to serve Prometheus metrics on. Empty turns them off."`
	Version            kong.VersionFlag `help:"Print the version and exit."`
}

func (f *flags) Run() error {
	log, err := sdk.NewLogger(f.Debug)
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

	if err := tryListening(ctx, f.MetricsAddress); err != nil {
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
	certificates := f.TLSCertsDir
	if f.Insecure {
		certificates = ""
	}
	return sdk.Serve(fn,
		sdk.Listen(f.Network, f.Address),
		sdk.MTLSCertificates(certificates),
		sdk.Insecure(f.Insecure),
		sdk.MaxRecvMessageSize(f.MaxRecvMessageSize*mebibyte),
		sdk.WithMetricsServer(f.MetricsAddress))
}

func main() {
	ctx := kong.Parse(&flags{},
		kong.Name(function.Name),
		kong.Description("A Crossplane composition function for application environments."),
		kong.Vars{"version": version.String()})
	ctx.FatalIfErrorf(ctx.Run())
}
