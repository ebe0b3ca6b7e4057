package sandbox

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing/fstest"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/node"
	"github.com/acme/function-appenv/tools/toolchain"
)

// moduleServer is where the node finds Terraform modules.
const moduleServer = node.Address + ":8000"

func (s *Sandbox) serveModules(ctx context.Context) error {
	listener, err := s.machine.Listen(ctx, moduleServer)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: http.FileServer(http.Dir(s.path("modules"))), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	s.onStop(server.Close)
	return nil
}

// Catalogue reads a file of the chart's values, and points its charts and modules from
// example.com to the node's own servers.
func Catalogue(path string) (object.Object, error) {
	content, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	local := strings.NewReplacer("oci://"+node.ExampleRegistry, "oci://"+nodeRegistry, "https://modules.example.com", "http://"+moduleServer)
	var values object.Object
	if err := yaml.Unmarshal([]byte(local.Replace(string(content))), &values); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	for _, entry := range values.Child("settings.addons") {
		if chart := object.From(entry).Child("helm.chart"); chart != nil {
			chart["plainHttp"] = true
		}
	}
	return values, nil
}

// ValuesFor returns the chart's values that put a node's backups and add-ons to use.
func ValuesFor(o NodeOptions) (object.Object, error) {
	values := object.Object{}
	if o.Addons {
		root, err := toolchain.Root()
		if err != nil {
			return nil, err
		}
		if values, err = Catalogue(filepath.Join(root, "example", "addons", "values.yaml")); err != nil {
			return nil, err
		}
	}
	if o.Backups {
		values.Set("settings.onprem.backup", map[string]any{"method": "plugin", "objectStore": BackupStore})
	}
	return values, nil
}

// publishExample publishes all of example/addons. Version N of the shop has the first N migrations.
func (s *Sandbox) publishExample(ctx context.Context) error {
	dir := filepath.Join(s.root, "example", "addons")
	files, err := filepath.Glob(filepath.Join(dir, "shop", "migrations", "*.sql"))
	errs, migrations := []error{err}, map[string]string{}
	for i, file := range files {
		statements, err := os.ReadFile(filepath.Clean(file))
		migrations[filepath.Base(file)] = string(statements)
		errs = append(errs, err, s.PublishShop(ctx, strconv.Itoa(i+1), migrations))
	}
	return errors.Join(append(errs,
		s.PublishChart(ctx, filepath.Join(dir, "chart")), s.PublishModule(filepath.Join(dir, "uploads")), s.PublishManifests(ctx, filepath.Join(dir, "dashboards")))...)
}

// PublishShop pushes the example application with those SQL files, as registry.example.com/shop.
func (s *Sandbox) PublishShop(ctx context.Context, tag string, migrations map[string]string) error {
	path, err := s.compile(ctx, "./example/addons/shop")
	if err != nil {
		return err
	}
	program, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return err
	}
	sql := fstest.MapFS{"migrations": {Mode: fs.ModeDir | 0o755}}
	for file, statements := range migrations {
		sql["migrations/"+file] = &fstest.MapFile{Data: []byte(statements), Mode: 0o644}
	}
	return s.push(ctx, "shop:"+tag, v1.Config{Entrypoint: []string{"/shop"}}, fstest.MapFS{"shop": {Data: program, Mode: 0o755}}, sql)
}

// PublishChart pushes a chart to oci://registry.example.com/charts.
func (s *Sandbox) PublishChart(ctx context.Context, dir string) error {
	out, err := s.helm(ctx, "package", dir, "--destination=packages")
	if err != nil {
		return err
	}
	words := strings.Fields(string(out))
	_, err = s.helm(ctx, "push", words[len(words)-1], "oci://"+address(s.ports.registry)+"/charts", "--plain-http")
	return err
}

// PublishModule serves a folder as https://modules.example.com/NAME.tgz.
func (s *Sandbox) PublishModule(dir string) error {
	archive, err := pack(os.DirFS(dir))
	return errors.Join(err, s.writeFiles("modules", map[string][]byte{filepath.Base(dir) + ".tgz": archive}))
}

// PublishManifests makes an OCIRepository of a folder, with its name, and waits until Flux has fetched it.
func (s *Sandbox) PublishManifests(ctx context.Context, dir string) error {
	const apiVersion, kind = "source.toolkit.fluxcd.io/v1", "OCIRepository"
	source := filepath.Base(dir)
	if err := s.push(ctx, "manifests/"+source+":latest", v1.Config{}, os.DirFS(dir)); err != nil {
		return err
	}
	err := s.create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": fluxNamespace, "name": source},
		"spec": map[string]any{"url": "oci://" + nodeRegistry + "/manifests/" + source, "insecure": true, "interval": "1h"},
	}})
	if err != nil {
		return err
	}
	return s.await(ctx, "source-controller", s.allReport(apiVersion, kind, "Ready", nameIs(source)))
}

// push makes an image with a layer for each tree.
func (s *Sandbox) push(ctx context.Context, reference string, config v1.Config, trees ...fs.FS) error {
	tag, errTag := name.NewTag(address(s.ports.registry) + "/" + reference)
	img, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: "amd64", RootFS: v1.RootFS{Type: "layers"}, Config: config})
	if err := errors.Join(errTag, err); err != nil {
		return err
	}
	for _, tree := range trees {
		archive, errPack := pack(tree)
		layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil })
		if err := errors.Join(errPack, err); err != nil {
			return err
		}
		if img, err = mutate.AppendLayers(img, layer); err != nil {
			return err
		}
	}
	return remote.Write(tag, img, remote.WithContext(ctx))
}

func pack(tree fs.FS) ([]byte, error) {
	var archive bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed) // The level is valid.
	writer := tar.NewWriter(compressor)
	err := errors.Join(writer.AddFS(tree), writer.Close(), compressor.Close())
	return archive.Bytes(), err
}
