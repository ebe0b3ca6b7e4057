//go:build e2e

package server_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/server"
)

// testStrangers takes the routes from the OpenAPI document, so none is left out.
func testStrangers(t *testing.T, r *rig, p *provider) {
	document := r.as("").get(t, "/api/v1/openapi.json").is(t, http.StatusOK, `"openapi":"3.1`, "Idempotency-Key", `"cacheNodes"`, "application/problem+json")
	r.as(p.token(t, "current", time.Hour, "payments-developers")).get(t, shop).is(t, http.StatusOK)
	bodies := map[string]any{
		"createEnvironment": fields{"team": "payments"}, "updateEnvironment": fields{"cacheNodes": 2}, "rollBack": fields{}, "restore": fields{"snapshot": "early"},
		"plan": fields{"namespace": "payments", "name": "shop", "dbSize": "large"},
	}
	bodies["apply"] = fields{"manifest": fields{
		"apiVersion": "platform.acme.io/v1alpha1", "kind": "ApplicationEnvironment", "metadata": fields{"namespace": "payments", "name": "shop"},
		"spec": fields{"parameters": fields{"team": "payments", "cacheNodes": 3}},
	}}
	bodies["planApply"] = bodies["apply"]
	refused := []string{"", "guess", p.token(t, "former", -time.Minute, "payments-developers")}
	before, routes := r.payments.get(t, shop).Text("etag"), 0
	for route, methods := range document.Child("paths") {
		if route == "/auth/session" { // A stranger is answered, and told of nobody.
			r.as("").get(t, route).is(t, http.StatusOK, `{"signedIn":false,"oidc":true}`)
			continue
		}
		for method, operation := range object.From(methods) {
			routes++
			id, method := object.From(operation).Text("operationId"), strings.ToUpper(method)
			path := strings.NewReplacer("{namespace}", "payments", "{name}", "shop").Replace(route)
			t.Run(id, func(t *testing.T) {
				for _, token := range refused {
					r.as(token).do(t, method, path, bodies[id]).is(t, http.StatusUnauthorized)
				}
				r.as("").do(t, method, path+"?access_token="+r.payments.token, bodies[id]).is(t, http.StatusUnauthorized)
				switch other := r.search.do(t, method, path, bodies[id], "Impersonate-User", "admin"); id {
				case "watch": // Below.
				case "getCatalog", "getCost", "listEnvironments":
					if strings.Contains(other.is(t, http.StatusOK, "search").text, "payments") {
						t.Errorf("another team was told %s", other.text)
					}
				case "listDeleted":
					other.is(t, http.StatusOK, `"items":[]`)
				default:
					other.is(t, http.StatusForbidden)
					// The answer must not tell whether the environment exists.
					r.search.do(t, method, strings.Replace(path, "shop", "absent", 1), bodies[id]).is(t, http.StatusForbidden)
				}
			})
		}
	}
	r.search.get(t, environments+"?namespace=payments").is(t, http.StatusForbidden)
	r.search.get(t, "/api/v1/deleted?namespace=payments").is(t, http.StatusForbidden)
	for _, query := range []string{"", "&name=shop", "&name=absent&remains=true", "&remains=true"} {
		r.search.get(t, "/api/v1/objects?namespace=payments"+query).is(t, http.StatusForbidden)
	}
	r.search.get(t, "/api/v1/cost?namespace=payments").is(t, http.StatusForbidden)
	r.search.do(t, http.MethodPost, environments, fields{"team": "search", "namespace": "payments"}).is(t, http.StatusForbidden)
	for _, token := range refused {
		if _, status := r.as(token).dial(t); status != http.StatusUnauthorized {
			t.Errorf("a stream for the token %.10q got %d", token, status)
		}
	}
	if told := r.search.follow(t).everything(); strings.Contains(told, "payments") || !strings.Contains(told, "index") {
		t.Errorf("another team's stream told %s", told)
	}
	if after := r.payments.get(t, shop).Text("etag"); after != before || routes != 24 {
		t.Errorf("after %d routes, shop went from %s to %s", routes, before, after)
	}
}

func testRevocation(t *testing.T, r *rig, p *provider) {
	brief := r.as(p.token(t, "brief", 4*time.Second, "payments-developers")).follow(t)

	role := &rbacv1.Role{
		ObjectMeta: metav1.ObjectMeta{Namespace: "payments", Name: "viewer"},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{"platform.acme.io"}, Resources: []string{"applicationenvironments"}, Verbs: []string{"get", "list", "watch"}}},
	}
	binding := &rbacv1.RoleBinding{
		ObjectMeta: role.ObjectMeta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: role.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "viewer@example.com"}},
	}
	must(t, r.admin.Create(t.Context(), role))
	must(t, r.admin.Create(t.Context(), binding))
	viewer := r.as(p.token(t, "viewer", time.Hour))
	viewer.await(t, shop, ready)
	viewer.get(t, shop+"/connection").is(t, http.StatusForbidden)
	viewer.do(t, http.MethodPatch, shop, fields{"cacheNodes": 2}).is(t, http.StatusForbidden)
	viewer.do(t, http.MethodDelete, shop, nil).is(t, http.StatusForbidden, `"reason":"Forbidden"`)
	viewer.get(t, environments).is(t, http.StatusOK, "shop")
	f, unaffected := viewer.follow(t), r.payments.follow(t)
	f.reaches(t, "payments/shop", "Ready")

	must(t, r.admin.Delete(t.Context(), binding))
	viewer.await(t, shop, `"reason":"Forbidden"`)
	viewer.get(t, environments).is(t, http.StatusOK, `"total":0`)
	f.closesWith(t, 4403)
	if left := viewer.follow(t).snapshot(); len(left) > 0 {
		t.Errorf("a new stream shows %v", left)
	}
	brief.closesWith(t, 4401)
	unaffected.until(t, "that it is open", func() bool { return unaffected.ended == nil })
}

func testLimits(t *testing.T, r *rig, p *provider) {
	// flood makes at most 1,000 requests, and stops at the first that is over the limit.
	flood := func(c caller) {
		refusals := make(chan answer, 4)
		var flooding sync.WaitGroup
		for range cap(refusals) {
			flooding.Go(func() {
				for i := 0; i < 250 && len(refusals) == 0; i++ {
					if a := c.get(t, environments+"?limit=0"); a.status == http.StatusTooManyRequests {
						refusals <- a
					}
				}
			})
		}
		flooding.Wait()
		if len(refusals) == 0 || (<-refusals).is(t, http.StatusTooManyRequests).header.Get("Retry-After") == "" {
			t.Error("a flood was not refused, with a time to try again")
		}
		r.via(1, r.payments).get(t, shop).is(t, http.StatusOK)
	}
	r.via(1, r.payments).get(t, shop).is(t, http.StatusOK)
	flood(r.via(1, r.as(p.token(t, "hasty", time.Hour))))
	flood(r.via(1, r.as("guess")))

	collector := r.as(p.token(t, "collector", time.Hour))
	var last *follower
	for range server.DefaultLimits.MaxStreamsPerUser {
		if last, _ = collector.dial(t); last == nil {
			t.Fatal("a stream within the limit was refused")
		}
	}
	if _, status := collector.dial(t); status != http.StatusTooManyRequests {
		t.Errorf("one stream too many got %d", status)
	}
	must(t, last.conn.CloseNow())
	eventually(t, func() error {
		if f, status := collector.dial(t); f == nil {
			return fmt.Errorf("a closed stream's place is not given up: %d", status)
		}
		return nil
	})

	var conn net.Conn
	for range server.DefaultLimits.MaxConnections + 1 {
		var err error
		conn, err = new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(r.ServerURL(0), "http://"))
		must(t, err)
		defer func(conn net.Conn) { _ = conn.Close() }(conn)
	}
	// An idle connection within the limit is closed too, but only after ten seconds.
	must(t, conn.SetReadDeadline(time.Now().Add(8*time.Second)))
	if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("one connection too many was kept")
	}
}
