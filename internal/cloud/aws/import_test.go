package aws

import (
	"errors"
	"testing"

	"github.com/acme/function-appenv/test/rigs/crdtest"
)

func TestWhatAnImportRepeatsFitsTheSpec(t *testing.T) {
	crds := crdtest.RealProviders(t)
	if err := errors.Join(
		crds.CheckMirror("rds.aws.m.upbound.io", "Instance", importedInstance.Mirrored, importedInstance.Computed),
		crds.CheckMirror("elasticache.aws.m.upbound.io", "ReplicationGroup", importedCache.Mirrored, importedCache.Computed),
	); err != nil {
		t.Error(err)
	}
}
