// Package kafka uses segmentio/kafka-go.
package kafka

import (
	"context"
	"os"

	"github.com/segmentio/kafka-go"
)

var audit = &kafka.Writer{Topic: "audit"}

func writers(ctx context.Context) {
	audit.WriteMessages(ctx, kafka.Message{}) // topic: publish audit
	old := kafka.NewWriter(kafka.WriterConfig{Topic: "old"})
	old.WriteMessages(ctx, kafka.Message{Value: []byte("x")}) // topic: publish old
	set := &kafka.Writer{}
	set.Topic = "set"
	set.WriteMessages(ctx) // topic: publish set
	fromEnv := &kafka.Writer{Topic: os.Getenv("TOPIC")}
	fromEnv.WriteMessages(ctx, kafka.Message{Value: []byte("x")}) // topic: publish {?}
}

func byMessage(ctx context.Context, given *kafka.Writer, values [][]byte) {
	w := &kafka.Writer{Addr: kafka.TCP("localhost:9092")}
	w.WriteMessages(ctx, kafka.Message{Topic: "m.a"}, kafka.Message{Topic: "m.b"}) // topic: publish m.a; publish m.b
	w.WriteMessages(ctx, []kafka.Message{{Topic: "m.list"}}...)                    // topic: publish m.list
	var batch []kafka.Message
	for _, value := range values {
		batch = append(batch, kafka.Message{Topic: "m.batch", Value: value})
	}
	w.WriteMessages(ctx, batch...)                            // topic: publish m.batch
	given.WriteMessages(ctx, kafka.Message{Topic: "m.given"}) // topic: publish m.given
}

type producer struct{ writer *kafka.Writer }

func newProducer(topic string) *producer { return &producer{writer: &kafka.Writer{Topic: topic}} }

func (p *producer) send(ctx context.Context, value []byte) {
	p.writer.WriteMessages(ctx, kafka.Message{Value: value}) // topic: publish payments; publish refunds
}

type shop struct{ payments, refunds *producer }

func newShop() *shop { return &shop{newProducer("payments"), newProducer("refunds")} }

func (s *shop) pay(ctx context.Context)    { s.payments.send(ctx, nil) }
func (s *shop) refund(ctx context.Context) { s.refunds.send(ctx, nil) }

type renamed struct{ writer *kafka.Writer }

func newRenamed() *renamed { return &renamed{&kafka.Writer{Topic: "before"}} }

func (r *renamed) rename() { r.writer.Topic = "after" }

func (r *renamed) send(ctx context.Context) {
	r.writer.WriteMessages(ctx) // topic: publish after possible; publish before possible
}

func lowLevel(ctx context.Context, client *kafka.Client) {
	conn, _ := kafka.DialLeader(ctx, "tcp", "localhost:9092", "leader", 0)
	conn.WriteMessages(kafka.Message{}) // topic: publish leader
	conn.ReadBatch(1, 2)                // topic: subscribe leader to lowLevel
	admin, _ := kafka.DialLeader(ctx, "tcp", "localhost:9092", "unused", 0)
	admin.ReadPartitions()
	client.Produce(ctx, &kafka.ProduceRequest{Topic: "produced"}) // topic: publish produced
	client.Fetch(ctx, &kafka.FetchRequest{Topic: "fetched"})      // topic: subscribe fetched to lowLevel
}
