//go:build node

package node_test

import (
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/acme/function-appenv/api/v1alpha1"
)

//go:embed testdata/reconnect.sh
var reconnect string

// rotate waits for the rotation's end, and returns the Secret then.
func (e *environment) rotate(annotation string, meanwhile func()) map[string]string {
	e.t.Helper()
	value := unique("request")
	e.kubectl("annotate", "--overwrite", "appenv", e.name, annotation+"="+value)
	meanwhile()
	e.eventually(func() error {
		status := e.status()
		if c := status.Credentials; c == nil || (c.Rotate != value && c.Revoke != value) || c.State != v1alpha1.Rotated || status.Phase != v1alpha1.PhaseReady {
			return fmt.Errorf("%+v: %s", c, status.Message)
		}
		return nil
	})
	return e.secret()
}

// killAJob deletes the pod of the next one.
func (e *environment) killAJob() {
	e.t.Helper()
	e.eventually(func() error {
		for pod := range strings.FieldsSeq(e.kubectl("get", "pods", "--selector=app.kubernetes.io/name in (appenv-sql, appenv-cache)", "--output=name")) {
			if strings.HasPrefix(pod, "pod/"+e.name) {
				e.kubectl("delete", pod, "--grace-period=1", "--ignore-not-found")
				return nil
			}
		}
		return errors.New("no Job has a pod")
	})
}

func TestRotationsFailNoConnectionAndARevocationEndsEveryPassword(t *testing.T) {
	rotations := 5
	if testing.Short() {
		rotations = 2
	}
	e := shared(t).running(fields{"cacheNodes": int64(2), "dbReplicas": int64(1)}, nil)
	psql, cache := e.startShell(e.imageOf(e.primary())), e.startShell(e.imageOf(e.cacheName()+"-0"))
	var containers []corev1.Container
	for service, pod := range map[string]string{"database": e.primary(), "cache": e.cacheName() + "-0"} {
		c := e.container(service, e.imageOf(pod), reconnect)
		c.Env, c.VolumeMounts = []corev1.EnvVar{{Name: "SERVICE", Value: service}}, append(c.VolumeMounts, corev1.VolumeMount{Name: "secret", MountPath: "/secret"})
		containers = append(containers, c)
	}
	e.startPod(e.name, containers...)
	as := func(secret map[string]string, key, statement string) error {
		_, err := psql.attempt(`psql "$0" --set ON_ERROR_STOP=1 --command "$1"`, secret[key], statement)
		return err
	}

	secrets := []map[string]string{e.secret()}
	for i := range rotations {
		before, now := secrets[i], e.rotate(v1alpha1.AnnotationRotate, map[int]func(){0: func() {}, 1: e.killAJob}[i%2])
		for j, logins := range [][2]map[string]string{{before, now}, {now, before}} {
			table := fmt.Sprintf("made_%d_%d", i, j)
			must(t, errors.Join(as(logins[0], "DATABASE_URL", "create table "+table+" ()"), as(logins[1], "DATABASE_URL", "alter table "+table+" add note text")))
		}
		must(t, as(now, "DATABASE_READ_URL", "select"))
		// Any change to a pod has the kubelet refresh its volumes, which it does once a minute anyway.
		e.eventually(func() error {
			e.kubectl("annotate", "--overwrite", "pod", e.name, "nudged="+strconv.FormatInt(time.Now().Unix(), 10))
			if last := e.kubectl("logs", e.name, "--container=database", "--tail=1"); last != now["PGUSER"] {
				return fmt.Errorf("the application still says %q", last)
			}
			return nil
		})
		secrets = append(secrets, now)
	}
	for _, service := range []string{"database", "cache"} {
		log := e.kubectl("logs", e.name, "--container="+service)
		if before, _, failed := strings.Cut(log, "FAILED"); failed {
			t.Errorf("a connection to the %s failed: %s", service, before[max(0, len(before)-400):])
		}
		t.Logf("%d connections to the %s", strings.Count(log, "\n"), service)
	}
	e.kubectl("delete", "pod", e.name, "--grace-period=1")

	for _, key := range []string{"DATABASE_URL", "DATABASE_READ_URL"} {
		psql.run(`psql "$0" --command 'select pg_sleep(3600)' >/dev/null 2>&1 &`, secrets[rotations][key])
	}
	const sleepers = "select count(*) from pg_stat_activity where query = 'select pg_sleep(3600)'"
	e.eventually(func() error { return expectAll(e, sleepers, "1") })
	now := e.rotate(v1alpha1.AnnotationRevoke, func() {})
	must(t, expectAll(e, sleepers, "0"))
	e.kubectl("delete", "pod", e.cacheName()+"-1")
	e.await(v1alpha1.PhaseReady)

	logs := e.kubectl("logs", e.primary(), "--container=postgres") + e.kubectl("logs", e.cacheName()+"-0")
	for _, secret := range append(secrets, now) {
		current := secret["PGPASSWORD"] == now["PGPASSWORD"]
		for _, key := range []string{"DATABASE_URL", "DATABASE_READ_URL"} {
			if err := as(secret, key, "select"); (err == nil) != current || (err != nil && !strings.Contains(err.Error(), "password authentication failed")) {
				t.Errorf("%s as %s, which is current: %t, gave %v", key, secret["PGUSER"], current, err)
			}
		}
		for _, node := range []string{"-0.", "-1."} {
			e.eventually(func() error {
				answer, _ := cache.attempt(`REDISCLI_AUTH=$0 valkey-cli -h "$1" ping 2>&1`, secret["REDIS_PASSWORD"], e.cacheName()+node+e.cacheName()+"-nodes")
				if want := map[bool]string{true: "PONG", false: "WRONGPASS"}[current]; !strings.Contains(answer, want) {
					return fmt.Errorf("node %s answers %q, want %s", node, answer, want)
				}
				return nil
			})
		}
		if strings.Contains(logs, secret["PGPASSWORD"]) || strings.Contains(logs, secret["REDIS_PASSWORD"]) {
			t.Error("a password is in a server's log")
		}
	}
	e.await(v1alpha1.PhaseReady)
}

func expectAll(e *environment, query, want string) error {
	e.t.Helper()
	for _, pod := range []string{e.primary(), e.standby()} {
		if got := e.sql(pod, query); got != want {
			return fmt.Errorf("on %s, %s gives %s, want %s", pod, query, got, want)
		}
	}
	return nil
}
