//! The rows of the compile errors that a change would add.

use serde::Serialize;

use crate::render::{ExtraFields, Row, TextWriter};
use crate::store::Graph;
use crate::verify::NewError;

/// The fields that a row has for a new compile error.
#[derive(Serialize)]
pub struct CompileError {
    message: String,
    /// The first of the checked build targets (platform and tags) on which the error occurs.
    platform: String,
    /// True if `platform` is not the graph's own build target. The text output names the platform only then.
    #[serde(skip)]
    is_on_other_platform: bool,
}

impl ExtraFields for CompileError {}

/// Returns a row for each error, in the order of files and positions.
pub fn error_rows(graph: &Graph, errors: Vec<NewError>) -> Vec<Row<CompileError>> {
    let row = |NewError { problem, target, context, is_in_dependency }| {
        let row =
            Row { external: is_in_dependency, ..Row::from(context.into_located(graph, &problem.file, problem.pos())) };
        row.with_extra(CompileError {
            message: problem.message,
            is_on_other_platform: target != graph.catalog.target,
            platform: target.to_string(),
        })
    };
    let mut rows: Vec<_> = errors.into_iter().map(row).collect();
    rows.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
    rows
}

/// Writes the errors by file, each with its line of code.
pub fn write_errors(rows: &[Row<CompileError>], text: &mut TextWriter) {
    for file in TextWriter::by_file(rows) {
        text.heading(&file[0].file);
        for row in file {
            let platform =
                if row.extra.is_on_other_platform { format!("  [{}]", row.extra.platform) } else { String::new() };
            text.line(&format!(
                "  {}  {}  {}{platform}",
                row.line,
                row.label,
                row.source.as_deref().unwrap_or_default()
            ));
            for line in row.extra.message.lines() {
                text.line(&format!("      {line}"));
            }
        }
    }
}
