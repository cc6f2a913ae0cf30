use clap::Args;
use serde::Serialize;

use crate::analysis::{Symbol, blind, orphans};
use crate::commands::shared::{Answer, Extra, Layout, List, ListArgs, Reader};
use crate::commands::{Failure, Query};
use crate::model::{Completeness, Kind, Precision, Rule};
use crate::store::Graph;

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
        let is_listed = |graph: &Graph, symbol: &Symbol| {
            let kind_fits = matches!(symbol.kind, Kind::Function | Kind::Method)
                || self.all_kinds && symbol.decl.is_some_and(|decl| decl.parent.is_none());
            kind_fits && symbol.file.is_some_and(|file| self.include_generated || !graph.file(file).generated)
        };
        let has_types = matches!(graph.catalog.precision, Precision::Precise | Precision::Partial);
        let others = if has_types && reader.is_current() { reader.index.other_platforms(graph)? } else { Vec::new() };
        let mut found = orphans::orphans(graph, &others)?;
        found.unreached.retain(|(graph, symbol, _)| is_listed(graph, symbol));
        found.withheld.retain(|(symbol, ..)| matches!(symbol.kind, Kind::Function | Kind::Method) || self.all_kinds);
        let proved =
            graph.catalog.precision == Precision::Precise && graph.catalog.completeness == Completeness::Complete;
        let row = |(graph, symbol, test_only): &(&Graph, Symbol, bool)| {
            let lines = symbol.decl.map_or(0, |decl| decl.lines());
            reader
                .row_from(graph, symbol)
                .by(if proved { Rule::Static } else { Rule::Reference })
                .with(Orphan { test_only: *test_only, lines })
        };
        let rows: Vec<_> = found.unreached.iter().filter(|(.., test_only)| no_tests || !test_only).map(row).collect();
        let note = (rows.len() < found.unreached.len())
            .then(|| format!("--no-tests adds {} that only tests reach", found.unreached.len() - rows.len()));
        let withheld = blind::distinct(
            graph,
            found
                .withheld
                .iter()
                .map(|(symbol, file, line)| (*file, *line, format!("{} (so it is not listed)", symbol.id.short()))),
        );
        let answer = List::sorted(reader, &self.list, rows)?.answer(Layout::Declarations)?.note(note);
        Ok(answer.blind(blind::all_degraded(graph)).blind(withheld))
    }
}
