// Package cloud lists the clouds that environments can run on, and the
// components that they share.
package cloud

import (
	"slices"

	"github.com/acme/function-appenv/internal/cloud/aws"
	"github.com/acme/function-appenv/internal/cloud/azure"
	"github.com/acme/function-appenv/internal/cloud/gcp"
	"github.com/acme/function-appenv/internal/cloud/onprem"
	"github.com/acme/function-appenv/internal/component/addons"
	"github.com/acme/function-appenv/internal/component/borrowed"
	"github.com/acme/function-appenv/internal/component/members"
	"github.com/acme/function-appenv/internal/compose"
)

// A Factory makes a component for one call, or a zero one if it has nothing to do.
type Factory func(*compose.Builder) compose.Component

// everywhere are the components that every cloud gets after its own.
var everywhere = []Factory{
	borrowed.Component,
	compose.ConnectionSecret,
	addons.Component,
	members.Component,
}

// All returns each cloud under its value of the provider setting. Any extra
// components count as the first in everywhere.
func All(extra ...Factory) map[string]compose.Cloud {
	shared := slices.Concat(extra, everywhere)
	return map[string]compose.Cloud{
		"aws":    whole{aws.Cloud{}, shared},
		"azure":  whole{azure.Cloud{}, shared},
		"gcp":    whole{gcp.Cloud{}, shared},
		"onprem": whole{onprem.Cloud{}, shared},
	}
}

type whole struct {
	compose.Cloud
	shared []Factory
}

func (w whole) Components(b *compose.Builder) []compose.Component {
	components := slices.Grow(w.Cloud.Components(b), len(w.shared))
	for _, component := range w.shared {
		if c := component(b); c.Name != "" {
			components = append(components, c)
		}
	}
	return components
}
