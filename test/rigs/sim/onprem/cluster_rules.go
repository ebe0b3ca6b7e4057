package onprem

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/acme/function-appenv/test/rigs/sim"
)

const maxClusterName = 50

// defaultMinors has the known major versions, and what a tag without a minor
// version stands for.
var defaultMinors = map[int64]int64{13: 22, 14: 19, 15: 14, 16: 10, 17: 6, 18: 1}

var versionTag = regexp.MustCompile(`^[^@]*:(\d+)(?:\.(\d+))?[^/:@]*(?:@.*)?$`)

type version struct{ major, minor int64 }

func (v version) String() string { return fmt.Sprintf("%d.%d", v.major, v.minor) }

// versionOf reads the tag of a spec's image. It is zero if there is none.
func versionOf(spec sim.Object) version {
	match := versionTag.FindStringSubmatch(sim.Str(spec, "imageName"))
	if match == nil {
		return version{}
	}
	major, _ := strconv.ParseInt(match[1], 10, 64) // An overflow is no known version either.
	minor, err := strconv.ParseInt(match[2], 10, 64)
	if err != nil {
		minor = defaultMinors[major]
	}
	return version{major, minor}
}

// Validate applies the simulated rules of CloudNativePG's webhook to a Cluster.
// old is the stored object, or nil on creation.
func Validate(old, cluster sim.Object) error {
	spec := sim.Map(cluster, "spec")
	err := errors.Join(validateName(sim.RefOf(cluster).Name), validateImage(spec), validateSizes(spec), validateParameters(spec), validateBootstrap(spec))
	if err != nil || old == nil {
		return err
	}
	return validateChange(old, spec)
}

// validateCluster judges a downgrade by the data, whatever the status shows.
func (r *run) validateCluster(old, cluster sim.Object) error {
	if old != nil && r.resource != nil {
		old = sim.Merge(old, sim.Object{"status": sim.Object{"pgDataImageInfo": sim.Object{"majorVersion": r.version.major}}})
	}
	// The webhook sees every write. Those that were missed here may have changed
	// the image and the parameters one after the other.
	if old != nil && sim.Int(cluster, "metadata", "generation") > sim.Int(old, "metadata", "generation")+1 {
		old = sim.Merge(old, sim.Object{"spec": sim.Object{"imageName": sim.At(cluster, "spec", "imageName")}})
	}
	return Validate(old, cluster)
}

func validateName(name string) error {
	if len(name) > maxClusterName {
		return fmt.Errorf("metadata.name: %q is longer than %d characters", name, maxClusterName)
	}
	if len(validation.IsDNS1035Label(name)) > 0 {
		return fmt.Errorf("metadata.name: %q is not a DNS-1035 label", name)
	}
	return nil
}

func validateImage(spec sim.Object) error {
	major := versionOf(spec).major
	if major == 0 {
		return fmt.Errorf("spec.imageName: %q needs a tag that starts with the PostgreSQL version", sim.Str(spec, "imageName"))
	}
	if _, known := defaultMinors[major]; !known {
		return fmt.Errorf("spec.imageName: PostgreSQL %d is not one of 13 to 18", major)
	}
	return nil
}

func sharedBuffers(spec sim.Object) string {
	return sim.Str(spec, "postgresql", "parameters", "shared_buffers")
}

func validateSizes(spec sim.Object) error {
	if sim.At(spec, "instances") != nil && sim.Int(spec, "instances") < 1 {
		return errors.New("spec.instances: must be at least 1")
	}
	if size := sim.Str(spec, "storage", "size"); bytesOf(size) <= 0 {
		return fmt.Errorf("spec.storage.size: %q is not a size", size)
	}
	request := bytesOf(sim.At(spec, "resources", "requests", "memory"))
	if limit := bytesOf(sim.At(spec, "resources", "limits", "memory")); limit > 0 && request > limit {
		return errors.New("spec.resources.requests.memory: greater than the limit")
	}
	if request > 0 && request < bytesOf(strings.Replace(sharedBuffers(spec), "MB", "Mi", 1)) {
		return errors.New("spec.resources.requests: memory is lower than shared_buffers")
	}
	if standbys := sim.Int(spec, "postgresql", "synchronous", "number"); standbys >= max(1, sim.Int(spec, "instances")) {
		return errors.New("spec.postgresql.synchronous: needs more instances")
	}
	return nil
}

func validateBootstrap(spec sim.Object) error {
	bootstrap := sim.Map(spec, "bootstrap")
	if len(bootstrap) > 1 {
		return errors.New("spec.bootstrap: only one method can be given")
	}
	if source := sim.Str(bootstrap, "recovery", "source"); source != "" && named(source, spec, "externalClusters") == nil {
		return fmt.Errorf("spec.bootstrap.recovery.source: %q is not in spec.externalClusters", source)
	}
	if clone := sim.Map(bootstrap, "pg_basebackup"); clone != nil && named(sim.Str(clone, "source"), spec, "externalClusters") == nil {
		return fmt.Errorf("spec.bootstrap.pg_basebackup.source: %q is not in spec.externalClusters", sim.Str(clone, "source"))
	}
	return nil
}

func validateChange(old, spec sim.Object) error {
	var problems []error
	before := sim.Map(old, "spec")
	if from, to := sim.Str(before, "storage", "size"), sim.Str(spec, "storage", "size"); bytesOf(to) < bytesOf(from) {
		problems = append(problems, fmt.Errorf("spec.storage: can't shrink existing storage from %s to %s", from, to))
	}
	from := sim.Int(old, "status", "pgDataImageInfo", "majorVersion")
	if from == 0 {
		from = versionOf(before).major
	}
	if to := versionOf(spec).major; to < from {
		problems = append(problems, fmt.Errorf("spec.imageName: can't downgrade from major %d to %d", from, to))
	}
	if spec["primaryUpdateMethod"] == "switchover" && spec["imageName"] != before["imageName"] &&
		!sim.Equal(sim.Map(spec, "postgresql", "parameters"), sim.Map(before, "postgresql", "parameters")) {
		problems = append(problems, errors.New("spec.imageName: can't change together with the parameters when primaryUpdateMethod is switchover"))
	}
	return errors.Join(problems...)
}
