//! A Go file's text, split into tokens and lines: conversion between byte offsets and positions, doc comments, and
//! one-line excerpts for display.

use std::ops::Range;

use crate::model::Pos;
use crate::repo::tokens::{Token, TokenKind, tokens};

/// The number of characters after which a displayed source line is cut.
const MAX_LINE_CHARS: usize = 160;

/// The byte offset at which each line of a text starts.
pub struct LineStarts(Vec<u32>);

impl LineStarts {
    pub fn of(text: &[u8]) -> Self {
        Self([0].into_iter().chain(memchr::memchr_iter(b'\n', text).map(|newline| newline as u32 + 1)).collect())
    }

    /// Returns the byte offset of a position in the text, or the length of the text if the position is past its end.
    pub fn offset(&self, text: &[u8], pos: Pos) -> usize {
        let start = self.0.get(pos.line.saturating_sub(1) as usize).map_or(text.len(), |&start| start as usize);
        text.len().min(start + pos.column.saturating_sub(1) as usize)
    }

    /// Returns the position of a byte offset.
    pub fn pos(&self, offset: usize) -> Pos {
        let line = self.0.partition_point(|&start| start as usize <= offset);
        Pos { line: line as u32, column: offset as u32 - self.0[line - 1] + 1 }
    }

    /// Returns a line of the text as [`display_line_with`] does, without searching for it.
    pub fn display_line(&self, text: &[u8], line: u32, edit: fn(&str) -> String) -> String {
        display_line_with(&text[self.offset(text, Pos { line, column: 1 })..], 1, edit)
    }
}

/// A file's text with its lines and tokens.
pub struct Source<'a> {
    pub text: &'a [u8],
    /// Every token except the comments, in source order. A token index is an index into this list.
    pub tokens: Vec<Token>,
    pub comments: Vec<Token>,
    line_starts: LineStarts,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let (comments, tokens) = tokens(text).partition(|token| token.kind == TokenKind::Comment);
        Self { text, tokens, comments, line_starts: LineStarts::of(text) }
    }

    /// Returns the line and column of a byte offset. Both count from 1, and the column counts bytes.
    pub fn pos(&self, offset: usize) -> Pos {
        self.line_starts.pos(offset)
    }

    /// Returns the byte offset of a position, or the length of the text if the position is past its end.
    pub fn offset(&self, pos: Pos) -> usize {
        self.line_starts.offset(self.text, pos)
    }

    /// Returns the byte offset of a position like [`Self::offset`], without the cost of tokenising the text.
    pub fn offset_in(text: &[u8], pos: Pos) -> usize {
        let start = match pos.line as usize {
            0 | 1 => 0,
            line => memchr::memchr_iter(b'\n', text).nth(line - 2).map_or(text.len(), |newline| newline + 1),
        };
        text.len().min(start + pos.column.saturating_sub(1) as usize)
    }

    /// Returns the number of lines. A final newline does not start another line.
    pub fn line_count(&self) -> u32 {
        let starts = self.line_starts.0.len() as u32;
        if self.text.is_empty() || self.text.ends_with(b"\n") { starts - 1 } else { starts }
    }

    /// Returns the text of the token at `index`, or an empty slice if there is no such token. Callers can therefore
    /// look backwards with `wrapping_sub` and need no bounds check.
    pub fn token_text(&self, index: usize) -> &'a [u8] {
        self.tokens.get(index).map_or(&[], |token| token.text(self.text))
    }

    /// Returns the indexes of the tokens that start in a byte range.
    pub fn tokens_in(&self, bytes: &Range<usize>) -> Range<usize> {
        let index = |offset: usize| self.tokens.partition_point(|token| (token.start as usize) < offset);
        index(bytes.start)..index(bytes.end)
    }

    /// Returns the code in a byte range as one line without comments. The line ends with `…` where it would exceed
    /// about `limit` bytes, or at a string literal that spans lines.
    pub fn compact(&self, bytes: &Range<usize>, limit: usize) -> String {
        let mut line: Vec<u8> = Vec::new();
        let mut end = bytes.start;
        for token in &self.tokens[self.tokens_in(bytes)] {
            let (text, between) = (token.text(self.text), &self.text[end..token.start as usize]);
            // A line break after `(` or before `)` leaves no space, and no trailing comma.
            let breaks_at_parenthesis = between.contains(&b'\n') && (line.ends_with(b"(") || text == b")");
            if breaks_at_parenthesis && line.ends_with(b",") {
                line.pop();
            } else if !breaks_at_parenthesis && !between.is_empty() && !line.is_empty() {
                line.push(b' ');
            }
            if line.len() + text.len() > limit || text.contains(&b'\n') {
                line.extend("…".bytes());
                break;
            }
            line.extend(text);
            end = token.end as usize;
        }
        String::from_utf8_lossy(&line).into_owned()
    }

    /// Returns the documentation of the declaration in a byte range, without comment markers or directives: the
    /// comments directly above it or, failing that, the comment that follows it on its last line.
    pub fn doc(&self, bytes: &Range<usize>) -> String {
        let line = |offset: u32| self.pos(offset as usize).line;
        let starts_line = |token: &Token| {
            let line_start = self.line_starts.0[line(token.start) as usize - 1] as usize;
            // The file's first comment may follow a three-byte byte order mark.
            self.text[line_start..token.start as usize].trim_ascii().is_empty() || token.start <= 3
        };
        let before = self.comments.partition_point(|comment| (comment.start as usize) < bytes.start);
        let (mut first, mut next) = (before, bytes.start as u32);
        while let Some(comment) = self.comments[..first].last() {
            // In a broken file, the parser may find a declaration within a comment.
            let between = self.text.get(comment.end as usize..next as usize);
            let is_adjacent =
                between.is_some_and(|between| between.trim_ascii().is_empty()) && line(comment.end) + 1 >= line(next);
            if !is_adjacent || !starts_line(comment) {
                break;
            }
            (first, next) = (first - 1, comment.start);
        }
        let after = self.comments.partition_point(|comment| (comment.start as usize) < bytes.end);
        let is_trailing = |comment: &Token| {
            self.text[bytes.end..comment.start as usize].iter().all(|&byte| byte == b' ' || byte == b'\t')
        };
        let comments = if first < before {
            &self.comments[first..before]
        } else if self.comments.get(after).is_some_and(is_trailing) {
            &self.comments[after..=after]
        } else {
            &[]
        };
        let lines: Vec<_> = comments
            .iter()
            .filter_map(|comment| comment_text(&String::from_utf8_lossy(comment.text(self.text))))
            .collect();
        lines.join("\n").trim().to_owned()
    }
}

/// Returns line number `line` (from 1) of a text, trimmed and cut to a length fit for display.
pub fn display_line(text: &[u8], line: u32) -> String {
    display_line_with(text, line, str::to_owned)
}

/// Returns a line like [`display_line`], but applies `edit` to the whole line before cutting it.
pub fn display_line_with(text: &[u8], line: u32, edit: fn(&str) -> String) -> String {
    let rest = &text[Source::offset_in(text, Pos { line, column: 1 })..];
    let line = String::from_utf8_lossy(rest.split(|&byte| byte == b'\n').next().unwrap_or_default());
    let line = edit(line.trim_start_matches('\u{feff}').trim());
    match line.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// Returns a comment's text without its markers, or `None` for a directive such as `//go:embed` or `//export`.
fn comment_text(comment: &str) -> Option<String> {
    let Some(line) = comment.strip_prefix("//") else {
        return Some(comment.trim_start_matches("/*").trim_end_matches("*/").replace('\r', ""));
    };
    let has_tool_prefix = line
        .split_once(':')
        .is_some_and(|(tool, _)| !tool.is_empty() && tool.bytes().all(|byte| byte.is_ascii_lowercase()));
    if has_tool_prefix || line.starts_with("export ") || line.starts_with("line ") {
        return None;
    }
    Some(line.strip_prefix(' ').unwrap_or(line).trim_end().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_within_a_comment_has_no_doc() {
        assert_eq!(Source::new(b"/* func F() {}").doc(&(3..14)), "");
    }
}
