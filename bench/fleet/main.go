// Command fleet creates many environments on the sandbox, with this function
// and with function-patch-and-transform, and compares what each costs the
// control plane. Kubernetes and Crossplane are real; the cloud is simulated.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/acme/function-appenv/tools/image"
	"github.com/acme/function-appenv/tools/toolchain"
)

// A contender is one way to compose an environment.
type contender struct {
	name        string
	composition string
	// peer is the function to install, and file its Composition in the checkout.
	peer, file string
	// The keys of the two passwords in an environment's connection Secret.
	databaseKey, cacheKey string
}

var (
	appenv = contender{name: "appenv", composition: "aws.standard.environment", databaseKey: "PGPASSWORD", cacheKey: "REDIS_PASSWORD"}
	peer   = contender{
		name: "patch-and-transform", composition: "patch-and-transform", databaseKey: "DB_PASSWORD", cacheKey: "CACHE_PASSWORD",
		peer: toolchain.PatchAndTransform, file: "bench/peers/composition-patch-and-transform.yaml",
	}
)

type options struct {
	sizes           []int
	contenders      []contender
	timeout         time.Duration
	kinds, rechecks bool
	dir, crds, xpkg string
}

func main() {
	o := options{sizes: []int{100, 1000}, contenders: []contender{appenv, peer}}
	flag.Func("sizes", "numbers of environments (default 100,1000)", o.setSizes)
	flag.Func("contenders", "what to run (default appenv,patch-and-transform)", o.setContenders)
	flag.DurationVar(&o.timeout, "timeout", 0, "how long a fleet may take to be Ready (default 3m, and 3s for each environment)")
	flag.BoolVar(&o.kinds, "kinds", false, "also print each run's writes by kind")
	flag.BoolVar(&o.rechecks, "recheck", true, "also measure one recheck of the settled fleet, which adds a third to the time")
	flag.StringVar(&o.dir, "dir", "", "keep each run's logs in this folder (default: a temporary one, kept only after a failure)")
	flag.StringVar(&o.crds, "crds", os.Getenv("APPENV_PROVIDER_CRDS"), "the providers' real CRDs, from make crds; without them, stand-ins")
	flag.StringVar(&o.xpkg, "package", "", "the function's xpkg (default: built from the checkout)")
	flag.Parse()

	if err := compare(o); err != nil {
		fmt.Fprintln(os.Stderr, "fleet:", err)
		os.Exit(1)
	}
}

func (o *options) setSizes(list string) error {
	o.sizes = nil
	for text := range strings.SplitSeq(list, ",") {
		size, err := strconv.Atoi(text)
		if err != nil || size < 1 {
			return fmt.Errorf("%q is not a positive number", text)
		}
		o.sizes = append(o.sizes, size)
	}
	return nil
}

func (o *options) setContenders(list string) error {
	o.contenders = nil
	known := []contender{appenv, peer}
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(known, func(c contender) bool { return c.name == name })
		if i < 0 {
			return fmt.Errorf("%q is not %s or %s", name, appenv.name, peer.name)
		}
		o.contenders = append(o.contenders, known[i])
	}
	return nil
}

func compare(o options) (err error) {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; see --help", flag.Arg(0))
	}
	if o.timeout < 0 {
		return errors.New("--timeout must be positive")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	if o.dir == "" {
		if o.dir, err = os.MkdirTemp("", "appenv-fleet-"); err != nil {
			return err
		}
		defer func() {
			if err == nil || ctx.Err() != nil {
				_ = os.RemoveAll(o.dir)
			}
		}()
	}
	if err := o.prepare(ctx); err != nil {
		return err
	}

	var results []result
	var failures []error
	for _, size := range o.sizes {
		for _, c := range o.contenders {
			if ctx.Err() != nil {
				break
			}
			r, err := measureFleet(ctx, o, c, size)
			if err != nil {
				r.problems = append(r.problems, err.Error())
			}
			results = append(results, r)
			fmt.Fprintf(os.Stderr, "\n%s\n", summary([]result{r}))
			// What goes wrong for the peer is a finding, unless it leaves no figures.
			if err != nil || (c == appenv && len(r.problems) > 0) {
				failures = append(failures, fmt.Errorf("%s: %s; its logs are in %s", r.title(), strings.Join(r.problems, "; "), o.runDir(c, size)))
			}
		}
	}
	fmt.Print(report(o, results))
	return errors.Join(append(failures, ctx.Err())...)
}

// prepare does all the compiling first, so that none of it is measured and
// every run has the same build.
func (o *options) prepare(ctx context.Context) error {
	root, err := toolchain.Root()
	if err != nil {
		return err
	}
	if o.dir, err = filepath.Abs(o.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(o.dir, 0o700); err != nil {
		return err
	}
	names := []string{"crossplane"}
	if slices.Contains(o.contenders, peer) {
		names = append(names, peer.peer)
	}
	programs, err := toolchain.Find(ctx, os.Stderr, names...)
	if err != nil || o.xpkg != "" {
		return err
	}
	fmt.Fprintln(os.Stderr, "Building the function's package.")
	o.xpkg = filepath.Join(o.dir, "function-appenv.xpkg")
	builder := image.Builder{Root: root, CLI: programs["crossplane"], Version: "v0.0.0-bench"}
	return builder.Build(ctx, v1.Platform{OS: runtime.GOOS, Architecture: runtime.GOARCH}, o.xpkg)
}

func (o *options) runDir(c contender, size int) string {
	return filepath.Join(o.dir, fmt.Sprint(c.name, "-", size))
}
