package image

import (
	"io"
	"log"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func sampleImage(t *testing.T) v1.Image {
	t.Helper()
	img, err := Function.image([]byte("a program"), v1.Platform{OS: "linux", Architecture: "arm64"})
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func TestTheBinaryComesBackOut(t *testing.T) {
	archive, file := filepath.Join(t.TempDir(), "image.tar"), filepath.Join(t.TempDir(), "function")
	if err := tarball.WriteToFile(archive, nil, sampleImage(t)); err != nil {
		t.Fatal(err)
	}
	img, err := tarball.ImageFromPath(archive, nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := validate.Image(img); err != nil {
		t.Errorf("the image is malformed: %v", err)
	}
	if err := ExtractEntrypoint(img, file); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(file); string(got) != "a program" {
		t.Errorf("extracted %q, %v; want the program", got, err)
	}
	if _, err := ReadFile(img, "/bin/sh"); err == nil {
		t.Error("ReadFile found a file that the image lacks")
	}
	if err := ExtractEntrypoint(empty.Image, file); err == nil {
		t.Error("ExtractEntrypoint accepted an image with no entrypoint")
	}
}

func TestAnIndexHoldsEachPlatform(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag, err := name.NewTag(server.Listener.Addr().String() + "/acme/appenv:v1.0.0")
	if err != nil {
		t.Fatal(err)
	}

	platforms := []v1.Platform{{OS: "linux", Architecture: "amd64"}, {OS: "linux", Architecture: "arm64"}}
	var files []string
	for _, platform := range platforms {
		img, err := Server.image([]byte(platform.String()), platform)
		if err != nil {
			t.Fatal(err)
		}
		file := filepath.Join(t.TempDir(), "image.tar")
		if err := tarball.WriteToFile(file, nil, img); err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	if err := PushImages(t.Context(), tag.String(), files...); err != nil {
		t.Fatal(err)
	}

	index, err := remote.Index(tag)
	if err != nil {
		t.Fatal(err)
	}
	if err := validate.Index(index); err != nil {
		t.Errorf("the index is malformed: %v", err)
	}
	for _, platform := range platforms {
		img, err := remote.Image(tag, remote.WithPlatform(platform))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := ReadFile(img, "/appenv"); string(got) != platform.String() {
			t.Errorf("%s pulled the program %q, %v", platform, got, err)
		}
	}
}

// dockerStages returns each stage's instructions by the stage's name, and the last name.
func dockerStages(t *testing.T) (stages map[string]map[string]string, last string) {
	t.Helper()
	text, err := os.ReadFile("../../Dockerfile")
	if err != nil {
		t.Fatal(err)
	}
	stages = map[string]map[string]string{}
	for line := range strings.Lines(strings.NewReplacer("\\\n", "", "\\\r\n", "").Replace(string(text))) {
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0] == "#" || words[0] == "ARG":
		case words[0] == "FROM":
			last = words[len(words)-1]
			stages[last] = map[string]string{"FROM": words[1]}
		default:
			stages[last][words[0]] = strings.Join(words[1:], " ")
		}
	}
	return stages, last
}

func TestTheDockerfileBuildsTheSameImages(t *testing.T) {
	stages, last := dockerStages(t)
	if last != "function" {
		t.Errorf("the default target is %q, want function", last)
	}
	env, flags := goBuild(v1.Platform{OS: "$TARGETOS", Architecture: "$TARGETARCH"}, "$VERSION")
	for i, flag := range flags {
		if strings.Contains(flag, " ") {
			flags[i] = `"` + flag + `"`
		}
	}
	list := func(words []string) string { return `["` + strings.Join(words, `", "`) + `"]` }

	for _, tc := range []struct {
		program       Program
		build, target string
	}{{Function, "build", "function"}, {Server, "build-server", "server"}} {
		img, err := tc.program.image(nil, v1.Platform{})
		if err != nil {
			t.Fatal(err)
		}
		file, err := img.ConfigFile()
		if err != nil {
			t.Fatal(err)
		}
		config, binary := file.Config, file.Config.Entrypoint[0]
		want := []map[string]string{{
			"FROM": "source",
			"RUN":  strings.Join(slices.Concat(env, []string{"go build"}, flags, tc.program.buildFlags, []string{"-o", binary, tc.program.source}), " "),
		}, {
			"FROM":       "scratch",
			"COPY":       "--from=" + tc.build + " " + binary + " " + binary,
			"USER":       config.User,
			"EXPOSE":     strings.Join(slices.Sorted(maps.Keys(config.ExposedPorts)), " "),
			"ENTRYPOINT": list(config.Entrypoint),
		}}
		if config.Cmd != nil {
			want[1]["CMD"] = list(config.Cmd)
		}
		if diff := cmp.Diff(want, []map[string]string{stages[tc.build], stages[tc.target]}); diff != "" {
			t.Errorf("%s: -make xpkg +Dockerfile:\n%s", tc.target, diff)
		}
	}
}

func TestCheckVersion(t *testing.T) {
	for version, valid := range map[string]bool{
		"v1.2.3": true, "1.2.3": true, "v0.1.0-4-g1a2b3c4-dirty": true,
		"": false, "latest": false, "v1.2": false, "v1.2.3+build": false, "v1.2.3 -X main.x=y": false,
	} {
		if err := CheckVersion(version); (err == nil) != valid {
			t.Errorf("CheckVersion(%q) = %v, want valid %t", version, err, valid)
		}
	}
}
