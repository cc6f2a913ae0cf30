//! `gosight imports`: lists the import declarations that name a package, in the repository's files.
//! [`imports::importers`] finds the packages to search.

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList, SourceLines};
use crate::commands::{Failure, Query};
use crate::graph::{blind, imports};
use crate::model::DeclKind;
use crate::render::{ExtraFields, Row, TextWriter};
use crate::store::Graph;

/// List the files that import a package, each at its import
#[derive(Args)]
pub struct Imports {
    /// A package, of the repository or a dependency
    #[arg(value_name = "PKG")]
    package: String,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Serialize)]
struct ImportFields {
    /// The name in `import name "path"`. Empty if the import has none.
    alias: String,
}

impl ExtraFields for ImportFields {}

impl Query for Imports {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, package) = (ctx.graph, ctx.resolver.package(&self.package)?);
        let import_path = graph.package(package).import_path();
        let mut rows = Vec::new();
        for importer in imports::importers(graph, package, false, ctx.project.cancel_token())? {
            for (file, outline) in graph.read_parts(graph.files_of(importer.package).collect(), Graph::outline)? {
                for import in outline.imports.iter().filter(|import| import.path == import_path) {
                    let row = Row {
                        stable_id: graph.package(importer.package).id.to_string(),
                        kind: DeclKind::Package,
                        ..Row::of_file(graph, file, import.pos)
                    };
                    rows.push(
                        row.with_rule(importer.rule)
                            .with_extra(ImportFields { alias: import.alias.clone().unwrap_or_default() }),
                    );
                }
            }
        }
        let write = |rows: &[Row<ImportFields>], text: &mut TextWriter| {
            text.table(rows.iter().map(|row| vec![row.file_and_line(), row.extra.alias.clone()]))
        };
        let answer = RowList::sorted(ctx, &self.list, rows)?
            .counted_as("import", "of")
            .answer_with_writer(SourceLines::Hidden, write)?;
        Ok(answer
            .with_subject(&self.package, graph.package(package).id.to_string())
            .with_blind_spots(blind::of_importers(graph, package)?))
    }
}
