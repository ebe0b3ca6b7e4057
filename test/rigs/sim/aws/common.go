package aws

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/acme/function-appenv/test/rigs/sim"
)

const (
	hexDigits = "0123456789abcdef"

	// What every account starts with.
	defaultVPC           = "vpc-0defa017"
	defaultSecurityGroup = "sg-0defa017"
	defaultSubnetGroup   = "default"

	invalidValue       = "InvalidParameterValue"
	invalidCombination = "InvalidParameterCombination"
)

var (
	identifierPattern = regexp.MustCompile(`^[A-Za-z](-?[A-Za-z0-9])*$`)
	tagPattern        = regexp.MustCompile(`^[\pL\pZ\pN_.:/=+\-@]*$`)
)

// schema fills in what all AWS kinds share.
func schema(s sim.Schema) sim.Schema {
	s.Family, s.RegionField, s.TagsField = "aws", "region", "tags"
	s.ClusterVersion = cmp.Or(s.ClusterVersion, "v1beta1")
	s.Fields = append(s.Fields, sim.Field{Name: "tags"})
	return s
}

// fields returns copies of like with the given names.
func fields(like sim.Field, names ...string) []sim.Field {
	out := make([]sim.Field, len(names))
	for i, name := range names {
		out[i] = like
		out[i].Name = name
	}
	return out
}

func apiError(code, format string, args ...any) error {
	return fmt.Errorf("api error %s: %s", code, fmt.Sprintf(format, args...))
}

// refuse words an error as Terraform does: "creating RDS DB Instance (shop): …".
func refuse(doing, name string, err error) (sim.Operation, error) {
	return sim.Operation{}, fmt.Errorf("%s (%s): %w", doing, name, err)
}

// require returns an API error unless ok.
func require(ok bool, code, format string, args ...any) error {
	if ok {
		return nil
	}
	return apiError(code, format, args...)
}

func checkIdentifier(parameter, name string, limit int) error {
	return require(len(name) <= limit && identifierPattern.MatchString(name), invalidValue,
		"The parameter %s is not a valid identifier. It must have 1 to %d ASCII letters, digits and hyphens, begin with a letter, and not end with a hyphen or have two in a row.", parameter, limit)
}

// checkTags applies the limits of all services, and with strict the smaller
// alphabet of RDS and ElastiCache.
func checkTags(f sim.Object, strict bool) error {
	tags := sim.Map(f, "tags")
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		value, isText := tags[key].(string)
		fits := key != "" && utf8.RuneCountInString(key) <= 128 && utf8.RuneCountInString(value) <= 256
		if !isText || !fits || strings.HasPrefix(key, "aws:") || strict && !tagPattern.MatchString(key+value) {
			return apiError(invalidValue, "The tag %q has an invalid key or value.", key)
		}
	}
	return require(len(tags) <= 50, "TagQuotaPerResourceExceeded", "A resource can have at most 50 tags.")
}

// checkKey takes every key of the region for one that exists and may be used.
func checkKey(c *sim.Call, f sim.Object) error {
	key := sim.Str(f, "kmsKeyId")
	return require(key == "" || strings.HasPrefix(key, "arn:aws:kms:"+c.Location.Region+":"), "KMSKeyNotAccessibleFault",
		"The specified KMS key [%s] does not exist, is not enabled or you do not have permissions to access it.", key)
}

func arn(service string, at sim.Location, resource string) string {
	return "arn:aws:" + service + ":" + at.Region + ":" + at.Account + ":" + resource
}

// report adds the fields that every kind has.
func report(r *sim.Resource, atProvider sim.Object, service, resource string) {
	atProvider["id"], atProvider["region"], atProvider["arn"] = r.ID, r.Region, arn(service, r.Location, resource)
	if tags := r.Fields["tags"]; tags != nil {
		atProvider["tagsAll"] = tags
	}
}

// fill gives f the defaults for the fields it lacks.
func fill(f, defaults sim.Object) {
	for name, v := range defaults {
		if f[name] == nil {
			f[name] = v
		}
	}
}

// setLater is the operation of an update with no side effects.
func setLater(c *sim.Call) sim.Operation {
	return sim.Operation{Finish: func() { c.Resource.Set(c.Changes) }}
}

// modify makes c.Changes, except that without applyImmediately the deferred
// fields wait for the maintenance window. With it, what waited is applied too.
func modify(c *sim.Call, deferred []string, apply func(*sim.Resource, sim.Object)) {
	r, now := c.Resource, sim.Object{}
	immediately := sim.Bool(c.Wanted(), "applyImmediately")
	if immediately {
		maps.Copy(now, r.Pending)
		r.Pending = nil
	}
	for name, v := range c.Changes {
		if !immediately && slices.Contains(deferred, name) {
			r.Pending = sim.Merge(r.Pending, sim.Object{name: v})
		} else {
			now[name] = v
		}
	}
	apply(r, now)
}

// then runs finish after the operation's own Finish.
func then(op sim.Operation, finish func()) sim.Operation {
	before := op.Finish
	op.Finish = func() {
		if before != nil {
			before()
		}
		finish()
	}
	return op
}

// ignoreRealPort drops a difference in port that only a real server's free
// port causes. The spec may hold either that one or the one first asked for.
func ignoreRealPort(c *sim.Call) {
	if c.Resource.ServerID != "" {
		delete(c.Changes, "port")
	}
}

// endpoint returns the real server's address if there is one.
func endpoint(r *sim.Resource, host string) sim.Endpoint {
	if r.ServerID != "" {
		return r.Endpoint
	}
	return sim.Endpoint{Host: host, Port: sim.Int(r.Fields, "port")}
}

// keepSnapshot returns the operation that saves r as a snapshot. The snapshot
// keeps the server's ID in a field, as it has no server of its own.
func keepSnapshot(c *sim.Call, typ, name string) sim.Operation {
	r := c.Resource
	return sim.Operation{Finish: func() {
		c.Insert(&sim.Resource{
			Type: typ, Location: r.Location, ID: name, Name: name, Created: c.Now, Passwords: r.Passwords, Logins: r.Logins, History: r.History,
			Fields: sim.Merge(r.Fields, sim.Object{"id": r.ID, "server": r.ServerID}),
		})
	}}
}

// A version is an engine version. The minor is -1 when it is not given.
type version struct{ major, minor int }

func parseVersion(s string) (version, bool) {
	major, minor, hasMinor := strings.Cut(s, ".")
	v := version{minor: -1}
	var err error
	if v.major, err = strconv.Atoi(major); err == nil && hasMinor {
		v.minor, err = strconv.Atoi(minor)
	}
	return v, err == nil && v.String() == s
}

func versionOf(f sim.Object) version {
	v, _ := parseVersion(sim.Str(f, "engineVersion"))
	return v
}

func (v version) String() string {
	if v.minor < 0 {
		return strconv.Itoa(v.major)
	}
	return strconv.Itoa(v.major) + "." + strconv.Itoa(v.minor)
}

func (v version) after(other version) bool {
	return v.major > other.major || v.major == other.major && v.minor > other.minor
}
