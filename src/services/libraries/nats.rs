//! The library tables for nats.go and its package jetstream.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format, and `queue_role.rs` the roles.

use super::queue_role::Delivery::{self, Callback, Channel, Handle};
use super::queue_role::NameSource::{self, Argument, Consumer, Fields};
use super::queue_role::QueueOperation::*;
use super::queue_role::nats;
use super::role::{Library, LibraryRole, Operand};

/// Returns the source of the subject of the `*nats.Msg` in an argument.
const fn message(argument: u8) -> NameSource {
    Fields(argument, "Subject")
}

const fn subscribes(delivery: Delivery) -> LibraryRole {
    nats(Subscribes { topic: Argument(0), group: None, delivery })
}

/// Returns the role of a subscription whose argument 1 is a queue group or a durable consumer.
const fn subscribes_in_group(delivery: Delivery) -> LibraryRole {
    nats(Subscribes { topic: Argument(0), group: Some(Argument(1)), delivery })
}

const fn creates_consumer(stream: Operand, config: u8) -> LibraryRole {
    let topic = Consumer { stream, config: Some(config) };
    nats(Subscribes { topic, group: Some(Fields(config, "Durable")), delivery: Handle })
}

/// Core NATS, and the older API of JetStream. The unexported `js` is listed for the calls that reach it through an
/// interface of the repository.
pub const LIBRARY: Library = Library::new(
    "nats",
    &["github.com/nats-io/nats.go"],
    &[
        ("Conn EncodedConn JetStream js", "Publish PublishAsync BindSendChan", nats(Publishes(Argument(0)))),
        ("Conn JetStream js", "PublishMsg PublishMsgAsync", nats(Publishes(message(0)))),
        ("Conn EncodedConn", "Request PublishRequest", nats(Requests(Argument(0)))),
        ("Conn EncodedConn", "RequestWithContext", nats(Requests(Argument(1)))),
        ("Conn", "RequestMsg", nats(Requests(message(0)))),
        ("Conn", "RequestMsgWithContext", nats(Requests(message(1)))),
        ("Conn EncodedConn JetStream js", "Subscribe", subscribes(Callback(1))),
        ("Conn EncodedConn JetStream js", "QueueSubscribe", subscribes_in_group(Callback(2))),
        ("Conn EncodedConn JetStream js", "ChanSubscribe BindRecvChan", subscribes(Channel(1))),
        (
            "Conn EncodedConn JetStream js",
            "ChanQueueSubscribe QueueSubscribeSyncWithChan BindRecvQueueChan",
            subscribes_in_group(Channel(2)),
        ),
        ("Conn JetStream js", "SubscribeSync", subscribes(Handle)),
        ("Conn JetStream js", "QueueSubscribeSync PullSubscribe", subscribes_in_group(Handle)),
        (
            "Subscription",
            "NextMsg NextMsgWithContext Msgs MsgsTimeout Fetch FetchBatch",
            nats(Receives { handler: None }),
        ),
        ("", "NewMsg", nats(Binds(Argument(0)))),
        ("", "NewInbox", nats(Inbox)),
        ("Conn", "NewInbox NewRespInbox", nats(Inbox)),
        ("Msg", "Reply", nats(Inbox)),
        ("JetStreamManager js", "AddStream UpdateStream", nats(DefinesStream(0))),
    ],
);

const NEW_CONSUMER: &str = "CreateConsumer UpdateConsumer CreateOrUpdateConsumer OrderedConsumer \
    CreatePushConsumer UpdatePushConsumer CreateOrUpdatePushConsumer";

/// The unexported `jetStream` is listed for the calls that reach it through an interface of the repository.
pub const JETSTREAM: Library = Library::new(
    "jetstream",
    &["github.com/nats-io/nats.go/jetstream"],
    &[
        ("Publisher jetStream", "Publish", nats(Publishes(Argument(1)))),
        ("Publisher jetStream", "PublishAsync", nats(Publishes(Argument(0)))),
        ("Publisher jetStream", "PublishMsg", nats(Publishes(message(1)))),
        ("Publisher jetStream", "PublishMsgAsync", nats(Publishes(message(0)))),
        // The server sends the message on to this subject when it is due.
        ("", "WithScheduleTarget", nats(Publishes(Argument(0)))),
        ("StreamManager jetStream", "CreateStream UpdateStream CreateOrUpdateStream", nats(DefinesStream(1))),
        ("StreamManager jetStream", "Stream", nats(FindsStream(1))),
        ("StreamConsumerManager jetStream", NEW_CONSUMER, creates_consumer(Operand::Argument(1), 2)),
        ("ConsumerManager", NEW_CONSUMER, creates_consumer(Operand::Receiver, 1)),
        (
            "StreamConsumerManager jetStream",
            "Consumer PushConsumer",
            nats(Binds(Consumer { stream: Operand::Argument(1), config: None })),
        ),
        ("ConsumerManager", "Consumer PushConsumer", nats(Binds(Consumer { stream: Operand::Receiver, config: None }))),
        ("Consumer PushConsumer", "Consume", nats(Receives { handler: Some(0) })),
        ("Consumer MessagesContext", "Next Fetch FetchBytes FetchNoWait", nats(Receives { handler: None })),
        ("Consumer", "Messages", LibraryRole::ReturnsOperand(Operand::Receiver)),
        ("Msg", "Reply", nats(Inbox)),
    ],
);
