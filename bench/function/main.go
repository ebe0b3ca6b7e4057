// Command function compares function-appenv with the functions that it
// replaces: three real servers on loopback, each given the same environment.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/acme/function-appenv/bench/function/workload"
	"github.com/acme/function-appenv/tools/image"
	"github.com/acme/function-appenv/tools/toolchain"
)

const (
	manyCallers = 32
	growth      = 10
	// shortestTurn keeps the 10 ms steps of /proc's CPU time small beside a turn.
	shortestTurn = 250 * time.Millisecond
)

func main() {
	rounds := flag.Int("rounds", 6, "how many turns each server gets")
	turn := flag.Duration("turn", 1200*time.Millisecond, "how long a turn lasts")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *rounds, *turn)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, rounds int, turn time.Duration) error {
	if rounds < 1 || turn < shortestTurn || flag.NArg() > 0 {
		return fmt.Errorf("use -rounds of at least 1, -turn of at least %s, and no other arguments", shortestTurn)
	}
	work, err := os.MkdirTemp("", "appenv-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()

	field, err := prepare(ctx, work)
	if err != nil {
		return err
	}
	for _, s := range field.all() {
		defer s.stop()
		if err := s.start(ctx, work); err != nil {
			return s.explain(err)
		}
	}
	// Taking turns spreads whatever else the machine is doing over all servers.
	for round := range rounds {
		fmt.Fprintf(os.Stderr, "Round %d of %d.\n", round+1, rounds)
		for _, s := range field.all() {
			err := s.measure(ctx, &s.alone, 1, turn)
			if err == nil && s != field.large {
				err = s.measure(ctx, &s.crowded, manyCallers, turn)
			}
			if err != nil {
				return s.explain(err)
			}
		}
	}
	fmt.Print(field.report(rounds, turn))
	return nil
}

// A field is the servers that are compared.
type field struct {
	ours, patchAndTransform, goTemplating *server
	// large is ours again, with ten times the request.
	large *server
}

func (f *field) all() []*server {
	return []*server{f.ours, f.patchAndTransform, f.goTemplating, f.large}
}

func prepare(ctx context.Context, work string) (*field, error) {
	root, err := toolchain.Root()
	if err != nil {
		return nil, err
	}
	peers, err := toolchain.Find(ctx, os.Stderr, toolchain.PatchAndTransform, toolchain.GoTemplating)
	if err != nil {
		return nil, err
	}
	program := filepath.Join(work, "function-appenv")
	builder := image.Builder{Root: root, Version: "v0.0.0-bench"}
	if err := builder.Compile(ctx, image.Function, v1.Platform{OS: runtime.GOOS, Architecture: runtime.GOARCH}, program); err != nil {
		return nil, err
	}

	// The peers' builds have their metrics on loopback too.
	metrics := []string{"--metrics-address=127.0.0.1:0"}
	f := &field{
		ours:              &server{name: "function-appenv", program: program, flags: metrics},
		large:             &server{name: "function-appenv, large request", program: program, flags: metrics},
		patchAndTransform: &server{name: toolchain.PatchAndTransform, program: peers[toolchain.PatchAndTransform]},
		goTemplating:      &server{name: toolchain.GoTemplating, program: peers[toolchain.GoTemplating]},
	}
	return f, f.makeRequests(root)
}

func (f *field) makeRequests(root string) (err error) {
	if f.patchAndTransform.request, err = workload.Peer(filepath.Join(root, "bench/peers/composition-patch-and-transform.yaml")); err != nil {
		return err
	}
	if f.goTemplating.request, err = workload.Peer(filepath.Join(root, "bench/peers/composition-go-templating.yaml")); err != nil {
		return err
	}
	composition := filepath.Join(root, "example/composition.yaml")
	if f.ours.request, err = workload.Ours(composition); err != nil {
		return err
	}
	f.large.request, err = workload.Grown(composition, growth)
	return err
}
