//! The rows of packages with their coupling, and of the most called functions.

use serde::Serialize;

use crate::graph::fan_in::{self, CalleeFanIn, FanIn};
use crate::graph::metrics::{self, PackageComponent};
use crate::model::{DeclKind, Pos};
use crate::render::{ExtraFields, Row};
use crate::store::{self, Graph};

/// The extra fields of a package's row: its coupling to the repository's other packages, and its size.
#[derive(Serialize)]
pub struct CouplingFields {
    /// The number of packages that import this one (afferent coupling).
    pub incoming: u32,
    /// The number of the repository's packages that this one imports (efferent coupling).
    pub outgoing: u32,
    /// Martin's instability, `outgoing / (incoming + outgoing)`. `None` if both are 0.
    pub instability: Option<f64>,
    pub lines: u32,
    /// The first sentence of the package's doc comment.
    pub synopsis: String,
}

impl ExtraFields for CouplingFields {}

/// Returns a package's row, positioned at the start of the file with its doc comment, or else of its first file.
pub fn coupling_row(graph: &Graph, package: &PackageComponent) -> Row<CouplingFields> {
    let (stable_id, label) = (package.id.to_string(), package.label().to_owned());
    Row { stable_id, label, kind: DeclKind::Package, ..Row::of_file(graph, package.file, Pos::START) }.with_extra(
        CouplingFields {
            incoming: package.importers.len() as u32,
            outgoing: package.imports.len() as u32,
            instability: package.instability(),
            lines: package.lines,
            synopsis: metrics::synopsis(package.doc),
        },
    )
}

impl ExtraFields for FanIn {}

/// Returns a row for each function or method of the repository that non-test code calls, the most called first.
/// Functions in test files are left out, and so are generated ones unless `include_generated` is set.
pub fn hotspot_rows(graph: &Graph, include_generated: bool) -> store::Result<Vec<Row<FanIn>>> {
    Ok(fan_in_rows(graph, &fan_in::fan_in(graph)?, include_generated))
}

pub fn fan_in_rows(graph: &Graph, callees: &[CalleeFanIn], include_generated: bool) -> Vec<Row<FanIn>> {
    let row =
        |callee: &CalleeFanIn| Row::qualified(graph, &callee.symbol).with_rule(callee.rule).with_extra(callee.fan_in);
    callees.iter().map(row).filter(|row| include_generated || !row.generated).collect()
}
