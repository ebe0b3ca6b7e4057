//go:build node

package node_test

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/acme/function-appenv/internal/object"
)

// imageOf borrows an image of the environment's, which any cluster that runs it can pull.
func (e *environment) imageOf(pod string) string {
	e.t.Helper()
	return object.From(e.pod(pod).List("spec.containers")[0]).Text("image")
}

// container runs a script with the connection Secret as its environment.
func (e *environment) container(name, image, script string) corev1.Container {
	secret := corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: e.status().ConnectionSecret}}}
	return corev1.Container{
		Name: name, Image: image, Command: []string{"sh", "-c", strings.ReplaceAll(script, "$", "$$")}, EnvFrom: []corev1.EnvFromSource{secret},
		WorkingDir: "/work", VolumeMounts: []corev1.VolumeMount{{Name: "work", MountPath: "/work"}},
		// Without a request, other pods would starve it, and that would look like an outage.
		Resources:       corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m")}},
		SecurityContext: &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}},
	}
}

func (e *environment) startPod(name string, containers ...corev1.Container) {
	e.t.Helper()
	pod, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever,
			Containers:    containers,
			Volumes:       []corev1.Volume{{Name: "work"}, {Name: "secret", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: e.status().ConnectionSecret}}}},
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(int64(26)), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		},
	})
	must(e.t, err)
	e.create(pod)
	e.kubectl("wait", "pod", name, "--for=condition=Ready", "--timeout="+patience.String())
}

// A shell is an idle pod that has the connection Secret as it was at its start.
type shell struct {
	*environment
	podName string
}

func (e *environment) startShell(image string) shell {
	e.t.Helper()
	s := shell{e, unique("test-shell")}
	e.startPod(s.podName, e.container("shell", image, "sleep 3600"))
	return s
}

// attempt runs a script, with args as $0 and on.
func (s shell) attempt(script string, args ...string) (string, error) {
	return s.try(append([]string{"exec", s.podName, "--", "sh", "-c", script}, args...)...)
}

func (s shell) run(script string, args ...string) string {
	s.t.Helper()
	out, err := s.attempt(script, args...)
	must(s.t, err)
	return out
}

// query runs a statement as the application, through the URL under that key.
func (s shell) query(key, statement string) (string, error) {
	return s.attempt(`psql "$`+key+`" --quiet --no-align --tuples-only --command "$0"`, statement)
}

func (s shell) expect(key, statement, want string) {
	s.t.Helper()
	if got, err := s.query(key, statement); got != want || err != nil {
		s.t.Fatalf("through %s, %s gave %q and %v, want %q", key, statement, got, err, want)
	}
}

// cache sends commands, one to a line, through REDIS_URL.
func (s shell) cache(commands string) string {
	s.t.Helper()
	return s.run(`printf '%s\n' "$0" | valkey-cli --no-auth-warning -u "$REDIS_URL"`, commands)
}
