package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/acme/function-appenv/internal/function"
)

const certsVariable = "TLS_SERVER_CERTS_DIR"

type flags struct {
	help, version, debug, insecure             toggle
	network, address, certsDir, metricsAddress string
	maxRequestMiB                              int
	usage                                      string
}

// parseFlags needs a parser that calls no method by its name. With one that does, the linker
// keeps every method of every type, and the program is a fifth larger.
func parseFlags(args []string) (*flags, error) {
	f, set := &flags{}, pflag.NewFlagSet(function.Name, pflag.ContinueOnError)
	f.help.add(set, "help", "h", "Show this help.")
	f.debug.add(set, "debug", "d", "Log every call.")
	set.StringVar(&f.network, "network", "tcp", "Network to serve gRPC on.")
	set.StringVar(&f.address, "address", ":9443", "Address to serve gRPC on.")
	set.StringVar(&f.certsDir, "tls-certs-dir", "", "Folder with the server's tls.crt and tls.key, and the clients' ca.crt ($"+certsVariable+").")
	f.insecure.add(set, "insecure", "", "Serve without mTLS, for development.")
	set.IntVar(&f.maxRequestMiB, "max-recv-message-size", 4, "Largest request to accept, in MiB.")
	set.StringVar(&f.metricsAddress, "metrics-address", ":8080", "Address to serve Prometheus metrics on. Empty turns them off.")
	f.version.add(set, "version", "", "Print the version and exit.")

	set.SortFlags = false
	f.usage = "Usage: " + function.Name + " [flags]\n\nA Crossplane composition function for application environments.\n\nFlags:\n" + set.FlagUsages()
	f.certsDir = os.Getenv(certsVariable)
	if err := set.Parse(args); err != nil {
		return nil, err
	}
	if set.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q", set.Arg(0))
	}
	return f, nil
}

// A toggle is a switch that also takes yes and no, as released manifests may give it.
type toggle bool

func (t *toggle) add(set *pflag.FlagSet, name, short, help string) {
	set.VarPF(t, name, short, help).NoOptDefVal = "true"
}

func (t *toggle) Set(text string) error {
	on, err := strconv.ParseBool(strings.NewReplacer("yes", "true", "no", "false").Replace(strings.ToLower(text)))
	*t = toggle(on)
	return err
}

func (t *toggle) String() string { return strconv.FormatBool(bool(*t)) }
func (*toggle) Type() string     { return "bool" }
