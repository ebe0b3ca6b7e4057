package azure

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/test/rigs/sim"
)

const (
	typeGroup    = "Microsoft.Resources/resourceGroups"
	typeServer   = "Microsoft.DBforPostgreSQL/flexibleServers"
	typeCache    = "Microsoft.Cache/redisEnterprise"
	typeEndpoint = "Microsoft.Network/privateEndpoints"
)

// A resource is anything that Resource Manager keeps.
type resource struct {
	// fields are as the API has them.
	fields object.Object
	// password and data belong to a server or a cache.
	password, data string
	// restarts counts those that a server was asked for.
	restarts int
}

// A rule checks and completes what a request would make of a resource. old is
// nil for a new one.
type rule func(s *standIn, old, next *resource) error

func anything(*standIn, *resource, *resource) error { return nil }

func putBackup(_ *standIn, _, next *resource) error {
	next.fields.Set("properties.completedTime", time.Now().UTC().Format("2006-01-02T15:04:05.0000000-07:00"))
	return nil
}

// rules has every type that the stand-in knows.
var rules = map[string]rule{
	typeGroup:                              anything,
	typeServer:                             putServer,
	typeServer + "/databases":              anything,
	typeServer + "/configurations":         putConfiguration,
	typeServer + "/backups":                putBackup,
	typeCache:                              putCache,
	typeCache + "/databases":               putCacheDatabase,
	typeEndpoint:                           putEndpoint,
	typeEndpoint + "/privateDnsZoneGroups": anything,
}

// locate takes an id apart. Only a group has no parent.
func locate(id string) (resourceType, parent string) {
	group, rest, inside := strings.Cut(id, "/providers/")
	switch parts := strings.Split(rest, "/"); {
	case !inside && path.Dir(id)+"/" == groups:
		return typeGroup, ""
	case len(parts) == 3:
		return path.Dir(rest), group
	case len(parts) == 5:
		return path.Join(parts[0], parts[1], parts[3]), path.Dir(path.Dir(id))
	}
	return "", ""
}

// manage serves every resource in the same way.
func (s *standIn) manage(r *http.Request, body object.Object) (any, error) {
	id := r.URL.Path
	if act := actions[path.Base(id)]; act != nil && s.resources[path.Dir(id)] != nil {
		return act(s, path.Dir(id)), nil
	}
	if server := s.resources[path.Dir(id)]; server != nil && path.Base(id) == "restart" {
		server.restarts++
		return accepted{status: http.StatusAccepted}, nil
	}
	resourceType, parent := locate(id)
	if rules[resourceType] == nil {
		return s.unknown(r, body)
	}
	if err := s.checkParent(parent); err != nil {
		return nil, err
	}

	old := s.resources[id]
	switch {
	case r.Method == http.MethodPut:
		return s.put(id, resourceType, old, body, http.StatusOK)
	case old == nil:
		return nil, notFound("ResourceNotFound", id)
	case r.Method == http.MethodGet:
		return old.fields, nil
	case r.Method == http.MethodPatch:
		fields := sim.Merge(old.fields, body)
		if tags := body["tags"]; tags != nil {
			fields["tags"] = tags
		}
		return s.put(id, resourceType, old, fields, http.StatusAccepted)
	case r.Method == http.MethodDelete && len(s.replicasOf(id)) > 0:
		return nil, invalid("InvalidOperation", "the server has read replicas, which must be deleted first")
	case r.Method == http.MethodDelete:
		maps.DeleteFunc(s.resources, func(other string, _ *resource) bool { return strings.HasPrefix(other+"/", id+"/") })
		return accepted{status: http.StatusAccepted}, nil
	}
	return s.unknown(r, body)
}

func (s *standIn) checkParent(id string) error {
	resourceType, _ := locate(id)
	switch parent := s.resources[id]; {
	case id == "":
	case parent == nil && resourceType == typeGroup:
		return notFound("ResourceGroupNotFound", id)
	case parent == nil:
		return notFound("ParentResourceNotFound", id)
	case stopped(parent):
		return errStopped
	}
	return nil
}

func (s *standIn) put(id, resourceType string, old *resource, fields object.Object, status int) (any, error) {
	next := *cmp.Or(old, &resource{})
	next.fields = sim.Clone(sim.Merge(fields, sim.Object{
		"id": id, "name": path.Base(id), "type": resourceType, "properties": sim.Object{"provisioningState": "Succeeded"},
	}))
	if err := rules[resourceType](s, old, &next); err != nil {
		return nil, err
	}
	s.resources[id] = &next
	switch {
	case resourceType == typeGroup:
		return next.fields, nil
	case strings.HasPrefix(resourceType, typeServer):
		status = http.StatusAccepted
	}
	return accepted{status, next.fields}, nil
}

// actions answer requests below the resource with an id.
var actions = map[string]func(s *standIn, id string) object.Object{
	"privateDnsZoneGroups": (*standIn).children,
	"listKeys":             listKeys,
	"listSkusForScaling":   listSKUsForScaling,
}

func (s *standIn) children(id string) object.Object {
	found := []any{}
	for _, other := range slices.Sorted(maps.Keys(s.resources)) {
		if _, parent := locate(other); parent == id {
			found = append(found, s.resources[other].fields)
		}
	}
	return object.Object{"value": found}
}

func (s *standIn) listGroup(r *http.Request, _ object.Object) (any, error) {
	return s.children(groups + r.PathValue("group")), nil
}

func putEndpoint(s *standIn, _, next *resource) error {
	for _, item := range sim.List(next.fields, "properties", "privateLinkServiceConnections") {
		link, _ := item.(sim.Object)
		if target := sim.Str(link, "properties", "privateLinkServiceId"); s.resources[target] == nil {
			return invalid("InvalidPrivateLinkServiceId", "%s does not exist", target)
		}
		if !slices.Equal(sim.Strings(link, "properties", "groupIds"), []string{"redisEnterprise"}) {
			return invalid("IncorrectPrivateLinkServiceConnectionGroupId", "a cache has only the group redisEnterprise")
		}
	}
	return nil
}
