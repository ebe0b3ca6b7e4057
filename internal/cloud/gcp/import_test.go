package gcp

import (
	"errors"
	"testing"

	"github.com/acme/function-appenv/test/rigs/crdtest"
)

func TestWhatAnImportRepeatsFitsTheSpec(t *testing.T) {
	crds := crdtest.RealProviders(t)
	if err := errors.Join(
		crds.CheckMirror("sql.gcp.m.upbound.io", "DatabaseInstance", importedInstance.Mirrored, importedInstance.Computed),
		crds.CheckMirror("redis.gcp.m.upbound.io", "Instance", importedCache.Mirrored, importedCache.Computed),
	); err != nil {
		t.Error(err)
	}
	if crds.CheckMirror("sql.gcp.m.upbound.io", "DatabaseInstance", importedInstance.Mirrored, nil) == nil {
		t.Error("a computed field passes for one of the spec")
	}
}
