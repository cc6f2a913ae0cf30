//! `gosight source`: prints the text of declarations. `Project::read_source` reads their files.

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, FailureCode, QueryContext};
use crate::commands::{Failure, Query};
use crate::graph::Symbol;
use crate::model::count_with_noun;
use crate::render::{Headline, Row, TextWriter};

/// Print declarations' exact text
#[derive(Args)]
pub struct Source {
    /// Symbols to print
    #[arg(required = true)]
    symbol: Vec<String>,
    /// Of each; 0 for all
    #[arg(long, value_name = "N", default_value_t = 0)]
    max_lines: usize,
}

/// The fields of a row that shows a declaration's text.
#[derive(Serialize)]
struct ExcerptFields {
    /// The doc comment. It is not part of the row's `source`.
    doc: String,
    start_line: u32,
    /// The last line of the whole declaration, even if `--max-lines` cut the text.
    end_line: u32,
    /// How many lines `--max-lines` cut from the end.
    omitted_lines: usize,
}

impl Source {
    /// Returns the row of a declaration, with its text. Fails for an unread dependency's symbol, and if the file has changed
    /// since the graph was built.
    fn row(&self, ctx: &QueryContext, symbol: &Symbol) -> Result<Row<ExcerptFields>, Failure> {
        let Some((file, decl)) = symbol.file.zip(symbol.decl) else {
            return Err(Failure::other(
                FailureCode::NotIndexed,
                format!("{} is a dependency's, and its text is not indexed", symbol.id),
                format!("run `gosight build --deps` first, or try `gosight doc '{}'`", symbol.id),
            ));
        };
        let bytes = ctx.project.read_source(file).ok_or_else(|| {
            Failure::other(
                FailureCode::GraphStale,
                format!("{} has changed", ctx.graph.file(file).path),
                "ask again without --no-refresh",
            )
        })?;
        let text =
            String::from_utf8_lossy(bytes.get(decl.bytes.start as usize..decl.bytes.end as usize).unwrap_or_default());
        let mut lines = text.split_inclusive('\n');
        let max_lines = if self.max_lines == 0 { usize::MAX } else { self.max_lines };
        let source = Some(lines.by_ref().take(max_lines).collect());
        let excerpt = ExcerptFields {
            doc: decl.doc.clone(),
            start_line: decl.first_line,
            end_line: decl.last_line,
            omitted_lines: lines.count(),
        };
        Ok(Row { source, ..Row::declaration(ctx.graph, symbol) }.with_extra(excerpt))
    }
}

impl Query for Source {
    const ENTERS_DEPENDENCIES: bool = true;

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let symbols = ctx.resolver.symbols(&self.symbol)?;
        let rows = symbols.iter().map(|symbol| self.row(ctx, symbol)).collect::<Result<Vec<_>, _>>()?;
        let lines = rows.iter().map(|row| (row.extra.end_line - row.extra.start_line + 1) as usize).sum();
        let omitted: usize = rows.iter().map(|row| row.extra.omitted_lines).sum();
        let write = |rows: &Vec<Row<ExcerptFields>>, text: &mut TextWriter| {
            for Row { file, extra, source, .. } in rows {
                text.heading(&format!("{file}:{}-{}", extra.start_line, extra.end_line));
                extra.doc.lines().for_each(|line| text.line(&format!("// {line}")));
                text.block(source.as_deref().unwrap_or_default());
                if extra.omitted_lines > 0 {
                    text.warning(&format!("… {}", count_with_noun(extra.omitted_lines, "more line")));
                }
            }
        };
        let mut count = count_with_noun(lines, "line");
        if omitted > 0 {
            count = format!("{} of the {count}", lines - omitted);
        }
        let answer = Answer::unpaged(rows, write).verbatim().headline(Headline::sentence(count, "of", ""));
        Ok(answer.with_subject(&self.symbol.join(" "), ctx.names(&symbols)))
    }
}
