//! Decides whether a subscription gets the messages of a published topic.
//!
//! In a NATS subscription, the token `*` stands for one token and a last token `>` for one or more. Kafka has no
//! wildcards. An unknown part of either topic may be any text, so both become globs, which are intersected.

use super::TopicAction;
use crate::repo::config::Broker;
use crate::services::HOLE;

/// The characters that are wildcards to AMQP, MQTT and others whose rules are not modelled.
const FOREIGN_WILDCARDS: [char; 4] = ['*', '#', '+', '>'];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TopicMatch {
    No,
    /// It depends on a part that is not known.
    Possible,
    Certain,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Characters {
    Only(char),
    NotDot,
    Any,
}

/// One character of a glob or, if it repeats, any number of them.
#[derive(Clone, Copy)]
struct GlobItem {
    characters: Characters,
    repeats: bool,
}

/// A topic, prepared for matching.
pub struct TopicPattern {
    /// `None` if the broker refuses the topic.
    glob: Option<Vec<GlobItem>>,
    has_unknown_part: bool,
}

const ANY_TEXT: GlobItem = GlobItem { characters: Characters::Any, repeats: true };

fn literal_glob(text: &str) -> Vec<GlobItem> {
    let mut glob = Vec::new();
    for (number, part) in text.split(HOLE).enumerate() {
        if number > 0 {
            glob.push(ANY_TEXT);
        }
        glob.extend(part.chars().map(|c| GlobItem { characters: Characters::Only(c), repeats: false }));
    }
    glob
}

fn is_valid_subject(subject: &str) -> bool {
    !subject.contains([' ', '\t', '\r', '\n']) && !subject.split('.').any(str::is_empty)
}

fn nats_glob(subject: &str) -> Option<Vec<GlobItem>> {
    if !is_valid_subject(subject) || subject.rsplit('.').skip(1).any(|token| token == ">") {
        return None;
    }
    let one_or_more = |characters| [false, true].map(|repeats| GlobItem { characters, repeats });
    let mut glob = Vec::new();
    for (number, token) in subject.split('.').enumerate() {
        if number > 0 {
            glob.extend(literal_glob("."));
        }
        match token {
            "*" => glob.extend(one_or_more(Characters::NotDot)),
            ">" => glob.extend(one_or_more(Characters::Any)),
            // In `prefix + "*"`, the unknown prefix may end with the dot that makes a wildcard.
            _ if token.contains(HOLE) => glob.extend(literal_glob(&token.replace(['*', '>'], HOLE))),
            _ => glob.extend(literal_glob(token)),
        }
    }
    Some(glob)
}

impl Characters {
    fn overlaps(self, other: Self) -> bool {
        match (self, other) {
            (Self::Only(a), Self::Only(b)) => a == b,
            (Self::Only(c), Self::NotDot) | (Self::NotDot, Self::Only(c)) => c != '.',
            _ => true,
        }
    }
}

/// Reports whether some text matches both globs.
fn intersect(a: &[GlobItem], b: &[GlobItem]) -> bool {
    // `row[j]` says whether some text leads both to item `i` of `a` and to item `j` of `b`.
    let mut row = vec![false; b.len() + 1];
    row[0] = true;
    for i in 0..=a.len() {
        let mut next_row = vec![false; b.len() + 1];
        for j in 0..=b.len() {
            if !row[j] {
                continue;
            }
            if a.get(i).is_some_and(|item| item.repeats) {
                next_row[j] = true;
            }
            if b.get(j).is_some_and(|item| item.repeats) {
                row[j + 1] = true;
            }
            if let Some((x, y)) = a.get(i).zip(b.get(j))
                && x.characters.overlaps(y.characters)
            {
                let reached = if x.repeats { &mut row } else { &mut next_row };
                reached[if y.repeats { j } else { j + 1 }] = true;
            }
        }
        if i == a.len() || !next_row.contains(&true) {
            return i == a.len() && row[b.len()];
        }
        row = next_row;
    }
    false
}

impl TopicPattern {
    /// Returns a topic that is published to, in which no character is a wildcard.
    pub fn published(broker: Broker, topic: &str) -> Self {
        let is_valid = broker != Broker::Nats || is_valid_subject(topic);
        Self { glob: if is_valid { Some(literal_glob(topic)) } else { None }, has_unknown_part: topic.contains(HOLE) }
    }

    /// Returns a topic that is subscribed to, with the broker's wildcards.
    pub fn subscribed(broker: Broker, topic: &str) -> Self {
        match (broker, topic.split_once(FOREIGN_WILDCARDS)) {
            (Broker::Nats, _) => Self { glob: nats_glob(topic), has_unknown_part: topic.contains(HOLE) },
            // A wildcard may also stand for no word at all, and then takes its separator with it.
            (Broker::Other, Some((prefix, _))) => {
                Self::published(broker, &format!("{}{HOLE}", prefix.trim_end_matches(['.', '/'])))
            }
            _ => Self::published(broker, topic),
        }
    }

    /// Returns whether one topic fits both patterns.
    pub fn matches(&self, other: &Self) -> TopicMatch {
        match (&self.glob, &other.glob) {
            (Some(a), Some(b)) if intersect(a, b) => {
                if self.has_unknown_part || other.has_unknown_part {
                    TopicMatch::Possible
                } else {
                    TopicMatch::Certain
                }
            }
            _ => TopicMatch::No,
        }
    }
}

/// Returns whether a topic of the code answers a user's term, which may have NATS's wildcards for any broker.
pub fn match_term(broker: Broker, action: TopicAction, topic: &str, term: &str) -> TopicMatch {
    let pattern = if action == TopicAction::Subscribe {
        TopicPattern::subscribed(broker, topic)
    } else {
        TopicPattern::published(broker, topic)
    };
    pattern.matches(&TopicPattern::subscribed(Broker::Nats, term))
}
