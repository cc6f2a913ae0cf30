//! Builds the text output of commands: lines, headings and tables.
//!
//! Control characters are replaced, so that text from a repository cannot send escape sequences to a terminal. The
//! exceptions are [`TextWriter::styled`], and [`TextWriter::verbatim`] when colour is off.

use std::collections::BTreeSet;

use console::Style;

use crate::model::{Completeness, GraphState, count_with_noun, json_name};

/// The most characters that a table's column is padded to. A longer cell overflows, and is not cut.
const MAX_COLUMN: usize = 44;

/// A buffer of output lines.
pub struct TextWriter {
    out: String,
    /// The output is styled with ANSI escape sequences.
    colour: bool,
    pub(super) brevity: Brevity,
    /// Set once `brevity` has left out something that the text has no other way to get.
    pub is_shortened: bool,
}

/// How much a text leaves out, to be short.
#[derive(Clone, Copy)]
pub struct Brevity {
    /// The most rows of each list.
    pub max_rows: usize,
    /// The most characters of a row's source line or signature.
    pub max_detail: usize,
    pub shows_source: bool,
    /// Whether the cells of a table are padded to form columns.
    pub is_aligned: bool,
}

impl Brevity {
    pub const FULL: Self = Self { max_rows: usize::MAX, max_detail: usize::MAX, shows_source: true, is_aligned: true };
}

/// Returns a sentence such as `lead: a, b, c`, with the items sorted and without duplicates. Items after the sixth are
/// only counted. Returns `None` if there are no items.
pub fn list_sentence(lead: &str, items: impl IntoIterator<Item = String>) -> Option<String> {
    const MAX_NAMED: usize = 6;
    let items: BTreeSet<_> = items.into_iter().collect();
    if items.is_empty() {
        return None;
    }
    let named: Vec<_> = items.iter().take(MAX_NAMED).map(String::as_str).collect();
    let more = if items.len() > MAX_NAMED { format!(" and {} more", items.len() - MAX_NAMED) } else { String::new() };
    Some(format!("{lead}: {}{more}", named.join(", ")))
}

impl TextWriter {
    pub fn new(colour: bool) -> Self {
        Self::with_brevity(colour, Brevity::FULL)
    }

    pub fn with_brevity(colour: bool, brevity: Brevity) -> Self {
        Self { out: String::new(), colour, brevity, is_shortened: false }
    }

    /// Returns as many of the first rows of a list as are to be written. The caller must say that there are more.
    pub fn first_rows<'r, T>(&self, rows: &'r [T]) -> &'r [T] {
        &rows[..self.shown_count(rows.len())]
    }

    /// Returns the length of [`Self::first_rows`] for a list of `count` rows.
    pub fn shown_count(&self, count: usize) -> usize {
        count.min(self.brevity.max_rows)
    }

    /// Writes the start of a declaration's source, and counts the other lines with the `omitted` ones that follow it.
    pub fn excerpt(&mut self, source: &str, omitted: usize) {
        const LINES_PER_ROW: usize = 8;
        let mut lines = source.lines();
        lines.by_ref().take(self.brevity.max_rows.saturating_mul(LINES_PER_ROW)).for_each(|line| self.line(line));
        let omitted = omitted + lines.count();
        if omitted > 0 {
            self.warning(&format!("… {}; `source` has all", count_with_noun(omitted, "more line")));
        }
    }

    /// Returns everything that has been written.
    pub fn finish(self) -> String {
        self.out
    }

    /// Returns `text` with each control character except tab replaced by U+FFFD. That includes newlines.
    pub fn printable(text: &str) -> String {
        text.chars().map(|c| if c.is_control() && c != '\t' { char::REPLACEMENT_CHARACTER } else { c }).collect()
    }

    /// Returns `text` made printable, and in `style` if colour is on.
    fn paint(&self, text: &str, style: Style) -> String {
        style.force_styling(self.colour).apply_to(Self::printable(text)).to_string()
    }

    /// Writes `text` and a newline, keeping its escape sequences. The caller must have made its content printable.
    pub fn styled(&mut self, text: &str) {
        self.out.push_str(text.trim_end());
        self.out.push('\n');
    }

    /// Writes one line, made printable and without trailing white space.
    pub fn line(&mut self, line: &str) {
        self.styled(&Self::printable(line));
    }

    /// Writes several lines, each as [`Self::line`] does.
    pub fn block(&mut self, lines: &str) {
        lines.lines().for_each(|line| self.line(line));
    }

    /// Writes text that another program will read, such as a patch. Its control characters are replaced only if colour
    /// is on.
    pub fn verbatim(&mut self, lines: &str) {
        if self.colour { self.block(lines) } else { self.out.push_str(lines) }
    }

    pub fn heading(&mut self, line: &str) {
        self.styled(&self.paint(line, Style::new().magenta()));
    }

    pub fn warning(&mut self, line: &str) {
        self.styled(&self.paint(line, Style::new().yellow()));
    }

    /// Writes the first line of an answer: its summary in bold, and the state of the graph dimmed.
    pub fn headline(&mut self, totals: &str, state: &str) {
        self.styled(&format!("{}  {}", self.paint(totals, Style::new().bold()), self.paint(state, Style::new().dim())));
    }

    /// Writes indented lines with their cells aligned in columns. A column that is empty in every row is left out.
    pub fn table(&mut self, rows: impl IntoIterator<Item = Vec<String>>) {
        self.write_table(rows.into_iter().collect());
    }

    fn write_table(&mut self, rows: Vec<Vec<String>>) {
        let column_count = rows.iter().map(Vec::len).max().unwrap_or(0);
        let mut widths = vec![0; column_count];
        for row in &rows {
            for (cell, width) in row.iter().zip(&mut widths) {
                *width = cell.chars().count().min(if self.brevity.is_aligned { MAX_COLUMN } else { 1 }).max(*width);
            }
        }
        for row in &rows {
            let cells = row.iter().zip(&widths).filter(|(_, width)| **width > 0);
            self.line(&cells.map(|(cell, &width)| format!("  {cell:width$}")).collect::<String>());
        }
    }
}

/// Returns one bracketed list of the graph's precision, whether it is incomplete, how many packages are degraded (not
/// fully type-checked), its freshness and its build target.
pub fn state_line(state: &GraphState) -> String {
    let mut parts = vec![json_name(&state.precision)];
    if state.completeness == Completeness::Partial {
        parts.push("incomplete".to_owned());
    }
    if state.degraded_total > 0 {
        parts.push(format!("{} degraded", count_with_noun(state.degraded_total, "package")));
    }
    parts.extend([json_name(&state.freshness), state.target.to_string()]);
    format!("[{}]", parts.join(", "))
}
