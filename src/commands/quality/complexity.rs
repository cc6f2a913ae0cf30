//! `gosight complexity`: ranks functions by cyclomatic complexity, which `syntax` counts when it parses a file.

use std::cmp::Reverse;

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::graph::{Symbol, blind};
use crate::render::{ExtraFields, Row, TextWriter};

/// Rank functions by McCabe's complexity: one, plus each `if`, `for`, `case`, `&&` and `||`
#[derive(Args)]
pub struct Complexity {
    /// A function, type, file or package; by default the whole repository
    symbol: Option<String>,
    /// Leave out functions below this
    #[arg(long, value_name = "N", default_value_t = 1)]
    min: u32,
    /// Rank generated code too
    #[arg(long)]
    include_generated: bool,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Serialize)]
struct ComplexityFields {
    complexity: u32,
    /// The length of the declaration, in lines.
    lines: u32,
}

impl ExtraFields for ComplexityFields {}

impl Query for Complexity {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let graph = ctx.graph;
        let (symbols, name) = match &self.symbol {
            Some(query) => ctx.resolver.expand(query)?,
            None => (Symbol::all(graph)?.collect(), String::new()),
        };
        // If the argument names just one declaration, that declaration is listed even if it is generated.
        let includes_generated = self.include_generated || symbols.len() == 1;
        let mut rows = Vec::new();
        for symbol in &symbols {
            let Some(decl) = symbol.decl else { continue };
            if decl.complexity < self.min.max(1) {
                continue;
            }
            let row = Row::qualified(graph, symbol);
            if includes_generated || !row.generated {
                rows.push(row.with_extra(ComplexityFields { complexity: decl.complexity, lines: decl.lines() }));
            }
        }
        rows.sort_by_key(|row| Reverse(row.extra.complexity));
        let write = |rows: &[Row<ComplexityFields>], text: &mut TextWriter| {
            text.table(
                rows.iter().map(|row| vec![row.extra.complexity.to_string(), row.label.clone(), row.file_and_line()]),
            )
        };
        let answer = RowList::new(ctx, &self.list, rows)?
            .totalled_as("function", "in", ", by complexity")
            .answer_with_writer(SourceLines::Hidden, write)?;
        let unparsed =
            symbols.iter().filter_map(|symbol| symbol.file).filter(|&file| graph.file(file).problem.is_some());
        Ok(answer
            .with_subject(self.symbol.as_deref().unwrap_or_default(), name)
            .with_blind_spots(blind::degraded_among(graph, unparsed)))
    }
}
