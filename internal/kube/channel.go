package kube

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
)

// Channel returns the one that the environment is on. It is empty with a Composition that
// is not the chart's, and until Crossplane has chosen one.
func (e *Environment) Channel() v1alpha1.Channel {
	name := crossplaneText(e.Object, "compositionRef.name")
	if e.Pinned() {
		name = e.runningComposition()
	}
	_, channel := v1alpha1.ChannelOf(name)
	return channel
}

// runningComposition reads the name of the revision, which is its Composition's and a hash.
func (e *Environment) runningComposition() string {
	revision := crossplaneText(e.Object, "compositionRevisionRef.name")
	return revision[:max(0, strings.LastIndexByte(revision, '-'))]
}

// RunsOn reports whether Crossplane has taken up a revision of that channel.
func (e *Environment) RunsOn(channel v1alpha1.Channel) bool {
	return e.runningComposition() == channel.Composition(e.Provider())
}

// Pinned reports whether the environment stays on a revision by hand.
func (e *Environment) Pinned() bool { return pinnedRevision(e.Object) != "" }

// ChoosesRevision reports whether it is pinned, or takes only some revisions.
func (e *Environment) ChoosesRevision() bool {
	return e.Pinned() || len(selector(e.Object, "compositionRevisionSelector")) > 0
}

// DeclaresComposition reports whether a manifest that is applied again and again has the
// compositionRef, and would take any other back.
func (e *Environment) DeclaresComposition() bool {
	var applied object.Object
	if json.Unmarshal([]byte(e.Annotations[AnnotationLastApplied]), &applied) == nil && applied.CrossplaneField("compositionRef") != nil {
		return true
	}
	return slices.ContainsFunc(e.ManagedFields, func(m metav1.ManagedFieldsEntry) bool {
		var owned object.Object
		return m.Operation == metav1.ManagedFieldsOperationApply && m.FieldsV1 != nil && json.Unmarshal(m.FieldsV1.Raw, &owned) == nil &&
			(owned.Get("f:spec.f:crossplane.f:compositionRef") != nil || owned.Get("f:spec.f:compositionRef") != nil)
	})
}

// Move puts an environment on a channel. It goes to the canary only as it was read, and so
// as it was planned; it goes back whatever has changed.
func (c *Client) Move(ctx context.Context, env *Environment, to v1alpha1.Channel) error {
	change := object.Object{}
	change.Set("metadata.uid", env.UID)
	if to == v1alpha1.ChannelCanary {
		change.Set("metadata.resourceVersion", env.ResourceVersion)
	}
	change.Set(c.scope.crossplanePath("compositionRef.name"), to.Composition(env.Provider()))
	patch, err := json.Marshal(change)
	if err == nil {
		_, err = c.Patch(ctx, env, patch, false)
	}
	return err
}

// Compositions returns those of the chart, by channel and cloud.
func (c *Client) Compositions(ctx context.Context) (map[v1alpha1.Channel]map[string]object.Object, error) {
	all, err := c.list(ctx, c.dynamic.Resource(compositions), "")
	byChannel := map[v1alpha1.Channel]map[string]object.Object{v1alpha1.ChannelStable: {}, v1alpha1.ChannelCanary: {}}
	for _, composition := range matching(all, nil) {
		if cloud, on := v1alpha1.ChannelOf(composition.Name()); on != "" {
			byChannel[on][cloud] = composition
		}
	}
	return byChannel, err
}
