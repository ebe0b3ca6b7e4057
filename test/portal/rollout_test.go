//go:build e2e

package portal_test

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/url"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cli"
	"github.com/acme/function-appenv/internal/object"
)

func (b backstage) rollout(args ...string) (status int, said string) {
	var out strings.Builder
	status = cli.Run(append([]string{"rollout", "--kubeconfig", b.Admin.Kubeconfig}, args...), strings.NewReader(""), io.Discard, &out)
	return status, out.String()
}

// startRollout takes a new tag to one environment, and returns once the rollout has been paused.
func (b backstage) startRollout(ctx context.Context, form url.Values) error {
	values := maps.Clone(b.values)
	values["canary"] = map[string]any{"settings": map[string]any{"tags": map[string]any{"release": "next"}}}
	label := object.Object{}
	label.SetLabel("trial", "yes")
	if err := errors.Join(b.UpgradeChart(ctx, values), b.patch(ctx, v1alpha1.APIVersion, v1alpha1.Kind, form.Get("environment"), label)); err != nil {
		return err
	}
	if status, said := b.rollout("start", "--yes", "--wave=trial=yes:1h", "--wave=dev", "--wave=prod:24h:approve"); status != 2 {
		return errors.New("the rollout did not end in a pause: " + said)
	}
	return nil
}

func (b backstage) abortRollout(ctx context.Context, _ url.Values) error {
	if status, said := b.rollout("abort"); status != 0 {
		return errors.New(said)
	}
	return b.UpgradeChart(ctx, b.values)
}
