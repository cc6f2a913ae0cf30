//! `gosight topics`: lists the publishers and subscribers of message queues. `services::topics` finds them.

use clap::Args;
use serde::Serialize;

use super::holds_term;
use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::graph::qualified_name;
use crate::model::{ResolutionRule, SymbolId, count_with_noun, json_name};
use crate::render::{ExtraFields, Headline, Row, TextWriter, amount};
use crate::repo::config::Broker;
use crate::services::topics::pattern::{self, TopicMatch};
use crate::services::topics::{self, TopicAction, TopicUse};
use crate::services::{HOLE, Service};

/// List who publishes and who subscribes to NATS subjects and Kafka topics
///
/// For nats.go, segmentio/kafka-go and declared wrappers. A part of a topic that is not constant is `{?}`.
#[derive(Args)]
pub struct Topics {
    /// Keep the topics that hold this, or that match it with NATS's wildcards
    term: Option<String>,
    #[command(flatten)]
    list: ListArgs,
}

/// The fields that a row has for a publisher or a subscriber.
#[derive(Serialize)]
struct TopicFields {
    topic: String,
    action: TopicAction,
    broker: Broker,
    library: &'static str,
    /// A part of the topic is not constant, and is written `{?}`.
    dynamic: bool,
    /// The queue group, consumer group or durable consumer.
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<String>,
    /// The functions that get a subscription's messages.
    handlers: Vec<HandlerFields>,
    /// Code that is not among `handlers` may get the subscription's messages.
    unknown_handler: bool,
}

#[derive(PartialEq, Serialize)]
struct HandlerFields {
    stable_id: SymbolId,
    /// The handler is a function literal inside the declaration `stable_id`.
    literal: bool,
    exact: bool,
    #[serde(skip)]
    label: String,
}

impl ExtraFields for TopicFields {}

fn topic_row(service: &Service, usage: TopicUse) -> Row<TopicFields> {
    let mut handlers = Vec::new();
    for handler in &usage.handlers.known {
        let (name, exact) = (qualified_name(service.graph, &handler.id), handler.rule.is_exact());
        let name = if handler.is_literal { format!("a literal in {name}") } else { name };
        let label = if exact || !usage.place.rule.is_exact() { name } else { format!("possibly {name}") };
        let fields = HandlerFields { stable_id: handler.id.clone(), literal: handler.is_literal, exact, label };
        if !handlers.contains(&fields) {
            handlers.push(fields);
        }
    }
    Row::from(service.locate(usage.place)).with_extra(TopicFields {
        dynamic: usage.topic.contains(HOLE),
        unknown_handler: usage.action == TopicAction::Subscribe && usage.handlers.is_incomplete(),
        topic: usage.topic,
        action: usage.action,
        broker: usage.broker,
        library: usage.library,
        group: usage.group,
        handlers,
    })
}

fn write_topics(rows: &[Row<TopicFields>], text: &mut TextWriter) {
    text.table(rows.iter().map(|row| {
        let TopicFields { topic, action, broker, group, handlers, unknown_handler, .. } = &row.extra;
        let mut handlers: Vec<_> = handlers.iter().map(|handler| handler.label.as_str()).collect();
        if *unknown_handler {
            handlers.push(HOLE);
        }
        let mut remarks = Vec::from_iter(group.iter().map(|group| format!("group {group}")));
        if !row.is_exact() {
            remarks.push("possible".to_owned());
        }
        let mut end = Vec::new();
        if !handlers.is_empty() {
            end.push(format!("→ {}", handlers.join(", ")));
        }
        if !remarks.is_empty() {
            end.push(format!("[{}]", remarks.join(", ")));
        }
        vec![
            json_name(broker),
            topic.clone(),
            json_name(action),
            row.label.clone(),
            row.file_and_line(),
            end.join("  "),
        ]
    }));
}

fn headline(rows: &[Row<TopicFields>]) -> Headline {
    if rows.is_empty() {
        return Headline::sentence("found no publishers or subscribers", "matching", "");
    }
    let subscribers = rows.iter().filter(|row| row.extra.action == TopicAction::Subscribe).count();
    let totals = format!("{} and {}", amount(rows.len() - subscribers, "publisher"), amount(subscribers, "subscriber"));
    let possible = rows.iter().filter(|row| !row.is_exact()).count();
    let doubt = if possible == 0 { String::new() } else { format!(" ({possible} only possible)") };
    Headline::sentence(totals, "matching", doubt)
}

impl Query for Topics {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        ctx.query_service(|service| {
            let (term, mut rows) = (self.term.as_deref().unwrap_or_default(), Vec::new());
            for mut usage in topics::all(service) {
                if !holds_term(&usage.topic, term) {
                    match pattern::match_term(usage.broker, usage.action, &usage.topic, term) {
                        TopicMatch::No => continue,
                        TopicMatch::Possible => usage.place = usage.place.weakened(ResolutionRule::Reference),
                        TopicMatch::Certain => {}
                    }
                }
                rows.push(topic_row(service, usage));
            }
            fn order(row: &Row<TopicFields>) -> impl Ord {
                (row.test, row.extra.broker, &row.extra.topic, row.extra.action, row.sort_key())
            }
            rows.sort_by(|a, b| order(a).cmp(&order(b)));
            let mut list = RowList::new(ctx, &self.list, rows)?.masking_credentials();
            list.headline = headline(&list.rows);
            let unknown = list.rows.iter().filter(|row| row.extra.topic == HOLE).count();
            let mut note = None;
            if unknown > 0 {
                let count = count_with_noun(unknown, "row");
                note = Some(format!("the topic of {count} is known only at run time, and may be any topic"));
            }
            Ok(list
                .answer_with_writer(SourceLines::Hidden, write_topics)?
                .with_note(note)
                .with_subject(term, term.to_owned())
                .with_blind_spots(service.blind_spots(topics::uses_topic)))
        })
    }
}
