//! Finds the topics that a call sends to, each with the callers that supply it.

use super::names::{self, Names};
use super::{TopicAction, TopicUse};
use crate::dataflow::backward::{Derivation, HOLE, SearchOptions};
use crate::model::ResolutionRule;
use crate::repo::config::Broker;
use crate::services::libraries::QueueOperation;
use crate::services::service::BackwardSolver;
use crate::services::sites::LibraryCall;

/// The field of kafka-go's writers and messages.
const TOPIC_FIELD: &str = "Topic";

/// Returns a use for each topic and chain of callers of the solver's root.
pub fn of_call(
    solver: &mut BackwardSolver,
    site: &LibraryCall,
    broker: Broker,
    operation: QueueOperation,
) -> Vec<TopicUse> {
    let call = solver.root;
    let topics = match operation {
        QueueOperation::Publishes(source) | QueueOperation::Requests(source) => {
            names::by_object(solver, |solver, derivation| names::of_call(solver, call, source, derivation))
        }
        QueueOperation::Writes { messages } => written_topics(solver, messages),
        _ => Names::new(),
    };
    let action =
        if matches!(operation, QueueOperation::Requests(_)) { TopicAction::Request } else { TopicAction::Publish };
    let mut found = Vec::new();
    for (topic, derivation) in names::set_or_unknown(topics) {
        let callers = names::chosen_callers(solver, &derivation);
        let callers = callers.into_iter().map(|caller| solver.libraries.occurrence_of(caller));
        found.push(TopicUse {
            place: solver.place(site.place, &derivation),
            chain: [site.place].into_iter().chain(callers).collect(),
            ..TopicUse::new(site, broker, action, topic)
        });
    }
    found
}

/// Returns the topics that a writer or a connection sends to. kafka-go refuses a message that has a topic if the writer
/// has one too, so a message's known topic also stands for that of an unknown writer.
fn written_topics(solver: &mut BackwardSolver, messages: Option<u8>) -> Names {
    let writer = solver.operand(solver.root, 0);
    let of_writers =
        names::by_object(solver, |solver, derivation| names::in_fields(solver, writer, TOPIC_FIELD, derivation));
    let by_callers = names::by_callers(solver, &of_writers);
    let mut topics = Names::new();
    for (topic, mut derivation) in of_writers {
        if let Some(first) = messages
            && (topic.is_empty() || topic == HOLE)
        {
            let of_messages = message_topics(solver, first, derivation.clone());
            if !of_messages.is_empty() {
                topics.extend(of_messages);
                continue;
            }
        }
        // A writer has one topic, so several mean that the search could not tell some writers apart.
        if by_callers.get(&names::chosen_callers(solver, &derivation)).is_some_and(|topics| topics.len() > 1) {
            derivation.rule = derivation.rule.weaker(ResolutionRule::Reference);
        }
        topics.push((topic, derivation));
    }
    topics
}

/// Returns the topics that are set in the messages that the solver's root is given, from the argument `first` on.
fn message_topics(solver: &mut BackwardSolver, first: u8, derivation: Derivation) -> Names {
    let mut topics = Names::new();
    for (messages, derivation) in solver.arguments(solver.root, first, derivation, SearchOptions::REPORT_AT_CALLER) {
        for message in messages {
            topics.extend(names::in_fields(solver, message, TOPIC_FIELD, derivation.clone()));
        }
    }
    topics.retain(|(topic, _)| !topic.is_empty());
    topics
}
