//! The first line of a text answer, which gives its conclusion.

use super::Row;
use crate::model::count_with_noun;

/// The conclusion of an answer, without the name of the answer's subject.
#[derive(Clone)]
pub enum Headline {
    /// A sentence with the subject inside: `{before} {link} SUBJECT{after}`, such as `3 calls of store.Get (1 in tests)`.
    /// Without a subject, the link is left out too.
    Sentence { before: String, link: &'static str, after: String },
    /// The outcome of an action, which follows the command and its subject: `view base: saved`.
    Outcome(String),
}

#[derive(Default)]
struct RowCount {
    all: usize,
    in_tests: usize,
}

impl From<String> for Headline {
    fn from(outcome: String) -> Self {
        Self::Outcome(outcome)
    }
}

/// Returns a count with its noun, such as `no calls`, `1 call` or `2 calls`.
pub fn amount(count: usize, noun: &str) -> String {
    if count == 0 { format!("no {noun}s") } else { count_with_noun(count, noun) }
}

/// Joins phrases as in `a, b and c`.
pub fn join_with_and(phrases: &[String]) -> String {
    match phrases {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => phrases.concat(),
    }
}

impl Headline {
    pub fn sentence(before: impl Into<String>, link: &'static str, after: impl Into<String>) -> Self {
        Self::Sentence { before: before.into(), link, after: after.into() }
    }

    /// Returns a sentence that starts with the subject.
    pub fn about_subject(predicate: impl AsRef<str>) -> Self {
        Self::sentence("", "", format!(" {}", predicate.as_ref()))
    }

    /// Returns a sentence that counts rows as `noun`, with those in tests and those that are only possible.
    pub fn counting<X>(rows: &[Row<X>], noun: &str, link: &'static str) -> Self {
        let (mut exact, mut possible) = (RowCount::default(), RowCount::default());
        for row in rows {
            let count = if row.is_exact() { &mut exact } else { &mut possible };
            count.all += 1;
            count.in_tests += usize::from(row.test);
        }
        Self::of_counts(exact, possible, noun, link)
    }

    fn of_counts(exact: RowCount, possible: RowCount, noun: &str, link: &'static str) -> Self {
        let in_tests = |rows: &RowCount| match rows.in_tests {
            _ if noun.starts_with("test") => String::new(),
            0 => String::new(),
            1 if rows.all == 1 => " (in a test)".to_owned(),
            count if count == rows.all => " (all in tests)".to_owned(),
            count => format!(" ({count} in tests)"),
        };
        match (exact.all, possible.all) {
            (0, 0) => Self::sentence(format!("found no {noun}s"), link, ""),
            (0, count) => {
                Self::sentence(count_with_noun(count, &format!("possible {noun}")), link, in_tests(&possible))
            }
            (count, 0) => Self::sentence(count_with_noun(count, noun), link, in_tests(&exact)),
            (count, more) => {
                let after = format!("{}, and possibly {more} more{}", in_tests(&exact), in_tests(&possible));
                Self::sentence(count_with_noun(count, noun), link, after)
            }
        }
    }

    /// Appends words, which must bring their own punctuation or space.
    pub fn followed_by(mut self, words: &str) -> Self {
        match &mut self {
            Self::Sentence { after: end, .. } | Self::Outcome(end) => end.push_str(words),
        }
        self
    }

    pub fn text(&self, command: &str, subject: &str) -> String {
        let join = |words: &[&str]| Vec::from_iter(words.iter().copied().filter(|word| !word.is_empty())).join(" ");
        match self {
            Self::Sentence { before, after, .. } if subject.is_empty() => format!("{before}{after}"),
            Self::Sentence { before, link, after } => join(&[before, link, subject]) + after,
            Self::Outcome(outcome) => format!("{}: {outcome}", join(&[command, subject])),
        }
    }
}
