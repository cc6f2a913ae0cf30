package core

import (
	"time"

	"github.com/nats-io/nats.go"
)

func onA(*nats.Msg) {}
func onB(*nats.Msg) {}
func dataA([]byte)  {}
func dataB([]byte)  {}

type worker struct {
	sub   *nats.Subscription
	inbox chan *nats.Msg
}

func (w *worker) Handle(*nats.Msg) {}

type handler interface{ Handle(*nats.Msg) }

func logged(next nats.MsgHandler) nats.MsgHandler {
	return func(m *nats.Msg) { next(m) }
}

func callbacks(nc *nats.Conn, w *worker, unknown nats.MsgHandler) {
	nc.Subscribe("orders.*", onA)                      // topic: subscribe orders.* to onA
	nc.QueueSubscribe("orders.>", "workers", w.Handle) // topic: subscribe orders.> in workers to worker.Handle
	nc.Subscribe("literal", func(*nats.Msg) {})        // topic: subscribe literal to callbacks.func
	nc.Subscribe("wrapped", logged(onB))               // topic: subscribe wrapped to logged.func,onB
	nc.Subscribe("unknown", unknown)                   // topic: subscribe unknown to {?}
	var h handler = &worker{}
	nc.Subscribe("interface", h.Handle) // topic: subscribe interface to worker.Handle
}

func tables(nc *nats.Conn) {
	for subject, handle := range map[string]nats.MsgHandler{"map.a": onA, "map.b": onB} {
		nc.Subscribe(subject, handle) // topic: subscribe map.a to onA; subscribe map.b to onB
	}
	for _, row := range []struct {
		subject string
		handle  nats.MsgHandler
	}{{"row.a", onA}, {"row.b", onB}} {
		nc.Subscribe(row.subject, row.handle) // topic: subscribe row.a to onA; subscribe row.b to onB
	}
}

func (b *bus) on(subject string, handle func([]byte)) {
	b.nc.Subscribe(subject, func(m *nats.Msg) { handle(m.Data) })
}

func adapted(b *bus) {
	b.on("adapted.a", dataA) // topic: subscribe adapted.a to bus.on.func,dataA
	b.on("adapted.b", dataB) // topic: subscribe adapted.b to bus.on.func,dataB
}

func synchronous(nc *nats.Conn) *worker {
	sub, _ := nc.SubscribeSync("sync.here") // topic: subscribe sync.here to synchronous
	sub.NextMsg(time.Second)
	nc.SubscribeSync("sync.unread")                      // topic: subscribe sync.unread to {?}
	kept, _ := nc.QueueSubscribeSync("sync.kept", "one") // topic: subscribe sync.kept in one to worker.poll
	return &worker{sub: kept}
}

func (w *worker) poll() {
	for m := range w.sub.Msgs() {
		onA(m)
	}
}

func channels(nc *nats.Conn, w *worker) {
	local, passed := make(chan *nats.Msg, 1), make(chan *nats.Msg, 1)
	nc.ChanSubscribe("chan.local", local) // topic: subscribe chan.local to channels.func
	go func() { onA(<-local) }()
	nc.ChanQueueSubscribe("chan.passed", "one", passed) // topic: subscribe chan.passed in one to drain
	go drain(passed)
	w.inbox = make(chan *nats.Msg, 1)
	nc.ChanSubscribe("chan.field", w.inbox) // topic: subscribe chan.field to worker.wait
}

func drain(messages <-chan *nats.Msg) {
	for m := range messages {
		onB(m)
	}
}

func (w *worker) wait(stop chan struct{}) {
	select {
	case m := <-w.inbox:
		onA(m)
	case <-stop:
	}
}
