package managed

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// inUse matches the refusal to delete a group before its members. A teardown has
// no order, so every one meets it.
var inUse = regexp.MustCompile(`SubnetGroupInUse|InvalidDBSubnetGroupState|DependencyViolation|still contains Resources|ParameterGroupState|errorReplicationMasterInvalidOperation|has (read )?replicas`)

// stillRunning matches the provider's complaint that it cannot start an operation
// before the last has ended. It tries again by itself.
var stillRunning = regexp.MustCompile(`^\w+ failed: \w+ operation that started at .+ is still running$`)

// wrapping is what the provider puts around the cloud's own words.
var wrapping = regexp.MustCompile(`(?s)^.*?failed to delete the resource: \[\{0 (.+?) +\[\]\}\]$`)

// An Obstacle is what keeps a resource from being deleted. It is zero if
// nothing does.
type Obstacle struct {
	Message string
	// Failure is false for a wait that ends by itself.
	Failure bool
}

// ObstacleTo reads the conditions of a resource that is being deleted. It quotes
// only a failed deletion, whose request holds no password. Any other error may
// repeat one, and only the function knows the passwords to take out.
func ObstacleTo(mr object.Object) Obstacle {
	synced, operation := mr.Condition("Synced"), mr.Condition("LastAsyncOperation")
	var refusal string
	switch {
	case !mr.Terminating():
		return Obstacle{}
	case synced.IsFalse() && synced.Reason == object.ReasonPaused:
		return Obstacle{Message: "it is paused", Failure: true}
	case synced.IsFalse() && stillRunning.MatchString(synced.Message):
		return Obstacle{Message: "the cloud has yet to finish an earlier operation"}
	case operation.IsFalse() && (operation.Reason == "AsyncDeleteFailure" || operation.Reason == "DestroyFailure"):
		refusal = operation.Message
	case synced.IsFalse() && strings.HasPrefix(synced.Message, "delete failed"):
		refusal = synced.Message
	case !synced.IsFalse():
		return Obstacle{}
	}
	switch {
	case refusal == "":
		return Obstacle{Message: "it reports an error; see `kubectl get -o yaml " + Target(mr) + "`", Failure: true}
	case inUse.MatchString(refusal):
		return Obstacle{Message: "it is still in use"}
	}
	return Obstacle{Message: compose.OneLine(wrapping.ReplaceAllString(refusal, "$1")), Failure: true}
}

// Target returns the arguments that name a resource to kubectl.
func Target(mr object.Object) string {
	target := fmt.Sprintf("%s.%s/%s", strings.ToLower(mr.Kind()), mr.Group(), mr.Name())
	if namespace := mr.Namespace(); namespace != "" {
		target += " -n " + namespace
	}
	return target
}
