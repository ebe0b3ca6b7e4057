package onprem

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/credentials"
	"github.com/acme/function-appenv/internal/component/job"
	"github.com/acme/function-appenv/internal/component/redis"
	"github.com/acme/function-appenv/internal/compose"
)

// A pod starts with the two passwords in this Secret, once there is one, and a Job
// gives them to those that run. Replicas follow their primary with the older, since
// anyone who holds either can ask them for it.
const (
	keyCacheAccess     = "cache-access"
	keyOlder, keyNewer = "older", "newer"
)

// accessScript passes passwords on standard input, which keeps them out of the process list.
const accessScript = `set -eu
send() { REDISCLI_AUTH=$2 valkey-cli -h "$1" 2>/dev/null; }
ok() { send "$1" "$2" | grep -qx OK || { echo "$1 is out of reach, or refuses the password."; exit 1; }; }
for host in $HOSTS; do
  password=$NEWER
  echo PING | send "$host" "$NEWER" | grep -qx PONG || password=$OLDER
  echo "ACL SETUSER default resetpass >$OLDER >$NEWER" | ok "$host" "$password"
  [ -z "$END_CONNECTIONS" ] || echo "CLIENT KILL USER default" | send "$host" "$NEWER"
done
for host in $HOSTS; do
  echo "CONFIG SET masterauth $OLDER" | ok "$host" "$NEWER"
done
`

// cacheAccess implements credentials.Cache.
type cacheAccess struct{ *builder }

func (a cacheAccess) Rotated() bool { return a.Observed.Has(keyCacheAccess) }

func (a cacheAccess) Keep(p credentials.Passwords) bool {
	stored := a.Observed[keyCacheAccess].SecretData()
	passwords := map[string]string{keyOlder: cmp.Or(p.Previous, p.New), keyNewer: p.New}
	if p.Secret == "" {
		passwords = stored
	} else if p.Ends {
		passwords[keyOlder] = p.New
	}
	r := compose.Secret(keyCacheAccess, a.accessSecret(), passwords)
	r.Lifecycle = v1alpha1.LifecycleReplaceable
	a.Add(r)
	// A pod with an earlier release's probe would turn unready without its first password.
	return maps.Equal(stored, passwords) && a.cacheIsCurrent
}

func (b *builder) accessSecret() string { return b.name(keyCacheAccess, redis.Suffix+"-access") }

func (a cacheAccess) Prove(p credentials.Passwords) job.Outcome {
	return a.job(p, credentials.FamilyProveCache, "give the cache its new password", "").Add(a.Builder)
}

// Unsent is false, since each proof sends the password again.
func (cacheAccess) Unsent(credentials.Passwords) bool { return false }

func (a cacheAccess) Revoke(p credentials.Passwords) job.Outcome {
	return a.job(p, credentials.FamilyRevokeCache, "end the cache's earlier passwords", "true").Add(a.Builder)
}

func (a cacheAccess) job(p credentials.Passwords, family, task, endConnections string) job.Job {
	set := a.Built(keyCache).Object
	hosts := make([]string, set.Int("spec.replicas"))
	for i := range hosts {
		hosts[i] = serviceHost(set.Name()+"-"+strconv.Itoa(i)+"."+set.Text("spec.serviceName"), a.Env.Namespace)
	}
	older := credentials.KeyPrevious
	if p.Ends || p.Previous == "" {
		older = compose.PasswordKey
	}
	j := job.Job{
		Family: family, Task: task, Advice: "If a node refuses the password, delete its pod, which comes back with its keys.",
		App: "appenv-cache", Image: containerOf(set).Text("image"), Command: []string{"sh", "-c", accessScript},
		Variables: []any{
			job.Value("HOSTS", strings.Join(hosts, " ")), job.Value("END_CONNECTIONS", endConnections),
			job.FromSecret("OLDER", p.Secret, older), job.FromSecret("NEWER", p.Secret, compose.PasswordKey),
		},
	}
	if !a.Cache.Runs() {
		j.Wait = "the cache takes no connections yet"
	}
	return j
}
