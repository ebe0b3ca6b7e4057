package terraform

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/acme/function-appenv/internal/export"
	"github.com/acme/function-appenv/internal/version"
)

// Address is the provider's name in Terraform. OpenTofu puts its own registry's host in front.
const Address = "registry.terraform.io/" + export.ProviderSource

var release = regexp.MustCompile(`^v\d+\.\d+\.\d+$`)

// mirrorVersion calls any other build 0.0.1, since init picks a prerelease only if it is named exactly.
func mirrorVersion() string { return cmp.Or(release.FindString(version.String()), "v0.0.1")[1:] }

// Install copies this program into the user's local mirror, in which both tools look before a registry.
func Install(out io.Writer) error {
	home, err := os.UserHomeDir()
	mirror, name := filepath.Join(home, ".terraform.d"), "terraform-provider-appenv_v"+mirrorVersion()
	if runtime.GOOS == "windows" {
		home, err = os.UserConfigDir()
		mirror, name = filepath.Join(home, "terraform.d"), name+".exe"
	}
	self, errSelf := os.Executable()
	program, errRead := os.ReadFile(self)
	if err = cmp.Or(err, errSelf, errRead); err != nil {
		return fmt.Errorf("cannot install the provider: %w", err)
	}
	for _, address := range []string{"registry.opentofu.org/" + export.ProviderSource, Address} {
		dir := filepath.Join(mirror, "plugins", address, mirrorVersion(), runtime.GOOS+"_"+runtime.GOARCH)
		if err := cmp.Or(os.MkdirAll(dir, 0o750), os.WriteFile(filepath.Join(dir, name), program, 0o750)); err != nil { //nolint:gosec // It must be executable.
			return fmt.Errorf("cannot install the provider: %w", err)
		}
	}
	_, err = fmt.Fprintf(out, "Installed %s %s in %s.\n", export.ProviderSource, mirrorVersion(), filepath.Join(mirror, "plugins"))
	return err
}
