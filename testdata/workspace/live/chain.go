package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"log"
	"net"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"time"

	"example.com/returns/desk"
	"example.com/stock/shelf"
	"github.com/nats-io/nats.go"
)

// An event is a published subject or an executed statement.
type event struct {
	Text string `json:"text"`
	// Stack has the services' functions that were running, the outermost first.
	Stack []string `json:"stack"`
}

func newEvent(text string) event {
	counters := make([]uintptr, 64)
	frames := runtime.CallersFrames(counters[:runtime.Callers(0, counters)])
	var stack []string
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasPrefix(frame.Function, "example.com/") {
			stack = append(stack, frame.Function)
		}
	}
	slices.Reverse(stack)
	return event{text, stack}
}

// A tap is a connection to the NATS server that reports each subject that is published on it.
type tap struct {
	net.Conn
	events chan event
}

func (t tap) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	return tap{conn, t.events}, err
}

func (t tap) Write(data []byte) (int, error) {
	if words := strings.Fields(string(data)); len(words) > 1 && words[0] == "PUB" {
		t.events <- newEvent(words[1])
	}
	return t.Conn.Write(data)
}

// A recorder is a database that only reports the statements that it is given.
type recorder chan event

func (r recorder) Connect(context.Context) (driver.Conn, error) { return r, nil }
func (r recorder) Open(string) (driver.Conn, error)             { return r, nil }
func (r recorder) Driver() driver.Driver                        { return r }
func (r recorder) Prepare(string) (driver.Stmt, error)          { return nil, errors.ErrUnsupported }
func (r recorder) Begin() (driver.Tx, error)                    { return nil, errors.ErrUnsupported }
func (r recorder) Close() error                                 { return nil }

func (r recorder) ExecContext(_ context.Context, query string, _ []driver.NamedValue) (driver.Result, error) {
	r <- newEvent(query)
	return driver.RowsAffected(1), nil
}

// follow starts both services and sends one request. It returns the publication and the statement that follow.
func follow(url, method, path string) []event {
	events := make(chan event, 16)
	subscriber := must(nats.Connect(url))
	defer subscriber.Close()
	check(shelf.Listen(subscriber, sql.OpenDB(recorder(events))))
	check(subscriber.Flush())

	// With so small a buffer, Publish itself writes to the connection, and its callers are on the stack.
	publisher := must(nats.Connect(url, nats.SetCustomDialer(tap{events: events}), nats.WriteBufferSize(1)))
	defer publisher.Close()
	desk.New(publisher).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(method, path, nil))

	var seen []event
	for len(seen) < 2 {
		select {
		case next := <-events:
			seen = append(seen, next)
		case <-time.After(patience):
			log.Fatalf("the request led to no statement: %v", seen)
		}
	}
	return seen
}
