//go:build e2e

package chart

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const server = "system:serviceaccount:crossplane-system:appenv-server"

// everyServerValue sets whatever becomes a flag or a file. It takes an issuer.
const everyServerValue = `
teams: [{name: Payments, members: [{kind: User, name: member}]}]
server:
  image: registry.example.com/acme/appenv:v0.1.0
  pullSecrets: [registry]
  nodeSelector: {pool: system}
  tolerations: [{key: system, operator: Exists}]
  publicUrl: https://appenv.example.com
  namespaceTemplate: "{team}"
  tlsSecret: appenv-tls
  oidc:
    issuer: %s
    clientId: "portal$(HOME)"
    clientSecretFrom: {name: appenv-oidc, key: secret}
    scopes: [openid, groups]
    caFrom: {name: appenv-ca, key: ca}
  limits: {requestsPerSecond: 50, maxConnections: 100, maxStreams: 2000000, maxStreamsPerUser: 5}
  ingress: {enabled: true, className: nginx, tlsSecret: appenv-tls, annotations: {a: "true"}}
monitoring: {scrapeAnnotations: true}
`

func testServer(t *testing.T, c *cluster) {
	if out, err := c.tryInstall(t, withAlerts); err == nil || !strings.Contains(out, "need the Prometheus Operator") {
		t.Errorf("want helm to ask for the operator, got %v:\n%s", err, out)
	}

	issuer, authority := c.addServerFiles(t)
	c.install(t, fmt.Sprintf(everyServerValue, issuer))
	deployment := typed[appsv1.Deployment](t, c.get(t, ref("apps/v1", "Deployment", "crossplane-system", "appenv-server")))
	if got := *deployment.Spec.Replicas; got != 2 {
		t.Errorf("want 2 replicas, got %d", got)
	}
	t.Run("Restricted", func(t *testing.T) { testServerIsRestricted(t, c, deployment.Spec.Template) })
	t.Run("Rights", func(t *testing.T) { testServerRights(t, c) })
	t.Run("Runs", func(t *testing.T) { testServerRuns(t, c, deployment.Spec.Template, issuer, authority) })

	sessionKey := func() string {
		return string(typed[corev1.Secret](t, c.get(t, ref("v1", "Secret", "crossplane-system", "appenv-session-key"))).Data["key"])
	}
	before := sessionKey()
	c.install(t, `server: {image: registry.example.com/acme/appenv:v0.2.0, expiry: false}`)
	if len(before) < 32 || sessionKey() != before {
		t.Errorf("want a session key of 32 bytes or more that an upgrade keeps; it had %d", len(before))
	}
	if diff := cmp.Diff(c.wantedRights(), c.rightsOf(t, server)); diff != "" {
		t.Errorf("rights without expiry: -want +got:\n%s", diff)
	}
	args := typed[appsv1.Deployment](t, c.get(t, ref("apps/v1", "Deployment", "crossplane-system", "appenv-server"))).Spec.Template.Spec.Containers[0].Args
	if !slices.Contains(args, "--expiry=false") {
		t.Errorf("expiry is off, but the arguments are %q", args)
	}
}

// addServerFiles starts a provider that only describes itself, and stores what
// everyServerValue refers to. It returns the issuer and the server's certificate.
func (c *cluster) addServerFiles(t *testing.T) (issuer string, authority []byte) {
	t.Helper()
	provider := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		self := "https://" + r.Host
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{
			"issuer": self, "authorization_endpoint": self + "/authorize", "token_endpoint": self + "/token", "jwks_uri": self + "/keys",
		})
	}))
	t.Cleanup(provider.Close)
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)

	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: "crossplane-system", Name: name}
	}
	for _, o := range []client.Object{
		&corev1.Secret{ObjectMeta: named("appenv-tls"), Type: corev1.SecretTypeTLS, Data: map[string][]byte{"tls.crt": chain, "tls.key": key}},
		&corev1.Secret{ObjectMeta: named("appenv-oidc"), StringData: map[string]string{"secret": "made up"}},
		&corev1.ConfigMap{ObjectMeta: named("appenv-ca"), Data: map[string]string{
			"ca": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: provider.Certificate().Raw})),
		}},
	} {
		must(t, c.as(t, "").Create(t.Context(), o))
	}
	return provider.URL, chain
}

func testServerIsRestricted(t *testing.T, c *cluster, template corev1.PodTemplateSpec) {
	restricted := c.add(t, with(t, namespace(newName()), `{metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}`))
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: restricted.GetName(), Name: "server"}, Spec: template.Spec}
	must(t, c.as(t, "").Create(t.Context(), pod, client.DryRunAll))

	// The API server silently drops fields that it does not support.
	container := pod.Spec.Containers[0]
	if !*container.SecurityContext.ReadOnlyRootFilesystem || container.Lifecycle.PreStop.Sleep.Seconds == 0 || container.Resources.Limits.Memory().IsZero() {
		t.Errorf("want a read-only root, a pause before stopping and a memory limit, got %+v", container)
	}
}

func testServerRights(t *testing.T, c *cluster) {
	resource := "applicationenvironments"
	if c.scope == "claims" {
		resource = "appenvs"
	}
	if diff := cmp.Diff(c.wantedRights("delete "+resource+".platform.acme.io", "create events", "list events"), c.rightsOf(t, server)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}

	cannot := func(verb string) string { return "cannot " + verb + " resource" }
	environment, connection := c.add(t, c.environment(t)), c.add(t, part(t, secret("-connection")))
	lease := func(name string) object { return ref("coordination.k8s.io/v1", "Lease", "crossplane-system", name) }
	c.try(t, []attempt{
		{"It takes a turn", by(server), creates(lease("appenv-" + newName())), allowed},
		{"And ends one", by(server), deletes(c.add(t, lease("appenv-"+newName()))), allowed},
		{"It deposes no leader", by(server), deletes(c.add(t, lease("crossplane-leader"))), "names start with appenv-"},
		{"Nor takes one's place", by(server), creates(lease("provider-leader")), "names start with appenv-"},
		{"It deletes what has expired", by(server), deletes(environment), allowed},
		{"But nothing protected", by(server), deletes(c.add(t, c.environment(t, protectedSpec))), "is protected from deletion"},
		{"It makes no environment", by(server), creates(c.environment(t)), cannot("create")},
		{"It starts a rotation that is due", by(server), patches(environment, `{metadata: {annotations: {platform.acme.io/rotate: due-1}}}`), allowed},
		{"And edits nothing else", by(server), patches(environment, `{spec: {parameters: {dbSize: medium}}}`), "may change nothing but"},
		{"Not even beside that", by(server), patches(environment, `{metadata: {annotations: {platform.acme.io/rotate: due-1, platform.acme.io/approve-changes: a}}}`), "may change nothing but"},
		{"Nor its status", by(server), writesStatus(environment), cannot("patch")},
		{"It deletes no part", by(server), deletes(c.add(t, c.database(t))), cannot("delete")},
		{"It reads no credentials", by(server), reads(connection), cannot("get")},
		{"Nor lists them", by(server), lists(connection), cannot("list")},
		{"Nor those beside it", by(server), reads(ref("v1", "Secret", "crossplane-system", "appenv-oidc")), cannot("get")},
		{"Members cannot read its key", by(member), reads(ref("v1", "Secret", "crossplane-system", "appenv-session-key")), cannot("get")},
	})

	config := c.serverConfig(t)
	config.Impersonate.UserName = member
	impostor, err := rest.HTTPClientFor(config)
	must(t, err)
	if status, body, err := fetch(t, impostor, strings.TrimSuffix(config.Host, "/")+"/api"); status != http.StatusForbidden || !strings.Contains(body, "cannot impersonate") {
		t.Errorf("want impersonation refused, got %d, %v: %s", status, err, body)
	}
}

// wantedRights is everything that the server may do without expiry, and some extras.
func (c *cluster) wantedRights(extras ...string) []string {
	rights := append(slices.Clone(extras), "list namespaces", "watch namespaces", "list compositions.apiextensions.crossplane.io",
		"get compositeresourcedefinitions.apiextensions.crossplane.io "+xrdName)
	grant := func(resource string, verbs ...string) {
		for _, verb := range verbs {
			rights = append(rights, verb+" "+resource)
		}
	}
	grant("leases.coordination.k8s.io", "create", "get", "delete")
	grant("deletedenvironments.platform.acme.io", "create", "list", "patch", "delete")
	onParts := []string{"list", "watch"}
	if c.scope == "claims" {
		grant("appenvs.platform.acme.io", "get", "list", "watch", "patch")
		grant("applicationenvironments.platform.acme.io", "get")
		grant("compositions.apiextensions.crossplane.io", "get")
		grant("compositionrevisions.apiextensions.crossplane.io", "get", "list")
		onParts = append(onParts, "get")
	} else {
		grant("applicationenvironments.platform.acme.io", "get", "list", "watch", "patch")
	}
	grant("jobs.batch", onParts...)
	for service, resources := range map[string][]string{
		"ec2": {"securitygroups", "securitygroupingressrules"}, "elasticache": {"parametergroups", "replicationgroups", "subnetgroups"},
		"rds": {"instances", "parametergroups", "snapshots", "subnetgroups"},
	} {
		for _, resource := range resources {
			grant(resource+"."+c.managedGroup(service), onParts...)
		}
	}
	slices.Sort(rights)
	return rights
}

// rightsOf asks the API server what a user may do in its own namespace, beyond
// asking about itself.
func (c *cluster) rightsOf(t *testing.T, user string) (rights []string) {
	t.Helper()
	review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: "crossplane-system"}}
	must(t, c.as(t, user).Create(t.Context(), review))
	for _, rule := range review.Status.ResourceRules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				if strings.HasPrefix(resource, "selfsubject") {
					continue
				}
				for _, verb := range rule.Verbs {
					words := append([]string{verb, strings.TrimSuffix(resource+"."+group, ".")}, rule.ResourceNames...)
					rights = append(rights, strings.Join(words, " "))
				}
			}
		}
	}
	slices.Sort(rights)
	return rights
}
