package azure

import (
	"errors"
	"testing"

	"github.com/acme/function-appenv/test/rigs/crdtest"
)

func TestWhatAnImportRepeatsFitsTheSpec(t *testing.T) {
	crds := crdtest.RealProviders(t)
	if err := errors.Join(
		crds.CheckMirror("dbforpostgresql.azure.m.upbound.io", "FlexibleServer", importedServer.Mirrored, importedServer.Computed),
		crds.CheckMirror("cache.azure.m.upbound.io", "ManagedRedis", importedCache.Mirrored, importedCache.Computed),
	); err != nil {
		t.Error(err)
	}
}
