package kafka

import (
	"context"

	"github.com/segmentio/kafka-go"
)

func onPayment(kafka.Message) {}
func onRefund(kafka.Message)  {}

func consume(ctx context.Context, topic string, handle func(kafka.Message)) {
	r := kafka.NewReader(kafka.ReaderConfig{Topic: topic, GroupID: "books"})
	for {
		m, err := r.ReadMessage(ctx)
		if err != nil {
			return
		}
		handle(m)
	}
}

func start(ctx context.Context) {
	go consume(ctx, "payments", onPayment) // topic: subscribe payments in books to consume,onPayment
	go consume(ctx, "refunds", onRefund)   // topic: subscribe refunds in books to consume,onRefund
}

type consumer struct{ reader *kafka.Reader }

func newConsumer() *consumer {
	config := kafka.ReaderConfig{GroupID: "g", GroupTopics: []string{"g.a", "g.b"}}
	return &consumer{kafka.NewReader(config)} // topic: subscribe g.a in g to consumer.run; subscribe g.b in g to consumer.run
}

func (c *consumer) run(ctx context.Context) { c.reader.FetchMessage(ctx) }

func defaults() kafka.ReaderConfig { return kafka.ReaderConfig{GroupID: "shared"} }

func first(ctx context.Context) {
	config := defaults()
	config.Topic = "first"
	kafka.NewReader(config).ReadMessage(ctx) // topic: subscribe first in shared to first
}

func second(ctx context.Context) {
	config := defaults()
	config.Topic = "second"
	kafka.NewReader(config).ReadMessage(ctx) // topic: subscribe second in shared to second
}

func group(ctx context.Context) {
	g, _ := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{ID: "cg", Topics: []string{"grouped"}}) // topic: subscribe grouped in cg to group
	g.Next(ctx)
}

func foreign(ctx context.Context, r *kafka.Reader) {
	r.ReadMessage(ctx) // topic: subscribe {?} to foreign
}
