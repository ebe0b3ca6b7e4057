package server

import (
	"bufio"
	"context"
	"iter"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/watch"
)

const (
	// A client that needs longer for one message is dropped.
	writeTimeout = 30 * time.Second
	// Proxies close a connection that is silent for a minute.
	pingInterval = 30 * time.Second
)

// A closeReason is why the server ends a stream.
type closeReason struct {
	code websocket.StatusCode
	// label is for the metric, and text for the client.
	label, text string
}

var (
	closeExpired     = closeReason{restapi.CloseExpired, "expired", "The sign-in has expired."}
	closeRevoked     = closeReason{restapi.CloseRevoked, "revoked", "A permission was revoked. Connect again for what is left."}
	closeUnconfirmed = closeReason{websocket.StatusTryAgainLater, "unconfirmed", "The cluster does not confirm the permissions."}
	closeStopping    = closeReason{websocket.StatusGoingAway, "stopping", "The server is stopping."}
	closeSlow        = closeReason{label: "slow"}
)

// A stream is one WebSocket, and its subscription's sink.
type stream struct {
	conn *websocket.Conn
	// until is when a browser's session ends; zero for a bearer token.
	until        time.Time
	subscription *watch.Subscription
	dropped      func(closeReason)
	once         sync.Once
}

func (s *Server) watch(w http.ResponseWriter, r *http.Request) {
	v := principalOf(r.Context())
	view, err := s.admitStream(r, v)
	if err != nil {
		writeProblem(w, s.explain(r.Context(), err))
		return
	}
	// admitStream has checked the origin, with the public URL in mind.
	conn, err := websocket.Accept(listensLittle{w}, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		s.streams.release(v.Name)
		return
	}
	st := &stream{conn: conn, until: v.session.Until, dropped: s.metrics.dropped}
	st.subscription = s.fleet.Subscribe(view, st)
	leave := s.streams.join(v.Caller, st)
	// Returning frees the request, and this goroutine's deep stack.
	go st.hold(leave) //nolint:gosec // The stream outlives the request.
}

// listensLittle hands a connection over with the smallest buffer for reading, since a
// client sends only control frames. The usual one would keep the whole request alive too.
type listensLittle struct{ http.ResponseWriter }

func (w listensLittle) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	const smallest = 16
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil || buffers.Reader.Buffered() > 0 {
		return conn, buffers, err
	}
	return conn, bufio.NewReadWriter(bufio.NewReaderSize(conn, smallest), bufio.NewWriter(conn)), buffers.Flush()
}

// admitStream reserves a place for the stream, unless it fails.
func (s *Server) admitStream(r *http.Request, v principal) (watch.View, error) {
	if (v.session.Token != "" || r.Header.Get("Origin") != "") && !s.fromOwnOrigin(r) {
		return watch.View{}, errCrossSite
	}
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return watch.View{}, problemf(http.StatusUpgradeRequired, restapi.ReasonMalformed, "This route is a WebSocket. For one answer, use GET %s.", environmentsPath)
	}
	if err := s.streams.reserve(v.Name); err != nil {
		return watch.View{}, err
	}
	view, err := s.viewOf(r.Context(), v.Caller, "watch")
	if err != nil {
		s.streams.release(v.Name)
	}
	return view, err
}

// hold returns once the connection has ended. Reading answers pings and closes.
func (st *stream) hold(leave func()) {
	pinger := time.AfterFunc(pingInterval, st.ping)
	_, _, err := st.conn.Reader(context.Background())
	pinger.Stop()
	st.subscription.Cancel()
	if err == nil {
		_ = st.conn.Close(websocket.StatusUnsupportedData, "This stream takes no messages.")
	}
	_ = st.conn.CloseNow()
	leave()
}

// ping also sends a message, since a browser's script sees no pings, and could
// not tell a quiet fleet from a frozen server.
func (st *stream) ping() {
	if st.inTime(st.conn.Ping) == nil {
		st.subscription.RepeatStatus()
		time.AfterFunc(pingInterval, st.ping)
	}
}

// close stops the messages at once, and then waits for the client to agree.
func (st *stream) close(why closeReason) {
	st.subscription.Cancel()
	st.once.Do(func() { st.dropped(why) })
	_ = st.conn.Close(why.code, why.text)
}

func (st *stream) inTime(write func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	err := write(ctx)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		st.once.Do(func() { st.dropped(closeSlow) })
	}
	_ = st.conn.CloseNow()
	return err
}

// Send makes a stream a watch.Sink.
func (st *stream) Send(message []byte) error {
	return st.inTime(func(ctx context.Context) error { return st.conn.Write(ctx, websocket.MessageText, message) })
}

// frames gather a snapshot's pieces, each of which would be a frame of its own.
var frames = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

// SendPieces makes a stream a watch.Sink.
func (st *stream) SendPieces(pieces iter.Seq[[]byte]) error {
	return st.inTime(func(ctx context.Context) error {
		message, err := st.conn.Writer(ctx, websocket.MessageText)
		if err != nil {
			return err
		}
		buffered, _ := frames.Get().(*bufio.Writer)
		buffered.Reset(message)
		defer frames.Put(buffered)
		defer buffered.Reset(nil)
		for piece := range pieces {
			_, _ = buffered.Write(piece) // Flush repeats the error.
		}
		if err := buffered.Flush(); err != nil {
			return err
		}
		return message.Close()
	})
}
