//! The roles of the functions of message queues. A NATS subject is called a topic here, as in Kafka.
//!
//! A *handle* is a value that stands for some topics, such as a subscription, a reader, a writer or a message.

use super::role::{LibraryRole, Operand};
use crate::repo::config::Broker;

/// What a function does with the topics of one kind of broker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueCall {
    pub broker: Broker,
    pub operation: QueueOperation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueueOperation {
    /// Sends a message: `nc.Publish(subject, data)`.
    Publishes(NameSource),
    /// Sends a message and waits for a reply: `nc.Request(subject, data, timeout)`.
    Requests(NameSource),
    /// Sends to the topic of its receiver or, if that has none, to the `Topic` of each message from this argument on.
    Writes { messages: Option<u8> },
    /// Starts a subscription. `group` names the subscribers that share its messages.
    Subscribes { topic: NameSource, group: Option<NameSource>, delivery: Delivery },
    /// Takes messages from the handle that is its receiver, and returns them or passes them to the argument `handler`.
    Receives { handler: Option<u8> },
    /// Returns a handle, and neither sends nor subscribes: `nats.NewMsg(subject)`.
    Binds(NameSource),
    /// Returns or holds the private subject for the replies to one request.
    Inbox,
    /// Creates the JetStream stream that this argument configures.
    DefinesStream(u8),
    /// Returns the JetStream stream that this argument names.
    FindsStream(u8),
}

/// Where a call has the names of its topics, or of its group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameSource {
    /// This argument is a name or a list of names.
    Argument(u8),
    /// This argument is a struct, and has the names in one of these fields, which are separated by spaces.
    Fields(u8, &'static str),
    /// The filters in the argument `config`, or else all subjects of the JetStream stream that the operand `stream` is
    /// or names. Without `config`, the consumer exists already, and its filters are unknown.
    Consumer { stream: Operand, config: Option<u8> },
}

/// How a subscription's messages get to the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// The function in this argument is called with each.
    Callback(u8),
    /// They are sent to the channel in this argument.
    Channel(u8),
    /// The call returns a handle, from which [`QueueOperation::Receives`] takes them.
    Handle,
    /// The call itself returns them.
    Returned,
}

pub const fn nats(operation: QueueOperation) -> LibraryRole {
    LibraryRole::Queue(QueueCall { broker: Broker::Nats, operation })
}

pub const fn kafka(operation: QueueOperation) -> LibraryRole {
    LibraryRole::Queue(QueueCall { broker: Broker::Kafka, operation })
}
