// Command sandbox runs a control plane on loopback until it is interrupted.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/acme/function-appenv/test/rigs/node"
	"github.com/acme/function-appenv/test/rigs/sandbox"
	"github.com/acme/function-appenv/tools/toolchain"
)

const usualPort = 8080

type flags struct {
	Node    bool          `help:"Run the on-premises cloud alone, on a real node with real pods. It needs Linux and root."`
	Backups bool          `help:"With --node, back databases up with the Barman Cloud plugin."`
	Addons  bool          `help:"With --node, offer the catalogue of example/addons, with Flux and stand-ins for the two providers. It implies --backups."`
	Scope   string        `default:"namespaced" enum:"namespaced,claims" help:"Serve namespaced environments, or claims."`
	CRDs    string        `name:"crds" env:"APPENV_PROVIDER_CRDS" type:"path" placeholder:"DIR" help:"Use the provider's real CRDs, from make crds, instead of stand-ins."`
	Servers bool          `default:"true" negatable:"" help:"Run a real PostgreSQL and Valkey for each environment. Turn off for large fleets."`
	Delay   time.Duration `default:"2s" help:"How long the simulated cloud takes over an operation."`
	Package string        `type:"existingfile" placeholder:"FILE" help:"Run this xpkg instead of building one from the checkout."`
	Appenv  string        `type:"existingfile" placeholder:"FILE" help:"Serve with this appenv program instead of building one from the checkout."`
	Port    int           `placeholder:"PORT" help:"Serve the portal here. The default is ${port}, or any free port if that is taken."`
	Dir     string        `type:"path" placeholder:"DIR" help:"Keep state and logs here instead of in .sandbox. Emptied at each start."`
}

// Validate refuses flags that would be ignored.
func (f flags) Validate() error {
	switch {
	case f.Backups && !f.Node:
		return errors.New("--backups needs --node")
	case f.Addons && !f.Node:
		return errors.New("--addons needs --node")
	case f.Node && (f.Package != "" || f.Appenv != "" || !f.Servers):
		return errors.New("--node builds appenv from the checkout and runs real pods, so leave out --package, --appenv and --no-servers")
	}
	return nil
}

func main() {
	var f flags
	cli := kong.Parse(&f, kong.Name("sandbox"), kong.Description(
		"Run Kubernetes, Crossplane, the function, its chart and the portal on loopback, with the clouds simulated."),
		kong.Vars{"port": strconv.Itoa(usualPort)})
	cli.FatalIfErrorf(run(f))
}

func run(f flags) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Ctrl-C also ends a `| tee`, and printing must not then cut the cleanup short.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	if f.Node {
		// Before anything is installed for a node that cannot run.
		if err := node.ThisHost().Check(); err != nil {
			return err
		}
	}
	programs, err := toolchain.Find(ctx, os.Stdout, "kubectl")
	if err != nil {
		return err
	}
	fmt.Println("Starting the sandbox:")
	began := time.Now()
	options := sandbox.Options{
		Dir: f.Dir, Scope: f.Scope, CRDs: f.CRDs, Servers: f.Servers, Package: f.Package, Progress: os.Stdout,
		Delay: f.Delay, MaintenanceAfter: time.Minute,
		Replicas: 1, Appenv: f.Appenv, ServerPort: cmp.Or(f.Port, usualPort),
	}
	if f.Node {
		options.Node = &sandbox.NodeOptions{Backups: f.Backups || f.Addons, Addons: f.Addons}
		if options.Values, err = sandbox.ValuesFor(*options.Node); err != nil {
			return err
		}
	}
	s, err := sandbox.Start(ctx, options)
	if errors.Is(err, sandbox.ErrPortTaken) && f.Port == 0 {
		options.ServerPort = 0
		s, err = sandbox.Start(ctx, options)
	}
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted while starting; nothing is left running")
	}
	if err != nil {
		return err
	}

	err = welcome(os.Stdout, s, f, programs["kubectl"], time.Since(began))
	if err == nil {
		err = s.Wait(ctx)
	}
	if err := errors.Join(err, s.Stop()); err != nil {
		return err
	}
	fmt.Println("\nThe sandbox has stopped.")
	return nil
}
