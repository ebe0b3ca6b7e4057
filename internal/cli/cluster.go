package cli

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/version"
)

// briefTimeout is for requests that a command can do without.
const briefTimeout = 3 * time.Second

var errNoKubeconfig = errors.New("no cluster is configured; set KUBECONFIG, pass --kubeconfig, or choose a context with --context")

// A cluster is what kubectl's usual flags choose, or a server in front of one.
type cluster struct {
	kubeconfig, context, namespace, url string
	timeout                             time.Duration
}

func addCluster(cmd *cobra.Command) *cluster {
	c := &cluster{}
	c.addKubeconfig(cmd)
	cmd.Flags().StringVarP(&c.namespace, "namespace", "n", "", "`name` of the namespace (default the context's)")
	completeFlag(cmd, "namespace", c.completeNamespaces)
	c.addURL(cmd)
	c.addTimeout(cmd)
	return c
}

func (c *cluster) addURL(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.url, "url", "", "use the appenv server at this `address` in place of a kubeconfig, with the token in $APPENV_TOKEN (default $APPENV_URL)")
	completeFlag(cmd, "url", cobra.NoFileCompletions)
}

func (c *cluster) addTimeout(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&c.timeout, "request-timeout", 15*time.Second, "how long to wait for each answer from the cluster")
	completeFlag(cmd, "request-timeout", cobra.NoFileCompletions)
}

func (c *cluster) addKubeconfig(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default $KUBECONFIG, or ~/.kube/config)")
	cmd.Flags().StringVar(&c.context, "context", "", "`name` of the kubeconfig context (default the current one)")
	completeFlag(cmd, "context", c.completeContexts)
}

func (c *cluster) config() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.WarnIfAllMissing, rules.MigrationRules = c.kubeconfig, false, nil
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: c.context})
}

func (c *cluster) chosenNamespace() (string, error) {
	if c.namespace != "" {
		if !environment.LegalNamespace(c.namespace) {
			return "", fmt.Errorf("--namespace: %q is not allowed; use 1 to 63 lower-case letters, digits and inner hyphens", c.namespace)
		}
		return c.namespace, nil
	}
	namespace, _, err := c.config().Namespace()
	return namespace, kubeconfigError(err)
}

func kubeconfigError(err error) error {
	switch {
	case err == nil:
		return nil
	case clientcmd.IsEmptyConfig(err):
		return errNoKubeconfig
	}
	return fmt.Errorf("cannot use the kubeconfig: %w; check --kubeconfig and --context", err)
}

// dial returns a client, and the namespace to work in.
func (c *cluster) dial(cmd *cobra.Command) (*kube.Client, string, error) {
	namespace, err := c.chosenNamespace()
	if err != nil {
		return nil, "", err
	}
	config, err := c.config().ClientConfig()
	if err != nil {
		return nil, "", kubeconfigError(err)
	}
	// The commands bound their own requests, and the default of five a second
	// would make a plan take several.
	config.QPS, config.Timeout = -1, c.timeout
	config.UserAgent, config.WarningHandler = "appenv/"+version.String(), &warnings{cmd: cmd}
	client, err := kube.Connect(cmd.Context(), config)
	return client, namespace, err
}

// get connects, and reads one environment.
func (c *cluster) get(cmd *cobra.Command, name string) (backend, *kube.Environment, error) {
	service, namespace, err := c.connect(cmd)
	if err != nil {
		return nil, nil, err
	}
	env, err := service.Get(cmd.Context(), namespace, name)
	return service, env, err
}

// warnings passes on the API server's, such as a policy's that is not enforced.
// Each is shown once, though a dry run and the write both get it.
type warnings struct {
	cmd   *cobra.Command
	shown sync.Map
}

func (w *warnings) HandleWarningHeader(_ int, _, text string) {
	if _, shown := w.shown.LoadOrStore(text, true); !shown {
		note(w.cmd, "warning: %s", text)
	}
}

// takeName makes cmd take the name of an environment in the cluster.
func takeName(cmd *cobra.Command) *cluster {
	c := addCluster(cmd)
	cmd.Args, cmd.ValidArgsFunction = oneName, c.completeNames
	return c
}

func oneName(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return usageError(cmd, "%s takes one environment's name, not %d", cmd.Name(), len(args))
	}
	return checkName(args[0])
}

func checkName(name string) error {
	if !compose.LegalName(name) {
		return fmt.Errorf("%.80q cannot be an environment's name; use 1 to 63 lower-case letters, digits and inner hyphens or dots", name)
	}
	return nil
}
