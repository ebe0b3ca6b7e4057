package rollout

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/function/caller"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/render"
)

// annotationNamespace is where the chart says that Crossplane runs, on the canary's Compositions.
const annotationNamespace = v1alpha1.Group + "/crossplane-namespace"

// A channel is as the cluster has it now.
type channel struct {
	compositions                  map[string]object.Object
	function, pkg, crossplaneHome string
	// fingerprint is the same for two channels with one version and the same settings.
	fingerprint string
	// compose calls its function, once it is connected.
	compose func(*compose.Request) (*compose.Result, error)
}

// readChannel returns nil if the cluster has no such channel.
func readChannel(ctx context.Context, cluster *kube.Client, compositions map[string]object.Object) (_ *channel, err error) {
	if len(compositions) == 0 {
		return nil, nil
	}
	c, inputs := &channel{compositions: compositions}, map[string]object.Object{}
	for cloud, composition := range compositions {
		c.function, c.crossplaneHome = render.FunctionOf(composition), composition.Annotation(annotationNamespace)
		if inputs[cloud], err = render.InputOf(composition); err != nil {
			return nil, err
		}
	}
	if c.pkg, err = cluster.FunctionPackage(ctx, c.function); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal([]any{versionOf(c.pkg), inputs})
	c.fingerprint = fmt.Sprintf("%.12x", sha256.Sum256(encoded))
	return c, err
}

// versionOf returns a package's digest, or else its tag. The repository differs between channels.
func versionOf(pkg string) string { return pkg[strings.LastIndexByte(pkg, ':')+1:] }

func readChannels(ctx context.Context, cluster *kube.Client) (stable, canary *channel, err error) {
	compositions, err := cluster.Compositions(ctx)
	if err != nil {
		return nil, nil, err
	}
	if stable, err = readChannel(ctx, cluster, compositions[v1alpha1.ChannelStable]); err != nil {
		return nil, nil, err
	} else if stable == nil {
		return nil, nil, kube.Errorf(restapi.ReasonNotFound, "the cluster has none of the chart's Compositions")
	}
	canary, err = readChannel(ctx, cluster, compositions[v1alpha1.ChannelCanary])
	return stable, canary, err
}

// connect makes compose work until ctx ends.
func (c *channel) connect(ctx context.Context, cluster *kube.Client, namespace string) error {
	route, err := cluster.ReachFunction(ctx, namespace, c.function)
	if err != nil {
		return err
	}
	function, err := caller.Dial(ctx, route.Address, route.TLS)
	c.compose = func(req *compose.Request) (*compose.Result, error) { return caller.Compose(ctx, function, req) }
	return err
}
