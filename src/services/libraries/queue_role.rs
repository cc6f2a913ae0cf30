//! The roles of the functions of message queues.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueueCall {}
