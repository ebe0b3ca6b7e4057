package onprem

import (
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// closing reports whether the database is to stop before its deletion. PostgreSQL archives
// the end of its log as it stops, but a deleted Cluster's pod has lost the right to.
func closing(env *compose.Environment) bool {
	uid := env.Annotation(v1alpha1.AnnotationClosing)
	return uid != "" && compose.ShortHash(uid) == env.Life() && !env.Protect && env.Previous.Database.FinalSnapshot != ""
}

// closed need not wait for the standbys, which the operator stops after the primary.
func closed(env *compose.Environment, cluster object.Object) bool {
	primary, looked := env.Required[requirePrimary]
	state := cluster.Condition(hibernation)
	return closing(env) && (state.IsTrue() || (looked && primary == nil && state.IsFalse() && state.Reason != "WaitingForHealthy"))
}

func (b *builder) addOrCloseCluster() {
	if b.addCluster(); closing(b.Env) && b.Unmanaged == "" {
		b.Built(keyCluster).Object.SetAnnotation(hibernation, "on")
	}
}
