//! Filtering and counting for the commands whose answer is a list of rows.
//!
//! A row is *exact* if the type checker proved it, and otherwise *possible*.

use clap::Args;
use rustc_hash::FxHashSet;

use super::{Answer, Failure, Paging, QueryContext};
use crate::graph::qualified_name;
use crate::model::{PackageIndex, SymbolId};
use crate::render::{Diagram, ExtraFields, Headline, Row, RowLayout, RowLimit, TextWriter, amount};
use crate::services::mask_credentials;

#[derive(Args)]
pub struct Filter {
    /// Leave out test code
    #[arg(long)]
    pub no_tests: bool,
    /// Leave out what is only possible
    #[arg(long)]
    pub exact_only: bool,
    /// Keep the rows in a package, or with `/...` in those below it too
    #[arg(long = "package", alias = "pkg", value_name = "PKG")]
    in_package: Vec<String>,
}

impl Filter {
    /// Returns the values of `--package`.
    pub fn patterns(&self) -> &[String] {
        &self.in_package
    }

    /// Reports whether a row passes `--no-tests` and `--exact-only`. It does not apply `--package`.
    pub fn keeps<X>(&self, row: &Row<X>) -> bool {
        if self.no_tests && row.test {
            return false;
        }
        !self.exact_only || row.is_exact()
    }

    /// Returns the packages that `--package` selects, or `None` if the flag is not given and every package is kept.
    pub fn packages(&self, ctx: &QueryContext) -> Result<Option<FxHashSet<PackageIndex>>, Failure> {
        if self.in_package.is_empty() {
            return Ok(None);
        }
        let mut packages = FxHashSet::default();
        for pattern in &self.in_package {
            packages.extend(ctx.resolver.packages_under(pattern)?);
        }
        Ok(Some(packages))
    }
}

#[derive(Args)]
pub struct ListArgs {
    #[command(flatten)]
    pub filter: Filter,
    /// Add each row's source line
    #[arg(long)]
    with_source: bool,
    #[command(flatten)]
    pub paging: Paging,
}

/// A function that returns the source and the target of a row's edge in a diagram, or `None` to leave the row out.
type EdgeOfRow<'a, X> = Box<dyn Fn(&Row<X>) -> Option<(SymbolId, SymbolId)> + 'a>;

/// Whether the text of an answer shows the source line of each row, which must then be read from the file.
#[derive(Clone, Copy, PartialEq)]
pub enum SourceLines {
    Shown,
    Hidden,
}

/// A builder for an answer that is a list of rows. It holds all rows that passed the filters, until [`Self::answer`]
/// takes one page of them.
pub struct RowList<'a, X> {
    ctx: &'a QueryContext<'a>,
    args: &'a ListArgs,
    pub rows: Vec<Row<X>>,
    /// The conclusion from all rows.
    pub headline: Headline,
    /// How many rows the filters have removed.
    hidden_count: usize,
    /// `None` unless a diagram is wanted.
    edge_of: Option<EdgeOfRow<'a, X>>,
    /// Rewrites a source line before it is shown.
    edit_source: fn(&str) -> String,
}

impl<'a, X: ExtraFields> RowList<'a, X> {
    /// Returns the list of the rows that pass `--no-tests`, `--exact-only` and `--package`, in their given order.
    pub fn new(ctx: &'a QueryContext<'a>, args: &'a ListArgs, mut rows: Vec<Row<X>>) -> Result<Self, Failure> {
        let total = rows.len();
        if let Some(packages) = args.filter.packages(ctx)? {
            rows.retain(|row| row.package.is_some_and(|package| packages.contains(&package)));
        }
        rows.retain(|row| args.filter.keeps(row));
        Ok(Self { hidden_count: total - rows.len(), ..Self::unfiltered(ctx, args, rows) })
    }

    /// Returns the list of all `rows`, for a command that has applied the filters itself.
    pub fn unfiltered(ctx: &'a QueryContext<'a>, args: &'a ListArgs, rows: Vec<Row<X>>) -> Self {
        let headline = Headline::counting(&rows, "result", "for");
        Self { ctx, args, rows, headline, hidden_count: 0, edge_of: None, edit_source: str::to_owned }
    }

    /// Returns the filtered list, sorted with exact rows first, then rows outside tests, then by file and position.
    pub fn sorted(ctx: &'a QueryContext<'a>, args: &'a ListArgs, mut rows: Vec<Row<X>>) -> Result<Self, Failure> {
        rows.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
        Self::new(ctx, args, rows)
    }

    /// Masks the credentials of URLs and connection strings in the source lines that the list shows.
    pub fn masking_credentials(self) -> Self {
        Self { edit_source: mask_credentials, ..self }
    }

    /// Makes the headline count the exact and the possible rows, as in `3 calls of SUBJECT` for `call` and `of`.
    pub fn counted_as(mut self, noun: &str, link: &'static str) -> Self {
        self.headline = Headline::counting(&self.rows, noun, link);
        self
    }

    /// Makes the headline count all rows alike, as in `3 functions in SUBJECT, the longest first`.
    pub fn totalled_as(mut self, noun: &str, link: &'static str, after: &str) -> Self {
        self.headline = Headline::sentence(amount(self.rows.len(), noun), link, after);
        self
    }

    /// If `wanted`, adds a Mermaid diagram with an edge for each row, between the two symbols that `edge_of` returns.
    pub fn diagram(mut self, wanted: bool, edge_of: impl Fn(&Row<X>) -> Option<(SymbolId, SymbolId)> + 'a) -> Self {
        self.edge_of = if wanted { Some(Box::new(edge_of)) } else { None };
        self
    }

    /// Returns the answer with the requested page, whose text has a standard layout.
    pub fn answer(self, layout: RowLayout) -> Result<Answer, Failure> {
        let source_lines = if layout == RowLayout::Sites { SourceLines::Shown } else { SourceLines::Hidden };
        self.answer_with_writer(source_lines, move |rows, text| text.rows(rows, layout))
    }

    /// Returns the answer with the requested page, which `write` renders as text.
    pub fn answer_with_writer(
        mut self,
        source_lines: SourceLines,
        write: impl Fn(&[Row<X>], &mut TextWriter) + 'static,
    ) -> Result<Answer, Failure> {
        let (ctx, paging) = (self.ctx, &self.args.paging);
        if self.hidden_count > 0 {
            self.headline =
                self.headline.followed_by(&format!("; the filters hide {}", amount(self.hidden_count, "row")));
        }
        let mut diagram = None;
        if !paging.files_only {
            let page = paging.range(ctx.query_hash, self.rows.len())?;
            if self.args.with_source || (source_lines == SourceLines::Shown && !ctx.wants_json) {
                ctx.add_source_lines(&mut self.rows[page.clone()], self.edit_source);
            }
            diagram = self.diagram_of(&self.rows[page]);
        }
        Ok(paging.paged_answer(ctx.query_hash, self.headline, self.rows, |row| &row.file, write)?.with_diagram(diagram))
    }

    /// Returns the diagram of `rows`, or `None` if no diagram is wanted.
    fn diagram_of(&self, rows: &[Row<X>]) -> Option<Diagram> {
        let edge_of = self.edge_of.as_ref()?;
        let mut diagram = Diagram::default();
        for row in rows {
            let Some((from, to)) = edge_of(row) else { continue };
            let from = diagram.node((&from, qualified_name(self.ctx.graph, &from)));
            let to = diagram.node((&to, qualified_name(self.ctx.graph, &to)));
            diagram.edge(from, to, row.is_exact());
        }
        Some(diagram)
    }
}

/// The `--limit` of a command whose answer has several lists.
#[derive(Args)]
pub struct LimitArg {
    /// Rows of each list; 0 for all
    #[arg(long = "limit", alias = "top", value_name = "N", default_value_t = 20)]
    rows: usize,
}

impl LimitArg {
    pub fn get(&self) -> RowLimit {
        RowLimit(self.rows)
    }
}

#[derive(Args)]
pub struct DiagramArgs {
    /// Print the page as a fenced Mermaid diagram
    #[arg(long, conflicts_with = "files_only")]
    pub mermaid: bool,
}
