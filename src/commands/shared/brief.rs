//! Shortens the text of a response to a number of bytes, and gives up the least useful parts first.

use super::{PrintedText, Response};
use crate::render::Brevity;

/// How many characters are kept of a source line or a signature, once the full text is too long.
const SHORT_DETAIL: usize = 60;
/// The most rows of a list that are worth trying to fit.
const MAX_ROWS: usize = 100;

impl Response {
    /// Returns the fullest text of at most `max_bytes`, or else the shortest text. It first cuts long source lines, then
    /// leaves them out, and only then leaves out rows. The text says what it lacks.
    pub fn brief_text(&self, max_bytes: usize) -> PrintedText {
        let fits = |text: &PrintedText| text.stdout.len() + text.stderr.len() <= max_bytes;
        let answer = self.outcome.as_ref().ok();
        let key_rows = answer.and_then(|answer| answer.list.as_ref()?.key_rows);
        let has_next_page = answer.is_some_and(|answer| answer.page.truncated);
        let short = Brevity { max_detail: SHORT_DETAIL, is_aligned: false, ..Brevity::FULL };
        if key_rows.is_none() || !has_next_page {
            for brevity in [Brevity::FULL, short, Brevity { shows_source: false, ..short }] {
                let text = self.text_with(false, brevity);
                if fits(&text) {
                    return text;
                }
            }
        }
        let with_rows = |max_rows| self.text_with(false, Brevity { max_rows, ..short });
        let row_counts: Vec<_> = (1..=key_rows.unwrap_or(MAX_ROWS)).collect();
        with_rows(row_counts.partition_point(|&count| fits(&with_rows(count))).max(1))
    }
}
