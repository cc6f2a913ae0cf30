use clap::Args;
use serde::Serialize;

use super::dead::{Dead, Unreached};
use crate::analysis::blind;
use crate::commands::shared::{Answer, Extra, Layout, List, ListArgs, Reader};
use crate::commands::{Failure, Query};
use crate::model::{Completeness, FileId, Kind, Precision, Rule};

/// List the functions and methods that no root reaches on any platform
///
/// The roots are `main`, `init`, initialisers, tests (unless --no-tests), the exported API outside `internal` and `main`, cgo exports and linknames.
#[derive(Args)]
pub struct Orphans {
    /// List types and constants too
    #[arg(long)]
    all_kinds: bool,
    /// List generated code too
    #[arg(long)]
    include_generated: bool,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Serialize)]
struct Orphan {
    /// Tests reach it, and nothing else does.
    test_only: bool,
    lines: u32,
}

impl Extra for Orphan {
    fn notes(&self) -> Vec<String> {
        self.test_only.then(|| "only tests reach it".to_owned()).into_iter().collect()
    }
}

impl Query for Orphans {
    fn run(&self, reader: &Reader) -> Result<Answer, Failure> {
        let (graph, no_tests) = (reader.graph, self.list.filter.no_tests);
        let is_function = |kind| matches!(kind, Kind::Function | Kind::Method);
        let mut found = Dead::of(reader)?;
        found.unreached.retain(|it| {
            (is_function(it.kind) || self.all_kinds && it.is_top_level) && (self.include_generated || !it.is_generated)
        });
        found.withheld.retain(|(_, kind, ..)| is_function(*kind) || self.all_kinds);
        let proved =
            graph.catalog.precision == Precision::Precise && graph.catalog.completeness == Completeness::Complete;
        let row = |it: &Unreached| {
            let row = it.row(graph).by(if proved { Rule::Static } else { Rule::Reference });
            row.with(Orphan { test_only: it.test_only, lines: it.lines })
        };
        let rows: Vec<_> = found.unreached.iter().filter(|it| no_tests || !it.test_only).map(row).collect();
        let note = (rows.len() < found.unreached.len())
            .then(|| format!("--no-tests adds {} that only tests reach", found.unreached.len() - rows.len()));
        let withheld = blind::distinct(
            graph,
            found
                .withheld
                .iter()
                .map(|(id, _, file, line)| (FileId(*file), *line, format!("{} (so it is not listed)", id.short()))),
        );
        let answer = List::sorted(reader, &self.list, rows)?.answer(Layout::Declarations)?.note(note);
        Ok(answer.blind(blind::all_degraded(graph)).blind(withheld))
    }
}
