//! Finds who publishes and who subscribes to the topics of message queues. A NATS subject is called a topic too.
//!
//! An unknown part of a topic is written `{?}`. A reply to a request is left out, since its subject is private.

mod handlers; // the functions that get a subscription's messages
mod names; // evaluates topics and groups, also in the libraries' structs
pub mod pattern; // whether a subscription gets a published topic
mod publishers; // the calls that send messages
mod streams; // the subjects of a JetStream consumer
mod subscribers; // joins subscriptions with the calls that receive from them

use serde::{Deserialize, Serialize};

use super::Service;
use super::libraries::{LibraryRole, QueueCall, QueueOperation};
use super::service::BackwardSolver;
use super::sites::LibraryCall;
use crate::dataflow::Occurrence;
use crate::dataflow::program::NodeId;
use crate::repo::config::Broker;

pub use handlers::MessageHandlers;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TopicAction {
    Publish,
    /// Publishes, and waits for a reply.
    Request,
    Subscribe,
}

/// A place that publishes or subscribes to one topic.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct TopicUse {
    pub place: Occurrence,
    pub broker: Broker,
    /// The topic as the code gives it, with its wildcards.
    pub topic: String,
    pub action: TopicAction,
    /// The queue group, consumer group or durable consumer of a subscription.
    pub group: Option<String>,
    /// The name of the library's table.
    pub library: &'static str,
    /// Empty for a publisher.
    pub handlers: MessageHandlers,
    /// For a publisher, the call of the library, followed by the callers that supply this topic, the innermost first.
    pub chain: Vec<Occurrence>,
}

impl TopicUse {
    fn new(site: &LibraryCall, broker: Broker, action: TopicAction, topic: String) -> Self {
        Self {
            place: site.place,
            broker,
            topic,
            action,
            group: None,
            library: site.entry.library.name,
            handlers: MessageHandlers::default(),
            chain: Vec::new(),
        }
    }
}

/// Reports whether a role sends, subscribes or receives.
pub fn uses_topic(role: LibraryRole) -> bool {
    use QueueOperation::*;
    let LibraryRole::Queue(call) = role else { return false };
    matches!(call.operation, Publishes(_) | Requests(_) | Writes { .. } | Subscribes { .. } | Receives { .. })
}

/// Returns what the call that produces a value, or the field that holds it, does with a queue, and the node of that
/// call or field.
fn producing_operation(service: &Service, value: NodeId) -> Option<(NodeId, QueueOperation)> {
    let node = service.producing_call(value).map_or(value, |(call, _)| call);
    service.find_role(node, |role| match role {
        LibraryRole::Queue(call) => Some((node, call.operation)),
        _ => None,
    })
}

/// Returns one use for each distinct position, topic and group.
pub fn all(service: &Service) -> Vec<TopicUse> {
    fn identity(usage: &TopicUse) -> impl Ord {
        (usage.place.file, usage.place.pos, usage.broker, &usage.topic, usage.action, &usage.group)
    }
    let mut found = with_call_chains(service);
    // Among duplicates, the use with the strongest rule comes first and is kept.
    found.sort_by(|a, b| identity(a).cmp(&identity(b)).then(a.place.rule.cmp(&b.place.rule)));
    found.dedup_by(|duplicate, kept| {
        let is_duplicate = identity(duplicate) == identity(kept);
        if is_duplicate {
            kept.handlers.merge(duplicate.handlers.clone());
        }
        is_duplicate
    });
    found
}

/// Returns each subscriber, and each publisher once for every chain of callers.
pub fn with_call_chains(service: &Service) -> Vec<TopicUse> {
    let sites = service.library_calls(uses_topic);
    service.preload(sites.iter().map(|site| site.place.file));
    let (mut found, mut subscribers) = (Vec::new(), subscribers::Subscribers::default());
    for site in &sites {
        let (Some(node), LibraryRole::Queue(QueueCall { broker, operation })) =
            (service.call_node(site), site.entry.role)
        else {
            continue;
        };
        let solver = &mut BackwardSolver::new(service, node);
        solver.ignores_hole_derivations = true;
        match operation {
            QueueOperation::Subscribes { topic, group, delivery } => {
                subscribers.add_subscription(solver, site, broker, (topic, group), delivery)
            }
            QueueOperation::Receives { handler } => subscribers.add_reception(solver, site, broker, handler),
            _ => found.extend(publishers::of_call(solver, site, broker, operation)),
        }
    }
    found.extend(subscribers.joined());
    found.sort();
    found.dedup();
    found
}
