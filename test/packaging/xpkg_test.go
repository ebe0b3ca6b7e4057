//go:build e2e

package packaging

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"debug/elf"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"

	"github.com/acme/function-appenv/tools/image"
)

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

func TestPushedPackageComesBackAndAnswers(t *testing.T) {
	const version = "v1.2.3-test"
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repo, dist := server.Listener.Addr().String()+"/acme/function-appenv", filepath.Join(t.TempDir(), "a b,c")
	serverRepo := server.Listener.Addr().String() + "/acme/appenv"

	// Compiling the server for a second architecture would take minutes.
	sh := shell{dir: checkout(t), env: []string{"SERVER_ARCH=" + runtime.GOARCH}}
	wantAll(t, "make push", sh.run(t, "make", "push", "REPO="+repo, "SERVER_REPO="+serverRepo, "VERSION="+version, "DIST="+dist),
		"Pushed "+repo+":"+version, "Pushed "+serverRepo+":"+version)
	t.Run("Server", func(t *testing.T) { checkServer(t, serverRepo+":"+version, version) })

	tag, err := name.NewTag(repo + ":" + version)
	if err != nil {
		t.Fatal(err)
	}
	for arch, machine := range machines {
		t.Run(arch, func(t *testing.T) {
			img, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
			if err != nil {
				t.Fatal(err)
			}
			checkPackage(t, img)

			binary := filepath.Join(t.TempDir(), "function")
			if err := image.ExtractEntrypoint(img, binary); err != nil {
				t.Fatal(err)
			}
			checkStatic(t, binary, machine)
			if runtime.GOOS == "linux" && runtime.GOARCH == arch {
				wantAll(t, "--version", sh.run(t, binary, "--version"), version)
				checkAnswers(t, binary)
			}
		})
	}

	t.Run("Released, with the same bytes", func(t *testing.T) {
		again := t.TempDir()
		// Each further platform would take minutes to compile.
		sh.run(t, "make", "release", "VERSION="+version, "DIST="+again, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
		checkRelease(t, again, version)
		for _, file := range []string{"function-appenv-amd64.xpkg", "function-appenv-arm64.xpkg", "appenv-" + runtime.GOARCH + ".tar"} {
			if !bytes.Equal(read(t, filepath.Join(dist, file)), read(t, filepath.Join(again, file))) {
				t.Errorf("%s differs between two builds", file)
			}
		}
	})
}

func TestPushRefusesBadArguments(t *testing.T) {
	cases := map[string]struct {
		args []string
		want string
	}{
		"NoRepo":          {[]string{"REPO="}, "run make push REPO="},
		"TagInRepo":       {[]string{"REPO=127.0.0.1:0/function:v1.0.0"}, "any tag as VERSION"},
		"BadVersion":      {[]string{"REPO=127.0.0.1:0/function", "VERSION=latest"}, `version "latest"`},
		"TagInServerRepo": {[]string{"REPO=127.0.0.1:0/function", "SERVER_REPO=127.0.0.1:0/appenv:v1.0.0"}, "as in SERVER_REPO="},
		"OneRepoForBoth":  {[]string{"REPO=127.0.0.1:0/function", "SERVER_REPO=127.0.0.1:0/function"}, "would replace the function's"},
		"BadArchitecture": {[]string{"REPO=127.0.0.1:0/function", "SERVER_ARCH=x86"}, `for "x86"`},
		"NothingToPush":   {[]string{"REPO=127.0.0.1:0/function", "SERVER_REPO=127.0.0.1:0/appenv", "SERVER_ARCH=none"}, "builds no image"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := shell{dir: checkout(t)}.try(t, "make", append([]string{"push", "DIST=" + t.TempDir()}, tc.args...)...)
			if err == nil {
				t.Fatal("make push succeeded")
			}
			wantAll(t, "the error", err.Error(), tc.want)
		})
	}
}

func read(t *testing.T, file string) []byte {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func checkServer(t *testing.T, tag, version string) {
	t.Helper()
	reference, err := name.NewTag(tag)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := remote.Index(reference); err != nil {
		t.Errorf("%s is not an index: %v", tag, err)
	}
	img, err := remote.Image(reference, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
	if err != nil {
		t.Fatal(err)
	}
	config := checkUser(t, img)

	binary := filepath.Join(t.TempDir(), "appenv")
	if err := image.ExtractEntrypoint(img, binary); err != nil {
		t.Fatal(err)
	}
	checkStatic(t, binary, machines[runtime.GOARCH])
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(info.Deps, func(m *debug.Module) bool { return m.Path == "golang.org/x/crypto/x509roots/fallback" }) {
		t.Error("the binary has no root certificates, and neither has the image")
	}
	if runtime.GOOS == "linux" {
		sh := shell{dir: t.TempDir()}
		wantAll(t, "--version", sh.run(t, binary, "--version"), version)
		wantAll(t, "the default command's help", sh.run(t, binary, append(config.Cmd, "--help")...), "--session-key-file")
	}
}

func checkUser(t *testing.T, img v1.Image) v1.Config {
	t.Helper()
	config, err := img.ConfigFile()
	if err != nil {
		t.Fatal(err)
	}
	if got := config.Config.User; got != "65532:65532" {
		t.Errorf("the image runs as %q, want the unprivileged 65532:65532", got)
	}
	return config.Config
}

func checkPackage(t *testing.T, img v1.Image) {
	t.Helper()
	checkUser(t, img)
	stream, err := image.ReadFile(img, "/package.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for document := range bytes.SplitSeq(stream, []byte("\n---\n")) {
		var object struct {
			Kind     string
			Metadata struct{ Name string }
		}
		if err := yaml.Unmarshal(document, &object); err != nil {
			t.Fatal(err)
		}
		if object.Kind != "" {
			got = append(got, object.Kind+" "+object.Metadata.Name)
		}
	}
	want := []string{"Function function-appenv", "CustomResourceDefinition inputs.appenv.fn.acme.io"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("package.yaml: -want +got:\n%s", diff)
	}
}

func checkStatic(t *testing.T, binary string, machine elf.Machine) {
	t.Helper()
	f, err := elf.NewFile(bytes.NewReader(read(t, binary)))
	if err != nil {
		t.Fatal(err)
	}
	if f.Machine != machine {
		t.Errorf("the binary is for %s, want %s", f.Machine, machine)
	}
	if slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC }) {
		t.Error("the binary is dynamically linked, and the image has no libraries")
	}
}

func checkAnswers(t *testing.T, binary string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	_ = listener.Close()

	cmd := exec.CommandContext(ctx, binary, "--insecure", "--address", address, "--metrics-address=")
	cmd.Stderr = t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		cancel()
		_ = cmd.Wait()
	}()

	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()

	xr := &structpb.Struct{}
	if err := yaml.Unmarshal(read(t, filepath.Join(checkout(t), "example", "xr.yaml")), xr); err != nil {
		t.Fatal(err)
	}
	req := &fnv1.RunFunctionRequest{Observed: &fnv1.State{Composite: &fnv1.Resource{Resource: xr}}}
	rsp, err := fnv1.NewFunctionRunnerServiceClient(conn).RunFunction(ctx, req, grpc.WaitForReady(true))
	if err != nil {
		t.Fatal(err)
	}
	for key, kind := range map[string]string{"rds-database": "Instance", "redis-cache": "ReplicationGroup"} {
		if got := rsp.GetDesired().GetResources()[key].GetResource().GetFields()["kind"].GetStringValue(); got != kind {
			t.Errorf("desired %s is a %q, want %s; results: %v", key, got, kind, rsp.GetResults())
		}
	}
}
