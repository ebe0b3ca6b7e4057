package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestDownload(t *testing.T) {
	const content = "kind: CustomResourceDefinition\n"
	served := map[string]string{
		"/" + upstream["aws"] + "/good.yaml":    content,
		"/" + upstream["aws"] + "/changed.yaml": "something else",
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, ok := served[r.URL.Path]; ok {
			_, _ = fmt.Fprint(w, body)
			return
		}
		http.NotFound(w, r)
	}))
	defer server.Close()

	cases := map[string]struct{ reason, file, before, want, wantErr string }{
		"Good":        {reason: "A file with the pinned digest is kept.", file: "good.yaml", want: content},
		"WrongDigest": {reason: "Any other content is never written.", file: "changed.yaml", wantErr: "not the pinned"},
		"NotFound":    {reason: "The error names the file and the answer.", file: "gone.yaml", wantErr: "gone.yaml: the server answered 404"},
		"Present":     {reason: "An intact file is not asked for again.", file: "gone.yaml", before: content, want: content},
		"Damaged":     {reason: "A damaged file is replaced.", file: "good.yaml", before: content[:5], want: content},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			file := filepath.Join(dir, "aws", tc.file)
			if tc.before != "" {
				if err := os.Mkdir(filepath.Dir(file), 0o755); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(file, []byte(tc.before), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			pins, err := parse(fmt.Sprintf("%x  aws/%s\n", sha256.Sum256([]byte(content)), tc.file), server.URL)
			if err != nil {
				t.Fatal(err)
			}

			err = download(t.Context(), pins, dir)
			if (err != nil) != (tc.wantErr != "") || err != nil && !strings.Contains(err.Error(), tc.wantErr) {
				t.Errorf("%s\ndownload() = %v, want %q", tc.reason, err, tc.wantErr)
			}
			got, _ := os.ReadFile(file)
			if diff := cmp.Diff(tc.want, string(got)); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestPinsMatchTheCRDsUnderTest(t *testing.T) {
	dir := os.Getenv("APPENV_PROVIDER_CRDS")
	if dir == "" {
		t.Skip("APPENV_PROVIDER_CRDS is unset; `make crds` downloads the providers' CRDs")
	}
	pins, err := parse(sums, "")
	if err != nil {
		t.Fatal(err)
	}
	want, got := map[string]string{}, map[string]string{}
	for _, p := range pins {
		want[p.path] = p.digest
	}
	for folder := range upstream {
		entries, err := os.ReadDir(filepath.Join(dir, folder))
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range entries {
			// Of the add-ons' providers, only the kinds in use are pinned.
			if unused := slices.Contains([]string{"flux", "helm", "opentofu"}, folder) && want[folder+"/"+e.Name()] == ""; unused || filepath.Ext(e.Name()) != ".yaml" {
				continue
			}
			data, err := os.ReadFile(filepath.Join(dir, folder, e.Name()))
			if err != nil {
				t.Fatal(err)
			}
			got[folder+"/"+e.Name()] = fmt.Sprintf("%x", sha256.Sum256(data))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-SHA256SUMS +%s:\n%s", dir, diff)
	}
}
