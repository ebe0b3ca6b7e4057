package watch

import (
	"iter"
	"runtime"
	"slices"
	"sync"

	"github.com/acme/function-appenv/api/restapi"
)

// backlog is how far a subscriber may fall behind and still get every change.
// Beyond it, only the newest of each environment is kept.
const backlog = 256

// A Sink takes one subscription's messages, one at a time, and may block. After
// an error it gets no more.
type Sink interface {
	Send(message []byte) error
	// SendPieces sends one message that is too large to copy for each subscriber.
	SendPieces(pieces iter.Seq[[]byte]) error
}

// A Subscription has a goroutine only while it has something to send, since
// most are idle most of the time.
type Subscription struct {
	hub  *Hub
	sink Sink

	mu      sync.Mutex
	queue   []*event
	sending bool
	// coalesced is the queue's length when it was last coalesced.
	coalesced int
}

// Cancel ends the subscription, and discards what it has yet to send.
func (s *Subscription) Cancel() {
	s.hub.mu.Lock()
	delete(s.hub.subscribers, s)
	s.hub.mu.Unlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = nil
}

func (s *Subscription) push(e *event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queue = append(s.queue, e); len(s.queue) > s.coalesced+max(backlog, s.coalesced) {
		s.queue = newestOfEach(s.queue)
		s.coalesced = len(s.queue)
	}
	if !s.sending {
		s.sending = true
		s.hub.starter.add(s)
	}
}

// A starter gives subscriptions their goroutines, one after another. Started all at once, they
// would each hold a stack while they wait to run; this way only those that block do.
type starter struct {
	mu      sync.Mutex
	waiting []*Subscription
	running bool
}

func (st *starter) add(s *Subscription) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.waiting = append(st.waiting, s); !st.running {
		st.running = true
		go st.run()
	}
}

func (st *starter) run() {
	for batch := st.take(); batch != nil; batch = st.take() {
		for _, s := range batch {
			go s.drain()
			runtime.Gosched()
		}
	}
}

func (st *starter) take() (batch []*Subscription) {
	st.mu.Lock()
	defer st.mu.Unlock()
	batch, st.waiting, st.running = st.waiting, nil, st.waiting != nil
	return batch
}

func newestOfEach(events []*event) []*event {
	newest := map[restapi.Key]*event{} // A burst has few environments, and every subscriber does this at once.
	for _, e := range events {
		newest[e.key] = e
	}
	return slices.DeleteFunc(events, func(e *event) bool { return newest[e.key] != e })
}

var snapshotOpening, comma, snapshotClosing = []byte(`{"type":"snapshot","environments":[`), []byte(","), []byte("]}")

func (s *Subscription) begin(snapshot []*event) {
	err := s.sink.SendPieces(func(yield func([]byte) bool) {
		more := yield(snapshotOpening)
		for i, e := range sorted(snapshot) {
			more = more && (i == 0 || yield(comma)) && yield(e.encoded)
		}
		_ = more && yield(snapshotClosing)
	})
	if err != nil {
		s.Cancel()
	}
	s.drain()
}

func (s *Subscription) drain() {
	for e := s.next(); e != nil; e = s.next() {
		if s.sink.Send(e.message) != nil {
			s.Cancel()
		}
	}
}

func (s *Subscription) next() *event {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 {
		s.queue, s.coalesced, s.sending = nil, 0, false
		return nil
	}
	e := s.queue[0]
	s.queue[0], s.queue = nil, s.queue[1:]
	return e
}
