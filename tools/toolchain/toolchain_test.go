package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

// machine makes an empty checkout whose PATH is its folders a and b, and
// writes each shell script at its path there.
func machine(t *testing.T, scripts map[string]string) toolbox {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for path, script := range scripts {
		write(t, filepath.Join(root, path), "#!/bin/sh\n"+script+"\n")
	}
	t.Setenv("PATH", filepath.Join(root, "a")+":"+filepath.Join(root, "b"))
	original := debianPostgreSQL
	debianPostgreSQL = filepath.Join(root, "postgresql/*/bin")
	t.Cleanup(func() { debianPostgreSQL = original })
	return newToolbox(root)
}

func TestFind(t *testing.T) {
	cases := map[string]struct {
		reason  string
		scripts map[string]string
		name    string
		want    string
		wantErr []string
	}{
		"PathFirst": {
			reason: "A usable program on PATH wins over the pinned one.",
			scripts: map[string]string{
				"a/etcd": "echo etcd Version: 3.10.1", ".tools/conda/bin/etcd": "", ".tools/conda/conda-meta/etcd-3.4.16-0.json": "",
			},
			name: "etcd", want: "a/etcd",
		},
		"TooOld": {
			reason:  "An old program does not hide a newer one later on PATH.",
			scripts: map[string]string{"a/helm": "echo v3.9.4+gdbc6d8e", "b/helm": "echo v4.0.0"},
			name:    "helm", want: "b/helm",
		},
		"Pinned": {
			reason: "The pinned program serves when the one on PATH is broken.",
			scripts: map[string]string{
				"a/etcd": "exit 1", ".tools/conda/bin/etcd": "", ".tools/conda/conda-meta/etcd-3.4.16-0.json": "",
			},
			name: "etcd", want: ".tools/conda/bin/etcd",
		},
		"StalePin": {
			reason:  "A version that was pinned once is not used after the pin moves.",
			scripts: map[string]string{".tools/conda/bin/etcd": "", ".tools/conda/conda-meta/etcd-3.3.0-0.json": ""},
			name:    "etcd", wantErr: []string{"etcd=3.4.16"},
		},
		"Redis": {
			reason:  "Redis stands in for Valkey.",
			scripts: map[string]string{"a/redis-server": "echo Redis server v=7.0.15"},
			name:    "valkey-server", want: "a/redis-server",
		},
		"Debian": {
			reason: "Debian keeps PostgreSQL off PATH; the newest complete installation is used.",
			scripts: map[string]string{
				"a/initdb":                 "echo 17.1",
				"postgresql/15/bin/initdb": "echo 15.1", "postgresql/15/bin/postgres": "echo 15.1",
				"postgresql/16/bin/initdb": "echo 16.1", "postgresql/16/bin/postgres": "echo 16.1",
			},
			name: "initdb", want: "postgresql/16/bin/initdb",
		},
		"TwoCrossplanes": {
			reason:  "The server is not mistaken for the CLI of the same name.",
			scripts: map[string]string{"a/crossplane": "exit 80", "b/crossplane": "echo --crossplane-binary=PATH"},
			name:    "crossplane", want: "b/crossplane",
		},
		"ServerOnPath": {
			reason:  "A Crossplane server on PATH would listen on every interface, so ours is built.",
			scripts: map[string]string{"a/crossplane-core": "echo v2.4.3", "a/crossplane": "echo v2.4.3"},
			name:    "crossplane-core", wantErr: []string{"cannot build crossplane-core"},
		},
		"PeerOnPath": {
			reason:  "So would a peer's metrics.",
			scripts: map[string]string{"a/" + PatchAndTransform: "echo v0.11.3"},
			name:    PatchAndTransform, wantErr: []string{"cannot build " + PatchAndTransform},
		},
		"Missing": {
			reason:  "With no installer, the error says what is needed, what was refused and what to do.",
			scripts: map[string]string{"a/kubectl": "echo Client Version: v1.20.0"},
			name:    "kubectl", wantErr: []string{"kubectl 1.33 or later", "a/kubectl: it is version 1.20", "kubernetes-client=1.34.3", "install micromamba"},
		},
		"InstallerFails": {
			reason:  "The installer's own complaint is passed on.",
			scripts: map[string]string{"a/conda": "echo no such package >&2; exit 1"},
			name:    "helm", wantErr: []string{"helm 3.17 or later", "no such package"},
		},
		"Unpacked": {
			reason: "A program that conda-forge lacks comes out of whichever Debian package the system has.",
			scripts: map[string]string{
				"a/apt-get":  `[ "$2" = prometheus ] && : > prometheus.deb`,
				"a/dpkg-deb": `PATH=/usr/bin:/bin; cd "$3"; mkdir -p usr/bin; printf '#!/bin/sh\necho 2.42.0' > usr/bin/promtool; chmod +x usr/bin/promtool`,
			},
			name: "promtool", want: ".tools/bin/promtool",
		},
		"NotDebian": {
			reason: "Elsewhere, the error says what to do.",
			name:   "promtool", wantErr: []string{"promtool 2.31 or later", "put it on PATH"},
		},
		"Unknown": {
			reason: "A mistyped name is answered with the known ones.",
			name:   "postgresql", wantErr: []string{`"postgresql"`, "postgres, promtool, shellcheck, "},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			box := machine(t, tc.scripts)
			got, err := box.find(t.Context(), []string{tc.name})
			if (err != nil) != (tc.wantErr != nil) {
				t.Fatalf("%s\nfind() = %v, %v", tc.reason, got, err)
			}
			for _, want := range tc.wantErr {
				if !strings.Contains(err.Error(), want) {
					t.Errorf("%s\nerror lacks %q:\n%v", tc.reason, want, err)
				}
			}
			if diff := cmp.Diff(tc.want, strings.TrimPrefix(got[tc.name], box.root+"/")); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestConcurrentCallersInstallOnce(t *testing.T) {
	box := machine(t, map[string]string{"a/micromamba": `
		PATH=/usr/bin:/bin prefix=$5
		mkdir -p "$prefix/bin" "$prefix/conda-meta"
		echo "$*" >> "$prefix/calls"
		sleep 0.2
		printf '#!/bin/sh\n' > "$prefix/bin/etcd"
		chmod +x "$prefix/bin/etcd"
		touch "$prefix/conda-meta/etcd-3.4.16-0.json"`})

	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if _, err := box.find(t.Context(), []string{"etcd"}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()

	calls, err := os.ReadFile(box.path("conda", "calls"))
	if err != nil {
		t.Fatal(err)
	}
	want := "create --yes --quiet --prefix " + box.path("conda") + " --override-channels --channel conda-forge etcd=3.4.16\n"
	if diff := cmp.Diff(want, string(calls)); diff != "" {
		t.Errorf("micromamba's calls: -want +got:\n%s", diff)
	}
}

func TestEditNeedsExactlyOneMatch(t *testing.T) {
	for text, want := range map[string]string{"a :80 b": "a 127.0.0.1:80 b", "moved": "", ":80 :80": ""} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "main.go"), text)
		got := ""
		if err := (edit{"main.go", ":80", "127.0.0.1:80"}).apply(dir); err == nil {
			edited, _ := os.ReadFile(filepath.Join(dir, "main.go"))
			got = string(edited)
		}
		if got != want {
			t.Errorf("editing %q gave %q, want %q (empty for an error)", text, got, want)
		}
	}
}

func TestWhatOneRigNeedsIsInstalledOnRequest(t *testing.T) {
	left := slices.DeleteFunc(Names(), func(name string) bool { return slices.Contains(NamesForTests(), name) })
	if diff := cmp.Diff([]string{CloudNativePG, GoTemplating, PatchAndTransform, GoAPIDiff, KustomizeController, OASDiff, BarmanPlugin, SourceController}, left); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestCrossplaneManifestsAreInTheCheckout(t *testing.T) {
	const want = "/src/appenv/.tools/share/crossplane"
	if got := CrossplaneManifests("/src/appenv"); got != want {
		t.Errorf("CrossplaneManifests() = %q, want %q", got, want)
	}
}

func TestRoot(t *testing.T) {
	root := t.TempDir()
	write(t, filepath.Join(root, "go.mod"), "module "+modulePath+"\r\n")
	write(t, filepath.Join(root, "tools/x/go.mod"), "module "+modulePath+"/tools/x\n")

	t.Chdir(filepath.Join(root, "tools/x"))
	if got, err := Root(); got != root {
		t.Errorf("Root() in a nested module = %q, %v; want %q", got, err, root)
	}
	t.Chdir("/")
	if got, err := Root(); err == nil {
		t.Errorf("Root() outside a checkout = %q, want an error", got)
	}
}
