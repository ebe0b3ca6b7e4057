package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
)

func newRotateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate NAME",
		Short: "Replace an environment's passwords, without an outage",
		Long: `Rotate proves a new password by connecting, and only then puts it in the
connection Secret. The present one works until the rotation after, so applications
must read the Secret again before then.

After a leak, --revoke ends every earlier password and its connections.`,
		Example: `  appenv rotate shop --wait
  appenv rotate shop --revoke --wait`,
	}
	var revoke bool
	cmd.Flags().BoolVar(&revoke, "revoke", false, "end every earlier password, once the new one is published")
	c := addChange(cmd, "until the rotation has ended")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		service, env, err := c.cluster.get(cmd, args[0])
		if err != nil {
			return err
		}
		return c.edit(cmd, service, env, func(env *kube.Environment) (environment.Edit, error) { return environment.Rotation(env, revoke) })
	}
	return cmd
}

func describeCredentials(c *v1alpha1.Credentials) string {
	if c == nil {
		return ""
	}
	var d details
	d.add(c.State == v1alpha1.Rotating, "being rotated")
	d.add(c.State == v1alpha1.RotationFailed, "a rotation is failing, and the published ones still work")
	for _, moment := range []struct {
		words string
		at    *metav1.Time
	}{{"rotated", c.RotatedAt}, {"earlier ones revoked", c.RevokedAt}, {"next due", c.DueAt}} {
		if moment.at != nil {
			d.add(true, "%s at %s", moment.words, moment.at.UTC().Format(time.RFC3339))
		}
	}
	return strings.Join(d, ", ")
}
