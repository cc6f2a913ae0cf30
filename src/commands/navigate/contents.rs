//! `gosight focus`, `public` and `skeleton`: three listings of a package's declarations, which [`Symbol::in_package`]
//! provides. Without a package, `skeleton` lists the whole repository.

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::graph::{Symbol, blind};
use crate::model::{DeclKind, count_with_noun, identifier};
use crate::render::{ExtraFields, Row, TextWriter};
use crate::store::Graph;

/// List a package's declarations, each with the first line of its doc comment
#[derive(Args)]
pub struct Focus {
    /// A package
    #[arg(value_name = "PKG", default_value = ".")]
    package: String,
    #[command(flatten)]
    list: ListArgs,
}

/// List a package's exported API
#[derive(Args)]
pub struct Public {
    /// A package, of the repository or a dependency
    #[arg(value_name = "PKG", default_value = ".")]
    package: String,
    #[command(flatten)]
    list: ListArgs,
}

/// List the signatures of a package, or of the whole repository
#[derive(Args)]
pub struct Skeleton {
    /// A package
    #[arg(value_name = "PKG")]
    package: Option<String>,
    #[command(flatten)]
    list: ListArgs,
}

/// The fields of a row that shows a declaration's signature.
#[derive(Serialize)]
pub struct DeclFields {
    signature: String,
    exported: bool,
    /// The first line of the doc comment. Empty if there is none, or if the listing omits it.
    #[serde(skip_serializing_if = "String::is_empty")]
    summary: String,
}

impl ExtraFields for DeclFields {}

impl DeclFields {
    /// Returns the row of a declaration. With `with_doc`, the row has the first line of the doc comment.
    pub fn row(graph: &Graph, symbol: &Symbol, with_doc: bool) -> Row<Self> {
        let decl = symbol.decl.cloned().unwrap_or_default();
        let summary = if with_doc { decl.doc.lines().next().unwrap_or_default().to_owned() } else { String::new() };
        Row::declaration(graph, symbol).with_extra(Self {
            exported: decl.is_exported(),
            signature: decl.signature,
            summary,
        })
    }

    /// Writes the rows, grouped under the names of their files.
    pub fn write(rows: &[Row<Self>], text: &mut TextWriter) {
        for group in TextWriter::by_file(rows) {
            if !group[0].file.is_empty() {
                text.heading(&group[0].file);
            }
            Self::write_lines(group.into_iter(), text);
        }
    }

    /// Writes each row as a line number and a signature. Fields and interface methods are indented.
    pub fn write_lines<'a>(rows: impl Iterator<Item = &'a Row<Self>>, text: &mut TextWriter) {
        text.table(rows.map(|row| {
            let Self { signature, summary, .. } = &row.extra;
            let code = match row.kind {
                DeclKind::Field => format!("    {} {signature}", identifier(&row.label)),
                DeclKind::InterfaceMethod => format!("    {signature}"),
                _ => signature.clone(),
            };
            let line = if row.line == 0 { String::new() } else { row.line.to_string() };
            vec![line, if summary.is_empty() { code } else { format!("{code}  // {summary}") }]
        }));
    }
}

/// Reports whether a declaration belongs in a listing: it is not blank (`_`), and is not declared inside a function or
/// inside the type of another declaration.
fn is_listed(symbol: &Symbol) -> bool {
    !symbol.id.is_local() && symbol.id.identifier() != "_"
}

/// Returns an answer that lists declarations, with those in test files last.
fn list_declarations<'a>(
    ctx: &'a QueryContext,
    args: &'a ListArgs,
    symbols: impl IntoIterator<Item = Symbol<'a>>,
    with_doc: bool,
) -> Result<Answer, Failure> {
    let mut rows: Vec<_> =
        symbols.into_iter().filter(is_listed).map(|symbol| DeclFields::row(ctx.graph, &symbol, with_doc)).collect();
    rows.sort_by_key(|row| row.test);
    RowList::new(ctx, args, rows)?
        .totalled_as("declaration", "in", "")
        .answer_with_writer(SourceLines::Hidden, DeclFields::write)
}

/// Returns an answer that lists the declarations that `is_wanted` accepts, in the package that `query` names.
fn list_package(
    ctx: &QueryContext,
    query: &str,
    args: &ListArgs,
    with_doc: bool,
    is_wanted: impl Fn(&Symbol) -> bool,
) -> Result<Answer, Failure> {
    let (graph, package) = (ctx.graph, ctx.resolver.package(query)?);
    let answer =
        list_declarations(ctx, args, Symbol::in_package(graph, package)?.into_iter().filter(is_wanted), with_doc)?;
    Ok(answer
        .with_subject(query, graph.package(package).id.to_string())
        .with_blind_spots(blind::of_package(graph, package)))
}

impl Query for Focus {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, package) = (ctx.graph, ctx.resolver.package(&self.package)?);
        let importers = graph
            .catalog
            .packages
            .iter()
            .filter(|other| other.imports.contains(&package) || other.test_imports.contains(&package));
        let note = format!(
            "it imports {} (`deps`), and {} import it (`dependents`)",
            count_with_noun(graph.package(package).imports.len(), "package"),
            importers.count()
        );
        Ok(list_package(ctx, &self.package, &self.list, true, |symbol| symbol.kind != DeclKind::Field)?
            .with_note(Some(note)))
    }
}

impl Query for Public {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let is_api = |symbol: &Symbol| !symbol.is_test_code(ctx.graph) && symbol.id.has_exported_name();
        list_package(ctx, &self.package, &self.list, false, is_api)
    }
}

impl Query for Skeleton {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        match &self.package {
            Some(package) => list_package(ctx, package, &self.list, false, |_| true),
            None => Ok(list_declarations(ctx, &self.list, Symbol::all(ctx.graph)?, false)?
                .with_blind_spots(blind::all_degraded(ctx.graph))),
        }
    }
}
