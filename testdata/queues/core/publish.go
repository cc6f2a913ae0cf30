// Package core uses core NATS.
package core

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats.go"
)

const created = "orders.created"

func plain(ctx context.Context, nc *nats.Conn, id string) {
	nc.Publish(created, nil)                           // topic: publish orders.created
	nc.Publish(fmt.Sprintf("orders.%s.paid", id), nil) // topic: publish orders.{?}.paid
	nc.Publish(os.Getenv("SUBJECT"), nil)              // topic: publish {?}
	nc.Request("prices.get", nil, time.Second)         // topic: request prices.get
	nc.RequestWithContext(ctx, "prices.list", nil)     // topic: request prices.list
	nc.PublishRequest("prices.watch", "answers", nil)  // topic: request prices.watch
	send := nc.Publish
	send("orders.by.value", nil) // topic: publish orders.by.value
}

func messages(ctx context.Context, nc *nats.Conn, received *nats.Msg) {
	nc.PublishMsg(&nats.Msg{Subject: "msg.literal", Reply: "answers"}) // topic: publish msg.literal
	made := nats.NewMsg("msg.made")
	made.Data = []byte("x")
	nc.RequestMsg(made, time.Second) // topic: request msg.made
	var later nats.Msg
	later.Subject = "msg.later"
	nc.RequestMsgWithContext(ctx, &later) // topic: request msg.later
	nc.PublishMsg(traced("msg.built"))    // topic: publish msg.built
	nc.PublishMsg(received)               // topic: publish {?}
}

func traced(subject string) *nats.Msg {
	return &nats.Msg{Subject: subject, Header: nats.Header{}}
}

// Replies and their inboxes are no topics.
func replies(nc *nats.Conn, m *nats.Msg) {
	m.Respond(nil)
	nc.Publish(m.Reply, nil)
	nc.PublishMsg(&nats.Msg{Subject: m.Reply})
	sub, _ := nc.SubscribeSync(nats.NewInbox())
	sub.NextMsg(time.Second)
}

type bus struct{ nc *nats.Conn }

func (b *bus) emit(subject string) { b.nc.Publish(subject, nil) }

func (b *bus) emitSoon(subject string) {
	go func() { b.nc.Publish(subject, nil) }()
}

func helpers(b *bus) {
	b.emit("helper.a")     // topic: publish helper.a
	b.emit("helper.b")     // topic: publish helper.b
	b.emitSoon("helper.c") // topic: publish helper.c
}

type sender interface {
	Publish(subject string, data []byte) error
}

func throughInterface(s sender) {
	s.Publish("own.interface", nil) // topic: publish own.interface possible
}

func useInterface(nc *nats.Conn) { throughInterface(nc) }

func encoded(c *nats.EncodedConn) {
	c.Publish("encoded.out", 1)                         // topic: publish encoded.out
	c.Subscribe("encoded.in", func(s string) { _ = s }) // topic: subscribe encoded.in to encoded.func
}
