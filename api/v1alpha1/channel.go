package v1alpha1

import "strings"

// A Channel is one version of the function with its settings.
type Channel string

// An environment is on the stable channel unless a rollout has moved it.
const (
	ChannelStable Channel = "stable"
	ChannelCanary Channel = "canary"
)

var compositionSuffixes = map[Channel]string{ChannelStable: ".standard.environment", ChannelCanary: ".appenv-canary.environment"}

// Composition returns the name of the chart's Composition for a cloud.
func (c Channel) Composition(cloud string) string { return cloud + compositionSuffixes[c] }

// ChannelOf reads the name of a Composition. For one that is not the chart's, it returns
// the name itself and no channel.
func ChannelOf(composition string) (cloud string, channel Channel) {
	for channel, suffix := range compositionSuffixes {
		if cloud, found := strings.CutSuffix(composition, suffix); found {
			return cloud, channel
		}
	}
	return composition, ""
}
