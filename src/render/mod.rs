//! Turns typed results into rows for JSON, into text, into Mermaid diagrams and into the formats of CI systems.
//!
//! Most results become a [`Row`]: a symbol at a source position, plus the [`ExtraFields`] of one command. A
//! [`TruncatedRows`] is a truncated list of rows, and [`TextWriter`] lays rows out for a terminal. This module returns
//! strings and values, and prints nothing.

mod blind_spot; // the line for a place that was not checked
pub mod ci; // SARIF logs, GitHub Actions annotations and a pull request's comment
mod headline; // the first line of an answer
pub mod markdown; // code spans and code blocks
mod mermaid; // Mermaid flowcharts
pub mod overview; // a repository's totals and ranked lists
mod row; // `Row`, and the trait for its extra fields
mod row_text; // lists of rows as text
pub mod rows; // the rows of each kind of result
mod section; // lists that `--limit` truncates
mod text; // lines, headings and tables for a terminal

pub use blind_spot::not_checked_line;
pub use ci::{Annotation, CiReport, CiRule, LocatedMessage};
pub use headline::{Headline, amount, join_with_and};
pub use mermaid::Diagram;
pub use row::{ExtraFields, Row};
pub use row_text::RowLayout;
pub use section::{RowLimit, TruncatedRows};
pub use text::{Brevity, TextWriter, list_sentence, state_line};
