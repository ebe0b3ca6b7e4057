//go:build e2e

package packaging

import (
	"archive/zip"
	"os"
	"runtime"
	"strings"
	"testing"
)

func checkRelease(t *testing.T, dist, version string) {
	t.Helper()
	number := strings.TrimPrefix(version, "v")
	suffix := "_" + number + "_" + runtime.GOOS + "_" + runtime.GOARCH + ".zip"
	wantAll(t, "sha256sum", shell{dir: dist}.run(t, "sha256sum", "--check", "SHA256SUMS"),
		"\nappenv"+suffix+": OK", "terraform-provider-appenv"+suffix+": OK", "appenv-"+number+".tgz: OK", "function-appenv-arm64.xpkg: OK", runtime.GOARCH+".tar: OK")

	sh := shell{dir: t.TempDir()}
	for _, name := range []string{"appenv", "terraform-provider-appenv"} {
		archive, err := zip.OpenReader(dist + "/" + name + suffix)
		if err == nil {
			err = os.CopyFS(sh.dir, archive)
			_ = archive.Close()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	sh.env = []string{"HOME=" + sh.dir}
	wantAll(t, "appenv --version", sh.run(t, "./appenv", "--version"), version)
	wantAll(t, "the provider", sh.run(t, "./terraform-provider-appenv", "install"), "Installed acme/appenv", sh.dir+"/.terraform.d/plugins")
}
