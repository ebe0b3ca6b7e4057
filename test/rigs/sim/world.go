package sim

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"
)

// A Location is where cloud names are unique.
type Location struct {
	Account, Region string
}

// A Resource is something that exists in the simulated cloud.
type Resource struct {
	Type string
	Location
	// ID is what the external name holds, or what a Locator makes of it. Name
	// is what people call it.
	ID, Name string
	// Busy is "creating", "modifying" or "deleting" during an operation.
	Busy string
	// Fields has the keys of status.atProvider. Replace it with Set, since
	// earlier values may have been handed out.
	Fields Object
	// Pending has the changes that wait for the maintenance window.
	Pending Object
	// Passwords are the ones accepted, newest last.
	Passwords []string
	// Logins has the password of each role that a rotation has made. Replace it with SetLogin.
	Logins map[string]string
	// History stands for the data: each marker, and when it was written.
	History []Marker
	// Ran has the SQL that Jobs have sent to a database, oldest first.
	Ran []string
	// ServerID names the real server, if there is one, and Endpoint is its address.
	ServerID string
	Endpoint Endpoint
	Created  time.Time
	// SwitchedOff means that its owner has stopped it.
	SwitchedOff bool
	// Parent is what the resource lives in, and vanishes with. See World.Nest.
	Parent *Resource
	// OnRemove, if set, is called when the resource goes and its parent stays.
	OnRemove func()

	children []*Resource
	reported []string
	windowAt time.Time
	stopped  bool
}

// A Marker stands for the contents of a database from some time on.
type Marker struct {
	Time time.Time
	Data string
}

// Set replaces the given fields; nil removes one.
func (r *Resource) Set(fields Object) {
	r.Fields = maps.Clone(r.Fields)
	for name, v := range fields {
		if v == nil {
			delete(r.Fields, name)
		} else {
			r.Fields[name] = v
		}
	}
}

// Data returns the newest marker, or "" for an empty resource.
func (r *Resource) Data() string {
	if len(r.History) == 0 {
		return ""
	}
	return r.History[len(r.History)-1].Data
}

// Password returns the newest password, or "" if none is needed.
func (r *Resource) Password() string {
	if len(r.Passwords) == 0 {
		return ""
	}
	return r.Passwords[len(r.Passwords)-1]
}

// A World is everything in the simulated clouds. It is only reachable with the
// simulator's lock held: in a Kind's methods and in Simulator.Inspect.
type World struct {
	// Servers is nil unless real servers back the databases and caches.
	Servers Servers

	now      time.Time
	vanished []*Resource
	random   *rand.Rand
	byID     map[resourceKey]*Resource
	byType   map[string][]*Resource
}

type resourceKey struct {
	Location
	typ, id string
}

// Find returns the resource with an ID, or nil.
func (w *World) Find(typ string, at Location, id string) *Resource {
	return w.byID[resourceKey{at, typ, id}]
}

// Search returns the oldest resource that matches, or nil.
func (w *World) Search(typ string, at Location, match func(*Resource) bool) *Resource {
	for _, r := range w.byType[typ] {
		if r.Location == at && match(r) {
			return r
		}
	}
	return nil
}

// FindNamed returns the resource with a name, or nil.
func (w *World) FindNamed(typ string, at Location, name string) *Resource {
	return w.Search(typ, at, func(r *Resource) bool { return r.Name == name })
}

// All returns the resources of a type in every location, oldest first.
func (w *World) All(typ string) []*Resource { return slices.Clone(w.byType[typ]) }

// Insert adds a resource.
func (w *World) Insert(r *Resource) {
	w.byID[resourceKey{r.Location, r.Type, r.ID}] = r
	w.byType[r.Type] = append(w.byType[r.Type], r)
}

// Remove takes a resource away, with its server and its children.
func (w *World) Remove(r *Resource) {
	if !w.has(r) {
		return
	}
	delete(w.byID, resourceKey{r.Location, r.Type, r.ID})
	w.byType[r.Type] = slices.DeleteFunc(w.byType[r.Type], func(other *Resource) bool { return other == r })
	if r.ServerID != "" {
		w.Servers.Remove(r.ServerID)
	}
	w.unlink(r)
}

func (w *World) has(r *Resource) bool { return w.Find(r.Type, r.Location, r.ID) == r }

// RandomString returns n characters from alphabet.
func (w *World) RandomString(alphabet string, n int) string {
	out := make([]byte, n)
	for i := range out {
		out[i] = alphabet[w.random.IntN(len(alphabet))]
	}
	return string(out)
}

// StartServer gives r a real server, if the simulation has them.
func (w *World) StartServer(r *Resource, s Server) Job {
	if w.Servers == nil {
		return nil
	}
	r.ServerID = w.RandomString("0123456789abcdef", 16)
	s.ID, s.Passwords = r.ServerID, r.Passwords
	return w.Servers.Start(s)
}

// ChangePasswords returns the operation that makes r accept only passwords.
func (w *World) ChangePasswords(r *Resource, passwords ...string) Operation {
	op := Operation{Finish: func() { r.Passwords = passwords }}
	if r.ServerID != "" {
		op.Job = w.Servers.SetPasswords(r.ServerID, passwords)
	}
	return op
}

// CopyServer keeps a running server's data under a new ID, if the simulation has servers.
func (w *World) CopyServer(source *Resource) (id string, _ Job) {
	if source.ServerID == "" {
		return "", nil
	}
	id = w.RandomString("0123456789abcdef", 16)
	return id, w.Servers.Copy(id, source.ServerID)
}
