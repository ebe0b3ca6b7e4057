//go:build e2e

package chart

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

const withServer = "server: {image: registry.example.com/acme/appenv:v0.1.0}\n"

func typed[T any](t *testing.T, o object) (out T) {
	t.Helper()
	if o == nil {
		t.Fatalf("the chart has no object to read a %T from", out)
	}
	data, err := o.MarshalJSON()
	must(t, err)
	must(t, json.Unmarshal(data, &out))
	return out
}

func serverOf(t *testing.T, objects map[string]object) appsv1.Deployment {
	t.Helper()
	return typed[appsv1.Deployment](t, objects["Deployment/appenv-server"])
}

func functionPodOf(t *testing.T, objects map[string]object) corev1.PodTemplateSpec {
	t.Helper()
	return typed[struct {
		Spec struct{ DeploymentTemplate appsv1.Deployment }
	}](t, objects["DeploymentRuntimeConfig/function-appenv"]).Spec.DeploymentTemplate.Spec.Template
}

func TestEachValueAddsOnlyItsObjects(t *testing.T) {
	// This is what --reuse-values makes of a release that had neither block.
	before := render(t, chartDir(), `{server: null, monitoring: null}`)
	core := []string{
		"ClusterRole/appenv-server", "ClusterRoleBinding/appenv-server", "Deployment/appenv-server", "Service/appenv-server", "ServiceAccount/appenv-server",
		"Role/appenv-server", "RoleBinding/appenv-server", "ValidatingAdmissionPolicy/appenv-restrict-leases", "ValidatingAdmissionPolicyBinding/appenv-restrict-leases",
		"ValidatingAdmissionPolicy/appenv-restrict-server", "ValidatingAdmissionPolicyBinding/appenv-restrict-server",
	}
	cases := []struct {
		reason, values string
		want           []string
	}{
		{"Both are off by default", ``, nil},
		{"An image brings the server", withServer, append([]string{"PodDisruptionBudget/appenv-server", "Secret/appenv-session-key"}, core...)},
		{"One replica has no budget, and the user's key needs no other", `server: {image: a, replicas: 1, sessionKeyFrom: {name: a, key: b}}`, core},
		{"The function can be monitored alone", `monitoring: {podMonitors: true, alerts: {enabled: true}}`, []string{"PodMonitor/function-appenv", "PrometheusRule/appenv"}},
	}
	for _, tc := range cases {
		added := render(t, chartDir(), tc.values)
		maps.DeleteFunc(added, func(name string, o object) bool { return cmp.Equal(before[name], o) })
		if diff := cmp.Diff(slices.Sorted(slices.Values(tc.want)), slices.Sorted(maps.Keys(added))); diff != "" {
			t.Errorf("%s: new or changed objects: -want +got:\n%s", tc.reason, diff)
		}
	}
}

func TestBadServerValuesAreRefusedByName(t *testing.T) {
	const oidc = `image: a, publicUrl: "https://a.example.com", oidc: `
	cases := []struct{ reason, values, want string }{
		{"Members can read their namespace's Secrets", `server: {image: a, namespace: payments}`, `server.namespace cannot be "payments"`},
		{"And Helm's record is one", `{server: {image: a}, teams: [{name: default}]}`, `record the session key in namespace "default"`},
		{"A template must find the teams", `server: {image: a, namespaceTemplate: "team-{team}"}`, `sends team "Payments" to namespace "team-payments"`},
		{"And tell them apart", `server: {namespaceTemplate: shared}`, "namespaceTemplate"},
		{"The cookie needs TLS", `server: {image: a, publicUrl: "http://a.example.com"}`, "server.publicUrl is"},
		{"The portal is at the root", `server: {image: a, publicUrl: "https://a.example.com/portal"}`, "with no path"},
		{"An ingress needs a host", `server: {image: a, ingress: {enabled: true}}`, "server.publicUrl is required with server.ingress"},
		{"And a server", `server: {ingress: {enabled: true}}`, "server.image is required"},
		{"A provider needs a way back", `server: {image: a, oidc: {issuer: "https://b.example.com", clientId: c}}`, "server.publicUrl is required with server.oidc"},
		{"And a client", `server: {` + oidc + `{issuer: "https://b.example.com"}}`, "clientId"},
		{"And TLS", `server: {` + oidc + `{issuer: "http://b.example.com", clientId: c}}`, "issuer"},
		{"And the scope for an ID token", `server: {` + oidc + `{issuer: "https://b.example.com", clientId: c, scopes: [email]}}`, "lacks openid"},
		{"Secrets stay out of values", `server: {` + oidc + `{issuer: "https://b.example.com", clientId: c, clientSecret: d}}`, "clientSecret"},
		{"A reference names its key", `server: {sessionKeyFrom: {name: a}}`, "sessionKeyFrom"},
		{"Quoted, false would delete", `server: {expiry: "false"}`, "expiry"},
		{"A limit lets someone in", `server: {limits: {maxStreams: 0}}`, "maxStreams"},
		{"Megabytes are M, not m", `server: {image: a, resources: {limits: {memory: 512m}}}`, `server.resources.limits.memory is "512m"`},
		{"A variable is text", `function: {env: [{name: A, value: 1}]}`, "value"},
		{"A threshold is not PromQL", `monitoring: {alerts: {stuckAfter: "1h or 1"}}`, "stuckAfter"},
		{"Two teams' alerts would collide", `monitoring: {alerts: {enabled: true, labels: {team: platform}}}`, `cannot set "team"`},
	}
	for _, tc := range cases {
		if out, err := offline(t, "template", chartDir(), tc.values); err == nil || !strings.Contains(out, tc.want) {
			t.Errorf("%s: want an error with %q, got %v:\n%.500s", tc.reason, tc.want, err, out)
		}
	}
}

func TestServerValuesStayText(t *testing.T) {
	objects := render(t, chartDir(), `
function: {env: &env [{name: OTEL_A, value: "010"}, {name: OTEL_B, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}]}
server:
  image: "{{a}}:#1"
  namespace: "123"
  env: *env
  resources: {limits: null}
  publicUrl: https://a.example.com/
  oidc: {issuer: "https://b.example.com", clientId: "a: $(OTEL_A)\n- --b", scopes: [openid, "api://c"]}
  limits: {maxStreams: 2000000}`)
	deployment := serverOf(t, objects)
	container := deployment.Spec.Template.Spec.Containers[0]
	want := []string{
		"serve", "--address=:8080", "--expiry=true", "--max-streams=2000000", "--metrics-address=:9090",
		"--oidc-client-id=a: $$(OTEL_A)\n- --b", "--oidc-issuer=https://b.example.com", "--oidc-scopes=openid,api://c",
		"--public-url=https://a.example.com", "--session-key-file=/etc/appenv/session-key",
	}
	if diff := cmp.Diff(want, container.Args); diff != "" {
		t.Errorf("arguments: -want +got:\n%s", diff)
	}
	subject := typed[rbacv1.ClusterRoleBinding](t, objects["ClusterRoleBinding/appenv-server"]).Subjects[0]
	if container.Image != "{{a}}:#1" || deployment.Namespace != "123" || subject.Namespace != "123" {
		t.Errorf("got image %q in namespace %q, with rights for %v", container.Image, deployment.Namespace, subject)
	}

	env := []corev1.EnvVar{
		{Name: "OTEL_A", Value: "010"},
		{Name: "OTEL_B", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.hostIP"}}},
	}
	if diff := cmp.Diff([][]corev1.EnvVar{env, env}, [][]corev1.EnvVar{container.Env, functionPodOf(t, objects).Spec.Containers[0].Env}); diff != "" {
		t.Errorf("variables of the server and the function: -want +got:\n%s", diff)
	}
}

func TestGoCollectsBelowTheMemoryLimit(t *testing.T) {
	for values, want := range map[string]string{
		`resources: {limits: {memory: 1000Mi}}`:     "943718400",
		`resources: {limits: {memory: 2.5Gi}}`:      "2415919104",
		`resources: {limits: {memory: 500M}}`:       "450000000",
		`resources: {limits: {memory: 2000000000}}`: "1800000000",
		`env: [{name: GOMEMLIMIT, value: 1GiB}]`:    "1GiB",
	} {
		got := serverOf(t, render(t, chartDir(), `server: {image: a, `+values+`}`)).Spec.Template.Spec.Containers[0].Env
		if diff := cmp.Diff([]corev1.EnvVar{{Name: "GOMEMLIMIT", Value: want}}, got); diff != "" {
			t.Errorf("%s: -want +got:\n%s", values, diff)
		}
	}
}

func TestTheIngressReachesThePods(t *testing.T) {
	for tlsSecret, port := range map[string]int32{`""`: 80, "inner": 443} {
		objects := render(t, chartDir(), `server: {image: a, publicUrl: "https://Portal.example.com:8443", ingress: {enabled: true, tlsSecret: outer}, tlsSecret: `+tlsSecret+`}`)
		pod := serverOf(t, objects).Spec.Template
		service := typed[corev1.Service](t, objects["Service/appenv-server"])
		ingress := typed[networkingv1.Ingress](t, objects["Ingress/appenv-server"]).Spec
		budget := typed[policyv1.PodDisruptionBudget](t, objects["PodDisruptionBudget/appenv-server"])

		const host = "portal.example.com"
		if diff := cmp.Diff([]networkingv1.IngressTLS{{Hosts: []string{host}, SecretName: "outer"}}, ingress.TLS); diff != "" || ingress.Rules[0].Host != host {
			t.Errorf("the ingress serves %s, with TLS -want +got:\n%s", ingress.Rules[0].Host, diff)
		}
		backend, ports := ingress.Rules[0].HTTP.Paths[0].Backend.Service, service.Spec.Ports
		if len(ports) != 1 || backend.Name != service.Name || backend.Port.Name != ports[0].Name || ports[0].Port != port {
			t.Fatalf("the ingress wants %v, and the service has %v; want only port %d", backend, ports, port)
		}
		if !selects(service.Spec.Selector, pod) || !selects(budget.Spec.Selector.MatchLabels, pod) || portOf(t, pod, ports[0].TargetPort.StrVal) != 8080 {
			t.Errorf("the service %v or the budget %v misses the pods", service.Spec, budget.Spec)
		}
	}
}
