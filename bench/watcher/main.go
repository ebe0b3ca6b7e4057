// Command watcher holds many WebSocket clients on the server, and on a bare
// broadcast loop, and compares the two. Both follow a real API server.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/acme/function-appenv/bench/internal/measure"
)

const (
	appenv, bare = "appenv", "bare loop"

	maxMemoryPerClient = 32 * measure.KiB
	maxLatencyRatio    = 2
	timeLimit          = 20 * time.Minute
)

type options struct{ clients, environments, changes int }

func main() {
	if len(os.Args) == 4 && os.Getenv(childVariable) != "" {
		exit(runChild(os.Args[1], os.Args[2], os.Args[3]))
		return
	}
	var o options
	flag.IntVar(&o.clients, "clients", mostClients(), "WebSocket clients, each of which sees every environment")
	flag.IntVar(&o.environments, "environments", 1000, "environments in the cluster")
	flag.IntVar(&o.changes, "changes", 50, "changes whose delivery is timed")
	flag.Parse()
	if o.clients < 1 || o.changes < 1 || o.environments < burstEnvironments || o.environments > 1000 {
		exit(fmt.Errorf("use at least 1 client and 1 change, and %d to 1000 environments", burstEnvironments))
	}
	exit(compare(o))
}

// mostClients is as many as the limit on open files allows, up to 50,000. Go has raised it as far as it may.
func mostClients() int {
	const most, otherFiles = 50000, 200
	var limit syscall.Rlimit
	exit(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	return int(min(limit.Cur, most+otherFiles)) - otherFiles //nolint:gosec // It is at most 50,200.
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "watcher:", err)
		os.Exit(1)
	}
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func compare(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()

	dir, err := os.MkdirTemp("", "appenv-watcher-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	c, err := startCluster(ctx, dir, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()

	results := map[string]*result{}
	for _, name := range []string{bare, appenv} {
		if results[name], err = run(ctx, c, name, o); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	report(o, results[appenv], results[bare])
	if missed := results[appenv].missed; missed > 0 {
		return fmt.Errorf("%d clients missed a final state", missed)
	}
	return nil
}

func report(o options, ours, theirs *result) {
	fmt.Printf("%d clients, each watching all %d environments. %s\n\n", o.clients, o.environments, measure.Hardware())
	table := measure.NewTable("", appenv, bare, "Ratio", "Target")
	ratio := func(a, b float64) string { return fmt.Sprintf("%.2f", a/b) }
	for _, p := range []float64{50, 99} {
		a, b := measure.Percentile(ours.latencies, p), measure.Percentile(theirs.latencies, p)
		target := ""
		if p == 99 {
			target = fmt.Sprintf("ratio at most %d: %s", maxLatencyRatio, measure.Verdict(a <= maxLatencyRatio*b))
		}
		table.Add(fmt.Sprintf("p%.0f, event to client", p), measure.Millis(a), measure.Millis(b), ratio(float64(a), float64(b)), target)
	}
	table.Add("Peak memory a client", ours.memory, theirs.memory, ratio(float64(ours.memory), float64(theirs.memory)),
		fmt.Sprintf("at most %s: %s", maxMemoryPerClient, measure.Verdict(ours.burstMemory <= maxMemoryPerClient)))
	table.Add("The same, after the burst", ours.burstMemory)
	table.Add("Clients that missed a final state", ours.missed, "", "", "none: "+measure.Verdict(ours.missed == 0))
	table.Add("Burst's changes delivered, the rest coalesced", fmt.Sprintf("%.0f%%", 100*ours.delivered))
	table.Add("API calls to list all", ours.listCalls, "", "", "none per environment: "+measure.Verdict(max(ours.listCalls, ours.memberCalls) <= teams+2))
	table.Add(fmt.Sprintf("API calls to list one team's, of %d", teams), ours.memberCalls)
	fmt.Print(table)
}
