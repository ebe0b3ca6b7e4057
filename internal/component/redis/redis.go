// Package redis is the cache as a component: all that is the same on every
// cloud. A cloud supplies its observation and its resources.
package redis

import (
	"cmp"
	"net"
	"strconv"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
)

const (
	// Name is the component's and the service's.
	Name = "cache"
	// Suffix ends the names of its resources.
	Suffix = "-cache"
)

// Service is how the cache appears to applications.
var Service = &compose.Service{
	Condition: v1alpha1.ConditionCacheReady, URLKey: "REDIS_URL", PasswordKey: "REDIS_PASSWORD",
	OtherKeys: []string{"REDIS_HOST", "REDIS_PORT", "REDIS_CA_CERT"},
}

var nodes = compose.Property{Name: "nodes", Effects: func(c v1alpha1.PendingChange) []compose.Effect {
	if c.To != "1" {
		return nil
	}
	return []compose.Effect{compose.Risks("The cache goes from %s nodes to one, and has no replica left.", c.From)}
}}

// Eviction is the policy by which a full cache throws keys out.
var Eviction = compose.Property{Name: "eviction", Noun: "new eviction policy", Effects: func(c v1alpha1.PendingChange) []compose.Effect {
	switch c.To {
	case policies[v1alpha1.EvictionNever]:
		return []compose.Effect{compose.Has(v1alpha1.ImpactNone, "A full cache will refuse writes, and lose no key.")}
	case policies[v1alpha1.EvictionAll]:
		return []compose.Effect{compose.Risks("A full cache will throw out any key.")}
	}
	return []compose.Effect{compose.Risks("The cache's eviction policy goes from %s to %s, so a full cache may throw out keys.", c.From, c.To)}
}}

var policies = map[v1alpha1.Eviction]string{
	v1alpha1.EvictionNever: "noeviction", v1alpha1.EvictionVolatile: "volatile-lru", v1alpha1.EvictionAll: "allkeys-lru",
}

// A Report is what a cloud says of its cache. Unknown values are left zero.
type Report struct {
	compose.State
	Status v1alpha1.CacheStatus
	// Plaintext is true when the cache does not speak TLS.
	Plaintext bool
	// CACert signs the cache's certificate, where the provider publishes it.
	CACert string
}

// A Cache is one environment's.
type Cache struct {
	// Running is what runs, as far as is known. It is set once it is observed.
	Running v1alpha1.CacheStatus
	// Logins may each put another password into the report, in turn.
	Logins []func(*Report)

	b      *compose.Builder
	report Report
	// runs is what the cloud says, whichever password is known.
	runs bool
}

// New returns the environment's cache.
func New(b *compose.Builder) *Cache { return &Cache{b: b} }

// Component puts a cloud's two halves together with what every cache needs.
func (c *Cache) Component(observe func() Report, build func()) compose.Component {
	return compose.Component{
		Name: Name, Service: Service,
		Observe: func() compose.State {
			c.report = observe()
			c.remember()
			c.runs = c.report.Serving
			for _, login := range c.Logins {
				login(&c.report)
			}
			return c.report.State
		},
		Build: func() {
			build()
			c.publish()
			c.charge()
		},
		WriteStatus: func(status *v1alpha1.Status) { status.Cache, status.CacheEndpoint = c.Running, c.Running.Host },
	}
}

// Runs reports whether the cache would let in someone who has a password.
func (c *Cache) Runs() bool { return c.runs && c.Running.Host != "" }

// Plaintext reports whether the cache speaks no TLS.
func (c *Cache) Plaintext() bool { return c.report.Plaintext }

// Imported reports whether the cache was there before, and named by importFrom.
func (c *Cache) Imported() bool { return c.b.Env.Parameters.Imports(v1alpha1.ServiceCache) != "" }

// Policy returns the maxmemory-policy to ask for, or "" for the cloud's own.
func (c *Cache) Policy() string { return policies[c.b.Env.Parameters.CacheEviction] }

// CompareNodes records a change of the node count, which waits for window.
func (c *Cache) CompareNodes(window string) {
	c.b.Compare(nodes, compose.Count(c.Running.Nodes), strconv.Itoa(c.b.Env.Parameters.CacheNodes), window)
}

// NoticeNodes warns if the count in the cache's spec was changed by hand.
func (c *Cache) NoticeNodes(asked int) {
	c.b.NoticeEdit(nodes, compose.Count(c.Running.Nodes), compose.Count(asked), strconv.Itoa(c.b.Env.Parameters.CacheNodes))
}

// remember lets the last known value stand in for each that the report lacks.
func (c *Cache) remember() {
	cache, last := c.report.Status, c.b.Env.Previous.Cache
	if cache.Nodes == 0 {
		cache.Nodes, cache.Failover = last.Nodes, last.Failover
	}
	cache.Host, cache.Port = cmp.Or(cache.Host, last.Host), cmp.Or(cache.Port, last.Port)
	cache.Version, cache.Class = cmp.Or(cache.Version, last.Version), cmp.Or(cache.Class, last.Class)
	c.Running = cache
}

func (c *Cache) publish() {
	if !c.b.Publish(map[string]string{"REDIS_HOST": c.Running.Host, "REDIS_PORT": compose.Count(c.Running.Port), "REDIS_PASSWORD": c.report.Password}) {
		return
	}
	values, scheme := c.b.Connection, "rediss"
	if c.report.Plaintext {
		scheme = "redis"
	}
	values["REDIS_URL"] = scheme + "://" + c.user() + ":" + compose.Escape(values["REDIS_PASSWORD"]) + "@" + net.JoinHostPort(values["REDIS_HOST"], values["REDIS_PORT"])
	c.b.Publish(map[string]string{"REDIS_CA_CERT": c.report.CACert})
}

// user is spelled out, since valkey-cli sends an empty one as it is. Redis has
// had users since 6, and refuses one before that.
func (c *Cache) user() string {
	if major := compose.Major(c.Running.Version); major == "3" || major == "4" || major == "5" {
		return ""
	}
	return "default"
}

func (c *Cache) charge() {
	prices := c.b.Env.Settings.Prices
	if prices == nil {
		return
	}
	charges := func(class string, nodes int) []compose.Charge {
		if class == "" {
			return nil
		}
		return []compose.Charge{{List: "caches", Prices: prices.Caches, Name: class, Count: nodes}}
	}
	running := charges(c.Running.Class, c.Running.Nodes)
	if c.Imported() {
		c.b.AddCharges(running, running)
		return
	}
	c.b.AddCharges(charges(c.b.Requested(compose.Class), c.b.Env.Parameters.CacheNodes), running)
}
