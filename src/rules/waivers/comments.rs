//! Finds the comments of a Go file that waive findings: `//gosight:waive RULE[,RULE…] REASON`.
//!
//! A comment after code is for its own line. Any other is for the next line that has code. The file is read as Go
//! tokens, so the same text in a string literal is no waiver.

use crate::model::Pos;
use crate::repo::tokens::{TokenKind, tokens};
use crate::syntax::LineStarts;

const PREFIX: &str = "gosight:";
/// The only directive after [`PREFIX`].
pub const VERB: &str = "waive";

/// A comment that starts with `gosight:` and a word.
pub struct Directive {
    pub pos: Pos,
    /// The line that the comment is for, or 0 if no code follows it.
    pub target_line: u32,
    pub verb: String,
    pub rules: Vec<String>,
    pub reason: String,
}

/// Reports whether a file can have a directive. It is much faster than [`directives`].
pub fn may_have_directive(text: &[u8]) -> bool {
    memchr::memmem::find(text, PREFIX.as_bytes()).is_some()
}

pub fn directives(text: &[u8]) -> Vec<Directive> {
    let lines = LineStarts::of(text);
    let mut found: Vec<Directive> = Vec::new();
    let mut last_code_line = 0;
    // The directives from this index on have seen no code after them.
    let mut first_waiting = 0;
    for token in tokens(text) {
        let pos = lines.pos(token.start as usize);
        if token.kind != TokenKind::Comment {
            for waiting in found[first_waiting..].iter_mut().filter(|directive| directive.target_line == 0) {
                waiting.target_line = pos.line;
            }
            first_waiting = found.len();
            last_code_line = lines.pos(token.end as usize - 1).line;
        } else if let Some(mut directive) = parse(&String::from_utf8_lossy(token.text(text)), pos) {
            if last_code_line == pos.line {
                directive.target_line = pos.line;
            }
            found.push(directive);
        }
    }
    found
}

/// Splits a text after its leading letters, digits and underscores.
fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()))
}

/// Parses a comment with its markers. Returns `None` if it is no directive.
fn parse(comment: &str, pos: Pos) -> Option<Directive> {
    let body = match comment.strip_prefix("/*") {
        Some(block) => block.strip_suffix("*/").unwrap_or(block),
        None => comment.strip_prefix("//")?,
    };
    let (verb, mut rest) = split_word(body.trim_start().strip_prefix(PREFIX)?);
    if verb.is_empty() {
        return None;
    }
    let mut rules = Vec::new();
    loop {
        let text = rest.trim_start();
        let (rule, after) =
            text.split_at(text.find(|c: char| c.is_whitespace() || ",:".contains(c)).unwrap_or(text.len()));
        rules.push(rule.to_owned());
        match after.strip_prefix(',') {
            Some(more) => rest = more,
            None => {
                rest = after;
                break;
            }
        }
    }
    // People set a reason off with a colon, with dashes or with a second comment marker.
    let words = rest.split_whitespace().skip_while(|word| word.chars().all(|c| ":-–—/".contains(c)));
    Some(Directive { pos, target_line: 0, verb: verb.to_owned(), rules, reason: words.collect::<Vec<_>>().join(" ") })
}
