//go:build e2e

package portal_test

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/oauth2-proxy/mockoidc"
	"github.com/redis/go-redis/v9"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/idp"
	"github.com/acme/function-appenv/test/rigs/sandbox"
	"github.com/acme/function-appenv/test/rigs/sim"
)

const (
	team = "payments"
	row  = "a blue teapot"

	rdsVersion = "rds.aws.m.upbound.io/v1beta1"
)

// A backstage does for the story what a browser cannot.
type backstage struct {
	*sandbox.Sandbox
	admin    client.Client
	identity *idp.Provider
	// values are those that the chart was installed with.
	values map[string]any
}

func newBackstage(s *sandbox.Sandbox, identity *idp.Provider, values map[string]any) (http.Handler, error) {
	admin, err := client.New(s.Admin.Config, client.Options{})
	if err != nil {
		return nil, err
	}
	b, mux := backstage{Sandbox: s, admin: admin, identity: identity, values: values}, http.NewServeMux()
	for name, action := range map[string]func(context.Context, url.Values) error{
		"write":           b.write,
		"read":            b.read,
		"annotate":        b.annotate,
		"set":             b.set,
		"sign-on":         b.signOn,
		"fail-create":     b.failCreate,
		"check-scheduled": b.checkScheduled,
		"start-rollout":   b.startRollout,
		"abort-rollout":   b.abortRollout,
		"kill-server":     func(context.Context, url.Values) error { s.KillServer(0); return nil }, //nolint:unparam // The others can fail.
		"start-server":    func(ctx context.Context, _ url.Values) error { return s.StartServer(ctx, 0) },
	} {
		mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
			err := r.ParseForm()
			if err == nil {
				err = action(r.Context(), r.PostForm)
			}
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
	return mux, nil
}

// signOn says who the identity provider signs in next, and for how long.
func (b backstage) signOn(_ context.Context, form url.Values) (err error) {
	user := &mockoidc.MockUser{Subject: form.Get("user"), Email: form.Get("user") + "@example.com", EmailVerified: true}
	for name := range strings.FieldsSeq(form.Get("teams")) {
		user.Groups = append(user.Groups, name+"-developers")
	}
	b.identity.QueueUser(user)
	b.identity.AccessTTL, err = time.ParseDuration(form.Get("lifetime"))
	return err
}

// write stores a row and a key, through the URLs that the page showed.
func (b backstage) write(ctx context.Context, shown url.Values) error {
	db, err := pgx.Connect(ctx, shown.Get("database"))
	if err != nil {
		return err
	}
	defer func() { _ = db.Close(ctx) }()
	if _, err := db.Exec(ctx, "CREATE TABLE orders AS SELECT '"+row+"' AS item"); err != nil {
		return err
	}

	options, err := redis.ParseURL(shown.Get("cache"))
	if err != nil {
		return err
	}
	ca, err := os.ReadFile(b.Provider.CACertificate())
	if err != nil {
		return err
	}
	if options.TLSConfig == nil {
		return errors.New("the cache's URL does not ask for TLS")
	}
	options.TLSConfig.RootCAs = x509.NewCertPool()
	options.TLSConfig.RootCAs.AppendCertsFromPEM(ca)
	cache := redis.NewClient(options)
	defer func() { _ = cache.Close() }()
	return cache.Set(ctx, row, "cached", 0).Err()
}

// read fails unless the database holds the row that write stored.
func (backstage) read(ctx context.Context, shown url.Values) error {
	db, err := pgx.Connect(ctx, shown.Get("database"))
	if err != nil {
		return err
	}
	defer func() { _ = db.Close(ctx) }()
	return db.QueryRow(ctx, "SELECT item FROM orders WHERE item = $1", row).Scan(new(string))
}

// annotate makes the simulated cloud fail an environment's database, or with no
// value, stop failing it.
func (b backstage) annotate(ctx context.Context, form url.Values) error {
	var value any
	if form.Has("value") {
		value = form.Get("value")
	}
	patch := object.Object{"metadata": map[string]any{"annotations": map[string]any{"sim.acme.io/" + form.Get("annotation"): value}}}
	return b.patch(ctx, rdsVersion, "Instance", form.Get("environment")+"-db", patch)
}

// failCreate makes the simulated cloud refuse the database of an environment that is yet to come.
func (b backstage) failCreate(_ context.Context, form url.Values) error {
	database := sim.Ref{APIVersion: rdsVersion, Kind: "Instance", Namespace: team, Name: form.Get("environment") + "-db"}
	b.Provider.Inject(sim.Managed(database), sim.FailCreate, form.Get("value"))
	return nil
}

// checkScheduled fails unless the cloud holds a change for the database's maintenance window.
func (b backstage) checkScheduled(_ context.Context, form url.Values) error {
	for _, db := range b.Provider.Cloud().Databases() {
		if strings.HasPrefix(db.Identifier, form.Get("environment")+"-") && len(db.Pending) > 0 {
			return nil
		}
	}
	return errors.New("nothing is scheduled")
}

// set edits an environment without the server, which may be down or would refuse.
func (b backstage) set(ctx context.Context, form url.Values) error {
	patch := object.Object{}
	patch.Set("spec.parameters."+form.Get("parameter"), json.RawMessage(form.Get("json")))
	return b.patch(ctx, v1alpha1.APIVersion, v1alpha1.Kind, form.Get("environment"), patch)
}

func (b backstage) patch(ctx context.Context, apiVersion, kind, name string, patch object.Object) error {
	encoded, err := json.Marshal(patch)
	if err != nil {
		return fmt.Errorf("cannot encode the patch: %w", err)
	}
	target := &unstructured.Unstructured{}
	target.SetAPIVersion(apiVersion)
	target.SetKind(kind)
	target.SetNamespace(team)
	target.SetName(name)
	return b.admin.Patch(ctx, target, client.RawPatch(types.MergePatchType, encoded))
}
