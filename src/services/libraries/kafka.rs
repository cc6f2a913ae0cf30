//! The library table for segmentio/kafka-go.
//!
//! A row holds receiver types (`""` at package level), names, and their [`super::LibraryRole`]. A number is the index
//! of an argument, from 0 and without the receiver. `mod.rs` explains the format, and `queue_role.rs` the roles.

use super::queue_role::Delivery::{Handle, Returned};
use super::queue_role::NameSource::{Argument, Fields};
use super::queue_role::QueueOperation::*;
use super::queue_role::kafka;
use super::role::Library;

pub const LIBRARY: Library = Library::new(
    "kafka-go",
    &["github.com/segmentio/kafka-go"],
    &[
        ("", "NewWriter", kafka(Binds(Fields(0, "Topic")))),
        ("Writer", "WriteMessages", kafka(Writes { messages: Some(1) })),
        (
            "",
            "NewReader",
            kafka(Subscribes {
                topic: Fields(0, "Topic GroupTopics"),
                group: Some(Fields(0, "GroupID")),
                delivery: Handle,
            }),
        ),
        ("Reader", "ReadMessage FetchMessage", kafka(Receives { handler: None })),
        (
            "",
            "NewConsumerGroup",
            kafka(Subscribes { topic: Fields(0, "Topics"), group: Some(Fields(0, "ID")), delivery: Handle }),
        ),
        ("ConsumerGroup", "Next", kafka(Receives { handler: None })),
        ("", "NewConn", kafka(Binds(Argument(1)))),
        ("", "NewConnWith", kafka(Binds(Fields(1, "Topic")))),
        ("", "DialLeader", kafka(Binds(Argument(3)))),
        ("Dialer", "DialLeader", kafka(Binds(Argument(3)))),
        ("", "DialPartition", kafka(Binds(Fields(3, "Topic")))),
        ("Dialer", "DialPartition", kafka(Binds(Fields(3, "Topic")))),
        (
            "Conn",
            "Write WriteMessages WriteCompressedMessages WriteCompressedMessagesAt",
            kafka(Writes { messages: None }),
        ),
        ("Conn", "Read ReadMessage ReadBatch ReadBatchWith", kafka(Receives { handler: None })),
        ("Client", "Produce RawProduce", kafka(Publishes(Fields(1, "Topic")))),
        ("Client", "Fetch", kafka(Subscribes { topic: Fields(1, "Topic"), group: None, delivery: Returned })),
    ],
);
