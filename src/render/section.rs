//! Truncated lists of rows, for answers that consist of several lists and so cannot be paged.

use serde::Serialize;

use super::{ExtraFields, Row, RowLayout, TextWriter};

/// The most rows that each list shows. 0 means no limit.
#[derive(Clone, Copy)]
pub struct RowLimit(pub usize);

/// The first rows of one list in an answer.
#[derive(Serialize)]
pub struct TruncatedRows<X = ()> {
    /// The number of rows before truncation.
    pub total: usize,
    pub rows: Vec<Row<X>>,
}

impl RowLimit {
    /// Returns how many of `total` rows to show.
    pub fn shown_count(self, total: usize) -> usize {
        if self.0 == 0 { total } else { total.min(self.0) }
    }

    /// Returns as many of the first `rows` as the limit allows, with the number of all rows.
    pub fn truncate<X>(self, mut rows: Vec<Row<X>>) -> TruncatedRows<X> {
        let total = rows.len();
        rows.truncate(self.shown_count(total));
        TruncatedRows { total, rows }
    }
}

impl<X: ExtraFields> TruncatedRows<X> {
    /// Writes a heading such as `callers: 40, the first 20 shown`, and returns the rows to write below it.
    #[must_use]
    pub fn write_title(&self, title: &str, text: &mut TextWriter) -> &[Row<X>] {
        let rows = text.first_rows(&self.rows);
        text.is_shortened |= rows.len() < self.rows.len();
        let shown = if rows.len() < self.total { format!(", the first {} shown", rows.len()) } else { String::new() };
        text.heading(&format!("{title}: {}{shown}", self.total));
        rows
    }

    /// Writes the heading, and then the rows in their order.
    pub fn write(&self, title: &str, text: &mut TextWriter) {
        let rows = self.write_title(title, text);
        text.rows(rows, RowLayout::Ranked);
    }
}
