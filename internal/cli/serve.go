package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/acme/function-appenv/internal/server"
	"github.com/acme/function-appenv/internal/telemetry"
	"github.com/acme/function-appenv/internal/version"
)

type serveCommand struct {
	cluster                                      cluster
	options                                      server.Options
	sessionKeyFile, clientSecretFile, oidcCAFile string
}

func newServeCommand() *cobra.Command {
	c := &serveCommand{}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the portal, the REST API and the live stream, and delete what has expired",
		Long: `Serve keeps no state, so any number of replicas can run. It watches the cluster
with its own rights, and does everything for a caller with the caller's token.`,
		Example: `  # On this machine, against the current context, deleting nothing
  appenv serve --address 127.0.0.1:8080 --metrics-address "" --expiry=false`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	o, limits, flags := &c.options, server.DefaultLimits, cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.Address, "address", ":8080", "`address` of the portal and the API")
	flags.StringVar(&o.MetricsAddress, "metrics-address", ":9090", "`address` of the Prometheus metrics; empty turns them off")
	flags.StringVar(&o.PublicURL, "public-url", "", "`URL` that browsers use, such as https://appenv.example.com")
	flags.StringVar(&o.NamespaceTemplate, "namespace-template", "", "`name` of a team's namespace, such as team-{team} (default the one labelled with the team, or {team})")
	flags.BoolVar(&o.Expiry, "expiry", true, "delete environments whose ttl has run out")
	flags.BoolVar(&o.Rotation, "rotation", true, "start the rotations that rotateEvery calls for")
	flags.StringVar(&c.sessionKeyFile, "session-key-file", "", "`file` of 32 or more random bytes that all replicas share (default a new key at each start)")
	flags.StringVar(&o.TLSCertFile, "tls-cert-file", "", "`file` of the certificate with which to serve HTTPS")
	flags.StringVar(&o.TLSKeyFile, "tls-key-file", "", "`file` of its private key")
	flags.StringVar(&o.OIDC.Issuer, "oidc-issuer", "", "`URL` of an OpenID Connect provider whose ID tokens the cluster accepts")
	flags.StringVar(&o.OIDC.ClientID, "oidc-client-id", "", "the portal's `id` at that provider")
	flags.StringVar(&c.clientSecretFile, "oidc-client-secret-file", "", "`file` of its secret, unless it is a public client")
	flags.StringSliceVar(&o.OIDC.Scopes, "oidc-scopes", []string{"openid", "email", "profile"}, "`scopes` to ask for")
	flags.StringVar(&c.oidcCAFile, "oidc-ca-file", "", "`file` of the certificates that sign the provider's")
	flags.IntVar(&o.RequestsPerSecond, "requests-per-second", limits.RequestsPerSecond, "requests that each user may make; three seconds' worth may come at once")
	flags.IntVar(&o.MaxConnections, "max-connections", limits.MaxConnections, "open connections, not counting streams")
	flags.IntVar(&o.MaxStreams, "max-streams", limits.MaxStreams, "open streams")
	flags.IntVar(&o.MaxStreamsPerUser, "max-streams-per-user", limits.MaxStreamsPerUser, "open streams of each user")
	c.cluster.addKubeconfig(cmd)
	return cmd
}

func (c *serveCommand) run(cmd *cobra.Command) error {
	if err := errors.Join(c.readSecrets(), c.options.Check()); err != nil {
		return err
	}
	config, err := c.cluster.config().ClientConfig()
	if err != nil {
		return kubeconfigError(err)
	}
	config.UserAgent = "appenv-server/" + version.String()
	if c.options.LeaseNamespace, err = c.cluster.chosenNamespace(); err != nil {
		return err
	}

	log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	slog.SetDefault(log)
	klog.SetSlogLogger(log)
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	stopTraces, err := telemetry.Start(ctx, "appenv")
	if err != nil {
		return err
	}
	defer func() {
		flushing, cancel := context.WithTimeout(cmd.Context(), briefTimeout)
		defer cancel()
		if err := stopTraces(flushing); err != nil {
			log.Warn("Cannot send the last traces", "error", err)
		}
	}()

	s, err := server.New(ctx, config, c.options, log)
	if err != nil {
		return err
	}
	return s.Run(ctx)
}

func (c *serveCommand) readSecrets() error {
	key, errKey := server.ReadSecret("session-key-file", c.sessionKeyFile)
	secret, errSecret := server.ReadSecret("oidc-client-secret-file", c.clientSecretFile)
	ca, errCA := server.ReadPEM("oidc-ca-file", c.oidcCAFile)
	c.options.SessionKey, c.options.OIDC.ClientSecret, c.options.OIDC.CA = key, string(secret), ca
	return errors.Join(errKey, errSecret, errCA)
}
