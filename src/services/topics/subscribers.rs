//! Finds the subscriptions, each with the code that gets its messages.
//!
//! A subscription without a callback returns a handle, such as a `*kafka.Reader`. Each call that receives is followed
//! back to the calls that made its handle, and is joined with them by topic and group.

use super::handlers::{self, MessageHandlers};
use super::{TopicAction, TopicUse, names, producing_operation};
use crate::dataflow::backward::{Derivation, FrameNode, HOLE, OriginKind, SearchOptions};
use crate::dataflow::program::NodeId;
use crate::repo::config::Broker;
use crate::services::libraries::{Delivery, NameSource, QueueOperation};
use crate::services::service::BackwardSolver;
use crate::services::sites::LibraryCall;

#[derive(Default)]
pub struct Subscribers {
    /// Each use at a call that subscribes, with the node of that call.
    subscriptions: Vec<(NodeId, TopicUse)>,
    /// Each use at a call that receives, with the node that made its handle.
    receptions: Vec<(NodeId, TopicUse)>,
}

/// Returns the group that a call subscribes in, or `None` if it has none.
fn group_of(
    solver: &mut BackwardSolver,
    call: FrameNode,
    source: Option<NameSource>,
    derivation: &Derivation,
) -> Option<String> {
    let groups = names::of_call(solver, call, source?, derivation.clone());
    let (first, _) = groups.first()?;
    if groups.iter().any(|(group, _)| group != first) {
        return Some(HOLE.to_owned());
    }
    if first.is_empty() { None } else { Some(first.clone()) }
}

impl Subscribers {
    /// Records the subscriptions that the solver's root starts.
    pub fn add_subscription(
        &mut self,
        solver: &mut BackwardSolver,
        site: &LibraryCall,
        broker: Broker,
        (topic, group): (NameSource, Option<NameSource>),
        delivery: Delivery,
    ) {
        let call = solver.root;
        let topics = names::by_object(solver, |solver, derivation| names::of_call(solver, call, topic, derivation));
        for (topic, derivation) in names::set_or_unknown(topics) {
            let place = solver.place(site.place, &derivation);
            let handlers = match delivery {
                Delivery::Callback(argument) => {
                    handlers::of_callback(solver, solver.argument(call, argument), &derivation)
                }
                Delivery::Channel(argument) => {
                    handlers::of_channel(solver, solver.argument(call, argument), &derivation)
                }
                Delivery::Returned => handlers::of_receiving_call(solver, &derivation),
                Delivery::Handle => MessageHandlers::default(),
            };
            let group = group_of(solver, call, group, &derivation);
            let usage =
                TopicUse { place, group, handlers, ..TopicUse::new(site, broker, TopicAction::Subscribe, topic) };
            self.subscriptions.push((call.node, usage));
        }
    }

    /// Records the topics that the solver's root receives from its handle.
    pub fn add_reception(
        &mut self,
        solver: &mut BackwardSolver,
        site: &LibraryCall,
        broker: Broker,
        handler: Option<u8>,
    ) {
        let receive = solver.root;
        for origin in solver.origins(solver.operand(receive, 0), Derivation::default(), SearchOptions::FULL) {
            let (maker, source, group) = match producing_operation(solver.libraries, origin.value.node) {
                _ if origin.kind == OriginKind::ZeroValue => continue,
                Some((call, QueueOperation::Subscribes { topic, group, .. })) => (call, Some(topic), group),
                Some((call, QueueOperation::Binds(topic))) => (call, Some(topic), None),
                _ => (origin.value.node, None, None),
            };
            let maker = origin.value.with_node(maker);
            let topics = match source {
                Some(source) => names::set_or_unknown(names::of_call(solver, maker, source, origin.derivation)),
                None => vec![(HOLE.to_owned(), origin.derivation)],
            };
            for (topic, derivation) in topics {
                let place = site.place.weakened(derivation.rule);
                let mut handlers = match handler {
                    Some(argument) => handlers::of_callback(solver, solver.argument(receive, argument), &derivation),
                    None => handlers::of_receiving_call(solver, &derivation),
                };
                handlers.weaken(place.rule);
                let group = group_of(solver, maker, group, &derivation);
                let usage =
                    TopicUse { place, group, handlers, ..TopicUse::new(site, broker, TopicAction::Subscribe, topic) };
                self.receptions.push((maker.node, usage));
            }
        }
    }

    /// Returns the subscriptions with the handlers of their receptions, and the receptions of no known subscription.
    pub fn joined(mut self) -> Vec<TopicUse> {
        let mut found = Vec::new();
        for (maker, reception) in self.receptions {
            let mut is_joined = false;
            for (call, subscription) in &mut self.subscriptions {
                if *call == maker && subscription.topic == reception.topic && subscription.group == reception.group {
                    subscription.handlers.merge(reception.handlers.clone());
                    is_joined = true;
                }
            }
            if !is_joined {
                found.push(reception);
            }
        }
        found.extend(self.subscriptions.into_iter().map(|(_, subscription)| subscription));
        found
    }
}
