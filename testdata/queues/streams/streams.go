// Package streams uses both APIs of JetStream.
package streams

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func onOld(*nats.Msg)     {}
func onNew(jetstream.Msg) {}

func old(js nats.JetStreamContext) {
	js.AddStream(&nats.StreamConfig{Name: "OLD", Subjects: []string{"old.>"}})
	js.Publish("old.a", nil)                         // topic: publish old.a
	js.PublishMsgAsync(&nats.Msg{Subject: "old.b"})  // topic: publish old.b
	js.QueueSubscribe("old.*", "workers", onOld)     // topic: subscribe old.* in workers to onOld
	js.Subscribe("", onOld, nats.Bind("OLD", "one")) // topic: subscribe {?} to onOld
	sub, _ := js.PullSubscribe("old.pull", "puller") // topic: subscribe old.pull in puller to old
	sub.Fetch(1)
}

func publish(ctx context.Context, js jetstream.JetStream) {
	js.Publish(ctx, "new.a", nil)                   // topic: publish new.a
	js.PublishAsync("new.b", nil)                   // topic: publish new.b
	js.PublishMsg(ctx, nats.NewMsg("new.c"))        // topic: publish new.c
	js.PublishMsgAsync(&nats.Msg{Subject: "new.d"}) // topic: publish new.d
	throughInterface(ctx, js)
}

type publisher interface {
	Publish(ctx context.Context, subject string, data []byte, opts ...jetstream.PublishOpt) (*jetstream.PubAck, error)
}

func throughInterface(ctx context.Context, p publisher) {
	p.Publish(ctx, "new.own", nil) // topic: publish new.own possible
}

func filtered(ctx context.Context, js jetstream.JetStream) {
	config := jetstream.ConsumerConfig{Durable: "one", FilterSubject: "new.a"}
	c, _ := js.CreateOrUpdateConsumer(ctx, "NEW", config) // topic: subscribe new.a in one to onNew
	c.Consume(onNew)
	both := jetstream.OrderedConsumerConfig{FilterSubjects: []string{"new.b", "new.c"}}
	ordered, _ := js.OrderedConsumer(ctx, "NEW", both) // topic: subscribe new.b to iterate; subscribe new.c to iterate
	messages, _ := ordered.Messages()
	iterate(messages)
}

func iterate(messages jetstream.MessagesContext) { messages.Next() }

// A consumer without a filter gets the subjects of its stream.
func whole(ctx context.Context, js jetstream.JetStream) {
	stream, _ := js.CreateStream(ctx, jetstream.StreamConfig{Name: "NEW", Subjects: []string{"new.*"}})
	a, _ := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{}) // topic: subscribe new.* to whole
	a.Fetch(1)
	b, _ := js.CreateConsumer(ctx, "OLD", jetstream.ConsumerConfig{FilterSubject: ">"}) // topic: subscribe old.> to onNew
	b.Consume(onNew)
	c, _ := js.CreateConsumer(ctx, "ELSEWHERE", jetstream.ConsumerConfig{Durable: "two"}) // topic: subscribe {?} in two to whole
	c.Next()
}

// A consumer that exists already may have filters.
func existing(ctx context.Context, js jetstream.JetStream) {
	stream, _ := js.Stream(ctx, "NEW")
	c, _ := stream.Consumer(ctx, "three")
	c.Consume(onNew) // topic: subscribe new.* to onNew possible
	asked, _ := js.Consumer(ctx, "NEW", "four")
	asked.Info(ctx)
}
