package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/coder/websocket"
)

const watchPath = "/api/v1/watch"

// A crowd is all the clients of one server. Change n is to environment n%burstEnvironments.
type crowd struct {
	conns []*websocket.Conn

	mu sync.Mutex
	// newest holds each client's last change of each environment.
	newest [][burstEnvironments]int
	// heard holds when each message came, since it was last emptied.
	heard []time.Time
	// timing is false during the burst, when messages are only counted.
	timing   bool
	messages int
	failure  error
}

// dial spreads the clients over addresses on loopback, since each has only 28,000 ports.
func dial(ctx context.Context, url, token string, client int) (*websocket.Conn, error) {
	from := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, byte(1+client%16))}} //nolint:gosec // It is at most 16.
	via := &http.Client{Transport: &http.Transport{DialContext: from.DialContext}}
	conn, _, err := websocket.Dial(ctx, url+watchPath, &websocket.DialOptions{HTTPClient: via, HTTPHeader: http.Header{"Authorization": {"Bearer " + token}}}) //nolint:bodyclose // Dial does.
	return conn, err
}

// gather returns once every client has had its snapshot.
func gather(ctx context.Context, url string, tokens []string, n int) (*crowd, error) {
	c := &crowd{conns: make([]*websocket.Conn, n), newest: make([][burstEnvironments]int, n), timing: true}
	buffers := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	return c, each(ctx, n, func(ctx context.Context, i int) error {
		conn, err := dial(ctx, url, tokens[i%len(tokens)], i)
		if err != nil {
			return fmt.Errorf("client %d cannot connect: %w", i, err)
		}
		c.conns[i] = conn
		conn.SetReadLimit(-1)
		snapshot, _ := buffers.Get().(*bytes.Buffer)
		defer buffers.Put(snapshot)
		if err := receive(conn, snapshot); err != nil {
			return fmt.Errorf("client %d got no snapshot: %w", i, err)
		}
		go c.listen(i)
		return nil
	})
}

func receive(conn *websocket.Conn, into *bytes.Buffer) error {
	into.Reset()
	_, message, err := conn.Reader(context.Background())
	if err == nil {
		_, err = io.Copy(into, message)
	}
	return err
}

var heartbeat = []byte(`{"type":"status","live":true}`)

func (c *crowd) listen(i int) {
	var message bytes.Buffer
	for {
		err := receive(c.conns[i], &message)
		now := time.Now()
		if err == nil && bytes.Equal(message.Bytes(), heartbeat) {
			continue
		}
		_, rest, _ := bytes.Cut(message.Bytes(), []byte(marker))
		digits, _, _ := bytes.Cut(rest, []byte(`"`))
		number, _ := strconv.Atoi(string(digits))

		c.mu.Lock()
		newest := &c.newest[i][number%burstEnvironments]
		if err == nil && number <= *newest {
			err = fmt.Errorf("got %.80s after change %d", &message, *newest)
		}
		if err != nil {
			c.failure = fmt.Errorf("client %d: %w", i, err)
			c.mu.Unlock()
			return
		}
		*newest = number
		if c.messages++; c.timing {
			c.heard = append(c.heard, now)
		}
		c.mu.Unlock()
	}
}

// await returns how many clients lack one of these changes once no more come.
func (c *crowd) await(ctx context.Context, numbers ...int) (behind int, err error) {
	const quiet = 10 * time.Second
	messages, progressed := -1, time.Now()
	for pause := 50 * time.Millisecond; ctx.Err() == nil; time.Sleep(pause) {
		c.mu.Lock()
		behind, err = 0, c.failure
		for i := range c.newest {
			for _, number := range numbers {
				if c.newest[i][number%burstEnvironments] != number {
					behind++
					break
				}
			}
		}
		if c.messages != messages {
			messages, progressed = c.messages, time.Now()
		}
		c.mu.Unlock()
		if behind == 0 || err != nil || time.Since(progressed) > quiet {
			return behind, err
		}
	}
	return behind, ctx.Err()
}

// take returns what has come since the last call.
func (c *crowd) take(keepTiming bool) (heard []time.Time, messages int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	heard, messages = c.heard, c.messages
	c.heard, c.messages, c.timing = make([]time.Time, 0, len(c.conns)), 0, keepTiming
	return heard, messages
}

func (c *crowd) leave() {
	for _, conn := range c.conns {
		if conn != nil {
			_ = conn.CloseNow()
		}
	}
}
