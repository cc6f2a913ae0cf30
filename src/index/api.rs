//! Compares the exported API of two graphs (indexed states) of a repository, by the rules of golang.org/x/exp/apidiff.
//!
//! The Go helper process does the comparison, on the export data (each package's API, as go/types serialises it) that
//! was saved when each graph was type-checked.

use std::collections::BTreeMap;

use super::{Error, Index};
use crate::model::{ApiChange, PackageId, PackageIndex, Precision};
use crate::oracle::{self, CheckedPlan, UnitKind};
use crate::store::Graph;

/// Returns, for each package that other modules can import, its unit in the graph's plan or the reason why it has no
/// trustworthy export data.
fn importable_units(graph: &Graph, checked: &CheckedPlan) -> BTreeMap<PackageId, Result<usize, String>> {
    let mut units = BTreeMap::new();
    for (package, index) in graph.catalog.packages.iter().zip(PackageIndex::all()) {
        let sources: Vec<_> = graph.files_of(index).map(|file| graph.file(file)).filter(|file| !file.test).collect();
        if package.is_external() || !package.is_importable() || sources.is_empty() {
            continue;
        }
        let is_this_package = |unit: &oracle::Unit| unit.kind == UnitKind::Package && unit.id == package.id;
        let is_trusted = sources.iter().all(|file| file.problem.is_none()) && graph.catalog.precision != Precision::Ast;
        let unit = match checked.plan.units.iter().position(is_this_package) {
            Some(unit) if is_trusted && checked.results[unit].export.is_some() => Ok(unit),
            _ => Err(package.problem.clone().unwrap_or_else(|| "a file of it was not read".to_owned())),
        };
        units.insert(package.id.clone(), unit);
    }
    units
}

/// A package, with its API changes or the reason why they are not known.
pub type PackageApiChanges = (PackageId, Result<Vec<ApiChange>, String>);

impl Index<'_> {
    /// Returns the API changes from `old` to `new`. Packages with identical export data are left out.
    pub fn api_changes(&self, old: &Graph, new: &Graph) -> Result<Vec<PackageApiChanges>, Error> {
        let plans = [Self::checked_plan_of(old)?, Self::checked_plan_of(new)?];
        let (old, new) = (importable_units(old, &plans[0]), importable_units(new, &plans[1]));
        let export = |side: usize, unit: Option<usize>| plans[side].results[unit?].export;
        let (mut results, mut differing) = (Vec::new(), Vec::new());
        for id in old.keys().chain(new.keys().filter(|id| !old.contains_key(*id))) {
            match [&old, &new].map(|side| side.get(id).cloned().transpose()) {
                [Err(cause), _] | [_, Err(cause)] => results.push((id.clone(), Err(cause))),
                [Ok(before), Ok(after)] if export(0, before) != export(1, after) => {
                    differing.push((id, [before, after]))
                }
                [Ok(_), Ok(_)] => {}
            }
        }
        if !differing.is_empty() {
            let toolchain = self.require_toolchain()?;
            let target = self.environment.target(&self.settings());
            let changes = oracle::compare(&self.oracle(toolchain, &target), &plans, &differing);
            results.extend(differing.iter().map(|(id, _)| (*id).clone()).zip(changes));
        }
        Ok(results)
    }
}
