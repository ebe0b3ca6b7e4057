package watch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/acme/function-appenv/api/restapi"
)

// A View is the namespaces that somebody may see.
type View struct {
	All        bool
	Namespaces []string
}

// Has reports whether the view holds a namespace.
func (v View) Has(namespace string) bool { return v.All || slices.Contains(v.Namespaces, namespace) }

// Covers reports whether the view holds all of another.
func (v View) Covers(other View) bool {
	return v.All || (!other.All && !slices.ContainsFunc(other.Namespaces, func(n string) bool { return !v.Has(n) }))
}

// An event is encoded once, for all subscribers.
type event struct {
	// key is zero for a change of the hub's own status.
	key     restapi.Key
	message []byte
	// environment, and its JSON within message, are set for a change.
	environment *Environment
	encoded     []byte
}

func changed(e *Environment) *event {
	const opening = `{"type":"changed","environment":`
	encoded, _ := json.Marshal(e) // It was decoded from JSON.
	message := fmt.Appendf(nil, "%s%s}", opening, encoded)
	return &event{key: e.Key, message: message, environment: e, encoded: message[len(opening) : len(message)-1]}
}

func removed(key restapi.Key) *event {
	encoded, _ := json.Marshal(key)
	return &event{key: key, message: append([]byte(`{"type":"removed",`), encoded[1:]...)}
}

func status(live bool) *event {
	return &event{message: fmt.Appendf(nil, `{"type":"status","live":%t}`, live)}
}

// A Hub holds the current environments. One lock covers them and the
// subscribers, so nothing can fall between a snapshot and the changes after it.
type Hub struct {
	live    atomic.Bool
	starter starter

	mu sync.RWMutex
	// current holds the last change of each environment, by namespace and name.
	current     map[string]map[string]*event
	subscribers map[*Subscription]View
}

// NewHub returns an empty hub.
func NewHub() *Hub {
	return &Hub{current: map[string]map[string]*event{}, subscribers: map[*Subscription]View{}}
}

// Live reports whether the hub is keeping up with the cluster.
func (h *Hub) Live() bool { return h.live.Load() }

func (h *Hub) setLive(live bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.live.Swap(live) == live {
		return
	}
	e := status(live)
	for s := range h.subscribers {
		s.push(e)
	}
}

// Publish tells subscribers of an environment, or with nil that it is gone. It
// waits for none of them, and says nothing if nothing that they see has changed.
func (h *Hub) Publish(key restapi.Key, env *Environment) {
	e := removed(key)
	if env != nil {
		e = changed(env)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	names := h.current[key.Namespace]
	switch last := names[key.Name]; {
	case last == nil && env == nil, last != nil && bytes.Equal(last.message, e.message):
		return
	case env == nil:
		if delete(names, key.Name); len(names) == 0 {
			delete(h.current, key.Namespace)
		}
	case names == nil:
		h.current[key.Namespace] = map[string]*event{key.Name: e}
	default:
		names[key.Name] = e
	}
	for s, view := range h.subscribers {
		if view.Has(key.Namespace) {
			s.push(e)
		}
	}
}

// Get returns an environment, or nil.
func (h *Hub) Get(key restapi.Key) *Environment {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if e := h.current[key.Namespace][key.Name]; e != nil {
		return e.environment
	}
	return nil
}

// List returns the environments in a view, by namespace and name.
func (h *Hub) List(view View) []*Environment {
	h.mu.RLock()
	events := h.within(view.Has)
	h.mu.RUnlock()
	list := make([]*Environment, len(events))
	for i, e := range sorted(events) {
		list[i] = e.environment
	}
	return list
}

func (h *Hub) occupied() []string {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.Collect(maps.Keys(h.current))
}

func (h *Hub) within(wanted func(namespace string) bool) []*event {
	var events []*event
	for namespace, names := range h.current {
		if wanted(namespace) {
			events = slices.AppendSeq(events, maps.Values(names))
		}
	}
	return events
}

func sorted(events []*event) []*event {
	slices.SortFunc(events, func(a, b *event) int { return a.key.Compare(b.key) })
	return events
}

// Subscribe sends sink a snapshot of a view, and then every change to it.
func (h *Hub) Subscribe(view View, sink Sink) *Subscription {
	s := &Subscription{hub: h, sink: sink, sending: true}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.subscribers[s] = view
	if !h.Live() {
		s.push(status(false))
	}
	go s.begin(h.within(view.Has))
	return s
}

// Widen adds to what a subscription sees. The environments that come into view
// arrive as changes.
func (s *Subscription) Widen(view View) {
	h := s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	before, open := h.subscribers[s]
	if !open || before.Covers(view) || !view.Covers(before) {
		return
	}
	h.subscribers[s] = view
	for _, e := range sorted(h.within(func(namespace string) bool { return view.Has(namespace) && !before.Has(namespace) })) {
		s.push(e)
	}
}

// RepeatStatus queues the hub's status, changed or not.
func (s *Subscription) RepeatStatus() {
	h := s.hub
	h.mu.RLock()
	defer h.mu.RUnlock()
	if _, open := h.subscribers[s]; open {
		s.push(status(h.Live()))
	}
}

// View returns what a subscription sees.
func (s *Subscription) View() View {
	s.hub.mu.RLock()
	defer s.hub.mu.RUnlock()
	return s.hub.subscribers[s]
}
