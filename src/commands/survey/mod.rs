//! The commands that describe a whole repository: rankings by a metric, summaries, diagrams, Datalog queries and
//! exports. This file has the helpers that they share.

mod arity; // functions by number of parameters
mod coupling; // packages by importers, imports or instability
mod datalog; // evaluates a user's Datalog rules
mod diagram; // imports as a Mermaid flowchart
mod export; // the graph as JSON lines or SCIP
mod extract; // the functions most worth splitting
mod godobj; // types with very many methods or fields
mod hotspot; // functions by number of callers
mod report; // one HTML page
mod snapshot; // saves and compares metrics
mod summary; // an overview on one screen
mod wiki; // Markdown pages

pub use arity::Arity;
pub use coupling::Coupling;
pub use datalog::Datalog;
pub use diagram::DiagramCommand;
pub use export::Export;
pub use extract::Extract;
pub use godobj::GodObjects;
pub use hotspot::Hotspot;
pub use report::Report;
pub use snapshot::Snapshot;
pub use summary::Summary;
pub use wiki::Wiki;

use super::Failure;
use super::shared::{Answer, QueryContext, RowList, SourceLines};
use crate::graph::sources::Sources;
use crate::render::{ExtraFields, Row, TextWriter};

/// Runs `query` on the declarations and imports of every platform's files. Each file that could not be read in full
/// becomes a blind spot of the answer: a place where results may be missing.
fn query_sources(
    ctx: &QueryContext,
    query: impl FnOnce(&Sources) -> Result<Answer, Failure>,
) -> Result<Answer, Failure> {
    let sources = ctx.project.sources()?;
    Ok(query(&sources)?.with_blind_spots(sources.unread_spots()))
}

/// The metrics of a row in a ranking, which the text output shows as columns of numbers.
trait Measured: ExtraFields {
    /// The heading of each column.
    const TITLES: &[&str];

    /// Returns the text of each column, in the order of [`Self::TITLES`].
    fn cells(&self) -> Vec<String>;
}

fn write_ranking<X: Measured>(rows: &[Row<X>], text: &mut TextWriter) {
    let line = |row: &Row<X>| {
        let marker = if row.is_exact() { "" } else { "[possible]" };
        row.extra.cells().into_iter().chain([row.label.clone(), row.file_and_line(), marker.to_owned()]).collect()
    };
    let mut lines = Vec::new();
    if !rows.is_empty() {
        lines.push(X::TITLES.iter().map(|title| (*title).to_owned()).collect());
    }
    lines.extend(rows.iter().map(line));
    text.table(lines);
}

/// Returns a sorted list as a table of metrics. `noun` says what a row is, and `order` how they are sorted.
fn ranking<X: Measured>(list: RowList<X>, noun: &str, order: &str) -> Result<Answer, Failure> {
    list.totalled_as(noun, "in", &format!(", by {order}")).answer_with_writer(SourceLines::Hidden, write_ranking)
}
