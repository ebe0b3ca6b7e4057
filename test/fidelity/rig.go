package fidelity

import (
	"cmp"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/acme/function-appenv/test/fidelity/terraform"
)

// logVariable names a file to keep the provider's full log in.
const logVariable = "APPENV_FIDELITY_LOG"

// A Rig is one real provider, talking to one stand-in.
type Rig struct {
	Cloud   *Cloud
	StandIn StandIn

	provider *terraform.Provider
	writes   writeLog
}

// Start runs a cloud's stand-in and provider until the test ends. A provider is
// large and slow to start, so share the rig between parallel subtests.
func Start(t *testing.T, cloud *Cloud) *Rig {
	t.Helper()
	if providerPath == "" {
		t.Fatal("cannot start a provider outside the network namespace: call fidelity.Main from TestMain")
	}
	plain, secure := httptest.NewUnstartedServer(nil), httptest.NewUnstartedServer(nil)
	at := Endpoint{HTTP: plain.Listener.Addr().String(), HTTPS: secure.Listener.Addr().String()}
	rig := &Rig{Cloud: cloud, StandIn: cloud.NewStandIn(t, at)}
	plain.Config.Handler, secure.Config.Handler = rig.writes.of(rig.StandIn), rig.writes.of(rig.StandIn)
	plain.Start()
	t.Cleanup(plain.Close)
	secure.StartTLS()
	t.Cleanup(secure.Close)

	home := t.TempDir()
	authority := filepath.Join(home, "stand-in.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600); err != nil {
		t.Fatalf("cannot save the stand-in's certificate: %v", err)
	}
	log, err := os.Create(cmp.Or(os.Getenv(logVariable), filepath.Join(home, "provider.log"))) //nolint:gosec // The user names the file.
	if err != nil {
		t.Fatalf("cannot create the provider's log: %v", err)
	}
	t.Cleanup(func() {
		_ = log.Close()
		printed, _ := os.ReadFile(log.Name()) //nolint:gosec // As above. Unread, a crash still fails the tests.
		if _, crash, found := strings.Cut("\n"+string(printed), "\npanic: "); found {
			t.Errorf("the provider crashed: %.3000s", crash)
		}
	})

	arguments, env := cloud.Configure(at)
	if os.Getenv(logVariable) == "" {
		// A provider logs everything unless told otherwise, which takes most of its time.
		env = append(env, "TF_LOG_SDK=off", "TF_LOG_PROVIDER=off", "TF_LOG_PROVIDER_AWS=off")
	} else {
		env = append(env, "TF_LOG=debug")
	}
	cmd := exec.Command(providerPath) //nolint:noctx // Stop ends it.
	cmd.Env = slices.Concat(env, isolatingEnv(home, at), []string{"SSL_CERT_FILE=" + authority})
	cmd.Dir, cmd.SysProcAttr = home, mortal()
	if rig.provider, err = terraform.Start(t.Context(), cmd, log, arguments); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(rig.provider.Stop)
	return rig
}
