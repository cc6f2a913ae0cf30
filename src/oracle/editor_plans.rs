//! Describes packages for a refactoring to type-check, from the plans whose units have been checked.

use serde::Serialize;

use super::known_units::KnownUnits;
use super::protocol::KnownUnit;
use super::{CheckedPlan, Unit, UnitKind};
use crate::cache::Cache;
use crate::model::{BuildTarget, PackageId, join_path};

/// How to type-check a package together with its in-package tests, or its external tests.
#[derive(Serialize)]
pub struct UnitSpec {
    path: PackageId,
    go_version: String,
    arch: String,
    /// Relative to the root.
    files: Vec<String>,
    /// Each comes after the packages that it imports.
    imports: Vec<ImportSpec>,
    /// The transitive imports that no earlier answer has described.
    known: Vec<KnownUnit>,
}

#[derive(Serialize)]
struct ImportSpec {
    /// The path in the import declaration.
    written: String,
    unit: usize,
}

/// Where to find the export data of a package. The default says that there is none.
#[derive(Default, Serialize)]
pub struct ExportSpec {
    unit: Option<usize>,
    known: Vec<KnownUnit>,
}

struct EditorPlan {
    checked: CheckedPlan,
    known_units: KnownUnits,
    /// For each unit, whether the cache has lost export data that importing it may read.
    is_lost: Vec<bool>,
}

/// The plans that one helper process is told about, oldest first.
#[derive(Default)]
pub struct EditorPlans(Vec<EditorPlan>);

impl EditorPlans {
    pub fn add(&mut self, checked: CheckedPlan, cache: &Cache) {
        let mut is_lost = Vec::with_capacity(checked.results.len());
        for (unit, result) in checked.plan.units.iter().zip(&checked.results) {
            let lacks_export = result.export.is_some_and(|export| !cache.has_export(export));
            is_lost.push(lacks_export || unit.imported_units().any(|import| is_lost[import]));
        }
        let first_number = self.0.iter().map(|earlier| earlier.is_lost.len()).sum();
        self.0.push(EditorPlan { known_units: KnownUnits::new(&checked.plan, first_number), checked, is_lost });
    }

    /// Reports whether [`Self::unit_specs`] can describe a folder.
    pub fn has_folder(&self, folder: &str, target: &BuildTarget) -> bool {
        self.0.iter().any(|plan| plan.has_folder(folder, target))
    }

    /// Returns the units of a folder from the newest plan that has them, and not only as a dependency.
    pub fn unit_specs(&mut self, folder: &str, target: &BuildTarget) -> Vec<UnitSpec> {
        let Some(plan) = self.0.iter_mut().rfind(|plan| plan.has_folder(folder, target)) else { return Vec::new() };
        let units = &plan.checked.plan.units;
        let (external_tests, package): (Vec<_>, Vec<_>) =
            plan.units_in(folder).partition(|&index| matches!(units[index].kind, UnitKind::ExternalTests { .. }));
        [package, external_tests].iter().filter_map(|indexes| plan.merged_spec(indexes)).collect()
    }

    /// Returns the export data of the package with this import path, as it is compiled without tests.
    pub fn export_spec(&mut self, import_path: &str, target: &BuildTarget) -> Option<ExportSpec> {
        let is_wanted = |unit: &Unit| {
            matches!(unit.kind, UnitKind::Package | UnitKind::Dependency) && unit.import_path == import_path
        };
        for EditorPlan { checked, known_units, is_lost } in &mut self.0 {
            if checked.target == *target
                && let Some(index) = checked.plan.units.iter().position(is_wanted)
                && checked.results[index].export.is_some()
                && !is_lost[index]
            {
                let known = known_units.describe(&checked.plan, &checked.results, vec![index]);
                return Some(ExportSpec { unit: Some(known_units.number(index)), known });
            }
        }
        None
    }
}

impl EditorPlan {
    /// Returns the indexes of the units whose function bodies are checked in a folder.
    fn units_in(&self, folder: &str) -> impl Iterator<Item = usize> {
        let units = self.checked.plan.units.iter().enumerate();
        units.filter(move |(_, unit)| unit.checks_bodies() && unit.folder == folder).map(|(index, _)| index)
    }

    fn has_folder(&self, folder: &str, target: &BuildTarget) -> bool {
        let indexes: Vec<_> = self.units_in(folder).collect();
        let mut imports = indexes.iter().flat_map(|&index| self.imports_of(index));
        self.checked.target == *target && !indexes.is_empty() && imports.all(|(import, _)| !self.is_lost[import])
    }

    /// Returns the imports of a unit that have export data, each with its path as the source writes it.
    fn imports_of(&self, index: usize) -> Vec<(usize, String)> {
        let units = &self.checked.plan.units;
        let resolved =
            units[index].imports.iter().filter_map(|import| Some((*import.unit.as_ref().ok()?, &import.path)));
        let mut imports: Vec<_> = resolved.map(|(unit, path)| (unit, path.clone())).collect();
        // Other imports refer to the tested package, whose test variant must therefore be read before them.
        if let UnitKind::ExternalTests { under_test: Some(tested) } = units[index].kind {
            imports.push((tested, units[tested].import_path.clone()));
        }
        imports.retain(|&(import, _)| self.checked.results[import].export.is_some());
        imports
    }

    /// Returns one spec with the files and imports of some units, or `None` if there are none.
    fn merged_spec(&mut self, indexes: &[usize]) -> Option<UnitSpec> {
        let CheckedPlan { target, plan, results } = &self.checked;
        let first = &plan.units[*indexes.first()?];
        let (mut files, mut imports) = (Vec::new(), Vec::new());
        for &index in indexes {
            files.extend(plan.units[index].files.iter().map(|name| join_path(&first.folder, name)));
            imports.extend(self.imports_of(index));
        }
        files.sort();
        files.dedup();
        imports.sort();
        imports.dedup();
        let known = self.known_units.describe(plan, results, imports.iter().map(|&(index, _)| index).collect());
        let to_spec = |(index, written)| ImportSpec { written, unit: self.known_units.number(index) };
        Some(UnitSpec {
            path: first.id.clone(),
            go_version: first.go_version.clone(),
            arch: target.goarch.clone(),
            files,
            imports: imports.into_iter().map(to_spec).collect(),
            known,
        })
    }
}
