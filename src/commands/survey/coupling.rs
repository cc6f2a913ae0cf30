//! `gosight coupling`: ranks packages by their importers (afferent coupling), their imports (efferent coupling) or
//! their instability. [`metrics::components`] builds the import graph.

use clap::Args;

use super::{Measured, query_sources, ranking};
use crate::commands::shared::{Answer, DiagramArgs, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::metrics;
use crate::graph::metrics::PackageComponent;
use crate::render::rows::metrics::{CouplingFields, coupling_row};
use crate::render::{Diagram, Row};

/// Rank packages by the imports between them, with their instability: out / (in + out)
///
/// It counts the repository's own packages, on every platform and without tests.
#[derive(Args)]
pub struct Coupling {
    /// Keep this package, or with `/...` those below it too
    package: Option<String>,
    /// Accepted as in gograph; third-party packages never count
    #[arg(long = "internal-only", hide = true)]
    _internal_only: bool,
    /// Count the imports of the standard library too
    #[arg(long)]
    include_stdlib: bool,
    #[command(flatten)]
    diagram: DiagramArgs,
    /// What to rank by
    #[arg(long, value_parser = ["total", "in", "out", "instability"], default_value = "total")]
    sort: String,
    #[command(flatten)]
    list: ListArgs,
}

impl Measured for CouplingFields {
    const TITLES: &[&str] = &["in", "out", "instability"];

    fn cells(&self) -> Vec<String> {
        let instability = self.instability.map_or("-".to_owned(), |value| format!("{value:.2}"));
        vec![self.incoming.to_string(), self.outgoing.to_string(), instability]
    }
}

impl Query for Coupling {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        query_sources(ctx, |sources| {
            let packages = metrics::components(sources);
            let mut rows: Vec<_> = packages.iter().map(|package| coupling_row(ctx.graph, package)).collect();
            if self.include_stdlib {
                let counts = metrics::standard_import_counts(sources);
                for (Row { extra: fields, .. }, package) in rows.iter_mut().zip(&packages) {
                    let Some(count) = counts.get(package.folder) else { continue };
                    fields.outgoing += count;
                    fields.instability =
                        Some(f64::from(fields.outgoing) / f64::from(fields.incoming + fields.outgoing));
                }
            }
            let ids: Vec<_> = rows.iter().map(|row| row.stable_id.clone()).collect();
            if let Some(pattern) = &self.package {
                let wanted = ctx.resolver.packages_under(pattern)?;
                rows.retain(|row| row.package.is_some_and(|package| wanted.contains(&package)));
            }
            let rank = |row: &Row<CouplingFields>| match self.sort.as_str() {
                "in" => row.extra.incoming.into(),
                "out" => row.extra.outgoing.into(),
                // A package with no imports and no importers has no instability, and ranks last.
                "instability" => row.extra.instability.unwrap_or(-1.0),
                _ => f64::from(row.extra.incoming + row.extra.outgoing),
            };
            rows.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
            let list = RowList::new(ctx, &self.list, rows)?;
            let mut diagram = None;
            if self.diagram.mermaid {
                diagram = Some(imports_diagram(&packages, &ids, self.list.paging.page_of(ctx.query_hash, &list.rows)?));
            }
            let order = match self.sort.as_str() {
                "in" => "number of importers",
                "out" => "number of imports",
                "instability" => "instability",
                _ => "number of imports and importers",
            };
            let name = self.package.clone().unwrap_or_default();
            Ok(ranking(list, "package", order)?.with_diagram(diagram).with_subject(&name, name.clone()))
        })
    }
}

/// Returns the imports from and to the packages of `rows`, in the order of the rows. `ids` is parallel to `packages`.
fn imports_diagram(packages: &[PackageComponent], ids: &[String], rows: &[Row<CouplingFields>]) -> Diagram {
    let mut diagram = Diagram::default();
    let node = |diagram: &mut Diagram, index: usize| {
        let folder = packages[index].folder;
        diagram.node((&ids[index], if folder.is_empty() { "." } else { folder }.to_owned()))
    };
    for shown in rows.iter().filter_map(|row| ids.iter().position(|id| *id == row.stable_id)) {
        node(&mut diagram, shown);
        for (importer, package) in packages.iter().enumerate() {
            for &imported in package.imports.iter().filter(|&&imported| importer == shown || imported == shown) {
                let (from, to) = (node(&mut diagram, importer), node(&mut diagram, imported));
                diagram.edge(from, to, true);
            }
        }
    }
    diagram
}
