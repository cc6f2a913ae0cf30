//! `gosight deps`: lists the packages that a package imports. [`imports::imported`] finds them. `gosight dependents`
//! shares the arguments and the rows.

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, DiagramArgs, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::blind;
use crate::graph::imports::{self, ReachedPackage};
use crate::model::{PackageId, PackageIndex};
use crate::render::{ExtraFields, Row, RowLayout};

/// List the packages that a package imports
#[derive(Args)]
pub struct Deps {
    #[command(flatten)]
    args: ImportArgs,
}

#[derive(Args)]
pub struct ImportArgs {
    /// A package
    #[arg(value_name = "PKG", default_value = ".")]
    pub package: String,
    /// Follow imports all the way
    #[arg(long)]
    pub transitive: bool,
    #[command(flatten)]
    diagram: DiagramArgs,
    #[command(flatten)]
    list: ListArgs,
}

/// The fields of a row that say how a package is reached from the queried package.
#[derive(Serialize)]
struct ImportDistance {
    /// The number of imports on the path.
    depth: u32,
    /// The previous package on the path from the queried package.
    through: PackageId,
    /// The path exists only because of an import in a test file.
    #[serde(skip)]
    is_test_only: bool,
}

impl ExtraFields for ImportDistance {
    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.depth > 1 {
            notes.push(format!("depth {}", self.depth));
        }
        if self.is_test_only {
            notes.push("tests only".to_owned());
        }
        notes
    }
}

/// How the listed packages relate to the queried package.
#[derive(Clone, Copy)]
pub enum ImportDirection {
    /// The queried package imports them.
    Imported,
    /// They import the queried package.
    Importers,
}

impl ImportArgs {
    /// Returns an answer that lists the packages that were reached from `package`, nearest first.
    pub fn answer(
        &self,
        ctx: &QueryContext,
        package: PackageIndex,
        reached: Vec<ReachedPackage>,
        direction: ImportDirection,
    ) -> Result<Answer, Failure> {
        let graph = ctx.graph;
        let row = |found: ReachedPackage| {
            let distance = ImportDistance {
                depth: found.depth,
                through: graph.package(found.predecessor).id.clone(),
                is_test_only: found.is_test_only,
            };
            Row { test: found.is_test_only, ..Row::of_package(graph, found.package) }
                .with_rule(found.rule)
                .with_extra(distance)
        };
        let mut rows: Vec<_> = reached.into_iter().map(row).collect();
        rows.sort_by(|a, b| {
            (a.extra.depth, a.test, a.external, &a.stable_id).cmp(&(b.extra.depth, b.test, b.external, &b.stable_id))
        });
        let diagram_edge = move |row: &Row<ImportDistance>| {
            let (near, far) = ((*row.extra.through).into(), row.stable_id.as_str().into());
            match direction {
                ImportDirection::Imported => Some((near, far)),
                ImportDirection::Importers => Some((far, near)),
            }
        };
        let link = match direction {
            ImportDirection::Imported => "imported by",
            ImportDirection::Importers => "importing",
        };
        let list = RowList::new(ctx, &self.list, rows)?
            .totalled_as("package", link, if self.transitive { ", directly or not" } else { "" })
            .diagram(self.diagram.mermaid, diagram_edge);
        Ok(list.answer(RowLayout::Ids)?.with_subject(&self.package, graph.package(package).id.to_string()))
    }
}

impl Query for Deps {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, package) = (ctx.graph, ctx.resolver.package(&self.args.package)?);
        let imported = imports::imported(graph, package, self.args.transitive, ctx.project.cancel_token())?;
        let answer = self.args.answer(ctx, package, imported, ImportDirection::Imported)?;
        Ok(answer.with_blind_spots(blind::of_package(graph, package)))
    }
}
