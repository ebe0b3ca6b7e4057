package cluster

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/acme/function-appenv/test/rigs/sim/onprem"
)

var (
	variableReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)
	clusterName       = regexp.MustCompile(`(?:[a-z0-9-]+\.){2,3}svc(?:\.cluster\.local)?\b`)
)

// An environment has a container's variables.
type environment map[string]string

// newEnvironment resolves a container's variables as a kubelet would. As there
// is no cluster DNS, it also puts addresses in place of names.
func newEnvironment(pod onprem.Pod, container *corev1.Container, ip string, lookUpHost func(string) (string, error)) (environment, error) {
	if len(container.EnvFrom) > 0 {
		return nil, fmt.Errorf("envFrom of container %s is not simulated", container.Name)
	}
	env := environment{}
	fields := map[string]string{"metadata.name": pod.Name, "metadata.namespace": pod.Owner.Namespace, "metadata.uid": "uid-of-" + ip, "status.podIP": ip}
	for _, v := range container.Env {
		switch from := v.ValueFrom; {
		case from == nil:
			env[v.Name] = env.expand(v.Value)
		case from.SecretKeyRef != nil:
			if value, ok := pod.Secrets[v.Name]; ok {
				env[v.Name] = value
			}
		case from.FieldRef != nil && fields[from.FieldRef.FieldPath] != "":
			env[v.Name] = fields[from.FieldRef.FieldPath]
		default:
			return nil, fmt.Errorf("the source of %s is not simulated", v.Name)
		}
	}
	if _, set := env["HOSTNAME"]; !set {
		env["HOSTNAME"] = pod.Name
	}
	return env, env.resolve(pod.Secrets, lookUpHost)
}

// resolve puts addresses in place of names, except in secrets.
func (e environment) resolve(secrets map[string]string, lookUpHost func(string) (string, error)) (unresolved error) {
	for name, value := range e {
		if _, secret := secrets[name]; secret {
			continue
		}
		e[name] = clusterName.ReplaceAllStringFunc(value, func(host string) string {
			address, err := lookUpHost(host)
			if err != nil {
				unresolved = fmt.Errorf("cannot resolve %s: %w", host, err)
			}
			return address
		})
	}
	return unresolved
}

// expand follows Kubernetes: $(NAME) is a known variable's value, $$ is $, and
// everything else stays.
func (e environment) expand(text string) string {
	return variableReference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, known := e[match[2:len(match)-1]]; known {
			return value
		}
		return match
	})
}

func expandAll(words []string, e environment) []string {
	out := make([]string, len(words))
	for i, word := range words {
		out[i] = e.expand(word)
	}
	return out
}

func (e environment) list() []string {
	var out []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		out = append(out, name+"="+e[name])
	}
	return out
}
