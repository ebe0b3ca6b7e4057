package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/kube"
)

var advice = map[restapi.Reason]string{
	restapi.ReasonUnreachable:     "check your network or VPN, or choose another cluster with --context",
	kube.ReasonNotInstalled:       "choose another cluster with --context, or ask the platform team to install the appenv chart",
	restapi.ReasonUnauthenticated: "sign in again, or choose another user with --context",
	restapi.ReasonForbidden:       "choose your team's namespace with -n, or ask the platform team for access",
	restapi.ReasonCannotPlan:      "get the plan from the portal or an administrator, or check an edit with `appenv update --dry-run`",
	restapi.ReasonNotFound:        "see `appenv list`, or choose another namespace with -n",
	restapi.ReasonNoNamespace:     "choose your team's namespace with -n",
	restapi.ReasonExists:          "choose another name, or change it with `appenv update`",
	restapi.ReasonConflict:        "look at it with `appenv get`, and try again",
}

var adviceWithServer = map[restapi.Reason]string{
	restapi.ReasonUnreachable:     "check your network or VPN, and --url or APPENV_URL",
	restapi.ReasonUnauthenticated: "the one in APPENV_TOKEN may have expired",
}

var adviceForRollouts = map[restapi.Reason]string{
	restapi.ReasonForbidden: "rollouts are for administrators", restapi.ReasonNotFound: "", restapi.ReasonConflict: "", restapi.ReasonNotReady: "", restapi.ReasonFailed: "",
}

// advise adds what to do about an error from the cluster or the server.
func advise(cmd *cobra.Command, err error) string {
	var chosen cluster
	chosen.url, _ = cmd.Flags().GetString("url")
	chosen.kubeconfig, _ = cmd.Flags().GetString("kubeconfig")
	chosen.context, _ = cmd.Flags().GetString("context")
	what := advice[kube.ReasonOf(err)]
	if chosen.serverURL() != "" {
		what = cmp.Or(adviceWithServer[kube.ReasonOf(err)], what)
	}
	// A rollout's own errors say what to do, and it has no namespace.
	if reason := kube.ReasonOf(err); cmd.HasParent() && cmd.Parent().Name() == "rollout" {
		if instead, differs := adviceForRollouts[reason]; differs {
			what = instead
		}
	}
	if what != "" {
		return err.Error() + "; " + what
	}
	return err.Error()
}
